/* The commands. Each either fails, for main to report, or sets the exit code. */
#ifndef BT_CLI_COMMANDS_H
#define BT_CLI_COMMANDS_H

#include "cli/options.h"
#include "runtime/frontend.h"

enum { CLI_DONE, CLI_FAILED, CLI_REFUSED, CLI_DENIED, CLI_WAITING };

typedef bt_status cli_command(const cli_options *options, int *code);

cli_command cli_run, cli_exec, cli_chat, cli_approve, cli_reject, cli_resume; /* running.c */
cli_command cli_runs, cli_show, cli_replay, cli_audit, cli_prune;             /* history.c */
cli_command cli_init, cli_trust, cli_tools, cli_check, cli_doctor;            /* setup.c */

cli_command cli_login, cli_logout; /* login.c */
cli_command cli_hook;              /* hook/events.c */
cli_command cli_lint;              /* lint.c */
cli_command cli_serve;             /* serve.c */
cli_command cli_image;             /* image.c */

/* mcp.c */
cli_command cli_mcp;
/* Shows how the servers' tools differ from their pins, and pins them unless the person declines. */
BT_MUST_CHECK bt_status cli_accept_servers(bt_engine *engine, const cli_options *options, int *code);
/* The text of a configuration, to be kept at `path`, with the servers in the file that --from names. */
BT_MUST_CHECK bt_status cli_import_servers(const cli_options *options, const char *path, bt_buffer *config);

/* learn.c. `tools` is as the "tools" operation lists them. */
BT_MUST_CHECK bt_status cli_learn(bt_engine *engine, const cli_options *options, const json_t *tools,
                                  int *code);

/* engine.c */
#define CLI_CONFIG_FILE "bactrian.lua"
/* Whether a configuration is named, or is in the current folder. */
bool cli_has_config(const cli_options *options);
/* Takes the options of bt_engine_new. NULL is what json_pack gives for a path that is not UTF-8. */
BT_MUST_CHECK bt_status cli_engine_new(json_t *taken, bt_engine **out);
typedef enum {
  CLI_TRUSTED_CONFIG, /* the one named, or the one here if it is trusted */
  CLI_ANY_CONFIG,     /* the same, trusted or not: only for `trust` */
  CLI_NO_CONFIG,      /* for commands that only read the journal */
} cli_config_use;
BT_MUST_CHECK bt_status cli_open(const cli_options *options, cli_config_use use, bt_engine **out);
/* With the configuration that a stored run began under, unless --config names another. Give `run` or
 * `approval`. */
BT_MUST_CHECK bt_status cli_open_for(const cli_options *options, const char *run, const char *approval,
                                     bt_engine **out);
static inline void cli_close(bt_engine **engine) { bt_engine_free(*engine); }
/* Runs an operation of the engine's. Takes `arguments`. */
BT_MUST_CHECK bt_status cli_call(bt_engine *engine, const char *name, json_t *arguments, json_t **out);
int cli_code_for(const json_t *report);

/* job.c. Open the engine before reading an input or a result, since its memory limit bounds their parsing. */
/* A job with what --input, --user, --continue and --secret say. */
BT_MUST_CHECK bt_status cli_job(const cli_options *options, json_t **out);
/* `given` is JSON, or @FILE. */
BT_MUST_CHECK bt_status cli_add_result(const char *given, json_t *decision);
BT_MUST_CHECK bt_status cli_add_plan(const char *path, json_t *job);
#endif
