"""The quick run of the differential test. docs/accuracy.md has the long one."""

import pytest

from tests.conformance import shrinking
from tests.conformance.generator import program
from tests.conformance.judge import O3, compiler_launches, plan_of, planned_launches


@pytest.mark.parametrize(
    ("flags", "seeds"), [((), range(60)), ((O3,), range(60, 120))], ids=["default", "O3"]
)
def test_generated_programs_get_the_compilers_plan(flags, seeds):
    for seed in seeds:
        text = program(seed)
        plan = plan_of(text, *flags)
        assert planned_launches(plan) == compiler_launches(text, *flags), (
            f"seed {seed}\n{shrinking.report(text, *flags)}"
        )
        assert plan.approximate == []


def test_shrinking_keeps_just_the_op_that_matters(monkeypatch):
    monkeypatch.setattr(shrinking, "disagreement", lambda text: "math.log" in text)
    small = shrinking.shrink("""
!t = tensor<8xf32>
func.func @f(%a: !t) -> !t {
  %e = math.exp %a : !t
  %l = math.log %e : !t
  %n = arith.negf %l : !t
  %r = arith.addf %n, %e : !t
  return %r : !t
}""")
    assert [op in small for op in ("math.exp", "math.log", "arith")] == [False, True, False]
    assert compiler_launches(small) == ["f_dispatch_0_elementwise_8_f32"]
