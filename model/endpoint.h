/* Where a hosted model is, and what goes with each request to it: the table of providers, and the settings
 * `model`, `url`, `key`, `headers`, `extra` and `proxy`. */
#ifndef BT_MODEL_ENDPOINT_H
#define BT_MODEL_ENDPOINT_H

#include "model/wire.h"

/* Start from {0}. */
typedef struct {
  bt_provider provider;
  const char *model; /* the name without its prefix */
  char *url;
  char *stream_url; /* NULL where a reply cannot come as server-sent events */
  char *proxy;      /* NULL for the environment's */
  json_t *headers;
  json_t *secrets;          /* the key, and the values of headers that seem to hold one */
  json_t *extra;            /* fields to merge into each body */
  const char *key_variable; /* only for the provider's own host */
  bool model_in_url;        /* so the body must not name it */
  bool new_limit_name;      /* the host is known to want max_completion_tokens */
} bt_endpoint;

/* Borrows `name`. Fails with BT_CONFIG. Free `out` either way. */
BT_MUST_CHECK bt_status bt_endpoint_read(const char *name, const json_t *settings, bt_endpoint *out);
void bt_endpoint_free(bt_endpoint *endpoint);
#endif
