import json
import os
import subprocess

import pytest

from dispatchlens.compiler.tools import find_tool
from tests.compiler.frontends import STABLEHLO, TORCH
from tests.insights.samples import AGGRESSIVE, NORMALIZE, O3
from tests.server.programs import FIRST, LAYERS, SECOND


@pytest.fixture(autouse=True)
def files(tmp_path):
    row = {"type": "host_dispatch_group", "key": FIRST, "count": 2, "total_ns": 4000}
    texts = {
        "layers.mlir": LAYERS,
        "norm.mlir": NORMALIZE,
        "hlo.mlir": STABLEHLO,
        "torch.mlir": TORCH,
        "run.jsonl": json.dumps(row),
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)


def test_explain_a_line_inside_an_ops_body(cli):
    found = json.loads(cli("explain", "norm.mlir", "--line", 21, "--json").stdout)
    edges = [
        (each["producer_line"], each["consumer_line"], each["verdict"], each["flags"])
        for each in found["edges"]
    ]
    assert found["file"] == "norm.mlir"
    assert edges == [(11, 18, "refused", [AGGRESSIVE, O3]), (17, 18, "moved", [])]


def test_explain_a_whole_file_and_a_pasted_name(cli):
    assert "Not fused: %centred (line 11) -> %top (line 17)" in cli("explain", "norm.mlir").stdout
    found = json.loads(cli("explain", "layers.mlir", "--dispatch", f"12% {FIRST} 3 ms", "--json").stdout)
    assert found["dispatches"] == [FIRST, SECOND]
    assert f"func.func @{SECOND}(" in cli("explain", "layers.mlir", "--line=8", "--ir").stdout


def test_diff_guards_against_more_launches(cli):
    fewer = cli("diff", "norm.mlir", f"--against={O3}", "--fail-on-increase", "--json")
    found = json.loads(fewer.stdout)
    assert (fewer.returncode, found["added"], len(found["removed"]), len(found["changed"])) == (0, [], 1, 1)
    more = cli("diff", "norm.mlir", O3, "--against", "--iree-opt-level=O0", "--fail-on-increase")
    assert more.returncode == 1 and "from 1 to 2" in more.stderr


def test_a_profile_adds_times(cli):
    done = cli("dispatches", "layers.mlir", "--profile", "run.jsonl", "--json")
    assert [each["measured"]["seconds"] for each in json.loads(done.stdout)["dispatches"]] == [2e-6, 2e-6]
    other = cli("dispatches", "norm.mlir", "--profile", "run.jsonl")
    assert other.returncode == 1 and "another file" in other.stderr


def test_dot(cli):
    assert (
        'd0 -> d1 [label="tensor<8x8xf32>\\n256 B"' in cli("dispatches", "layers.mlir", "--format=dot").stdout
    )


def test_steer_prints_the_edited_file(cli):
    text = cli("steer", "layers.mlir", "--line=6", "--split").stdout
    assert "  %first = util.optimization_barrier %first_unfused : tensor<8x8xf32>\n  %raised" in text


@pytest.mark.parametrize(
    "call",
    [
        "explain layers.mlir --line=99",
        "explain layers.mlir --line=2",
        "explain layers.mlir --dispatch=dispatch_9",
        "diff layers.mlir",
        "diff layers.mlir --against=O3",
        "diff layers.mlir --against=--iree-opt-level=O9",
        "diff layers.mlir hlo.mlir --compiler=absent --fail-on-increase",
        "dispatches layers.mlir --profile=layers.mlir",
        "dispatches layers.mlir --device=z80",
        "steer layers.mlir --line=9 --split",
    ],
)
def test_wrong_calls_get_one_line(cli, call):
    done = cli(*call.split())
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)


def test_bytecode_and_cross_check(cli, tmp_path):
    pytest.importorskip("iree.compiler")
    printer = os.path.join(os.path.dirname(find_tool()), "iree-opt")
    subprocess.run([printer, "hlo.mlir", "--emit-bytecode", "-o", "hlo.mlirbc"], cwd=tmp_path, check=True)
    assert "main_dispatch_0_matmul_8x8x8_f32" in cli("dispatches", "hlo.mlirbc").stdout
    assert json.loads(cli("diff", "hlo.mlirbc", "--cross-check", "--json").stdout)["agrees"]


@pytest.mark.parametrize("file", ["hlo.mlir", "torch.mlir"])
@pytest.mark.parametrize("target", ["--function=main", "--dispatch=dispatch_0"])
def test_a_frontends_file_runs(cli, file, target):
    pytest.importorskip("iree.compiler")
    # Each element is tanh(8 * 0.25 * 0.25).
    done = cli("run", file, target, "--input=8x8xf32=0.25", "--expected_output=8x8xf32=0.462117")
    assert done.returncode == 0, done.stdout + done.stderr
