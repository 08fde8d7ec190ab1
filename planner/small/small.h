/* What a small model needs in order to plan: a short guide, examples made from the tools, and a narrow
 * grammar.
 *
 * A listing is a tool that reads a list of records. A key is a parameter that says which record or recipient
 * a call acts on, such as an id: its value is either in the request or has to be read, and is never composed.
 */
#ifndef BT_PLANNER_SMALL_H
#define BT_PLANNER_SMALL_H

#include "planner/planner.h"

/* roles.c */

typedef struct {
  const bt_signature *tool; /* NULL for no listing */
  const char *within; /* the field of the result that holds the list, or NULL if the result is the list */
  const bt_type *record;
} bt_listing_tool;

bool bt_small_reads(const bt_signature *tool);
bool bt_small_is_id(const char *name);
bool bt_small_may_hold_an_address(const bt_field *field);
bool bt_small_is_number(const bt_type *type);
bool bt_small_is_scalar(const bt_type *type); /* it can be joined to text */
bt_listing_tool bt_small_listing(const bt_signature *tool);
/* The variable for one of its records: "event" for list_events, and "item" where the name holds no plural. */
#define BT_SMALL_NOUN_SIZE 24
void bt_small_name_record(bt_listing_tool listing, char noun[static BT_SMALL_NOUN_SIZE]);
/* Each required parameter in turn, in the order in which a call is written; start with NULL. */
const bt_field *bt_small_next_required(const bt_signature *tool, const bt_field *previous);
/* The field of the listing's records that supplies `parameter` of `tool` as a key, or NULL. */
const bt_field *bt_small_supplier(bt_listing_tool listing, const bt_signature *tool,
                                  const bt_field *parameter);
/* The listing that best supplies a key of `tool`; only that `parameter`, unless it is NULL. */
bt_listing_tool bt_small_source(const bt_brief *brief, const bt_signature *tool, const bt_field *parameter);
bool bt_small_is_key(const bt_brief *brief, const bt_signature *tool, const bt_field *parameter);
/* The form of date that a parameter takes, such as "YYYY-MM-DD", by its type or its description; or empty. */
bt_span bt_small_date_form(const bt_type *type);
/* Appends all that the user has said: this request, the earlier ones, and their own name. */
void bt_small_write_said(bt_buffer *out, const bt_brief *brief);
/* The next part of a request such as "Do this, then do that"; *rest moves past it. Empty at the end. A plan
 * repeats each part as a comment before its steps, or a small model would mix the parts up. */
bt_span bt_small_next_part(const char **rest);
/* Whether the part starts with the verb of a tool that takes a listed record and no text, as "close the spam"
 * does for close_ticket. */
bool bt_small_acts_on_a_record(const bt_brief *brief, bt_span part);

/* examples.c */

void bt_small_write_examples(bt_buffer *out, const bt_brief *brief);

/* sample.c */

/* Appends the line of a plan that picks a record, and gives the variable's name in `noun`. */
void bt_small_write_pick(bt_buffer *out, bt_listing_tool listing, const char *question,
                         char noun[static BT_SMALL_NOUN_SIZE]);

/* prompt.c */

void bt_small_write_system(bt_buffer *out, const bt_brief *brief);
/* Appends today's weekday, and the date of each day that the request names. */
void bt_small_write_days(bt_buffer *out, const bt_brief *brief);

/* grammar.c: GBNF for a plan, and for a choice among the tools. */

void bt_small_write_grammar(bt_buffer *out, const bt_brief *brief);
void bt_small_write_choice_grammar(bt_buffer *out, const bt_brief *brief);
#endif
