#include "tools/content/flowed.h"

#include "base/text.h"

typedef struct {
  size_t depth; /* of quoting */
  bt_span text;
} sent_line;

static bool ends_in(bt_span text, char last) {
  return text.length > 0 && text.bytes[text.length - 1] == last;
}

static sent_line take_line(bt_span *rest) {
  sent_line line = {.text = bt_take_until(rest, "\n")};
  if (ends_in(line.text, '\r')) line.text.length--;
  while (line.depth < line.text.length && line.text.bytes[line.depth] == '>') line.depth++;
  bt_span_skip(&line.text, line.depth);
  /* A sender may put a space before any line, and must before one that starts with a space or a ">". */
  if (line.text.length > 0 && line.text.bytes[0] == ' ') bt_span_skip(&line.text, 1);
  return line;
}

static void add_quote_marks(sent_line line, bt_buffer *out) {
  for (size_t i = 0; i < line.depth; i++) bt_buffer_char(out, '>');
  if (line.depth > 0 && line.text.length > 0) bt_buffer_char(out, ' ');
}

void bt_flowed_unwrap(bt_span text, bool delete_space, bt_buffer *out) {
  bool runs_on = false; /* the last line's paragraph may go on */
  for (size_t depth = 0; text.length > 0;) {
    sent_line line = take_line(&text);
    bool starts_signature = bt_span_is(line.text, "-- ");
    bool is_joined = runs_on && line.depth == depth && !starts_signature;
    if (runs_on && !is_joined) bt_buffer_char(out, '\n');
    if (!is_joined) add_quote_marks(line, out);
    depth = line.depth;
    runs_on = ends_in(line.text, ' ') && !starts_signature;
    if (runs_on && delete_space) line.text.length--;
    bt_buffer_add(out, line.text.bytes, line.text.length);
    if (!runs_on) bt_buffer_char(out, '\n');
  }
}
