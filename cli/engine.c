/* Opens the engine that a command needs. */
#include "cli/commands.h"

bt_status cli_engine_new(json_t *taken, bt_engine **out) {
  json_auto_t *settings = taken;
  BT_AUTO_FREE char *text = NULL;
  if (!settings) return bt_fail(BT_USAGE, "the paths of the configuration and the state must be valid UTF-8");
  BT_TRY(bt_json_text(settings, 0, &text));
  return bt_status_of(bt_engine_new(text, out));
}

static bt_status open_with(const cli_options *options, const char *config, bool needs_trust,
                           bt_engine **out) {
  return cli_engine_new(json_pack("{s:s*,s:s*,s:b}", "config", config, "state", cli_value(options, "state"),
                                  "needs_trust", needs_trust),
                        out);
}

bool cli_has_config(const cli_options *options) {
  return cli_has(options, "config") || access(CLI_CONFIG_FILE, F_OK) == 0;
}

bt_status cli_open(const cli_options *options, cli_config_use use, bt_engine **out) {
  const char *named = cli_value(options, "config");
  if (use == CLI_NO_CONFIG) return open_with(options, NULL, false, out);
  if (named) return open_with(options, named, false, out);
  return open_with(options, cli_has_config(options) ? CLI_CONFIG_FILE : NULL, use == CLI_TRUSTED_CONFIG, out);
}

static bt_status find_run(const cli_options *options, const char *run, const char *approval, json_t **out) {
  BT_AUTO(cli_close) bt_engine *engine = NULL;
  json_auto_t *found = NULL;
  BT_TRY(cli_open(options, CLI_NO_CONFIG, &engine));
  if (approval) BT_TRY(cli_call(engine, "approval", json_pack("{s:s}", "approval", approval), &found));
  return cli_call(engine, "show", json_pack("{s:s}", "run", found ? bt_json_get_text(found, "run") : run),
                  out);
}

bt_status cli_open_for(const cli_options *options, const char *run, const char *approval, bt_engine **out) {
  json_auto_t *shown = NULL;
  if (!cli_has(options, "config")) BT_TRY(find_run(options, run, approval, &shown));
  const char *config = bt_json_get_text(shown, "config");
  if (!config || access(config, F_OK) != 0) return cli_open(options, CLI_TRUSTED_CONFIG, out);
  return open_with(options, config, !bt_json_get_flag(shown, "config_named"), out);
}

bt_status cli_call(bt_engine *engine, const char *name, json_t *arguments, json_t **out) {
  json_auto_t *held = arguments;
  return held ? bt_engine_operate(engine, name, held, out)
              : bt_fail(BT_USAGE, "an argument is not valid UTF-8");
}

int cli_code_for(const json_t *report) {
  static const char *const statuses[] = {[CLI_DONE] = "done",
                                         [CLI_FAILED] = "failed",
                                         [CLI_REFUSED] = "refused",
                                         [CLI_DENIED] = "denied",
                                         [CLI_WAITING] = "waiting"};
  for (int code = 0; code < (int)BT_COUNT(statuses); code++)
    if (bt_span_is(bt_json_span_at(report, "status"), statuses[code])) return code;
  return json_object_get(report, "resume_at") ? CLI_WAITING : CLI_FAILED; /* it was put down */
}
