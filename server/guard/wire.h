/* A provider's wire format, as far as the guard must know it. All that it does not know passes through.
 *
 * A reply is a list of items, some of which are calls. A stream is passed on as it comes, up to its first
 * call. What follows is withheld until the calls have been judged, and a call is then written anew from what
 * was judged. */
#ifndef SERVER_GUARD_WIRE_H
#define SERVER_GUARD_WIRE_H

#include "server/guard/reply.h"
#include "server/guard/upstream.h"

typedef struct {
  upstream_kind provider;
  const char *path;
  const char *history, *system; /* a request's keys for those; the second may be NULL */

  /* Requests. Each function appends events for the session, and fails if the request would go round the
   * guard. */
  bt_status (*read_fields)(const json_t *fields, const upstream *to,
                           json_t *events); /* all but the next three */
  bt_status (*read_system)(const json_t *system, json_t *events);
  bt_status (*read_tool)(const json_t *tool, json_t *events);
  bt_status (*read_message)(const json_t *message, json_t *events);
  /* Appends {"name", "description", "parameters"} for a tool that the client runs. */
  bt_status (*define_tool)(const json_t *tool, json_t *definitions);
  /* Optional: the id of what the provider keeps and the request continues, or NULL. */
  const char *(*continues)(const json_t *fields);
  /* Optional: brings the request into line with the note that was kept for that id. */
  bt_status (*take_note)(json_t *request, const json_t *note);
  /* Adds the reply to the request, with `answers`, a string for each call's id, as the calls' results. */
  bt_status (*add_turn)(json_t *request, const guard_reply *reply, const json_t *answers);
  bt_status (*add_message)(json_t *request, json_t *text); /* of the user's */

  /* Replies. The first two set reply->whole and reply->items. */
  bt_status (*read_reply)(guard_reply *reply, json_t *whole);
  bt_status (*read_event)(guard_reply *reply, bt_span raw, json_t *event);
  /* Gives {"id", "tool", "args"}, or leaves *out NULL for an item that is no call. */
  bt_status (*read_call)(const json_t *item, json_t **out);
  bt_status (*set_arguments)(json_t *item, const json_t *args);
  json_t *(*text_item)(json_t *text);
  /* Appends the item's texts, and sets a key of `ids` for each id by which a client may name it. */
  bt_status (*read_said)(const json_t *item, json_t *texts, json_t *ids);
  /* Optional: sets the ids of the whole reply, with notes. `answers` is for calls that the client was not
   * given. */
  bt_status (*leave_note)(const guard_reply *reply, const json_t *request, const json_t *answers,
                          json_t *ids);

  /* Streams an item that was withheld. `events` are those that brought it, or NULL if it is to be written
   * anew. */
  bt_status (*send_item)(guard_reply *reply, json_t *item, const json_t *events);
  /* Puts reply->given into reply->whole, and ends the stream if there is one. */
  bt_status (*conclude)(guard_reply *reply, bool has_calls);
  bt_status (*send_failure)(guard_reply *reply, json_t *message);
} guard_wire;

extern const guard_wire guard_chat, guard_responses, guard_messages;

/* What the formats share. */

BT_MUST_CHECK bt_status wire_add_event(json_t *events, const char *kind, const char *key,
                                       const json_t *value);
/* `content` is a string or a list of parts. Each text is an event of this kind, and any other part an
 * attachment. */
BT_MUST_CHECK bt_status wire_read_content(const json_t *content, const char *kind, json_t *events);
BT_MUST_CHECK bt_status wire_read_result(const json_t *id, const json_t *content, bool failed,
                                         json_t *events);
/* A call in the history. */
BT_MUST_CHECK bt_status wire_read_called(const guard_wire *wire, const json_t *item, json_t *events);
/* `arguments` is JSON in a string. If it cannot be read, the call has no "args". */
BT_MUST_CHECK bt_status wire_make_call(const json_t *id, const json_t *name, const json_t *arguments,
                                       json_t **out);
BT_MUST_CHECK bt_status wire_add_definition(json_t *definitions, const json_t *tool, const char *schema_key);

bool wire_is(const json_t *object, const char *key, const char *pattern);
#endif
