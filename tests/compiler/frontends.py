"""A matmul on line 2 and an elementwise op on line 3, in each frontend's dialect."""

import sys

_T = "!torch.vtensor<[8,8],f32>"
_M = "tensor<8x8xf32>"
_B = "tensor<1x8x8xf32>"

TORCH = f"""\
func.func @main(%a: {_T}) -> {_T} {{
  %product = torch.aten.mm %a, %a : {_T}, {_T} -> {_T}
  %result = torch.aten.tanh %product : {_T} -> {_T}
  return %result : {_T}
}}
"""
ONNX = f"""\
func.func @main(%a: {_T}) -> {_T} attributes {{torch.onnx_meta.ir_version = 8 : si64, torch.onnx_meta.opset_version = 17 : si64}} {{
  %product = torch.operator "onnx.MatMul"(%a, %a) : ({_T}, {_T}) -> {_T}
  %result = torch.operator "onnx.Tanh"(%product) : ({_T}) -> {_T}
  return %result : {_T}
}}
"""
STABLEHLO = f"""\
func.func @main(%a: {_M}) -> {_M} {{
  %product = stablehlo.dot %a, %a : ({_M}, {_M}) -> {_M}
  %result = stablehlo.tanh %product : {_M}
  return %result : {_M}
}}
"""
LOCATED = f"""\
func.func @main(%a: {_M} loc("a(")) -> {_M} {{ // loc(
  %product = stablehlo.dot %a, %a : ({_M}, {_M}) -> {_M} loc(#there)
  %result = stablehlo.tanh %product : {_M} loc(callsite("m.py":4:1 at "jit(f)"("m.py":1:1)))
  return %result : {_M}
}} loc(unknown)
#there = loc("<stdin>":4:3)
"""
TOSA = f"""\
func.func @main(%a: {_B}) -> {_B} {{ %z = "tosa.const"() <{{values = dense<0.0> : tensor<1xf32>}}> : () -> tensor<1xf32>
  %product = tosa.matmul %a, %a, %z, %z : ({_B}, {_B}, tensor<1xf32>, tensor<1xf32>) -> {_B}
  %result = tosa.tanh %product : ({_B}) -> {_B}
  return %result : {_B}
}}
"""


def fake_compiler(folder, body):
    """A program that stands in for iree-compile. `body` is Python."""
    path = folder / "iree-compile"
    path.write_text(f"#!{sys.executable}\nimport os, sys, time\n{body}\n")
    path.chmod(0o755)
    return str(path)
