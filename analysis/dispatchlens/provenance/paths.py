"""Module paths, and reading them from the names that exporters give to ops and to parameters."""

import re
from typing import Final

from dispatchlens.base.patterns import rare_pattern

Path = tuple[str, ...]

# JAX puts its transformations and its control flow among the user's scopes.
_TRANSFORMED: Final = rare_pattern(r"(?:(?:jvp|transpose|vmap|pmap|remat|checkpoint)\()+|\)+$")
_NOT_A_SCOPE: Final = rare_pattern(
    r"p?jit(?:\(.*)?|.*->.*|while|body|cond|scan|branch_\d+_fun|closed_call|checkpoint|remat\d*|shard_map"
    r"|rematted_computation|custom_[jv][vj]p_call\w*|"
)
_EXPORTERS_PREFIX: Final = re.compile(r"^(?:__auto\.|_params\.|_buffers\.|_(?=[a-z]))")
_INVENTED: Final = re.compile(r"torch_tensor_|constant_.*torch\.|onnx__|_*hoisted")
_WEIGHTS_ARGUMENT: Final = rare_pattern(r"\w*(?:param|weight)\w*[\[.]")


def scope_of(name: str) -> Path:
    """The scopes in an op's name: `jit(f)/jvp(block0)/mlp/dot_general`, or ONNX's `/blocks/blocks.0/Gemm`."""
    path: list[str] = []
    for piece in name.partition("[")[0].split("/")[:-1]:
        scope = _TRANSFORMED.sub("", piece)
        if not _NOT_A_SCOPE.fullmatch(scope):
            steps = scope.split(".")
            # ONNX repeats the containers in the name of an item.
            repeated = next(n for n in range(len(steps) - 1, -1, -1) if path[len(path) - n :] == steps[:n])
            path += steps[repeated:]
    return tuple(path)


def owner_of(parameter: str) -> Path:
    """The module of a parameter such as `layers.0.up.weight`. Empty for a name that the exporter made up."""
    name = _EXPORTERS_PREFIX.sub("", parameter)
    return () if _INVENTED.match(name) else tuple(re.split(r"[./]", name)[:-1])


def parameter_in(argument: str) -> str:
    """The dotted name of a JAX argument such as `params['layers'][0]['up']`, if it is among the weights."""
    if not _WEIGHTS_ARGUMENT.match(argument):
        return ""
    return re.sub(r"^(?:params\.)+", "", ".".join(re.findall(r"[^\[\]'\".]+", argument)))


def common(first: Path, second: Path) -> Path:
    """The innermost module that holds both. Work between two items of a list may be its owner's."""
    length = 0
    while length < min(len(first), len(second)) and first[length] == second[length]:
        length += 1
    if length < min(len(first), len(second)) and first[length].isdigit() and second[length].isdigit():
        length -= 1
    return first[: max(length, 0)]
