/* What the reader is sent, and how its answer is found. These functions are pure: for a hosted model they run
 * in the jailed worker.
 *
 * A query is { "system", "task", "data", "schema", "strict" }. An agent's has "turns" in place of the task
 * and the data: a list of strings, the first and last of them the user's. */
#ifndef BT_QUARANTINE_MESSAGE_H
#define BT_QUARANTINE_MESSAGE_H

#include "model/model.h"

/* The prompt borrows from `query` and from *messages, which is the caller's. */
BT_MUST_CHECK bt_status bt_query_prompt(const json_t *query, json_t **messages, bt_prompt *out);

/* The VALUE of a reply that is {"answer": VALUE}, fenced or not. Its failure never quotes the reply. */
BT_MUST_CHECK bt_status bt_answer_find(bt_span reply, json_t **out);
/* How bt_answer_find fails. Only a message comes back from the jail, so this is how that failure is known. */
#define BT_UNREADABLE_REPLY "the reader's reply is not the JSON object {\"answer\": ...}"
#endif
