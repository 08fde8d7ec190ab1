/* The pieces of the small planner's grammar that come from values and from the request. */
#ifndef BT_PLANNER_SMALL_GBNF_H
#define BT_PLANNER_SMALL_GBNF_H

#include "base/json.h"

/* Appends a GBNF string that matches `text`. */
void bt_gbnf_text(bt_buffer *out, bt_span text);
/* Appends ` | ` and a GBNF string that matches `value` as a plan writes it. */
void bt_gbnf_or_value(bt_buffer *out, const json_t *value);

typedef enum {
  BT_SAID_KEYS,      /* words that look like an id, a number or an address, as strings */
  BT_SAID_IDS,       /* the same, without addresses */
  BT_SAID_ADDRESSES, /* as strings */
  BT_SAID_INTEGERS,
  BT_SAID_DIGITS, /* each run of digits, for the inside of a string */
} bt_said_kind;

/* Appends ` | ` and a literal for each word of that kind in `said`. */
void bt_gbnf_or_said(bt_buffer *out, const char *said, bt_said_kind kind);
#endif
