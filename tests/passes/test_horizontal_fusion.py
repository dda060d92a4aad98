"""Contractions that share an input."""

from tests.passes.rewrites import check_rewrite

HORIZONTAL = "--iree-dispatch-creation-enable-fuse-horizontal-contractions"


def test_at_most_three_matmuls_of_one_input_share_a_dispatch():
    check_rewrite(
        """
!t = tensor<16x16xf32>
func.func @f(%x: !t, %a: !t, %b: !t, %c: !t, %d: !t, %acc: !t) -> (!t, !t, !t, !t) {
  %p = linalg.matmul ins(%x, %a : !t, !t) outs(%acc : !t) -> !t
  // ^^^ f_dispatch_0_horizontal_multi_contract_16x16x16_f32
  %q = linalg.matmul ins(%x, %b : !t, !t) outs(%acc : !t) -> !t
  // ^^^ f_dispatch_0_horizontal_multi_contract_16x16x16_f32
  %r = linalg.matmul ins(%x, %c : !t, !t) outs(%acc : !t) -> !t
  // ^^^ f_dispatch_0_horizontal_multi_contract_16x16x16_f32
  %s = linalg.matmul ins(%x, %d : !t, !t) outs(%acc : !t) -> !t
  // ^^^ f_dispatch_1_matmul_16x16x16_f32
  return %p, %q, %r, %s : !t, !t, !t, !t
}""",
        HORIZONTAL,
    )


def test_a_matmul_that_needs_the_other_stays_apart():
    check_rewrite(
        """
!t = tensor<16x16xf32>
func.func @f(%x: !t, %a: !t, %acc: !t) -> !t {
  %p = linalg.matmul ins(%x, %a : !t, !t) outs(%acc : !t) -> !t
  // ^^^ f_dispatch_0_matmul_16x16x16_f32
  %q = linalg.matmul ins(%x, %p : !t, !t) outs(%acc : !t) -> !t
  // ^^^ f_dispatch_1_matmul_16x16x16_f32 runs as f_dispatch_0_matmul_16x16x16_f32
  return %q : !t
}""",
        HORIZONTAL,
    )


def test_matmuls_of_few_rows_stay_apart():
    check_rewrite(
        """
!t = tensor<8x8xf32>
func.func @f(%x: !t, %a: !t, %b: !t, %acc: !t) -> (!t, !t) {
  %p = linalg.matmul ins(%x, %a : !t, !t) outs(%acc : !t) -> !t
  // ^^^ f_dispatch_0_matmul_8x8x8_f32
  %q = linalg.matmul ins(%x, %b : !t, !t) outs(%acc : !t) -> !t
  // ^^^ f_dispatch_1_matmul_8x8x8_f32 runs as f_dispatch_0_matmul_8x8x8_f32
  return %p, %q : !t, !t
}""",
        HORIZONTAL,
    )
