from tests.interpreter.harness import report
from tests.running.programs import LAYER_INPUTS, LAYERS

NAIVE_SOFTMAX = """!t = tensor<2x2xf32>
#same = affine_map<(i, j) -> (i, j)>
func.func @main(%a: !t, %ones: !t) -> !t {
  %zeros = arith.constant dense<0.0> : !t
  %e = math.exp %a : !t
  %sums = linalg.matmul ins(%e, %ones : !t, !t) outs(%zeros : !t) -> !t
  %r = linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel", "parallel"]} ins(%e, %sums : !t, !t) outs(%a : !t) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %one = arith.constant 1.0 : f32
    %whole = arith.divf %x, %one : f32 // Not this arith.divf,
    %share = arith.divf %whole, %y : f32
    linalg.yield %share : f32
  } -> !t
  return %r : !t
}
"""


def findings(text, *inputs):
    return [
        (each["line"], each["message"]) for each in report(text, action="find-nan", inputs=inputs)["findings"]
    ]


def test_the_op_its_dispatch_and_the_infinity():
    (nan_line, nan), (infinity_line, infinity) = findings(NAIVE_SOFTMAX, "2x2xf32=0 0 100 0", "2x2xf32=1")
    assert (nan_line, infinity_line) == (11, 5)
    assert "`linalg.generic` of main_dispatch_1_matmul_2x2x2_f32: 1 of 4 element(s), from [1, 0]" in nan
    assert nan.endswith("`arith.divf` of inf and inf makes it")
    assert "feeds it first appears in `math.exp` of main_dispatch_0_elementwise" in infinity


def test_a_nan_that_no_infinity_feeds():
    ((line, message),) = findings(LAYERS, "2x2xf32=1 2 -3 4", LAYER_INPUTS[1])
    assert (line, message.endswith("`math.log` of -3.0 makes it")) == (8, True)


def test_a_nan_inside_a_matmul():
    nan, infinity = findings(LAYERS, "2x2xf32=inf -inf 1 1", "2x2xf32=1")
    assert (nan[0], nan[1].endswith("`arith.addf` of inf and -inf makes it")) == (6, True)
    assert infinity == (None, "the infinity that feeds it is in input 0")


def test_a_nan_in_an_input():
    assert findings(LAYERS, "2x2xf32=1", "2x2xf32=nan") == [(None, "input 1 already holds a NaN")]


def test_no_nan_but_an_infinity():
    found = report(LAYERS, action="find-nan", inputs=["2x2xf32=0", "2x2xf32=1"])
    assert (found["status"], found["conclusion"], found["notes"][0]["line"]) == (
        "passed",
        "no NaN appears",
        8,
    )


def test_a_constant_nan_counts_once_it_is_chosen():
    text = """func.func @main(%pick: tensor<2xi1>, %a: tensor<2xf32>) -> tensor<2xf32> {
      %nan = arith.constant 0x7FC00000 : f32
      %nans = tensor.splat %nan : tensor<2xf32>
      %r = arith.select %pick, %nans, %a : tensor<2xi1>, tensor<2xf32>
      return %r : tensor<2xf32>
    }"""
    assert findings(text, "2xi1=0 0") == []
    assert findings(text, "2xi1=0 1")[0][0] == 4
