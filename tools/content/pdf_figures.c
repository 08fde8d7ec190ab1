#include "tools/content/pdf_figures.h"

#include "base/json.h"
#include "base/text.h"
#include <math.h>

/* These are parts of a word's height. */
#define DESCENT 0.22    /* that is below the baseline, in a usual font */
#define WIDEST_GAP 0.2  /* between words that touch */
#define LEAST_SHIFT 0.1 /* of a baseline that is raised or lowered */
#define SMALLER 0.85    /* at which a neighbour is plainly in a smaller size */

#define UNCLEAR '?' /* in place of a mark, for digits that are smaller and no more */

/* Its measures are from the page's top left corner. */
typedef struct {
  double left, top, right, bottom;
  bt_span text;
} word;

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

static double take_measure(bt_span *tag) {
  bt_take_until(tag, "=\"");
  return tag->length > 0 ? strtod_l(tag->bytes, NULL, bt_c_locale()) : 0;
}

/* <word xMin="72.0" yMin="33.2" xMax="99.3" yMax="44.3">Price</word> */
static bool take_word(bt_span *page, word *out) {
  bt_take_until(page, "<word ");
  bt_span tag = bt_take_until(page, ">");
  out->left = take_measure(&tag);
  out->top = take_measure(&tag);
  out->right = take_measure(&tag);
  out->bottom = take_measure(&tag);
  out->text = bt_take_until(page, "<");
  return page->length > 0;
}

static double height_of(word of) { return of.bottom - of.top; }

static double baseline_of(word of) { return of.bottom - DESCENT * height_of(of); }

static bool touch(word before, word after) {
  bool overlap = after.top < before.bottom && before.top < after.bottom;
  return overlap && fabs(after.left - before.right) < WIDEST_GAP * fmax(height_of(before), height_of(after));
}

/* What stands between the digits of two words that touch; 0 for nothing. */
static char mark_between(word before, word after) {
  double tallest = fmax(height_of(before), height_of(after));
  double rise = baseline_of(before) - baseline_of(after);
  if (fabs(rise) < LEAST_SHIFT * tallest)
    return fmin(height_of(before), height_of(after)) < SMALLER * tallest ? UNCLEAR : 0;
  if (height_of(before) < SMALLER * tallest) return ' '; /* It was the first that was set apart. */
  return rise > 0 ? '^' : '_';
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

static bt_status read_figures(figures *self, bt_span page) {
  for (word before = {0}, next; take_word(&page, &next); before = next) {
    bool runs_on = self->digits.length > 0 && is_digit(next.text.bytes[0]) && touch(before, next);
    if (!runs_on) BT_TRY(end_figure(self));
    if (runs_on && mark_between(before, next)) bt_buffer_char(&self->marked, mark_between(before, next));
    for (size_t at = 0; at < next.text.length; at++) {
      char byte = next.text.bytes[at];
      if (is_digit(byte)) {
        bt_buffer_char(&self->digits, byte);
        bt_buffer_char(&self->marked, byte);
      } else {
        BT_TRY(end_figure(self));
      }
    }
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

bt_status bt_pdf_mark_figures(bt_span text, bt_span *boxes, bt_buffer *out, bool *is_unsure) {
  BT_AUTO(figures_free) figures self = {0};
  BT_TRY(bt_json_made(json_object(), &self.spellings));
  BT_TRY(read_figures(&self, bt_take_until(boxes, "</page>")));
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
