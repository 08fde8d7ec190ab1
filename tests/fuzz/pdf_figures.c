/* A page's text, a zero, and its words' boxes. Marking its figures only ever adds marks to the text. */
#include "tools/content/pdf_figures.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  BT_AUTO_BUFFER bt_buffer input = {0}, marked = {0};
  bt_buffer_add(&input, data, size);
  bt_span text = bt_span_of(bt_buffer_string(&input)), boxes = bt_buffer_span(&input);
  bt_span_skip(&boxes, text.length);
  bool is_unsure = false;
  if (!bt_succeeded(bt_pdf_mark_figures(text, &boxes, &marked, &is_unsure))) abort();
  size_t kept = 0;
  for (size_t at = 0; at < marked.length; at++) {
    if (kept < text.length && marked.bytes[at] == text.bytes[kept])
      kept++;
    else if (!strchr("^_ ", marked.bytes[at]))
      abort();
  }
  if (kept != text.length) abort();
  return 0;
}
