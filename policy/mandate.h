/* An agent's mandate: what it has been shown, and what it has been granted. From those it labels each call
 * that the agent writes, and finds the grant that covers it. It does no I/O.
 *
 * Invariant: the context only rises. All that the agent writes bears it, but for what a grant spells out and
 * what is recognised. */
#ifndef BT_POLICY_MANDATE_H
#define BT_POLICY_MANDATE_H

#include "policy/gate.h"

#define BT_HIDDEN_SOURCE "hidden" /* of a hidden value, and of whatever is answered to one */

typedef struct {
  bt_grant grant;
  int64_t spent;
  json_t *sources; /* of a wide grant, those that its approval listed. It is NULL, and covers nothing, until
                      then */
} bt_held_grant;

typedef struct {
  /* Given. The rest starts as zero. */
  bt_labels *labels;
  bt_label context;
  const bt_labelled *hidden; /* as in policy/hidden.h; or NULL */
  int line;

  json_t *recognised;
  bt_held_grant *grants;
  size_t grant_count;
} bt_mandate;
void bt_mandate_clear(bt_mandate *mandate);

typedef enum {
  BT_SHOWN_VALUE,
  BT_SHOWN_NAMES, /* the addresses and URLs inside it are recognised too, whoever wrote them */
  BT_SHOWN_TASK,  /* likewise, unless an outsider may have written it */
} bt_shown_as;
/* Raises the context by something that the agent is to see, and gives that with its hidden values struck out.
 * `out` may be NULL. */
BT_MUST_CHECK bt_status bt_mandate_show(bt_mandate *mandate, const bt_labelled *value, bt_shown_as as,
                                        json_t **out);

/* Adds a grant, which the agent is taken to see. Fails as bt_grant_read does. */
BT_MUST_CHECK bt_status bt_mandate_add_grant(bt_mandate *mandate, const bt_contract *contract,
                                             const bt_labelled *written);
bool bt_held_grant_is_in_force(const bt_held_grant *held);
/* The sources whose data an agent with these tools can come to have, for an approval to list. */
BT_MUST_CHECK bt_status bt_mandate_sources(const bt_mandate *mandate, const bt_contract *const *tools,
                                           size_t count, json_t **out);

/* A call, ready for the gate. */
typedef struct {
  bt_labelled args;      /* with their hidden values */
  size_t grant;          /* the index of the one that covers it, if `cover.grant` is not NULL */
  bt_cover cover;        /* good until the next grant is added */
  const char *uncovered; /* why it must ask for want of a grant, or NULL */
  bool uses_hidden;
} bt_mandated_call;
void bt_mandated_call_clear(bt_mandated_call *call);

/* `context` is that in which the agent wrote the call. `listed` says that the tool is among its `tools`, and
 * so can be read without a grant. Clear `out` either way. */
BT_MUST_CHECK bt_status bt_mandate_prepare(const bt_mandate *mandate, const bt_contract *contract,
                                           bool listed, const json_t *written, bt_label context,
                                           bt_mandated_call *out);
/* The wide grant for the call's host that a person may be offered, as it would be written; or NULL. */
BT_MUST_CHECK bt_status bt_mandate_offer(const bt_contract *contract, const bt_mandated_call *call,
                                         json_t **out);
#endif
