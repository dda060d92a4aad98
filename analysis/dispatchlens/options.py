"""IREE's flags, as far as they shape dispatches."""

import re
from typing import Final, NamedTuple


class FlagError(Exception):
    """A flag that we know has a value that it cannot take."""


class Options(NamedTuple):
    """The defaults are those of `iree-compile` with no flags."""

    strip_assertions: bool = False
    outer_dim_concat: bool = False
    generalize_matmul: bool = False
    propagate_transposes: bool = True
    aggressive_transposes: bool = False
    transposes_through_conv: bool = False
    transposes_through_pad: bool = False
    attention_v_transpose: bool = True
    edge_reshape_propagation: bool = False
    hoist_constants: bool = True
    hoisting_size_threshold: int = 1 << 20
    evaluate_constants: bool = True
    fuse_multi_reduction: bool = True
    early_trunc_fusion: bool = False
    aggressive_reshapes: bool = False
    fuse_multi_use: bool = True
    aggressive_fusion: bool = False
    fuse_pad_with_consumers: bool = False
    fuse_pad_with_producers: bool = False
    policy: str = "iree"
    unmodelled: tuple[str, ...] = ()  # Flags that may change dispatches in ways that we do not follow.


_FIELDS: Final = {
    "--iree-opt-strip-assertions": "strip_assertions",
    "--iree-opt-outer-dim-concat": "outer_dim_concat",
    "--iree-opt-generalize-matmul": "generalize_matmul",
    "--iree-global-opt-propagate-transposes": "propagate_transposes",
    "--iree-opt-aggressively-propagate-transposes": "aggressive_transposes",
    "--iree-global-opt-propagate-transposes-through-conv": "transposes_through_conv",
    "--iree-global-opt-enable-sink-transpose-through-pad": "transposes_through_pad",
    "--iree-global-opt-enable-attention-v-transpose": "attention_v_transpose",
    "--iree-global-opt-experimental-enable-edge-reshape-propagation": "edge_reshape_propagation",
    "--iree-opt-const-expr-hoisting": "hoist_constants",
    "--iree-opt-const-expr-max-size-increase-threshold": "hoisting_size_threshold",
    "--iree-opt-const-eval": "evaluate_constants",
    "--iree-dispatch-creation-element-wise-fuse-multi-reduction": "fuse_multi_reduction",
    "--iree-dispatch-creation-enable-early-trunc-fusion": "early_trunc_fusion",
    "--iree-dispatch-creation-enable-aggressive-reshape-movement": "aggressive_reshapes",
    "--iree-dispatch-creation-fuse-multi-use": "fuse_multi_use",
    "--iree-dispatch-creation-enable-aggressive-fusion": "aggressive_fusion",
    "--iree-dispatch-creation-enable-fuse-padding-into-linalg-consumer-ops": "fuse_pad_with_consumers",
    "--iree-dispatch-creation-enable-fuse-padding-into-linalg-producer-ops": "fuse_pad_with_producers",
}
_GLOBAL_LEVEL: Final = "--iree-global-optimization-opt-level"
_DISPATCH_LEVEL: Final = "--iree-dispatch-creation-opt-level"
# The level at which each switch comes on, and the per-phase flag that can set that level.
_LEVELS: Final = {
    "strip_assertions": (_GLOBAL_LEVEL, "O1"),
    "outer_dim_concat": (_GLOBAL_LEVEL, "O1"),
    "aggressive_transposes": (_GLOBAL_LEVEL, "O3"),
    "generalize_matmul": (_GLOBAL_LEVEL, "O3"),
    "aggressive_fusion": (_DISPATCH_LEVEL, "O2"),
}
_MAY_SHAPE_DISPATCHES: Final = re.compile(r"--iree-(opt|global-opt|dispatch-creation|preprocessing|input)-")
_FLAG_COMMENT: Final = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s*//(?!\s*iree-compile:)[^\r\n]*)*\s*//\s*iree-compile:([^\r\n]*)"
)


def _value(flag: str, text: str | None, default: object) -> object:
    if isinstance(default, bool) and (text is None or text.lower() in ("true", "1", "false", "0")):
        return text is None or text.lower() in ("true", "1")
    if not isinstance(default, bool) and text is not None and text.lstrip("-").isdecimal():
        return int(text)
    raise FlagError(f"{flag} takes {'true or false' if isinstance(default, bool) else 'a whole number'}")


def parse_flags(flags: list[str]) -> Options:
    """Read flags as `iree-compile` would. Words that cannot change dispatches are ignored."""
    given: dict[str, object] = {}
    levels: dict[str, str] = {}
    unmodelled = []
    for word in flags:
        flag, has_value, text = ("--" + word.lstrip("-")).partition("=")
        if flag in ("--iree-opt-level", _GLOBAL_LEVEL, _DISPATCH_LEVEL):
            if text not in ("O0", "O1", "O2", "O3"):
                raise FlagError(f"{flag} takes O0, O1, O2 or O3")
            levels[flag] = text
        elif flag in _FIELDS:
            given[_FIELDS[flag]] = _value(
                flag, text if has_value else None, Options._field_defaults[_FIELDS[flag]]
            )
        elif _MAY_SHAPE_DISPATCHES.match(flag):
            unmodelled.append(word)
    overall = levels.get("--iree-opt-level", "O0")
    implied = {field: levels.get(phase, overall) >= level for field, (phase, level) in _LEVELS.items()}
    return Options._make(
        (Options._field_defaults | implied | given | {"unmodelled": tuple(unmodelled)}).values()
    )


def flags_in_comment(data: bytes) -> list[str]:
    """The flags of a `// iree-compile: FLAGS` comment among those that open the file."""
    found = _FLAG_COMMENT.match(data)
    return found[1].decode("utf-8", "replace").split() if found else []
