/* The gate: a call and its labels in, a verdict and its reason out.
 *
 * It is pure: it reads only its arguments, and the same arguments give the same verdict. The caller evaluates
 * the configuration's rules, and passes what they said. */
#ifndef BT_POLICY_GATE_H
#define BT_POLICY_GATE_H

#include "policy/verdict.h"
#include "taint/grant.h"

typedef struct {
  const bt_contract *contract;
  bt_labels *labels;
  const bt_labelled *args; /* an object */
  bt_label control;
  const char *user;       /* who may always read; or NULL */
  const json_t *audience; /* for BT_AUDIENCE_COMPUTED: "user", "public", a name or a list of names */
  const json_t *groups;   /* as in policy/groups.h */
  const json_t *strict;   /* the tools whose data is not released by naming a recipient; or NULL */
  const char *requester;  /* the outsider who made the request, or NULL */
  bool requester_owns;    /* the tool's `owner` gave their name */
} bt_gate_call;

/* The grant that covers an agent's call. */
typedef struct {
  const bt_grant *grant; /* or NULL */
  /* For a wide one that a person approved, the sources that they were told of. Otherwise NULL, and it waives
   * nothing. */
  const json_t *sources;
} bt_cover;

/* What the matching rules said, taken together. */
typedef struct {
  const char *deny, *ask; /* the reason, or NULL if no such rule matched. A rule that failed denies */
  bool allow, release;
  const json_t *freed; /* parameters, or NULL */
  bt_cover cover;
} bt_rulings;

bt_verdict bt_gate_judge(const bt_gate_call *call, const bt_rulings *rulings);
/* Appends why a call is not allowed, naming each argument at fault and where it came from. */
void bt_gate_explain(const bt_gate_call *call, const bt_rulings *rulings, bt_verdict verdict, bt_buffer *out);

/* The parts of the judgement, for rules and for the approval prompt. */

/* Whether the audience check passes only because the user named the recipients. */
bool bt_gate_released(const bt_gate_call *call);
/* The strict tool whose data some recipient may not read, or NULL. */
const char *bt_gate_strict_source(const bt_gate_call *call);
/* The label of one argument, as the gate counts it. */
bt_label bt_gate_argument_label(const bt_gate_call *call, const bt_walk *argument);
/* Of the arguments, present or absent, and control. */
bt_label bt_gate_call_label(const bt_gate_call *call);
/* Whether `argument` is guarded, untrusted and not freed by a rule. */
bool bt_gate_is_tainted(const bt_gate_call *call, const bt_rulings *rulings, const bt_walk *argument);
/* Whether the parameter `name` is such a one, and an untrusted nil left it out. */
bool bt_gate_is_dropped(const bt_gate_call *call, const bt_rulings *rulings, const char *name);

/* Called for each of the audience who may not read `label`; the public is a span with NULL bytes. */
typedef void (*bt_stranger_visitor)(void *context, bt_span name);
/* How many there are. `visit` may be NULL. */
size_t bt_gate_strangers(const bt_gate_call *call, bt_label label, bt_stranger_visitor visit, void *context);
#endif
