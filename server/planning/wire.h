/* The APIs that the planning endpoints speak. Each reads a body into a conversation, and writes a reply. */
#ifndef SERVER_PLANNING_WIRE_H
#define SERVER_PLANNING_WIRE_H

#include "server/http.h"
#include "server/planning/reply.h"

typedef struct {
  bt_status (*read)(const json_t *body, conversation *out);
  bt_status (*write)(const json_t *body, const conversation *talk, const reply *made, json_t **out);
  /* Turns what `write` gave into server-sent events. A text is known whole before any of it can be judged, so
   * it goes in one piece. */
  bt_status (*stream)(const conversation *talk, json_t *whole, bt_buffer *out);
  /* Optional: replies in the API's own way to a request that cannot be read yet, and says whether it did. */
  bool (*turns_away)(http_request *request, const json_t *body);
} wire_format;
extern const wire_format wire_chat, wire_responses, wire_messages;

/* What they share. */

/* Adds a message. Its content is text, absent, or a list of text parts. */
BT_MUST_CHECK bt_status wire_add_message(conversation *talk, message added, const json_t *content);
/* Reads each element of the list at `key`, which may be absent, naming the element in any error. */
BT_MUST_CHECK bt_status wire_read_each(const json_t *object, const char *key,
                                       bt_status (*read)(const json_t *element, conversation *talk),
                                       conversation *talk);
/* *out stays as it is if the key is absent or null. */
BT_MUST_CHECK bt_status wire_read_string(const json_t *object, const char *key, const char **out);
/* "system", "developer", "user" or "assistant". */
BT_MUST_CHECK bt_status wire_read_role(const json_t *message, message_role *out);
/* A format of the type "text", "json_object" or "json_schema", or NULL. `schema` is where its API has that.
 */
BT_MUST_CHECK bt_status wire_read_format(const json_t *format, const json_t *schema, conversation *talk);
/* The fields that OpenAI's two APIs have in common. `chosen` is the name in a `tool_choice` that has one. */
BT_MUST_CHECK bt_status wire_read_openai_options(const json_t *body, const char *chosen, conversation *talk);

const char *wire_model(const conversation *talk);
/* Writes one event, named for its "type" if it has one. Takes `data`. */
BT_MUST_CHECK bt_status wire_write_event(bt_buffer *out, json_t *data);
#endif
