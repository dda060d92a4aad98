"""One module per command of `dispatchlens`, and what they share."""
