"""The optional bridge to an installed IREE."""
