"""The four ways in which IREE splits a reduction."""

from tests.passes.rewrites import check_rewrite

SPLIT = "--iree-dispatch-creation-enable-split-reduction"
IN_FOUR = "--iree-dispatch-creation-split-matmul-reduction=4"


def test_a_matmul_is_split_by_the_given_ratio():
    check_rewrite(
        """
!a = tensor<4x24xf32>
!b = tensor<24x8xf32>
!c = tensor<4x8xf32>
func.func @f(%a: !a, %b: !b, %acc: !c) -> !c {
  %m = linalg.matmul ins(%a, %b : !a, !b) outs(%acc : !c) -> !c
  // ^^^ f_dispatch_0_matmul_like_4x4x8x6_f32
  // ^^^ f_dispatch_1_reduction_32x4_f32
  return %m : !c
}""",
        IN_FOUR,
    )


def test_a_ratio_that_does_not_divide_splits_nothing():
    check_rewrite(
        """
!a = tensor<4x22xf32>
!b = tensor<22x8xf32>
!c = tensor<4x8xf32>
func.func @f(%a: !a, %b: !b, %acc: !c) -> !c {
  %m = linalg.matmul ins(%a, %b : !a, !b) outs(%acc : !c) -> !c
  // ^^^ f_dispatch_0_matmul_4x8x22_f32
  return %m : !c
}""",
        IN_FOUR,
    )


def test_a_long_thin_matmul_is_split_inside_a_parallel_loop():
    check_rewrite(
        """
!a = tensor<4x6000xf32>
!b = tensor<6000x8xf32>
!c = tensor<4x8xf32>
func.func @f(%a: !a, %b: !b, %acc: !c) -> !c {
  %m = linalg.matmul ins(%a, %b : !a, !b) outs(%acc : !c) -> !c
  // ^^^ f_dispatch_0_matmul_4x8x3_f32
  // ^^^ f_dispatch_1_reduce_4x8x2000_f32
  return %m : !c
}""",
        SPLIT,
    )


def test_a_reduction_of_everything_is_split_near_its_square_root():
    check_rewrite(
        """
func.func @f(%x: tensor<5000xf32>, %start: tensor<f32>) -> tensor<f32> {
  %r = linalg.reduce { arith.maximumf } ins(%x : tensor<5000xf32>) outs(%start : tensor<f32>) dimensions = [0]
  // ^^^ f_dispatch_0_reduction_100_f32
  // ^^^ f_dispatch_1_reduce_50_f32
  return %r : tensor<f32>
}""",
        SPLIT,
    )


def test_a_convolution_with_a_large_window_is_split():
    check_rewrite(
        """
!image = tensor<2x33x33x16xf32>
!filter = tensor<32x32x16x4xf32>
!r = tensor<2x2x2x4xf32>
func.func @f(%x: !image, %w: !filter, %acc: !r) -> !r {
  %r = linalg.conv_2d_nhwc_hwcf ins(%x, %w : !image, !filter) outs(%acc : !r) -> !r
  // ^^^ f_dispatch_0_conv_2x2x2x4x8x1x1_f32
  // ^^^ f_dispatch_1_reduce_2x2x2x4x4x32x16_f32
  return %r : !r
}""",
        SPLIT,
    )


def test_a_long_argmax_is_split_by_default():
    check_rewrite("""
!best = tensor<3xf32>
!where = tensor<3xi32>
func.func @f(%x: tensor<3x131200xf32>, %zeros: !where) -> !where {
  %lowest = arith.constant 0xFF800000 : f32
  %empty = tensor.empty() : !best
  %start = linalg.fill ins(%lowest : f32) outs(%empty : !best) -> !best
  %r:2 = linalg.generic {
  // ^^^ f_dispatch_0_reduction_3075x128_f32xf32xi32
  // ^^^ f_dispatch_1_reduction_3x1025_f32xi32xf32xi32
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<3x131200xf32>) outs(%start, %zeros : !best, !where) {
  ^bb0(%new: f32, %best: f32, %where: i32):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i32
    %max = arith.maximumf %new, %best : f32
    %wins = arith.cmpf ogt, %new, %best : f32
    %at = arith.select %wins, %here, %where : i32
    linalg.yield %max, %at : f32, i32
  } -> (!best, !where)
  return %r#1 : !where
}""")


def test_a_topk_is_split_once_for_each_ratio():
    check_rewrite(
        """
!v = tensor<2x3xf32>
!i = tensor<2x3xi32>
func.func @f(%x: tensor<2x80xf32>, %values: !v, %indices: !i) -> (!v, !i) {
  %r:2 = iree_linalg_ext.topk dimension(1) ins(%x : tensor<2x80xf32>) outs(%values, %indices : !v, !i) {
  // ^^^ f_dispatch_0_topk_2x8x10xf32
  // ^^^ f_dispatch_1_elementwise_broadcast_48_i32
  // ^^^ f_dispatch_2_topk_2x2x12xf32
  // ^^^ f_dispatch_3_topk_2x6xf32
  ^bb0(%a: f32, %b: f32):
    %wins = arith.cmpf ogt, %a, %b : f32
    iree_linalg_ext.yield %wins : i1
  } -> !v, !i
  return %r#0, %r#1 : !v, !i
}""",
        "--iree-dispatch-creation-topk-split-reduction=8,2",
    )


def test_the_loops_of_a_part_are_merged():
    check_rewrite(
        """
func.func @f(%x: tensor<40x30x6xf32>, %start: tensor<6xf32>) -> tensor<6xf32> {
  %r = linalg.reduce { arith.addf }
  // ^^^ f_dispatch_0_reduction_6x60_f32
  // ^^^ f_dispatch_1_reduce_6x20x1_f32
      ins(%x : tensor<40x30x6xf32>) outs(%start : tensor<6xf32>) dimensions = [0, 1]
  return %r : tensor<6xf32>
}""",
        SPLIT,
    )
