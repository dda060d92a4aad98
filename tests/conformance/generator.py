"""Seeded random linalg programs.

A step takes an f32 tensor and returns another, or None if it does not apply to that shape.
"""

import math
from random import Random

from tests.conformance.drafting import Draft, is_dynamic, joined, replaced, typed

MOST_ELEMENTS = 4096
STEPS = []


def step(weight, least_rank=1):
    def register(function):
        STEPS.extend([(function, least_rank)] * weight)
        return function

    return register


def any_axis(draft, x):
    return draft.random.choice([x.rank - 1, draft.random.randrange(x.rank)])


def binary_body(draft, right="%b"):
    return f"%r = arith.{draft.random.choice(['addf', 'addf', 'mulf', 'subf', 'divf', 'maximumf'])} %a, {right} : f32"


@step(4, least_rank=0)
def unary(draft, x):
    op = draft.random.choice(["math.exp", "math.tanh", "math.absf", "arith.negf"])
    if draft.random.random() < 0.2:
        return draft.tensor(f"{op} {x.name} :", x.shape)
    return draft.elementwise([x], f"%r = {op} %a : f32")


@step(4, least_rank=0)
def binary(draft, x):
    return draft.elementwise([x, draft.operand(x.shape)], binary_body(draft))


@step(1, least_rank=0)
def with_scalar(draft, x):
    if draft.random.random() < 0.5:
        return draft.elementwise(
            [x], binary_body(draft, draft.scalar(draft.random.choice(["0.0", "1.0", "0.5"])))
        )
    source = draft.operand(())
    return draft.elementwise(
        [x], binary_body(draft, draft.emit(f"tensor.extract {source.name}[] : {source.type}"))
    )


def combine_broadcast(draft, x, small, loops):
    if draft.random.random() < 0.5:
        small, loops = draft.generic([(small, loops)], draft.empty(x.shape), ""), x.loops
    return draft.generic([(x, x.loops), (small, loops)], draft.empty(x.shape), binary_body(draft))


@step(3)
def broadcast_operand(draft, x):
    loops = [loop if draft.random.random() < 0.5 else None for loop in x.loops]
    if draft.random.random() < 0.6:
        loops = [loop for loop in loops if loop is not None]
    return combine_broadcast(
        draft, x, draft.operand([1 if loop is None else x.shape[loop] for loop in loops]), loops
    )


@step(1, least_rank=0)
def broadcast(draft, x):
    axis = draft.random.randint(0, x.rank)
    init = draft.empty((*x.shape[:axis], draft.size(), *x.shape[axis:]))
    return init._replace(
        name=draft.emit(f"linalg.broadcast ins({typed([x])}) outs({typed([init])}) dimensions = [{axis}]")
    )


def reduce_over(draft, x, axes, op, keep=False):
    written = [None if loop in axes else loop for loop in x.loops if keep or loop not in axes]
    init = draft.filled([1 if loop is None else x.shape[loop] for loop in written])
    return draft.generic([(x, x.loops)], init, f"%r = arith.{op} %a, %out : f32", written, x.rank), written


@step(3)
def reduction(draft, x):
    axes = {any_axis(draft, x) for _ in range(draft.random.choice([1, 1, 2, 3]))}
    return reduce_over(
        draft, x, axes, draft.random.choice(["addf", "maximumf"]), draft.random.random() < 0.3
    )[0]


@step(2)
def normalize(draft, x):
    return combine_broadcast(
        draft, x, *reduce_over(draft, x, {any_axis(draft, x)}, "addf", draft.random.random() < 0.5)
    )


@step(1)
def softmax(draft, x):
    return draft.tensor(
        f"linalg.softmax dimension({any_axis(draft, x)}) ins({typed([x])}) outs({typed([draft.empty(x.shape)])}) ->",
        x.shape,
    )


@step(6)
def matmul(draft, x):
    if x.rank > 3:
        return None
    columns, batch = draft.size(), x.shape[:-2]
    if x.rank == 1:
        return draft.named("matvec", [draft.operand((columns, *x.shape)), x], draft.filled((columns,)))
    form, shape = (
        draft.random.choice(["plain", "plain", "transposed", "quantized"]),
        (*batch, x.shape[-1], columns),
    )
    if form == "transposed":
        right = permute(
            draft, draft.operand((*batch, columns, x.shape[-1])), (*x.loops[:-2], x.rank - 1, x.rank - 2)
        )
    elif form == "quantized":
        right = draft.elementwise([draft.operand(shape, "i8")], "%r = arith.sitofp %a : i8 to f32")
    else:
        right = draft.operand(shape)
    init = draft.random.choice([draft.filled] * 4 + [draft.operand])((*x.shape[:-1], columns))
    return draft.named("batch_matmul" if batch else "matmul", [x, right], init)


@step(6, least_rank=4)
def window(draft, x):
    """A convolution or a pooling."""
    kernel, stride = draft.random.choice([1, 2, 3]), draft.random.choice([1, 1, 2])
    batch, height, width, channels = x.shape[:4]
    if x.rank > 4 or any(is_dynamic(size) or size < kernel for size in (height, width)):
        return None
    op, weights, features = draft.random.choice([
        ("conv_2d_nhwc_hwcf", (kernel, kernel, channels, 8), 8),
        ("depthwise_conv_2d_nhwc_hwc", (kernel, kernel, channels), channels),
        ("pooling_nhwc_max", (kernel, kernel), channels),
    ])  # fmt: skip
    init = draft.filled((batch, *[(size - kernel) // stride + 1 for size in (height, width)], features))
    second = draft.empty(weights) if "pooling" in op else draft.operand(weights)
    attributes = f"{{dilations = dense<1> : tensor<2xi64>, strides = dense<{stride}> : tensor<2xi64>}}"
    return draft.named(f"{op} {attributes}", [x, second], init)


def permute(draft, x, order):
    init = draft.empty([x.shape[loop] for loop in order])
    return init._replace(
        name=draft.emit(
            f"linalg.transpose ins({typed([x])}) outs({typed([init])}) permutation = {list(order)}"
        )
    )


@step(4, least_rank=2)
def transpose(draft, x):
    return permute(draft, x, draft.random.sample(x.loops, x.rank))


def pairing(rank, axis):
    return list(replaced([[loop + (loop > axis)] for loop in range(rank)], axis, [axis, axis + 1]))


@step(3)
def expand(draft, x):
    axis = any_axis(draft, x)
    size = x.shape[axis]
    factor = draft.random.choice(
        [each for each in (1, 2, 2, 3, 4) if each == 1 or (not is_dynamic(size) and size % each == 0)]
    )
    shape = replaced(
        x.shape, axis, *draft.random.sample([factor, size if factor == 1 else size // factor], 2)
    )
    return draft.tensor(
        f"tensor.expand_shape {x.name} {pairing(x.rank, axis)} output_shape [{joined(shape)}] : {x.type} into",
        shape,
    )


@step(3, least_rank=2)
def collapse(draft, x):
    axis = draft.random.randrange(x.rank - 1)
    shape = (*x.shape[:axis], draft.product(*x.shape[axis : axis + 2]), *x.shape[axis + 2 :])
    return draft.tensor(f"tensor.collapse_shape {x.name} {pairing(x.rank - 1, axis)} : {x.type} into", shape)


def any_window(draft, x):
    """The text of a window of `x`, and its shape."""
    axis = any_axis(draft, x)
    whole = 1 if is_dynamic(x.shape[axis]) else x.shape[axis]
    offset, stride = draft.random.randrange(whole), draft.random.choice([1, 1, 1, 2])
    size = draft.random.randint(1, (whole - offset - 1) // stride + 1)
    parts = [
        replaced(others, axis, own)
        for others, own in (([0] * x.rank, offset), (x.shape, size), ([1] * x.rank, stride))
    ]
    is_dropped = size == 1 and draft.random.random() < 0.5
    return " ".join(f"[{joined(part)}]" for part in parts), replaced(x.shape, axis) if is_dropped else parts[
        1
    ]


@step(3)
def extract_slice(draft, x):
    text, shape = any_window(draft, x)
    return draft.tensor(f"tensor.extract_slice {x.name}{text} : {x.type} to", shape)


@step(1)
def insert_slice(draft, x):
    text, shape = any_window(draft, x)
    part = draft.operand(shape)
    return draft.tensor(f"tensor.insert_slice {part.name} into {x.name}{text} : {part.type} into", x.shape)


@step(2)
def pad(draft, x):
    low, high = [[draft.random.choice([0, 0, 1, 2]) for _ in x.loops] for _ in range(2)]
    shape = [
        draft.sum(size, before + after) if before + after else size
        for size, before, after in zip(x.shape, low, high, strict=True)
    ]
    body = (
        f"^bb0({joined(f'%i{loop}: index' for loop in x.loops)}):\ntensor.yield {draft.scalar('0.0')} : f32"
    )
    return draft.tensor(f"tensor.pad {x.name} low{low} high{high} {{\n{body}\n}} : {x.type} to", shape)


@step(2)
def concat(draft, x):
    axis = any_axis(draft, x)
    other = draft.operand(replaced(x.shape, axis, draft.random.choice([x.shape[axis], draft.size()])))
    shape = replaced(x.shape, axis, draft.sum(x.shape[axis], other.shape[axis]))
    return draft.tensor(
        f"tensor.concat dim({axis}) {x.name}, {other.name} : ({x.type}, {other.type}) ->", shape
    )


@step(2)
def gather(draft, x):
    axis = draft.random.choice([0, any_axis(draft, x)])
    rows = draft.operand((draft.size(),), "i32")
    body = [f"%i{loop} = linalg.index {loop} : index" for loop in x.loops]
    body[axis] = f"%i{axis} = arith.index_cast %a : i32 to index"
    body.append(f"%r = tensor.extract {x.name}[{joined(f'%i{loop}' for loop in x.loops)}] : {x.type}")
    return draft.generic(
        [(rows, (axis,))], draft.empty(replaced(x.shape, axis, *rows.shape)), "\n".join(body)
    )


@step(1)
def add_positions(draft, x):
    body = f"%i = linalg.index {any_axis(draft, x)} : index\n%n = arith.index_cast %i : index to i32\n%r = arith.sitofp %n : i32 to f32"
    return draft.elementwise([x, draft.generic([], draft.empty(x.shape), body)], binary_body(draft))


@step(2, least_rank=0)
def through_half(draft, x):
    half = draft.elementwise([x], "%r = arith.truncf %a : f32 to f16", "f16")
    if draft.random.random() < 0.6:
        half = draft.elementwise([half, draft.operand(x.shape, "f16")], "%r = arith.mulf %a, %b : f16", "f16")
    return draft.elementwise([half], "%r = arith.extf %a : f16 to f32")


@step(1, least_rank=0)
def select(draft, x):
    mask = draft.elementwise([x, draft.operand(x.shape)], "%r = arith.cmpf ogt, %a, %b : f32", "i1")
    return draft.elementwise([mask, x, draft.operand(x.shape)], "%r = arith.select %a, %b, %c : f32")


def nested(draft, x):
    """A few steps that keep the shape, and the yield that ends their region."""
    for _ in range(draft.random.randint(1, 3)):
        x = draft.random.choice([unary, binary, broadcast_operand, normalize, through_half])(draft, x)
    draft.lines.append(f"scf.yield {typed([x])}")


@step(1)
def loop(draft, x):
    bounds = [draft.index(each) for each in (0, draft.random.choice([1, 4, 4]), 1)]
    carried = x._replace(name=draft.new_name())
    header = "scf.for {} = {} to {} step {}".format(draft.new_name(), *bounds)
    result = draft.emit(f"{header} iter_args({carried.name} = {x.name}) -> {x.type} {{")
    nested(draft, carried)
    draft.lines.append("}")
    return x._replace(name=result)


@step(1)
def branch(draft, x):
    choice = draft.argument((), "i1")
    result = draft.emit(
        f"scf.if {draft.emit(f'tensor.extract {choice.name}[] : {choice.type}')} -> {x.type} {{"
    )
    for ending in ("} else {", "}"):
        nested(draft, x)
        draft.lines.append(ending)
    return x._replace(name=result)


def first_argument(draft):
    """One program in four has dynamic sizes."""
    shape = [draft.size() for _ in range(draft.random.choice([1, 2, 2, 3, 3, 4]))]
    x = draft.argument(shape)
    for axis in draft.random.choice([[]] * 6 + [[0], [any_axis(draft, x)]]):
        x = x._replace(shape=replaced(x.shape, axis, "?"))
        x = x._replace(
            shape=replaced(x.shape, axis, draft.emit(f"tensor.dim {x.name}, {draft.index(axis)} : {x.type}"))
        )
    draft.arguments[0] = x
    return x


def program(seed):
    draft = Draft(Random(seed))
    values, used = draft.values, set()
    values.append(first_argument(draft))
    length = draft.random.randint(3, 12)
    while len(values) < length:
        x = values[-1] if draft.random.random() < 0.8 else draft.random.choice(values)
        function, least_rank = draft.random.choice(STEPS)
        made = function(draft, x) if x.rank >= least_rank else None
        if (
            made
            and made.rank <= 5
            and math.prod(size for size in made.shape if not is_dynamic(size))
            <= max(MOST_ELEMENTS, math.prod(size for size in x.shape if not is_dynamic(size)))
        ):
            used.add(x)
            values.append(made)
    return draft.text([each for each in values if each not in used])
