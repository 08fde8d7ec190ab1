/* Evaluates the configuration's rules, in every layer, for the gate. */
#ifndef BT_RUNTIME_PASS_RULES_H
#define BT_RUNTIME_PASS_RULES_H

#include "interpreter/interpreter.h"
#include "policy/gate.h"
#include "runtime/config/config.h"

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

/* Has the rules forget all but the first `count` of the pass's calls. */
void bt_rules_forget_calls(bt_pass *pass, size_t count);

/* out->freed is the caller's. */
BT_MUST_CHECK bt_status bt_rules_summarise(const bt_config *config, const bt_tool *tool,
                                           bt_rule_summary *out);
/* A mistyped name in a `deny` would protect nothing, in silence. */
BT_MUST_CHECK bt_status bt_rules_warn_of_unknown_tools(bt_config *config);

/* Whether `name` matches a pattern, or any of a list of them. */
bool bt_names_match(const json_t *patterns, const char *name);
#endif
