/* Whether a grant covers a call. Like the gate, it is pure. */
#ifndef BT_POLICY_COVERAGE_H
#define BT_POLICY_COVERAGE_H

#include "taint/grant.h"

/* A call that an agent wrote. */
typedef struct {
  const bt_contract *contract;
  const json_t *written;     /* its arguments, with "$NAME" for each hidden value */
  const json_t *args;        /* the same, with the values */
  const json_t *hidden_used; /* a list of those names */
  const json_t *recognised;  /* as keys, every string that is recognised */
} bt_agent_call;

/* `spent` is how many of its uses are gone. */
bool bt_grant_covers(const bt_grant *grant, int64_t spent, const bt_agent_call *call);

/* Whether `value` is one of the `recognised` strings, or a list of distinct ones. */
bool bt_is_recognised(const json_t *recognised, const json_t *value);
/* Numbers are equal by value, whether or not they are written with a point. */
bool bt_values_are_equal(const json_t *a, const json_t *b);
/* The host of a URL that leaves no room for doubt about it, with its port if it has one; or an empty span. */
bt_span bt_url_authority(bt_span url);
/* Whether the URL is on `host`, and on its port if that names one. */
bool bt_url_is_on_host(bt_span url, const char *host);
/* Whether the argument may decide where the call goes: its parameter is for a URL, or is guarded and holds
 * one. */
bool bt_argument_is_destination(const bt_contract *contract, const bt_walk *argument);
#endif
