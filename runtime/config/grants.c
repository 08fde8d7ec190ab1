#include "runtime/config/grants.h"
#include "taint/grant.h"

bt_status bt_grant_take_apart(const json_t *written, const char **tool, json_t **terms) {
  static const bt_key keys[] = {
      {"tool", BT_IS_TEXT | BT_IS_REQUIRED}, {"times", BT_IS_NUMBER}, {"args", BT_IS_OBJECT}, {0}};
  BT_TRY(bt_within(bt_json_check_keys(written, keys, BT_USAGE), "a grant"));
  *tool = bt_json_get_text(written, "tool");
  BT_TRY(bt_json_made(json_deep_copy(written), terms));
  json_object_del(*terms, "tool");
  return BT_OK;
}

/* The tool's parameters may be known only when a client names them, so any are taken here. */
static bt_status check_terms(const char *tool, const json_t *terms) {
  json_auto_t *spec =
      json_pack("{s:{s:{s:s,s:b}}}", "params", "$schema", "type", "object", "additionalProperties", true);
  bt_tool *open;
  bt_grant grant;
  if (!spec) return bt_out_of_memory();
  BT_TRY(bt_tool_new(tool, spec, NULL, NULL, &open));
  bt_status status = bt_grant_read(&open->contract, &(bt_labelled){.json = (json_t *)terms}, NULL, &grant);
  bt_grant_clear(&grant);
  bt_tool_free(open);
  return status;
}

static bt_status add_grant(bt_config *config, const json_t *written) {
  const char *tool;
  json_auto_t *terms = NULL;
  BT_TRY(bt_grant_take_apart(written, &tool, &terms));
  BT_TRY(check_terms(tool, terms));
  if (json_array_size(config->grants) == BT_MAX_GRANTS)
    return bt_fail(BT_USAGE, "there are more than %d", BT_MAX_GRANTS);
  return bt_json_append(config->grants, bt_json_share(written));
}

bt_status bt_config_add_grants(bt_config *config, const json_t *spec) {
  if (!json_is_array(spec)) return bt_fail(BT_CONFIG, "write grants { { tool = \"NAME\", times = 5 }, ... }");
  if (!config->grants) BT_TRY(bt_json_made(json_array(), &config->grants));
  for (bt_walk grant = {.of = spec}; bt_walk_next(&grant);)
    BT_TRY(bt_as_kind(add_grant(config, grant.value), BT_CONFIG));
  return BT_OK;
}
