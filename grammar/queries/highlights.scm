; Of two patterns that match a node, the later one wins.

(identifier) @keyword
(op_name) @function
(value) @variable
(block_name) @label
(symbol) @module
(attribute_name) @attribute
(affine_map) @attribute
(string) @string
(number) @number
(data) @constant
(comment) @comment

[
  (scalar_type)
  (shaped_type)
] @type.builtin

(type_name) @type

((identifier) @type.builtin
  (#any-of? @type.builtin "tensor" "memref" "vector" "complex" "tuple"))

((identifier) @constant.builtin
  (#any-of? @constant.builtin "true" "false" "unit"))

(dictionary (identifier) @property . "=")

(block_label (value) @variable.parameter)

["(" ")" "[" "]" "{" "}" "<" ">"] @punctuation.bracket
["," ":"] @punctuation.delimiter
["=" "->"] @operator
