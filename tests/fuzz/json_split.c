/* Whatever parses splits into the very parts that it parses to. */
#include "base/json_split.h"
#include "base/json.h"
#include "base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  bt_span text = bt_without_bom((bt_span){(const char *)data, size});
  json_auto_t *whole = NULL;
  BT_AUTO(bt_json_parts_clear) bt_json_parts split = {0};
  bool parses = bt_succeeded(bt_json_parse(text, &whole)) && bt_without_bom(text).length == text.length;
  bool is_list = parses ? json_is_array(whole) : size % 2;
  bool splits = bt_succeeded(bt_json_split(text, is_list ? '[' : '{', size, &split));
  if (!parses || !(is_list || json_is_object(whole))) return 0;
  if (!splits || split.count != json_array_size(whole) + json_object_size(whole)) abort();
  for (bt_walk part = {.of = whole}; bt_walk_next(&part);) {
    json_auto_t *own = NULL;
    if (!bt_succeeded(bt_json_parse(split.parts[part.index].value, &own)) || !json_equal(own, part.value))
      abort();
  }
  return 0;
}
