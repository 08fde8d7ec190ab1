#include "runtime/frontend.h"

#include "runtime/engine.h"
#include "runtime/record/report.h"
#include "tools/content/content.h"

bt_status bt_input_read(bt_span bytes, const char *name, json_t **out, json_t **warnings) {
  bt_content_source source = {.name = strcmp(name, "-") == 0 ? "the standard input" : name,
                              .warnings = warnings};
  return bt_as_kind(bt_content_read(bytes, &source, out), BT_USAGE);
}

json_t *bt_refusal_report(const bt_error *error) {
  bool not_found = error->kind == BT_MISSING || error->kind == BT_CONFLICT;
  bt_error shown = {
      .kind = not_found ? BT_USAGE : error->kind, .line = error->line, .message = error->message};
  return bt_report_new(NULL, bt_run_status_for(error, false), &shown);
}
