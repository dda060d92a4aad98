"""Telling the model's own frames from those of the framework that traced it."""

from typing import Final

from dispatchlens.base.patterns import rare_pattern
from dispatchlens.provenance.locations import Frame

_PACKAGES: Final = (
    "torch|jax|jaxlib|flax|equinox|haiku|optax|keras|tensorflow|onnx|onnxscript|iree|einops|numpy"
)
_FRAMEWORK: Final = rare_pattern(
    rf"(?:^|(?:site|dist)-packages/)(?:{_PACKAGES})/"
    r"|/torch/(?:nn|fx|export|_\w+)/|/jax/_src/"  # In a checkout of their own.
    r"|/lib/python3[\d.]*/(?!(?:site|dist)-packages/)"
    r"|^<.*>|\.mlir(?:bc)?$|^-$"
)


def is_framework(file: str) -> bool:
    """Libraries of models, such as transformers, are not frameworks: their lines are the model."""
    return _FRAMEWORK.search(file.replace("\\", "/")) is not None


def from_own_frame(frames: tuple[Frame, ...]) -> tuple[Frame, ...]:
    """The stack from the innermost frame of the model outwards, or all of it if it has none."""
    known = tuple([frame for frame in frames if frame.line])
    for position, frame in enumerate(known):
        if not is_framework(frame.file):
            return known[position:]
    return known
