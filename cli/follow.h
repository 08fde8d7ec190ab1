/* Follows a run at the terminal: shows what it does, asks for decisions, and passes signals on to it. */
#ifndef BT_CLI_FOLLOW_H
#define BT_CLI_FOLLOW_H

#include "cli/commands.h"

/* bt_run_new, bt_run_decide or bt_run_resume. */
typedef bt_error *cli_run_opener(bt_engine *engine, const char *request, bt_run **out);

/* Drives a run until it ends, or waits with no one here to decide. Gives its report. */
BT_MUST_CHECK bt_status cli_follow(bt_engine *engine, const cli_options *options, cli_run_opener *open_run,
                                   const json_t *request, json_t **out);
/* Whether SIGTERM came while a run was followed. */
bool cli_was_terminated(void);
/* The start of a decision: the approval, who decides, and the user and secrets of `job`. */
BT_MUST_CHECK bt_status cli_decision_new(const cli_options *options, const char *approval, const json_t *job,
                                         json_t **out);
#endif
