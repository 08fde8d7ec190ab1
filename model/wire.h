/* The providers' wire formats. These functions are pure, so that the quarantine can run them in its jail. */
#ifndef BT_MODEL_WIRE_H
#define BT_MODEL_WIRE_H

#include "model/model.h"

typedef enum { BT_ANTHROPIC, BT_OPENAI, BT_OPENAI_RESPONSES, BT_GEMINI } bt_provider;

/* What a request's body depends on besides the prompt. It holds no secret. */
typedef struct {
  bt_provider provider;
  const char *model;
  int64_t max_tokens; /* 0 leaves it to the provider */
} bt_dialect;

/* A request holds no sampling settings, which many models reject. */
BT_MUST_CHECK bt_status bt_wire_request(const bt_dialect *dialect, const bt_prompt *prompt, json_t **out);
/* Whether `body` has only what bt_wire_request writes, and so offers the model no tool, and names no image or
 * document for the provider to fetch. It may ask for the prompt to be kept only if that `grows`. */
bool bt_wire_is_plain(const bt_dialect *dialect, const json_t *body, bool grows);

/* Why a response holds no reply. Zero is a failure that is not tried again. */
typedef enum {
  BT_CAUSE_LASTING,
  BT_CAUSE_FINAL,       /* lasting whatever the server advises, as a spent quota is */
  BT_CAUSE_OUTAGE,      /* a rate limit, or a fault of the provider's, which time may mend */
  BT_CAUSE_CHANCE,      /* this reply came out badly, and the next may not */
  BT_CAUSE_NO_SCHEMAS,  /* the server does not take this way of constraining a reply */
  BT_CAUSE_THIS_SCHEMA, /* it does, but not with this schema */
  BT_CAUSE_LIMIT_NAME,  /* it knows max_tokens as max_completion_tokens */
} bt_cause;

/* Reads a response. Fails only when out of memory. The reading is one of:
 *
 *   { "text" }                                                        a whole reply
 *   { "error": a sentence, "cause": a bt_cause, "wait_ms": if the body asks for a wait }
 *
 * with "input", "output" and "cached" token counts where the response has them. It is JSON because it leaves
 * the jail. */
BT_MUST_CHECK bt_status bt_wire_read(bt_provider provider, int code, bt_span body, json_t **out);

/* Whether a response's body is server-sent events, which bt_wire_read takes too. */
bool bt_wire_is_stream(bt_span body);
/* The part of the reply's text that is in these whole lines of a stream, as a string. */
BT_MUST_CHECK bt_status bt_wire_stream_text(bt_provider provider, bt_span lines, json_t **out);
/* The reply that a whole stream stands for. */
BT_MUST_CHECK bt_status bt_wire_stream_reply(bt_provider provider, bt_span body, json_t **out);

/* A count of tokens from a reply: 0 unless it is a plausible one, so that sums cannot overflow. */
static inline int64_t bt_token_count(const json_t *object, const char *key) {
  json_int_t count = json_integer_value(json_object_get(object, key));
  return count > 0 && count <= INT32_MAX ? count : 0;
}
#endif
