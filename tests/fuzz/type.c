/* The input is [type notation, value]. A value that conforms must, in its new form, conform again. */
#include "base/type.h"
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  json_auto_t *pair = NULL, *schema = NULL, *notation = NULL, *blank = NULL, *once = NULL, *twice = NULL;
  BT_AUTO(bt_type_free_at) bt_type *type = NULL;
  BT_AUTO_BUFFER bt_buffer text = {0};
  if (!bt_succeeded(bt_json_parse((bt_span){(const char *)data, size}, &pair)) ||
      !bt_succeeded(bt_type_parse(json_array_get(pair, 0), &type)))
    return 0;
  bt_type_write(&text, type, true);
  bt_status_free(bt_type_schema(type, &schema));
  bt_status_free(bt_type_notation(type, &notation));
  bt_status_free(bt_type_blank(type, &blank));
  if (bt_succeeded(bt_type_conform(type, json_array_get(pair, 1), BT_EXTRAS_DROPPED, &once)) &&
      !bt_succeeded(bt_type_conform(type, once, BT_EXTRAS_DROPPED, &twice)))
    abort();
  json_auto_t *result = NULL;
  bt_status_free(bt_type_conform_result(type, json_array_get(pair, 1), &result));
  if (result != once && !json_equal(result, once)) abort();
  return 0;
}
