"""Running, at compile time, the initializers that need no parameters (iree-consteval-jit-globals).

A result's elements matter only if it is a splat, which folds into its users, or is small enough to be copied
into them. Of any other it matters only what it equals. So it stays an initializer that launches nothing, and
while the passes run, a constant without data stands in for it.

Models IREE's ConstEval/JitGlobals.cpp.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from dispatchlens.dialects import arith, flow, iree_tensor_ext, util
from dispatchlens.dialects.common import literal_of
from dispatchlens.ir.attributes import Attribute, Attrs, Elements, Number
from dispatchlens.ir.core import Op
from dispatchlens.ir.interning import BoundedCache
from dispatchlens.ir.kind import VIEW
from dispatchlens.ir.structure import StructureKey, structure_key
from dispatchlens.ir.symbols import symbols_of
from dispatchlens.ir.types import Type, element_count
from dispatchlens.passes.util.const_expr import has_literal, is_root
from dispatchlens.passes.util.hoist_into_globals import load_attrs
from dispatchlens.queries.linalg_ops import byte_size, facts, loop_sizes
from dispatchlens.rewrite.cloning_rules import LARGEST_INLINED_BYTES
from dispatchlens.rewrite.program import Program

if TYPE_CHECKING:
    from dispatchlens.passes.const_eval.evaluation import Evaluator

Outcome = Number | Elements | str  # A string is a digest.

STAND_IN: Final = "evaluated:"
_WEIGHT_BYTES: Final = 1 << 16  # Ours: a larger constant counts as a weight.
_MOST_STEPS: Final = 1 << 28  # Ours: about a second of the interpreter's time.
_SCALARS: Final = frozenset(["i8", "i16", "i32", "i64", "index", "f32", "f64"])
_ELEMENTS: Final = _SCALARS | {"i1", "f16", "bf16"}
_OUTCOMES: Final[BoundedCache[StructureKey, list[Outcome]]] = BoundedCache()


def _can_cross(type: Type) -> bool:
    """Whether IREE can pass such a value to the program that it runs while compiling, or get it back."""
    return str(type.element) in _ELEMENTS if type.is_tensor else str(type) in _SCALARS


def _is_known_now(op: Op, known: set[str]) -> bool:
    is_passed = op.kind in (util.GLOBAL_LOAD, util.GLOBAL_STORE) or (
        op.kind is arith.CONSTANT and op.result.type.is_tensor
    )
    if is_passed and not all(_can_cross(each.type) for each in op.operands + op.results):
        return False
    if op.kind is util.GLOBAL_LOAD:
        return util.global_name(op) in known
    if op.kind is flow.TENSOR_CONSTANT:
        return isinstance(literal_of(op), Elements)
    is_control = op.kind is util.CALL or (op.kind.dialect == "scf" and bool(op.regions))
    return op.kind.syntax is not None and op.kind.dialect != "hal" and not is_control


def _only_moves_data(op: Op) -> bool:
    if op.kind.is_structured:
        return facts(op).is_copy and op.payload.maps[0].is_permutation
    return op.kind.has(VIEW) or op.kind in iree_tensor_ext.BARRIERS or not op.operands or not op.results


def _needs_no_run(ops: list[Op], literals: list[Attribute], stored: list[Type]) -> bool:
    """Rearranged data, and large tensors that are computed from weights, are as varied as their sources."""
    varying = [each.type for each in literals if isinstance(each, Elements) and each.splat is None]
    if not varying or any(byte_size(type) <= LARGEST_INLINED_BYTES for type in stored):
        return False
    return any(byte_size(type) > _WEIGHT_BYTES for type in varying) or all(_only_moves_data(op) for op in ops)


def _steps(op: Op) -> int:
    if op.kind.is_structured:
        return abs(element_count(loop_sizes(op))) * max(len(op.payload.body.ops), 1)
    return sum([abs(element_count(each.type.shape)) for each in op.results])


def _unnamed_structure(initializer: Op) -> StructureKey:
    """Equal for initializers that differ only in the globals that they name."""
    accesses = {op.attrs for op in initializer.walk() if util.global_name(op)}
    key = structure_key(initializer.regions[0])[0]
    return tuple([None if isinstance(each, Attrs) and each in accesses else each for each in key])


class _Evaluation:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.symbols = symbols_of(program.module)
        self.resources = program.resources
        self.values = {name: util.initial_value(op) for name, op in self.symbols.items()}
        self.known = {name for name, value in self.values.items() if isinstance(value, Number | Elements)}
        self._identities: dict[str, object] = {}  # Of the globals that have a stand-in.
        self._first: dict[object, str] = {}
        self._writers: dict[str, list[Op]] = {}  # What must run before such a global has its value.
        self._evaluator: Evaluator | None = None

    def _run(self, initializers: list[Op], variables: list[Op]) -> list[Outcome]:
        if any(sum([_steps(op) for op in each.walk()]) > _MOST_STEPS for each in initializers):
            return []
        if self._evaluator is None:
            from dispatchlens.passes.const_eval.evaluation import Evaluator

            self._evaluator = Evaluator(self.program, self.resources)
        return self._evaluator.outcomes(initializers, variables)

    def evaluate(self, initializer: Op, names: list[str]) -> None:
        ops, variables = initializer.walk(), [self.symbols[name] for name in names]
        loaded = [util.global_name(op) for op in ops if op.kind is util.GLOBAL_LOAD]
        literals = [self.values[name] for name in loaded] + [literal_of(op) for op in ops]
        blobs = [
            self.resources.get(each.literal.strip('"')) for each in literals if isinstance(each, Elements)
        ]
        inputs = [self._identities.get(name, self.values[name]) for name in loaded]
        key = (*_unnamed_structure(initializer), *inputs, *blobs)
        writers = [*{each: None for name in loaded for each in self._writers.get(name, [])}, initializer]
        types = [util.stored_type(each) for each in variables]
        outcomes: list[Outcome] | None = []
        if names and not _needs_no_run(ops, literals, types):
            outcomes = _OUTCOMES.get(key)
            if outcomes is None:
                outcomes = _OUTCOMES.put(key, self._run(writers, variables))
            if not outcomes:
                self.program.admit_guess("we could not compute a constant that IREE computes while compiling")
        for number, name in enumerate(names):
            outcome, type = outcomes[number] if outcomes else (key, number), types[number]
            if isinstance(outcome, Number | Elements):
                self.values[name] = outcome
                self.program.rewriter.set_attr(variables[number], "initial_value", outcome)
                continue
            self._identities[name], self._writers[name] = (outcome, type), writers
            if type.is_tensor and type.is_static:
                self.values[name] = Elements(
                    "dense", STAND_IN + self._first.setdefault((outcome, type), name), type
                )
        self.known.update(names)
        if outcomes and not any(name in self._writers for name in names):
            self.program.remove(initializer)
        else:
            self.program.mark_evaluated(initializer)


def _is_stand_in(literal: Attribute) -> bool:
    return isinstance(literal, Elements) and literal.literal.startswith(STAND_IN)


def evaluate_initializers(program: Program, with_stand_ins: bool = False) -> None:
    initializers = [function for function in program.functions if function.kind is util.INITIALIZER]
    if not initializers:
        return
    evaluation = _Evaluation(program)
    symbols = evaluation.symbols
    for initializer in initializers:
        ops = program.builder(initializer).ops()
        # IREE's analysis spreads from constants, so it never gets to an initializer that has none.
        is_reached = len(initializer.regions[0].blocks) == 1 and any(
            is_root(op) or has_literal(op) for op in ops
        )
        if is_reached and all(_is_known_now(op, evaluation.known) for op in ops):
            names = [util.global_name(op) for op in ops if op.kind is util.GLOBAL_STORE]
            if all(name in symbols and not util.is_mutable(symbols[name]) for name in names):
                evaluation.evaluate(initializer, names)
    for name, value in evaluation.values.items():
        if with_stand_ins and _is_stand_in(value):
            program.rewriter.set_attr(symbols[name], "initial_value", value)


def load_evaluated_globals(program: Program) -> None:
    """Put loads back in place of the stand-ins, which may have been reshaped since."""
    symbols = symbols_of(program.module) if program.evaluated else {}
    for variable in symbols.values():
        if _is_stand_in(util.initial_value(variable)):
            program.rewriter.set_attr(variable, "initial_value", None)
    for builder in program.builders() if symbols else []:
        for op in builder.ops_of(arith.CONSTANT):
            literal = literal_of(op)
            if isinstance(literal, Elements) and _is_stand_in(literal) and op.use_count:
                name = literal.literal.removeprefix(STAND_IN)
                type = util.stored_type(symbols[name])
                builder.insert_after_definition(op.result)
                loaded = builder.helper(util.GLOBAL_LOAD, [], type, load_attrs(name))
                if type is not literal.type:
                    groups = {"source": [loaded], "source_dims": [], "result_dims": []}
                    loaded = builder.create_grouped(flow.TENSOR_RESHAPE, groups, [literal.type]).result
                builder.replace_uses(op.result, loaded)
        builder.tidy_shared()
