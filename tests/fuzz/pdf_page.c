/* A page's text, a zero, its words' boxes and its drawing. Marking it only ever adds to the text. */
#include "tools/content/pdf_figures.h"
#include "tools/content/pdf_strikes.h"

static void check_only_added(bt_span text, bt_span marked, const char *marks, bool may_have_note) {
  size_t kept = 0;
  for (size_t at = 0; at < marked.length && !(may_have_note && kept == text.length); at++) {
    if (kept < text.length && marked.bytes[at] == text.bytes[kept])
      kept++;
    else if (!strchr(marks, marked.bytes[at]))
      abort();
  }
  if (kept != text.length) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  BT_AUTO_BUFFER bt_buffer input = {0}, struck = {0}, marked = {0};
  BT_AUTO(bt_pdf_words_free) bt_pdf_words words = {0};
  BT_AUTO(bt_pdf_rules_free) bt_pdf_rules rules = {0};
  bt_buffer_add(&input, data, size);
  bt_span text = bt_span_of(bt_buffer_string(&input)), rest = bt_buffer_span(&input);
  bt_span_skip(&rest, text.length);
  if (!bt_succeeded(bt_pdf_words_take(&rest, &words))) abort();
  if (!bt_succeeded(bt_pdf_rules_take(&rest, &rules))) abort();
  bool is_unsure = false;
  if (!bt_succeeded(bt_pdf_mark_strikes(text, words, rules, &struck, &is_unsure))) abort();
  check_only_added(text, bt_buffer_span(&struck), "~", is_unsure);
  if (!bt_succeeded(bt_pdf_mark_figures(text, words, &marked, &is_unsure))) abort();
  check_only_added(text, bt_buffer_span(&marked), "^_ ", false);
  return 0;
}
