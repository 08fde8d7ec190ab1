#include "tools/content/pdf_words.h"

#include "base/text.h"
#include <math.h>

static double take_measure(bt_span *tag) {
  bt_take_until(tag, "=\"");
  double measure = tag->length > 0 ? strtod_l(tag->bytes, NULL, bt_c_locale()) : 0;
  return isfinite(measure) ? measure : 0;
}

/* <word xMin="72.0" yMin="33.2" xMax="99.3" yMax="44.3">Price</word> */
static bool take_word(bt_span *page, bt_pdf_word *out) {
  bt_take_until(page, "<word ");
  bt_span tag = bt_take_until(page, ">");
  out->box.left = take_measure(&tag);
  out->box.top = take_measure(&tag);
  out->box.right = take_measure(&tag);
  out->box.bottom = take_measure(&tag);
  out->text = bt_take_until(page, "<");
  return page->length > 0;
}

static int compare_lefts(const void *one, const void *other) {
  const bt_pdf_word *a = one, *b = other;
  return (a->box.left > b->box.left) - (a->box.left < b->box.left);
}

bt_status bt_pdf_words_take(bt_span *boxes, bt_pdf_words *out) {
  BT_AUTO_BUFFER bt_buffer list = {0};
  char *items = NULL;
  bt_span page = bt_take_until(boxes, "</page>");
  for (bt_pdf_word word; take_word(&page, &word);)
    if (word.text.length > 0) bt_buffer_add(&list, &word, sizeof word);
  size_t count = list.length / sizeof *out->items;
  BT_TRY(bt_buffer_take(&list, &items));
  *out = (bt_pdf_words){(void *)items, count};
  if (count > 0) qsort(out->items, count, sizeof *out->items, compare_lefts);
  return BT_OK;
}

void bt_pdf_words_free(bt_pdf_words *words) { free(words->items); }
