"""Which compiler to call, and which files need one. Every command imports this, so it stays light."""

from typing import Final, NamedTuple

from dispatchlens.ir.core import Op

INPUT_FLAGS: Final = ("--iree-input-", "--iree-torch-")
"""The prefixes of the flags that act while a frontend's dialect is lowered."""

_FRONTENDS: Final = frozenset(["torch", "torch_c", "tm_tensor", "stablehlo", "chlo", "vhlo", "tosa"])


class Compiler(NamedTuple):
    path: str = ""  # Empty for the installed one.
    seconds: float = 120.0


def has_frontend_ops(module: Op) -> bool:
    return not _FRONTENDS.isdisjoint([op.kind.dialect for op in module.walk()])
