"""Copying the text's IR into a program that the passes may change, inlining calls on the way.

Models IREE's InputConversion/Common/IREEImportPublic.cpp, and MLIR's Transforms/Utils/Inliner.cpp,
Transforms/SymbolDCE.cpp.
"""

from collections.abc import Callable
from typing import Final

from dispatchlens.dialects import cf, func, tensor, util
from dispatchlens.dialects.builtin import MODULE
from dispatchlens.dialects.common import callee_name, signature_of
from dispatchlens.ir.attributes import NO_ATTRS, Attrs, attributes
from dispatchlens.ir.cloning import clone_op
from dispatchlens.ir.core import Block, Op, Region, Value, free_value
from dispatchlens.ir.kind import CONSTANT_LIKE, FUNCTION, ISOLATED, OPAQUE, TERMINATOR, opaque_kind
from dispatchlens.ir.recorder import Recorder
from dispatchlens.ir.rewriter import op_holding
from dispatchlens.ir.symbols import children, is_public, symbol_name, symbols_of
from dispatchlens.ir.types import UNKNOWN, Type, function_type
from dispatchlens.passes.canonical.elements import CaptureFate, is_inlined_constant, with_captures
from dispatchlens.reader.reading import Reading
from dispatchlens.rewrite.builder import Builder
from dispatchlens.rewrite.program import Program

# Both limits are ours. They bound the memory and the recursion of inlining.
MOST_OPS: Final = 2_000_000
_DEEPEST_CALL: Final = 64
_RENAMED: Final = {func.FUNC: util.FUNC, func.RETURN: util.RETURN, func.CALL: util.CALL}
_FAULTY: Final = opaque_kind("<faulty>")
# Their other ops take no part in dispatch formation.
_HOST_DIALECTS: Final = ("check", "hal", "stream", "util")


class TooLargeError(Exception):
    """Inlining would make more ops than we are prepared to plan."""


def is_inlinable(callee: Op) -> bool:
    """IREE has no rule for inlining the check dialect, so a function that uses it stays as it is."""
    has_body = callee.kind.has(FUNCTION) and callee.regions and callee.regions[0].blocks
    if not has_body or util.is_never_inlined(callee):
        return False
    return not any(op.kind.dialect == "check" for op in callee.walk())


def _invites_specializing(call: Op, callee: Op) -> bool:
    """Whether iree-util-ipo might move a value across the call, or drop one."""
    ends = [block.terminator for block in callee.regions[0].blocks]
    returned = [each for end in ends if _is_return(end) for each in end.operands]
    if is_public(callee):
        return False
    return (
        any(each.op.kind.has(CONSTANT_LIKE) for each in call.operands + returned)
        or not all(each.use_count for each in callee.entry.args)
        or any(each.argument_of is callee.entry for each in returned)
        or len(set(returned)) < len(returned)
        or len(set(call.operands)) < len(call.operands)
        or not all(each.use_count for each in call.results)
    )


def _may_work_on_tensors(op: Op) -> bool:
    types = [each.type for each in op.operands + op.results]
    return op.kind.dialect not in _HOST_DIALECTS and any(type.is_tensor or type is UNKNOWN for type in types)


def _is_return(op: Op) -> bool:
    return op.kind is func.RETURN or op.kind is util.RETURN


class _FunctionCopier:
    def __init__(self, program: Program, builder: Builder, reading: Reading, callees: dict[str, Op]) -> None:
        self.program = program
        self.builder = builder
        self.faulty = reading.faulty
        self.callees = callees
        self.values: dict[Value, Value] = {}
        self.blocks: dict[Block, Block] = {}
        self.stack: list[Op] = []
        self.op_count = 0

    def _value(self, source: Value) -> Value:
        found = self.values.get(source)
        if found is None:
            found = self.values[source] = free_value(source.type)
            if source.block is None:
                self.program.admit_guess("some values are not defined")
        return found

    def keep_leading_constants(self, function: Op) -> None:
        """They keep their order. Each other constant goes before all, as in MLIR's folder."""
        op = function.entry.first
        while op is not None and op.kind.has(CONSTANT_LIKE) and op not in self.faulty:
            self.builder.shared(op.kind, op.result.type, op.attrs)
            op = op.next
        self.builder.reverse_shared()

    def copy_region(self, source: Region, target: Region) -> None:
        for position, block in enumerate(source.blocks):
            if position >= len(target.blocks):
                self.builder.add_block(target, Block([argument.type for argument in block.args]))
            self.blocks[block] = target.blocks[position]
            self.values.update(zip(block.args, target.blocks[position].args, strict=True))
        for block in source.blocks:
            self.builder.insert_at_end(self.blocks[block])
            self.copy_ops(block.ops())

    def copy_recorded(self, source: Op, target: Op, recorder: Recorder) -> None:
        if has_slots(source):
            for argument, copy in zip(source.entry.args, target.entry.args, strict=True):
                self.values[argument] = copy
                recorder.note_argument(copy, argument)
            for op in recorder.excerpts.get(source.entry) or source.entry.ops():
                self.builder.slot = recorder.copied = recorder.slot(op)
                self.copy_ops([op])
        else:
            self.builder.only_slot = recorder.copied = recorder.slot(source)
            self.copy_region(source.regions[0], target.regions[0])
        recorder.copied = None

    def copy_ops(self, ops: list[Op]) -> None:
        self.op_count += len(ops)
        if self.op_count > MOST_OPS:
            raise TooLargeError(f"the program has more than {MOST_OPS:,} ops once its calls are inlined")
        for op in ops:
            results = self._copy(op)
            for result in op.results:
                earlier = self.values.get(result)
                self.values[result] = results[result.index]
                if earlier is not None and earlier.block is None:  # A use in an earlier block.
                    self.builder.replace_uses(earlier, results[result.index])

    def _copy(self, op: Op) -> list[Value]:
        builder, kind = self.builder, op.kind
        operands = [self._value(operand) for operand in op.operands]
        builder.origins = (op,)
        if op in self.faulty:
            self.program.admit_guess("the file has errors")
            return builder.create(_FAULTY, operands, op.result_types).results
        if not operands and (kind is tensor.EMPTY or kind.has(CONSTANT_LIKE)):
            return [builder.shared(kind, op.results[0].type, op.attrs)]
        if op.payload.body.ops or op.payload.body.captures:
            return self._copy_with_body(op, operands).results
        if kind is func.CALL or kind is util.CALL:
            callee = self.callees.get(callee_name(op))
            if callee is not None and self._can_inline(callee):
                return self._inline(callee, operands)
            if (
                callee is not None
                and callee.regions
                and callee.regions[0].blocks
                and _invites_specializing(op, callee)
            ):
                self.program.admit_guess(
                    f"IREE may specialise @{symbol_name(callee)} for the way it is called"
                )
        if kind.has(OPAQUE) and _may_work_on_tensors(op):
            self.program.admit_guess(f"{kind.name} is not modelled")
        if kind.has(ISOLATED):
            return builder.insert(clone_op(op, dict(zip(op.operands, operands, strict=True)))).results
        copy = builder.create(_RENAMED.get(kind, kind), operands, op.result_types, op.attrs, op.payload)
        if op.successors:
            builder.set_successors(copy, [self.blocks.get(block) or Block() for block in op.successors])
        if op.regions:
            point = builder.insertion_point()
            builder.set_regions(copy, [Region() for _ in op.regions])
            for source, target in zip(op.regions, copy.regions, strict=True):
                self.copy_region(source, target)
            builder.restore_insertion_point(point)
        return copy.results

    def _copy_with_body(self, op: Op, operands: list[Value]) -> Op:
        computed = op.payload
        own_count = len(operands) - len(computed.body.captures)
        fates: list[CaptureFate] = []
        for value in operands[own_count:]:
            fates.append(value.op.attrs if is_inlined_constant(value.op) else len(fates))
        recipe = with_captures(computed, own_count, tuple(fates))
        return self.builder.create(
            op.kind, recipe.operands(operands), op.result_types, op.attrs, recipe.payload
        )

    def _can_inline(self, callee: Op) -> bool:
        if not is_inlinable(callee) or callee in self.faulty:
            return False
        ends = [block.terminator for block in callee.regions[0].blocks]
        if len(ends) > 1 and self.builder.insertion_point()[0].region is not self.builder.region:
            return False  # The region of a loop or a branch has room for only one block.
        is_sound = all(end.kind.has(TERMINATOR) and end not in self.faulty for end in ends)
        if is_sound and callee not in self.stack and len(self.stack) < _DEEPEST_CALL:
            return True
        self.program.admit_guess(f"@{symbol_name(callee)} is not inlined, though IREE might inline it")
        return False

    def _inline(self, callee: Op, operands: list[Value]) -> list[Value]:
        block = callee.entry
        self.values.update(zip(block.args, operands, strict=True))
        self.stack.append(callee)
        if len(callee.regions[0].blocks) > 1:
            results = self._inline_blocks(callee)
        else:
            self.copy_ops(block.ops()[:-1])
            results = [self._value(value) for value in block.terminator.operands]
        self.stack.pop()
        return results

    def _inline_blocks(self, callee: Op) -> list[Value]:
        """The caller goes on in the block that returns, or if several do, in one that they branch to."""
        builder, blocks = self.builder, callee.regions[0].blocks
        exits = [block for block in blocks if _is_return(block.terminator)]
        self.blocks[blocks[0]] = last = builder.insertion_point()[0]
        for block in blocks[1:]:
            self.blocks[block] = last = _block_after(
                builder, last, [argument.type for argument in block.args]
            )
            self.values.update(zip(block.args, last.args, strict=True))
        rest = (
            self.blocks[exits[0]]
            if len(exits) == 1
            else _block_after(builder, last, list(signature_of(callee).results))
        )
        results = rest.args
        for block in blocks:
            builder.insert_at_end(self.blocks[block])
            self.copy_ops(block.ops()[:-1] if block in exits else block.ops())
            returned = [self._value(value) for value in block.terminator.operands]
            if exits == [block]:
                rest, results = builder.insertion_point()[0], returned
            elif block in exits:
                builder.set_successors(builder.create(cf.BR, returned, ()), [rest])
        builder.insert_at_end(rest)
        return results


def _block_after(builder: Builder, previous: Block, argument_types: list[Type]) -> Block:
    assert previous.region is not None
    return builder.add_block(previous.region, Block(argument_types), previous)


def _new_function(program: Program, source: Op | None, attrs: Attrs, block: Block) -> Op:
    kind = util.FUNC if source is None else _RENAMED.get(source.kind, source.kind)
    function = op_holding(kind, attrs, [Region([block])])
    program.rewriter.set_origins(function, () if source is None else (source,))
    program.add(function)
    return function


def _copy_fragment(program: Program, reading: Reading, ops: list[Op], callees: dict[str, Op]) -> None:
    """Plan ops outside any function as if a function took what they lack and returned what they leave."""
    program.admit_guess("these ops are outside any function")
    function = _new_function(program, None, NO_ATTRS, Block())
    copier = _FunctionCopier(program, program.builder(function), reading, callees)
    for op in ops:
        for inner in [op, *op.walk()]:
            for value in inner.operands:
                if value.block is None and value not in copier.values:
                    copier.values[value] = copier.builder.add_argument(function.entry, value.type)
    copier.copy_ops([op for op in ops if not op.kind.has(TERMINATOR)])
    ends = [
        each for op in ops for each in op.results if all(user.kind.has(TERMINATOR) for user in each.users)
    ]
    returned = [copier.values[value] for value in ends if value.type.is_tensor]
    copier.builder.create(util.RETURN, returned, ())
    signature = function_type(
        tuple([each.type for each in function.entry.args]), tuple([each.type for each in returned])
    )
    program.rewriter.set_attrs(function, attributes({"sym_name": "fragment", "function_type": signature}))


def _called_names(function: Op) -> list[str]:
    return [callee_name(op) for op in function.walk() if op.kind is util.CALL]


def planned_module(reading: Reading) -> Op:
    source = reading.module
    while len(inside := children(source)) == 1 and inside[0].kind is MODULE:
        source = inside[0]
    return source


def has_slots(op: Op) -> bool:
    """Whether this is a function whose statements are recorded one by one."""
    is_function = op.kind is func.FUNC or op.kind is util.FUNC
    return is_function and bool(op.regions) and len(op.regions[0].blocks) == 1


def copy_program(
    reading: Reading, checkpoint: Callable[[], None], inline: bool = True, recorder: Recorder | None = None
) -> Program:
    """Inlining also leaves out the private functions that nothing calls any more."""
    source = planned_module(reading)
    program = Program(op_holding(MODULE, source.attrs, [Region([Block()])]), checkpoint)
    program.resources, program.recorder = reading.resources, recorder
    callees = symbols_of(source) if inline else {}
    loose = []
    excerpt = recorder.excerpts.get(source.entry) if recorder is not None else None
    for op in children(source) if excerpt is None else excerpt:
        if op in reading.faulty and "sym_name" in op.attrs:
            program.admit_guess("the file has errors")
        elif op.kind.has(FUNCTION) and op.regions and op.regions[0].blocks:
            checkpoint()
            function = _new_function(
                program, op, op.attrs, Block([argument.type for argument in op.entry.args])
            )
            copier = _FunctionCopier(program, program.builder(function), reading, callees)
            copier.stack.append(op)
            copier.keep_leading_constants(op)
            if recorder is None:
                copier.copy_region(op.regions[0], function.regions[0])
            else:
                copier.copy_recorded(op, function, recorder)
        elif op.results or op.operands or op.kind.has(TERMINATOR):
            loose.append(op)
        else:
            copy = clone_op(op, {})
            program.rewriter.set_kind(copy, _RENAMED.get(op.kind, op.kind))
            program.add(copy)
            if op.kind is MODULE and any(inner.kind.has(FUNCTION) for inner in children(op)):
                program.admit_guess("functions in a nested module are left out")
    if loose:
        _copy_fragment(program, reading, loose, callees)
    if inline:
        _remove_uncalled(program)
    return program


def _remove_uncalled(program: Program) -> None:
    private = {symbol_name(op): op for op in program.functions if not is_public(op)}
    pending = [op for op in program.functions if is_public(op)]
    while pending and private:
        pending += [private.pop(name) for name in _called_names(pending.pop()) if name in private]
    for function in private.values():
        program.remove(function)
