/* The operations behind bt_engine_query and bt_engine_operate. runtime/operations.c lists each one's
 * arguments, and has checked them before any of these is called. */
#ifndef BT_RUNTIME_OPERATIONS_H
#define BT_RUNTIME_OPERATIONS_H

#include "runtime/engine.h"

typedef bt_status bt_operation(bt_engine *engine, const json_t *arguments, json_t **out);

/* inspect_config.c */
bt_operation bt_check_plan, bt_list_tools, bt_write_prompt, bt_give_settings, bt_grant_trust, bt_diagnose;
bt_operation bt_write_guide;
/* inspect_listing.c */
bt_operation bt_list_runs, bt_count_runs, bt_give_report, bt_give_progress, bt_list_events;
/* inspect_runs.c */
bt_operation bt_show_run, bt_draw_run, bt_give_heading, bt_give_approval, bt_cancel_run, bt_rejudge_run,
    bt_export_audit, bt_verify_audit, bt_sync_ahead, bt_prune_runs;
/* dialogue/inspect.c */
bt_operation bt_give_dialogue, bt_give_heard, bt_tell_if_declared;
/* inspect_timeline.c */
bt_operation bt_give_timeline;
/* guard/operations.c */
bt_operation bt_guard_find, bt_guard_show, bt_guard_hear, bt_guard_judge, bt_guard_decide;
/* claim.c */
bt_operation bt_claim_call;
/* engine.c */
bt_operation bt_flush_traces;
/* lint/lint.c */
bt_operation bt_lint_configuration;
/* mcp_operations.c */
bt_operation bt_review_servers, bt_accept_servers, bt_import_servers, bt_learn_type, bt_begin_login,
    bt_finish_login, bt_end_login;
#endif
