"""Transformations and questions that several passes share, mostly modelled on MLIR's own."""
