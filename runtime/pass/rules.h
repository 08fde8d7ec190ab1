/* Evaluates the configuration's rules, in every layer, for the gate. */
#ifndef BT_RUNTIME_PASS_RULES_H
#define BT_RUNTIME_PASS_RULES_H

#include "policy/gate.h"
#include "runtime/config/rules.h"

#define BT_RULE_STEPS 10000000 /* for one rule's `when`, or an `audience`, `readers` or `store` function */

typedef struct bt_pass bt_pass;

/* What the rules said of one call. */
typedef struct {
  bt_rulings rulings; /* borrows from the members below */
  char *deny, *ask, *allow;
  bool recoverable; /* every denial is one after which the run goes on */
  json_t *freed;
  json_t *approvers;     /* as in policy/quorum.h */
  const char *isolation; /* the strongest kind demanded, or NULL */
  bool without_allow;    /* given: no `allow` rule is about this call */
} bt_findings;

/* A rule that fails is a denial, and no failure of this function. `args` are those that the tool would get.
 */
BT_MUST_CHECK bt_status bt_rules_evaluate(bt_pass *pass, const bt_gate_call *call, const json_t *args,
                                          bt_findings *out);
/* These add a reason of the runtime's own. The first reason of each sort is kept. */
BT_MUST_CHECK bt_status bt_findings_deny(bt_findings *findings, const char *format, ...) BT_PRINTF(2, 3);
BT_MUST_CHECK bt_status bt_findings_ask(bt_findings *findings, const char *format, ...) BT_PRINTF(2, 3);
void bt_findings_clear(bt_findings *findings);

/* ---- rule_input.c ---- */

/* The `call` that a rule gets, without `earlier`. It brings pass->earlier up to date. */
BT_MUST_CHECK bt_status bt_rules_describe_call(bt_pass *pass, const bt_gate_call *call, const json_t *args,
                                               json_t **out);
/* `call.earlier` for a guarded agent. */
BT_MUST_CHECK bt_status bt_rules_read_sessions_calls(const bt_pass *pass, json_t **out);
/* Has the rules forget all but the first `count` of the pass's calls. */
void bt_rules_forget_calls(bt_pass *pass, size_t count);

#endif
