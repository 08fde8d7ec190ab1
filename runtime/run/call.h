/* One tool call, on its way from the plan through the gate to the tool and back. */
#ifndef BT_RUNTIME_RUN_CALL_H
#define BT_RUNTIME_RUN_CALL_H

#include "runtime/run/session.h"

typedef struct {
  bt_session *session;
  const bt_tool_request *request;
  json_t *args; /* in their declared types: what rules see, a person is shown and the tool gets */
  char digest[BT_DIGEST_SIZE]; /* of the tool's name and those arguments */
  char key[BT_ID_SIZE + 24];   /* the idempotency key */
  bt_gate_call gate;
  json_t *audience; /* computed, for the gate */
  bt_findings findings;
  json_t *record; /* as the report lists it */
  /* {"value"} or {"error"}, with "kept", "memo", "follow_up" and "isolation" where they apply; or
   * {"stand_in": true} for a call that did not run */
  json_t *outcome;
  const json_t *unfinished; /* the journal's step, if this call was begun before and left no outcome */
  bool replaces;            /* the journal ends with an incomplete record of this call */
  json_t *shown_as;         /* its place among the calls that a person was shown, or NULL */
} bt_tool_call;

static inline bool bt_call_has_effect(const bt_tool_call *call) {
  return call->gate.contract->effect != BT_EFFECT_READ;
}

/* judge.c: evaluates the rules, asks the gate, and makes the record. */
BT_MUST_CHECK bt_status bt_call_judge(bt_tool_call *call, bt_verdict *out);

/* consent.c: for a call that the gate asks about. Either it gives BT_ACCEPTED, or it sets the outcome. */
BT_MUST_CHECK bt_status bt_call_seek_consent(bt_tool_call *call, bt_verdict verdict, bt_consent *out);

/* dispatch.c: the one way to a tool. It runs the call only if the verdict allows it, or asks and the person
 * accepted; journals it; and sets the outcome. */
BT_MUST_CHECK bt_status bt_dispatch(bt_tool_call *call, bt_verdict verdict, bt_consent consent);
/* Journals a call that does not run, with its outcome if it has one. */
BT_MUST_CHECK bt_status bt_call_record_unrun(bt_tool_call *call);
/* Finishes a call that a client was handed, or pauses until the client has. */
BT_MUST_CHECK bt_status bt_call_await_client(bt_tool_call *call);

/* outcome.c: labels the outcome for the plan. */
BT_MUST_CHECK bt_status bt_call_respond(bt_tool_call *call, bt_response *out);
#endif
