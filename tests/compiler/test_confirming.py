import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from dispatchlens.base.cancellation import never_cancel
from dispatchlens.base.release import MODELLED_BUILD
from dispatchlens.compiler import installed
from dispatchlens.compiler.tools import find_tool
from dispatchlens.document.text import Text
from dispatchlens.flags.compiler import Compiler
from dispatchlens.ide.explaining.report import Report
from dispatchlens.plan.cost import cost_of
from dispatchlens.session.settings import Settings
from dispatchlens.session.snapshot import Snapshot
from dispatchlens.session.verdicts import doubts_of
from tests.cli.conftest import cli  # noqa: F401
from tests.compiler import frontends
from tests.compiler.releases import (
    NORMALIZED_PRODUCT,
    OTHER_RELEASE,
    both_releases,
    calls_of,
    launches_of,
    needs_other_release,
    wrapped_compiler,
)
from tests.insights.samples import AGGRESSIVE, DYNAMIC, O3, op_named
from tests.server.programs import LAYERS, PADDED

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in compiler is a script")

VIT = (Path(__file__).parents[2] / "examples" / "vit.mlir").read_text()
CPU = ("--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu")
TILING = "--iree-dispatch-creation-data-tiling"
PAD = "--iree-preprocessing-pass-pipeline=builtin.module(util.func(iree-preprocessing-pad-linalg-ops{pad-size=16}))"
HALVES = """\
func.func @f(%a: tensor<?x4096xf16>, %b: tensor<4096x4096xf16>, %c: tensor<?x4096xf32>) -> tensor<?x4096xf32> {
  %product = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : tensor<?x4096xf16>, tensor<4096x4096xf16>) outs(%c : tensor<?x4096xf32>) -> tensor<?x4096xf32>
  return %product : tensor<?x4096xf32>
}
"""


def part_of(text, *flags, compiler="", confirm="always", previous=None):
    settings = Settings((), flags, compiler=Compiler(compiler), confirm=confirm)
    return Snapshot(Text.of(text.encode()), settings, previous).parts[0]


def names(plan):
    return [each.runs_as for each in plan.dispatches]


def lines(part, ops):
    return [part.line(op.start) for op in ops]


@both_releases
@pytest.mark.parametrize(
    "text", [VIT, frontends.TORCH, DYNAMIC.replace("\n", "\r\n")], ids=["vit", "torch", "crlf"]
)
def test_the_plan_is_the_compilers_and_lies_on_the_source(compiler, text):
    part = part_of(text, O3, compiler=compiler)
    plan = part.plan()
    printed = subprocess.run([compiler or find_tool(), "--version"], capture_output=True, text=True).stdout
    assert f"version {plan.confirmed} " in printed and not plan.approximate
    assert sorted(names(plan)) == sorted(launches_of(text, O3, compiler=compiler))
    assert len({each.name for each in plan.dispatches}) == len(plan.dispatches)
    for dispatch in plan.dispatches:
        assert dispatch.root.results and cost_of(dispatch).bytes_written
        assert "matmul" not in dispatch.name or dispatch.root.kind.name.endswith(("matmul", ".mm"))


def test_only_the_launches_that_we_predicted_have_reasons(tmp_path):
    part = part_of(NORMALIZED_PRODUCT, compiler=wrapped_compiler(tmp_path, AGGRESSIVE))
    plan = part.plan()
    assert names(plan) == launches_of(NORMALIZED_PRODUCT, AGGRESSIVE) != names(part.predict())
    joined, product = plan.dispatches
    assert (joined.is_foreseen, product.is_foreseen) == (False, True)
    assert lines(part, joined.ops) == [9, 10, 11, 17, 18] and lines(part, product.ops) == [24, 25, 26]
    assert cost_of(joined).flops == 4 * 4 * 64

    def edges(name):
        found = Report(part, plan, [op_named(part, name)], never_cancel).edges()
        return {(each["producer_line"], each["consumer_line"]): each for each in found}

    assert (9, 10) not in edges("%sum")  # Nothing shows where a fill went.
    assert "cannot say why" not in edges("%raised")[25, 26]["reason"]
    for ends, verdict in (((18, 25), "refused"), ((11, 18), "moved")):
        edge = edges("%scaled")[ends]
        assert (edge["verdict"], edge["flags"]) == (verdict, []) and "cannot say why" in edge["reason"]


def test_a_launch_that_shares_an_executable_keeps_its_own_number_and_lines(tmp_path):
    part = part_of(LAYERS, compiler=wrapped_compiler(tmp_path, "--iree-input-demote-f32-to-f16"))
    first, second = part.plan().dispatches
    assert not second.is_foreseen and second.runs_as == first.name == "f_dispatch_0_matmul_8x8x8_f16"
    assert second.name == "f_dispatch_1_matmul_8x8x8_f16" and lines(part, second.ops) == [5, 8, 9]


@pytest.mark.parametrize(
    "old,new", [("linalg.matmul ins", "linalg.matmul anew ins"), (") : (tensor", ") anew : (tensor")]
)
def test_ops_that_we_cannot_read_lose_no_launch(tmp_path, old, new):
    real = find_tool()
    body = f"""\
import glob, subprocess
subprocess.run([{real!r}, *sys.argv[1:], "--iree-input-demote-f32-to-f16"])
for path in glob.glob("*.mlir"):
    text = open(path).read()
    open(path, "w").write(text.replace({old!r}, {new!r}))"""
    part = part_of(LAYERS, compiler=frontends.fake_compiler(tmp_path, body))
    plan = part.plan()
    assert names(plan) == ["f_dispatch_0_matmul_8x8x8_f16"] * 2
    assert lines(part, [each.root for each in plan.dispatches]) == [6, 8]
    assert all(cost_of(each).bytes_written == 128 for each in plan.dispatches)
    assert Report(part, plan, [], never_cancel).notes()


@both_releases
def test_encodings_that_are_launched_after_flow_are_listed(compiler):
    part = part_of(DYNAMIC, TILING, *CPU, compiler=compiler)
    plan = part.plan()
    everything = launches_of(DYNAMIC, TILING, *CPU, compiler=compiler, phase="stream")
    later = [each.name for each in plan.later_launches]
    assert later == [name for name in everything if name.startswith("_encoding_")] != []
    assert len(everything) == len(plan.dispatches) + len(later)
    assert set(lines(part, [each.root for each in plan.later_launches])) == {2}


def test_encodings_are_listed_even_with_no_target():
    assert len(part_of(DYNAMIC, TILING).plan().later_launches) == 3


@both_releases
def test_rocms_variants_are_listed(compiler):
    flags = ("--iree-hal-target-device=hip", "--iree-rocm-target=gfx942", "--iree-rocm-specialize-dispatches")
    plan = part_of(HALVES, *flags, compiler=compiler).plan()
    [name] = names(plan)
    assert [(each.name, each.variant_of) for each in plan.later_launches] == [
        (f"{name}_0", name),
        (f"{name}_0_1", name),
    ]


@pytest.mark.parametrize("in_comment", [False, True])
def test_preprocessing_is_run_by_the_compiler_and_planned_by_us(in_comment):
    text = f"// iree-compile: '{PAD}'\n" * in_comment + LAYERS
    part = part_of(text, *[PAD] * (not in_comment), confirm="never")
    plan = part.plan()
    assert names(plan) == launches_of(LAYERS, PAD) != launches_of(LAYERS)
    assert not plan.confirmed and not plan.approximate
    assert [each.root for each in plan.dispatches if "matmul" in each.name][-1] is op_named(part, "%second")
    assert Report(part, plan, [op_named(part, "%result")], never_cancel).edges()


def test_a_functions_own_pipeline_is_run_too():
    pipeline = '#util.preprocessing_pipeline<"iree-preprocessing-make-single-dispatch">'
    text = LAYERS.replace("-> !t {", f"-> !t attributes {{preprocessing_pipeline = {pipeline}}} {{")
    assert names(part_of(text).plan()) == launches_of(text)
    assert "not modelled" not in "".join(part_of(text, confirm="never").plan().approximate)


def test_preprocessing_without_a_compiler_is_predicted_as_approximate():
    plan = part_of(PADDED, PAD, compiler="no-such-compiler", confirm="never").plan()
    assert plan.dispatches and any("no-such-compiler" in reason for reason in plan.approximate)


@pytest.mark.parametrize(
    ("text", "flags", "is_asked"),
    [
        (VIT, (), False),
        (VIT, (O3,), False),
        (PADDED, CPU, True),
        (PADDED, (AGGRESSIVE,), True),
        (DYNAMIC, (), True),
    ],
    ids=["plain", "O3", "target", "flag", "dynamic"],
)
def test_auto_skips_the_compiler_only_where_we_are_sure(text, flags, is_asked):
    assert installed.packaged_version(find_tool()) == MODELLED_BUILD
    assert bool(part_of(text, *flags, confirm="auto").plan().confirmed) == is_asked


def centred(name, rows):
    """Each row less its sum."""
    outer = ", ".join([f"d{each}" for each in range(rows.count("x") + 1)])
    whole, part = f"affine_map<({outer}, c) -> ({outer}, c)>", f"affine_map<({outer}, c) -> ({outer})>"
    loops, wide, narrow = (
        '"parallel", ' * (rows.count("x") + 1),
        f"tensor<{rows}x64xf32>",
        f"tensor<{rows}xf32>",
    )
    return f"""func.func @{name}(%x: {wide}) -> {wide} {{
  %zero = arith.constant 0.0 : f32
  %wide = tensor.empty() : {wide}
  %narrow = tensor.empty() : {narrow}
  %zeros = linalg.fill ins(%zero : f32) outs(%narrow : {narrow}) -> {narrow}
  %sums = linalg.generic {{indexing_maps = [{whole}, {part}], iterator_types = [{loops}"reduction"]}}
      ins(%x : {wide}) outs(%zeros : {narrow}) {{
  ^bb0(%a: f32, %sum: f32):
    %more = arith.addf %a, %sum : f32
    linalg.yield %more : f32
  }} -> {narrow}
  %y = linalg.generic {{indexing_maps = [{whole}, {part}, {whole}], iterator_types = [{loops}"parallel"]}}
      ins(%x, %sums : {wide}, {narrow}) outs(%wide : {wide}) {{
  ^bb0(%a: f32, %sum: f32, %out: f32):
    %less = arith.subf %a, %sum : f32
    linalg.yield %less : f32
  }} -> {wide}
  return %y : {wide}
}}
"""


def test_auto_asks_whether_a_kernel_with_merged_loops_is_one_that_was_written_so():
    text = centred("merged", "2x24") + centred("written", "48")
    assert names(part_of(text, confirm="auto").plan()) == launches_of(text)
    assert len(set(launches_of(text))) == 2


@needs_other_release
def test_auto_always_asks_another_release():
    assert installed.packaged_version(OTHER_RELEASE) not in (None, MODELLED_BUILD)
    assert part_of(PADDED, compiler=OTHER_RELEASE, confirm="auto").plan().confirmed


def test_the_compilers_own_output_keeps_its_names():
    command = [find_tool(), "-", "--compile-to=flow"]
    part = part_of(subprocess.run(command, input=LAYERS, capture_output=True, text=True, check=True).stdout)
    assert names(part.plan()) == launches_of(LAYERS) and not doubts_of(part, part.plan())


def test_a_compiler_that_fails_leaves_the_prediction_and_says_so(tmp_path):
    compiler = frontends.fake_compiler(tmp_path, "sys.exit('<stdin>:6:3: error: out of luck')")
    plan = part_of(LAYERS, compiler=compiler).plan()
    assert len(plan.dispatches) == 2 and not plan.confirmed and "out of luck" in plan.approximate[0]


def test_comments_and_later_flags_need_no_new_lowering(tmp_path):
    settings = Settings(compiler=Compiler(wrapped_compiler(tmp_path)))
    snapshot = None
    for head, line in (("", 2), ("// A note.\n\n", 4), (f"// iree-compile: {O3}\n", 3)):
        snapshot = Snapshot(Text.of((head + frontends.TORCH).encode()), settings, snapshot)
        part = snapshot.parts[0]
        [dispatch] = part.plan().dispatches
        assert lines(part, dispatch.ops) == [line, line + 1]
        [edge] = Report(part, part.plan(), [op_named(part, "%result")], never_cancel).edges()
        assert edge["producer_line"] == line
    assert len(calls_of(tmp_path)) == 1


def test_the_compilers_plan_runs_with_all_of_its_constants(cli, tmp_path):  # noqa: F811
    weights = np.arange(64 * 64, dtype=np.float32).reshape(64, 64) % 7 / 512
    constant = f'  %w = arith.constant dense<"0x{weights.tobytes().hex()}"> : tensor<64x64xf32>\n  %start ='
    text = NORMALIZED_PRODUCT.replace(", %w: tensor<64x64xf32>", "").replace("  %start =", constant)
    (tmp_path / "a.mlir").write_text(text)
    words = [
        "--input=4x64xf32=-1",
        "--output=@out.npy",
        f"--compiler={wrapped_compiler(tmp_path, AGGRESSIVE)}",
    ]
    done = cli("run", "a.mlir", "--as-dispatches", *words)
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(calls_of(tmp_path)) == 2  # Once for the launches, and once for the constants.
    # Every element is -1 - -64, and so 1 once it is scaled.
    assert np.allclose(np.load(tmp_path / "out.npy"), np.exp(weights.sum(axis=0)), rtol=1e-4)
