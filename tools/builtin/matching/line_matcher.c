/* PCRE2 alone says whether a line matches a pattern. It is given only the lines that hold one of the
 * pattern's fixed texts, if it has any, and that pass its sieve. */
#include "tools/builtin/matching/line_matcher.h"

#include "base/regex.h"
#include "base/text.h"
#include "tools/builtin/matching/fixed_text.h"
#include "tools/builtin/matching/sieve.h"

#define BYTES_PER_CHECK 16384 /* of the deadline */
#define BYTES_PER_TRY 1024    /* that a line counts for besides its own, since even a short one can be slow */
#define WINDOW_BYTES 65536    /* in which text is looked for at once */
#define MAX_CASE_GROWTH 3     /* The Kelvin sign has three bytes, and matches k. */
#define COUNTED_AT_ONCE 64    /* bytes */
/* Once fixed text has been found in so many lines, and so close together, sifting the rest is quicker. */
#define CROWD_LINES 8
#define CROWD_BYTES_PER_LINE 256

struct bt_line_matcher {
  bt_regex *texts[BT_MAX_FIXED_TEXTS]; /* A line that matches holds one of these, if there are any. */
  size_t text_count;
  size_t overlap;    /* of one window with the next. No match of a text is longer */
  bt_regex *pattern; /* NULL if holding the text is enough */
  bt_sieve *sieve;   /* NULL for exact text */
  bt_matcher_options options;
};

static bt_status compile(bt_span wanted, unsigned flags, bool ignore_case, bt_regex **out) {
  return bt_regex_new(wanted, flags | BT_REGEX_FAST | (ignore_case ? BT_REGEX_CASELESS : 0), out);
}

static bt_status compile_whole(const bt_line_matcher *matcher, unsigned flags, bt_regex **out) {
  bt_matcher_options given = matcher->options;
  return compile(given.wanted, flags | (given.is_pattern ? BT_REGEX_LINES : BT_REGEX_LITERAL),
                 given.ignore_case, out);
}

static bt_status add_text(bt_line_matcher *matcher, bt_span text, bool ignore_case) {
  if (matcher->overlap < MAX_CASE_GROWTH * text.length) matcher->overlap = MAX_CASE_GROWTH * text.length;
  return compile(text, BT_REGEX_LITERAL, ignore_case, &matcher->texts[matcher->text_count++]);
}

/* When it ignores case, PCRE2 takes ten times as long to find text that starts with K or S. */
static bt_span without_slow_start(bt_span text, bool ignore_case) {
  while (ignore_case && text.length > 1 && bt_has_form_outside_ascii(text.bytes[0]))
    text = (bt_span){text.bytes + 1, text.length - 1};
  return text;
}

/* Text that runs on into the next line is looked for whole, since no line can confirm it. */
static bt_status add_exact_text(bt_line_matcher *matcher) {
  bool ignore_case = matcher->options.ignore_case;
  bt_span text = matcher->options.wanted, part = without_slow_start(text, ignore_case);
  bool runs_on = memchr(text.bytes, '\n', text.length) || text.bytes[text.length - 1] == '\r';
  if (runs_on || part.length == text.length) return add_text(matcher, text, ignore_case);
  BT_TRY(compile_whole(matcher, 0, &matcher->pattern));
  return add_text(matcher, part, ignore_case);
}

static bt_status add_pattern(bt_line_matcher *matcher) {
  BT_AUTO(bt_regex_tree_clear) bt_regex_tree tree = {0};
  BT_TRY(compile_whole(matcher, 0, &matcher->pattern));
  BT_TRY(bt_regex_tree_read(matcher->options.wanted, matcher->options.ignore_case, &tree));
  bt_fixed_texts fixed = bt_fixed_texts_of(&tree);
  for (const bt_fixed_text *text = fixed.each; text < fixed.each + fixed.count; text++)
    BT_TRY(add_text(matcher, without_slow_start((bt_span){text->bytes, text->length}, text->ignore_case),
                    text->ignore_case));
  return bt_sieve_new(&tree, &matcher->sieve);
}

bt_status bt_line_matcher_new(bt_matcher_options options, bt_line_matcher **out) {
  bt_line_matcher *matcher = *out = calloc(1, sizeof *matcher);
  if (!matcher) return bt_out_of_memory();
  matcher->options = options;
  return bt_as_kind(options.is_pattern ? add_pattern(matcher) : add_exact_text(matcher), BT_TOOL);
}

void bt_line_matcher_free(bt_line_matcher *matcher) {
  if (!matcher) return;
  for (size_t i = 0; i < matcher->text_count; i++) bt_regex_free(matcher->texts[i]);
  bt_regex_free(matcher->pattern);
  free(matcher->sieve);
  free(matcher);
}

/* The search of one text. */
typedef struct {
  const bt_line_matcher *matcher;
  bt_regex_scratch scratch;
  bt_regex *stoppable; /* the pattern, for slow lines; NULL until there is one */
  bt_span text;
  size_t places[BT_MAX_FIXED_TEXTS]; /* where each was last found; the text's length if it was not */
  size_t unchecked;                  /* bytes that PCRE2 has searched since the deadline was checked */
  const char *counted;               /* the start of line `number` */
  size_t number;
  bt_line_found found;
  void *context;
} scan;

static void scan_free(scan *self) {
  bt_regex_scratch_free(&self->scratch);
  bt_regex_free(self->stoppable);
}

static bt_status first_match(scan *self, const bt_regex *regex, bt_span subject, size_t from, bt_span *out) {
  bt_status status = bt_regex_find_from(regex, &self->scratch, subject, from, out);
  return bt_failed(status) && status.error->kind == BT_USAGE ? bt_as_kind(status, BT_TOOL) : status;
}

static bt_status count_work(scan *self, size_t bytes) {
  self->unchecked += bytes;
  if (self->unchecked < BYTES_PER_CHECK) return BT_OK;
  self->unchecked = 0;
  return bt_deadline_check(self->matcher->options.deadline);
}

static bt_span without_return(bt_span line) {
  return (bt_span){line.bytes, line.length - (line.length > 0 && line.bytes[line.length - 1] == '\r')};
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
  return self->found(self->context, self->number, without_return(line));
}

static bt_status match_slow_line(scan *self, bt_span line, size_t from, bt_span *out) {
  if (!self->stoppable)
    BT_TRY(bt_as_kind(bt_within(compile_whole(self->matcher, BT_REGEX_STOPPABLE, &self->stoppable),
                                "for a line of %zu bytes", line.length),
                      BT_TOOL));
  return first_match(self, self->stoppable, line, from, out);
}

static bt_status try_pattern(void *context, bt_span line, size_t from) {
  scan *self = context;
  bt_span subject = without_return(line), match;
  bool was_quick;
  BT_TRY(count_work(self, BYTES_PER_TRY + line.length));
  BT_TRY(bt_regex_find_if_quick(self->matcher->pattern, &self->scratch, subject, from, &match, &was_quick));
  if (!was_quick) BT_TRY(match_slow_line(self, subject, from, &match));
  return match.bytes ? report(self, line) : BT_OK;
}

static bt_status try_line(scan *self, bt_span line) {
  if (!self->matcher->pattern) return report(self, line);
  const bt_sieve *sieve = self->matcher->sieve;
  size_t from = 0;
  return !sieve || bt_sieve_passes(sieve, line, &from) ? try_pattern(self, line, from) : BT_OK;
}

static bt_span rest_from(const scan *self, size_t at) {
  return (bt_span){self->text.bytes + at, self->text.length - at};
}

/* The first place from `at` that has `text`, or the end. PCRE2 may compare the whole of a long text at each
 * place, and knows no deadline, so it is given a window at a time. */
static bt_status find_in_windows(scan *self, const bt_regex *text, size_t at, size_t *out) {
  while (at < self->text.length) {
    bt_span rest = rest_from(self, at), match;
    bt_span window = {rest.bytes, bt_utf8_length_within(rest, WINDOW_BYTES + self->matcher->overlap)};
    BT_TRY(first_match(self, text, window, 0, &match));
    size_t passed =
        match.bytes ? (size_t)(match.bytes - rest.bytes) : bt_utf8_length_within(rest, WINDOW_BYTES);
    BT_TRY(count_work(self, passed));
    at += passed;
    if (match.bytes) break;
  }
  *out = at;
  return BT_OK;
}

/* The first place from `at` that has one of the texts, or the end. */
static bt_status find_text(scan *self, size_t at, size_t *out) {
  *out = self->text.length;
  for (size_t i = 0; i < self->matcher->text_count; i++) {
    if (self->places[i] <= at) BT_TRY(find_in_windows(self, self->matcher->texts[i], at, &self->places[i]));
    if (self->places[i] < *out) *out = self->places[i];
  }
  return BT_OK;
}

static bool should_sift(const bt_line_matcher *matcher, size_t lines, size_t bytes) {
  return matcher->text_count == 0 ||
         (matcher->sieve && lines >= CROWD_LINES && bytes < lines * CROWD_BYTES_PER_LINE);
}

bt_status bt_match_lines(const bt_line_matcher *matcher, bt_span text, bt_line_found found, void *context) {
  BT_AUTO(scan_free)
  scan self = {matcher,           .scratch.deadline = matcher->options.deadline,
               .text = text,      .counted = text.bytes,
               .number = 1,       .found = found,
               .context = context};
  for (size_t at = 0, lines = 0, place; at < text.length; lines++) {
    if (should_sift(matcher, lines, at))
      return bt_sieve_sift(matcher->sieve, rest_from(&self, at), try_pattern, &self);
    BT_TRY(find_text(&self, at, &place));
    if (place == text.length) break;
    bt_span line = bt_line_around(text, place);
    BT_TRY(try_line(&self, line));
    at = (size_t)(line.bytes - text.bytes) + line.length + 1;
  }
  return BT_OK;
}
