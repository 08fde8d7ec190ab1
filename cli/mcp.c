/* `bactrian mcp`, and the parts of `trust` and `init` that concern MCP servers. */
#include "base/embed.h"
#include "cli/commands.h"
#include "cli/render.h"
#include "server/mcp/service.h"
#include <signal.h>

#define MAX_IMPORTED_BYTES (1u << 20)
#define MIN_TOKEN_BYTES 16
#define DEFAULT_WAIT_SECONDS 45 /* the official clients give up on a request after 60 */
#define MAX_WAIT_SECONDS 86400

BT_EMBED(imported_heading, "cli/imported.lua")

static bt_status find_token(const cli_options *options, const char **token) {
  bool listens = cli_has(options, "listen"), open = cli_has(options, "no-token");
  *token = listens && !open ? getenv("BACTRIAN_MCP_TOKEN") : NULL;
  if (open && !listens) return bt_fail(BT_USAGE, "--no-token goes with --listen");
  if (!listens || open || (*token && strlen(*token) >= MIN_TOKEN_BYTES)) return BT_OK;
  return bt_fail(BT_USAGE,
                 "set BACTRIAN_MCP_TOKEN to a secret of at least %d characters, for clients to send",
                 MIN_TOKEN_BYTES);
}

bt_status cli_mcp(const cli_options *options, int *code) {
  BT_AUTO(cli_close) bt_engine *engine = NULL;
  json_auto_t *job = NULL, *listed = NULL;
  const char *token;
  double wait = DEFAULT_WAIT_SECONDS;
  BT_TRY(find_token(options, &token));
  BT_TRY(cli_number(options, "wait", &wait));
  if (wait < 0.001 || wait > MAX_WAIT_SECONDS)
    return bt_fail(BT_USAGE, "--wait takes a number of seconds, up to a day");
  BT_TRY(cli_job(options, &job));
  BT_TRY(cli_open(options, CLI_TRUSTED_CONFIG, &engine));
  /* An empty plan is checked for the sake of the configuration's warnings. */
  BT_TRY(cli_call(engine, "check", json_pack("{s:s}", "plan", "return"), &listed));
  cli_render_warnings(stderr, json_object_get(listed, "warnings"));

  mcp_service service = {.engine = engine,
                         .job = job,
                         .wait_ms = (int64_t)(wait * 1000),
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .changed = PTHREAD_COND_INITIALIZER};
  signal(SIGPIPE, SIG_IGN); /* An assistant that leaves must not end a run halfway. */
  *code = CLI_DONE;
  return cli_has(options, "listen") ? mcp_serve_http(&service, cli_value(options, "listen"), token)
                                    : mcp_serve_stdio(&service);
}

static bool person_accepts(void) {
  BT_AUTO_BUFFER bt_buffer answer = {0};
  return cli_read_line("The planner will read these definitions. Accept them? [y/N] ", &answer) &&
         (strcasecmp(bt_buffer_string(&answer), "y") == 0 ||
          strcasecmp(bt_buffer_string(&answer), "yes") == 0);
}

bt_status cli_accept_servers(bt_engine *engine, const cli_options *options, int *code) {
  json_auto_t *review = NULL, *accepted = NULL;
  FILE *stream = cli_has(options, "json") ? stderr : stdout;
  BT_TRY(cli_call(
      engine, "mcp_review",
      json_pack("{s:b,s:s*}", "update", cli_has(options, "update"), "user", cli_value(options, "user")),
      &review));
  const json_t *failures = json_object_get(review, "failures");
  fputs(bt_json_text_at(review, "text"), stream);
  fflush(stream);
  cli_render_warnings(stderr, json_object_get(review, "warnings"));
  for (bt_walk failure = {.of = failures}; bt_walk_next(&failure);)
    cli_complain("%s", json_string_value(failure.value));
  *code = json_array_size(failures) > 0 ? CLI_FAILED : CLI_DONE;
  if (!bt_json_get_flag(review, "changed")) return BT_OK;
  if (cli_is_interactive() && !cli_has(options, "json") && !person_accepts())
    return bt_fail(BT_REJECTED, "nothing was accepted");
  BT_TRY(
      cli_call(engine, "mcp_accept", json_pack("{s:O}", "pins", json_object_get(review, "pins")), &accepted));
  cli_line(stream, "Pinned them in %s", bt_json_text_at(accepted, "lock"));
  return BT_OK;
}

static bt_status convert(bt_engine *engine, const bt_buffer *source, const json_t *tools, bt_buffer *out) {
  json_auto_t *converted = NULL;
  BT_TRY(cli_call(engine, "mcp_import",
                  json_pack("{s:o,s:O*}", "text", bt_json_string(bt_buffer_span(source)), "tools", tools),
                  &converted));
  bt_buffer_truncate(out, 0);
  bt_buffer_format(out, "%s%s", imported_heading().bytes, bt_json_text_at(converted, "text"));
  return bt_buffer_check(out);
}

/* Nobody has read the new configuration yet, so only servers that the default sandbox confines are asked. */
static bt_status ask_for_tools(const cli_options *options, const char *path, const bt_buffer *config,
                               json_t **out) {
  BT_AUTO(cli_close) bt_engine *engine = NULL;
  const char *slash = strrchr(path, '/');
  json_t *settings =
      json_pack("{s:s,s:s*,s:o*}", "config_text", config->bytes, "state", cli_value(options, "state"),
                "folder", slash ? bt_json_string((bt_span){path, (size_t)(slash - path) + 1}) : NULL);
  BT_TRY(cli_engine_new(settings, &engine));
  return cli_call(engine, "mcp_review", json_pack("{s:b}", "glance", true), out);
}

bt_status cli_import_servers(const cli_options *options, const char *path, bt_buffer *config) {
  const char *from = cli_value(options, "from");
  BT_AUTO(cli_close) bt_engine *engine = NULL;
  BT_AUTO_BUFFER bt_buffer source = {.ceiling = MAX_IMPORTED_BYTES};
  json_auto_t *review = NULL;
  BT_TRY(bt_as_kind(bt_file_read(from, &source), BT_USAGE));
  BT_TRY(cli_open(options, CLI_NO_CONFIG, &engine));
  BT_TRY(bt_within(convert(engine, &source, NULL, config), "%s", from));
  /* It may not load yet, as when a variable that it needs is not set. It is still worth having. */
  bt_status asked = ask_for_tools(options, path, config, &review);
  if (bt_failed(asked)) cli_complain("%s", asked.error->message);
  bt_status_free(asked);
  cli_render_warnings(stderr, json_object_get(review, "failures"));
  return convert(engine, &source, json_object_get(review, "tools"), config);
}
