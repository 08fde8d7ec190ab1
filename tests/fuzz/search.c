/* The first line is looked for in the rest, as text and as a pattern. Each line is found at most once, in
 * order, and under its own number. A pattern finds just the lines that PCRE2 does when it is given every one.
 */
#include "base/regex.h"
#include "base/text.h"
#include "tools/builtin/matching/line_matcher.h"

typedef struct {
  bt_span text;
  const bt_regex *pattern; /* NULL for exact text */
  size_t at, number;       /* of the first line that has not been accounted for */
} progress;

/* Moves past one line, which must match if and only if it was found. */
static bt_span account_for_line(progress *so_far, bool was_found) {
  BT_AUTO(bt_regex_scratch_free) bt_regex_scratch scratch = {0};
  if (so_far->at >= so_far->text.length) abort();
  bt_span line = bt_line_around(so_far->text, so_far->at), match;
  so_far->at += line.length + 1;
  so_far->number++;
  line.length -= line.length > 0 && line.bytes[line.length - 1] == '\r';
  bool is_known = so_far->pattern && bt_succeeded(bt_regex_find(so_far->pattern, &scratch, line, &match));
  if (is_known && was_found != (match.bytes != NULL)) abort();
  return line;
}

static bt_status check_line(void *context, size_t number, bt_span line) {
  progress *so_far = context;
  while (so_far->number < number) account_for_line(so_far, false);
  if (so_far->number != number) abort();
  bt_span own = account_for_line(so_far, true);
  if (own.bytes != line.bytes || own.length != line.length) abort();
  return BT_OK;
}

static void check_search(bt_matcher_options options, bt_span text) {
  BT_AUTO(bt_regex_free_at) bt_regex *pattern = NULL;
  unsigned flags = BT_REGEX_LINES | BT_REGEX_FAST | (options.ignore_case ? BT_REGEX_CASELESS : 0);
  if (options.is_pattern && !bt_succeeded(bt_regex_new(options.wanted, flags, &pattern))) return;
  bt_line_matcher *matcher;
  progress so_far = {text, pattern, .number = 1};
  bool is_made = bt_succeeded(bt_line_matcher_new(options, &matcher));
  if (pattern && !is_made) abort();
  if (is_made && bt_succeeded(bt_match_lines(matcher, text, check_line, &so_far)))
    while (so_far.at < text.length) account_for_line(&so_far, false);
  bt_line_matcher_free(matcher);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  bt_span all = {(const char *)data, size};
  const char *feed = size ? memchr(data, '\n', size) : NULL;
  if (!feed || feed == all.bytes || !bt_utf8_valid(all)) return 0;
  bt_span wanted = {all.bytes, (size_t)(feed - all.bytes)}, text = {feed + 1, size - wanted.length - 1};
  for (int is_pattern = 0; is_pattern <= 1; is_pattern++)
    check_search((bt_matcher_options){.wanted = wanted, .is_pattern = is_pattern, .ignore_case = size % 2},
                 text);
  return 0;
}
