"""Which producers are computed inside their users before any dispatch is formed."""

from tests.conformance.annotated import check_dispatches
from tests.conformance.judge import O3


def test_a_chain_becomes_one_loop_over_all_elements():
    check_dispatches("""
!t = tensor<4x8xf32>
func.func @f(%a: !t, %b: !t) -> !t {
  %e = math.exp %a : !t
  //   ^^^^^^^^ f_dispatch_0_elementwise_32_f32
  %r = arith.addf %e, %b : !t
  //   ^^^^^^^^^^ f_dispatch_0_elementwise_32_f32
  return %r : !t
}""")


def test_a_producer_joins_a_reduction():
    check_dispatches("""
!t = tensor<4x8xf32>
func.func @f(%a: !t, %sum: tensor<4xf32>) -> tensor<4xf32> {
  %e = math.exp %a : !t
  //   ^^^^^^^^ f_dispatch_0_reduction_4x8_f32
  %r = linalg.reduce { arith.addf } ins(%e : !t) outs(%sum : tensor<4xf32>) dimensions = [1]
  //   ^^^^^^^^^^^^^ f_dispatch_0_reduction_4x8_f32
  return %r : tensor<4xf32>
}""")


def test_a_producer_stays_out_of_a_matmul():
    check_dispatches("""
!t = tensor<8x8xf32>
func.func @f(%a: !t, %b: !t, %acc: !t) -> !t {
  %e = math.exp %a : !t
  //   ^^^^^^^^ f_dispatch_0_elementwise_64_f32
  %r = linalg.matmul ins(%e, %b : !t, !t) outs(%acc : !t) -> !t
  //   ^^^^^^^^^^^^^ f_dispatch_1_matmul_8x8x8_f32
  return %r : !t
}""")


def test_a_producer_stays_out_of_a_broadcast_of_it():
    check_dispatches("""
func.func @f(%a: tensor<8xf32>, %init: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %e = math.exp %a : tensor<8xf32>
  //   ^^^^^^^^ f_dispatch_0_elementwise_8_f32
  %r = linalg.broadcast ins(%e : tensor<8xf32>) outs(%init : tensor<4x8xf32>) dimensions = [0]
  //   ^^^^^^^^^^^^^^^^ f_dispatch_1_elementwise_broadcast_4x8_f32
  return %r : tensor<4x8xf32>
}""")


def test_a_producer_with_two_users_joins_the_first_and_is_returned_too():
    check_dispatches("""
!t = tensor<8x8xf32>
func.func @f(%a: !t, %acc: !t) -> (!t, !t) {
  %e = math.exp %a : !t
  //   ^^^^^^^^ f_dispatch_0_elementwise_64_f32
  %n = arith.negf %e : !t
  //   ^^^^^^^^^^ f_dispatch_0_elementwise_64_f32
  %m = linalg.matmul ins(%e, %n : !t, !t) outs(%acc : !t) -> !t
  //   ^^^^^^^^^^^^^ f_dispatch_1_matmul_8x8x8_f32
  return %n, %m : !t, !t
}""")


def test_a_narrowed_tensor_is_stored_before_it_is_widened_again():
    check_dispatches("""
!t = tensor<4x8xf32>
func.func @f(%a: !t) -> !t {
  %half = arith.truncf %a : !t to tensor<4x8xf16>
  //      ^^^^^^^^^^^^ f_dispatch_0_elementwise_32_f32xf16
  %r = arith.extf %half : tensor<4x8xf16> to !t
  //   ^^^^^^^^^^ f_dispatch_1_elementwise_32_f16xf32
  return %r : !t
}""")


def test_a_narrowing_that_has_just_taken_in_a_broadcast_fuses_with_a_widening():
    check_dispatches("""
!t = tensor<4x8xf32>
func.func @f(%a: !t, %row: tensor<8xf32>) -> !t {
  %init = tensor.empty() : !t
  %rows = linalg.broadcast ins(%row : tensor<8xf32>) outs(%init : !t) dimensions = [0]
  %ratio = linalg.map { arith.divf } ins(%a, %rows : !t, !t) outs(%init : !t)
  %half = arith.truncf %ratio : !t to tensor<4x8xf16>
  //      ^^^^^^^^^^^^ f_dispatch_0_elementwise_4x8_f32
  %r = arith.extf %half : tensor<4x8xf16> to !t
  //   ^^^^^^^^^^ f_dispatch_0_elementwise_4x8_f32
  return %r : !t
}""")


def test_widening_and_narrowing_again_is_not_folded_away():
    check_dispatches("""
!t = tensor<16xbf16>
func.func @f(%a: !t) -> !t {
  %wide = arith.extf %a : !t to tensor<16xf32>
  //      ^^^^^^^^^^ f_dispatch_0_elementwise_16_bf16
  %r = arith.truncf %wide : tensor<16xf32> to !t
  //   ^^^^^^^^^^^^ f_dispatch_0_elementwise_16_bf16
  return %r : !t
}""")


def test_a_sum_of_products_counts_as_a_contraction():
    check_dispatches(
        """
!t = tensor<4x8xf32>
func.func @f(%a: !t, %b: !t, %sum: tensor<4xf32>) -> tensor<4xf32> {
  %p = arith.mulf %a, %b : !t
  //   ^^^^^^^^^^ f_dispatch_0_matvec_like_4x8_f32
  %r = linalg.reduce { arith.addf } ins(%p : !t) outs(%sum : tensor<4xf32>) dimensions = [1]
  //   ^^^^^^^^^^^^^ f_dispatch_0_matvec_like_4x8_f32
  return %r : tensor<4xf32>
}""",
        O3,
    )


def test_a_sum_of_negated_products_does_not():
    check_dispatches(
        """
!t = tensor<4x8xf32>
func.func @f(%a: !t, %b: !t, %sum: tensor<4xf32>) -> tensor<4xf32> {
  %p = arith.mulf %a, %b : !t
  //   ^^^^^^^^^^ f_dispatch_0_reduction_4x8_f32
  %n = arith.negf %p : !t
  %r = linalg.reduce { arith.addf } ins(%n : !t) outs(%sum : tensor<4xf32>) dimensions = [1]
  //   ^^^^^^^^^^^^^ f_dispatch_0_reduction_4x8_f32
  return %r : tensor<4xf32>
}""",
        O3,
    )


def test_a_gather_widens_only_the_elements_that_it_picks():
    check_dispatches("""
#all = affine_map<(i) -> (i)>
func.func @f(%table: tensor<100xf16>, %rows: tensor<4xi32>, %init: tensor<4xf32>) -> tensor<4xf32> {
  %wide = arith.extf %table : tensor<100xf16> to tensor<100xf32>
  //      ^^^^^^^^^^ f_dispatch_0_elementwise_4_i32xf32
  %r = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel"]}
  //   ^^^^^^^^^^^^^^ f_dispatch_0_elementwise_4_i32xf32
      ins(%rows : tensor<4xi32>) outs(%init : tensor<4xf32>) {
  ^bb0(%n: i32, %out: f32):
    %row = arith.index_cast %n : i32 to index
    %x = tensor.extract %wide[%row] : tensor<100xf32>
    linalg.yield %x : f32
  } -> tensor<4xf32>
  return %r : tensor<4xf32>
}""")


def test_a_splat_input_is_not_among_the_types():
    check_dispatches("""
!t = tensor<8xf32>
func.func @f(%a: !t) -> !t {
  %two = arith.constant dense<2> : tensor<8xi32>
  %r = math.fpowi %a, %two : !t, tensor<8xi32>
  //   ^^^^^^^^^^ f_dispatch_0_elementwise_8_f32
  return %r : !t
}""")
