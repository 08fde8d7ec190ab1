/* `bactrian login` and `logout`: signing in to a remote MCP server with OAuth. */
#include "base/http.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "server/mcp/landing.h"
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>

#define WAIT_MINUTES 10
#define MAX_PASTED 16384

/* A client that was registered by hand has an address of its own. One elsewhere can only be pasted. */
static bt_status move_to(mcp_landing **page, const char *redirect_uri) {
  json_auto_t *parts = NULL;
  BT_AUTO_FREE char *address = NULL;
  BT_TRY(bt_within(bt_http_url_parse(NULL, redirect_uri, &parts), "`redirect_uri`"));
  const char *host = bt_json_text_at(parts, "host");
  if (strcmp(host, "localhost") == 0) host = "127.0.0.1";
  if (strcmp(host, "127.0.0.1") != 0 && strcmp(host, "[::1]") != 0) return BT_OK;
  BT_TRY(bt_format(&address, "%s:%d", host, (int)json_integer_value(json_object_get(parts, "port"))));
  mcp_landing_free(page);
  return mcp_landing_start(address, page);
}

/* The URL is one word of the command, and no shell sees it. */
static void open_browser(const char *url) {
  const char *chosen = getenv("BROWSER");
  if (!chosen && !getenv("DISPLAY") && !getenv("WAYLAND_DISPLAY")) return;
  char *argv[] = {(char *)(chosen ? chosen : "xdg-open"), (char *)url, NULL};
  posix_spawn_file_actions_t streams;
  pid_t child;
  if (posix_spawn_file_actions_init(&streams) != 0) return;
  for (int stream = 0; stream < 3; stream++)
    posix_spawn_file_actions_addopen(&streams, stream, "/dev/null", O_RDWR, 0);
  posix_spawnp(&child, argv[0], &streams, NULL, argv, environ);
  posix_spawn_file_actions_destroy(&streams);
}

static bt_status await_answer(mcp_landing *page, json_t **out) {
  bt_deadline deadline = bt_deadline_within((bt_deadline){0}, (int64_t)WAIT_MINUTES * 60000);
  struct pollfd input = {STDIN_FILENO, POLLIN, 0};
  while (bt_succeeded(bt_deadline_check(deadline))) {
    *out = mcp_landing_answer(page);
    if (*out) return BT_OK;
    if (poll(&input, 1, BT_DEADLINE_POLL_MS / 4) <= 0) continue;
    BT_AUTO_BUFFER bt_buffer line = {.ceiling = MAX_PASTED};
    if (!cli_read_line("", &line)) input.fd = -1;
    if (line.length > 0) return mcp_landing_read_url(bt_buffer_string(&line), out);
  }
  return bt_fail(BT_LIMIT, "nobody signed in within %d minutes", WAIT_MINUTES);
}

static json_t *account(const cli_options *options) {
  return json_pack("{ss ss*}", "server", cli_operand(options, 0), "user", cli_value(options, "user"));
}

static bt_status begin(bt_engine *engine, const cli_options *options, mcp_landing **page, json_t **out) {
  json_auto_t *arguments = account(options);
  BT_TRY(mcp_landing_start("127.0.0.1:0", page));
  BT_TRY(bt_json_set(arguments, "redirect_uri",
                     bt_json_format("http://%s/callback", mcp_landing_address(*page))));
  BT_TRY(cli_call(engine, "mcp_login_begin", json_incref(arguments), out));
  const json_t *chosen = json_object_get(*out, "redirect_uri");
  if (chosen && !json_equal(chosen, json_object_get(arguments, "redirect_uri")))
    BT_TRY(move_to(page, json_string_value(chosen)));
  mcp_landing_expect(*page, json_object_get(*out, "state"));
  return BT_OK;
}

static bt_status finish(bt_engine *engine, const cli_options *options, mcp_landing *page,
                        const json_t *begun) {
  json_auto_t *arguments = account(options), *done = NULL;
  json_t *answer = NULL;
  cli_line(stderr, "To sign in to %s, open this address in a browser:", cli_operand(options, 0));
  cli_line(stderr, "  %s", bt_json_text_at(begun, "url"));
  cli_line(stderr, "If the browser is on another machine, paste here the address that it ends at.");
  open_browser(bt_json_text_at(begun, "url"));
  BT_TRY(await_answer(page, &answer));
  BT_TRY(bt_json_set(arguments, "answer", answer));
  BT_TRY(bt_json_set(arguments, "pending", bt_json_share(json_object_get(begun, "pending"))));
  return cli_call(engine, "mcp_login_finish", bt_steal(&arguments), &done);
}

bt_status cli_login(const cli_options *options, int *code) {
  BT_AUTO(cli_close) bt_engine *engine = NULL;
  BT_AUTO(mcp_landing_free) mcp_landing *page = NULL;
  json_auto_t *begun = NULL, *report = account(options);
  BT_TRY(cli_open(options, CLI_TRUSTED_CONFIG, &engine));
  BT_TRY(begin(engine, options, &page, &begun));
  if (json_object_get(begun, "url")) BT_TRY(finish(engine, options, page, begun));
  *code = CLI_DONE;
  if (cli_has(options, "json"))
    cli_json(stdout, report);
  else
    cli_line(stdout, "Signed in to %s. `bactrian trust` accepts its tools.", cli_operand(options, 0));
  return BT_OK;
}

bt_status cli_logout(const cli_options *options, int *code) {
  BT_AUTO(cli_close) bt_engine *engine = NULL;
  json_auto_t *ended = NULL;
  const char *server = cli_operand(options, 0);
  BT_TRY(cli_open(options, CLI_TRUSTED_CONFIG, &engine));
  BT_TRY(cli_call(engine, "mcp_logout", account(options), &ended));
  *code = CLI_DONE;
  if (cli_has(options, "json"))
    cli_json(stdout, ended);
  else if (!bt_json_get_flag(ended, "known"))
    cli_line(stdout, "There was no login to %s.", server);
  else if (bt_json_get_flag(ended, "revoked"))
    cli_line(stdout, "Signed out of %s, and its tokens are revoked.", server);
  else
    cli_line(stdout, "Signed out of %s. The tokens are deleted here, but were not revoked there.", server);
  return BT_OK;
}
