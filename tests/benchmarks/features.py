"""Times each feature through the editor and the command line, beside IREE's own tools."""

import random
import re
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path
from statistics import median, quantiles

from tests.benchmarks.client import Session, lines

TOOLS = Path(sys.executable).parent
OURS = [TOOLS / "dispatchlens", "serve"]
PAUSE_SECONDS = 0.5  # Between two keystrokes that are timed.
FIRST_INPUT = re.compile(r"linalg\.\w+ .*ins\((%\w+)(?:, %\w+)* : (tensor<[^>]*>|!\w+)")


def iree_language_server():
    """It is inside the compiler's library, and the wheel has no command for it."""
    library = Path(
        find_spec("iree.compiler").submodule_search_locations[0], "_mlir_libs", "libIREECompiler.so"
    )
    start = (
        f"from ctypes import *; CDLL({str(library)!r}).ireeMlirLspServerRunMain(1, (c_char_p * 2)(b'lsp'))"
    )
    return [sys.executable, "-c", start]


def seconds(action, *arguments, **keywords):
    start = time.perf_counter()
    action(*arguments, **keywords)
    return time.perf_counter() - start


def process_seconds(program, *arguments):
    def run():
        done = subprocess.run([TOOLS / program, *arguments], capture_output=True, text=True)
        if done.returncode > 1:
            raise RuntimeError(done.stderr)

    return median(seconds(run) for _ in range(3))


class Model:
    def __init__(self, path, seed):
        self.path = path
        self.lines = path.read_text(encoding="utf-8").split("\n")
        self.inputs = {
            number: found for number, line in enumerate(self.lines) if (found := FIRST_INPUT.search(line))
        }
        self.random = random.Random(seed)

    def some_lines(self, count):
        return self.random.choices(list(self.inputs), k=count)

    def with_input(self, number, name):
        found = self.inputs[number]
        return found.string[: found.start(1)] + name + found.string[found.end(1) :]

    def with_barrier(self, number):
        """The line with one fusion cut. It stays one line, so that no other moves."""
        found = self.inputs[number]
        return f"%barred = util.optimization_barrier {found[1]} : {found[2]} {self.with_input(number, '%barred')}"

    def view(self, number):
        return lines(max(number - 40, 0), min(number + 80, len(self.lines) - 1))

    def position(self, number):
        return {"line": number, "character": self.inputs[number].start(1) + 1}


def after_edits(session, model, edited, wait):
    """How long `wait` takes after each of some edits, each of which is then undone."""
    delays = []
    for number in model.some_lines(9):
        time.sleep(PAUSE_SECONDS)
        start = time.perf_counter()
        session.set_line(number, edited(number))
        wait(number, True)
        delays.append(time.perf_counter() - start)
        session.set_line(number, model.lines[number])
        wait(number, False)
    return median(delays)


def error_seconds(command, model):
    with Session(command, model.path) as session:
        session.wait_for_errors(False)
        return after_edits(
            session,
            model,
            lambda number: model.with_input(number, "%nowhere"),
            lambda _, is_edited: session.wait_for_errors(is_edited),
        )


def requests(session, model):
    def at_value(feature, **more):
        return lambda number: session.ask_about(feature, position=model.position(number), **more)

    def hover_on_op(number):
        session.ask_about("hover", position={"line": number, "character": model.inputs[number].start() + 1})

    return {
        "inlay hints": lambda number: session.ask_about("inlayHint", range=model.view(number)),
        "hover on a value": at_value("hover"),
        "hover on an op": hover_on_op,
        "definition": at_value("definition"),
        "references": at_value("references", context={"includeDeclaration": True}),
        "rename": at_value("rename", newName="%renamed"),
        "completion": at_value("completion"),
        "code actions": lambda number: session.ask_about(
            "codeAction", range=lines(number, number), context={"diagnostics": []}
        ),
        "code lenses": lambda _: session.ask_about("codeLens"),
        "semantic tokens": lambda _: session.ask_about("semanticTokens/full"),
        "outline": lambda _: session.ask_about("documentSymbol"),
        "folding": lambda _: session.ask_about("foldingRange"),
        "go to dispatch": lambda _: session.ask("workspace/symbol", query="dispatch_1"),
        "plan for the side view": lambda _: session.ask("dispatchlens/plan", textDocument=session.document),
        "graph": lambda _: session.ask("dispatchlens/graph", textDocument=session.document),
    }


def editor_rows(model, compiler):
    with Session(OURS, model.path) as session:
        session.ask_about("inlayHint", range=model.view(0))
        edit = after_edits(
            session,
            model,
            model.with_barrier,
            lambda number, _: session.ask_about("inlayHint", range=model.view(number)),
        )
        yield "edit to fresh hints", edit, compiler
        yield "edit to its error", error_seconds(OURS, model), error_seconds(iree_language_server(), model)
        for name, request in requests(session, model).items():
            times = [seconds(request, number) for number in model.some_lines(40)]
            yield f"{name}, 95th percentile", quantiles(times, n=20)[-1], None


def command_rows(model, compiler, scratch):
    path, line = model.path, str(model.some_lines(1)[0] + 1)
    yield "dispatches", process_seconds("dispatchlens", "dispatches", "--json", path), compiler
    yield (
        "check",
        process_seconds("dispatchlens", "check", path),
        process_seconds("iree-opt", path, "-o", scratch / "out"),
    )
    yield "opt --to=flow", process_seconds("dispatchlens", "opt", "--to=flow", path), compiler
    yield "explain", process_seconds("dispatchlens", "explain", path, "--line", line), None
    yield "diff", process_seconds("dispatchlens", "diff", path, "--against=--iree-opt-level=O3"), 2 * compiler
    yield (
        "run --isolated",
        process_seconds("dispatchlens", "run", path, "--dispatch=dispatch_1", "--isolated"),
        None,
    )


def report(path, scratch, seed):
    model = Model(path, seed)
    compiler = process_seconds("iree-compile", path, "--compile-to=flow", "-o", scratch / "out")
    print(f"\n{path.name}, {len(model.lines):,} lines{'ours':>30}{'IREE':>11}{'ratio':>8}")
    for rows in (editor_rows(model, compiler), command_rows(model, compiler, scratch)):
        for name, ours, theirs in rows:
            peer = f"{1000 * theirs:8.0f} ms{theirs / ours:7.1f}x" if theirs else ""
            print(f"  {name:<42}{1000 * ours:8.1f} ms{peer}", flush=True)
