"""Running a function or a dispatch for a user: its inputs, its report, and checks against IREE."""
