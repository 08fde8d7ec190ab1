/* Reads [[schema, value], ...], and prints for each whether the schema checker accepts the value, and what a
 * tool with that schema would be sent: [[true or false, [value] or null], ...] */
#include "base/system.h"
#include "base/type.h"
#include <stdio.h>

static json_t *judge(const json_t *document, const json_t *value) {
  BT_AUTO(bt_schema_free) bt_schema schema = {0};
  BT_AUTO(bt_type_free_at) bt_type *type = NULL;
  BT_AUTO(bt_patterns_free) bt_patterns patterns = {0};
  json_auto_t *sent = NULL;
  bool valid = bt_succeeded(bt_schema_open(document, &schema)) &&
               bt_succeeded(bt_schema_check(&schema, value, false, NULL, &patterns));
  bool conforms = bt_succeeded(bt_type_from_schema(document, &type)) &&
                  bt_succeeded(bt_type_conform(type, value, BT_EXTRAS_REFUSED, &sent));
  return json_pack("[bo]", valid, conforms ? json_pack("[O]", sent) : json_null());
}

int main(void) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  json_auto_t *cases = NULL, *verdicts = json_array();
  if (!bt_succeeded(bt_read_all(STDIN_FILENO, &text)) ||
      !bt_succeeded(bt_json_parse(bt_buffer_span(&text), &cases)))
    return EXIT_FAILURE;
  for (bt_walk one = {.of = cases}; bt_walk_next(&one);)
    json_array_append_new(verdicts, judge(json_array_get(one.value, 0), json_array_get(one.value, 1)));
  bt_buffer_truncate(&text, 0);
  bt_json_write(&text, verdicts, 0);
  return puts(bt_buffer_string(&text)) < 0;
}
