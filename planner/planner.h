/* The planner: writes a plan from the user's request.
 *
 * Invariant: no untrusted byte reaches it. Nothing here can name a plan's value, and all that it learns of a
 * run is in the arguments of bt_planner_tell_failure: numbers, a fixed kind and the configuration's names.
 *
 * It keeps no state. A run's conversation is a JSON list that starts empty, grows by the functions below, and
 * can be stored and read back. */
#ifndef BT_PLANNER_PLANNER_H
#define BT_PLANNER_PLANNER_H

#include "base/type.h"
#include "model/model.h"

/* An accepted tool. The json_t members are lists of strings, or NULL for none. */
typedef struct {
  const char *name, *description;
  const bt_type *params;  /* a record */
  const bt_type *returns; /* or NULL */
  const char *effect;     /* "read", "write", "irreversible", or NULL when undeclared */
  const char *audience;   /* "user", "public", "parameters" or "computed" */
  const json_t *recipients, *free, *discloses;
  bool trusted; /* the whole result; otherwise `trusted_paths` */
  const json_t *trusted_paths;
  bool lookup;
  bool public_result;         /* anyone may read it */
  size_t longest_description; /* in bytes, for it and for its parts. 0 shows each whole */
  bool has_bare_types;        /* its parts have no descriptions at all */
} bt_signature;

/* A value that the plan reads as TABLE.NAME. */
typedef struct {
  const char *table, *name; /* "input" or "earlier" */
  const char *trust;        /* "trusted", "chosen" or "untrusted" */
  const bt_type *type;      /* NULL for any */
} bt_planner_handle;

/* All that the planner is told. */
typedef struct {
  const char *request;
  const char *instructions; /* the host's, or NULL */
  const char *run;          /* for a host's model function, and in no prompt; or NULL */
  const bt_type *returns;   /* the type that the result must have, or NULL */
  const char *first_call;   /* the tool that must be called first, "*" for any, or NULL */
  const json_t *made;       /* the names of the tools that a plan under other terms called, or NULL */
  const bt_signature *tools;
  size_t tool_count;
  const bt_planner_handle *handles;
  size_t handle_count;
  const json_t *turns; /* earlier ones, oldest first: [{"request", "plan", "name": its handle's}]; or NULL */
  const char *user;    /* or NULL */
  const char *today;   /* the user's date, as YYYY-MM-DD; or NULL */
  const char *time;    /* the user's weekday, time and zone; or NULL */
  const char *grammar; /* or NULL; needed only for the full guide, where bt_model_takes_grammar */
  bool short_guide;    /* the planner is a small model */
} bt_brief;

/* Sends the brief and the conversation, adds the reply to the conversation, and gives the plan in it, for the
 * caller to free. A reply with no plan is asked for once more. Where the tools are too many to show, the
 * model first chooses among them, and the conversation keeps its choice. Fails as bt_model_complete does. */
BT_MUST_CHECK bt_status bt_planner_plan(bt_model *model, const bt_brief *brief, json_t *conversation,
                                        bt_deadline deadline, bt_usage *usage, char **out);

/* Each of these adds the next message; call bt_planner_plan afterwards. `errors` and `calls` are the
 * checker's lists, which come from the plan's text and the signatures alone. */
BT_MUST_CHECK bt_status bt_planner_tell_errors(json_t *conversation, const json_t *errors);
/* `doubts` are like errors, but the plan may be right all the same. */
BT_MUST_CHECK bt_status bt_planner_tell_doubts(json_t *conversation, const json_t *doubts);
/* Sets *told to false, and adds nothing, when no call's ask is avoidable. */
BT_MUST_CHECK bt_status bt_planner_tell_previews(json_t *conversation, const json_t *calls, bool *told);

typedef struct {
  const char *tool;
  int line;
} bt_call_site;
/* `cause` is in the configuration's own words, such as a rule's `why`; or NULL. */
BT_MUST_CHECK bt_status bt_planner_tell_failure(json_t *conversation, bt_kind kind, int line,
                                                const char *cause, const bt_call_site *ran, size_t ran_count);

/* The exact first prompt, in parts; each function appends. The system text is the guide and the signatures,
 * or an index of the tools. It is the same for every request, so it is cached. The first message is the task.
 */
void bt_planner_write_signatures(bt_buffer *out, const bt_signature *tools, size_t count);
void bt_planner_write_system(bt_buffer *out, const bt_brief *brief);
void bt_planner_write_task(bt_buffer *out, const bt_brief *brief);
/* The system text for a plan that uses the brief's tools, which were `chosen` from an index or are all. */
void bt_planner_write_plan_system(bt_buffer *out, const bt_brief *brief, bool chosen);
/* The bytes of the full guide, without any tools. */
size_t bt_planner_guide_length(void);
/* The full guide with the signatures or their index, for an assistant that writes plans itself. */
void bt_planner_write_guide(bt_buffer *out, const bt_brief *brief);
/* The start of a tool's description: its first sentence, or the words of it that fit in `most` bytes. */
bt_span bt_planner_summary(const bt_signature *tool, size_t most);
#endif
