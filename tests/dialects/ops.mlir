// Each part is a valid module. Together they use every op whose syntax is not shared with another.

func.func @scalars(%f: f32, %h: f16, %i: i32, %n: index, %p: i1, %t: tensor<4xf32>, %s: f8E8M0FNU) -> f32 {
  %c = arith.constant -1.5e-3 : f32
  %inf = arith.constant 0x7F800000 : f32
  %list = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>
  %0 = arith.addf %f, %c fastmath<nnan,ninf> : f32
  %1 = arith.addi %i, %i overflow<nsw> : i32
  %2 = arith.divsi %i, %i exact : i32
  %3:2 = arith.addui_extended %i, %i : i32, i1
  %low, %high = arith.mulsi_extended %i, %i : i32
  %4 = arith.truncf %f downward : f32 to f16
  %5 = arith.extui %p nneg : i1 to i32
  %6 = arith.index_cast %n : index to i32
  %7 = arith.cmpf olt, %t, %t : tensor<4xf32>
  %8 = arith.select %7, %t, %t : tensor<4xi1>, tensor<4xf32>
  %9 = arith.cmpi sge, %i, %high : i32
  %10 = arith.select %9, %f, %inf : f32
  %11 = arith.scaling_extf %h, %s : f16, f8E8M0FNU to f32
  %12 = math.fma %f, %f, %f : f32
  %13 = math.fpowi %f, %i : f32, i32
  %14 = math.isnan %t : tensor<4xf32>
  %15 = math.clampf %f to [%c, %inf] : f32
  %16:2 = math.sincos %f : f32
  %17 = math.ctlz %i : i32
  %18 = complex.create %f, %16#1 : complex<f32>
  %19 = complex.constant [1.0 : f32, 2.0 : f32] : complex<f32>
  %20 = complex.mul %18, %19 : complex<f32>
  %21 = complex.eq %20, %19 : complex<f32>
  %22 = complex.bitcast %20 : complex<f32> to i64
  %23 = complex.abs %20 : complex<f32>
  %24 = affine.apply affine_map<(d0)[s0] -> (d0 floordiv 4 + s0)>(%n)[%n]
  %25 = affine.min affine_map<(d0) -> (d0, 8)>(%24)
  %26:2 = affine.delinearize_index %25 into (%n, 3) : index, index
  %27 = affine.linearize_index disjoint [%26#0, %26#1] by (%n, 3) : index
  %28 = builtin.unrealized_conversion_cast %27 : index to i64
  return %23 : f32
}

// -----

func.func private @declared(i32) -> i32
func.func @branches(%i: i32, %p: i1) -> i32 {
  cf.assert %p, "must hold"
  %callee = func.constant @declared : (i32) -> i32
  %0 = func.call_indirect %callee(%i) : (i32) -> i32
  %1 = func.call @declared(%0) <no_inline> : (i32) -> i32
  cf.switch %1 : i32, [default: ^test, 1: ^exit(%i : i32), -2: ^test]
^test:
  cf.cond_br %p weights([1, 3]), ^again, ^exit(%1 : i32)
^again:
  cf.br ^test
^exit(%result: i32):
  return %result : i32
}

// -----

func.func @loops(%n: index, %p: i1, %f: f32, %t: tensor<8xf32>) {
  %0 = scf.for %i = %n to %n step %n iter_args(%sum = %f) -> (f32) {
    %next = scf.if %p -> (f32) {
      scf.yield %sum : f32
    } else {
      scf.yield %f : f32
    }
    scf.yield %next : f32
  }
  scf.if %p {
  }
  %1 = scf.while (%x = %f) : (f32) -> f32 {
    scf.condition(%p) %x : f32
  } do {
  ^bb0(%y: f32):
    scf.yield %y : f32
  }
  %2 = scf.forall (%i) = (0) to (%n) step (2) shared_outs(%o = %t) -> (tensor<8xf32>) {
    %part = tensor.extract_slice %t[%i] [2] [1] : tensor<8xf32> to tensor<2xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %o[%i] [2] [1] : tensor<2xf32> into tensor<8xf32>
    }
  }
  scf.forall (%i, %j) in (4, %n) {
  }
  %3 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%f) -> f32 {
    scf.reduce(%f : f32) {
    ^bb0(%a: f32, %b: f32):
      scf.reduce.return %a : f32
    }
  }
  %4 = scf.execute_region -> f32 no_inline {
    cf.br ^next
  ^next:
    scf.yield %f : f32
  }
  %5 = scf.index_switch %n -> f32
  case 2 {
    scf.yield %f : f32
  }
  default {
    scf.yield %4 : f32
  }
  return
}

// -----

func.func @tensors(%t: tensor<4x6xf32>, %n: index, %f: f32, %at: tensor<3x1xindex>, %to: tensor<1xindex>) {
  %0 = tensor.empty(%n) : tensor<?x6xf32>
  %1 = tensor.dim %0, %n : tensor<?x6xf32>
  %2 = tensor.rank %t : tensor<4x6xf32>
  %3 = tensor.cast %t : tensor<4x6xf32> to tensor<?x6xf32>
  %4 = tensor.bitcast %t : tensor<4x6xf32> to tensor<4x6xi32>
  %5 = tensor.extract %t[%n, %n] : tensor<4x6xf32>
  %6 = tensor.insert %f into %t[%n, %n] : tensor<4x6xf32>
  %7 = tensor.from_elements %f, %5 : tensor<2xf32>
  %8 = tensor.splat %f[%n] : tensor<?xf32>
  %9 = tensor.expand_shape %0 [[0], [1, 2]] output_shape [%n, 2, 3] : tensor<?x6xf32> into tensor<?x2x3xf32>
  %10 = tensor.collapse_shape %t [[0, 1]] : tensor<4x6xf32> into tensor<24xf32>
  %11 = tensor.reshape %t(%to) : (tensor<4x6xf32>, tensor<1xindex>) -> tensor<24xf32>
  %12 = tensor.insert_slice %7 into %t[%n, 1] [1, 2] [1, 2] : tensor<2xf32> into tensor<4x6xf32>
  %13 = tensor.concat dim(0) %t, %0 : (tensor<4x6xf32>, tensor<?x6xf32>) -> tensor<?x6xf32>
  %14 = tensor.pad %t nofold low[1, %n] high[1, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %f : f32
  } : tensor<4x6xf32> to tensor<6x?xf32>
  %15 = tensor.generate %n {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<?xindex>
  %16 = tensor.gather %t[%at] gather_dims([0]) : (tensor<4x6xf32>, tensor<3x1xindex>) -> tensor<3x6xf32>
  %17 = tensor.scatter %16 into %t[%at] scatter_dims([0]) unique : (tensor<3x6xf32>, tensor<4x6xf32>, tensor<3x1xindex>) -> tensor<4x6xf32>
  return
}

// -----

!t = tensor<4x4xf32>
#same = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
func.func @structured(%t: !t, %v: tensor<4xf32>, %f: f32, %tiles: tensor<2x2x3x2xf32>, %filter: tensor<2x3x3x5xf32>, %w: tensor<6x6x5x2xf32>) {
  %0 = linalg.generic {indexing_maps = [#same, #row], iterator_types = ["parallel", "reduction"]} ins(%t : !t) outs(%v : tensor<4xf32>) attrs = {note} {
  ^bb0(%in: f32, %out: f32):
    %i = linalg.index 1 : index
    %sum = arith.addf %in, %f : f32
    linalg.yield %sum : f32
  } -> tensor<4xf32>
  %1 = linalg.fill ins(%f : f32) outs(%t : !t) -> !t
  %2 = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>] ins(%t, %t : !t, !t) outs(%1 : !t) -> !t
  %3 = linalg.elementwise <add> indexing_maps = [#same, #row, #same] ins(%t, %v : !t, tensor<4xf32>) outs(%t : !t) -> !t
  %4 = linalg.transpose ins(%t : !t) outs(%t : !t) permutation = [1, 0]
  %5 = linalg.broadcast ins(%v : tensor<4xf32>) outs(%t : !t) dimensions = [1]
  %6 = linalg.map { arith.mulf } ins(%t, %t : !t, !t) outs(%t : !t)
  %7 = linalg.reduce ins(%t : !t) outs(%v : tensor<4xf32>) dimensions = [0] (%in: f32, %out: f32) {
    %larger = arith.maximumf %in, %out : f32
    linalg.yield %larger : f32
  }
  %8 = linalg.softmax dimension(1) ins(%t : !t) outs(%t : !t) -> !t
  %9 = linalg.pack %t padding_value(%f : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [3, 2] into %tiles : !t -> tensor<2x2x3x2xf32>
  %10 = linalg.unpack %9 inner_dims_pos = [0, 1] inner_tiles = [3, 2] into %t : tensor<2x2x3x2xf32> -> !t
  %11 = linalg.winograd_filter_transform fmr(F_4_3) ins(%filter : tensor<2x3x3x5xf32>) outs(%w : tensor<6x6x5x2xf32>) -> tensor<6x6x5x2xf32>
  return
}

// -----

!t = tensor<4x4xf32>
!v = tensor<4xf32>
!i = tensor<4xi32>
func.func @selections(%t: !t, %v: !v, %i: !i, %n: index, %ij: tensor<4x4xi32>, %p: i1) {
  %0 = iree_linalg_ext.scatter dimension_map = [0] unique_indices(false) ins(%t, %i : !t, !i) outs(%t : !t) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> !t
  %1 = iree_linalg_ext.gather dimension_map = [0] ins(%t, %i : !t, !i) outs(%t : !t) -> !t
  %2 = iree_linalg_ext.sort dimension(0) is_stable(true) ins(%v : !v) outs(%v : !v) {
  ^bb0(%a: f32, %b: f32):
    iree_linalg_ext.yield %p : i1
  } -> !v
  %3:2 = iree_linalg_ext.fft ins(%n : index) outs(%v, %v : !v, !v) : !v, !v
  %4:2 = iree_linalg_ext.scan dimension(1) inclusive(true) ins(%t : !t) outs(%t, %v : !t, !v) {
  ^bb0(%a: f32, %b: f32):
    iree_linalg_ext.yield %a : f32
  } -> !t, !v
  %5:2 = iree_linalg_ext.topk dimension(1) ins(%t : !t) outs(%t, %ij : !t, tensor<4x4xi32>) {
  ^bb0(%a: f32, %b: f32):
    iree_linalg_ext.yield %p : i1
  } -> !t, tensor<4x4xi32>
  %6 = iree_linalg_ext.topk_v2 dimension(1) is_sorted ins(%t : !t) outs(%t : !t) {
  ^bb0(%a: f32, %b: f32):
    iree_linalg_ext.yield %p : i1
  } -> !t
  %7:2 = iree_linalg_ext.arg_compare dimension(1) ins(%t : !t) outs(%v, %i : !v, !i) index_base(%n : index) {
  ^bb0(%a: f32, %b: f32):
    %wins = arith.cmpf ogt, %a, %b : f32
    iree_linalg_ext.yield %wins : i1
  } -> !v, !i
  %8 = iree_linalg_ext.map_store %v into %t {
  ^bb0(%at: index):
    iree_linalg_ext.yield %at, %n, %p : index, index, i1
  } : !v into !t -> !t
  %9 = iree_linalg_ext.map_load %t into %v {
  ^bb0(%at: index):
    %zero = arith.constant 0.0 : f32
    iree_linalg_ext.yield %at, %at, %zero : index, index, f32
  } : !t into !v -> !v
  return
}

// -----

!t = tensor<4x4xf32>
!v = tensor<4xf32>
#q = affine_map<(m, k, l, n) -> (m, k)>
#k = affine_map<(m, k, l, n) -> (l, k)>
#v = affine_map<(m, k, l, n) -> (l, n)>
#scale = affine_map<(m, k, l, n) -> ()>
#out = affine_map<(m, k, l, n) -> (m, n)>
#stat = affine_map<(m, k, l, n) -> (m)>
#same = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#parallel = #iree_linalg_ext.iterator_type<parallel>
func.func @aggregates(%t: !t, %v: !v, %f: f32, %q: tensor<4x4xi8>, %n: index, %image: tensor<1x6x6x2xf32>, %rows: tensor<1x16x18xf32>, %w: tensor<8x8x1x1x1x2xf32>) {
  %0 = iree_linalg_ext.attention <indexing_maps = [#q, #k, #v, #scale, #out]> ins(%t, %t, %t, %f : !t, !t, !t, f32) outs(%t : !t) {
  ^bb0(%score: f32):
    %m = iree_linalg_ext.index 0 : index
    iree_linalg_ext.yield %score : f32
  } -> !t
  %1:3 = iree_linalg_ext.online_attention <indexing_maps = [#q, #k, #v, #scale, #out, #stat, #stat]> ins(%t, %t, %t, %f : !t, !t, !t, f32) outs(%t, %v, %v : !t, !v, !v) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> !t, !v, !v
  %2:2 = iree_linalg_ext.exp_reduction {indexing_maps = [#same, #row, #row], iterator_types = [#parallel, #iree_linalg_ext.iterator_type<reduction>], exp_reduced_operands = [1]} ins(%t : !t) outs(%v, %v : !v, !v) {
  ^bb0(%x: f32, %max: f32, %sum: f32):
    iree_linalg_ext.yield %max, %sum : f32, f32
  } -> !v, !v
  %3 = iree_linalg_ext.custom_op {indexing_maps = [#same, #same], iterator_types = [#parallel, #parallel]} ins(%t : !t) outs(%t : !t) {
  ^bb0(%in: tensor<?x?xf32>, %out: tensor<?x?xf32>):
    iree_linalg_ext.yield %in : tensor<?x?xf32>
  } -> !t
  %4 = iree_linalg_ext.quantize_affine <indexing_maps = [#same, #row, #same], quant_min = -128, quant_max = 127> ins(%t, %v : !t, !v) outs(%q : tensor<4x4xi8>) -> tensor<4x4xi8>
  %5 = iree_linalg_ext.dequantize_affine <indexing_maps = [#same, #row, #same], input_unsigned> ins(%4, %v : tensor<4x4xi8>, !v) outs(%t : !t) -> !t
  %6 = iree_linalg_ext.im2col strides = [1, 1] dilations = [1, 1] kernel_size = [3, %n] offsets = [0, %n, 0] output_sizes = [[1], [4, %n], [3, 3, 2]] batch_pos = [0] m_pos = [1, 2] k_pos = [3] input_k_perm = [0, 1, 2] output_perm = [0, 1, 2] input_pad_low = [0, 1, 0, 0] input_pad_high = [0, 0, 0, 0] pad_value(%f : f32) ins(%image : tensor<1x6x6x2xf32>) outs(%rows : tensor<1x16x18xf32>) -> tensor<1x16x18xf32>
  %7 = iree_linalg_ext.winograd.input_transform output_tile_size(6) kernel_size(3) image_dimensions([1, 2]) ins(%image : tensor<1x6x6x2xf32>) outs(%w : tensor<8x8x1x1x1x2xf32>) -> tensor<8x8x1x1x1x2xf32>
  %8 = iree_linalg_ext.winograd.output_transform output_tile_size(6) kernel_size(3) image_dimensions([1, 2]) ins(%7 : tensor<8x8x1x1x1x2xf32>) outs(%image : tensor<1x6x6x2xf32>) -> tensor<1x6x6x2xf32>
  return
}

// -----

util.global private @weight <inlining_policy = #util.inline.never> = dense<1.0> : tensor<4xf32>
util.global private mutable @state : i32
util.initializer {
  %one = util.unfoldable_constant 1 : i32
  util.global.store %one, @state : i32
  util.return
}
util.func private @in_place(%t: tensor<4xf32>) -> %t
util.func public @hints(%n: index, %p: i1, %view: !hal.buffer_view) {
  %0 = util.global.load immutable @weight : tensor<4xf32>
  %1 = util.call @in_place(%0) : (tensor<4xf32>) -> %0
  %2 = util.optimization_barrier %1 : tensor<4xf32>
  %3 = util.global.address @state : !util.ptr<i32>
  %4 = util.global.load.indirect %3 : !util.ptr<i32> -> i32
  util.global.store.indirect %4, %3 : i32 -> !util.ptr<i32>
  %5 = util.assume.int %n<umin = 1, udiv = 4> : index
  %6 = util.align %5, %n : index
  %7 = util.sizeof f32
  %8 = util.range.max %6, %7 : index
  %9 = util.null : !util.buffer
  %10 = util.cast %9 : !util.buffer to !util.object
  %11 = util.cmp.eq %9, %9 : !util.buffer
  %12 = util.numeric.optional_narrow %2 : tensor<4xf32> as ui7 <min_value = 1 : ui7, max_value = 9 : ui7>
  check.expect_true(%p) : i1
  check.expect_all_true(%view) : !hal.buffer_view
  check.expect_eq(%1, %2) : tensor<4xf32>
  check.expect_eq_const(%2, dense<1.0> : tensor<4xf32>) : tensor<4xf32>
  check.expect_almost_eq(%1, %2, atol 0.5) : tensor<4xf32>
  check.expect_almost_eq_const(%2, dense<1.0> : tensor<4xf32>, atol 0.25, rtol 0.5) : tensor<4xf32>
  scf.if %p {
    util.scf.unreachable "never"
  }
  util.unreachable
}

// -----

util.func public @wrapper(%view: !hal.buffer_view, %buffer: !hal.buffer, %ready: !hal.fence, %timeout: i32) -> !hal.buffer_view {
  %n = hal.buffer_view.dim<%view : !hal.buffer_view>[0] : index
  %0 = hal.tensor.import wait(%ready) => %view "x" : !hal.buffer_view -> tensor<?xui8> as tensor<?xi8>{%n}
  %1 = hal.tensor.alias %0 : tensor<?xi8>{%n} to %buffer : !hal.buffer
  %2 = hal.tensor.transients %1 : tensor<?xi8>{%n} from %buffer : !hal.buffer
  %device = hal.devices.get %n : !hal.device
  %done = hal.fence.create device(%device : !hal.device) flags("None") : !hal.fence
  %3 = hal.tensor.barrier join(%2 : tensor<?xi8>) => %done : !hal.fence
  %status = hal.fence.await until([%done]) timeout_millis(%timeout) flags("None") : i32
  %4 = hal.tensor.export %3 "y" : tensor<?xi8>{%n} -> !hal.buffer_view
  util.return %4 : !hal.buffer_view
}

// -----

!in = !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xf32>>
!out = !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?xf32>>
flow.executable private @code {
  flow.executable.export public @copy as("entry") workgroups(%n: index) -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%n)
    %split:3 = iree_tensor_ext.dispatch.workgroup_count_split_reduction_modifier workgroups(%x, %y, %z) workload(%n)
    flow.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @copy(%in: !in, %size: index, %out: !out) {
      %n = iree_tensor_ext.dispatch.workload.ordinal %size, 0 : index
      %id = flow.dispatch.workgroup.id[0] : index
      %sized = flow.dispatch.tie_shape %in : !in{%n}
      %0 = iree_tensor_ext.dispatch.tensor.load %sized, offsets = [0], sizes = [%n], strides = [1] : !in{%n} -> tensor<?xf32>
      iree_tensor_ext.dispatch.tensor.store %0, %out, offsets = [0], sizes = [%n], strides = [1] : tensor<?xf32> -> !out{%n}
      return
    }
  }
}
flow.func private @external(%t: tensor<?xf32>) -> tensor<?xf32>
util.func public @launches(%t: tensor<?xf32>, %n: index) {
  %0 = flow.dispatch @code::@entry[%n](%t, %n) : (tensor<?xf32>{%n}, index) -> tensor<?xf32>{%n}
  %1 = flow.dispatch.region[%n] -> (tensor<?xf32>{%n}) {
    flow.return %0 : tensor<?xf32>
  } count(%w: index) -> (index, index, index) {
    flow.return %w, %w, %w : index, index, index
  }
  %2 = flow.dispatch.workgroups(%1) : (tensor<?xf32>{%n}) -> %1{%n} = (%both: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?xf32>>) {
    flow.return
  }
  %3 = flow.call @external(%2) : (tensor<?xf32>{%n}) -> tensor<?xf32>{%n}
  util.return
}

// -----

#encoding = #iree_encoding.encoding<operand_index = 0 : index, op_type = matmul, element_types = [f32, f32, f32]>
#ragged = #iree_tensor_ext.ragged_shape<0>
util.func public @moves(%t: tensor<?xf32>, %n: index, %f: f32, %lengths: tensor<4xi32>) {
  %0 = flow.tensor.constant dense<1.0> : tensor<4xf32>
  %1 = flow.tensor.dynamic_constant dense<1.0> : tensor<4xf32> -> tensor<?xf32>
  %2 = flow.tensor.tie_shape %t : tensor<?xf32>{%n}
  %3 = flow.tensor.reshape %2 : tensor<?xf32>{%n} -> tensor<1x?xf32>{%n}
  %4 = flow.tensor.load %t[%n] : tensor<?xf32>{%n}
  %5 = flow.tensor.store %4, %t[%n] : tensor<?xf32>{%n}
  %6 = flow.tensor.empty : tensor<?xf32>{%n}
  %7 = flow.tensor.splat %f : tensor<?xf32>{%n}
  %8 = flow.tensor.clone %7 : tensor<?xf32>{%n}
  %9 = flow.tensor.barrier %8 : tensor<?xf32>{%n} on #hal.device.promise<@gpu>
  %10 = flow.tensor.transfer %9 : tensor<?xf32>{%n} to #hal.device.promise<@cpu>
  %11 = flow.tensor.slice %t[%n for %n] : tensor<?xf32>{%n} -> tensor<4xf32>
  %12 = flow.tensor.update %11, %t[%n] : tensor<4xf32> -> %t as tensor<?xf32>{%n}
  flow.tensor.trace "seen" = [%12 : tensor<?xf32>{%n}, %0 : tensor<4xf32>]
  %all = flow.channel.default "group" : !flow.channel
  %some = flow.channel.split %all, %n, %n : !flow.channel -> !flow.channel
  %rank = flow.channel.rank %some : index
  %13 = flow.collective.all_reduce sum, f32, %0, %11, %some : (tensor<4xf32>, tensor<4xf32>, !flow.channel) -> %0 as tensor<4xf32>
  %14 = flow.collective.send_recv f32, %0, %11, %some, %rank, %n : (tensor<4xf32>, tensor<4xf32>, !flow.channel, index, index) -> %0 as tensor<4xf32>
  %15 = iree_tensor_ext.compute_barrier.start %t : tensor<?xf32>{%n} -> tensor<?xf32>
  %16 = iree_encoding.set_encoding %t : tensor<?xf32> -> tensor<?xf32, #encoding>
  %17 = iree_encoding.unset_encoding %16 : tensor<?xf32, #encoding> -> tensor<?xf32>{%n}
  %18 = iree_tensor_ext.cast_to_ragged_shape %t ragged_dim(0) column_lengths(%lengths) : (tensor<?xf32>{%n}, tensor<4xi32>) -> tensor<3x?xf32, #ragged>
  %19 = iree_tensor_ext.linearize_ragged_dims %18 : tensor<3x?xf32, #ragged> -> tensor<?xf32>{%n}
  util.return
}

// -----

#layout = #hal.pipeline.layout<constants = 1, bindings = [#hal.pipeline.binding<storage_buffer>]>
hal.executable public @code {
  hal.executable.variant public @cpu target(<"llvm-cpu", "embedded-elf-x86_64">) {
    hal.executable.export public @entry ordinal(0) layout(#layout) count(%device: !hal.device) -> (index, index, index) {
      %one = arith.constant 1 : index
      hal.return %one, %one, %one : index, index, index
    } <workgroup_size = [1 : index, 1 : index, 1 : index]> attributes {note}
    builtin.module {
      func.func @entry() {
        %n = hal.interface.constant.load layout(#layout) ordinal(0) alignment(4) : index
        %0 = hal.interface.binding.subspan layout(#layout) binding(0) alignment(64) offset(%n) flags("ReadOnly|Indirect") : !iree_tensor_ext.dispatch.tensor<readonly:tensor<?xf32>>{%n}
        %id = hal.interface.workgroup.id[1] upper_bound 8 : index
        return
      }
    }
  }
}

// -----

// Ops that we do not model are carried as they are.
func.func @carried(%m: memref<4xf32>, %n: index, %mask: vector<[4]xf32>) -> f32 {
  %0 = memref.load %m[%n] : memref<4xf32>
  %1 = arith.cmpf oeq, %mask, %mask : vector<[4]xf32>
  %2 = affine.for %i = 0 to 4 iter_args(%sum = %0) -> (f32) {
    affine.yield %sum : f32
  }
  linalg.fill ins(%2 : f32) outs(%m : memref<4xf32>)
  return %2 : f32
}
