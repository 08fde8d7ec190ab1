/* The providers' wire formats. These functions are pure, so that the quarantine can run them in its jail. */
#ifndef BT_MODEL_WIRE_H
#define BT_MODEL_WIRE_H

#include "model/model.h"

typedef enum { BT_ANTHROPIC, BT_OPENAI } bt_provider;

/* What a request's body depends on besides the prompt. It holds no secret. */
typedef struct {
  bt_provider provider;
  const char *model;
  int64_t max_tokens; /* 0 leaves it to the provider */
  bool official;      /* the provider's own endpoint, and not one that imitates it */
} bt_dialect;

BT_MUST_CHECK bt_status bt_wire_request(const bt_dialect *dialect, const bt_prompt *prompt, json_t **out);
/* Whether `body` has only the keys that bt_wire_request writes, and so offers the model no tool. */
bool bt_wire_is_plain(const bt_dialect *dialect, const json_t *body);

/* Reads a response. Fails only when out of memory. The reading is one of:
 *
 *   { "text" }                                                 a whole reply
 *   { "error": a sentence, "lasting": true if trying again cannot help, whatever the status }
 *
 * with "input", "output" and "cached" token counts where the response has them. */
BT_MUST_CHECK bt_status bt_wire_read(bt_provider provider, int code, bt_span body, json_t **out);

/* A count of tokens from a reply: 0 unless it is a plausible one, so that sums cannot overflow. */
static inline int64_t bt_token_count(const json_t *object, const char *key) {
  json_int_t count = json_integer_value(json_object_get(object, key));
  return count > 0 && count <= INT32_MAX ? count : 0;
}
#endif
