"""What is computed ahead of time, in an initializer or by the compiler."""

from tests.conformance.annotated import check_dispatches


def test_work_on_weights_moves_to_an_initializer():
    check_dispatches("""
!t = tensor<8x8xf32>
util.global private @w = #flow.parameter.named<"model"::"w"> : !t
func.func @f(%a: !t) -> !t {
  %w = util.global.load @w : !t
  %e = math.exp %w : !t
  //   ^^^^^^^^ _initializer_0_dispatch_0_elementwise_64_f32
  %r = arith.addf %a, %e : !t
  //   ^^^^^^^^^^ f_dispatch_0_elementwise_64_f32
  return %r : !t
}""")


def test_hoisting_can_be_turned_off():
    check_dispatches(
        """
!t = tensor<8x8xf32>
util.global private @w = #flow.parameter.named<"model"::"w"> : !t
func.func @f(%a: !t) -> !t {
  %w = util.global.load @w : !t
  %e = math.exp %w : !t
  //   ^^^^^^^^ f_dispatch_0_elementwise_64_f32
  %r = arith.addf %a, %e : !t
  //   ^^^^^^^^^^ f_dispatch_0_elementwise_64_f32
  return %r : !t
}""",
        "--iree-opt-const-expr-hoisting=false",
    )


def test_work_on_a_mutable_global_stays():
    check_dispatches("""
!t = tensor<8x8xf32>
util.global private mutable @state : !t
func.func @f(%a: !t) {
  %old = util.global.load @state : !t
  %e = math.exp %old : !t
  //   ^^^^^^^^ f_dispatch_0_elementwise_64_f32
  %new = arith.addf %a, %e : !t
  //     ^^^^^^^^^^ f_dispatch_0_elementwise_64_f32
  util.global.store %new, @state : !t
  return
}""")


def test_widened_weights_are_not_stored():
    check_dispatches("""
!t = tensor<8x8xf32>
util.global private @w = #flow.parameter.named<"model"::"w"> : tensor<8x8xi8>
func.func @f(%a: !t, %acc: !t) -> !t {
  %w = util.global.load @w : tensor<8x8xi8>
  %wide = arith.sitofp %w : tensor<8x8xi8> to !t
  //      ^^^^^^^^^^^^ f_dispatch_0_matmul_8x8x8_f32
  %r = linalg.matmul ins(%a, %wide : !t, !t) outs(%acc : !t) -> !t
  //   ^^^^^^^^^^^^^ f_dispatch_0_matmul_8x8x8_f32
  return %r : !t
}""")


def test_a_result_that_proves_uniform_folds_into_its_user():
    check_dispatches("""
!t = tensor<4xf32>
func.func @f(%a: !t) -> !t {
  %signed = arith.constant dense<[2, -2, 2, -2]> : tensor<4xi32>
  %two = math.absi %signed : tensor<4xi32>
  %r = math.fpowi %a, %two : !t, tensor<4xi32>
  //   ^^^^^^^^^^ f_dispatch_0_elementwise_4_f32
  return %r : !t
}""")


def test_the_data_of_a_resource_is_read():
    check_dispatches("""
!t = tensor<4xf32>
func.func @f(%a: !t) -> !t {
  %signed = arith.constant dense_resource<powers> : tensor<4xi16>
  %two = math.absi %signed : tensor<4xi16>
  %r = math.fpowi %a, %two : !t, tensor<4xi16>
  //   ^^^^^^^^^^ f_dispatch_0_elementwise_4_f32
  return %r : !t
}
{-# dialect_resources: { builtin: { powers: "0x020000000200FEFF0200FEFF" } } #-}""")


def test_small_results_are_copied_into_kernels_and_so_keep_them_apart():
    check_dispatches("""
!t = tensor<4xf32>
func.func @f(%a: !t, %b: !t) -> (!t, !t) {
  %c = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : !t
  %exp = math.exp %c : !t
  %log = math.log %c : !t
  %first = arith.addf %a, %exp : !t
  //       ^^^^^^^^^^ f_dispatch_0_elementwise_4_f32
  %second = arith.addf %b, %log : !t
  //        ^^^^^^^^^^ f_dispatch_1_elementwise_4_f32
  return %first, %second : !t, !t
}""")


def test_a_reshape_folds_into_a_large_result_so_that_its_user_can_take_that_shape():
    check_dispatches("""
#all = affine_map<(i, j) -> (i, j)>
!t = tensor<8x32xf32>
func.func @f(%a: tensor<8x4x8xf32>, %acc: tensor<8x4x8xf32>) -> !t {
  %init = tensor.empty() : !t
  %half = arith.constant 0.5 : f32
  %table = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel"]} outs(%init : !t) {
  ^bb0(%out: f32):
    %j = linalg.index 1 : index
    %n = arith.index_cast %j : index to i32
    %x = arith.sitofp %n : i32 to f32
    %y = arith.mulf %x, %half : f32
    linalg.yield %y : f32
  } -> !t
  %cosines = math.cos %table : !t
  %t = linalg.transpose ins(%a : tensor<8x4x8xf32>) outs(%acc : tensor<8x4x8xf32>) permutation = [2, 1, 0]
  %flat = tensor.collapse_shape %t [[0], [1, 2]] : tensor<8x4x8xf32> into !t
  %r = arith.mulf %flat, %cosines : !t
  //   ^^^^^^^^^^ f_dispatch_0_elementwise_transpose_8x4x8_f32
  return %r : !t
}""")


def test_an_index_is_hoisted_once_a_shared_empty_tensor_leads_to_it():
    check_dispatches("""
#all = affine_map<(i) -> (i)>
!t = tensor<8xi64>
func.func @f(%a: !t) -> (!t, !t) {
  %init = tensor.empty() : !t
  %iota = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel"]} outs(%init : !t) {
  ^bb0(%out: i64):
    %i = linalg.index 0 : index
    %n = arith.index_cast %i : index to i64
    linalg.yield %n : i64
  } -> !t
  %squares = linalg.map { arith.muli } ins(%iota, %iota : !t, !t) outs(%init : !t)
  //         ^^^^^^^^^^ _initializer_0_dispatch_0_elementwise_broadcast_8_i64
  %eight = arith.constant dense<8> : !t
  %sum = arith.addi %a, %eight : !t
  //     ^^^^^^^^^^ f_dispatch_0_elementwise_8_i64
  return %squares, %sum : !t, !t
}""")


def test_a_load_from_a_constant_is_known():
    check_dispatches("""
func.func @f(%a: tensor<4xi32>) -> tensor<4xi32> {
  %table = arith.constant dense<[[5, 6], [7, 8]]> : tensor<2x2xi32>
  %one = arith.constant 1 : index
  %x = flow.tensor.load %table[%one, %one] : tensor<2x2xi32>
  %all = tensor.splat %x : tensor<4xi32>
  %r = arith.addi %a, %all : tensor<4xi32>
  //   ^^^^^^^^^^ f_dispatch_0_elementwise_4_i32
  return %r : tensor<4xi32>
}""")
