/* Whatever parses must be written as text that parses to the same value. A memo must change no value, and a
 * filter must refuse nothing that is sound. */
#include "base/json_memo.h"
#include <stdint.h>

static bool has_even_length(bt_span key) { return key.length % 2 == 0; }

static void check_in_series(bt_span text) {
  BT_AUTO(bt_json_memo_clear) bt_json_memo memo = {0};
  json_auto_t *plain = NULL, *filtered = NULL, *shared = NULL;
  bool is_sound = bt_succeeded(bt_json_parse_stored(text, &plain));
  bt_json_filter filter = {1 + (int)(text.length % 3), has_even_length};
  if (!bt_succeeded(bt_json_parse_in_series(text, filter, &memo, &filtered)) && is_sound) abort();
  if (bt_succeeded(bt_json_parse_in_series(text, (bt_json_filter){0}, &memo, &shared)) != is_sound) abort();
  if (is_sound && !json_equal(plain, shared)) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  json_auto_t *value = NULL, *again = NULL;
  BT_AUTO_FREE char *text = NULL;
  check_in_series((bt_span){(const char *)data, size});
  if (!bt_succeeded(bt_json_parse((bt_span){(const char *)data, size}, &value))) return 0;
  if (!bt_succeeded(bt_json_text(value, size % 8, &text)) ||
      !bt_succeeded(bt_json_parse(bt_span_of(text), &again)))
    abort();
  BT_AUTO_FREE char *first = NULL;
  BT_AUTO_FREE char *second = NULL;
  if (!bt_succeeded(bt_json_text(value, BT_JSON_SORTED, &first)) ||
      !bt_succeeded(bt_json_text(again, BT_JSON_SORTED, &second)) || strcmp(first, second) != 0)
    abort();
  return 0;
}
