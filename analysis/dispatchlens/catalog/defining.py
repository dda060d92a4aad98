"""Turning a function with keyword options into a pass.

A pass imports its rules when it first runs. Compiled, that binds a global, so the name must not be a pass's.
"""

from collections.abc import Callable
from typing import Concatenate, Generic, ParamSpec

from dispatchlens.rewrite.program import Program

P = ParamSpec("P")


class Step:
    """A pass with its options chosen."""

    def __init__(self, name: str, run: Callable[[Program], None]) -> None:
        self.name = name
        self.run = run
        self.is_enabled = True
        self.needs: tuple[str, ...] = ()

    def when(self, condition: bool) -> "Step":
        self.is_enabled = condition
        return self

    def needing(self, *names: str) -> "Step":
        """Skip it for a program whose census has none of these. With no names, it is never skipped."""
        self.needs = names
        return self


class Pass(Generic[P]):
    """Calling it with its options gives a step."""

    def __init__(self, name: str, run: Callable[Concatenate[Program, P], None]) -> None:
        self.name = name
        self.statistics: tuple[str, ...] = ()
        self._run = run

    @property
    def options(self) -> dict[str, object]:
        """With their defaults. Those must be literals, or a compiled function has no signature."""
        from inspect import signature  # Only `opt` pays for it.

        parameters = list(signature(self._run).parameters.values())[1:]
        return {each.name.replace("_", "-"): each.default for each in parameters}

    def __call__(self, *unnamed: P.args, **options: P.kwargs) -> Step:
        return Step(self.name, lambda program: self._run(program, *unnamed, **options))


class Family:
    """Passes whose names are this prefix and their function's name."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.passes: list[Pass[...]] = []

    def add(self, run: Callable[Concatenate[Program, P], None]) -> Pass[P]:
        made = Pass(self.prefix + run.__name__.replace("_", "-"), run)
        self.passes.append(made)
        return made
