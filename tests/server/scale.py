"""Measures both fronts on very large inputs, which it makes from one model. Linux only.

python -m tests.server.scale MODEL.mlir [--gigabytes 1]
"""

import argparse
import asyncio
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from lsprotocol import types

from tests.server.editor import start_editor
from tests.server.programs import section, with_weights
from tests.server.stress import resident_megabytes

_ROW = "0000803F00000040" * 128
_MEGABYTE = 1 << 20


def measure_command(label, pieces):
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as file:
        file.writelines(pieces)
        file.flush()
        command = [sys.executable, "-m", "dispatchlens_server", "dispatches", file.name]
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    print(
        f"dispatches, {label}: {usage.ru_utime + usage.ru_stime:.2f} s of CPU, {usage.ru_maxrss // 1024} MB",
        flush=True,
    )


def weights(megabytes):
    rows = megabytes * _MEGABYTE // len(_ROW)
    head, tail = with_weights(_ROW).replace("<1x", f"<{rows}x").split(_ROW)
    return [head, *[_ROW] * rows, tail]


def repeated(model, times):
    """One module that holds the model's symbols several times over."""
    head, body, tail = re.fullmatch(
        r"(.*?^module[^\n]*\n)(.*)(^}.*)", model, re.DOTALL | re.MULTILINE
    ).groups()
    return [head, *[re.sub(r"@([\w$.]+)", rf"@copy{number}_\1", body) for number in range(times)], tail]


async def hints_at(document, line):
    start = time.perf_counter()
    assert await document.hints(types.Range(types.Position(line, 0), types.Position(line + 60, 0)))
    return time.perf_counter() - start


async def measure_typing(label, text):
    async with start_editor() as editor:
        document = await editor.open(text)
        await hints_at(document, 0)
        delays = []
        for version in range(1, 21):
            spot = types.Position(2, 0)
            change = types.TextDocumentContentChangePartial(types.Range(spot, spot), " ")
            identifier = types.VersionedTextDocumentIdentifier(version, document.uri)
            editor.client.text_document_did_change(types.DidChangeTextDocumentParams(identifier, [change]))
            delays.append(await hints_at(document, 0))
        print(f"keystroke to hints, {label}: {1000 * median(delays):.1f} ms", flush=True)


async def measure_dump(model):
    count = 100 * _MEGABYTE // len(model) + 1
    one = section("Pass: pass", model)
    lines = one.count("\n")
    async with start_editor() as editor:
        start = time.perf_counter()
        document = await editor.open(one * count)
        await hints_at(document, lines * (count // 2) + lines // 2)
        opening = time.perf_counter() - start
        other = await hints_at(document, lines // 2)
        memory = resident_megabytes(editor)
        print(f"100 MB dump: first hints {opening:.2f} s, another section {other:.2f} s, {memory} MB")


async def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", type=Path)
    parser.add_argument("--gigabytes", type=int, default=1, help="of inline weights, in a temporary file")
    arguments = parser.parse_args()
    model = arguments.model.read_text("utf-8")
    measure_command("the model", repeated(model, 1))
    measure_command("the model ten times", repeated(model, 10))
    measure_command(f"{arguments.gigabytes} GB of weights", weights(1024 * arguments.gigabytes))
    await measure_typing("no weights", with_weights(_ROW * 2).replace(f'"0x{_ROW * 2}"', "1.5"))
    await measure_typing("a 40 MB line", "".join(weights(40)))
    await measure_dump(model)


if __name__ == "__main__":
    asyncio.run(main())
