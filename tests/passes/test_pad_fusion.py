"""The three flags that keep a pad from becoming a fill and a copy."""

from tests.passes.rewrites import check_rewrite

INTO = "--iree-dispatch-creation-enable-fuse-padding-into-linalg-"

PLAIN = """
  %e = math.exp %x : !x
  // ^^^ {}"""
RESHAPED = """
  %wide = math.exp %y : !y
  // ^^^ {}
  %e = tensor.collapse_shape %wide [[0], [1], [2], [3, 4]] : !y into !x"""


def padded_convolution(producer, pad, convolution):
    return f"""
!x = tensor<2x6x6x4xf32>
!y = tensor<2x6x6x2x2xf32>
!padded = tensor<2x8x8x4xf32>
!w = tensor<3x3x4x4xf32>
func.func @f(%x: !x, %y: !y, %w: !w, %acc: !x) -> !x {{{producer}
  %zero = arith.constant 0.0 : f32
  %p = tensor.pad %e low[0, 1, 1, 0] high[0, 1, 1, 0] {{
  // ^^^ {pad}
  ^bb0(%n: index, %i: index, %j: index, %c: index):
    tensor.yield %zero : f32
  }} : !x to !padded
  %r = linalg.conv_2d_nhwc_hwcf ins(%p, %w : !padded, !w) outs(%acc : !x) -> !x
  // ^^^ {convolution}
  return %r : !x
}}"""


def test_a_pad_joins_the_convolution_that_reads_it():
    first, second = "f_dispatch_0_elementwise_288_f32", "f_dispatch_1_conv_2x6x6x4x3x3x4_f32"
    check_rewrite(padded_convolution(PLAIN.format(first), second, second), INTO + "consumer-ops")


def test_a_pad_joins_its_producer():
    first, second = "f_dispatch_0_elementwise_2x6x6x4_f32", "f_dispatch_1_conv_2x6x6x4x3x3x4_f32"
    check_rewrite(padded_convolution(PLAIN.format(first), first, second), INTO + "producer-ops")


def test_a_pad_that_is_handled_natively_has_a_dispatch_of_its_own():
    producer = PLAIN.format("f_dispatch_0_elementwise_288_f32")
    text = padded_convolution(producer, "f_dispatch_1", "f_dispatch_2_conv_2x6x6x4x3x3x4_f32")
    check_rewrite(text, "--iree-flow-enable-pad-handling")


def test_a_pad_takes_the_shape_of_its_producer_and_so_parts_from_the_convolution():
    producer = RESHAPED.format("f_dispatch_0_elementwise_288_f32")
    text = padded_convolution(producer, "f_dispatch_1", "f_dispatch_2_conv_2x6x6x4x3x3x4_f32")
    check_rewrite(text, INTO + "consumer-ops")
