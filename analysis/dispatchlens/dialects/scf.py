"""The scf dialect: structured loops and conditions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from dispatchlens.dialects.common import RETURN_SYNTAX, ensure_block, ensure_terminator
from dispatchlens.ir.attributes import UNIT
from dispatchlens.ir.core import Block, Op, Region, Value
from dispatchlens.ir.kind import PURE, TERMINATOR, define
from dispatchlens.ir.printer import Printer
from dispatchlens.ir.types import I1, INDEX, function_type
from dispatchlens.syntax.directives import mixed_text, read_mixed
from dispatchlens.syntax.format import Format
from dispatchlens.syntax.op_syntax import SEGMENTS, Custom

if TYPE_CHECKING:
    from dispatchlens.syntax.op_parser import Name, OpParser


def parse_assignments(parser: OpParser) -> tuple[list[Name], list[Name]]:
    """`(%carried = %initial, ...)`."""

    def assignment() -> tuple[Name, Name]:
        carried = parser.name()
        parser.expect("=")
        return carried, parser.name()

    pairs = parser.delimited("()", assignment)
    return [carried for carried, _ in pairs], [initial for _, initial in pairs]


def assignments_text(printer: Printer, carried: list[Value], initial: list[Value]) -> str:
    pairs = [
        f"{printer.name(inner)} = {printer.name(outer)}"
        for inner, outer in zip(carried, initial, strict=True)
    ]
    return f"({', '.join(pairs)})"


def _parse_for(parser: OpParser) -> None:
    parser.attrs["unsignedCmp"] = UNIT if parser.accept_word("unsigned") else None
    counter = parser.name()
    parser.expect("=")
    bounds = [parser.name()]
    for keyword in ("to", "step"):
        parser.expect_word(keyword)
        bounds.append(parser.name())
    carried: list[Name] = []
    initial: list[Name] = []
    if parser.accept_word("iter_args"):
        carried, initial = parse_assignments(parser)
        parser.expect("->")
        parser.results = parser.result_types()
    counter_type = parser.type() if parser.accept(":") else INDEX
    parser.add_operands(bounds + initial, [counter_type] * 3 + parser.results)
    body = parser.region([(counter, counter_type), *zip(carried, parser.results, strict=True)])
    ensure_terminator(body, YIELD)
    parser.attribute_dictionary()


def _print_for(printer: Printer, op: Op) -> None:
    counter, lower, upper, step = [printer.name(value) for value in [op.entry.args[0], *op.operands[:3]]]
    printer.write(f"{'unsigned ' * ('unsignedCmp' in op.attrs)}{counter} = {lower} to {upper} step {step}")
    if op.results:
        carried = assignments_text(printer, op.entry.args[1:], op.operands[3:])
        printer.write(f"iter_args{carried} -> ({printer.types(op.results)})")
    printer.write(f": {op.operands[0].type.text}")
    printer.region(op.regions[0], entry_label=False)
    printer.dictionary(op.attrs.entries, ["unsignedCmp"])


def _parse_if(parser: OpParser) -> None:
    parser.add_operand(parser.name(), I1)
    if parser.accept("->"):
        parser.results = parser.result_types()
    ensure_terminator(parser.region(), YIELD)
    if parser.accept_word("else"):
        ensure_terminator(parser.region(), YIELD)
    else:
        parser.regions.append(Region())
    parser.attribute_dictionary()


def _print_if(printer: Printer, op: Op) -> None:
    printer.write(printer.name(op.operands[0]) + (f" -> ({printer.types(op.results)})" if op.results else ""))
    printer.region(op.regions[0])
    if op.regions[1].blocks:
        printer.write("else")
        printer.region(op.regions[1])
    printer.dictionary(op.attrs.entries)


def _parse_while(parser: OpParser) -> None:
    carried, initial = parse_assignments(parser) if parser.at("(") else ([], [])
    parser.expect(":")
    signature = parser.function_type()
    parser.add_operands(initial, list(signature.inputs))
    parser.results = list(signature.results)
    parser.region(list(zip(carried, signature.inputs, strict=True)))
    parser.expect_word("do")
    parser.region()
    parser.keyword_dictionary()


def _print_while(printer: Printer, op: Op) -> None:
    signature = function_type(tuple([operand.type for operand in op.operands]), tuple(op.result_types))
    printer.write(f"{assignments_text(printer, op.entry.args, op.operands)} : {signature.text}")
    printer.region(op.regions[0], entry_label=False)
    printer.write("do")
    printer.region(op.regions[1])
    printer.dictionary(op.attrs.entries, keyword="attributes")


def _parse_forall(parser: OpParser) -> None:
    counters = parser.delimited("()", parser.name)
    start = parser.offset
    bounds: list[tuple[tuple[int, ...], list[Name]]] = []
    if parser.accept_word("in"):
        bounds = [((0,) * len(counters), []), read_mixed(parser, "()"), ((1,) * len(counters), [])]
    else:
        for keyword in ("=", "to", "step"):
            parser.expect(keyword)
            bounds.append(read_mixed(parser, "()"))
    for name, (static, dynamic) in zip(FORALL_BOUNDS, bounds, strict=True):
        if len(static) != len(counters):
            raise parser.error_since(start, f"expected {len(counters)} bound(s) in each list")
        parser.attrs[name] = static
        parser.add_indices(dynamic)
    shared, initial = parse_assignments(parser) if parser.accept_word("shared_outs") else ([], [])
    parser.results = parser.result_types() if parser.accept("->") else []
    parser.add_operands(initial, parser.results)
    parser.attrs[SEGMENTS] = (*[len(dynamic) for _, dynamic in bounds], len(initial))
    body = parser.region([*[(name, INDEX) for name in counters], *zip(shared, parser.results, strict=True)])
    ensure_terminator(body, IN_PARALLEL)
    if body.blocks[-1].terminator.kind is IN_PARALLEL and not body.blocks[-1].terminator.regions:
        body.blocks[-1].terminator.set_regions([Region([Block()])])
    parser.attribute_dictionary()


def _print_forall(printer: Printer, op: Op) -> None:
    lower, upper, step = [
        mixed_text(printer, op.attrs.integers(name), op.group(group))
        for name, group in zip(FORALL_BOUNDS, ("lower", "upper", "step"), strict=True)
    ]
    rank = len(op.entry.args) - len(op.results)
    printer.write(f"({printer.names(op.entry.args[:rank])}) = ({lower}) to ({upper}) step ({step})")
    if op.results:
        shared = assignments_text(printer, op.entry.args[rank:], op.group("outputs"))
        printer.write(f"shared_outs{shared} -> ({printer.types(op.results)})")
    printer.region(op.regions[0], entry_label=False)
    printer.dictionary(op.attrs.entries, FORALL_BOUNDS)


def _parse_parallel(parser: OpParser) -> None:
    parser.attrs["unsignedCmp"] = UNIT if parser.accept_word("unsigned") else None
    counters = parser.delimited("()", parser.name)
    for keyword in ("=", "to", "step"):
        parser.expect(keyword)
        parser.add_operands(parser.delimited("()", parser.name), [INDEX] * len(counters))
    initial = parser.delimited("()", parser.name) if parser.accept_word("init") else []
    parser.results = parser.result_types() if parser.accept("->") else []
    parser.add_operands(initial, parser.results)
    parser.attrs[SEGMENTS] = (len(counters),) * 3 + (len(initial),)
    ensure_terminator(parser.region([(name, INDEX) for name in counters]), REDUCE)
    parser.attribute_dictionary()


def _print_parallel(printer: Printer, op: Op) -> None:
    lower, upper, step = [printer.names(op.group(group)) for group in ("lower", "upper", "step")]
    printer.write("unsigned" * ("unsignedCmp" in op.attrs))
    printer.write(f"({printer.names(op.entry.args)}) = ({lower}) to ({upper}) step ({step})")
    if op.results:
        printer.write(f"init ({printer.names(op.group('initial'))}) -> ({printer.types(op.results)})")
    printer.region(op.regions[0], entry_label=False)
    printer.dictionary(op.attrs.entries, ["unsignedCmp"])


def _parse_reduce(parser: OpParser) -> None:
    if parser.accept("("):
        parser.typed_operands()
        parser.expect(")")
        parser.separated(parser.region)
    parser.attribute_dictionary()


def _print_reduce(printer: Printer, op: Op) -> None:
    printer.glue(f"({printer.typed(op.operands)})" if op.operands else "")
    for position, region in enumerate(op.regions):
        printer.glue("," if position else "")
        printer.region(region)
    printer.dictionary(op.attrs.entries)


def _parse_execute_region(parser: OpParser) -> None:
    parser.results = parser.result_types() if parser.accept("->") else []
    parser.attrs["no_inline"] = UNIT if parser.accept_word("no_inline") else None
    parser.region()
    parser.attribute_dictionary()


def _print_execute_region(printer: Printer, op: Op) -> None:
    printer.write(f"-> ({printer.types(op.results)}){' no_inline' * ('no_inline' in op.attrs)}")
    printer.region(op.regions[0])
    printer.dictionary(op.attrs.entries, ["no_inline"])


def _parse_switch(parser: OpParser) -> None:
    parser.add_operand(parser.name(), INDEX)
    parser.attribute_dictionary()
    parser.results = parser.types() if parser.accept("->") else []
    cases = []
    while parser.accept_word("case"):
        cases.append(parser.integer())
        ensure_terminator(parser.region(), YIELD)
    parser.attrs["cases"] = tuple(cases)
    parser.expect_word("default")
    ensure_terminator(parser.region(), YIELD)
    parser.regions.insert(0, parser.regions.pop())


def _print_switch(printer: Printer, op: Op) -> None:
    printer.write(printer.name(op.operands[0]))
    printer.dictionary(op.attrs.entries, ["cases"])
    printer.write(f"-> {printer.types(op.results)}" if op.results else "")
    for case, region in zip(op.attrs.integers("cases"), op.regions[1:], strict=True):
        printer.write(f"case {case}")
        printer.region(region)
    printer.write("default")
    printer.region(op.regions[0])


FORALL_BOUNDS: Final = ("staticLowerBound", "staticUpperBound", "staticStep")
_BOUNDS: Final = "lower*:index upper*:index step*:index"

YIELD: Final = define("scf.yield", "Passes values out of a loop body or branch.", RETURN_SYNTAX, TERMINATOR)
CONDITION: Final = define(
    "scf.condition",
    "Decides whether a while loop goes on.",
    Format("condition:i1 args*", "", "( $condition ) attrs() [[ $args : type(args) ]]"),
    TERMINATOR,
)
FOR: Final = define(
    "scf.for",
    "A counted loop.",
    Custom(_parse_for, _print_for, "lower upper:=lower step:=lower initial*", parts="region()"),
    PURE,
)
IF: Final = define(
    "scf.if",
    "Runs one of two regions.",
    Custom(_parse_if, _print_if, "condition:i1", parts="region() region(1)"),
    PURE,
)
WHILE: Final = define(
    "scf.while",
    "A loop with a computed condition.",
    Custom(_parse_while, _print_while, "initial*", parts="region() region(1)"),
    PURE,
)
FORALL: Final = define(
    "scf.forall",
    "A loop nest whose iterations may run at once, each writing its own part of the results.",
    Custom(
        _parse_forall,
        _print_forall,
        f"{_BOUNDS} outputs*",
        " ".join(FORALL_BOUNDS),
        parts="mixed(lower,staticLowerBound) mixed(upper,staticUpperBound) mixed(step,staticStep) region()",
    ),
    PURE,
)
IN_PARALLEL: Final = define(
    "scf.forall.in_parallel",
    "Writes one iteration's parts of the results.",
    Format("", "", "region() attrs()"),
    TERMINATOR,
)
IN_PARALLEL.finish = ensure_block
PARALLEL: Final = define(
    "scf.parallel",
    "A loop nest whose iterations may run at once, with reductions.",
    Custom(_parse_parallel, _print_parallel, f"{_BOUNDS} initial*", parts="region()"),
    PURE,
)
REDUCE: Final = define(
    "scf.reduce",
    "Combines one iteration's values into a parallel loop's results.",
    Custom(_parse_reduce, _print_reduce, "operands*", results="", parts="region(*)"),
    TERMINATOR,
)
REDUCE_RETURN: Final = define("scf.reduce.return", "The combined value.", RETURN_SYNTAX, TERMINATOR)
EXECUTE_REGION: Final = define(
    "scf.execute_region",
    "Runs a region, which may have several blocks, once.",
    Custom(_parse_execute_region, _print_execute_region, parts="region()"),
    PURE,
)
INDEX_SWITCH: Final = define(
    "scf.index_switch",
    "Runs the region for a value. The default is the first region, and the cases follow.",
    Custom(_parse_switch, _print_switch, "arg:index", "cases", parts="ints(cases) region(*)"),
    PURE,
)
