/* A plan's text as people really have it: where the code starts, and how to show a place in it. */
#ifndef BT_INTERPRETER_SYNTAX_SOURCE_H
#define BT_INTERPRETER_SYNTAX_SOURCE_H

#include "interpreter/syntax/ast.h"

/* A place in a text. */
typedef struct {
  const char *next, *end, *line_start;
  int line;
} bt_cursor;

/* The start of `source`, past a byte-order mark. */
bt_cursor bt_cursor_start(bt_span source);

/* The byte `ahead` bytes on, or -1 past the end. */
static inline int bt_cursor_peek(const bt_cursor *cursor, size_t ahead) {
  return (size_t)(cursor->end - cursor->next) > ahead ? (unsigned char)cursor->next[ahead] : -1;
}
static inline bt_position bt_cursor_position(const bt_cursor *cursor) {
  return (bt_position){cursor->line, (int)(cursor->next - cursor->line_start) + 1};
}

/* Each moves past the thing if it is next, and says whether it was. A line break is LF, CR or both. */
bool bt_cursor_take(bt_cursor *cursor, const char *text);
bool bt_cursor_take_line_break(bt_cursor *cursor);
void bt_cursor_skip_to_line_end(bt_cursor *cursor);

/* The length of the long bracket, such as [==[ or ]], that is next; 0 if there is none. */
size_t bt_cursor_long_bracket(const bt_cursor *cursor, char bracket);
/* Moves from an opening long bracket past its closing one. False, without moving, if there is none. */
bool bt_cursor_skip_long_text(bt_cursor *cursor);

/* Moves to the end of the line that opens the next code block marked `language`, which may be "". */
bool bt_cursor_find_fence(bt_cursor *cursor, const char *language);

/* Appends the line at `at`, safe to display and cut if it is long, then a line with a caret. */
void bt_source_excerpt(bt_span source, bt_position at, bt_buffer *out);
#endif
