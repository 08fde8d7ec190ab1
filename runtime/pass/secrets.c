#include "runtime/pass/secrets.h"

#define REDACTED "[secret]"

json_t *bt_text_redacted(bt_span text, const json_t *secrets) {
  json_auto_t *clean = bt_json_string(text);
  for (bt_walk each = {.of = secrets}; clean && bt_walk_next(&each);) {
    bt_span secret = bt_json_span(each.value), rest = bt_json_span(clean);
    BT_AUTO_BUFFER bt_buffer struck = {0};
    for (const char *found;
         secret.length && (found = memmem(rest.bytes, rest.length, secret.bytes, secret.length));) {
      bt_buffer_add(&struck, rest.bytes, (size_t)(found - rest.bytes));
      bt_buffer_text(&struck, REDACTED);
      rest = (bt_span){found + secret.length, rest.length - (size_t)(found - rest.bytes) - secret.length};
    }
    bt_buffer_add(&struck, rest.bytes, rest.length);
    json_decref(clean);
    clean = struck.state == BT_BUFFER_SOUND ? bt_json_string(bt_buffer_span(&struck)) : NULL;
  }
  return bt_steal(&clean);
}

json_t *bt_redacted(const json_t *value, const json_t *secrets) {
  if (json_object_size(secrets) == 0) return bt_json_share(value);
  if (json_is_string(value)) return bt_text_redacted(bt_json_span(value), secrets);
  if (!json_is_array(value) && !json_is_object(value)) return bt_json_share(value);
  json_auto_t *copy = json_is_array(value) ? json_array() : json_object();
  for (bt_walk part = {.of = value}; bt_walk_next(&part);) {
    json_auto_t *key = part.key.bytes ? bt_text_redacted(part.key, secrets) : NULL;
    json_t *inner = bt_redacted(part.value, secrets);
    if (part.key.bytes
            ? json_object_setn_new_nocheck(copy, json_string_value(key), json_string_length(key), inner)
            : json_array_append_new(copy, inner))
      return NULL;
  }
  return bt_steal(&copy);
}
