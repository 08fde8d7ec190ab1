/* The provider's reply to one request of a client's. It takes several rounds if the agent has to be told that
 * a call is held, and to a client that streams those look like one reply. */
#ifndef SERVER_GUARD_REPLY_H
#define SERVER_GUARD_REPLY_H

#include "server/guard/channel.h"

#define REPLY_MAX_ITEMS 1024

/* A string of an item that is still arriving in pieces. */
typedef struct {
  json_t *owner;
  char *key;
  bt_buffer text;
} growing_text;

typedef struct {
  channel *stream; /* NULL unless the client streams */
  int round;       /* from 1 */
  json_t *id;      /* of the first round's reply, or NULL */
  json_t *usage;   /* of the rounds before this one */
  json_t *given;   /* the items that the client has been given, or is to be */
  int64_t events_sent;
  bool failure_sent; /* the client has had the provider's own error event */

  /* Of this round. */
  json_t *whole; /* as it is, or would be if it were not streamed */
  json_t *items;
  size_t streamed;  /* how many of those have gone to the client as they came */
  json_t *withheld; /* beside the items: for each of the others, the events that brought it */
  json_t *ending;   /* the events that end the stream */
  bool complete;
  growing_text *growing;
  size_t growing_count;
} guard_reply;
void guard_reply_clear(guard_reply *reply);

/* Starts a round, having counted the last one's usage. */
BT_MUST_CHECK bt_status reply_begin_round(guard_reply *reply);
/* Adds a piece to the string owner[key]. It shows there only after reply_join_pieces. */
BT_MUST_CHECK bt_status reply_add_piece(guard_reply *reply, json_t *owner, const char *key,
                                        const json_t *piece);
BT_MUST_CHECK bt_status reply_join_pieces(guard_reply *reply);
/* Adds the usage of earlier rounds to `usage`, which may be NULL. */
BT_MUST_CHECK bt_status reply_total_usage(const guard_reply *reply, json_t *usage);

/* Adds an item, whose events are withheld unless it `streams`. It may do so only if all before it have. */
BT_MUST_CHECK bt_status reply_add_item(guard_reply *reply, json_t *item, bool streams);
/* The item that an event's `index` names. Fails if there is none. */
BT_MUST_CHECK bt_status reply_find_item(const guard_reply *reply, const json_t *index, size_t *out);

/* Sends one server-sent event. `name` may be NULL. The second takes `data`. */
BT_MUST_CHECK bt_status reply_send_raw(guard_reply *reply, const char *name, bt_span data);
BT_MUST_CHECK bt_status reply_send(guard_reply *reply, const char *name, json_t *data);
/* Sends the provider's error event as it came, and fails with BT_MODEL. */
BT_MUST_CHECK bt_status reply_pass_on_failure(guard_reply *reply, bt_span event);
#endif
