/* One tool call, on its way from the plan through the gate to the tool and back. */
#ifndef BT_RUNTIME_PASS_CALL_H
#define BT_RUNTIME_PASS_CALL_H

#include "policy/functions.h"
#include "runtime/pass/pass.h"

/* What an agent's mandate adds to a call. It is all zero for a plan's own. */
typedef struct {
  bool chose; /* the agent did, in a step whose calls do not depend on each other */
  bt_cover cover;
  const char *asks;      /* why it must, whatever the gate says; or NULL */
  const json_t *offer;   /* in words, a grant that a person may give along with their approval; or NULL */
  const json_t *summary; /* of the call that proposes wide grants: each of them in words */
} bt_agent_terms;

/* A tool call, as a plan asked for it. */
typedef struct {
  const bt_tool *tool;
  const bt_labelled *args;
  bt_label control;
  int line;
  bool catchable, repeats, discarded; /* as in bt_request */
  bool delegated;                     /* a sub-plan or an agent makes it */
  bool unskippable;                   /* if a person refuses it, the plan cannot go on without knowing */
  const json_t *audience;             /* in place of the tool's own, or NULL */
  const bt_vm *vm;                    /* in which to see the calls that follow in a call_each */
  size_t following;
  bt_agent_terms agent;
} bt_tool_request;
bt_tool_request bt_tool_request_of(const bt_tool *tool, const bt_request *request);

BT_MUST_CHECK bt_status bt_pass_call(bt_pass *pass, const bt_tool_request *request, bt_response *out);
/* Puts pass->result before the gate, if the job names an audience for it. */
BT_MUST_CHECK bt_status bt_pass_release_result(bt_pass *pass);
/* A blank in place of the result of a call that has not run. Its source is BT_STAND_IN. */
BT_MUST_CHECK bt_status bt_pass_stand_in(bt_pass *pass, const bt_contract *contract, int line,
                                         bt_response *out);

/* The kind of a call that exists only to be judged, such as that of the result. It does nothing. */
extern const bt_tool_kind bt_formality_kind;

/* The rest is for the drivers. */

struct bt_tool_call {
  bt_pass *pass;
  const bt_tool_request *request;
  bt_call_id id;
  const json_t *given;          /* the plan's arguments, in their declared types */
  char planned[BT_DIGEST_SIZE]; /* the digest of the tool's name and those */
  char digest[BT_DIGEST_SIZE];  /* by which the ledger knows it: the same, unless a person corrected it */
  const json_t *args;           /* the same, completed: what rules see, a person is shown and the tool gets */
  bt_labelled labelled;         /* where those differ, the second with their labels */
  bt_tool_functions functions;
  bt_gate_call gate;
  bt_step past;            /* what the journal has of it */
  bt_standing *standing;   /* failing that, what the last approval has; or NULL */
  const json_t *corrected; /* as in bt_call_record */

  bt_findings findings;
  bt_rulings rulings; /* the findings, and the ledger's concern */
  bt_verdict verdict;

  bt_call_record record; /* its `tool` is NULL while there is nothing to report */
  bt_outcome_record outcome;
  bt_trace_period ran; /* zero unless its tool ran in this pass */
  bool foreseen;       /* it has not been made, but is expected to be */
  json_t *held;        /* a list of what the members above borrow from */
};

static inline bool bt_call_has_effect(const bt_tool_call *call) {
  return call->gate.contract->effect != BT_EFFECT_READ;
}

/* call.c. Sets `given`, or gives a failure that the plan may catch. */
BT_MUST_CHECK bt_status bt_call_conform(bt_tool_call *call, bt_status *mistake);
/* Makes it ready to be judged, as the pass's next call. */
BT_MUST_CHECK bt_status bt_call_prepare(bt_tool_call *call);
void bt_call_clear(bt_tool_call *call);
/* Keeps `value`, which it takes, for as long as the call, and lends it as *out. */
BT_MUST_CHECK bt_status bt_call_hold(bt_tool_call *call, json_t *value, const json_t **out);
/* Gives it the record and the outcome that the journal has. */
void bt_call_recall(bt_tool_call *call);
/* Adds it to the pass's calls. */
BT_MUST_CHECK bt_status bt_call_list(bt_tool_call *call);
/* What the tool's last call in the run left, or NULL. */
bt_memo *bt_call_memo(const bt_tool_call *call);

/* judge.c. Evaluates the rules, once. */
BT_MUST_CHECK bt_status bt_call_judge(bt_tool_call *call);
/* What the ledger is to be told of a call that has been judged. */
bt_proposal bt_call_proposal(const bt_tool_call *call);
int64_t bt_pass_oldest_answer_ms(const bt_pass *pass); /* A decision made before this has lapsed. */
/* Gives such a call its verdict, and a record in which it has not run. */
BT_MUST_CHECK bt_status bt_call_describe(bt_tool_call *call, bt_concern concern);
/* Where its arguments and control came from, borrowed. */
BT_MUST_CHECK bt_status bt_call_origins(bt_tool_call *call, const json_t **out);

/* answer.c. The first of the last approval's calls that this one could be, or NULL. */
bt_standing *bt_call_find_standing(const bt_tool_call *call);
/* The call that this one repeats, if a person corrected that and it is in doubt; or 0. The plan does not know
 * of the correction, so its repeat takes it over, and with it the doubt and the key. */
bt_call_id bt_call_find_doubted_correction(const bt_tool_call *call);
/* Whether the answer at `place` is a refusal, or an acceptance that is enough under today's rules. */
BT_MUST_CHECK bt_status bt_call_is_answered(const bt_tool_call *call, int64_t place, bool *out);
/* Puts that answer in its record. */
BT_MUST_CHECK bt_status bt_call_note_answer(bt_tool_call *call, int64_t place);
/* For a call that goes into a new batch: lends the people whose acceptance still counts, if there are any. */
BT_MUST_CHECK bt_status bt_call_carry_acceptances(const bt_tool_call *call, const json_t **out);

/* cover.c. Adds to the findings what the request's grant waives, or why it asks for want of one. */
BT_MUST_CHECK bt_status bt_call_apply_cover(bt_tool_call *call);
BT_MUST_CHECK bt_status bt_call_describe_grants(bt_tool_call *call, const json_t **out); /* for its record */
const char *bt_call_granted_host(const bt_tool_call *call); /* as in bt_tool_input */

/* outcome.c. Each sets the call's outcome. The first two take `failure`, which in the first may be success.
 */
BT_MUST_CHECK bt_status bt_call_end(bt_tool_call *call, bt_status failure, const bt_tool_outcome *given,
                                    bt_label kept);
BT_MUST_CHECK bt_status bt_call_fail(bt_tool_call *call, bt_status failure);
/* For a denial, which has an outcome only if the run may go on. */
BT_MUST_CHECK bt_status bt_call_end_denied(bt_tool_call *call);
void bt_call_end_unrun(bt_tool_call *call);

/* response.c: labels the outcome for the plan. */
BT_MUST_CHECK bt_status bt_call_respond(bt_tool_call *call, bt_response *out);
/* Adds to pass->familiar.addresses those of the trusted results that have not been looked through. */
BT_MUST_CHECK bt_status bt_pass_read_familiar(bt_pass *pass);

/* look_ahead.c: makes a call that needs a person the first of a batch, and has that driver take over. */
BT_MUST_CHECK bt_status bt_call_await_person(bt_tool_call *call);

/* client.c: finishes a call that a client was handed, or waits until the client has. */
BT_MUST_CHECK bt_status bt_call_await_client(bt_tool_call *call);
/* together.c: waits for the client. If it takes several calls, a driver first looks for reads to go with it.
 */
BT_MUST_CHECK bt_status bt_call_gather_reads(bt_tool_call *call);
#endif
