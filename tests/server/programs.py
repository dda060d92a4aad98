"""Small programs for the tests of both fronts. The names are those that IREE 3.14 gives."""

LAYERS = """\
!t = tensor<8x8xf32>
func.func @f(%a: !t, %b: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !t
  %filled = linalg.fill ins(%zero : f32) outs(%empty : !t) -> !t
  %first = linalg.matmul ins(%a, %b : !t, !t) outs(%filled : !t) -> !t
  %raised = math.exp %first : !t
  %second = linalg.matmul ins(%raised, %a : !t, !t) outs(%filled : !t) -> !t
  %result = math.exp %second : !t
  return %result : !t
}
"""
FIRST = "f_dispatch_0_matmul_8x8x8_f32"
SECOND = "f_dispatch_1_matmul_8x8x8_f32"

# Two dispatches, or one under FUSE_PADDING.
PADDED = """\
func.func @f(%a: tensor<1x6x6x4xf32>, %b: tensor<3x3x4x4xf32>, %c: tensor<1x6x6x4xf32>) -> tensor<1x6x6x4xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %a low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %y: index, %x: index, %k: index):
    tensor.yield %zero : f32
  } : tensor<1x6x6x4xf32> to tensor<1x8x8x4xf32>
  %result = linalg.conv_2d_nhwc_hwcf ins(%padded, %b : tensor<1x8x8x4xf32>, tensor<3x3x4x4xf32>)
    outs(%c : tensor<1x6x6x4xf32>) -> tensor<1x6x6x4xf32>
  return %result : tensor<1x6x6x4xf32>
}
"""
FUSE_PADDING = "--iree-dispatch-creation-enable-fuse-padding-into-linalg-consumer-ops"

FRAGMENT = """\
%product = linalg.matmul ins(%a, %b : tensor<8x8xf32>, tensor<8x8xf32>) outs(%c : tensor<8x8xf32>) -> tensor<8x8xf32>
%raised = math.exp %product : tensor<8x8xf32>
"""


def section(title, body):
    return f"// -----// IR Dump After {title} //----- //\n{body}\n"


def with_weights(hex_digits):
    """A product with a constant, whose data is `hex_digits`: 2,048 of them to a row."""
    rows = len(hex_digits) // 2048
    weights, result = f"tensor<{rows}x256xf32>", f"tensor<{rows}x8xf32>"
    return f"""\
func.func @f(%a: tensor<256x8xf32>, %c: {result}) -> {result} {{
  %weights = arith.constant dense<"0x{hex_digits}"> : {weights}
  %product = linalg.matmul ins(%weights, %a : {weights}, tensor<256x8xf32>) outs(%c : {result}) -> {result}
  return %product : {result}
}}
"""
