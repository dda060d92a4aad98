"""The compiled tree-sitter grammar for MLIR."""

from dispatchlens_grammar._binding import language

__all__ = ["language"]
