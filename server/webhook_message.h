/* What a webhook sends: its body, and the headers that sign it. */
#ifndef SERVER_WEBHOOK_MESSAGE_H
#define SERVER_WEBHOOK_MESSAGE_H

#include "server/webhook.h"

/* NULL when out of memory. */
json_t *webhook_slack_message(const waiting_run *waiting);
json_t *webhook_standard_message(const waiting_run *waiting);

/* Appends the key that a configured secret stands for. Fails with BT_CONFIG. */
BT_MUST_CHECK bt_status webhook_read_secret(bt_span secret, bt_buffer *out);
/* `secret` is that key. If it is empty, nothing is signed. */
BT_MUST_CHECK bt_status webhook_headers(bt_span secret, const char *id, const char *body, json_t **out);
#endif
