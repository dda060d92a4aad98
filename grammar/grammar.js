/**
 * @file A coarse grammar for MLIR.
 *
 * Every dialect may invent its own syntax, so the grammar knows only what all ops share: results, a
 * name, a run of tokens, and regions. Round, square and angle brackets do not nest, and any text
 * parses, so a slip cannot reach past its op. src/scanner.c decides where ops and regions begin.
 */

/// <reference types="tree-sitter-cli/dsl" />

const SUFFIX = /[A-Za-z0-9_$.\-]+/;
const IDENTIFIER = /[A-Za-z_][A-Za-z0-9_$.]*/;
const STRING = /"([^"\\\r\n]|\\[^\r\n])*"/;

export default grammar({
  name: 'mlir',

  externals: $ => [
    $._end, // Zero width: the next line starts a statement, or the region closes.
    $._end_without_name, // As `_end`, but an op name on the next line continues `%x =`.
    $._unclosed_dictionary,
    $._unclosed_region,
    $._results_ahead,
    $._region_open,
    $.file_metadata,
  ],

  extras: $ => [/[\s\uFEFF]/, $.comment],

  inline: $ => [$._statement, $._item, $._nameless_item, $._dictionary_item, $._plain_token],

  rules: {
    source_file: $ => repeat(choice($._statement, $.file_metadata, $.stray_brace)),

    _statement: $ => choice($.operation, $.block_label, $.alias_definition, $.malformed),

    operation: $ => seq(
      optional(field('results', $.results)),
      field('name', alias(choice($.identifier, $.string), $.op_name)),
      repeat($._item),
      $._end,
    ),

    results: $ => seq($._results_ahead, $._result, repeat(seq(',', $._result)), '='),
    _result: $ => seq($.value, optional(seq(':', $.number))),

    block_label: $ => seq(field('name', $.block_name), repeat($._item), $._end),

    alias_definition: $ => seq(
      field('name', choice($.attribute_name, $.type_name)),
      repeat($._item),
      $._end,
    ),

    malformed: $ => choice(
      seq($.results, $._end_without_name),
      seq($.results, $._nameless_item, repeat($._item), $._end),
      seq(choice($._plain_token, $.dictionary, $.region), repeat($._item), $._end),
    ),

    stray_brace: _ => '}',

    region: $ => seq(
      alias($._region_open, '{'),
      repeat($._statement),
      choice('}', $._unclosed_region),
    ),

    // Also the `{%rows, %columns}` after a type with dynamic sizes.
    dictionary: $ => seq('{', repeat($._dictionary_item), choice('}', $._unclosed_dictionary)),

    _item: $ => choice($._nameless_item, $.identifier, $.string),

    _nameless_item: $ => choice(
      $._plain_token, $.attribute_name, $.type_name, $.block_name, $.dictionary, $.region,
    ),

    _dictionary_item: $ => choice(
      $._plain_token, $.attribute_name, $.type_name, $.identifier, $.string, $.dictionary,
    ),

    _plain_token: $ => choice(
      $.value, $.symbol, $.number, $.scalar_type, $.shaped_type, $.affine_map, $.data,
      '(', ')', '[', ']', '<', '>', ',', ':', '=', '->', $._other,
    ),

    value: _ => token(seq('%', SUFFIX, optional(/#[0-9]+/))),
    block_name: _ => token(seq('^', SUFFIX)),
    attribute_name: _ => token(seq('#', SUFFIX)),
    type_name: _ => token(seq('!', SUFFIX)),
    symbol: _ => token(seq('@', choice(SUFFIX, STRING))),
    string: _ => STRING,
    number: _ => /-?(0x[0-9A-Fa-f]+|[0-9]+(\.[0-9]*([eE][+-]?[0-9]+)?)?)/,
    scalar_type: _ => /index|[su]?i[0-9]+|(bf|tf|f)[0-9]+(E[0-9]M[0-9][A-Z0-9]*)?/,
    identifier: _ => IDENTIFIER,

    // These make up most of a model's text, so each is one token. A type with nested brackets or
    // an alias inside falls back to its parts.
    shaped_type: _ => /(tensor|memref|vector)<[A-Za-z0-9?*]*>/,
    affine_map: _ => /affine_map<[^<>{}\r\n]*->[^<>{}\r\n]*>/,
    data: _ => /dense(_resource)?<[^<>{}%]*>/,

    comment: _ => /\/\/[^\r\n]*/,
    _other: _ => token(prec(-1, /[^\s\uFEFF{}]/)),
  },
});
