#include "runtime/pass/watch.h"

void bt_watch_tell(const bt_watch *watch, const char *kind, const json_t *body) {
  if (!watch || !watch->callback) return;
  json_auto_t *event = json_pack("{s:s,s:s,s:O}", "kind", kind, "run", watch->run, "body", body);
  BT_AUTO_FREE char *text = NULL;
  if (event && bt_succeeded(bt_json_text(event, BT_JSON_ESCAPED, &text)))
    watch->callback(watch->context, text);
}

static void retract(void *context) {
  bt_watch *watch = context;
  if (watch->told.length == 0) return;
  json_auto_t *body = json_object();
  bt_buffer_free(&watch->told);
  bt_watch_tell(watch, "retract", body);
}

static void tell_text(void *context, bt_span piece) {
  bt_watch *watch = context;
  if (piece.length == 0) return;
  json_auto_t *body = json_pack("{s:o}", "text", bt_json_string(piece));
  bt_buffer_add(&watch->told, piece.bytes, piece.length);
  bt_watch_tell(watch, "text", body);
}

bt_listener bt_watch_listener(bt_watch *watch) { return (bt_listener){retract, tell_text, watch}; }

void bt_watch_end(bt_watch *watch, const json_t *result) {
  if (!watch->callback) return;
  bt_span whole = bt_json_span(result), told = bt_buffer_span(&watch->told);
  if (told.length > whole.length || memcmp(told.bytes, whole.bytes, told.length) != 0) retract(watch);
  tell_text(watch, (bt_span){whole.bytes + watch->told.length, whole.length - watch->told.length});
  bt_buffer_free(&watch->told);
}
