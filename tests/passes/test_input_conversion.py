"""Element types, entry points and calls."""

from tests.conformance.annotated import check_dispatches
from tests.passes.rewrites import check_rewrite


def test_f64_becomes_f32_by_default():
    check_dispatches("""
!t = tensor<4xf64>
func.func @f(%x: !t) -> !t {
  %weights = arith.constant dense<[1.0, 2.5, 3.0, 4.0]> : !t
  %r = arith.mulf %x, %weights : !t
  // ^^^ f_dispatch_0_elementwise_4_f32
  return %r : !t
}""")


def test_f64_can_be_kept():
    check_rewrite(
        """
!t = tensor<4xf64>
func.func @f(%x: !t) -> !t {
  %weights = arith.constant dense<[1.0, 2.5, 3.0, 4.0]> : !t
  %r = arith.mulf %x, %weights : !t
  // ^^^ f_dispatch_0_elementwise_4_f64
  return %r : !t
}""",
        "--iree-input-demote-f64-to-f32=false",
    )


def test_i64_is_demoted_on_request():
    check_dispatches(
        """
!t = tensor<4xi64>
func.func @f(%x: !t) -> !t {
  %weights = arith.constant dense<[1, 2, 3, 4]> : !t
  %r = arith.muli %x, %weights : !t
  // ^^^ f_dispatch_0_elementwise_4_i32
  return %r : !t
}""",
        "--iree-input-demote-i64-to-i32",
    )


def test_f32_is_demoted_on_request():
    check_dispatches(
        """
!t = tensor<4xf32>
func.func @f(%x: !t) -> !t {
  %weights = arith.constant dense<[1.0, 2.5, 3.0, 4.0]> : !t
  %r = arith.mulf %x, %weights : !t
  // ^^^ f_dispatch_0_elementwise_4_f16
  return %r : !t
}""",
        "--iree-input-demote-f32-to-f16",
    )


def test_bf16_is_promoted_on_request():
    check_dispatches(
        """
!t = tensor<4xbf16>
func.func @f(%x: !t) -> !t {
  %weights = arith.constant dense<[1.0, 2.5, 3.0, 4.0]> : !t
  %r = arith.mulf %x, %weights : !t
  // ^^^ f_dispatch_0_elementwise_4_f32
  return %r : !t
}""",
        "--iree-input-promote-bf16-to-f32",
    )


def test_a_cast_to_the_promoted_type_disappears():
    check_dispatches(
        """
!h = tensor<8x8xf16>
!t = tensor<8x8xf32>
func.func @f(%a: !h, %b: !t, %acc: !t) -> !h {
  %wide = arith.extf %a : !h to !t
  %m = linalg.matmul ins(%wide, %b : !t, !t) outs(%acc : !t) -> !t
  // ^^^ f_dispatch_0_matmul_8x8x8_f32
  %r = arith.truncf %m : !t to !h
  return %r : !h
}""",
        "--iree-input-promote-f16-to-f32",
    )


def test_the_inputs_of_a_matmul_are_narrowed_on_request():
    check_dispatches(
        """
!a = tensor<4x24xf32>
!b = tensor<24x8xf32>
!c = tensor<4x8xf32>
func.func @f(%a: !a, %b: !b, %acc: !c) -> !c {
  %m = linalg.matmul ins(%a, %b : !a, !b) outs(%acc : !c) -> !c
  // ^^^ f_dispatch_0_elementwise_96_f32xbf16
  // ^^^ f_dispatch_1_elementwise_192_f32xbf16
  // ^^^ f_dispatch_2_matmul_4x8x24_bf16xbf16xf32
  return %m : !c
}""",
        "--iree-global-opt-demote-contraction-inputs-operations=matmul",
        "--iree-global-opt-demote-contraction-inputs-type=bf16",
    )


def test_a_function_with_checks_is_compiled_under_another_name():
    check_dispatches("""
func.func @f() {
  %x = util.unfoldable_constant dense<[1.0, 2.0]> : tensor<2xf32>
  %r = arith.addf %x, %x : tensor<2xf32>
  // ^^^ _f_dispatch_0_elementwise_2_f32
  check.expect_eq_const(%r, dense<[2.0, 4.0]> : tensor<2xf32>) : tensor<2xf32>
  return
}""")


def test_a_public_function_that_is_called_is_compiled_twice():
    check_rewrite("""
!t = tensor<4xf32>
func.func @inner(%x: !t) -> !t {
  %r = math.exp %x : !t
  // ^^^ inner_dispatch_0_elementwise_4_f32
  // ^^^ outer_dispatch_0_elementwise_4_f32
  return %r : !t
}
func.func @outer(%x: !t) -> !t {
  %y = call @inner(%x) : (!t) -> !t
  %r = math.tanh %y : !t
  // ^^^ outer_dispatch_0_elementwise_4_f32
  return %r : !t
}""")


def test_a_callee_with_branches_is_inlined():
    check_rewrite("""
!t = tensor<4xf32>
func.func private @either(%x: !t, %which: i1) -> !t {
  %e = math.exp %x : !t
  // ^^^ f_dispatch_0_elementwise_4_f32
  cf.cond_br %which, ^first, ^second
^first:
  %a = math.sin %e : !t
  // ^^^ f_dispatch_1_elementwise_4_f32
  return %a : !t
^second:
  %b = math.cos %e : !t
  // ^^^ f_dispatch_2_elementwise_4_f32
  return %b : !t
}
func.func @f(%x: !t, %which: i1) -> !t {
  %y = math.tanh %x : !t
  // ^^^ f_dispatch_0_elementwise_4_f32
  %z = call @either(%y, %which) : (!t, i1) -> !t
  %r = math.log %z : !t
  // ^^^ f_dispatch_3_elementwise_4_f32
  return %r : !t
}""")
