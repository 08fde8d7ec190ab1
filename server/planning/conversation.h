/* One neutral form of a request to a planning endpoint, whichever API it came in. It borrows from the body.
 */
#ifndef SERVER_PLANNING_CONVERSATION_H
#define SERVER_PLANNING_CONVERSATION_H

#include "server/planning/ids.h"
#include "server/service.h"

typedef enum { ROLE_SYSTEM, ROLE_USER, ROLE_ASSISTANT, ROLE_TOOL } message_role;
const char *role_name(message_role role);

/* An assistant's message that makes several calls is one of these for each. */
typedef struct {
  message_role role;
  json_t *text;        /* a string */
  const char *call_id; /* of the call that it makes or answers, or NULL */
  bool failed;         /* the client says that the call did */
  bool is_reference;   /* the client named an earlier reply of ours, and left out its text */
  reply_id origin;     /* the reply of ours that it is or answers, as far as that is known */

  bool is_result; /* its text is what its run returned */
  bool is_public; /* and that is the planner's own, with no data in it */
  bool is_known;  /* a request that the planner was told in an earlier turn */
  bool is_data;   /* a user's or system message that quotes data, and so stays from the planner */
} message;

typedef enum { CHOICE_AUTO, CHOICE_NONE, CHOICE_ANY, CHOICE_NAMED } tool_choice;

typedef struct {
  message *messages;
  size_t count;
  json_t *tools;        /* [{"name", "description", "parameters"}] */
  json_t *answer_tools; /* those that only take the final answer, once they have been set apart */
  tool_choice choice;
  const char *chosen;   /* the tool that CHOICE_NAMED names */
  const json_t *schema; /* of the final answer, or NULL */
  bool wants_object;    /* any JSON object will do for that */
  bool one_call_at_a_time;
  bool is_tail;   /* the first message refers to a reply, and stands for all that came before it */
  bool is_sifted; /* each message's `is_data` has been decided */
  bool streams, streams_usage;
  const char *user, *model; /* or NULL */
} conversation;
void conversation_clear(conversation *talk);

/* Takes its text. Its origin is read from its call's id, or from its text if that is a notice. */
BT_MUST_CHECK bt_status conversation_add(conversation *talk, message added);
/* The same for a call of the assistant's. `arguments` is JSON, or its text. */
BT_MUST_CHECK bt_status conversation_add_call(conversation *talk, const char *id, const json_t *arguments);
/* `schema_key` is where the API has the parameters. */
BT_MUST_CHECK bt_status conversation_add_tool(conversation *talk, const json_t *tool, const char *schema_key);

/* The index of the first message that is no system message, or the count. */
size_t conversation_start(const conversation *talk);
/* The client's result for a call, or NULL. */
const message *conversation_result(const conversation *talk, const char *call_id);
/* Whether a program, and not a person, reads the final answer. */
bool conversation_is_structured(const conversation *talk);
#endif
