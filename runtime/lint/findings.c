#include "runtime/lint/findings.h"

static const char *const names[] = {
    [BT_UNLISTED_RECIPIENT] = "unlisted-recipient",
    [BT_NO_AUDIENCE] = "no-audience",
    [BT_UNKNOWN_TOOL] = "unknown-tool",
    [BT_UNKNOWN_ARGUMENT] = "unknown-argument",
    [BT_MISSING_STORE] = "missing-store",
    [BT_TRUSTED_RECIPIENT] = "trusted-recipient",
    [BT_UNBOUNDED_ALLOW] = "unbounded-allow",
    [BT_OPEN_RELEASE] = "open-release",
    [BT_FAILS_ON_NIL] = "fails-on-nil",
};

const char *bt_finding_name(bt_finding_kind kind) { return names[kind]; }

bt_status bt_finding_check_acknowledgement(const json_t *keys) {
  static const bt_key known[] = {{"finding", BT_IS_TEXT | BT_IS_REQUIRED},
                                 {"tool", BT_IS_TEXT | BT_IS_TEXTS | BT_IS_REQUIRED},
                                 {"why", BT_IS_TEXT | BT_IS_REQUIRED},
                                 {0}};
  BT_TRY(bt_json_check_keys(keys, known, BT_CONFIG));
  BT_AUTO_BUFFER bt_buffer all = {0};
  for (size_t i = 0; i < BT_COUNT(names); i++) {
    if (bt_span_is(bt_json_span(json_object_get(keys, "finding")), names[i])) return BT_OK;
    bt_buffer_format(&all, "%s%s", i ? ", " : "", names[i]);
  }
  return bt_at_key(bt_fail(BT_CONFIG, "'finding' is one of %s", bt_buffer_string(&all)), "finding");
}
