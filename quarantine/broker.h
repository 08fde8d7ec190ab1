/* Puts a query to a hosted model. A jailed worker builds the request and reads the response; the broker
 * carries them to and from the model's one endpoint. No worker serves two questions. */
#ifndef BT_QUARANTINE_BROKER_H
#define BT_QUARANTINE_BROKER_H

#include "quarantine/quarantine.h"

typedef struct bt_broker bt_broker;

BT_MUST_CHECK bt_status bt_broker_new(bt_model *hosted, bt_broker **out);
void bt_broker_free(bt_broker *broker); /* Accepts NULL. */

/* The answer as the worker gives it, not yet validated. quarantine/message.h describes a query. `media` lists
 * the media values that it refers to. Of `question`, only the deadline, user, usage and listener are used. */
BT_MUST_CHECK bt_status bt_broker_ask(bt_broker *broker, const json_t *query, const json_t *media,
                                      const bt_question *question, json_t **out);
/* Has a worker build a request, and sends nothing. */
BT_MUST_CHECK bt_status bt_broker_try_jail(bt_broker *broker);
#endif
