"""The module that the passes are working on, and what they have noted about it.

Models no source file: it is the planner's own bookkeeping.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping

from dispatchlens.flags.options import DEFAULT_OPTIONS, Options
from dispatchlens.ir.core import Op
from dispatchlens.ir.recorder import Recorder
from dispatchlens.ir.rewriter import Rewriter, dismantle
from dispatchlens.ir.symbols import functions_of
from dispatchlens.plan.verdicts import Verdict
from dispatchlens.queries.targets import NO_TARGET, target_of
from dispatchlens.rewrite.builder import Builder


class Program:
    def __init__(self, module: Op, checkpoint: Callable[[], None]) -> None:
        self.module = module
        self.rewriter = Rewriter(module.regions[0])  # For the ops directly in the module.
        self.checkpoint = checkpoint
        self.flags = DEFAULT_OPTIONS  # For the few passes that read IREE's flags themselves.
        self.recorder: Recorder | None = None
        self.target = NO_TARGET
        self.resources: Mapping[str, str] = {}
        self.verdicts: list[Verdict] = []
        self.approximate: list[str] = []
        self.evaluated: set[Op] = set()  # Initializers that IREE runs while compiling. No pass sees them.
        self._erased: list[Op] = []
        self._builders: dict[Op, Builder] = {}
        self._functions: list[Op] | None = None

    @property
    def functions(self) -> list[Op]:
        """The functions and initializers that will run, in order."""
        if self._functions is None:
            self._functions = [op for op in functions_of(self.module) if op not in self.evaluated]
        return self._functions

    def compile_with(self, flags: Options) -> None:
        self.flags, self.target = flags, target_of(self.module, flags)
        for builder in self._builders.values():
            builder.target = self.target

    def builder(self, function: Op) -> Builder:
        if function not in self._builders:
            made = self._builders[function] = Builder(function.regions[0], self.verdicts)
            made.checkpoint, made.target = self.checkpoint, self.target
            made.recorder, made.erased = self.recorder, self._erased
        return self._builders[function]

    def builder_for_hoisted(self, initializer: Op, op: Op) -> Builder:
        """That of a new initializer, which is to compute `op`."""
        builder = self.builder(initializer)
        if self.recorder is not None and op.mark is not None:
            builder.only_slot = op.mark.slot
            self.recorder.hoisted[initializer] = (self.recorder.step, op.mark.slot)
        return builder

    def builders(self) -> list[Builder]:
        return [self.builder(function) for function in self.functions]

    def end_step(self) -> None:
        if self.recorder is not None:
            self.recorder.end_step()
        dismantle(self._erased)

    def add(self, op: Op, before: Op | None = None) -> None:
        self.rewriter.place(op, self.module.entry, before)
        self._functions = None

    def remove(self, op: Op) -> None:
        self.rewriter.detach(op)
        self._functions = None

    def mark_evaluated(self, initializer: Op) -> None:
        self.evaluated.add(initializer)
        self._functions = None

    def admit_guess(self, reason: str) -> None:
        """Say why the plan might not be IREE's."""
        if self.recorder is not None:
            self.recorder.guesses.append((self.recorder.copied, reason))
        if reason not in self.approximate:
            self.approximate.append(reason)
