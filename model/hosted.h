/* A hosted model as a carrier of bytes, for a caller that builds and reads the messages elsewhere. */
#ifndef BT_MODEL_HOSTED_H
#define BT_MODEL_HOSTED_H

#include "model/wire.h"

#define BT_HOSTED_MAX_REQUEST ((size_t)32 << 20) /* the most that a provider accepts */
#define BT_HOSTED_MAX_RESPONSE ((size_t)8 << 20) /* several times any model's longest reply */
#define BT_HOSTED_MAX_STREAM ((size_t)32 << 20)  /* each token comes with some 250 bytes round it */
#define BT_HOSTED_MAX_WAIT_MS 60000              /* the longest wait between two tries */

/* NULL unless `model` is a hosted one. */
const bt_dialect *bt_hosted_dialect(const bt_model *model);

typedef struct {
  const json_t *body;  /* as bt_wire_request writes it */
  const json_t *media; /* a list of media values to show with the last turn, or NULL */
  const char *user;    /* whose turn it takes, or NULL */
  bt_deadline deadline;
  bt_usage *usage;
  /* Turns a response into a reading, as bt_wire_read does. */
  bt_status (*read)(void *context, int code, bt_span body, json_t **out);
  void *context;
  /* Optional: has the response streamed, and hears its bytes, in whole lines. */
  const bt_listener *listener;
} bt_exchange;

/* Posts the body with the key, and tries again where that can help. Gives the first reading with no error. */
BT_MUST_CHECK bt_status bt_hosted_exchange(bt_model *model, const bt_exchange *job, json_t **out);
#endif
