/* Tells another service that a run waits for a person, in Slack's format or as the Standard Webhooks
 * specification says.
 *
 * A message names the run and holds none of its data. The queue is in memory: the list of waiting runs is the
 * record, and this is only the bell. */
#ifndef SERVER_WEBHOOK_H
#define SERVER_WEBHOOK_H

#include "server/metrics.h"

typedef struct webhook webhook;

typedef struct {
  const char *run, *url, *user, *needs;
  const char *approval; /* or NULL */
} waiting_run;

/* settings: {"url", "secret", "format"} */
BT_MUST_CHECK bt_status webhook_new(const json_t *settings, metrics *counts, webhook **out);
/* Queues a message. Never blocks. */
void webhook_send(webhook *hook, const waiting_run *waiting);
/* Gives what is queued a few seconds to be delivered. Accepts NULL. */
void webhook_free(webhook *hook);
#endif
