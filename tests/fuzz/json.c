/* Whatever parses must be written as text that parses to the same value. */
#include "base/json.h"
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  json_auto_t *value = NULL, *again = NULL;
  BT_AUTO_FREE char *text = NULL;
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
