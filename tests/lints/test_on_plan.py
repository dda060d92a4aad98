"""Each case first asks iree-compile whether the cost is real."""

import re
import subprocess

from tests.lints.support import check_lints


def check(text, sign, count):
    command = ["iree-compile", "-", "--compile-to=flow"]
    flow = subprocess.run(command, input=text, text=True, capture_output=True, check=True).stdout
    assert len(re.findall(sign, flow)) == count
    return [each.message for each in check_lints(text, with_plan=True)]


def test_an_inner_concat_copies_each_piece():
    (message,) = check(
        """
!a = tensor<8x4xf32>
func.func @f(%a: !a, %b: !a) -> (tensor<8x8xf32>, tensor<16x4xf32>) {
  %wide = tensor.concat dim(1) %a, %b : (!a, !a) -> tensor<8x8xf32>  // ^ slow-memcpy
  %tall = tensor.concat dim(0) %a, %b : (!a, !a) -> tensor<16x4xf32>
  return %wide, %tall : tensor<8x8xf32>, tensor<16x4xf32>
}""",
        r"flow.dispatch @.*slow_memcpy",
        2,
    )
    assert "2 `slow_memcpy` launches, moving 256 B" in message


def test_pads_and_slices():
    messages = check(
        """
func.func @f(%a: tensor<8x4xf16>, %zero: f16) -> (tensor<8x6xf16>, tensor<8x2xf16>) {
  %padded = tensor.pad %a low[0, 1] high[0, 1] {  // ^ slow-memcpy
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f16
  } : tensor<8x4xf16> to tensor<8x6xf16>
  %half = tensor.extract_slice %a[0, 0] [8, 2] [1, 1] : tensor<8x4xf16> to tensor<8x2xf16>  // ^ slow-memcpy
  return %padded, %half : tensor<8x6xf16>, tensor<8x2xf16>
}""",
        r"flow.dispatch @.*slow_memcpy",
        2,
    )
    assert "64 B" in messages[0] and "32 B" in messages[1]


def test_a_broadcast_counts_if_it_is_stored_only_to_be_read():
    (message,) = check(
        """
!w = tensor<8x8xf32>
!t = tensor<8x8x8xf32>
func.func @f(%x: !t, %w: !w, %v: !w, %u: !w) -> (!t, !t, !t) {
  %e = tensor.empty() : !t
  %zero = arith.constant dense<0.0> : !t
  %copies = linalg.broadcast ins(%w : !w) outs(%e : !t) dimensions = [1]  // ^ materialized-broadcast
  %product = linalg.batch_matmul ins(%x, %copies : !t, !t) outs(%zero : !t) -> !t
  %returned = linalg.broadcast ins(%v : !w) outs(%e : !t) dimensions = [0]
  %fused = linalg.broadcast ins(%u : !w) outs(%e : !t) dimensions = [0]
  %sum = linalg.elementwise <add> ins(%x, %fused : !t, !t) outs(%e : !t) -> !t
  return %product, %returned, %sum : !t, !t, !t
}""",
        r"flow.dispatch @.*elementwise_broadcast",
        2,
    )
    assert "2 KiB" in message


def test_an_extract_counts_only_on_the_host():
    check(
        """
func.func @f(%a: tensor<4xf32>, %i: index) -> (f32, tensor<4xf32>) {
  %host = tensor.extract %a[%i] : tensor<4xf32>  // ^ host-readback
  %r = linalg.map ins(%a : tensor<4xf32>) outs(%a : tensor<4xf32>) (%in: f32, %out: f32) {
    %j = linalg.index 0 : index
    %k = arith.muli %j, %i : index
    %device = tensor.extract %a[%k] : tensor<4xf32>
    linalg.yield %device : f32
  }
  return %host, %r : f32, tensor<4xf32>
}""",
        "flow.tensor.load",
        1,
    )
