"""A file as both fronts see it: its text, its independent parts, and what is known of each."""
