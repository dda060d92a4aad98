"""IREE no longer has this policy, so the expected groups are worked out by hand from its rules."""

from tests.conformance.annotated import line_of
from tests.conformance.judge import plan_of
from tests.passes.rewrites import check_values

ANCHOR = "--policy=anchor"


def check_groups(text, *expected):
    """Each group lists the values that one dispatch computes, in launch order."""
    plan, lines = plan_of(text, ANCHOR), text.split("\n")
    groups = [
        " ".join(lines[line_of(text, op) - 1].split()[0] for op in each.ops) for each in plan.dispatches
    ]
    assert groups == list(expected)
    assert ["not what IREE 3.14 does" in reason for reason in plan.approximate] == [True]
    check_values(text, ANCHOR)


def test_an_output_moves_in_even_if_the_anchor_has_another_user():
    text = """
!t = tensor<8x8xf32>
func.func @f(%a: !t, %acc: !t) -> (!t, !t) {
  %m = linalg.matmul ins(%a, %a : !t, !t) outs(%acc : !t) -> !t
  %e = math.exp %m : !t
  return %m, %e : !t, !t
}"""
    check_groups(text, "%m %e")


def test_the_earlier_of_two_equal_anchors_takes_their_common_user():
    text = """
!t = tensor<8x8xf32>
func.func @f(%a: !t, %b: !t, %acc: !t) -> !t {
  %m = linalg.matmul ins(%a, %a : !t, !t) outs(%acc : !t) -> !t
  %n = linalg.matmul ins(%b, %b : !t, !t) outs(%acc : !t) -> !t
  %s = arith.addf %m, %n : !t
  return %s : !t
}"""
    check_groups(text, "%n", "%m %s")


def test_each_reduction_gets_a_copy_of_its_input():
    text = """
!t = tensor<4x8xf32>
!r = tensor<4xf32>
func.func @f(%a: !t, %start: !r) -> (!r, !r) {
  %e = math.exp %a : !t
  %sum = linalg.reduce { arith.addf } ins(%e : !t) outs(%start : !r) dimensions = [1]
  %max = linalg.reduce { arith.maximumf } ins(%e : !t) outs(%start : !r) dimensions = [1]
  return %sum, %max : !r, !r
}"""
    check_groups(text, "%e %sum", "%e %max")


def test_a_matmul_takes_in_no_input_however_cheap():
    text = """
!t = tensor<8x8xf32>
func.func @f(%a: tensor<8x8xi8>, %b: !t, %acc: !t) -> !t {
  %wide = arith.sitofp %a : tensor<8x8xi8> to !t
  %m = linalg.matmul ins(%wide, %b : !t, !t) outs(%acc : !t) -> !t
  return %m : !t
}"""
    check_groups(text, "%wide", "%m")
