"""Gathers, scatters, sorts, packs and other ops that have rules of their own."""

from tests.conformance.annotated import check_dispatches
from tests.passes.rewrites import check_rewrite


def test_nothing_computes_a_tensor_with_no_elements():
    check_rewrite("""
func.func @f(%none: tensor<0xf32>, %x: tensor<4xf32>) -> tensor<4xf32> {
  %a = math.exp %none : tensor<0xf32>
  %b = math.exp %x : tensor<4xf32>
  // ^^^ f_dispatch_0_elementwise_4_f32
  %r = tensor.insert_slice %a into %b[0] [0] [1] : tensor<0xf32> into tensor<4xf32>
  return %r : tensor<4xf32>
}""")


def test_a_scatter_loses_its_unit_dimensions():
    check_rewrite("""
!rows = tensor<1x5x1x6xf32>
!table = tensor<9x1x6xf32>
func.func @f(%rows: !rows, %at: tensor<1x5x1xi32>, %table: !table) -> !table {
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
  // ^^^ f_dispatch_0_scatter_9x6xf32_dispatch_tensor_store
      ins(%rows, %at : !rows, tensor<1x5x1xi32>) outs(%table : !table) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> !table
  return %r : !table
}""")


def test_a_scatter_takes_the_shape_of_its_producer():
    check_rewrite("""
!rows = tensor<5x6xf32>
!table = tensor<9x6xf32>
func.func @f(%x: tensor<5x2x3xf32>, %at: tensor<5xi32>, %table: !table) -> !table {
  %e = math.exp %x : tensor<5x2x3xf32>
  // ^^^ f_dispatch_0_elementwise_30_f32
  %rows = tensor.collapse_shape %e [[0], [1, 2]] : tensor<5x2x3xf32> into !rows
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
  // ^^^ f_dispatch_1_scatter_9x2x3xf32_dispatch_tensor_store
      ins(%rows, %at : !rows, tensor<5xi32>) outs(%table : !table) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> !table
  return %r : !table
}""")


def test_a_gather_takes_the_shape_of_its_consumer():
    check_rewrite("""
!rows = tensor<6x4xf32>
!wide = tensor<2x3x4xf32>
func.func @f(%table: tensor<9x4xf32>, %at: tensor<6xi32>, %y: !wide) -> !wide {
  %empty = tensor.empty() : !rows
  %rows = iree_linalg_ext.gather dimension_map = [0]
  // ^^^ f_dispatch_0_gather_9x4xf32_generic
      ins(%table, %at : tensor<9x4xf32>, tensor<6xi32>) outs(%empty : !rows) -> !rows
  %wide = tensor.expand_shape %rows [[0, 1], [2]] output_shape [2, 3, 4] : !rows into !wide
  %r = arith.addf %wide, %y : !wide
  // ^^^ f_dispatch_0_gather_9x4xf32_generic
  return %r : !wide
}""")


def test_a_gather_of_one_row_is_a_slice():
    check_rewrite("""
!row = tensor<1x4xf32>
func.func @f(%table: tensor<9x4xf32>, %at: tensor<1xi32>) -> !row {
  %empty = tensor.empty() : !row
  %row = iree_linalg_ext.gather dimension_map = [0]
  // ^^^ f_dispatch_0_elementwise_4_f32
      ins(%table, %at : tensor<9x4xf32>, tensor<1xi32>) outs(%empty : !row) -> !row
  %r = math.exp %row : !row
  // ^^^ f_dispatch_0_elementwise_4_f32
  return %r : !row
}""")


def test_a_sort_drops_a_tensor_that_nothing_reads():
    check_rewrite("""
!tags = tensor<7xi64>
!keys = tensor<7xf32>
func.func @f(%tags: !tags, %keys: !keys) -> !keys {
  %a = tensor.empty() : !tags
  %b = tensor.empty() : !keys
  %r:2 = iree_linalg_ext.sort dimension(0) ins(%tags, %keys : !tags, !keys) outs(%a, %b : !tags, !keys) {
  // ^^^ f_dispatch_0_sort_7xf32_dispatch_tensor_store
  ^bb0(%s: i64, %t: i64, %x: f32, %y: f32):
    %before = arith.cmpf olt, %x, %y : f32
    iree_linalg_ext.yield %before : i1
  } -> !tags, !keys
  return %r#1 : !keys
}""")


def test_a_pack_absorbs_a_pad_before_it_and_a_transpose_after_it():
    check_rewrite("""
!packed = tensor<2x3x4x8xf32>
!turned = tensor<3x2x8x4xf32>
func.func @f(%x: tensor<7x22xf32>, %a: !packed, %b: !turned) -> !turned {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[0, 0] high[1, 2] {
  // ^^^ f_dispatch_0_slow_memcpy
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<7x22xf32> to tensor<8x24xf32>
  %p = linalg.pack %padded inner_dims_pos = [0, 1] inner_tiles = [4, 8] into %a : tensor<8x24xf32> -> !packed
  // ^^^ f_dispatch_1_pack_f32
  %r = linalg.transpose ins(%p : !packed) outs(%b : !turned) permutation = [1, 0, 3, 2]
  // ^^^ f_dispatch_1_pack_f32
  return %r : !turned
}""")


def test_an_unpack_absorbs_a_slice_and_a_transpose():
    check_rewrite("""
!whole = tensor<8x24xf32>
!cut = tensor<7x22xf32>
func.func @f(%x: tensor<2x3x4x8xf32>, %b: tensor<22x7xf32>) -> tensor<22x7xf32> {
  %a = tensor.empty() : !whole
  %u = linalg.unpack %x inner_dims_pos = [0, 1] inner_tiles = [4, 8] into %a : tensor<2x3x4x8xf32> -> !whole
  // ^^^ f_dispatch_0_unpack_f32
  %s = tensor.extract_slice %u[0, 0] [7, 22] [1, 1] : !whole to !cut
  // ^^^ f_dispatch_0_unpack_f32
  %r = linalg.transpose ins(%s : !cut) outs(%b : tensor<22x7xf32>) permutation = [1, 0]
  // ^^^ f_dispatch_0_unpack_f32
  return %r : tensor<22x7xf32>
}""")


def test_a_pack_undoes_an_unpack():
    check_rewrite("""
!plain = tensor<8xf32>
!packed = tensor<2x4xf32>
func.func @f(%x: !packed, %a: !plain, %b: !packed) -> !packed {
  %u = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [4] into %a : !packed -> !plain
  %p = linalg.pack %u inner_dims_pos = [0] inner_tiles = [4] into %b : !plain -> !packed
  %r = math.exp %p : !packed
  // ^^^ f_dispatch_0_elementwise_8_f32
  return %r : !packed
}""")


def test_a_custom_op_takes_in_its_consumer():
    check_rewrite("""
#same = affine_map<(i) -> (i)>
!t = tensor<6xf32>
func.func @f(%x: !t, %out: !t) -> !t {
  %c = iree_linalg_ext.custom_op {
  // ^^^ f_dispatch_0_custom_op_6xf32_generic
      indexing_maps = [#same, #same], iterator_types = [#iree_linalg_ext.iterator_type<parallel>]}
      ins(%x : !t) outs(%out : !t) {
  ^bb0(%tile: tensor<?xf32>, %into: tensor<?xf32>):
    iree_linalg_ext.yield %tile : tensor<?xf32>
  } -> !t
  %r = math.exp %c : !t
  // ^^^ f_dispatch_0_custom_op_6xf32_generic
  return %r : !t
}""")


def test_attention_takes_static_sizes_from_any_operand():
    check_dispatches("""
#q = affine_map<(m, k, j, n) -> (m, k)>
#k = affine_map<(m, k, j, n) -> (j, k)>
#v = affine_map<(m, k, j, n) -> (j, n)>
#s = affine_map<(m, k, j, n) -> ()>
#o = affine_map<(m, k, j, n) -> (m, n)>
!t = tensor<8x4xf32>
func.func @f(%q: tensor<?x?xf32>, %k: !t, %v: !t, %scale: f32, %out: !t) -> !t {
  %r = iree_linalg_ext.attention <indexing_maps = [#q, #k, #v, #s, #o]>
  // ^^^ f_dispatch_0_attention_8x4x8x4
      ins(%q, %k, %v, %scale : tensor<?x?xf32>, !t, !t, f32) outs(%out : !t) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> !t
  return %r : !t
}""")


def test_a_narrow_float_is_bound_as_bytes():
    check_dispatches("""
func.func @f(%x: tensor<4x8xf4E2M1FN>) -> tensor<4x8xf32> {
  %r = arith.extf %x : tensor<4x8xf4E2M1FN> to tensor<4x8xf32>
  // ^^^ f_dispatch_0_elementwise_32_f4E2M1FNxf32
  return %r : tensor<4x8xf32>
}""")


def test_a_map_store_that_moves_nothing_launches_nothing():
    check_rewrite("""
!t = tensor<6xf32>
func.func @f(%x: !t, %out: !t) -> !t {
  %e = math.exp %x : !t
  // ^^^ f_dispatch_0_elementwise_6_f32
  %r = iree_linalg_ext.map_store %e into %out {
  ^bb0(%i: index):
    %keep = arith.constant true
    iree_linalg_ext.yield %i, %keep : index, i1
  } : !t into !t -> !t
  return %r : !t
}""")
