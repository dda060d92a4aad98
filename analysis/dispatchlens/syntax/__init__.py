"""Text to IR: the incremental parse, and the reader that turns its statements into ops."""
