/* Any text is parsed and checked without a fault, and gives a report whose result type is a type. */
#include "tests/support/plan_scope.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  json_auto_t *report = NULL;
  bt_type *returns = NULL;
  if (!bt_succeeded(bt_plan_check((bt_span){(const char *)data, size}, plan_scope(), &report)) ||
      !bt_succeeded(bt_type_parse(json_object_get(report, "returns"), &returns)))
    abort();
  bt_type_free(returns);
  return 0;
}
