/* A tool: its contract, and how it is run. Every kind of tool implements this, and only
 * runtime/pass/dispatch.c, which takes the gate's verdict, calls `invoke`. */
#ifndef BT_TOOLS_TOOL_H
#define BT_TOOLS_TOOL_H

#include "base/system.h"
#include "taint/contract.h"

/* Bytes of one tool's output. */
#define BT_TOOL_MAX_OUTPUT ((size_t)64 << 20)

typedef struct bt_tool bt_tool;

/* A place whose label outlasts the run. */
typedef struct {
  const char *name;
  bool shared;   /* the same place for every user, as a file is */
  bool own;      /* when writing: also join the label that the tool declares for its own results */
  bool prefix;   /* when reading: every place whose name starts with `name` */
  bool computed; /* the name comes from the call's arguments, which could have named another place */
  /* Optional, with `prefix`: only the places that it accepts. It saves asking for many, one by one. */
  bool (*among)(const void *context, const char *name);
  const void *context;
} bt_place;

/* What the run lends to a tool for one call. Each function takes `run` first. */
typedef struct {
  void *run;
  /* Calls a function of the configuration with a list of arguments. */
  bt_status (*evaluate)(void *run, const json_t *function, const json_t *arguments, json_t **out);
  /* Makes this call's result, or its error, bear the labels kept for `place`. Call it after reading. */
  bt_status (*place_read)(void *run, bt_place place);
  /* Durably joins the label of this call's arguments and control, and of the places that it has read so far,
   * into `place`. Call it before writing. */
  bt_status (*place_write)(void *run, bt_place place);
  /* The user's notes in the journal. A NULL value deletes; a missing note reads as null; `list` gives names.
   */
  bt_status (*note_set)(void *run, const char *name, const json_t *value);
  bt_status (*note_get)(void *run, const char *name, json_t **out);
  bt_status (*note_list)(void *run, json_t **out);
  /* Fails unless this process still holds the run. Call it last thing before an effect leaves the process,
   * after any waiting or connecting, and give up with its failure as it is. Any thread may call it. */
  bt_status (*confirm)(void *run);
} bt_services;

/* What a tool is given for one call. */
typedef struct {
  const json_t *args; /* exactly as judged */
  bt_trust trust;     /* the lowest among the arguments */
  bool approved;      /* a person approved this very call */
  const char *run, *user;
  const char *requester; /* the outsider who made the request, or NULL */
  const json_t *given;   /* the arguments as the plan gave them, before they were completed; or NULL */
  const char *key;       /* the idempotency key: the same if this call is ever tried again */
  const char *isolation; /* the weakest kind that the rules accept, or NULL */
  const char *host;      /* the one that an agent's grant holds the call to, redirects included; or NULL */
  const json_t *secrets; /* this run's, by name, or NULL */
  const json_t *memo;    /* what this tool's last call in the run left, or NULL */
  bt_deadline deadline;
  bt_services services;
} bt_tool_input;

/* The tool fills in what applies; the caller frees it. It is journalled. */
typedef struct {
  json_t *value;
  json_t *memo; /* state for this tool's next call in the run. That call's result bears this call's label */
  /* {"tool", "args"}: a further call that completes this one, such as applying an overlay's diff. The gate
   * judges it with this call's labels and its result's. The plan sees `value` only if it runs. */
  json_t *follow_up;
  const char *isolation; /* the kind that was used; a static string */
  bool later;            /* the host will supply the outcome in another request */
  /* With a failure: the call may have had its effect all the same, as when it timed out or its connection was
   * lost after it was sent. */
  bool in_doubt;
  json_t *warnings; /* strings for the run's report, such as what a sandbox blocked; never for the plan */
} bt_tool_outcome;

typedef struct {
  /* Fails with BT_TOOL for whatever a plan may catch. Called from many threads at once. */
  bt_status (*invoke)(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out);
  /* Optional: releases what the tool kept for a run that has ended. */
  void (*run_ended)(const bt_tool *tool, const char *run);
  void (*free_state)(void *state); /* optional */
  /* Optional: the contract by which the gate judges this one call, where some arguments call for a stricter.
   */
  const bt_contract *(*contract_for)(const bt_tool *tool, const json_t *args);
  bool isolates; /* it honours bt_tool_input.isolation. A rule's demand on any other kind denies the call */
} bt_tool_kind;

struct bt_tool {
  bt_contract contract;
  json_t *spec;             /* its keys as configured, functions as {"$function": N} */
  const bt_tool_kind *kind; /* NULL while a declared tool waits for a host to implement it */
  void *state;
  bool audience_assumed; /* it reaches a network, and is public only since nobody gave its audience */
  bool internal;         /* reachable only as a follow-up */
  atomic_bool withheld;  /* its server's definition is not the one that was accepted */
};

/* The contract under which a call with these arguments is judged. */
static inline const bt_contract *bt_tool_contract(const bt_tool *tool, const json_t *args) {
  return tool->kind->contract_for ? tool->kind->contract_for(tool, args) : &tool->contract;
}
#endif
