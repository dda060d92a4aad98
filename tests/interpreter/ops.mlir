// Each function runs in the interpreter and in IREE, on the same random inputs.
// Floats lie in [-1, 1], and integers from 0 to 3.

#q = affine_map<(b, m, n, d, k) -> (b, m, d)>
#k = affine_map<(b, m, n, d, k) -> (b, k, d)>
#v = affine_map<(b, m, n, d, k) -> (b, n, k)>
#s = affine_map<(b, m, n, d, k) -> ()>
#m = affine_map<(b, m, n, d, k) -> (b, m, k)>
#o = affine_map<(b, m, n, d, k) -> (b, m, n)>
#r = affine_map<(b, m, n, d, k) -> (b, m)>
#both = affine_map<(i, j) -> (i, j)>
#rows = affine_map<(i, j) -> (i)>
!x = tensor<2x4x4xf32>
!row = tensor<2x4xf32>

// The first row is masked out whole.
func.func @attention(%q: !x, %k: !x, %v: !x) -> !x {
  %scale = arith.constant 0.7 : f32
  %written = arith.constant dense<[[[0, 0, 0, 0], [1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0]], [[1, 1, 1, 1], [1, 0, 1, 0], [0, 1, 0, 0], [1, 1, 1, 0]]]> : tensor<2x4x4xi8>
  %bytes = util.optimization_barrier %written : tensor<2x4x4xi8>
  %mask = arith.trunci %bytes : tensor<2x4x4xi8> to tensor<2x4x4xi1>
  %e = tensor.empty() : !x
  %r = iree_linalg_ext.attention <indexing_maps = [#q, #k, #v, #s, #m, #o]> ins(%q, %k, %v, %scale, %mask : !x, !x, !x, f32, tensor<2x4x4xi1>) outs(%e : !x) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> !x
  return %r : !x
}

func.func @online_attention(%q: !x, %k: !x, %v: !x, %bias: !x, %out: !x, %max: !row, %sum: !row) -> (!x, !row, !row) {
  %scale = arith.constant 0.7 : f32
  %r:3 = iree_linalg_ext.online_attention <indexing_maps = [#q, #k, #v, #s, #m, #o, #r, #r]> ins(%q, %k, %v, %scale, %bias : !x, !x, !x, f32, !x) outs(%out, %max, %sum : !x, !row, !row) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> !x, !row, !row
  return %r#0, %r#1, %r#2 : !x, !row, !row
}

func.func @scatter_in_order(%updates: tensor<99x3xf32>, %indices: tensor<99x3xi32>, %into: tensor<4x5x4x3xf32>) -> tensor<4x5x4x3xf32> {
  %r = iree_linalg_ext.scatter dimension_map = [1, 2, 0] unique_indices(false) ins(%updates, %indices : tensor<99x3xf32>, tensor<99x3xi32>) outs(%into : tensor<4x5x4x3xf32>) {
  ^bb0(%new: f32, %old: f32):
    %d = arith.subf %new, %old : f32
    iree_linalg_ext.yield %d : f32
  } -> tensor<4x5x4x3xf32>
  return %r : tensor<4x5x4x3xf32>
}

func.func @scatter_add(%updates: tensor<9xi32>, %indices: tensor<9xi32>, %into: tensor<4xi32>) -> tensor<4xi32> {
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(false) ins(%updates, %indices : tensor<9xi32>, tensor<9xi32>) outs(%into : tensor<4xi32>) {
  ^bb0(%new: i32, %old: i32):
    %d = arith.addi %new, %old : i32
    iree_linalg_ext.yield %d : i32
  } -> tensor<4xi32>
  return %r : tensor<4xi32>
}

func.func @gather(%from: tensor<4x5x6x3xf32>, %indices: tensor<7x3xi32>) -> tensor<7x3xf32> {
  %e = tensor.empty() : tensor<7x3xf32>
  %r = iree_linalg_ext.gather dimension_map = [1, 2, 0] ins(%from, %indices : tensor<4x5x6x3xf32>, tensor<7x3xi32>) outs(%e : tensor<7x3xf32>) -> tensor<7x3xf32>
  return %r : tensor<7x3xf32>
}

func.func @sort_by_two_keys(%a: tensor<13x3xi32>, %b: tensor<13x3xf32>) -> (tensor<13x3xi32>, tensor<13x3xf32>) {
  %ea = tensor.empty() : tensor<13x3xi32>
  %eb = tensor.empty() : tensor<13x3xf32>
  %r:2 = iree_linalg_ext.sort dimension(0) ins(%a, %b : tensor<13x3xi32>, tensor<13x3xf32>) outs(%ea, %eb : tensor<13x3xi32>, tensor<13x3xf32>) {
  ^bb0(%a0: i32, %a1: i32, %b0: f32, %b1: f32):
    %same = arith.cmpi eq, %a0, %a1 : i32
    %first = arith.cmpi sgt, %a0, %a1 : i32
    %second = arith.cmpf olt, %b0, %b1 : f32
    %c = arith.select %same, %second, %first : i1
    iree_linalg_ext.yield %c : i1
  } -> tensor<13x3xi32>, tensor<13x3xf32>
  return %r#0, %r#1 : tensor<13x3xi32>, tensor<13x3xf32>
}

func.func @topk_with_ties(%a: tensor<2x13xi32>) -> (tensor<2x5xi32>, tensor<2x5xi32>) {
  %low = arith.constant dense<-9> : tensor<2x5xi32>
  %none = arith.constant dense<0> : tensor<2x5xi32>
  %r:2 = iree_linalg_ext.topk dimension(1) ins(%a : tensor<2x13xi32>) outs(%low, %none : tensor<2x5xi32>, tensor<2x5xi32>) {
  ^bb0(%x: i32, %y: i32):
    %c = arith.cmpi sgt, %x, %y : i32
    iree_linalg_ext.yield %c : i1
  } -> tensor<2x5xi32>, tensor<2x5xi32>
  return %r#0, %r#1 : tensor<2x5xi32>, tensor<2x5xi32>
}

func.func @arg_compare(%a: tensor<13x2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %start = arith.constant dense<9> : tensor<2xi32>
  %none = arith.constant dense<0> : tensor<2xi32>
  %base = arith.constant 100 : index
  %r:2 = iree_linalg_ext.arg_compare dimension(0) ins(%a : tensor<13x2xi32>) outs(%start, %none : tensor<2xi32>, tensor<2xi32>) index_base(%base : index) {
  ^bb0(%x: i32, %y: i32):
    %c = arith.cmpi slt, %x, %y : i32
    iree_linalg_ext.yield %c : i1
  } -> tensor<2xi32>, tensor<2xi32>
  return %r#0, %r#1 : tensor<2xi32>, tensor<2xi32>
}

func.func @exclusive_scan(%a: tensor<6x3xf32>, %start: tensor<3xf32>) -> (tensor<6x3xf32>, tensor<3xf32>) {
  %e = tensor.empty() : tensor<6x3xf32>
  %r:2 = iree_linalg_ext.scan dimension(0) inclusive(false) ins(%a : tensor<6x3xf32>) outs(%e, %start : tensor<6x3xf32>, tensor<3xf32>) {
  ^bb0(%x: f32, %y: f32):
    %s = arith.subf %x, %y : f32
    iree_linalg_ext.yield %s : f32
  } -> tensor<6x3xf32>, tensor<3xf32>
  return %r#0, %r#1 : tensor<6x3xf32>, tensor<3xf32>
}

func.func @winograd(%image: tensor<1x10x14x2xf32>, %filter: tensor<3x3x2x3xf32>, %tiles: tensor<8x8x1x2x1x2xf32>) -> (tensor<8x8x1x2x2x2xf32>, tensor<8x8x2x3xf32>, tensor<1x2x12x6xf32>) {
  %e0 = tensor.empty() : tensor<8x8x1x2x2x2xf32>
  %i = iree_linalg_ext.winograd.input_transform output_tile_size(6) kernel_size(3) image_dimensions([1, 2]) ins(%image : tensor<1x10x14x2xf32>) outs(%e0 : tensor<8x8x1x2x2x2xf32>) -> tensor<8x8x1x2x2x2xf32>
  %e1 = tensor.empty() : tensor<8x8x2x3xf32>
  %f = iree_linalg_ext.winograd.filter_transform output_tile_size(6) kernel_size(3) kernel_dimensions([0, 1]) ins(%filter : tensor<3x3x2x3xf32>) outs(%e1 : tensor<8x8x2x3xf32>) -> tensor<8x8x2x3xf32>
  %e2 = tensor.empty() : tensor<1x2x12x6xf32>
  %o = iree_linalg_ext.winograd.output_transform output_tile_size(6) kernel_size(3) image_dimensions([2, 3]) ins(%tiles : tensor<8x8x1x2x1x2xf32>) outs(%e2 : tensor<1x2x12x6xf32>) -> tensor<1x2x12x6xf32>
  return %i, %f, %o : tensor<8x8x1x2x2x2xf32>, tensor<8x8x2x3xf32>, tensor<1x2x12x6xf32>
}

func.func @im2col(%image: tensor<2x7x7x3xf32>) -> tensor<2x27x9xf32> {
  %e = tensor.empty() : tensor<2x27x9xf32>
  %r = iree_linalg_ext.im2col strides = [2, 1] dilations = [1, 2] kernel_size = [3, 3] offsets = [0, 0, 0] output_sizes = [[2], [3, 3], [3, 3, 3]] batch_pos = [0] m_pos = [1, 2] k_pos = [3] input_k_perm = [2, 0, 1] output_perm = [0, 2, 1] ins(%image : tensor<2x7x7x3xf32>) outs(%e : tensor<2x27x9xf32>) -> tensor<2x27x9xf32>
  return %r : tensor<2x27x9xf32>
}

func.func @quantization(%x: !row, %scale: tensor<2xf32>, %zero: tensor<2xi8>) -> (tensor<2x4xi8>, !row) {
  %e = tensor.empty() : tensor<2x4xi8>
  %q = iree_linalg_ext.quantize_affine <indexing_maps = [#both, #rows, #rows, #both], quant_min = -2, quant_max = 3> ins(%x, %scale, %zero : !row, tensor<2xf32>, tensor<2xi8>) outs(%e : tensor<2x4xi8>) -> tensor<2x4xi8>
  %d = iree_linalg_ext.dequantize_affine <indexing_maps = [#both, #rows, #rows, #both], input_unsigned = unit> ins(%q, %scale, %zero : tensor<2x4xi8>, tensor<2xf32>, tensor<2xi8>) outs(%x : !row) -> !row
  return %q, %d : tensor<2x4xi8>, !row
}

func.func @pack_and_unpack(%a: tensor<5x7x3xf32>, %packed: tensor<3x3x2x4x2xf32>) -> (tensor<2x3x3x4x2xf32>, tensor<5x7x3xf32>) {
  %pad = arith.constant 9.0 : f32
  %e = tensor.empty() : tensor<2x3x3x4x2xf32>
  %p = linalg.pack %a padding_value(%pad : f32) outer_dims_perm = [1, 2, 0] inner_dims_pos = [1, 0] inner_tiles = [4, 2] into %e : tensor<5x7x3xf32> -> tensor<2x3x3x4x2xf32>
  %d = tensor.empty() : tensor<5x7x3xf32>
  %u = linalg.unpack %packed outer_dims_perm = [2, 0, 1] inner_dims_pos = [1, 0] inner_tiles = [4, 2] into %d : tensor<3x3x2x4x2xf32> -> tensor<5x7x3xf32>
  return %p, %u : tensor<2x3x3x4x2xf32>, tensor<5x7x3xf32>
}

func.func @convolutions(%image: tensor<1x9x9x2xf32>, %filter: tensor<3x2x2x4xf32>, %out: tensor<1x4x7x4xf32>, %taps: tensor<3x2x2xf32>, %small: tensor<1x4x7x2xf32>) -> (tensor<1x4x7x4xf32>, tensor<1x4x7x2xf32>, tensor<1x4x7x2xf32>) {
  %window = tensor.empty() : tensor<3x2xf32>
  %c = linalg.conv_2d_nhwc_hwcf {strides = dense<[2, 1]> : tensor<2xi64>, dilations = dense<[1, 2]> : tensor<2xi64>} ins(%image, %filter : tensor<1x9x9x2xf32>, tensor<3x2x2x4xf32>) outs(%out : tensor<1x4x7x4xf32>) -> tensor<1x4x7x4xf32>
  %d = linalg.depthwise_conv_2d_nhwc_hwc {strides = dense<[2, 1]> : tensor<2xi64>, dilations = dense<[1, 2]> : tensor<2xi64>} ins(%image, %taps : tensor<1x9x9x2xf32>, tensor<3x2x2xf32>) outs(%small : tensor<1x4x7x2xf32>) -> tensor<1x4x7x2xf32>
  %p = linalg.pooling_nhwc_max {strides = dense<[2, 1]> : tensor<2xi64>, dilations = dense<[1, 2]> : tensor<2xi64>} ins(%image, %window : tensor<1x9x9x2xf32>, tensor<3x2xf32>) outs(%small : tensor<1x4x7x2xf32>) -> tensor<1x4x7x2xf32>
  return %c, %d, %p : tensor<1x4x7x4xf32>, tensor<1x4x7x2xf32>, tensor<1x4x7x2xf32>
}

func.func @flow_tensor_ops(%a: tensor<4x4xf32>, %b: tensor<1x4xf32>, %c: tensor<4x4xf32>) -> (tensor<4x4xf32>, tensor<2x4xf32>, tensor<32xi16>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %u = flow.tensor.update %b, %a[%c2, %c0] : tensor<1x4xf32> -> %a as tensor<4x4xf32>
  %s = flow.tensor.slice %u[%c1, %c0 for %c2, %c4] : tensor<4x4xf32> -> tensor<2x4xf32>
  %bits = flow.tensor.bitcast %c : tensor<4x4xf32> -> tensor<32xi16>
  return %u, %s, %bits : tensor<4x4xf32>, tensor<2x4xf32>, tensor<32xi16>
}

func.func @complex_arithmetic(%a: tensor<6xcomplex<f32>>, %b: tensor<6xcomplex<f32>>) -> tensor<6xcomplex<f32>> {
  %r = linalg.map ins(%a, %b : tensor<6xcomplex<f32>>, tensor<6xcomplex<f32>>) outs(%a : tensor<6xcomplex<f32>>)
    (%x: complex<f32>, %y: complex<f32>, %old: complex<f32>) {
      %c = complex.constant [0.5 : f32, -2.0 : f32] : complex<f32>
      %p = complex.mul %x, %c : complex<f32>
      %q = complex.div %p, %y : complex<f32>
      %s = complex.sqrt %q : complex<f32>
      %l = complex.log %s : complex<f32>
      %n = complex.conj %l : complex<f32>
      linalg.yield %n : complex<f32>
    }
  return %r : tensor<6xcomplex<f32>>
}
