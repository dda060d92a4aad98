"""The tensor dialect."""

from typing import Final

from dispatchlens.dialects.common import RETURN_SYNTAX
from dispatchlens.ir.kind import PURE, SCALAR_BODY, TERMINATOR, define
from dispatchlens.syntax.format import Format

WINDOW_OPERANDS: Final = "offsets*:index sizes*:index strides*:index"
_WINDOW: Final = "mixed(offsets) mixed(sizes) mixed(strides) attrs()"
_CAST: Final = Format("source", "dest", "$source attrs() : type(source) to type(dest)")
_INSERTION: Final = f"$source into $dest {_WINDOW} : type(source) into type(dest)"

EMPTY: Final = define(
    "tensor.empty",
    "A tensor that has a shape but no defined contents.",
    Format("sizes*:index", "result", "( $sizes ) attrs() : type(result)"),
    PURE,
)
DIM: Final = define(
    "tensor.dim",
    "The size of one dimension.",
    Format("source index:index", "result:index", "attrs() $source , $index : type(source)"),
    PURE,
)
RANK: Final = define(
    "tensor.rank",
    "The number of dimensions.",
    Format("tensor", "result:index", "$tensor attrs() : type(tensor)"),
    PURE,
)
CAST: Final = define("tensor.cast", "The same tensor, with sizes made static or dynamic.", _CAST, PURE)
BITCAST: Final = define("tensor.bitcast", "The same bits, read as another element type.", _CAST, PURE)
EXTRACT: Final = define(
    "tensor.extract",
    "Reads one element.",
    Format("tensor indices*:index", "result:element(tensor)", "$tensor [ $indices ] attrs() : type(tensor)"),
    PURE,
)
INSERT: Final = define(
    "tensor.insert",
    "A copy of a tensor with one element replaced.",
    Format(
        "scalar:element(dest) dest indices*:index",
        "result:=dest",
        "$scalar into $dest [ $indices ] attrs() : type(dest)",
    ),
    PURE,
)
FROM_ELEMENTS: Final = define(
    "tensor.from_elements",
    "A tensor built from scalars.",
    Format("elements*:element(result)", "result", "$elements attrs() : type(result)"),
    PURE,
)
SPLAT: Final = define(
    "tensor.splat",
    "A tensor with one value everywhere.",
    Format("input:element(result) sizes*:index", "result", "$input [[ [ $sizes ] ]] attrs() : type(result)"),
    PURE,
)
EXPAND_SHAPE: Final = define(
    "tensor.expand_shape",
    "Splits dimensions. No data moves.",
    Format(
        "src output_shape*:index",
        "result",
        "$src groups(reassociation) output_shape mixed(output_shape) attrs() : type(src) into type(result)",
    ),
    PURE,
)
COLLAPSE_SHAPE: Final = define(
    "tensor.collapse_shape",
    "Merges neighbouring dimensions. No data moves.",
    Format("src", "result", "$src groups(reassociation) attrs() : type(src) into type(result)"),
    PURE,
)
RESHAPE: Final = define(
    "tensor.reshape",
    "The same elements, in a shape given by a tensor.",
    Format("source shape", "result", "$source ( $shape ) attrs() : signature(source,shape,result)"),
    PURE,
)
EXTRACT_SLICE: Final = define(
    "tensor.extract_slice",
    "A window of a tensor, by offsets, sizes and strides.",
    Format(f"source {WINDOW_OPERANDS}", "result", f"$source {_WINDOW} : type(source) to type(result)"),
    PURE,
)
INSERT_SLICE: Final = define(
    "tensor.insert_slice",
    "A copy of a tensor with a window replaced.",
    Format(f"source dest {WINDOW_OPERANDS}", "result:=dest", _INSERTION),
    PURE,
)
PARALLEL_INSERT_SLICE: Final = define(
    "tensor.parallel_insert_slice",
    "One iteration's part of a parallel loop's result.",
    Format(f"source dest {WINDOW_OPERANDS}", "", _INSERTION),
)
CONCAT: Final = define(
    "tensor.concat",
    "Joins tensors along a dimension.",
    Format("inputs*", "result", "dim ( int(dim) ) $inputs attrs() : signature(inputs,result)"),
    PURE,
)
PAD: Final = define(
    "tensor.pad",
    "Surrounds a tensor with the value that its body yields.",
    Format(
        "source low*:index high*:index",
        "result",
        "$source flag(nofold) low mixed(low) high mixed(high)"
        " region() attrs() : type(source) to type(result)",
    ),
    PURE | SCALAR_BODY,
)
GENERATE: Final = define(
    "tensor.generate",
    "A tensor whose body computes each element from its indices.",
    Format("sizes*:index", "result", "$sizes region() attrs() : type(result)"),
    PURE | SCALAR_BODY,
)
GATHER: Final = define(
    "tensor.gather",
    "Reads slices at the given coordinates.",
    Format(
        "source indices",
        "result",
        "$source [ $indices ] gather_dims ( ints(gather_dims) ) flag(unique) attrs()"
        " : signature(source,indices,result)",
    ),
    PURE,
)
SCATTER: Final = define(
    "tensor.scatter",
    "Writes slices at the given coordinates.",
    Format(
        "source dest indices",
        "result",
        "$source into $dest [ $indices ] scatter_dims ( ints(scatter_dims) ) flag(unique) attrs()"
        " : signature(source,dest,indices,result)",
    ),
    PURE,
)
YIELD: Final = define("tensor.yield", "The value of one element.", RETURN_SYNTAX, TERMINATOR)
