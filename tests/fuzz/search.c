/* The first line is looked for in the rest, as text and as a pattern. Each line is found at most once, in
 * order, and under its own number. Every match of a pattern holds the pattern's fixed text. */
#include "base/regex.h"
#include "base/text.h"
#include "tools/builtin/fixed_text.h"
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

static void check_fixed_text(bt_span pattern, bt_span text) {
  BT_AUTO_BUFFER bt_buffer fixed = {0};
  BT_AUTO(bt_regex_scratch_free) bt_regex_scratch scratch = {0};
  bt_regex *regex;
  bt_span match;
  size_t digits;
  if (!bt_succeeded(bt_regex_new(pattern, BT_REGEX_LINES, &regex))) return;
  if (!bt_succeeded(bt_fixed_text_of(pattern, &fixed, &digits))) abort();
  bool matches = bt_succeeded(bt_regex_find(regex, &scratch, text, &match)) && match.bytes;
  if (matches && fixed.length > 0 && !memmem(match.bytes, match.length, fixed.bytes, fixed.length)) abort();
  if (matches && match.length < digits) abort();
  bt_regex_free(regex);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  bt_span all = {(const char *)data, size};
  const char *feed = size ? memchr(data, '\n', size) : NULL;
  if (!feed || feed == all.bytes || !bt_utf8_valid(all)) return 0;
  bt_span wanted = {all.bytes, (size_t)(feed - all.bytes)}, text = {feed + 1, size - wanted.length - 1};
  check_fixed_text(wanted, text);
  for (int is_pattern = 0; is_pattern <= 1; is_pattern++) {
    bt_line_matcher *matcher;
    bt_matcher_options options = {.wanted = wanted, .is_pattern = is_pattern, .ignore_case = size % 2};
    if (bt_succeeded(bt_line_matcher_new(options, &matcher)))
      bt_status_free(bt_match_lines(matcher, text, check_line, &(progress){text, 0}));
    bt_line_matcher_free(matcher);
  }
  return 0;
}
