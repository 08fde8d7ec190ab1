/* What each kind of model implements: hosted, the host's own, and the quarantine's local one. */
#ifndef BT_MODEL_KIND_H
#define BT_MODEL_KIND_H

#include "base/thread.h"
#include "model/model.h"

#define BT_MODEL_DEFAULT_CONCURRENCY 8 /* questions of one ask_each in flight */
#define BT_MODEL_MAX_CONCURRENCY BT_MAX_THREADS_TOGETHER

typedef struct {
  bt_status (*complete)(bt_model *model, const bt_prompt *prompt, bt_deadline deadline, bt_usage *usage,
                        char **out);
  /* Optional: fails, saying how to mend it, if the model certainly cannot be used. It asks nothing. */
  bt_status (*check)(const bt_model *model);
  void (*release)(bt_model *model); /* optional; the model itself and its name are freed for it */
  bool takes_grammar;
} bt_model_kind;

/* The first member of each kind's own struct. */
struct bt_model {
  const bt_model_kind *kind;
  char *name;
  size_t concurrency;
  bool short_guide; /* as a planner, it is given the guide for small models */
};

/* A zeroed struct of `size` bytes that starts with a bt_model. */
BT_MUST_CHECK bt_status bt_model_allocate(const bt_model_kind *kind, size_t size, const char *name,
                                          bt_model **out);

/* The text of "model" in either form of a model's settings, or NULL. */
const char *bt_model_settings_name(const json_t *settings);

/* A whole-number setting. *value holds the default, and is replaced if `settings` has the key. */
BT_MUST_CHECK bt_status bt_model_setting(const json_t *settings, const char *key, int64_t least, int64_t most,
                                         int64_t *value);
/* The "timeout" setting, which is in seconds. */
BT_MUST_CHECK bt_status bt_model_timeout(const json_t *settings, int64_t *milliseconds);

/* A reply's text as a C string. Fails if it holds a NUL, which would cut it short unseen. */
BT_MUST_CHECK bt_status bt_model_text(const json_t *text, char **out);
#endif
