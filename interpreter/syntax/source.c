#include "interpreter/syntax/source.h"
#include "base/text.h"
#include <strings.h>

#define EXCERPT_REACH 80 /* bytes shown on each side of the caret */

bt_cursor bt_cursor_start(bt_span source) {
  bt_span text = source.length ? bt_without_bom(source) : bt_span_of("");
  return (bt_cursor){text.bytes, text.bytes + text.length, text.bytes, 1};
}

bool bt_cursor_take(bt_cursor *cursor, const char *text) {
  size_t length = 0;
  for (; text[length]; length++)
    if (bt_cursor_peek(cursor, length) != (unsigned char)text[length]) return false;
  cursor->next += length;
  return true;
}

static bool is_line_break(int byte) { return byte == '\n' || byte == '\r'; }

bool bt_cursor_take_line_break(bt_cursor *cursor) {
  int first = bt_cursor_peek(cursor, 0), second = bt_cursor_peek(cursor, 1);
  if (!is_line_break(first)) return false;
  cursor->next += is_line_break(second) && second != first ? 2 : 1;
  cursor->line_start = cursor->next;
  cursor->line++;
  return true;
}

void bt_cursor_skip_to_line_end(bt_cursor *cursor) {
  while (cursor->next < cursor->end && !is_line_break(*cursor->next)) cursor->next++;
}

size_t bt_cursor_long_bracket(const bt_cursor *cursor, char bracket) {
  if (bt_cursor_peek(cursor, 0) != bracket) return 0;
  size_t length = 1;
  while (bt_cursor_peek(cursor, length) == '=') length++;
  return bt_cursor_peek(cursor, length) == bracket ? length + 1 : 0;
}

bool bt_cursor_skip_long_text(bt_cursor *cursor) {
  size_t length = bt_cursor_long_bracket(cursor, '[');
  bt_cursor inside = *cursor;
  inside.next += length;
  while (bt_cursor_long_bracket(&inside, ']') != length) {
    if (inside.next == inside.end) return false;
    if (!bt_cursor_take_line_break(&inside)) inside.next++;
  }
  inside.next += length;
  *cursor = inside;
  return true;
}

static void skip_blanks(bt_cursor *cursor) {
  while (bt_cursor_take(cursor, " ") || bt_cursor_take(cursor, "\t")) continue;
}

/* If the line is a fence, moves to its end and gives its first word. */
static bool take_fence(bt_cursor *cursor, bt_span *word) {
  skip_blanks(cursor);
  if (!bt_cursor_take(cursor, "```")) return false;
  while (bt_cursor_take(cursor, "`")) continue;
  skip_blanks(cursor);
  *word = (bt_span){cursor->next, 0};
  while (bt_cursor_peek(cursor, word->length) > ' ') word->length++;
  bt_cursor_skip_to_line_end(cursor);
  return true;
}

/* A fence inside a long string or comment is text: a plan with a slip in it must not be mistaken for prose
 * round the code that it quotes. */
static void skip_prose_line(bt_cursor *cursor) {
  while (cursor->next < cursor->end && !is_line_break(*cursor->next)) {
    if (!bt_cursor_long_bracket(cursor, '['))
      cursor->next++;
    else if (!bt_cursor_skip_long_text(cursor))
      cursor->next = cursor->end;
  }
}

bool bt_cursor_find_fence(bt_cursor *cursor, const char *language) {
  bt_cursor scan = *cursor;
  bool in_other_block = false;
  do {
    bt_span word;
    if (take_fence(&scan, &word)) {
      if (!in_other_block && word.length == strlen(language) &&
          strncasecmp(word.bytes, language, word.length) == 0) {
        *cursor = scan;
        return true;
      }
      in_other_block = !in_other_block;
    } else if (in_other_block) {
      bt_cursor_skip_to_line_end(&scan);
    } else {
      skip_prose_line(&scan);
    }
  } while (bt_cursor_take_line_break(&scan));
  return false;
}

/* Tabs become spaces, so that the caret's line can be counted out. */
static void show(bt_buffer *out, const char *from, const char *to) {
  while (from < to) {
    const char *tab = memchr(from, '\t', (size_t)(to - from));
    bt_escape(out, (bt_span){from, (size_t)((tab ? tab : to) - from)}, false);
    if (!tab) return;
    bt_buffer_text(out, "  ");
    from = tab + 1;
  }
}

void bt_source_excerpt(bt_span source, bt_position at, bt_buffer *out) {
  bt_cursor cursor = bt_cursor_start(source);
  do bt_cursor_skip_to_line_end(&cursor);
  while (cursor.line < at.line && bt_cursor_take_line_break(&cursor));
  const char *start = cursor.line_start, *end = cursor.next;
  const char *caret = at.column > 0 && at.column - 1 < end - start ? start + at.column - 1 : end;
  const char *from = caret - start > EXCERPT_REACH ? caret - EXCERPT_REACH : start;
  const char *to = end - caret > EXCERPT_REACH ? caret + EXCERPT_REACH : end;
  while (from > start && from < caret && bt_utf8_continues(*from)) from++;
  while (to < end && to > caret && bt_utf8_continues(*to)) to--;

  size_t mark = out->length, width = 0;
  if (from > start) bt_buffer_text(out, "...");
  show(out, from, caret);
  for (size_t i = mark; i < out->length; i++)
    if (!bt_utf8_continues(out->bytes[i])) width++;
  show(out, caret, to);
  bt_buffer_format(out, "%s\n%*s^", to < end ? "..." : "", (int)width, "");
}
