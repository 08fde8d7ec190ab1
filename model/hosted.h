/* A hosted model as a carrier of bytes, for a caller that builds and reads the messages elsewhere. */
#ifndef BT_MODEL_HOSTED_H
#define BT_MODEL_HOSTED_H

#include "model/wire.h"

#define BT_HOSTED_MAX_REQUEST ((size_t)32 << 20) /* the most that a provider accepts */
#define BT_HOSTED_MAX_RESPONSE ((size_t)8 << 20) /* several times any model's longest reply */
#define BT_HOSTED_MAX_WAIT_MS 60000              /* the longest wait that a server may ask for */

/* NULL unless `model` is a hosted one. */
const bt_dialect *bt_hosted_dialect(const bt_model *model);

/* Turns a response into a reading, as bt_wire_read does. */
typedef bt_status (*bt_response_reader)(void *context, int code, bt_span body, json_t **out);

/* Posts `body` with the key, and tries again after a passing failure. Gives the first reading with no error.
 */
BT_MUST_CHECK bt_status bt_hosted_exchange(bt_model *model, const json_t *body, bt_response_reader reader,
                                           void *context, bt_deadline deadline, bt_usage *usage,
                                           json_t **out);
#endif
