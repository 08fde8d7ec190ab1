/* Turns a plain request (model/wire.h) into the bytes that one endpoint is sent. This happens outside the
 * quarantine's jail, so a worker can neither see nor choose what is added here. */
#ifndef BT_MODEL_BODY_H
#define BT_MODEL_BODY_H

#include "model/endpoint.h"
#include "model/format.h"

/* What a server has turned out to need. */
typedef struct {
  bt_constraint constraint;
  bool new_limit_name; /* max_completion_tokens */
} bt_manner;

typedef struct {
  const json_t *plain;
  const json_t *media; /* a list of media values for the last turn, or NULL */
  bt_manner manner;
  bool padded; /* the last turn gets BT_PADDING_TOKENS or more of filler */
  bool streamed;
} bt_body;

#define BT_PADDING_TOKENS 16

/* Appends the request. Check the buffer afterwards. */
BT_MUST_CHECK bt_status bt_body_write(const bt_endpoint *endpoint, const bt_body *body, bt_buffer *out);

/* A number of tokens that the text of a plain request has at least, under any tokenizer in use. */
int64_t bt_body_least_tokens(const bt_endpoint *endpoint, const json_t *plain);
#endif
