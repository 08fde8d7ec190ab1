/* Calls of the configured tools with made-up arguments, for the worked examples. */
#ifndef BT_PLANNER_SMALL_SAMPLE_H
#define BT_PLANNER_SMALL_SAMPLE_H

#include "planner/small/small.h"

#define BT_SAMPLE_FRIEND "ann@example.org"

/* A call, with samples for all but what is named here. */
typedef struct {
  const bt_signature *tool;
  bt_listing_tool listing; /* supplies its keys, from the variable `noun` */
  const char *noun;
  const char *text;      /* the expression for its last free text, or NULL */
  const char *topic;     /* that for any other, such as a subject; or NULL */
  const char *recipient; /* that for whom it goes to, or NULL */
} bt_sample_call;

/* Whether there is a sample for each of its required parameters. */
bool bt_sample_can_be_shown(const bt_signature *tool);
/* Its last required parameter that is free text, or NULL. */
const bt_field *bt_sample_free_text_of(const bt_signature *tool);

/* Appends the call as a plan would write it. */
void bt_sample_write_call(bt_buffer *out, bt_sample_call how);
/* Appends its samples as a request would give them. */
void bt_sample_write_details(bt_buffer *out, bt_sample_call how);
/* Appends the expression for a listing's records. */
void bt_sample_write_list(bt_buffer *out, bt_listing_tool listing);
#endif
