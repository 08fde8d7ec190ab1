/* Implements include/bactrian_frontend.h. */
#include "bactrian_frontend.h"
#include "base/text.h"
#include "runtime/engine.h"
#include "runtime/record/report.h"
#include "tools/content/content.h"

bt_error *bt_error_new(const char *kind, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  bt_status status = bt_failv(bt_kind_named(kind), format, arguments);
  va_end(arguments);
  return status.error;
}

bt_error *bt_front_parse(const char *bytes, size_t length, json_t **out) {
  return bt_json_parse_stored((bt_span){bytes, length}, out).error;
}

bt_error *bt_front_read(const char *bytes, size_t length, const char *name, json_t **out, json_t **warnings) {
  bt_content_source source = {.name = strcmp(name, "-") == 0 ? "the standard input" : name,
                              .warnings = warnings};
  return bt_as_kind(bt_content_read((bt_span){bytes, length}, &source, out), BT_USAGE).error;
}

char *bt_front_write(const json_t *value, bool pretty) {
  char *text;
  return bt_succeeded(bt_json_text(value, BT_JSON_ESCAPED | (pretty ? BT_JSON_PRETTY : 0), &text)) ? text
                                                                                                   : NULL;
}

json_t *bt_front_string(const char *bytes, size_t length) { return bt_json_string((bt_span){bytes, length}); }

char *bt_front_escape(const char *bytes, size_t length, bool keep_lines) {
  bt_buffer escaped = {0};
  char *text;
  bt_escape(&escaped, (bt_span){bytes, length}, keep_lines);
  return bt_succeeded(bt_buffer_take(&escaped, &text)) ? text : NULL;
}

bt_error *bt_front_call(bt_engine *engine, const char *name, const json_t *arguments, json_t **out) {
  return bt_engine_operate(engine, name, arguments, false, out).error;
}

json_t *bt_front_refusal(const bt_error *error) {
  bool not_found = error->kind == BT_MISSING || error->kind == BT_CONFLICT;
  bt_error shown = {
      .kind = not_found ? BT_USAGE : error->kind, .line = error->line, .message = error->message};
  return bt_report_new(NULL, bt_run_status_for(error, false), &shown);
}
