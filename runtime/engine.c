#include "runtime/engine.h"
#include "base/version.h"
#include "runtime/config/rules.h"
#include "runtime/operations.h"
#include "runtime/pass/recent.h"

static bool is_url(const char *state) {
  return strncmp(state, "postgresql://", 13) == 0 || strncmp(state, "postgres://", 11) == 0;
}

bt_status bt_state_location(const char *state, char **out) {
  if (!state) return bt_user_folder("XDG_STATE_HOME", ".local/state", out);
  if (is_url(state)) return bt_format(out, "%s", state);
  if (!*state || strstr(state, "://"))
    return bt_fail(BT_USAGE, "the state is a folder or a postgresql:// URL");
  BT_AUTO_FREE char *here = getcwd(NULL, 0);
  return here ? bt_path_resolve(here, state, out) : bt_fail_errno(BT_USAGE, "cannot find the current folder");
}

static bt_status load_model(bt_engine *engine, const char *role, bt_model **out) {
  const json_t *settings = json_object_get(engine->config.settings, role);
  if (!settings || json_is_null(settings)) return BT_OK;
  BT_TRY(
      bt_config_locate(&engine->config, role, bt_quarantine_model_new(settings, engine->config.folder, out)));
  /* The state folder is hidden from every tool, so none can change what the planner is told. */
  return strcmp(role, "planner") == 0 ? bt_quarantine_model_keep_prompts(*out, engine->state_path) : BT_OK;
}

/* A parsed document is about two and a half times as large as the same values in a plan. */
static void allow_json_for(size_t plan_memory) {
  const size_t least = 40000000; /* lists of tools and models' replies must fit under any limit */
  size_t bytes = plan_memory < SIZE_MAX / 3 ? plan_memory / 2 * 5 : SIZE_MAX;
  bt_json_allow(bytes > least ? bytes : least);
}

static bt_status set_up(bt_engine *engine, const json_t *options) {
  static const bt_key keys[] = {{"config", BT_IS_TEXT},
                                {"config_text", BT_IS_TEXT},
                                {"folder", BT_IS_TEXT},
                                {"state", BT_IS_TEXT},
                                {"needs_trust", BT_IS_FLAG},
                                {"planner", BT_IS_TEXT | BT_IS_OBJECT},
                                {"quarantine", BT_IS_TEXT | BT_IS_OBJECT},
                                {"user", BT_IS_TEXT},
                                {0}};
  BT_TRY(bt_within(bt_json_check_keys(options, keys, BT_USAGE), "options"));
  BT_TRY(bt_recent_runs_new(&engine->recent));
  BT_TRY(bt_state_location(bt_json_get_text(options, "state"), &engine->state));
  BT_TRY(bt_state_location(is_url(engine->state) ? NULL : engine->state, &engine->state_path));
  bt_config_options source = {
      .path = bt_json_get_text(options, "config"),
      .text = bt_json_get_text(options, "config_text"),
      .folder = bt_json_get_text(options, "folder"),
      .needs_trust = bt_json_get_flag(options, "needs_trust"),
      .state_path = engine->state_path,
  };
  if (source.path && source.text)
    return bt_fail(BT_USAGE, "options: give 'config' or 'config_text', and not both");
  engine->config_named = !source.needs_trust;
  BT_TRY(bt_config_load(&source, &engine->config));
  allow_json_for(engine->config.limits.memory);
  static const char *const overrides[] = {"planner", "quarantine", "user"};
  for (size_t i = 0; i < BT_COUNT(overrides); i++) {
    json_t *given = json_object_get(options, overrides[i]);
    if (given && !json_is_null(given))
      BT_TRY(bt_json_set(engine->config.settings, overrides[i], json_incref(given)));
  }
  engine->config.user = json_string_value(json_object_get(engine->config.settings, "user"));
  BT_TRY(bt_config_locate(&engine->config, "traces",
                          bt_exporter_new(json_object_get(engine->config.settings, "traces"),
                                          engine->config.registry.warnings, &engine->exporter)));
  BT_TRY(load_model(engine, "planner", &engine->planner));
  return load_model(engine, "quarantine", &engine->reader);
}

bt_error *bt_engine_new(const char *options, bt_engine **out) {
  json_auto_t *parsed = NULL;
  bt_engine *engine = *out = calloc(1, sizeof *engine);
  if (!engine) return bt_out_of_memory().error;
  pthread_mutex_init(&engine->lock, NULL);
  bt_status status = bt_parse_from_host(options, "options", &parsed);
  if (!bt_failed(status)) status = set_up(engine, parsed);
  if (bt_failed(status)) bt_engine_free(bt_steal(out));
  return status.error;
}

void bt_engine_free(bt_engine *engine) {
  if (!engine) return;
  bt_exporter_free(engine->exporter);
  bt_quarantine_free(engine->quarantine);
  bt_model_free(engine->planner);
  bt_model_free(engine->reader);
  bt_config_clear(&engine->config);
  bt_recent_runs_free(engine->recent);
  bt_journal_close(engine->journal);
  pthread_mutex_destroy(&engine->lock);
  free(engine->state);
  free(engine->state_path);
  free(engine);
}

static bt_status finish_set_up(bt_engine *engine) {
  BT_TRY(bt_registry_check(&engine->config.registry));
  BT_TRY(bt_config_resolve(&engine->config));
  if (engine->config.screen != BT_SCREEN_OFF && !engine->reader)
    return bt_config_locate(&engine->config, "screen", bt_fail(BT_CONFIG, "it needs a quarantine model"));
  BT_TRY(bt_rules_warn_of_unknown_tools(&engine->config));
  return engine->reader ? bt_quarantine_new(engine->reader, &engine->quarantine) : BT_OK;
}

bt_status bt_engine_seal(bt_engine *engine) {
  pthread_mutex_lock(&engine->lock);
  bt_status status = engine->sealed ? BT_OK : finish_set_up(engine);
  if (!bt_failed(status)) engine->sealed = true;
  pthread_mutex_unlock(&engine->lock);
  return status;
}

bt_status bt_engine_journal(bt_engine *engine, bt_journal **out) {
  pthread_mutex_lock(&engine->lock);
  bt_status status = engine->journal ? BT_OK : bt_journal_open(engine->state, &engine->journal);
  *out = engine->journal;
  pthread_mutex_unlock(&engine->lock);
  return status;
}

bt_status bt_flush_traces(bt_engine *engine, const json_t *arguments, json_t **out) {
  (void)arguments;
  bt_exporter_flush(engine->exporter);
  return bt_json_made(json_pack("{s:[o*]}", "warnings", bt_exporter_take_loss(engine->exporter)), out);
}

static bt_status query(bt_engine *engine, const char *name, const char *arguments, char **out) {
  json_auto_t *parsed = NULL, *answer = NULL;
  *out = NULL;
  BT_TRY(bt_parse_from_host(arguments, "arguments", &parsed));
  BT_TRY(bt_engine_operate_for_host(engine, name ? name : "", parsed, &answer));
  return bt_json_text(answer, 0, out);
}

bt_error *bt_engine_query(bt_engine *engine, const char *name, const char *arguments, char **out) {
  return query(engine, name, arguments, out).error;
}

const char *bt_version(void) { return BT_VERSION; }
void bt_free(char *text) { free(text); }
const char *bt_error_kind(const bt_error *error) { return bt_kind_name(error->kind); }
const char *bt_error_message(const bt_error *error) { return error->message; }
int bt_error_line(const bt_error *error) { return error->line; }
void bt_error_free(bt_error *error) { bt_status_free((bt_status){error}); }
