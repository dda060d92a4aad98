"""The three flags that keep a pad from becoming a fill and a copy."""

from tests.passes.rewrites import check_rewrite


def test_a_pad_joins_the_convolution_that_reads_it():
    check_rewrite(
        """
!x = tensor<2x6x6x3xf32>
!padded = tensor<2x8x8x3xf32>
!w = tensor<3x3x3x3xf32>
func.func @f(%x: !x, %w: !w, %acc: !x) -> !x {
  %zero = arith.constant 0.0 : f32
  %e = math.exp %x : !x
  // ^^^ f_dispatch_0_elementwise_216_f32
  %p = tensor.pad %e low[0, 1, 1, 0] high[0, 1, 1, 0] {
  // ^^^ f_dispatch_1_conv_2x6x6x3x3x3x3_f32
  ^bb0(%n: index, %i: index, %j: index, %c: index):
    tensor.yield %zero : f32
  } : !x to !padded
  %r = linalg.conv_2d_nhwc_hwcf ins(%p, %w : !padded, !w) outs(%acc : !x) -> !x
  // ^^^ f_dispatch_1_conv_2x6x6x3x3x3x3_f32
  return %r : !x
}""",
        "--iree-dispatch-creation-enable-fuse-padding-into-linalg-consumer-ops",
    )


def test_a_pad_joins_its_producer():
    check_rewrite(
        """
!x = tensor<2x6x6x3xf32>
!padded = tensor<2x8x8x3xf32>
!w = tensor<3x3x3x3xf32>
func.func @f(%x: !x, %w: !w, %acc: !x) -> !x {
  %zero = arith.constant 0.0 : f32
  %e = math.exp %x : !x
  // ^^^ f_dispatch_0_elementwise_2x6x6x3_f32
  %p = tensor.pad %e low[0, 1, 1, 0] high[0, 1, 1, 0] {
  // ^^^ f_dispatch_0_elementwise_2x6x6x3_f32
  ^bb0(%n: index, %i: index, %j: index, %c: index):
    tensor.yield %zero : f32
  } : !x to !padded
  %r = linalg.conv_2d_nhwc_hwcf ins(%p, %w : !padded, !w) outs(%acc : !x) -> !x
  // ^^^ f_dispatch_1_conv_2x6x6x3x3x3x3_f32
  return %r : !x
}""",
        "--iree-dispatch-creation-enable-fuse-padding-into-linalg-producer-ops",
    )


def test_a_pad_that_is_handled_natively_has_a_dispatch_of_its_own():
    check_rewrite(
        """
!x = tensor<2x6x6x3xf32>
!padded = tensor<2x8x8x3xf32>
!w = tensor<3x3x3x3xf32>
func.func @f(%x: !x, %w: !w, %acc: !x) -> !x {
  %zero = arith.constant 0.0 : f32
  %e = math.exp %x : !x
  // ^^^ f_dispatch_0_elementwise_216_f32
  %p = tensor.pad %e low[0, 1, 1, 0] high[0, 1, 1, 0] {
  // ^^^ f_dispatch_1
  ^bb0(%n: index, %i: index, %j: index, %c: index):
    tensor.yield %zero : f32
  } : !x to !padded
  %r = linalg.conv_2d_nhwc_hwcf ins(%p, %w : !padded, !w) outs(%acc : !x) -> !x
  // ^^^ f_dispatch_2_conv_2x6x6x3x3x3x3_f32
  return %r : !x
}""",
        "--iree-flow-enable-pad-handling",
    )


def test_a_pad_takes_the_shape_of_its_producer_and_so_parts_from_the_convolution():
    check_rewrite(
        """
!x = tensor<2x6x6x4xf32>
!padded = tensor<2x8x8x4xf32>
!w = tensor<3x3x4x4xf32>
func.func @f(%x: tensor<2x6x6x2x2xf32>, %w: !w, %acc: !x) -> !x {
  %zero = arith.constant 0.0 : f32
  %wide = math.exp %x : tensor<2x6x6x2x2xf32>
  // ^^^ f_dispatch_0_elementwise_288_f32
  %e = tensor.collapse_shape %wide [[0], [1], [2], [3, 4]] : tensor<2x6x6x2x2xf32> into !x
  %p = tensor.pad %e low[0, 1, 1, 0] high[0, 1, 1, 0] {
  // ^^^ f_dispatch_1
  ^bb0(%n: index, %i: index, %j: index, %c: index):
    tensor.yield %zero : f32
  } : !x to !padded
  %r = linalg.conv_2d_nhwc_hwcf ins(%p, %w : !padded, !w) outs(%acc : !x) -> !x
  // ^^^ f_dispatch_2_conv_2x6x6x4x3x3x4_f32
  return %r : !x
}""",
        "--iree-dispatch-creation-enable-fuse-padding-into-linalg-consumer-ops",
    )
