/* A pass over a run: from the top of its plan, until it ends or has to wait.
 *
 * Every pass starts afresh and replays the journal, so there is one way to carry on, whether after an
 * approval, a crash or a move to another machine. What happens past the journal's end is up to its driver.
 *
 * A failed status from these functions ends the pass. What a plan may catch travels in a bt_response. A pass
 * can also halt, which is no failure: the function returns success with nothing to give, and BT_STEP passes
 * that up. */
#ifndef BT_RUNTIME_PASS_PASS_H
#define BT_RUNTIME_PASS_PASS_H

#include "runtime/drafting.h"
#include "runtime/pass/history.h"
#include "runtime/pass/rules.h"

#define BT_MAX_OUTPUT ((size_t)64 << 20) /* bytes that a plan may print */
/* The source of a stand-in for the result of a call that has not run. */
#define BT_STAND_IN "(not run)"

/* As BT_TRY, and also returns if the pass has halted. */
#define BT_STEP(pass, call)                                                                                  \
  do {                                                                                                       \
    BT_TRY(call);                                                                                            \
    if ((pass)->halted) return BT_OK;                                                                        \
  } while (0)

typedef struct bt_tool_call bt_tool_call;
typedef struct bt_inquiry bt_inquiry;
typedef struct bt_response bt_response;

typedef struct {
  /* Gives a call its record and its outcome. */
  bt_status (*call)(bt_tool_call *call);
  /* These give what the journal does not have. Where one is NULL, the pass halts instead. */
  bt_status (*answer)(bt_inquiry *inquiry);
  bt_status (*plan)(bt_pass *pass, const json_t *repair);
  /* Optional: whether to go on past a call that needs the result of one that has not run. */
  bool (*passes_over)(bt_pass *pass, const bt_contract *contract);
  /* Optional: answers every request that is no tool call with a stand-in. */
  bt_status (*pass_over_question)(bt_pass *pass, const bt_request *request, bt_response *out);
  /* Optional: the value that stands in for a tool's result, in place of its type's blank. */
  bt_status (*stand_in)(bt_pass *pass, const bt_contract *contract, json_t **out);
} bt_pass_driver;

/* Does the run's work. It alone can start a call that has an effect. */
extern const bt_pass_driver bt_live;
/* Takes over from that when a call needs a person, and gathers the calls that would follow. */
extern const bt_pass_driver bt_look_ahead;
/* Judges a past run under today's rules. It runs and stores nothing. */
extern const bt_pass_driver bt_rejudge;

/* What a client says of the calls that it was handed. */
typedef struct {
  json_t *outcomes; /* {"result"} or {"failure"}, by the call's key; NULL if it says nothing */
  bt_terms terms;   /* under which the run is to go on, if they have changed */
} bt_client_reply;

/* What the run's holder lends to a pass. */
typedef struct {
  bt_lease *lease;
  atomic_bool cancelled, suspended;
  bt_client_reply supplied;
  bt_watch watch;
} bt_holder;

/* A call that the pass has made, or has come past. */
typedef struct {
  json_t *shown; /* as the report lists it. The next three borrow from it */
  const char *tool;
  const json_t *args, *labels;
  bt_answer_kind verdict;
  int line;
  bool ran, ok;    /* as rules see them, so a call that is only foreseen counts as made */
  bool changed;    /* it has had an effect, or may have */
  bool delegated;  /* a sub-plan or an agent made it */
  bool granted;    /* it spent a use of an agent's grant */
  bool took_offer; /* the person who accepted it also gave the agent a grant for its host */
  bt_label told;   /* what its audience was told, and what its failure told the plan */
  json_t *cause;   /* of its failure, in the configuration's words, which a repair may be told; or NULL */
  json_t *planned; /* if a person corrected it, the digest of the call as the plan made it; or NULL */
  bool gave_result;
  json_t *result; /* that result, if there was room to keep it for evidence */
} bt_made_call;

/* What a tool left for its own next call in the run. */
typedef struct {
  const bt_tool *tool;
  json_t *value;
  bt_label label;
} bt_memo;

typedef enum {
  BT_WAITS_FOR_NOTHING,
  BT_WAITS_FOR_PERSON,
  BT_WAITS_FOR_CLIENT,
  BT_WAITS_FOR_SECRETS,
  BT_WAITS_FOR_MODEL,
  BT_WAITS_FOR_HOLDER, /* it was suspended, and any process may take it up */
} bt_waiting;

/* The calls that await a person, and how much of the pass was real when the first was met. */
typedef struct {
  json_t *calls;     /* each a bt_shown_call */
  bool is_open;      /* they are those of the approval that is already open */
  size_t unforeseen; /* calls passed over, since they need a result that is not known */
  size_t real_calls, real_output;
  bt_label real_output_label;
} bt_batch;

/* What a pass keeps if its job has a dialogue. See runtime/dialogue/turn.h. */
typedef struct {
  bt_labelled *results; /* of its calls */
  size_t result_count;
  size_t outcomes_used; /* of those that the client supplied */
  bt_terms terms;       /* once they have changed */
  bt_job job;           /* the job under those */
  bool terms_changed;   /* the pass has halted to take them up */
  bt_label control;     /* of all that had a say in its getting that far */
  size_t calls_before;  /* the terms in force */
  bool missed_first_call;
  json_t *held_terms, *heard; /* lists of what `terms` and the report borrow from */
} bt_turn;
/* Where the pass judges a call of a guarded agent. */
typedef struct {
  const char *key; /* of its session; NULL for any other pass */
  int64_t call;    /* the number of that call, or 0 before it has one */
} bt_session_place;

struct bt_pass {
  /* Given. The rest starts as zero. */
  bt_engine *engine;
  const bt_pass_driver *driver; /* NULL for a job that is only looked at */
  bt_holder *holder;            /* NULL unless the pass starts live */
  const char *id;
  const bt_job *job;
  const json_t *secrets;
  bt_history history;
  bt_trace_span trace; /* its own span, once bt_trace_begin has found that it is traced */
  bt_session_place session;

  /* What it works with, and within. */
  bt_view view;
  bt_heap heap;
  bt_labels *labels;
  json_t *label_texts; /* labels in the report's form, by number */
  bt_script *scripts[BT_LAYER_COUNT];
  uint64_t steps_left;
  size_t questions;
  bt_deadline deadline;

  /* What it has done. */
  bt_draft plan;
  int repairs;
  bt_made_call *calls;
  size_t call_count, first_call_of_plan;
  json_t *earlier; /* the same calls, as rules see them */
  json_t *warnings;
  bt_buffer output;
  bt_label output_label;
  bt_labelled result;
  bt_turn turn;

  /* What it has learned. */
  bt_label seen;        /* of everything read so far */
  bt_label seen_lately; /* of everything read since a sub-plan began */
  bool has_corrections; /* one of its calls has a `planned` */
  size_t source_bytes;  /* of the results that its calls keep */
  bt_memo *memos;
  size_t memo_count;
  json_t *suspects; /* the names of tools whose output the screen flagged */
  struct {
    json_t *addresses; /* that the user knows, which others might imitate */
    json_t *unread;    /* trusted results in which they are still to be looked for */
    size_t unread_bytes;
  } familiar;
  struct bt_early_reads *early; /* reads of a call_each that were made before their turn */

  /* Where it stopped. */
  bool halted;
  bt_waiting waits;
  bt_batch batch;
  json_t *pending; /* as in bt_pending_record */
  int64_t resume_at_ms;
  struct {
    json_t *changes;
    size_t next_shown; /* among the calls that the run waits on */
  } rejudged;
};

/* The world's answer to one request. */
struct bt_response {
  bt_labelled value;
  bt_status failure;      /* one that the plan may catch */
  bt_label failure_label; /* what that failure brings with it */
};
void bt_response_clear(bt_response *response);

/* With `shows_tools` their definitions are wanted, so MCP servers are first compared with their pins. */
BT_MUST_CHECK bt_status bt_pass_open(bt_pass *pass, bool shows_tools);
void bt_pass_clear(bt_pass *pass);
/* Each gives success, for the caller to return. */
BT_MUST_CHECK bt_status bt_pass_halt(bt_pass *pass);
BT_MUST_CHECK bt_status bt_pass_wait(bt_pass *pass, bt_waiting what);
/* Fails if the run has been cancelled, or is past a limit. Call it before each request. */
BT_MUST_CHECK bt_status bt_pass_check_running(bt_pass *pass);
/* Whether it has halted, or is only looking ahead. Either way, nothing that it now does counts. */
bool bt_pass_has_stopped(const bt_pass *pass);

BT_MUST_CHECK bt_status bt_pass_record(bt_pass *pass, const bt_run_event *event, bt_write how);
BT_MUST_CHECK bt_status bt_pass_script(bt_pass *pass, int layer, bt_script **out);
/* Calls a function of the configuration or the host. */
BT_MUST_CHECK bt_status bt_pass_evaluate(bt_pass *pass, const json_t *function, const json_t *arguments,
                                         uint64_t steps, json_t **out);
void bt_pass_note_read(bt_pass *pass, bt_label label);
/* Adds a warning to the report, once. Takes `warning`. */
BT_MUST_CHECK bt_status bt_pass_warn(bt_pass *pass, json_t *warning);
/* Forgets all but the first `count` of its calls. */
void bt_pass_forget_calls(bt_pass *pass, size_t count);
/* In the report's form; NULL when out of memory. */
json_t *bt_pass_label(bt_pass *pass, bt_label label);
json_t *bt_pass_argument_labels(bt_pass *pass, const bt_gate_call *call);

/* planning.c: gets a plan, runs it and repairs it, leaving pass->result. */
BT_MUST_CHECK bt_status bt_pass_run(bt_pass *pass);
/* Makes the job's plan, or the planner's, the pass's. */
BT_MUST_CHECK bt_status bt_pass_write_plan(bt_pass *pass, const json_t *repair);

/* execute.c */
typedef struct {
  bt_span source;
  const bt_scope *scope;
  const bt_tool *const *tools; /* beside the scope's */
  const bt_labelled *values;   /* beside its handles */
  bt_label control;
  const bt_request *delegation; /* for a sub-plan: the request that it serves */
} bt_pass_program;
/* On failure, *failure_label is of all that had a say in it. */
BT_MUST_CHECK bt_status bt_pass_execute(bt_pass *pass, const bt_pass_program *program, bt_labelled *result,
                                        bt_label *failure_label);

/* delegate.c */
BT_MUST_CHECK bt_status bt_pass_delegate(bt_pass *pass, const bt_request *request, bt_response *out);

/* outage.c: whether a model's failure is one to wait out. */
bool bt_pass_can_outwait(const bt_pass *pass, bt_status failure);
/* Records the pause, with the time to try again, and halts. Takes `failure`. */
BT_MUST_CHECK bt_status bt_pass_outwait(bt_pass *pass, bt_status failure, bt_pause_record pause);

/* conclude.c: stores how the pass ended, and gives the report. Takes `ending`. */
BT_MUST_CHECK bt_status bt_pass_conclude(bt_pass *pass, bt_status ending, json_t **out);
#endif
