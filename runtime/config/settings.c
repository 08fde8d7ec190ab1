#include "runtime/config/settings.h"
#include "base/text.h"
#include "base/zone.h"
#include "policy/groups.h"
#include "policy/quorum.h"
#include "runtime/config/grants.h"
#include "runtime/lint/findings.h"
#include "sandbox/isolation/strength.h"

#define QUESTIONS_PER_CALL 10 /* the default for limits.questions, as a multiple of limits.calls */
#define LARGEST_AMOUNT 1e15

bt_status bt_config_defaults(bt_config *config) {
  config->limits = (bt_limits){
      .steps = 1e8, .memory = 256e6, .calls = 1000, .questions = 1000 * QUESTIONS_PER_CALL, .seconds = 600};
  config->approval_seconds = 7 * 24 * 3600;
  config->batch_calls = 100;
  BT_TRY(bt_json_made(json_object(), &config->settings));
  BT_TRY(bt_json_made(json_object(), &config->groups));
  BT_TRY(bt_json_made(json_array(), &config->strict));
  return bt_json_made(json_array(), &config->registry.warnings);
}

static bt_status read_amount(const json_t *spec, const char *key, double *out) {
  const json_t *amount = json_object_get(spec, key);
  if (!amount) return BT_OK;
  if (json_number_value(amount) <= 0) return bt_at_key(bt_fail(BT_CONFIG, "'%s' must be above 0", key), key);
  *out = json_number_value(amount) < LARGEST_AMOUNT ? json_number_value(amount) : LARGEST_AMOUNT;
  return BT_OK;
}

static bt_status read_limits(bt_config *config, const json_t *spec) {
  static const bt_key keys[] = {{"steps", BT_IS_NUMBER},   {"memory", BT_IS_NUMBER},
                                {"calls", BT_IS_NUMBER},   {"questions", BT_IS_NUMBER},
                                {"seconds", BT_IS_NUMBER}, {0}};
  bt_limits *limits = &config->limits;
  BT_TRY(bt_json_check_keys(spec, keys, BT_CONFIG));
  BT_TRY(read_amount(spec, "steps", &limits->steps));
  BT_TRY(read_amount(spec, "memory", &limits->memory));
  BT_TRY(read_amount(spec, "calls", &limits->calls));
  if (json_object_get(spec, "calls")) limits->questions = limits->calls * QUESTIONS_PER_CALL;
  BT_TRY(read_amount(spec, "questions", &limits->questions));
  return read_amount(spec, "seconds", &limits->seconds);
}

static bt_status read_approvals(bt_config *config, const json_t *spec) {
  static const bt_key keys[] = {{"expires", BT_IS_NUMBER}, {"batch", BT_IS_NUMBER}, {0}};
  BT_TRY(bt_json_check_keys(spec, keys, BT_CONFIG));
  BT_TRY(read_amount(spec, "expires", &config->approval_seconds));
  return read_amount(spec, "batch", &config->batch_calls);
}

static bt_status read_timezone(bt_config *config, const json_t *spec) {
  BT_AUTO(bt_zone_close) bt_zone *zone = NULL;
  if (json_is_null(spec)) return BT_OK;
  config->timezone = json_string_value(spec);
  if (!config->timezone) return bt_fail(BT_CONFIG, "write timezone \"Europe/Berlin\"");
  return bt_as_kind(bt_zone_open(bt_json_span(spec), &zone), BT_CONFIG);
}

static bt_status read_user(bt_config *config, const json_t *spec) {
  config->user = json_string_value(spec);
  return config->user || json_is_null(spec) ? BT_OK : bt_fail(BT_CONFIG, "write user \"NAME\"");
}

static bt_status read_screen(bt_config *config, const json_t *spec) {
  bt_span mode = bt_json_span(spec);
  if (bt_span_is(mode, "ask"))
    config->screen = BT_SCREEN_ASKS;
  else if (bt_span_is(mode, "warn"))
    config->screen = BT_SCREEN_WARNS;
  else if (bt_span_is(mode, "off"))
    config->screen = BT_SCREEN_OFF;
  else
    return bt_fail(BT_CONFIG, "write screen \"warn\", \"ask\" or \"off\"");
  return BT_OK;
}

static bt_status read_inputs(bt_config *config, const json_t *spec) {
  (void)config;
  BT_AUTO(bt_type_free_at) bt_type *types = NULL;
  BT_TRY(bt_type_parse(spec, &types));
  return types->kind == BT_TYPE_RECORD ? BT_OK : bt_fail(BT_CONFIG, "write inputs { NAME = TYPE, ... }");
}

/* Those without a function are checked by whatever uses them. */
static const struct {
  const char *word;
  bt_status (*read)(bt_config *config, const json_t *spec);
} settings[] = {
    {"limits", read_limits}, {"approvals", read_approvals},
    {"user", read_user},     {"timezone", read_timezone},
    {"screen", read_screen}, {"inputs", read_inputs},
    {"planner", NULL},       {"quarantine", NULL},
    {"serve", NULL},         {"traces", NULL},
};

#define RULE_KEYS                                                                                            \
  {"tool", BT_IS_TEXT | BT_IS_TEXTS}, {"why", BT_IS_TEXT}, { "when", BT_IS_FUNCTION }

static bt_status check_rule(const char *word, const json_t *spec) {
  static const bt_key asking[] = {RULE_KEYS, {"approvers", BT_IS_NUMBER}, {"among", BT_IS_TEXTS}, {0}};
  static const bt_key allowing[] = {RULE_KEYS, {"free", BT_IS_TEXTS}, {"release", BT_IS_FLAG}, {0}};
  static const bt_key denying[] = {RULE_KEYS, {"recoverable", BT_IS_FLAG}, {0}};
  static const bt_key isolating[] = {RULE_KEYS, {"at_least", BT_IS_TEXT | BT_IS_REQUIRED}, {0}};
  if (strcmp(word, "isolate") == 0) {
    BT_TRY(bt_json_check_keys(spec, isolating, BT_CONFIG));
    return bt_at_key(bt_isolation_check_name(bt_json_get_text(spec, "at_least")), "at_least");
  }
  if (strcmp(word, "deny") == 0) return bt_json_check_keys(spec, denying, BT_CONFIG);
  if (strcmp(word, "ask") == 0) {
    BT_TRY(bt_json_check_keys(spec, asking, BT_CONFIG));
    return bt_quorum_check_rule(spec);
  }
  BT_TRY(bt_json_check_keys(spec, allowing, BT_CONFIG));
  /* A nil where a name was meant would otherwise let every tool through. */
  if (!json_object_get(spec, "tool") && !json_object_get(spec, "when"))
    return bt_fail(BT_CONFIG, "'tool' is missing; write tool = \"*\" to mean every tool");
  return BT_OK;
}

bt_status bt_config_apply(bt_config *config, const json_t *declaration) {
  const char *word = bt_json_get_text(declaration, "word"),
             *name = json_string_value(json_object_get(declaration, "name"));
  const json_t *spec = json_object_get(declaration, "spec");
  if (!spec) return bt_fail(BT_CONFIG, "its table of keys is missing");
  if (bt_json_get_flag(declaration, "rule")) return check_rule(word, spec);
  if (strcmp(word, "group") == 0) return bt_groups_add(config->groups, bt_span_of(name), spec);
  if (strcmp(word, "grants") == 0) return bt_config_add_grants(config, spec);
  if (strcmp(word, "acknowledge") == 0) return bt_finding_check_acknowledgement(spec);
  for (size_t i = 0; i < BT_COUNT(settings); i++) {
    if (strcmp(word, settings[i].word) != 0) continue;
    BT_TRY(bt_json_set(config->settings, word, bt_json_share(spec)));
    return settings[i].read ? settings[i].read(config, spec) : BT_OK;
  }
  return bt_registry_declare(&config->registry, word, name, spec);
}
