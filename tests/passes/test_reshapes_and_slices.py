"""Moving reshapes and slices out of the way of fusion, and the copies that are left."""

from tests.conformance.annotated import check_dispatches
from tests.conformance.judge import O3


def test_unit_dimensions_are_dropped():
    check_dispatches("""
func.func @f(%a: tensor<1x4x1x8xf32>, %sum: tensor<1x4x1xf32>) -> tensor<1x4x1xf32> {
  %r = linalg.reduce { arith.addf } ins(%a : tensor<1x4x1x8xf32>) outs(%sum : tensor<1x4x1xf32>) dimensions = [3]
  //   ^^^^^^^^^^^^^ f_dispatch_0_reduction_4x8_f32
  return %r : tensor<1x4x1xf32>
}""")


def test_an_expand_moves_above_its_producer():
    check_dispatches("""
func.func @f(%a: tensor<32xf32>, %sum: tensor<4xf32>) -> tensor<4xf32> {
  %e = math.exp %a : tensor<32xf32>
  //   ^^^^^^^^ f_dispatch_0_reduction_4x8_f32
  %rows = tensor.expand_shape %e [[0, 1]] output_shape [4, 8] : tensor<32xf32> into tensor<4x8xf32>
  %r = linalg.reduce { arith.addf } ins(%rows : tensor<4x8xf32>) outs(%sum : tensor<4xf32>) dimensions = [1]
  //   ^^^^^^^^^^^^^ f_dispatch_0_reduction_4x8_f32
  return %r : tensor<4xf32>
}""")


def test_an_expand_after_a_matmul_sinks_below_its_user():
    check_dispatches("""
!t = tensor<8x8xf32>
func.func @f(%a: !t, %acc: !t) -> tensor<2x4x8xf32> {
  %m = linalg.matmul ins(%a, %a : !t, !t) outs(%acc : !t) -> !t
  //   ^^^^^^^^^^^^^ f_dispatch_0_matmul_8x8x8_f32
  %split = tensor.expand_shape %m [[0, 1], [2]] output_shape [2, 4, 8] : !t into tensor<2x4x8xf32>
  %r = math.exp %split : tensor<2x4x8xf32>
  //   ^^^^^^^^ f_dispatch_0_matmul_8x8x8_f32
  return %r : tensor<2x4x8xf32>
}""")


def test_only_the_slice_of_an_elementwise_op_is_computed():
    check_dispatches("""
func.func @f(%a: tensor<8x8xf32>) -> tensor<8x2xf32> {
  %e = math.exp %a : tensor<8x8xf32>
  //   ^^^^^^^^ f_dispatch_0_elementwise_8x2_f32
  %r = tensor.extract_slice %e[0, 3] [8, 2] [1, 1] : tensor<8x8xf32> to tensor<8x2xf32>
  //   ^^^^^^^^^^^^^^^^^^^^ f_dispatch_0_elementwise_8x2_f32
  return %r : tensor<8x2xf32>
}""")


def test_whole_rows_are_sliced_without_a_dispatch_but_columns_are_not():
    check_dispatches("""
func.func @f(%a: tensor<8x8xf32>) -> (tensor<2x8xf32>, tensor<8x2xf32>) {
  %rows = tensor.extract_slice %a[3, 0] [2, 8] [1, 1] : tensor<8x8xf32> to tensor<2x8xf32>
  %columns = tensor.extract_slice %a[0, 3] [8, 2] [1, 1] : tensor<8x8xf32> to tensor<8x2xf32>
  //         ^^^^^^^^^^^^^^^^^^^^ f_dispatch_0_slow_memcpy
  return %rows, %columns : tensor<2x8xf32>, tensor<8x2xf32>
}""")


def test_a_slice_of_one_element_is_cloned_into_its_user():
    check_dispatches("""
func.func @f(%a: tensor<16xf32>, %m: tensor<4x1xf32>, %acc: tensor<4xf32>) -> tensor<4xf32> {
  %one = tensor.extract_slice %a[15] [1] [2] : tensor<16xf32> to tensor<1xf32>
  //     ^^^^^^^^^^^^^^^^^^^^ f_dispatch_0_matvec_4x1_f32
  %r = linalg.matvec ins(%m, %one : tensor<4x1xf32>, tensor<1xf32>) outs(%acc : tensor<4xf32>) -> tensor<4xf32>
  //   ^^^^^^^^^^^^^ f_dispatch_0_matvec_4x1_f32
  return %r : tensor<4xf32>
}""")


def test_a_slice_of_one_element_that_is_returned_loses_its_dimension():
    check_dispatches("""
func.func @f(%a: tensor<8x5xf32>, %sum: tensor<8xf32>) -> tensor<1xf32> {
  %s = linalg.reduce { arith.addf } ins(%a : tensor<8x5xf32>) outs(%sum : tensor<8xf32>) dimensions = [1]
  //   ^^^^^^^^^^^^^ f_dispatch_0_reduction_5_f32
  %r = tensor.extract_slice %s[6] [1] [1] : tensor<8xf32> to tensor<1xf32>
  return %r : tensor<1xf32>
}""")


def test_a_pad_is_a_slow_copy_into_a_filled_tensor():
    check_dispatches("""
func.func @f(%a: tensor<4x4xf32>, %zero: f32) -> tensor<6x6xf32> {
  %r = tensor.pad %a low[1, 1] high[1, 1] {
  //   ^^^^^^^^^^ f_dispatch_0_slow_memcpy
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<4x4xf32> to tensor<6x6xf32>
  return %r : tensor<6x6xf32>
}""")


def test_an_inner_concat_is_a_slow_copy_for_each_input():
    check_dispatches("""
!t = tensor<4x8xf32>
func.func @f(%a: !t, %b: !t) -> tensor<4x16xf32> {
  %r = tensor.concat dim(1) %a, %b : (!t, !t) -> tensor<4x16xf32>
  //   ^^^^^^^^^^^^^ f_dispatch_0_slow_memcpy
  //   ^^^^^^^^^^^^^ f_dispatch_1_slow_memcpy
  return %r : tensor<4x16xf32>
}""")


def test_at_o3_an_inner_concat_is_transposed_to_the_outside():
    check_dispatches(
        """
!t = tensor<4x8xf32>
func.func @f(%a: !t, %b: !t) -> tensor<4x16xf32> {
  %r = tensor.concat dim(1) %a, %b : (!t, !t) -> tensor<4x16xf32>
  //   ^^^^^^^^^^^^^ f_dispatch_0_transpose_4x8_f32
  //   ^^^^^^^^^^^^^ f_dispatch_1_transpose_4x8_f32 runs as f_dispatch_0_transpose_4x8_f32
  //   ^^^^^^^^^^^^^ f_dispatch_2_transpose_16x4_f32
  return %r : tensor<4x16xf32>
}""",
        O3,
    )


def test_a_slice_that_is_cast_and_concatenated_is_copied_once():
    check_dispatches("""
func.func @f(%a: tensor<4x8xf32>, %b: tensor<4x?xf32>) -> tensor<4x8xf32> {
  %part = tensor.extract_slice %a[0, 2] [4, 6] [1, 1] : tensor<4x8xf32> to tensor<4x6xf32>
  //      ^^^^^^^^^^^^^^^^^^^^ f_dispatch_0_slow_memcpy
  %cast = tensor.cast %part : tensor<4x6xf32> to tensor<4x?xf32>
  %r = tensor.concat dim(1) %cast, %b : (tensor<4x?xf32>, tensor<4x?xf32>) -> tensor<4x8xf32>
  //   ^^^^^^^^^^^^^ f_dispatch_0_slow_memcpy
  //   ^^^^^^^^^^^^^ f_dispatch_1_slow_memcpy
  return %r : tensor<4x8xf32>
}""")


def test_a_tensor_that_is_overwritten_whole_is_not_computed():
    check_dispatches("""
func.func @f(%a: tensor<8x1xf32>, %b: tensor<8xf32>) -> tensor<8x1xf32> {
  %e = math.exp %a : tensor<8x1xf32>
  %r = tensor.insert_slice %b into %e[0, 0] [8, 1] [1, 1] : tensor<8xf32> into tensor<8x1xf32>
  return %r : tensor<8x1xf32>
}""")


def test_swapping_and_negating_halves_is_one_op():
    check_dispatches("""
!t = tensor<4x8xf32>
!half = tensor<4x4xf32>
func.func @f(%a: !t) -> !t {
  %low = tensor.extract_slice %a[0, 0] [4, 4] [1, 1] : !t to !half
  //     ^^^^^^^^^^^^^^^^^^^^ f_dispatch_0_elementwise_broadcast_4x2x4_f32
  %high = tensor.extract_slice %a[0, 4] [4, 4] [1, 1] : !t to !half
  %init = tensor.empty() : !half
  %negated = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%high : !half) outs(%init : !half) {
  ^bb0(%x: f32, %out: f32):
    %y = arith.negf %x : f32
    linalg.yield %y : f32
  } -> !half
  %r = tensor.concat dim(1) %negated, %low : (!half, !half) -> !t
  //   ^^^^^^^^^^^^^ f_dispatch_0_elementwise_broadcast_4x2x4_f32
  return %r : !t
}""")
