; A region's arguments are often written in its op's header, so they are scoped with the op around them.
; An op with results is no scope of its own, or it would hide those results.

[
  (source_file)
  (region)
  (operation !results (region))
] @local.scope

(results (value) @local.definition)
(block_label (value) @local.definition)
(block_label name: (block_name) @local.definition)
(alias_definition name: (_) @local.definition)

; `%counter = %start` and `iter_args(%sum = %zero)`.
(operation (value) @local.definition . "=")

; A function's `%name: type`.
((operation name: (op_name) @_name (value) @local.definition . ":")
  (#match? @_name "func$"))

[
  (value)
  (block_name)
  (attribute_name)
  (type_name)
] @local.reference
