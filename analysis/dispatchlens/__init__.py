"""Reads IREE's MLIR and works out its dispatches. Nothing here knows of LSP."""
