/* Operations on the configuration: what a plan could do under it, and whether it works on this host. */
#include "planner/catalogue.h"
#include "runtime/drafting.h"
#include "runtime/intake.h"
#include "runtime/operations.h"
#include "runtime/pass/pass.h"
#include "runtime/record/report.h"

/* Opens a pass on a job that is never stored or run, and passes it to `use`. */
static bt_status with_job(bt_engine *engine, const json_t *given, bool shows_tools,
                          bt_status (*use)(bt_pass *, json_t **), json_t **out) {
  BT_AUTO(bt_job_clear) bt_job job = {0};
  BT_TRY(bt_job_make(engine, given, &job));
  BT_AUTO(bt_pass_clear)
  bt_pass pass = {.engine = engine, .job = &job, .secrets = json_object_get(given, "secrets")};
  BT_TRY(bt_pass_open(&pass, shows_tools));
  BT_TRY(bt_view_describe(engine, &pass.view));
  return use(&pass, out);
}

static bt_status check(bt_pass *pass, json_t **out) {
  json_auto_t *checked = NULL;
  const json_t *source = pass->job->plan;
  if (!source) return bt_fail(BT_USAGE, "'plan' is missing");
  BT_TRY(bt_plan_check(bt_json_span(source), &pass->view.scope, &checked));
  bt_status failure = bt_check_failure(checked);
  json_auto_t *report = bt_report_new(NULL, bt_failed(failure) ? BT_RUN_REFUSED : BT_RUN_DONE, failure.error);
  bt_status_free(failure);
  BT_TRY(bt_json_set(report, "check", bt_steal(&checked)));
  BT_TRY(bt_json_set(report, "warnings", json_incref(pass->warnings)));
  return bt_json_made(bt_steal(&report), out);
}

bt_status bt_check_plan(bt_engine *engine, const json_t *arguments, json_t **out) {
  return with_job(engine, arguments, false, check, out);
}

static bt_status describe_tool(const bt_signature *tool, json_t *list) {
  json_auto_t *params = NULL, *returns = NULL;
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_planner_write_signatures(&text, tool, 1);
  BT_TRY(bt_type_schema(tool->params, &params));
  if (tool->returns) BT_TRY(bt_type_schema(tool->returns, &returns));
  return bt_json_append(
      list, json_pack("{s:s,s:s,s:O,s:O?,s:s?,s:o,s:o}", "name", tool->name, "description", tool->description,
                      "params", params, "returns", returns, "effect", tool->effect, "audience",
                      tool->recipients ? json_deep_copy(tool->recipients) : json_string(tool->audience),
                      "signature", bt_json_string(bt_buffer_span(&text))));
}

static bt_status list_tools(bt_pass *pass, json_t **out) {
  json_auto_t *tools = json_array();
  const bt_registry *registry = &pass->engine->config.registry;
  for (size_t i = 0; i < pass->view.scope.tool_count; i++)
    BT_TRY(describe_tool(&pass->view.signatures[i], tools));
  for (size_t i = 0; i < registry->count; i++)
    if (!registry->tools[i]->kind)
      BT_TRY(bt_json_append(
          pass->warnings,
          bt_json_format(
              "%s has neither 'command' nor 'run', so only a host program or a chat client can provide it",
              registry->tools[i]->contract.name)));
  return bt_json_made(json_pack("{s:O,s:O}", "tools", tools, "warnings", pass->warnings), out);
}

bt_status bt_list_tools(bt_engine *engine, const json_t *arguments, json_t **out) {
  return with_job(engine, arguments, true, list_tools, out);
}

static bt_status write_prompt(bt_pass *pass, json_t **out) {
  bt_local_time now;
  bt_brief brief = bt_view_brief(&pass->view, pass->job, &now);
  brief.short_guide = pass->engine->planner && bt_model_wants_short_guide(pass->engine->planner);
  BT_AUTO_BUFFER bt_buffer system = {0};
  BT_AUTO_BUFFER bt_buffer task = {0};
  bt_planner_write_system(&system, &brief);
  bt_planner_write_task(&task, &brief);
  BT_TRY(bt_buffer_check(&system));
  BT_TRY(bt_buffer_check(&task));
  return bt_json_made(json_pack("{s:o,s:o}", "system", bt_json_string(bt_buffer_span(&system)), "task",
                                bt_json_string(bt_buffer_span(&task))),
                      out);
}

bt_status bt_write_prompt(bt_engine *engine, const json_t *arguments, json_t **out) {
  return with_job(engine, arguments, true, write_prompt, out);
}

static bt_status write_guide(bt_pass *pass, json_t **out) {
  bt_local_time now;
  bt_brief brief = bt_view_brief(&pass->view, pass->job, &now);
  BT_AUTO_BUFFER bt_buffer text = {0};
  if (*brief.request)
    BT_TRY(bt_catalogue_answer(&brief, &text));
  else
    bt_planner_write_guide(&text, &brief);
  if (!*brief.request && brief.instructions && *brief.instructions)
    bt_buffer_format(&text, "\n# Instructions\n%s\n", brief.instructions);
  BT_TRY(bt_buffer_check(&text));
  return bt_json_made(json_pack("{s:o}", "text", bt_json_string(bt_buffer_span(&text))), out);
}

/* For an assistant: the guide, or, if the job has a request, the signatures that it names or searches for. */
bt_status bt_write_guide(bt_engine *engine, const json_t *arguments, json_t **out) {
  return with_job(engine, arguments, true, write_guide, out);
}

static bool file_has_digest(const char *path, const char *known) {
  BT_AUTO_BUFFER bt_buffer text = {.ceiling = BT_CONFIG_MAX_BYTES};
  if (!known || !bt_succeeded(bt_file_read(path, &text))) return false;
  char digest[BT_DIGEST_SIZE];
  bt_digest(bt_buffer_span(&text), digest);
  return strcmp(digest, known) == 0;
}

/* A reload gives null if the file still has the "digest" that the caller was last given. */
bt_status bt_give_settings(bt_engine *engine, const json_t *arguments, json_t **out) {
  BT_AUTO(bt_config_clear) bt_config reloaded = {0};
  const bt_config *config = &engine->config;
  if (bt_json_get_flag(arguments, "reload") && config->path) {
    if (file_has_digest(config->path, bt_json_get_text(arguments, "digest")))
      return bt_json_made(json_null(), out);
    BT_TRY(bt_config_load(&(bt_config_options){.path = config->path,
                                               .needs_trust = !engine->config_named,
                                               .state_path = engine->state_path},
                          &reloaded));
    config = &reloaded;
  }
  json_auto_t *hidden = json_array();
  for (const char *const *path = config->protect_paths; *path; path++)
    BT_TRY(bt_json_append(hidden, bt_json_string(bt_span_of(*path))));
  const json_t *settings = json_object_get(config->settings, "serve");
  json_auto_t *serve = NULL;
  if (settings) BT_TRY(bt_json_made(json_deep_copy(settings), &serve));
  char digest[BT_DIGEST_SIZE];
  bt_digest(bt_buffer_span(&config->layers[BT_LAYER_PROJECT].source.text), digest);
  return bt_json_made(json_pack("{s:s,s:o?,s:o,s:O}", "digest", digest, "serve", bt_steal(&serve), "folder",
                                bt_json_string(bt_span_of(config->folder)), "hide", hidden),
                      out);
}

bt_status bt_grant_trust(bt_engine *engine, const json_t *arguments, json_t **out) {
  (void)arguments;
  BT_TRY(bt_trust_grant(&engine->config));
  return bt_json_made(json_pack("{s:o}", "trusted", bt_json_string(bt_span_of(engine->config.path))), out);
}

bt_status bt_diagnose(bt_engine *engine, const json_t *arguments, json_t **out) {
  (void)arguments;
  json_auto_t *findings = NULL;
  bt_journal *journal;
  BT_TRY(bt_sandbox_doctor(&findings));
  bt_status opened = bt_engine_journal(engine, &journal);
  const char *place = strcmp(engine->state, engine->state_path) == 0
                          ? engine->state
                          : "PostgreSQL"; /* a URL may hold a password */
  json_t *state =
      json_pack("{s:s,s:b,s:o,s:s?}", "name", "journal", "ok", !bt_failed(opened), "detail",
                bt_json_string(bt_span_of(bt_failed(opened) ? opened.error->message : place)), "remedy",
                bt_failed(opened) ? "name a place that you can write with --state" : NULL);
  bt_status_free(opened);
  BT_TRY(bt_json_append(findings, state));
  BT_TRY(bt_quarantine_doctor(engine->planner, "planner", findings));
  BT_TRY(bt_quarantine_doctor(engine->reader, "quarantine", findings));
  return bt_json_made(bt_steal(&findings), out);
}
