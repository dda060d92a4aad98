"""Transposes, contractions and recognised patterns."""

from tests.conformance.annotated import check_dispatches
from tests.conformance.judge import O3


def test_two_transposes_cancel():
    check_dispatches("""
func.func @f(%a: tensor<4x8xf32>, %b: tensor<8x4xf32>) -> tensor<4x8xf32> {
  %t = linalg.transpose ins(%a : tensor<4x8xf32>) outs(%b : tensor<8x4xf32>) permutation = [1, 0]
  %e = math.exp %t : tensor<8x4xf32>
  //   ^^^^^^^^ f_dispatch_0_elementwise_32_f32
  %r = linalg.transpose ins(%e : tensor<8x4xf32>) outs(%a : tensor<4x8xf32>) permutation = [1, 0]
  return %r : tensor<4x8xf32>
}""")


def test_a_matmul_reads_its_operand_transposed():
    check_dispatches("""
!t = tensor<8x8xf32>
func.func @f(%a: !t, %b: !t, %acc: !t) -> !t {
  %t = linalg.transpose ins(%b : !t) outs(%acc : !t) permutation = [1, 0]
  //   ^^^^^^^^^^^^^^^^ f_dispatch_0_matmul_8x8x8_f32
  %r = linalg.matmul ins(%a, %t : !t, !t) outs(%acc : !t) -> !t
  //   ^^^^^^^^^^^^^ f_dispatch_0_matmul_8x8x8_f32
  return %r : !t
}""")


def test_at_o3_a_matmul_writes_its_result_transposed():
    check_dispatches(
        """
func.func @f(%a: tensor<4x16xf32>, %b: tensor<16x8xf32>, %init: tensor<4x8xf32>, %out: tensor<8x4xf32>) -> tensor<8x4xf32> {
  %zero = arith.constant 0.0 : f32
  %acc = linalg.fill ins(%zero : f32) outs(%init : tensor<4x8xf32>) -> tensor<4x8xf32>
  %m = linalg.matmul ins(%a, %b : tensor<4x16xf32>, tensor<16x8xf32>) outs(%acc : tensor<4x8xf32>) -> tensor<4x8xf32>
  //   ^^^^^^^^^^^^^ f_dispatch_0_matmul_like_8x4x16_f32
  %r = linalg.transpose ins(%m : tensor<4x8xf32>) outs(%out : tensor<8x4xf32>) permutation = [1, 0]
  //   ^^^^^^^^^^^^^^^^ f_dispatch_0_matmul_like_8x4x16_f32
  return %r : tensor<8x4xf32>
}""",
        O3,
    )


def test_reduction_loops_go_innermost():
    check_dispatches("""
func.func @f(%a: tensor<4x8xf32>, %sum: tensor<8xf32>) -> tensor<8xf32> {
  %r = linalg.reduce { arith.addf } ins(%a : tensor<4x8xf32>) outs(%sum : tensor<8xf32>) dimensions = [0]
  //   ^^^^^^^^^^^^^ f_dispatch_0_reduction_8x4_f32
  return %r : tensor<8xf32>
}""")


def test_a_computed_accumulator_is_added_after_the_matmul():
    check_dispatches("""
!t = tensor<8x8xf32>
func.func @f(%a: !t, %bias: tensor<8xf32>, %init: !t) -> !t {
  %acc = linalg.broadcast ins(%bias : tensor<8xf32>) outs(%init : !t) dimensions = [0]
  //     ^^^^^^^^^^^^^^^^ f_dispatch_0_matmul_8x8x8_f32
  %r = linalg.matmul ins(%a, %a : !t, !t) outs(%acc : !t) -> !t
  //   ^^^^^^^^^^^^^ f_dispatch_0_matmul_8x8x8_f32
  return %r : !t
}""")


def test_a_batch_matmul_reads_a_broadcast_operand_at_its_source():
    check_dispatches("""
!t = tensor<2x8x8xf32>
func.func @f(%a: !t, %w: tensor<8x8xf32>, %acc: !t) -> !t {
  %each = linalg.broadcast ins(%w : tensor<8x8xf32>) outs(%acc : !t) dimensions = [0]
  //      ^^^^^^^^^^^^^^^^ f_dispatch_0_matmul_like_16x8x8_f32
  %r = linalg.batch_matmul ins(%a, %each : !t, !t) outs(%acc : !t) -> !t
  //   ^^^^^^^^^^^^^^^^^^^ f_dispatch_0_matmul_like_16x8x8_f32
  return %r : !t
}""")


def test_a_matmul_widens_its_own_inputs():
    check_dispatches("""
!t = tensor<8x8xf32>
func.func @f(%a: tensor<8x8xf16>, %b: !t, %acc: !t) -> !t {
  %wide = arith.extf %a : tensor<8x8xf16> to !t
  //      ^^^^^^^^^^ f_dispatch_0_matmul_8x8x8_f16xf32xf32
  %r = linalg.matmul ins(%wide, %b : !t, !t) outs(%acc : !t) -> !t
  //   ^^^^^^^^^^^^^ f_dispatch_0_matmul_8x8x8_f16xf32xf32
  return %r : !t
}""")


def test_a_strided_convolution_of_one_pixel_is_a_matmul():
    check_dispatches("""
func.func @f(%a: tensor<1x8x8x4xf32>, %w: tensor<1x1x4x16xf32>, %acc: tensor<1x4x4x16xf32>) -> tensor<1x4x4x16xf32> {
  %r = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>}
  //   ^^^^^^^^^^^^^^^^^^^^^^^^ f_dispatch_0_matmul_like_4x4x16x4_f32
      ins(%a, %w : tensor<1x8x8x4xf32>, tensor<1x1x4x16xf32>) outs(%acc : tensor<1x4x4x16xf32>) -> tensor<1x4x4x16xf32>
  return %r : tensor<1x4x4x16xf32>
}""")


def test_a_convolution_stays_strided_after_an_elementwise_op():
    check_dispatches("""
!in = tensor<2x8x8x4xf32>
!out = tensor<2x4x4x4xf32>
func.func @f(%a: !in, %w: tensor<1x1x4x4xf32>, %acc: !out) -> !out {
  %e = math.exp %a : !in
  //   ^^^^^^^^ f_dispatch_0_elementwise_512_f32
  %r = linalg.conv_2d_nhwc_hwcf {strides = dense<2> : tensor<2xi64>} ins(%e, %w : !in, tensor<1x1x4x4xf32>) outs(%acc : !out) -> !out
  //   ^^^^^^^^^^^^^^^^^^^^^^^^ f_dispatch_1_reduction_2x4x4x4x4_f32
  return %r : !out
}""")


def test_a_strided_convolution_is_a_matmul_if_its_input_is_also_an_init():
    check_dispatches("""
!in = tensor<2x8x8x4xf32>
!out = tensor<2x4x4x4xf32>
func.func @f(%a: !in, %w: tensor<1x1x4x4xf32>, %acc: !out) -> (!out, !in) {
  %e = math.exp %a : !in
  //   ^^^^^^^^ f_dispatch_0_elementwise_512_f32
  %r = linalg.conv_2d_nhwc_hwcf {strides = dense<2> : tensor<2xi64>} ins(%e, %w : !in, tensor<1x1x4x4xf32>) outs(%acc : !out) -> !out
  //   ^^^^^^^^^^^^^^^^^^^^^^^^ f_dispatch_1_matmul_like_2x4x4x4x4_f32
  %n = arith.negf %e : !in
  //   ^^^^^^^^^^ f_dispatch_2_elementwise_512_f32
  return %r, %n : !out, !in
}""")


def test_a_convolution_stays_strided_if_every_user_could_fuse_its_input():
    check_dispatches("""
!in = tensor<2x8x8x4xf32>
!out = tensor<2x4x4x4xf32>
#id = affine_map<(a, b, c, d) -> (a, b, c, d)>
func.func @f(%a: !in, %w: tensor<1x1x4x4xf32>, %acc: !out) -> (!out, !in) {
  %e = math.exp %a : !in
  //   ^^^^^^^^ f_dispatch_0_elementwise_512_f32
  %r = linalg.conv_2d_nhwc_hwcf {strides = dense<2> : tensor<2xi64>} ins(%e, %w : !in, tensor<1x1x4x4xf32>) outs(%acc : !out) -> !out
  //   ^^^^^^^^^^^^^^^^^^^^^^^^ f_dispatch_1_reduction_2x4x4x4x4_f32
  %empty = tensor.empty() : !in
  %n = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
  //   ^^^^^^^^^^^^^^ f_dispatch_2_elementwise_512_f32
      ins(%e : !in) outs(%empty : !in) {
  ^bb0(%x: f32, %unused: f32):
    %y = arith.negf %x : f32
    linalg.yield %y : f32
  } -> !in
  return %r, %n : !out, !in
}""")


def test_an_assertion_keeps_a_copy_from_folding_away():
    check_dispatches("""
#all = affine_map<(i) -> (i)>
func.func @f(%a: tensor<8xi1>) -> tensor<8xi1> {
  %r = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel"]}
  //   ^^^^^^^^^^^^^^ f_dispatch_0_elementwise_8_i1
      ins(%a : tensor<8xi1>) outs(%a : tensor<8xi1>) {
  ^bb0(%x: i1, %out: i1):
    cf.assert %x, "out of range"
    linalg.yield %x : i1
  } -> tensor<8xi1>
  return %r : tensor<8xi1>
}""")


def test_at_o3_assertions_are_stripped():
    check_dispatches(
        """
#all = affine_map<(i) -> (i)>
func.func @f(%a: tensor<8xi1>) -> tensor<8xi1> {
  %r = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel"]}
      ins(%a : tensor<8xi1>) outs(%a : tensor<8xi1>) {
  ^bb0(%x: i1, %out: i1):
    cf.assert %x, "out of range"
    linalg.yield %x : i1
  } -> tensor<8xi1>
  return %r : tensor<8xi1>
}""",
        O3,
    )
