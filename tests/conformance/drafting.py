"""Writing a random function as text: its values, its arguments, and ops that are valid by construction."""

from typing import NamedTuple

SIZES = (1, 2, 3, 4, 4, 6, 8, 8, 12, 16)


class Tensor(NamedTuple):
    name: str
    shape: tuple  # Each size is a number, or the name of the index value that holds it.
    element: str = "f32"

    @property
    def type(self):
        return f"tensor<{''.join('?x' if is_dynamic(size) else f'{size}x' for size in self.shape)}{self.element}>"

    @property
    def rank(self):
        return len(self.shape)

    @property
    def loops(self):
        return tuple(range(self.rank))

    @property
    def is_static(self):
        return not any(map(is_dynamic, self.shape))


def is_dynamic(size):
    return isinstance(size, str)


def joined(items):
    return ", ".join(map(str, items))


def typed(tensors):
    return f"{joined(each.name for each in tensors)} : {joined(each.type for each in tensors)}"


def replaced(items, position, *new):
    return (*items[:position], *new, *items[position + 1 :])


class Draft:
    def __init__(self, random):
        self.random = random
        self.globals, self.arguments, self.lines = [], [], []
        self.values = []  # The f32 tensors that later steps may use again.
        self._count = 0

    def new_name(self):
        self._count += 1
        return f"%v{self._count}"

    def emit(self, text):
        name = self.new_name()
        self.lines.append(f"{name} = {text}")
        return name

    def size(self):
        return self.random.choice(SIZES)

    def scalar(self, value, type="f32"):
        return self.emit(f"arith.constant {value} : {type}")

    def index(self, size):
        return size if is_dynamic(size) else self.scalar(size, "index")

    def sum(self, first, second):
        if is_dynamic(first) or is_dynamic(second):
            return self.emit(f"arith.addi {self.index(first)}, {self.index(second)} : index")
        return first + second

    def product(self, first, second):
        if is_dynamic(first) or is_dynamic(second):
            return self.emit(f"arith.muli {self.index(first)}, {self.index(second)} : index")
        return first * second

    def tensor(self, text, shape, element="f32"):
        """Emit an op whose text ends in its result's type."""
        made = Tensor("", tuple(shape), element)
        return made._replace(name=self.emit(f"{text} {made.type}"))

    def argument(self, shape, element="f32"):
        self.arguments.append(Tensor(self.new_name(), tuple(shape), element))
        return self.arguments[-1]

    def operand(self, shape, element="f32"):
        """Mostly an argument, but also an earlier value, a weight or a constant."""
        wanted = Tensor("", tuple(shape), element)
        earlier = [each for each in self.values if each[1:] == wanted[1:]]
        source = self.random.choice(
            ["argument"] * 5 + ["earlier"] * 4 + ["weight", "weight", "splat", "listed"]
        )
        if source == "earlier" and earlier:
            return self.random.choice(earlier)
        if source == "weight" and wanted.is_static:
            name = self.new_name()[1:]
            self.globals.append(
                f'util.global private @{name} = #flow.parameter.named<"model"::"{name}"> : {wanted.type}'
            )
            return self.tensor(f"util.global.load @{name} :", shape, element)
        if source in ("splat", "listed") and wanted.is_static:
            literal = self._literal(wanted.shape if source == "listed" else (), element)
            return self.tensor(f"arith.constant dense<{literal}> :", shape, element)
        return self.argument(shape, element)

    def _literal(self, shape, element):
        if shape:
            return f"[{joined(self._literal(shape[1:], element) for _ in range(shape[0]))}]"
        return f"{self.random.randrange(3)}{'' if element[0] == 'i' else '.0'}"

    def empty(self, shape, element="f32"):
        return self.tensor(f"tensor.empty({joined(filter(is_dynamic, shape))}) :", shape, element)

    def named(self, op, inputs, init):
        return self.tensor(
            f"linalg.{op} ins({typed(inputs)}) outs({typed([init])}) ->", init.shape, init.element
        )

    def filled(self, shape, value="0.0"):
        init = self.empty(shape)
        return self.tensor(f"linalg.fill ins({self.scalar(value)} : f32) outs({typed([init])}) ->", shape)

    def generic(self, reads, init, body, written=None, loop_count=None):
        """`reads` pairs each input with the loops that index it; None stands for index 0.

        The body's arguments are `%a`, `%b`, ... and `%out`, and it yields `%r`. An empty body copies.
        """
        written = init.loops if written is None else written
        loops = range(loop_count or init.rank)
        maps = [
            f"affine_map<({joined(f'd{loop}' for loop in loops)}) -> ({joined(0 if loop is None else f'd{loop}' for loop in read)})>"
            for read in [*[read for _, read in reads], written]
        ]
        iterators = joined('"parallel"' if loop in written else '"reduction"' for loop in loops)
        inputs = [each for each, _ in reads]
        arguments = [f"%{letter}: {each.element}" for letter, each in zip("abc", inputs, strict=False)]
        ins = f" ins({typed(inputs)})" if inputs else ""
        return self.tensor(
            f"linalg.generic {{indexing_maps = [{joined(maps)}], iterator_types = [{iterators}]}}"
            f"{ins} outs({typed([init])}) {{\n"
            f"^bb0({joined([*arguments, f'%out: {init.element}'])}):\n{body}\nlinalg.yield {'%r' if body else '%a'} : {init.element}\n}} ->",
            init.shape,
            init.element,
        )

    def elementwise(self, inputs, body, element="f32"):
        return self.generic(
            [(each, each.loops) for each in inputs], self.empty(inputs[0].shape, element), body
        )

    def text(self, results):
        arguments = joined(f"{each.name}: {each.type}" for each in self.arguments)
        header = f"util.func public @f({arguments}) -> ({joined(each.type for each in results)}) {{"
        return "\n".join([*self.globals, header, *self.lines, f"util.return {typed(results)}", "}"])
