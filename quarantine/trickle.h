/* Finds the string in a reply of the form {"answer": "...", while that is still being written.
 *
 * It gives nothing for a reply that opens in any other way, as with thoughts, which may hold a draft.
 *
 * A streaming JSON library would not help, since those give a string only once it is whole. */
#ifndef BT_QUARANTINE_TRICKLE_H
#define BT_QUARANTINE_TRICKLE_H

#include "model/model.h"

/* Start from {.answer = ...}. */
typedef struct {
  const bt_listener *answer;
  enum { BT_TRICKLE_OPENING, BT_TRICKLE_INSIDE, BT_TRICKLE_OVER } stage;
  bt_buffer unread;
} bt_trickle;

/* Hears the reply, and passes the string's text to trickle->answer. */
bt_listener bt_trickle_listener(bt_trickle *trickle);
void bt_trickle_clear(bt_trickle *trickle);
#endif
