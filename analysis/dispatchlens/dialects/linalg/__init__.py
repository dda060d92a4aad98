"""The linalg dialect. Every structured op, named or generic, has a full `Payload`."""

from dispatchlens.dialects.linalg.bodies import INDEX, YIELD
from dispatchlens.dialects.linalg.elementwise import ELEMENTWISE
from dispatchlens.dialects.linalg.named import (
    BATCH_MATMUL,
    BATCH_MATVEC,
    BATCH_MMT4D,
    BATCH_VECMAT,
    CONTRACTIONS,
    COPY,
    FILL,
    MATMUL,
    MATVEC,
    MMT4D,
    VECMAT,
    WINDOWED,
)
from dispatchlens.dialects.linalg.structured import BROADCAST, GENERIC, MAP, REDUCE, TRANSPOSE
from dispatchlens.dialects.linalg.unstructured import PACK, SOFTMAX, UNPACK

__all__ = [
    "BATCH_MATMUL",
    "BATCH_MATVEC",
    "BATCH_MMT4D",
    "BATCH_VECMAT",
    "BROADCAST",
    "CONTRACTIONS",
    "COPY",
    "ELEMENTWISE",
    "FILL",
    "GENERIC",
    "INDEX",
    "MAP",
    "MATMUL",
    "MATVEC",
    "MMT4D",
    "PACK",
    "REDUCE",
    "SOFTMAX",
    "TRANSPOSE",
    "UNPACK",
    "VECMAT",
    "WINDOWED",
    "YIELD",
]
