/* The commands about the configuration: init, trust, tools, check and doctor. */
#include "base/embed.h"
#include "base/system.h"
#include "cli/commands.h"
#include "cli/render.h"
#include <fcntl.h>

BT_EMBED(starter_config, "cli/starter.lua")

bt_status cli_trust(const cli_options *options, int *code) {
  BT_AUTO(cli_close) bt_engine *engine = NULL;
  json_auto_t *trusted = NULL;
  BT_TRY(cli_open(options, CLI_ANY_CONFIG, &engine));
  BT_TRY(cli_accept_servers(engine, options, code));
  BT_TRY(cli_call(engine, "trust", json_object(), &trusted));
  if (cli_has(options, "json"))
    cli_json(stdout, trusted);
  else
    cli_line(stdout, "Trusted %s", bt_json_text_at(trusted, "trusted"));
  return BT_OK;
}

/* What came from another file is not trusted until a person has read it. */
static bt_status report_import(const cli_options *options, const char *path) {
  json_auto_t *written = json_pack("{s:o}", "wrote", bt_json_string(bt_span_of(path)));
  if (cli_has(options, "json"))
    cli_json(stdout, written);
  else
    cli_line(stdout, "Wrote %s. Read it, then accept it and its servers' tools with `bactrian trust`.", path);
  return BT_OK;
}

bt_status cli_init(const cli_options *options, int *code) {
  const char *path = cli_has(options, "config") ? cli_value(options, "config") : CLI_CONFIG_FILE;
  BT_AUTO_BUFFER bt_buffer imported = {0};
  if (cli_has(options, "from") && access(path, F_OK) != 0)
    BT_TRY(cli_import_servers(options, path, &imported));
  BT_AUTO_FD int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
  if (file < 0)
    return errno == EEXIST ? bt_fail(BT_USAGE, "%s is already there, and is left as it is", path)
                           : bt_fail_errno(BT_USAGE, "cannot write %s", path);
  BT_TRY(bt_within(bt_write_all(file, imported.length ? bt_buffer_span(&imported) : starter_config()), "%s",
                   path));
  if (imported.length) return report_import(options, path);
  if (!cli_has(options, "json"))
    cli_line(stdout, "Wrote %s. See its tools with `bactrian tools`; after an edit, run `bactrian trust`.",
             path);
  return cli_trust(options, code);
}

bt_status cli_tools(const cli_options *options, int *code) {
  BT_AUTO(cli_close) bt_engine *engine = NULL;
  json_auto_t *job = NULL, *listed = NULL;
  BT_TRY(cli_job(options, &job));
  BT_TRY(cli_open(options, CLI_TRUSTED_CONFIG, &engine));
  BT_TRY(cli_call(engine, "tools", bt_steal(&job), &listed));
  const json_t *tools = json_object_get(listed, "tools");
  cli_render_warnings(stderr, json_object_get(listed, "warnings"));
  if (cli_has(options, "learn") || cli_has(options, "sample")) return cli_learn(engine, options, tools, code);
  if (cli_has(options, "json"))
    cli_json(stdout, tools);
  else if (json_array_size(tools) == 0)
    cli_line(stderr, "There are no tools. `bactrian init` writes a first configuration.");
  for (bt_walk tool = {.of = tools}; !cli_has(options, "json") && bt_walk_next(&tool);)
    cli_block(stdout, "", bt_json_span_at(tool.value, "signature"));
  *code = CLI_DONE;
  return BT_OK;
}

bt_status cli_check(const cli_options *options, int *code) {
  BT_AUTO(cli_close) bt_engine *engine = NULL;
  json_auto_t *job = NULL, *report = NULL;
  BT_TRY(cli_open(options, CLI_TRUSTED_CONFIG, &engine));
  BT_TRY(cli_job(options, &job));
  BT_TRY(cli_add_plan(cli_operand(options, 0), job));
  BT_TRY(cli_call(engine, "check", bt_steal(&job), &report));
  *code = cli_code_for(report);
  if (cli_has(options, "json")) {
    cli_json(stdout, report);
    return BT_OK;
  }
  for (bt_walk each = {.of = json_object_get(json_object_get(report, "check"), "calls")};
       bt_walk_next(&each);) {
    const char *preview = bt_json_text_at(each.value, "preview"), *why = bt_json_text_at(each.value, "why");
    if (strcmp(preview, "runs") == 0) preview = "runs unasked";
    if (strcmp(preview, "denied") == 0) preview = "is denied";
    cli_line(stdout, "line %lld: %s %s%s%s", json_integer_value(json_object_get(each.value, "line")),
             bt_json_text_at(each.value, "tool"), preview, *why ? ": " : "", why);
  }
  fflush(stdout);
  cli_render_ending(stderr, report);
  if (*code == CLI_DONE) cli_line(stdout, "The plan is valid.");
  return BT_OK;
}

static const char *verdict_of(const json_t *finding) {
  if (bt_json_get_flag(finding, "ok")) return "ok";
  if (bt_json_get_flag(finding, "warning")) return "warning";
  return bt_json_get_flag(finding, "optional") ? "absent" : "FAILED";
}

/* `error` is NULL if it loaded. */
static json_t *finding_on_configuration(const cli_options *options, const bt_error *error) {
  const char *detail = "there is none here; `bactrian init` writes one";
  if (cli_has_config(options)) detail = "it loads";
  if (error) detail = error->message;
  return json_pack("{s:s,s:b,s:o,s:s?}", "name", "configuration", "ok", !error, "detail",
                   bt_json_string(bt_span_of(detail)), "remedy",
                   error ? "mend it as the message says" : NULL);
}

bt_status cli_doctor(const cli_options *options, int *code) {
  BT_AUTO(cli_close) bt_engine *engine = NULL;
  json_auto_t *findings = NULL;
  bt_status loaded = cli_open(options, CLI_TRUSTED_CONFIG, &engine);
  json_auto_t *config = finding_on_configuration(options, loaded.error);
  if (!bt_succeeded(loaded)) BT_TRY(cli_open(options, CLI_NO_CONFIG, &engine));
  BT_TRY(cli_call(engine, "doctor", json_object(), &findings));
  if (json_array_insert(findings, 0, config)) return bt_out_of_memory();
  *code = CLI_DONE;
  if (cli_has(options, "json")) cli_json(stdout, findings);
  for (bt_walk each = {.of = findings}; bt_walk_next(&each);) {
    bool ok = bt_json_get_flag(each.value, "ok"), optional = bt_json_get_flag(each.value, "optional");
    if (!ok && !optional) *code = CLI_FAILED;
    if (cli_has(options, "json")) continue;
    cli_line(stdout, "%-7s %s: %s", verdict_of(each.value), bt_json_text_at(each.value, "name"),
             bt_json_text_at(each.value, "detail"));
    if (!ok && *bt_json_text_at(each.value, "remedy"))
      cli_line(stdout, "        To mend it: %s", bt_json_text_at(each.value, "remedy"));
  }
  return BT_OK;
}
