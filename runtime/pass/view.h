/* What one job's plan can name: its tools and its handles. */
#ifndef BT_RUNTIME_PASS_VIEW_H
#define BT_RUNTIME_PASS_VIEW_H

#include "interpreter/interpreter.h"
#include "planner/planner.h"
#include "runtime/engine.h"
#include "runtime/record/job.h"

typedef struct {
  bt_scope scope;
  const bt_tool **tools; /* beside scope.tools */
  const bt_contract **contracts;
  bt_tool **own_tools; /* those that were made for this view; the rest are the configuration's */
  size_t own_tool_count;
  bt_rule_summary *rules;
  bt_signature *signatures;
  bt_handle *handles;
  bt_planner_handle *planner_handles;
  size_t planner_handle_count;
  json_t *aliases;      /* holds the names by which the planner knows undeclared inputs */
  bt_labelled *values;  /* beside the handles */
  json_t *turns;        /* the conversation so far, as the planner is told it */
  const char *timezone; /* the user's, or NULL for the host's */
  bt_type *returns;     /* the type that the result must have, or NULL */
  char *first_call;     /* the plan's name of the tool that must be called first, "*" for any, or NULL */
  json_t *made;         /* under new terms, the tools that were called before them; else NULL */
} bt_view;

/* The name that may read everything, or NULL. */
const char *bt_view_user(const bt_engine *engine, const bt_job *job);

/* Clear `view` whether or not these succeed. `withheld` names the tools that this job alone may not use. */
BT_MUST_CHECK bt_status bt_view_open(bt_engine *engine, const bt_job *job, const json_t *withheld,
                                     bt_labels *labels, bt_view *view);
/* Adds what only the planner and the preview need: signatures, and the reach of the rules. */
BT_MUST_CHECK bt_status bt_view_describe(const bt_engine *engine, bt_view *view);
void bt_view_clear(bt_view *view);

/* Fills in the view's handles, for bt_view_open. */
BT_MUST_CHECK bt_status bt_view_add_handles(bt_engine *engine, const bt_job *job, bt_labels *labels,
                                            bt_view *view);

/* A client's name for a tool, made into one that a plan can write. */
BT_MUST_CHECK bt_status bt_plan_name_for(const char *given, char **out);
/* The name by which a client knows its tool; NULL for any other tool. */
const char *bt_client_tool_name(const bt_tool *tool);
bt_signature bt_signature_of(const bt_contract *contract);

/* Space for the user's date and time in a brief. */
typedef struct {
  char date[sizeof "YYYY-MM-DD"], time[128];
} bt_local_time;

/* All that the planner is told, but for the grammar. It borrows from `now`. */
bt_brief bt_view_brief(const bt_view *view, const bt_job *job, bt_local_time *now);
#endif
