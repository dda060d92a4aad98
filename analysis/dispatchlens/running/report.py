"""What a run found. A report is plain JSON data, and `report_text` is how any client can show it."""

from typing import Literal, NotRequired, TypedDict

Status = Literal["passed", "failed", "unsupported", "refused", "stopped"]
"""`failed` is a finding or a fault in the program, and `refused` a fault in the request."""


class Remark(TypedDict):
    message: str
    line: int | None  # Counted from 1, as is the column.
    column: int | None


class Histogram(TypedDict):
    edges: list[float]
    counts: list[int]


class HeatMap(TypedDict):
    rows: int  # Of the matrix that the cells cover: the last dimension against all the others.
    columns: int
    cells: list[list[float | None]]  # The mean of each cell's finite elements.
    nans: list[list[int]]  # The row and column of each cell that holds one.
    infinities: list[list[int]]


class Summary(TypedDict):
    name: str
    type: str
    shape: list[int]
    origin: str
    minimum: float | None  # These three are of the finite elements, or of their magnitudes if complex.
    maximum: float | None
    mean: float | None
    nan_count: int
    infinity_count: int
    preview: str
    histogram: NotRequired[Histogram]
    heat_map: NotRequired[HeatMap]


class TestResult(TypedDict):
    function: str
    status: Status
    line: int
    failure: Remark | None


class Report(TypedDict):
    title: str
    status: Status
    conclusion: str  # One line.
    function: str | None
    dispatch: str | None
    findings: list[Remark]
    inputs: list[Summary]
    outputs: list[Summary]
    generated: list[str]
    notes: list[Remark]
    tests: list[TestResult]
    printed: list[str]  # The outputs that were asked for in full.
    files: list[str]
    seconds: float


def new_report() -> Report:
    return Report(
        title="", status="passed", conclusion="", function=None, dispatch=None, findings=[], inputs=[],
        outputs=[], generated=[], notes=[], tests=[], printed=[], files=[], seconds=0.0,
    )  # fmt: skip


def unplaced(message: str) -> Remark:
    return Remark(message=message, line=None, column=None)


def fail(report: Report, finding: Remark, status: Status = "failed") -> Report:
    report["findings"].append(finding)
    if report["status"] == "passed":
        report["status"], report["conclusion"] = status, remark_text(finding)
    return report


def remark_text(remark: Remark, file: str = "") -> str:
    if remark["line"] is None:
        return f"{file}: {remark['message']}" if file else remark["message"]
    place = f"{file}:{remark['line']}:{remark['column']}" if file else f"line {remark['line']}"
    return f"{place}: {remark['message']}"


def statistics_text(summary: Summary) -> str:
    counts = f"{summary['nan_count']} NaN, {summary['infinity_count']} infinite"
    if summary["mean"] is None:
        return counts
    return f"range [{summary['minimum']:.6g}, {summary['maximum']:.6g}], mean {summary['mean']:.6g}, {counts}"


def test_text(test: TestResult, file: str = "") -> str:
    reason = f": {remark_text(test['failure'], file)}" if test["failure"] else ""
    return f"{test['status']} @{test['function']}{reason}"


def brief_text(report: Report) -> str:
    outputs = [f"{each['name']} {each['type']}: {statistics_text(each)}" for each in report["outputs"][:1]]
    return ": ".join([report["title"], *([report["conclusion"]] if report["conclusion"] else outputs)])


def report_text(report: Report, file: str = "") -> str:
    lines = [report["title"]] if report["title"] else []
    if report["conclusion"] and not report["findings"]:
        lines.append(report["conclusion"])
    lines += [remark_text(finding, file) for finding in report["findings"]]
    lines += [test_text(test, file) for test in report["tests"]]
    for summary in report["inputs"] + report["outputs"]:
        origin = f" ({summary['origin']})" if summary["origin"] else ""
        lines += ["", f"{summary['name']}: {summary['type']}{origin}", f"  {statistics_text(summary)}"]
        lines += [f"  {row}" for row in summary["preview"].splitlines()]
    footer = [f"generated: {each}" for each in report["generated"]]
    footer += [f"note: {remark_text(note, file)}" for note in report["notes"]]
    footer += [f"wrote {path}" for path in report["files"]]
    return "\n".join(lines + [""] * bool(footer) + footer + report["printed"])
