"""Calls, loops, branches and dynamic sizes."""

from tests.conformance.annotated import check_dispatches


def test_ops_fuse_across_an_inlined_call():
    check_dispatches("""
!t = tensor<8xf32>
func.func private @twice(%x: !t) -> !t {
  %y = arith.addf %x, %x : !t
  //   ^^^^^^^^^^ f_dispatch_0_elementwise_8_f32
  return %y : !t
}
func.func @f(%a: !t) -> !t {
  %d = func.call @twice(%a) : (!t) -> !t
  %r = math.exp %d : !t
  //   ^^^^^^^^ f_dispatch_0_elementwise_8_f32
  return %r : !t
}""")


def test_a_loop_body_is_launched_from_one_place():
    check_dispatches("""
!t = tensor<8x8xf32>
func.func @f(%a: !t, %w: !t, %count: index) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %count step %c1 iter_args(%x = %a) -> !t {
    %m = linalg.matmul ins(%x, %w : !t, !t) outs(%a : !t) -> !t
    //   ^^^^^^^^^^^^^ f_dispatch_0_matmul_8x8x8_f32
    %y = math.tanh %m : !t
    //   ^^^^^^^^^ f_dispatch_0_matmul_8x8x8_f32
    scf.yield %y : !t
  }
  return %r : !t
}""")


def test_a_loop_of_one_trip_is_no_obstacle_to_fusion():
    check_dispatches("""
!t = tensor<8xf32>
func.func @f(%a: !t) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %once = scf.for %i = %c0 to %c1 step %c1 iter_args(%x = %a) -> !t {
    %y = math.tanh %x : !t
    //   ^^^^^^^^^ f_dispatch_0_elementwise_8_f32
    scf.yield %y : !t
  }
  %r = math.exp %once : !t
  //   ^^^^^^^^ f_dispatch_0_elementwise_8_f32
  return %r : !t
}""")


def test_a_branch_that_is_never_taken_launches_nothing():
    check_dispatches("""
!t = tensor<8xf32>
func.func @f(%a: !t) -> !t {
  %no = arith.constant false
  %r = scf.if %no -> !t {
    %x = math.tanh %a : !t
    scf.yield %x : !t
  } else {
    %y = math.exp %a : !t
    //   ^^^^^^^^ f_dispatch_0_elementwise_8_f32
    scf.yield %y : !t
  }
  return %r : !t
}""")


def test_the_condition_of_a_while_loop_is_also_tested_ahead_of_it():
    check_dispatches("""
!t = tensor<f32>
func.func @f(%a: !t, %limit: !t) -> !t {
  %r = scf.while (%x = %a) : (!t) -> !t {
    %less = arith.cmpf olt, %x, %limit : !t
    //      ^^^^^^^^^^ f_dispatch_0_elementwise
    //      ^^^^^^^^^^ f_dispatch_2_elementwise
    %go = tensor.extract %less[] : tensor<i1>
    scf.condition(%go) %x : !t
  } do {
  ^bb0(%x: !t):
    %y = math.exp %x : !t
    //   ^^^^^^^^ f_dispatch_1_elementwise
    scf.yield %y : !t
  }
  return %r : !t
}""")


def test_kernels_with_the_same_sizes_in_the_same_order_merge():
    check_dispatches("""
!t = tensor<?x8xf32>
func.func @f(%a: !t, %b: !t) -> (!t, !t) {
  %x = math.exp %a : !t
  //   ^^^^^^^^ f_dispatch_0_elementwise_D_f32
  %y = math.exp %b : !t
  //   ^^^^^^^^ f_dispatch_1_elementwise_D_f32 runs as f_dispatch_0_elementwise_D_f32
  return %x, %y : !t, !t
}""")


def test_one_size_for_two_inputs_makes_another_kernel_than_two_sizes():
    check_dispatches("""
!t = tensor<?x8xf32>
func.func @f(%a: !t, %b: !t) -> (!t, !t) {
  %x = arith.addf %a, %b : !t
  //   ^^^^^^^^^^ f_dispatch_0_elementwise_D_f32
  %stored = util.optimization_barrier %x : !t
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %a, %c0 : !t
  %tied = flow.tensor.tie_shape %stored : !t{%rows}
  %y = arith.addf %a, %tied : !t
  //   ^^^^^^^^^^ f_dispatch_1_elementwise_D_f32
  return %x, %y : !t, !t
}""")


def test_a_size_that_both_branches_give_is_known_after_them():
    check_dispatches("""
!t = tensor<?xf32>
func.func @f(%a: !t, %choice: i1) -> !t {
  %either = scf.if %choice -> !t {
    %x = math.tanh %a : !t
    //   ^^^^^^^^^ f_dispatch_0_elementwise_D_f32
    scf.yield %x : !t
  } else {
    %y = math.exp %a : !t
    //   ^^^^^^^^ f_dispatch_1_elementwise_D_f32
    scf.yield %y : !t
  }
  %init = math.absf %a : !t
  %r = linalg.map { math.tanh } ins(%either : !t) outs(%init : !t)
  //   ^^^^^^^^^^ f_dispatch_2_elementwise_D_f32 runs as f_dispatch_0_elementwise_D_f32
  return %r : !t
}""")


def test_a_size_that_each_trip_keeps_is_known_in_the_loop():
    check_dispatches("""
!t = tensor<?xf32>
func.func @f(%a: !t, %count: index) -> (!t, !t) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %count step %c1 iter_args(%x = %a) -> !t {
    %y = linalg.map { math.exp } ins(%x : !t) outs(%a : !t)
    //   ^^^^^^^^^^ f_dispatch_0_elementwise_D_f32
    scf.yield %y : !t
  }
  %once = math.exp %a : !t
  //      ^^^^^^^^ f_dispatch_1_elementwise_D_f32 runs as f_dispatch_0_elementwise_D_f32
  return %r, %once : !t, !t
}""")


def test_a_slice_of_an_argument_is_not_known_to_span_a_dynamic_size():
    check_dispatches("""
func.func @f(%a: tensor<2x?x8xf32>) -> tensor<2x?x4xf32> {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %a, %c1 : tensor<2x?x8xf32>
  %half = tensor.extract_slice %a[0, 0, 4] [2, %n, 4] [1, 1, 1] : tensor<2x?x8xf32> to tensor<2x?x4xf32>
  %r = arith.negf %half : tensor<2x?x4xf32>
  //   ^^^^^^^^^^ f_dispatch_0_elementwise_2xDx4_f32
  return %r : tensor<2x?x4xf32>
}""")


def test_a_size_is_followed_through_a_reshape_and_a_test_of_its_sign():
    check_dispatches("""
!t = tensor<?x8xf32>
func.func @f(%a: !t, %b: tensor<?x2x4xf32>) -> (!t, !t) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %rows = tensor.dim %b, %c0 : tensor<?x2x4xf32>
  %is_negative = arith.cmpi slt, %rows, %c0 : index
  %same = arith.select %is_negative, %c8, %rows : index
  %shape = tensor.from_elements %same, %c8 : tensor<2xindex>
  %flat = tensor.reshape %b(%shape) : (tensor<?x2x4xf32>, tensor<2xindex>) -> !t
  %x = math.exp %a : !t
  //   ^^^^^^^^ f_dispatch_0_elementwise_D_f32
  %y = math.exp %flat : !t
  //   ^^^^^^^^ f_dispatch_1_elementwise_D_f32 runs as f_dispatch_0_elementwise_D_f32
  return %x, %y : !t, !t
}""")
