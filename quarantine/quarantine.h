/* The quarantine: a model that reads untrusted data, and can do nothing but answer.
 *
 * A local model runs in the jail. For a hosted one, jailed workers build and parse the messages, and this
 * process carries their bytes to the one endpoint. No state passes from one question to the next. Nothing
 * starts until the first question. Any number of threads may use one quarantine.
 *
 * Every answer is validated here, outside the jail. Answers and the text of failures are untrusted. A failure
 * is BT_MODEL, BT_UNKNOWN where the data does not say, or the deadline's. One from a rate limit or an
 * outage is marked as passing. */
#ifndef BT_QUARANTINE_QUARANTINE_H
#define BT_QUARANTINE_QUARANTINE_H

#include "base/type.h"
#include "model/model.h"

typedef struct bt_quarantine bt_quarantine;

/* A model for either role: any form of bt_model_new, "local:FILE", or {"model": "local:FILE", "server",
 * "context", "threads", "max_tokens", "timeout", "devices", "files"}. Any table may also have "guide". Paths
 * are relative to `folder`. Each local model has a jailed server of its own, started by its first prompt.
 * Fails with BT_CONFIG. */
BT_MUST_CHECK bt_status bt_quarantine_model_new(const json_t *settings, const char *folder, bt_model **out);
/* Lets a local model keep its work on cacheable system prompts under `state_folder`, for later processes. It
 * does nothing to any other model. Call it before the first prompt. */
BT_MUST_CHECK bt_status bt_quarantine_model_keep_prompts(bt_model *model, const char *state_folder);

/* Borrows `model`, which must outlive it. */
BT_MUST_CHECK bt_status bt_quarantine_new(bt_model *model, bt_quarantine **out);
void bt_quarantine_free(bt_quarantine *quarantine); /* Accepts NULL. */

/* One element's outcome: a value or a failure, both the caller's. */
typedef struct {
  json_t *value;
  bt_status failure;
  bt_usage usage;
} bt_answer;

/* What every question has. */
typedef struct {
  bt_span instruction;
  const json_t *data; /* media values in it (base/media.h) are shown to the model as attachments */
  bt_deadline deadline;
  bt_usage *usage;             /* added to; or NULL */
  const char *user;            /* whose turn it takes where the model is busy, or NULL */
  const char *run;             /* the one that asks, or NULL */
  const char *instructions;    /* the host's, which go with every question but the screen's; or NULL */
  const bt_listener *listener; /* optional: hears an answer that is a string, as it is written */
  /* Optional, for bt_quarantine_ask_each: told of each element's outcome as it comes, on any thread but one
   * at a time. If it fails, its failure replaces that outcome. */
  bt_status (*answered)(void *context, size_t index, const bt_answer *answer);
  void *context;
} bt_question;

/* A value of `type` (NULL for a string); JSON null only if the type is optional. */
BT_MUST_CHECK bt_status bt_quarantine_ask(bt_quarantine *quarantine, const bt_question *question,
                                          const bt_type *type, json_t **out);

/* How many elements bt_quarantine_ask_each has in flight. */
size_t bt_quarantine_concurrency(const bt_quarantine *quarantine);

/* Asks about each element of the list `question->data`, several at once. `answers` has one slot for each,
 * starting from {0}; a slot that already has a value is skipped. Once an element fails no later one is begun,
 * and those stay {0}, so the first slot without a value always holds a failure. Those in flight are
 * waited for, so later slots may hold answers, which have been paid for. */
void bt_quarantine_ask_each(bt_quarantine *quarantine, const bt_question *question, const bt_type *type,
                            bt_answer *answers);

/* The number of one of `options`, from 1. */
BT_MUST_CHECK bt_status bt_quarantine_pick(bt_quarantine *quarantine, const bt_question *question,
                                           const json_t *options, size_t *out);

/* The source of a sub-plan that does what `question->data` says; the instruction is not used. `signatures` is
 * the text of the tools that it may call. `attempts` is [{"plan", "error"}] for earlier tries, or NULL. */
BT_MUST_CHECK bt_status bt_quarantine_delegate(bt_quarantine *quarantine, const bt_question *question,
                                               const char *signatures, const json_t *attempts, char **out);

/* Whether `question->data` seems to give orders to an assistant; the instruction is not used. The answer is
 * advice to a person, and no protection rests on it. */
BT_MUST_CHECK bt_status bt_quarantine_screen(bt_quarantine *quarantine, const bt_question *question,
                                             bool *suspicious);

/* Appends {"name", "ok", "detail", "remedy"} entries to `findings` for `model` in `role` ("planner" or
 * "quarantine"): its key or its files, and the jail. It asks the model nothing. `model` may be NULL. */
BT_MUST_CHECK bt_status bt_quarantine_doctor(bt_model *model, const char *role, json_t *findings);
#endif
