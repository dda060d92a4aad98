"""Matmuls and convolutions with zero points."""

from tests.passes.rewrites import check_rewrite


def test_a_matmul_gets_sums_of_its_rows_and_columns():
    check_rewrite("""
!a = tensor<4x6xi8>
!b = tensor<6x8xi8>
!c = tensor<4x8xi32>
func.func @f(%a: !a, %b: !b, %p: i32, %q: i32, %acc: !c) -> !c {
  %r = linalg.quantized_matmul ins(%a, %b, %p, %q : !a, !b, i32, i32) outs(%acc : !c) -> !c
  // ^^^ f_dispatch_0_reduction_4x6_i8xi32
  // ^^^ f_dispatch_1_reduction_8x6_i8xi32
  // ^^^ f_dispatch_2_matmul_4x8x6_i8xi8xi32
  return %r : !c
}""")


def test_a_zero_point_of_zero_needs_no_sums():
    check_rewrite("""
!a = tensor<2x4x6xi8>
!b = tensor<2x6x8xi8>
!c = tensor<2x4x8xi32>
func.func @f(%a: !a, %b: !b, %acc: !c) -> !c {
  %p = arith.constant 3 : i32
  %q = arith.constant 0 : i32
  %r = linalg.quantized_batch_matmul ins(%a, %b, %p, %q : !a, !b, i32, i32) outs(%acc : !c) -> !c
  // ^^^ f_dispatch_0_reduction_2x8x6_i8xi32
  // ^^^ f_dispatch_1_batch_matmul_2x4x8x6_i8xi8xi32
  return %r : !c
}""")


def test_a_convolution_gets_sums_of_its_filter_and_windows():
    check_rewrite("""
!x = tensor<2x6x6x3xi8>
!w = tensor<3x3x3x5xi8>
!r = tensor<2x4x4x5xi32>
func.func @f(%x: !x, %w: !w, %p: i32, %q: i32, %acc: !r) -> !r {
  %r = linalg.conv_2d_nhwc_hwcf_q ins(%x, %w, %p, %q : !x, !w, i32, i32) outs(%acc : !r) -> !r
  // ^^^ f_dispatch_0_reduction_5x27_i8xi32
  // ^^^ f_dispatch_1_reduction_72x3_i8xi32
  // ^^^ f_dispatch_2_conv_2x4x4x3x3_i32
  // ^^^ f_dispatch_3_conv_2x4x4x5x3x3x3_i8xi8xi32
  return %r : !r
}""")


def test_a_depthwise_convolution_first_loses_its_multiplier_of_one():
    check_rewrite("""
!x = tensor<2x6x6x3xi8>
!w = tensor<3x3x3x1xi8>
!r = tensor<2x4x4x3x1xi32>
func.func @f(%x: !x, %w: !w, %p: i32, %q: i32, %acc: !r) -> !r {
  %r = linalg.depthwise_conv_2d_nhwc_hwcm_q ins(%x, %w, %p, %q : !x, !w, i32, i32) outs(%acc : !r) -> !r
  // ^^^ f_dispatch_0_reduction_3x9_i8xi32
  // ^^^ f_dispatch_1_conv_2x4x4x3x3x3_i8xi32xi32
  // ^^^ f_dispatch_2_conv_2x4x4x3x3x3_i8xi8xi32
  return %r : !r
}""")
