#include "tools/content/pdf_figures.h"

#include "base/json.h"
#include <math.h>

/* These are parts of a word's height. */
#define WIDEST_GAP 0.2  /* between words that touch */
#define LEAST_SHIFT 0.1 /* of a baseline that is raised or lowered */
#define SMALLER 0.85    /* at which a neighbour is plainly in a smaller size */

#define UNCLEAR '?' /* in place of a mark, for digits that are smaller and no more */

/* The figures of one page. */
typedef struct {
  json_t *spellings; /* each figure's digits, to those with their marks; or to null if that is unclear */
  bt_buffer digits, marked; /* of the figure that is being read */
} figures;

static void figures_free(figures *self) {
  json_decref(self->spellings);
  bt_buffer_free(&self->digits);
  bt_buffer_free(&self->marked);
}

static bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

static double tallest_of(bt_pdf_box a, bt_pdf_box b) { return fmax(bt_pdf_height(a), bt_pdf_height(b)); }

static bool touch(bt_pdf_box before, bt_pdf_box after) {
  bool overlap = after.top < before.bottom && before.top < after.bottom;
  return overlap && fabs(after.left - before.right) < WIDEST_GAP * tallest_of(before, after);
}

static bool are_level(bt_pdf_box a, bt_pdf_box b) {
  return fabs(bt_pdf_baseline(a) - bt_pdf_baseline(b)) < LEAST_SHIFT * tallest_of(a, b);
}

/* What stands between the digits of two words that touch; 0 for nothing. `first` starts their figure. */
static char mark_between(bt_pdf_box first, bt_pdf_box before, bt_pdf_box after) {
  double small = SMALLER * tallest_of(before, after);
  if (are_level(before, after))
    return fmin(bt_pdf_height(before), bt_pdf_height(after)) < small ? UNCLEAR : 0;
  if (bt_pdf_height(before) < small || are_level(first, after)) return ' '; /* `before` was set apart. */
  return bt_pdf_baseline(after) < bt_pdf_baseline(before) ? '^' : '_';
}

/* Whether `word` carries on from the digits of `before`: with more, or with a power such as -3. */
static bool carries_on(bt_pdf_box before, bt_pdf_word word) {
  if (!touch(before, word.box)) return false;
  bool is_negative = bt_span_starts_with(word.text, "-") || bt_span_starts_with(word.text, "\u2212");
  bool is_smaller = bt_pdf_height(word.box) < SMALLER * bt_pdf_height(before);
  return is_digit(word.text.bytes[0]) || (is_negative && is_smaller && !are_level(before, word.box));
}

/* The index of the unread word that carries on from the one at `at`, or else the count of words. */
static size_t find_next(bt_pdf_words words, size_t at, const bool *is_read) {
  bt_pdf_box before = words.items[at].box;
  double reach = before.right + bt_pdf_height(before);
  for (at++; at < words.count && words.items[at].box.left < reach; at++)
    if (!is_read[at] && carries_on(before, words.items[at])) return at;
  return words.count;
}

static bt_status end_figure(figures *self) {
  if (self->digits.length == 0) return BT_OK;
  BT_TRY(bt_buffer_check(&self->digits));
  BT_TRY(bt_buffer_check(&self->marked));
  bt_span marked = bt_buffer_span(&self->marked);
  const json_t *earlier = json_object_get(self->spellings, self->digits.bytes);
  bool is_clear =
      !memchr(marked.bytes, UNCLEAR, marked.length) &&
      (!earlier || (json_is_string(earlier) && bt_span_compare(bt_json_span(earlier), marked) == 0));
  BT_TRY(bt_json_set(self->spellings, self->digits.bytes, is_clear ? bt_json_string(marked) : json_null()));
  bt_buffer_truncate(&self->digits, 0);
  bt_buffer_truncate(&self->marked, 0);
  return BT_OK;
}

static bt_status read_word(figures *self, bt_span text) {
  for (size_t at = 0; at < text.length; at++) {
    if (is_digit(text.bytes[at])) {
      bt_buffer_char(&self->digits, text.bytes[at]);
      bt_buffer_char(&self->marked, text.bytes[at]);
    } else {
      BT_TRY(end_figure(self));
    }
  }
  return BT_OK;
}

/* Reads the word at `at`, and those into which its last figure runs on. */
static bt_status read_from(figures *self, bt_pdf_words words, size_t at, bool *is_read) {
  bt_pdf_box first = words.items[at].box;
  for (size_t next; at < words.count; at = next) {
    is_read[at] = true;
    BT_TRY(read_word(self, words.items[at].text));
    next = self->digits.length > 0 ? find_next(words, at, is_read) : words.count;
    char mark = 0;
    if (next < words.count) mark = mark_between(first, words.items[at].box, words.items[next].box);
    if (mark) bt_buffer_char(&self->marked, mark);
  }
  return end_figure(self);
}

/* Takes the digits at the start of a text that is not empty, or else all that comes before a digit. */
static bt_span take_alike(bt_span *text) {
  bt_span taken = {text->bytes, 1};
  while (taken.length < text->length && is_digit(text->bytes[taken.length]) == is_digit(text->bytes[0]))
    taken.length++;
  bt_span_skip(text, taken.length);
  return taken;
}

bt_status bt_pdf_mark_figures(bt_span text, bt_pdf_words words, bt_buffer *out, bool *is_unsure) {
  BT_AUTO(figures_free) figures self = {0};
  BT_AUTO_FREE bool *is_read = calloc(words.count + 1, sizeof *is_read);
  if (!is_read) return bt_out_of_memory();
  BT_TRY(bt_json_made(json_object(), &self.spellings));
  for (size_t at = 0; at < words.count; at++)
    if (!is_read[at]) BT_TRY(read_from(&self, words, at, is_read));
  while (text.length > 0) {
    bt_span part = take_alike(&text);
    const json_t *spelling =
        is_digit(part.bytes[0]) ? json_object_getn(self.spellings, part.bytes, part.length) : NULL;
    if (json_is_null(spelling)) *is_unsure = true;
    if (json_is_string(spelling)) part = bt_json_span(spelling);
    bt_buffer_add(out, part.bytes, part.length);
  }
  return bt_buffer_check(out);
}
