"""The elements that compile-time evaluation gives, against values worked out by hand."""

import pytest

from dispatchlens.dialects import arith
from dispatchlens.ir.attributes import Elements
from tests.conformance.judge import plan_of

PROGRAM = """
!t = tensor<2x2xi32>
func.func @f(%a: !t) -> !t {
  %c = arith.constant dense<[[1, -2], [3, -4]]> : !t
  %row = arith.constant dense<[[7, 8]]> : tensor<1x2xi32>
  %ones = arith.constant dense<1> : !t
  OPS
  %known = math.absi %x : !t
  %r = arith.addi %a, %known : !t
  return %r : !t
}"""
CASES = {
    "%x = linalg.transpose ins(%c : !t) outs(%ones : !t) permutation = [1, 0]": "1, 3, 2, 4",
    "%x = linalg.matmul ins(%c, %c : !t, !t) outs(%ones : !t) -> !t": "4, 7, 8, 11",
    "%x = tensor.insert_slice %row into %c[1, 0] [1, 2] [1, 1] : tensor<1x2xi32> into !t": "1, 2, 7, 8",
    """%last = tensor.extract_slice %c[1, 0] [1, 2] [1, 1] : !t to tensor<1x2xi32>
    %x = tensor.concat dim(0) %row, %last : (tensor<1x2xi32>, tensor<1x2xi32>) -> !t""": "7, 8, 3, 4",
}


@pytest.mark.parametrize("ops", CASES, ids=["transpose", "matmul", "insert", "concat"])
def test_a_small_result_is_copied_into_the_kernel(ops):
    (dispatch,) = plan_of(PROGRAM.replace("OPS", ops)).dispatches
    constants = [op.attrs.get("value") for op in dispatch.kernel.function.walk() if op.kind is arith.CONSTANT]
    (literal,) = [each.literal for each in constants if isinstance(each, Elements)]
    assert literal.replace("[", "").replace("]", "") == CASES[ops]
