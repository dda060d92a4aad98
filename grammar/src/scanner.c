// MLIR has no statement separator, and `{` opens regions and dictionaries alike. This scanner looks
// ahead to tell them apart. It keeps no state, so any unchanged op can be reused after an edit.

#include "tree_sitter/parser.h"

#include <string.h>

enum Token {
  END,
  END_WITHOUT_NAME,
  UNCLOSED_DICTIONARY,
  UNCLOSED_REGION,
  RESULTS_AHEAD,
  REGION_OPEN,
  FILE_METADATA,
};

// How sure we are that a statement starts here. A name alone could also be a dictionary key.
typedef enum { NO_START, NAME_BEFORE_BRACE, NAME_START, CERTAIN_START } Start;

static void advance(TSLexer *lexer) { lexer->advance(lexer, false); }

static bool accept(TSLexer *lexer, int32_t c) {
  if (lexer->lookahead != c) return false;
  advance(lexer);
  return true;
}

static bool is_digit(int32_t c) { return c >= '0' && c <= '9'; }
static bool is_letter(int32_t c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
static bool is_word(int32_t c) { return is_letter(c) || is_digit(c) || c == '$' || c == '.'; }
static bool is_alias_sigil(int32_t c) { return c == '#' || c == '!'; }
static bool is_line_end(int32_t c) { return c == '\n' || c == '\r'; }
static bool is_space(int32_t c) { return c == ' ' || (c >= '\t' && c <= '\r') || c == 0xFEFF; }

static void pass_blanks(TSLexer *lexer) {
  while (lexer->lookahead == ' ' || lexer->lookahead == '\t') advance(lexer);
}

// Passes white space and comments, and says whether a line ended among them.
static bool pass_trivia(TSLexer *lexer) {
  bool line_ended = false;
  for (;;) {
    if (is_space(lexer->lookahead)) {
      line_ended |= is_line_end(lexer->lookahead);
      advance(lexer);
    } else if (accept(lexer, '/')) {
      if (lexer->lookahead != '/') return false;
      while (!lexer->eof(lexer) && !is_line_end(lexer->lookahead)) advance(lexer);
    } else {
      return line_ended;
    }
  }
}

static bool pass_suffix(TSLexer *lexer) {
  bool any = false;
  for (; is_word(lexer->lookahead) || lexer->lookahead == '-'; any = true) advance(lexer);
  return any;
}

// Passes `%a, %b:2 =`.
static bool pass_results(TSLexer *lexer) {
  do {
    while (is_space(lexer->lookahead)) advance(lexer);
    if (!accept(lexer, '%') || !pass_suffix(lexer)) return false;
    pass_blanks(lexer);
    if (accept(lexer, ':')) {
      pass_blanks(lexer);
      if (!is_digit(lexer->lookahead)) return false;
      while (is_digit(lexer->lookahead)) advance(lexer);
    }
    while (is_space(lexer->lookahead)) advance(lexer);
  } while (accept(lexer, ','));
  return accept(lexer, '=');
}

// A successor such as `^bb1(%x : i32)` lacks the final colon.
static bool pass_block_label(TSLexer *lexer) {
  advance(lexer);
  pass_suffix(lexer);
  pass_blanks(lexer);
  for (unsigned depth = accept(lexer, '('); depth > 0; advance(lexer)) {
    if (lexer->eof(lexer) || lexer->lookahead == '^') return false;
    depth += (lexer->lookahead == '(') - (lexer->lookahead == ')');
  }
  pass_blanks(lexer);
  return lexer->lookahead == ':';
}

static bool pass_op_name(TSLexer *lexer) {
  static const char *const UNDOTTED[] = {"return", "module", "call", "call_indirect", "func", "br", "cond_br"};
  char word[16] = {0};
  bool dotted = false;
  for (size_t length = 0; is_word(lexer->lookahead); advance(lexer)) {
    dotted |= lexer->lookahead == '.';
    if (length + 1 < sizeof word) word[length++] = (char)lexer->lookahead;
  }
  for (size_t i = 0; !dotted && i < sizeof UNDOTTED / sizeof *UNDOTTED; i++) {
    if (strcmp(word, UNDOTTED[i]) == 0) return true;
  }
  return dotted;
}

static Start classify_start(TSLexer *lexer) {
  int32_t first = lexer->lookahead;
  if (first == '%') {
    if (!pass_results(lexer)) return NO_START;
    pass_blanks(lexer);
    // `%carried = %initial` continues a loop's header.
    return lexer->lookahead == '%' || is_digit(lexer->lookahead) ? NO_START : CERTAIN_START;
  }
  if (first == '^') return pass_block_label(lexer) ? CERTAIN_START : NO_START;
  if (is_alias_sigil(first)) {
    advance(lexer);
    pass_suffix(lexer);
    pass_blanks(lexer);
    return accept(lexer, '=') && lexer->lookahead != '>' ? CERTAIN_START : NO_START;
  }
  if (accept(lexer, '"')) {
    while (is_word(lexer->lookahead)) advance(lexer);
    if (!accept(lexer, '"')) return NO_START;
    pass_blanks(lexer);
    return lexer->lookahead == '(' ? CERTAIN_START : NO_START;
  }
  if (!is_letter(first) || !pass_op_name(lexer)) return NO_START;
  pass_trivia(lexer);
  if (lexer->lookahead == '=' || lexer->lookahead == ',') return NO_START;
  return lexer->lookahead == '}' ? NAME_BEFORE_BRACE : NAME_START;
}

// Decides on the text after a `{`.
static bool opens_region(TSLexer *lexer) {
  bool line_ended = pass_trivia(lexer);
  int32_t first = lexer->lookahead;
  if (first == '^' || first == '#') return true;  // No dictionary key starts so.
  if (line_ended && (first == '%' || first == '}' || lexer->eof(lexer))) return true;
  Start start = classify_start(lexer);
  if (start == NO_START && line_ended && is_letter(first)) {
    // A half-typed first op must not turn a whole function into a dictionary.
    pass_trivia(lexer);
    return lexer->lookahead != '=' && lexer->lookahead != ',' && lexer->lookahead != '}';
  }
  return start >= (line_ended ? NAME_BEFORE_BRACE : NAME_START);
}

// Passes the rest of `{-# ... #-}`.
static void pass_file_metadata(TSLexer *lexer) {
  while (!lexer->eof(lexer)) {
    if (!accept(lexer, '#')) {
      advance(lexer);
    } else if (accept(lexer, '-') && accept(lexer, '}')) {
      return;
    }
  }
}

static bool emit(TSLexer *lexer, enum Token token) {
  lexer->result_symbol = token;
  return true;
}

static bool scan_statement_start(TSLexer *lexer, const bool *valid) {
  while (is_space(lexer->lookahead)) lexer->advance(lexer, true);
  lexer->mark_end(lexer);
  if (lexer->eof(lexer)) return valid[UNCLOSED_REGION] && emit(lexer, UNCLOSED_REGION);
  if (lexer->lookahead == '%') return pass_results(lexer) && emit(lexer, RESULTS_AHEAD);
  if (!accept(lexer, '{')) return false;
  if (valid[FILE_METADATA] && accept(lexer, '-') && accept(lexer, '#')) {
    pass_file_metadata(lexer);
    lexer->mark_end(lexer);
    return emit(lexer, FILE_METADATA);
  }
  lexer->mark_end(lexer);
  return opens_region(lexer) && emit(lexer, REGION_OPEN);
}

static bool scan_inside_dictionary(TSLexer *lexer) {
  bool line_ended = false, is_indented = false;
  for (; is_space(lexer->lookahead); advance(lexer)) {
    is_indented = !is_line_end(lexer->lookahead);
    line_ended |= !is_indented;
  }
  line_ended |= pass_trivia(lexer);
  // Some attributes hold entries such as `#target = [...]`, which only their indentation tells from aliases.
  if (is_indented && is_alias_sigil(lexer->lookahead)) return false;
  bool left = lexer->eof(lexer) || lexer->lookahead == '^' ||
              (line_ended && classify_start(lexer) >= NAME_START);
  if (!left && accept(lexer, '{')) {
    pass_trivia(lexer);
    left = !is_alias_sigil(lexer->lookahead) && classify_start(lexer) == CERTAIN_START;
  }
  return left && emit(lexer, UNCLOSED_DICTIONARY);
}

static bool scan_inside_statement(TSLexer *lexer, enum Token end) {
  bool line_ended = false;
  for (; is_space(lexer->lookahead); lexer->advance(lexer, true)) line_ended |= is_line_end(lexer->lookahead);
  bool after_comment = lexer->lookahead == '/';
  if (after_comment) line_ended = pass_trivia(lexer);
  if (lexer->eof(lexer) || lexer->lookahead == '}') return emit(lexer, end);
  if (accept(lexer, '{')) {
    if (accept(lexer, '-')) return lexer->lookahead == '#' && emit(lexer, end);
    if (after_comment) return false;
    lexer->mark_end(lexer);
    return opens_region(lexer) && emit(lexer, REGION_OPEN);
  }
  if (!line_ended || (end == END_WITHOUT_NAME && lexer->lookahead == '"')) return false;
  return classify_start(lexer) >= (end == END ? NAME_BEFORE_BRACE : CERTAIN_START) && emit(lexer, end);
}

bool tree_sitter_mlir_external_scanner_scan(void *payload, TSLexer *lexer, const bool *valid) {
  (void)payload;
  if (valid[END] && valid[RESULTS_AHEAD]) return false;  // Error recovery offers every token.
  if (valid[RESULTS_AHEAD]) return scan_statement_start(lexer, valid);
  lexer->mark_end(lexer);
  if (valid[UNCLOSED_DICTIONARY]) return scan_inside_dictionary(lexer);
  return scan_inside_statement(lexer, valid[END] ? END : END_WITHOUT_NAME);
}

void *tree_sitter_mlir_external_scanner_create(void) { return NULL; }
void tree_sitter_mlir_external_scanner_destroy(void *payload) { (void)payload; }

unsigned tree_sitter_mlir_external_scanner_serialize(void *payload, char *buffer) {
  (void)payload, (void)buffer;
  return 0;
}

void tree_sitter_mlir_external_scanner_deserialize(void *payload, const char *buffer, unsigned length) {
  (void)payload, (void)buffer, (void)length;
}
