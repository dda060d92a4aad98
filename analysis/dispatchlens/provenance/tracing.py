"""The frames and the module of each dispatch of one module's text."""

import re
from collections.abc import Mapping
from typing import Final

from dispatchlens.base.patterns import rare_pattern
from dispatchlens.dialects import func, util
from dispatchlens.dialects.common import callee_name
from dispatchlens.ir.attributes import DialectAttribute
from dispatchlens.ir.core import Op, Value
from dispatchlens.ir.kind import FUNCTION
from dispatchlens.ir.symbols import children, enclosing, functions_of, symbol_name
from dispatchlens.plan.plan import Dispatch
from dispatchlens.provenance.frames import from_own_frame
from dispatchlens.provenance.locations import MOST_FRAMES, Frame, Locations
from dispatchlens.provenance.parameter_modules import modules_in
from dispatchlens.provenance.paths import Path, common, parameter_in, scope_of
from dispatchlens.reader.parsed import Parsed

_SCOPED_NAME: Final = rare_pattern(rb'loc\("([^"\n]*/[^"\n]*)"[()]')
_ARGUMENT: Final = rare_pattern(rb"%[\w$.\-]+\s*:(?:[^%]*?\bloc\(()|)")
_PARAMETER: Final = re.compile(r'"([^"]*)"\s*(?:,|$)')


class Provenance:
    """`program` is `parsed`, or what the compiler lowered that to, with the spans of the user's ops.

    `inlined` has the user's calls through which the compiler brought an op of `program` into its function.
    """

    def __init__(self, parsed: Parsed, program: Parsed, inlined: Mapping[Op, list[Op]]) -> None:
        self._parsed = parsed
        self._program = program
        self._inlined = inlined
        self._locations = Locations(parsed.source.data)
        self._calls: dict[str, list[Op]] | None = None
        self._has_scopes: bool | None = None
        self._by_parameters: tuple[dict[int, Path], dict[int, Path]] | None = None

    @property
    def has_locations(self) -> bool:
        return self._locations.are_present

    def _only_call(self, op: Op) -> Op | None:
        """The call of the function that `op` is in, if there is just one."""
        if self._calls is None:
            self._calls = {}
            for each in self._parsed.ops:
                if each.kind is func.CALL or each.kind is util.CALL:
                    self._calls.setdefault(callee_name(each), []).append(each)
        function = enclosing(op, FUNCTION)
        calls = self._calls.get(symbol_name(function), []) if function is not None else []
        return calls[0] if len(calls) == 1 else None

    def _stack(self, op: Op, dispatch: Dispatch | None) -> tuple[list[Op], bool]:
        """`op`, then the calls that led to it, and whether they reach a function that nothing calls."""
        stack = [op]
        for origin in dispatch.launch.origins if dispatch is not None and self._inlined else ():
            if origin.start == op.start and len(stack) == 1:
                stack += self._inlined.get(origin, [])
        while len(stack) < MOST_FRAMES and (call := self._only_call(stack[-1])) is not None:
            stack.append(call)
        function = enclosing(stack[-1], FUNCTION)
        return stack, function is None or symbol_name(function) not in (self._calls or {})

    def frames_of(self, op: Op, dispatch: Dispatch | None) -> tuple[Frame, ...]:
        """Innermost first, from the model's own first frame. `dispatch` tells which call is meant."""
        if not self.has_locations:
            return ()
        frames = [frame for each in self._stack(op, dispatch)[0] for frame in self._locations.of(each).frames]
        return from_own_frame(tuple(dict.fromkeys(frames))[:MOST_FRAMES])

    def frames(self, dispatch: Dispatch) -> tuple[Frame, ...]:
        """Those of the op that names it, or else of the last of its ops that has any."""
        for op in [dispatch.root, *reversed(dispatch.ops)] if self.has_locations else []:
            if frames := self.frames_of(op, dispatch):
                return frames
        return ()

    def _scope(self, op: Op, dispatch: Dispatch) -> Path:
        stack, is_whole = self._stack(op, dispatch)
        path: Path = ()
        for depth, each in enumerate(reversed(stack) if is_whole else []):
            name = self._locations.of(each).name
            # In a callee, a name that starts from the top is that of the first call which JAX traced.
            path += () if depth and name.startswith("jit(") else scope_of(name)
        return path

    def _argument_names(self, function: Op) -> list[str]:
        first = function.entry.first
        header = _ARGUMENT.finditer(self._parsed.source.data, function.start, first.start if first else 0)
        return [
            parameter_in(self._locations.starting_at(each.end()).name) if each[1] is not None else ""
            for each in header
        ]

    def _from_parameters(self) -> tuple[dict[int, Path], dict[int, Path]]:
        """By the start of the user's op: the modules that parameters give, and those in between."""
        module = self._program.reading.module
        weights = {
            symbol_name(op): _parameter_name(op)
            for op in children(module)
            if op.kind is util.GLOBAL and not util.is_mutable(op)
        }
        written = {symbol_name(op): op for op in functions_of(self._parsed.reading.module)}
        found: tuple[dict[int, Path], dict[int, Path]] = ({}, {})
        for function in functions_of(module):
            original = written.get(symbol_name(function))
            names = self._argument_names(original) if original is not None and self.has_locations else []
            arguments: dict[Value, str] = {
                value: name for value, name in zip(function.entry.args, names, strict=False) if name
            }
            for paths, by_op in zip(found, modules_in(function, weights, arguments), strict=True):
                for op, path in by_op.items():
                    paths[op.start] = common(paths.get(op.start, path), path)
        return found

    def _path(self, op: Op, dispatch: Dispatch) -> Path:
        if self._has_scopes is None:
            names = set(_SCOPED_NAME.findall(self._parsed.source.data)) if self.has_locations else set()
            self._has_scopes = any(scope_of(name.decode("latin-1")) for name in names)
        if self._has_scopes:
            return self._scope(op, dispatch)
        if self._by_parameters is None:
            self._by_parameters = self._from_parameters()
        own, between = self._by_parameters
        return own.get(op.start) or between.get(op.start, ())

    def module(self, dispatch: Dispatch) -> Path:
        """That of the op which names it. Empty if it is not known, or is the whole model."""
        root, naming = dispatch.root, dispatch.kernel.naming_op
        path = self._path(root, dispatch)
        if naming is not None and len(naming.results) > 1:  # Such as matmuls that are fused side by side.
            for op in dispatch.ops:
                path = common(path, self._path(op, dispatch)) if op.kind is root.kind else path
        return path


def _parameter_name(variable: Op) -> str:
    value = util.initial_value(variable)
    if isinstance(value, DialectAttribute) and value.name.endswith(".parameter.named"):
        key = _PARAMETER.search(value.body or "")
        return key[1] if key else ""
    return symbol_name(variable)
