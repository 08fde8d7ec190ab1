/* The interpreter: checks a plan, compiles it, and runs it with a label on every value.
 *
 * It does no I/O. When the plan needs the outside world, bt_vm_run returns a request; the caller answers
 * it and calls bt_vm_run again. The same plan, seed and replies always give the same requests. */
#ifndef BT_INTERPRETER_H
#define BT_INTERPRETER_H

#include "base/system.h"
#include "taint/contract.h"

/* A value that the plan reads as TABLE.NAME, where TABLE is `input` or `earlier`. */
typedef struct {
  const char *table, *name;
  const bt_type *type; /* from the plan's text or the configuration; NULL for any */
  bt_trust trust;
  bool name_is_data; /* an outsider may have written the name, so as a key it is untrusted */
  bool unlisted;     /* a plan may use it, but the planner is never told of it */
} bt_handle;

/* How the configuration's rules bear on a tool, as far as can be told without running them. */
typedef enum { BT_RULE_NONE, BT_RULE_SOMETIMES, BT_RULE_ALWAYS } bt_rule_reach;
typedef struct {
  bt_rule_reach deny, ask, allow, release;
  const json_t *freed; /* the parameters that some allow rule frees, or NULL */
} bt_rule_summary;

/* What a plan can name. It must outlive whatever is made from it. */
typedef struct {
  const bt_contract *const *tools;
  const bt_rule_summary *rules; /* one for each tool, or NULL; only the preview reads it */
  size_t tool_count;
  const bt_handle *handles;
  size_t handle_count;
  const char *user; /* or NULL; only the preview reads it */
  bool delegated;   /* a sub-plan, which may not delegate again */
} bt_scope;

/* Checks a plan without running it. Fails only when out of memory. Gives:
 *
 *   { "errors": [ { "kind": "syntax" | "check", "line", "column", "message", "excerpt" } ],
 *     "calls":  [ { "tool", "line", "preview": "runs" | "may ask" | "will ask" | "denied", "why",
 *                   "avoidable": true where a flow, and not the tool's effect or a rule, is the cause } ],
 *     "returns": the type of the plan's result, in type notation, from its text and the signatures alone }
 *
 * `excerpt` is the source line with a caret under it. */
BT_MUST_CHECK bt_status bt_plan_check(bt_span source, const bt_scope *scope, json_t **out);

/* A GBNF grammar for a fenced plan in this scope. */
BT_MUST_CHECK bt_status bt_plan_grammar(const bt_scope *scope, char **out);

typedef struct {
  bt_heap *heap; /* the memory limit */
  bt_labels *labels;
  uint64_t *steps_left; /* shared with any sub-plan */
  bt_deadline deadline;
  uint64_t seed;          /* for math.random */
  bt_label control;       /* what the whole plan runs under: BT_LITERAL, except in a repair or a sub-plan */
  bt_buffer *output;      /* what `print` appends to; its ceiling is a limit of the run */
  bt_label *output_label; /* the join of everything printed, and of the control it was printed under */
} bt_vm_options;

typedef enum {
  BT_REQUEST_DONE,     /* value: the plan's result */
  BT_REQUEST_TOOL,     /* tool, value: its arguments, always an object */
  BT_REQUEST_ASK,      /* instruction, value: the data, type. Reply: the answer */
  BT_REQUEST_ASK_EACH, /* as ASK, with a list for value. Reply: a list of as many answers */
  BT_REQUEST_PICK,     /* instruction, value: the data, options. Reply: an option's number, from 1 */
  BT_REQUEST_DELEGATE, /* value: the text, options: the tools' indexes in the scope. Reply: the result */
  /* value: {"task", "data", "steps", "grants": [{"tool": an index in the scope, "terms"}]}, options: as
   * above, hidden, type. Reply: the result */
  BT_REQUEST_AGENT,
  BT_REQUEST_NOW, /* Reply: whole seconds since the Unix epoch */
} bt_request_kind;

/* Borrowed until the reply. Its strings are valid UTF-8. */
typedef struct {
  bt_request_kind kind;
  int line;
  bt_label control;
  bt_label label; /* of everything in the request, control included */
  size_t tool;    /* an index in the scope */
  bt_labelled value;
  bt_labelled hidden; /* an agent's hidden values, whose labels are not in `label` */
  const json_t *instruction, *options;
  const bt_type *type;
  bool catchable;   /* pcall would catch a failure */
  bool repeats;     /* it is made inside a loop, a callback or a recursion */
  bool discarded;   /* the plan does not use the reply: the call is a statement of its own */
  size_t following; /* how many more calls of this call_each come after it; always 0 in a sub-plan */
  bool is_result;   /* of llm.ask: the plan will return the reply as it is, and do nothing more */
} bt_request;

typedef struct bt_vm bt_vm;

/* Compiles `source`. Fails with BT_SYNTAX or BT_CHECK for a plan that cannot be compiled. */
BT_MUST_CHECK bt_status bt_vm_new(bt_span source, const bt_scope *scope, const bt_vm_options *options,
                                  bt_vm **out);
void bt_vm_free(bt_vm *vm); /* Accepts NULL. */

/* Gives the scope's handle number `index` its value. Call it for each before the first bt_vm_run. */
BT_MUST_CHECK bt_status bt_vm_bind(bt_vm *vm, size_t index, const bt_labelled *value);

/* Runs to the next request. A failure has the plan's line, and ends the run. */
BT_MUST_CHECK bt_status bt_vm_run(bt_vm *vm, const bt_request **out);
/* The call that comes `offset` after the present request, from 1 to its `following`: just what bt_vm_run will
 * give for it, if the calls before it succeed. It changes nothing. *out is borrowed until its own reply. */
BT_MUST_CHECK bt_status bt_vm_peek(const bt_vm *vm, size_t offset, const bt_request **out);
/* After a failure: the label of everything that had a say in whether and where the plan failed. */
bt_label bt_vm_failure_label(const bt_vm *vm);

/* Answers the request. The marks say only what the answer brings with it: a tool's declared labels, or what a
 * sub-plan read; for other requests they are BT_LITERAL. The interpreter adds the arguments, the control
 * label and the model's distrust. */
BT_MUST_CHECK bt_status bt_vm_reply(bt_vm *vm, const bt_labelled *reply);
/* Answers it with a failure that pcall may catch; uncaught, the next bt_vm_run fails with it. `label` is what
 * the failure brings with it, as above. Where the tool's `errors` lists the failure's code, pcall gives that
 * too. Takes `failure`. */
BT_MUST_CHECK bt_status bt_vm_reply_failure(bt_vm *vm, bt_status failure, bt_label label);
#endif
