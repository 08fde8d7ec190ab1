/* A grant: what an agent may do unasked with one tool. docs/agents.md gives the notation. */
#ifndef BT_TAINT_GRANT_H
#define BT_TAINT_GRANT_H

#include "taint/contract.h"
#include "taint/grant_rules.h"

#define BT_MAX_GRANTS 200         /* of one agent */
#define BT_MAX_GRANT_TIMES 100000 /* of one grant */

typedef enum {
  BT_BOUND_EXACT,
  BT_BOUND_ONE_OF,
  BT_BOUND_RECOGNISED,
  BT_BOUND_HOST,
  BT_BOUND_UNDER,
  BT_BOUND_RANGE,
  BT_BOUND_ANY,
} bt_bound_kind;

typedef struct {
  const char *parameter;
  bt_bound_kind kind;
  const json_t *value; /* the value, the list of them, the host or the folder */
  bt_marks marks;      /* of that, borrowed */
  double min, max;
} bt_bound;

typedef struct {
  const bt_contract *contract;
  bt_labelled written; /* {"times", "args", "reveals"}, which the rest borrows from */
  int64_t times;
  bt_bound *bounds;
  size_t bound_count;
  const json_t *reveals;  /* the names of hidden values, or NULL */
  bool untrusted;         /* an outsider may have written some part of it */
  bool reveals_untrusted; /* or a hidden value that it reveals, which nobody is shown */
} bt_grant;
void bt_grant_clear(bt_grant *grant);

/* Copies `written`. With NULL `labels` its marks are not read. Fails with BT_USAGE, saying how to mend it.
 * Clear `out` either way. */
BT_MUST_CHECK bt_status bt_grant_read(const bt_contract *contract, const bt_labelled *written,
                                      bt_labels *labels, bt_grant *out);
const bt_bound *bt_grant_bound(const bt_grant *grant, const char *parameter); /* NULL if there is none */
/* Whether it needs a person's approval. A narrow one does no more than a plan could with llm.pick. */
bool bt_grant_is_wide(const bt_grant *grant);
/* Whether the parameter may be given only where the grant bounds it. */
bool bt_parameter_needs_bound(const bt_contract *contract, const char *parameter);

/* Whether its type or its name says that the parameter holds a URL or a host. */
bool bt_parameter_is_for_url(const bt_contract *contract, const char *parameter);
/* Whether it bounds by host a parameter that decides where the call goes. Free text that holds a URL does
 * not. */
bool bt_bound_is_destination(const bt_contract *contract, const bt_bound *bound);
static inline bool bt_bound_is_by_value(const bt_bound *bound) {
  return bound && (bound->kind == BT_BOUND_EXACT || bound->kind == BT_BOUND_ONE_OF);
}

/* Appends, in plain words, what can happen under it. `sources` lists the data that the agent can have, or is
 * NULL to leave out whom that reaches. */
void bt_grant_explain(const bt_grant *grant, const json_t *sources, bt_buffer *out);
#endif
