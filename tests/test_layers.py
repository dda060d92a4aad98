"""Imports run one way, and a command imports only what it uses."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
ANALYSIS = ROOT / "analysis" / "dispatchlens"


def imports_under(folder):
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path.name, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield path.name, node.module


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [
        ("", ("dispatchlens_server", "pygls", "lsprotocol", "iree")),
        ("ir", ("dispatchlens.dialects", "dispatchlens.passes", "dispatchlens.dispatch", "tree_sitter")),
        ("syntax", ("dispatchlens.passes", "dispatchlens.dispatch", "dispatchlens.document")),
        ("dialects", ("dispatchlens.passes", "dispatchlens.dispatch", "dispatchlens.document")),
        ("verifier", ("dispatchlens.passes", "dispatchlens.dispatch", "dispatchlens.document")),
        ("passes", ("dispatchlens.document", "dispatchlens.lints", "dispatchlens.insights")),
    ],
)
def test_a_layer_does_not_import_from_above(package, forbidden):
    found = list(imports_under(ANALYSIS / package))
    assert found
    assert [
        (file, module)
        for file, module in found
        if f"{module}.".startswith(tuple(f"{each}." for each in forbidden))
    ] == []


def test_listing_dispatches_imports_nothing_heavy():
    script = "from dispatchlens_server.cli import main; main()"
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-c",
        script,
        "dispatches",
        "--json",
        ROOT / "examples" / "vit.mlir",
    ]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "tree_sitter" in imported
    assert imported.isdisjoint({"numpy", "pygls", "lsprotocol", "asyncio", "dataclasses", "subprocess"})
