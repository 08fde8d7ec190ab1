/* The first line is looked for in the rest, as text and as a pattern. Each line is found at most once, in
 * order, and under its own number. */
#include "base/text.h"
#include "tools/builtin/line_matcher.h"

typedef struct {
  bt_span text;
  size_t last;
} progress;

static bt_status check_line(void *context, size_t number, bt_span line) {
  progress *so_far = context;
  size_t own = 1;
  for (const char *at = so_far->text.bytes; at < line.bytes; at++) own += *at == '\n';
  if (number != own || number <= so_far->last || memchr(line.bytes, '\n', line.length)) abort();
  so_far->last = number;
  return BT_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  bt_span all = {(const char *)data, size};
  const char *feed = size ? memchr(data, '\n', size) : NULL;
  if (!feed || feed == all.bytes || !bt_utf8_valid(all)) return 0;
  bt_span wanted = {all.bytes, (size_t)(feed - all.bytes)}, text = {feed + 1, size - wanted.length - 1};
  for (int is_pattern = 0; is_pattern <= 1; is_pattern++) {
    bt_line_matcher *matcher;
    bt_matcher_options options = {.wanted = wanted, .is_pattern = is_pattern, .ignore_case = size % 2};
    if (bt_succeeded(bt_line_matcher_new(options, &matcher)))
      bt_status_free(bt_match_lines(matcher, text, check_line, &(progress){text, 0}));
    bt_line_matcher_free(matcher);
  }
  return 0;
}
