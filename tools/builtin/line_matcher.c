#include "tools/builtin/line_matcher.h"

#include "base/regex.h"
#include "tools/builtin/fixed_text.h"

/* Many lines are tried at once, which is faster. The deadline is checked between blocks. */
#define BLOCK_BYTES 16384
#define FEWEST_DIGITS 2    /* in a row, that are worth looking for first */
#define COUNTED_AT_ONCE 64 /* bytes */

struct bt_line_matcher {
  bt_regex *regex;
  bt_regex *fixed_text; /* or a row of digits, which every match of a pattern holds; or NULL */
  bt_matcher_options options;
  size_t block_bytes;
};

/* What runs over line ends from every start, or means something else in a block than in a line. */
static bool needs_single_lines(bt_span pattern) {
  static const char *const signs[] = {"[^",  "\\W", "\\D", "\\P", "\\A",   "\\z",
                                      "\\Z", "(?s", "(?!", "(?<", "\\s\\S"};
  for (size_t i = 0; i < BT_COUNT(signs); i++)
    if (memmem(pattern.bytes, pattern.length, signs[i], strlen(signs[i]))) return true;
  return false;
}

/* A letter or two is in too many lines to be worth looking for first. */
static bool is_too_common(const char *text) {
  return strlen(text) < 3 && strspn(text, "abcdefghijklmnopqrstuvwxyz_ ") == strlen(text);
}

static bt_status find_digits(bt_line_matcher *matcher, size_t count, unsigned flags) {
  BT_AUTO_FREE char *pattern = NULL;
  if (count < FEWEST_DIGITS) return BT_OK;
  BT_TRY(bt_format(&pattern, "\\d{%zu}", count));
  matcher->block_bytes = BLOCK_BYTES;
  return bt_regex_new(bt_span_of(pattern), flags, &matcher->fixed_text);
}

static bt_status find_fixed_text(bt_line_matcher *matcher, unsigned flags) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  size_t digits;
  BT_TRY(bt_fixed_text_of(matcher->options.wanted, &text, &digits));
  if (is_too_common(bt_buffer_string(&text))) return find_digits(matcher, digits, flags);
  matcher->block_bytes = BLOCK_BYTES;
  return bt_regex_new(bt_buffer_span(&text), flags | BT_REGEX_LITERAL, &matcher->fixed_text);
}

bt_status bt_line_matcher_new(bt_matcher_options options, bt_line_matcher **out) {
  bt_line_matcher *matcher = *out = calloc(1, sizeof *matcher);
  if (!matcher) return bt_out_of_memory();
  matcher->options = options;
  matcher->block_bytes = options.is_pattern && needs_single_lines(options.wanted) ? 0 : BLOCK_BYTES;
  unsigned flags = BT_REGEX_FAST | (options.is_pattern ? BT_REGEX_LINES : BT_REGEX_LITERAL);
  if (options.ignore_case) flags |= BT_REGEX_CASELESS;
  BT_TRY(bt_as_kind(bt_regex_new(options.wanted, flags, &matcher->regex), BT_TOOL));
  if (!options.is_pattern) return BT_OK;
  return bt_as_kind(find_fixed_text(matcher, flags), BT_TOOL);
}

void bt_line_matcher_free(bt_line_matcher *matcher) {
  if (!matcher) return;
  bt_regex_free(matcher->regex);
  bt_regex_free(matcher->fixed_text);
  free(matcher);
}

/* The search of one text. */
typedef struct {
  const bt_line_matcher *matcher;
  bt_regex_scratch scratch;
  const char *counted; /* the start of line `number` */
  size_t number;
  bt_line_found found;
  void *context;
} scan;

static void scan_free(scan *self) { bt_regex_scratch_free(&self->scratch); }

static bt_status first_match(scan *self, const bt_regex *regex, bt_span subject, bt_span *out) {
  return bt_as_kind(bt_regex_find(regex, &self->scratch, subject, out), BT_TOOL);
}

static const char *line_end(const char *at, const char *end) {
  const char *feed = memchr(at, '\n', (size_t)(end - at));
  return feed ? feed : end;
}

static bt_span without_return(const char *start, const char *end) {
  return (bt_span){start, (size_t)(end - start) - (end > start && end[-1] == '\r')};
}

/* The inner loop has a fixed length, so that the compiler uses vector instructions for it. */
static size_t count_line_feeds(const char *at, const char *end) {
  size_t count = 0;
  for (; end - at >= COUNTED_AT_ONCE; at += COUNTED_AT_ONCE) {
    unsigned char here = 0;
    for (int i = 0; i < COUNTED_AT_ONCE; i++) here += at[i] == '\n';
    count += here;
  }
  for (; at < end; at++) count += *at == '\n';
  return count;
}

static bt_status report(scan *self, bt_span line) {
  self->number += count_line_feeds(self->counted, line.bytes);
  self->counted = line.bytes;
  return self->found(self->context, self->number, line);
}

/* The block is whole lines, without the last one's line feed. */
static bt_status scan_block(scan *self, const char *at, const char *end) {
  const bt_regex *whole = self->matcher->regex, *fixed_text = self->matcher->fixed_text;
  for (bt_span match; at <= end;) {
    BT_TRY(first_match(self, fixed_text ? fixed_text : whole, without_return(at, end), &match));
    if (!match.bytes) break;
    const char *before = memrchr(at, '\n', (size_t)(match.bytes - at)), *after = line_end(match.bytes, end);
    bt_span line = without_return(before ? before + 1 : at, after);
    /* Only exact text may run on into the next line. */
    bool overruns =
        self->matcher->options.is_pattern && match.bytes + match.length > line.bytes + line.length;
    if (fixed_text || overruns) BT_TRY(first_match(self, whole, line, &match));
    if (match.bytes) BT_TRY(report(self, line));
    at = after + 1;
  }
  return BT_OK;
}

bt_status bt_match_lines(const bt_line_matcher *matcher, bt_span text, bt_line_found found, void *context) {
  if (text.length == 0) return BT_OK;
  const char *end = text.bytes + text.length;
  BT_AUTO(scan_free)
  scan self = {matcher, {0}, text.bytes, 1, found, context};
  if (!matcher->options.is_pattern) return scan_block(&self, text.bytes, end);
  end -= end[-1] == '\n';
  for (const char *at = text.bytes, *last; at <= end; at = last + 1) {
    BT_TRY(bt_deadline_check(matcher->options.deadline));
    last = (size_t)(end - at) > matcher->block_bytes ? line_end(at + matcher->block_bytes, end) : end;
    BT_TRY(scan_block(&self, at, last));
  }
  return BT_OK;
}
