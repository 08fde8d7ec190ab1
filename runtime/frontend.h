/* What the front ends in this repository (cli/ and server/) use of an engine, beyond bactrian.h.
 *
 * They link the static library. Nothing here is exported, installed or promised to other programs, and
 * nothing here gives access to a plan's values or their labels. */
#ifndef BT_RUNTIME_FRONTEND_H
#define BT_RUNTIME_FRONTEND_H

#include "bactrian.h"
#include "base/json.h"

/* An error of the public interface as a status, for BT_TRY. */
static inline BT_MUST_CHECK bt_status bt_status_of(bt_error *error) { return (bt_status){error}; }

/* bt_engine_query on values, with the further operations listed in runtime/operations.c. */
BT_MUST_CHECK bt_status bt_engine_operate(bt_engine *engine, const char *name, const json_t *arguments,
                                          json_t **out);

/* bt_run_wait, with the report as a value. Its parts may be shared, so change only its own keys. */
BT_MUST_CHECK bt_status bt_run_await_report(bt_run *run, json_t **out);

/* A file's bytes as text or media, by the rule of tools/content/content.h. *warnings starts as NULL, and may
 * become a list of sentences. */
BT_MUST_CHECK bt_status bt_input_read(bt_span bytes, const char *name, json_t **out, json_t **warnings);

/* A report for a run that never began, with `error` in it. */
json_t *bt_refusal_report(const bt_error *error);
#endif
