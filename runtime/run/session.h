/* A session: one pass over a run, from the top of its plan until it ends or has to wait.
 *
 * Every pass starts afresh and replays the journal, so there is one way to carry on, whether after an
 * approval, a crash or a move to another machine. When a call needs a person, the pass goes on without
 * effects to gather the calls that would follow, and is then thrown away.
 *
 * A failed status from these functions ends the pass. What a plan may catch travels in a bt_response. */
#ifndef BT_RUNTIME_RUN_SESSION_H
#define BT_RUNTIME_RUN_SESSION_H

#include "runtime/run/history.h"
#include "runtime/run/job.h"
#include "runtime/run/rules.h"
#include "runtime/run/view.h"

#define BT_MAX_OUTPUT ((size_t)64 << 20) /* bytes that a plan may print */
#define BT_RESULT_TOOL "result" /* the name under which the gate judges a result that has an audience */
/* The source of a stand-in for the result of a call that has not run. */
#define BT_STAND_IN "(not run)"

typedef enum {
  BT_LIVE,
  BT_LOOKING_AHEAD, /* a call awaits a person, and nothing may have an effect */
  BT_REJUDGING,     /* a past run is judged under today's rules, and nothing is run or stored */
} bt_mode;

struct bt_session {
  /* Given. The rest starts as zero. */
  bt_engine *engine;
  bt_lease *lease; /* NULL when rejudging */
  const char *id;
  const json_t *job, *secrets;
  const json_t
      *supplied; /* {"key", "result" or "failure"}: a client's outcome for the pending call, or NULL */
  atomic_bool *cancelled;
  bt_mode mode;
  bool shows_tools; /* their definitions are wanted, so MCP servers are first compared with their pins */

  bt_journal *journal;
  const char *user; /* or NULL */
  bt_heap heap;
  bt_labels *labels;
  uint64_t steps_left;
  size_t questions;
  bt_deadline deadline;
  bt_view view;
  bt_history history;
  bt_script *scripts[BT_LAYER_COUNT];

  json_t *plan; /* the step of the plan being run: {"source", "returns"} */
  int repairs;
  json_t *calls;   /* as the report lists them */
  json_t *earlier; /* the same, as rules see them */
  json_t *warnings;
  bt_buffer output;
  bt_label output_label;
  bt_label seen;        /* of everything read so far */
  bt_label seen_lately; /* of everything read since a sub-plan began */
  bt_labelled result;

  json_t *effects;  /* a tool's name, to how many effects it has had */
  json_t *spent;    /* the names of tools that had an effect before a repair */
  json_t *memos;    /* a tool's name, to {"memo", "label"} */
  json_t *suspects; /* the names of tools whose output the screen flagged */
  json_t *familiar; /* trusted results, in which to find addresses that others might imitate */
  json_t *known;    /* those addresses, once they are needed */

  /* Why the pass stopped short, if it did. */
  json_t *batch;                        /* the calls that await a person */
  bool same_batch;                      /* they are those of the approval that is already open */
  size_t settled_calls, settled_output; /* how much of each is real, once there is a batch */
  bt_label settled_output_label;
  size_t unforeseen; /* calls passed over while looking ahead, since they need a result that is not known */
  json_t *pending;   /* a call that a client must run */
  bool needs_secrets;
  json_t *changes; /* when rejudging */
};

/* The world's answer to one request. */
typedef struct {
  bt_labelled value;
  bt_status failure;      /* one that the plan may catch */
  bt_label failure_label; /* what that failure brings with it */
} bt_response;
void bt_response_clear(bt_response *response);

/* A tool call, as a plan asked for it. */
typedef struct {
  const bt_tool *tool;
  const bt_labelled *args;
  bt_label control;
  int line;
  bool catchable, repeats; /* as in bt_request */
} bt_tool_request;

/* session.c */
BT_MUST_CHECK bt_status bt_session_open(bt_session *session, const json_t *events);
void bt_session_clear(bt_session *session);
BT_MUST_CHECK bt_status bt_session_script(bt_session *session, int layer, bt_script **out);
/* Calls a function of the configuration or the host. Takes `arguments`. */
BT_MUST_CHECK bt_status bt_session_evaluate(bt_session *session, const json_t *function, json_t *arguments,
                                            uint64_t steps, json_t **out);
/* Appends an event. Takes `body`. */
BT_MUST_CHECK bt_status bt_session_record(bt_session *session, const char *kind, json_t *body, bt_write how);
/* Ends the pass for a reason that is set in the session, and is no fault. */
BT_MUST_CHECK bt_status bt_session_pause(void);
bool bt_session_is_paused(const bt_session *session);
void bt_session_note_read(bt_session *session, bt_label label);
/* In the report's form; NULL when out of memory. */
json_t *bt_session_label(const bt_session *session, bt_label label);
json_t *bt_session_argument_labels(const bt_session *session, const bt_gate_call *call);

/* planning.c: gets a plan, runs it and repairs it, leaving session->result. */
BT_MUST_CHECK bt_status bt_session_run(bt_session *session);

/* execute.c */
typedef struct {
  bt_span source;
  const bt_scope *scope;
  const bt_tool *const *tools; /* beside the scope's */
  const bt_labelled *values;   /* beside its handles */
  bt_label control;
  const bt_request *delegation; /* for a sub-plan: the request that it serves */
} bt_program;
/* On failure, *failure_label is of all that had a say in it. */
BT_MUST_CHECK bt_status bt_session_execute(bt_session *session, const bt_program *program,
                                           bt_labelled *result, bt_label *failure_label);

/* call.c */
BT_MUST_CHECK bt_status bt_session_call(bt_session *session, const bt_tool_request *request,
                                        bt_response *out);
/* Puts session->result before the gate, if the job names an audience for it. */
BT_MUST_CHECK bt_status bt_session_release_result(bt_session *session);

/* outcome.c: a blank in place of the result of a call that has not run. Its source is BT_STAND_IN. */
BT_MUST_CHECK bt_status bt_session_stand_in(bt_session *session, const bt_contract *contract, int line,
                                            bt_response *out);

/* question.c */
/* Answers llm.ask, ask_each or pick, or gives the time. */
BT_MUST_CHECK bt_status bt_session_answer(bt_session *session, const bt_request *request, bt_response *out);
/* The source of a sub-plan, as a string. */
BT_MUST_CHECK bt_status bt_session_write_subplan(bt_session *session, const bt_request *request,
                                                 const char *signatures, const json_t *attempts,
                                                 bt_response *out);
/* Has the reader look at a tool's result, if the configuration asks for that. */
BT_MUST_CHECK bt_status bt_session_screen(bt_session *session, const bt_tool_request *request,
                                          const bt_labelled *result);

/* delegate.c */
BT_MUST_CHECK bt_status bt_session_delegate(bt_session *session, const bt_request *request, bt_response *out);

/* report.c: stores how the pass ended, and gives the report. Takes `ending`. */
BT_MUST_CHECK bt_status bt_session_conclude(bt_session *session, bt_status ending, json_t **out);
/* A report of a run that has done nothing. `id` and `error` may be NULL. */
json_t *bt_report_new(const char *id, const char *status, const bt_error *error);
const char *bt_report_status_for(const bt_error *error, bool anything_ran);
/* A stored run's report, as callers get it. */
BT_MUST_CHECK bt_status bt_report_of_record(const json_t *record, json_t **out);
#endif
