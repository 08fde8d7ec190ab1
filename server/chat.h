/* The Chat Completions endpoint: a conversation becomes a run, and the run's report becomes a completion.
 *
 * Invariant: only system, developer and user messages become text for the planner. Tool and assistant
 * messages are passed as an input or as a tool's result, both of which are untrusted. */
#ifndef SERVER_CHAT_H
#define SERVER_CHAT_H

#include "server/routes.h"

/* A reply that says that a run is unfinished starts so, followed by the run's id. */
#define CHAT_NOTICE "Bactrian is waiting on run "
#define CHAT_CALL_DIGITS 12 /* of the digest in a call's id */

/* Checks `messages`, and gives them as [{"role", "content": text, "call_id"}]. The id is that of the call
 * which a tool message answers, or an assistant message makes. */
BT_MUST_CHECK bt_status chat_read_messages(const json_t *messages, json_t **out);
/* The job for a conversation's last user message. */
BT_MUST_CHECK bt_status chat_job(const json_t *body, const json_t *messages, json_t **out);

/* The id of the call that the report hands to the client: "call_RUN_DIGEST". */
BT_MUST_CHECK bt_status chat_call_id(const json_t *report, char **out);
BT_MUST_CHECK bt_status chat_reply(exchange *call, const json_t *body, const json_t *report);
#endif
