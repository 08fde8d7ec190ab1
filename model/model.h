/* A language model: a conversation in, text out. Any number of threads may use one.
 *
 * A hosted model's key is held here and goes only into a header for its one endpoint. It is in no message,
 * and is struck out of whatever the endpoint answers. */
#ifndef BT_MODEL_MODEL_H
#define BT_MODEL_MODEL_H

#include "base/json.h"
#include "base/system.h"

typedef struct bt_model bt_model;

/* Tokens. `input` includes `cached`. Every function adds to it, even when it fails. */
typedef struct {
  int64_t input, output, cached, requests;
} bt_usage;

static inline void bt_usage_add(bt_usage *total, bt_usage more) {
  total->input += more.input;
  total->output += more.output;
  total->cached += more.cached;
  total->requests += more.requests;
}

static inline bt_usage bt_usage_since(bt_usage now, bt_usage before) {
  return (bt_usage){now.input - before.input, now.output - before.output, now.cached - before.cached,
                    now.requests - before.requests};
}

/* Hears a text as it is written. What it hears is unchecked, and may stop short: only the whole reply counts.
 */
typedef struct {
  void (*begin)(void *context); /* before each try, which voids all that came before */
  void (*hear)(void *context, bt_span piece);
  void *context;
} bt_listener;

typedef struct {
  const char *system;
  const json_t *messages; /* [{"role": "user" | "assistant", "content"}], ending with the user's */
  const json_t *schema;   /* a JSON Schema for the reply, or NULL */
  bool strict;            /* the schema keeps to what providers can enforce */
  const char *grammar;    /* GBNF for the reply, or NULL; only a local model uses it */
  bool cacheable;         /* holds no untrusted data, so the model may keep it for the next prompt */
  bool grows;             /* only the next prompt starts with this one, so the model may keep it in memory */
  const char *user;       /* whose turn it takes where the model is busy, or NULL */
  const char *run;        /* the one that asks, or NULL */
  const bt_listener *listener; /* or NULL */
} bt_prompt;

/* A hosted model from the configuration: "PROVIDER:NAME", or a table of the settings in docs/providers.md.
 * Fails with BT_CONFIG. It touches no network.
 * bt_quarantine_model_new takes these forms and "local:" too. */
BT_MUST_CHECK bt_status bt_model_new(const json_t *settings, bt_model **out);

/* A model that the host supplies. `request` is the text of {"system", "messages", "schema", "run"}, and
 * *reply is the model's text as a string, or {"text", "input_tokens", "output_tokens"}. */
typedef bt_status (*bt_model_callback)(void *context, const char *request, const bt_listener *listener,
                                       json_t **reply);
BT_MUST_CHECK bt_status bt_model_from_callback(bt_model_callback callback, void *context, bt_model **out);

void bt_model_free(bt_model *model); /* Accepts NULL. */

const char *bt_model_name(const bt_model *model); /* as configured, or "host" */
bool bt_model_takes_grammar(const bt_model *model);
bool bt_model_wants_short_guide(const bt_model *model);

/* The whole reply, for the caller to free. Fails with BT_MODEL, or as the deadline does. A reply that was cut
 * short or refused is a failure. A rate limit or an outage that outlasts the retries is marked as passing. */
BT_MUST_CHECK bt_status bt_model_complete(bt_model *model, const bt_prompt *prompt, bt_deadline deadline,
                                          bt_usage *usage, char **out);
#endif
