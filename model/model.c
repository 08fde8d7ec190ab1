#include "model/kind.h"
#include "model/wire.h"

#define DEFAULT_TIMEOUT_SECONDS 300
#define MAX_TIMEOUT_SECONDS 86400

bt_status bt_model_allocate(const bt_model_kind *kind, size_t size, const char *name, bt_model **out) {
  BT_AUTO_FREE char *copy = strdup(name);
  *out = copy ? calloc(1, size) : NULL;
  if (!*out) return bt_out_of_memory();
  **out = (bt_model){.kind = kind, .name = bt_steal(&copy), .concurrency = BT_MODEL_DEFAULT_CONCURRENCY};
  return BT_OK;
}

void bt_model_free(bt_model *model) {
  if (!model) return;
  if (model->kind->release) model->kind->release(model);
  free(model->name);
  free(model);
}

const char *bt_model_name(const bt_model *model) { return model->name; }
bool bt_model_takes_grammar(const bt_model *model) { return model->kind->takes_grammar; }
bool bt_model_wants_short_guide(const bt_model *model) { return model->short_guide; }

bt_status bt_model_complete(bt_model *model, const bt_prompt *prompt, bt_deadline deadline, bt_usage *usage,
                            char **out) {
  bt_usage unwanted = {0};
  *out = NULL;
  BT_TRY(bt_deadline_check(deadline));
  return model->kind->complete(model, prompt, deadline, usage ? usage : &unwanted, out);
}

const char *bt_model_settings_name(const json_t *settings) {
  return json_is_string(settings) ? json_string_value(settings) : bt_json_get_text(settings, "model");
}

bt_status bt_model_setting(const json_t *settings, const char *key, int64_t least, int64_t most,
                           int64_t *value) {
  const json_t *given = json_object_get(settings, key);
  if (!json_is_number(given)) return BT_OK;
  double number = json_number_value(given);
  if (number < (double)least || number > (double)most || number != (double)(int64_t)number)
    return bt_at_key(bt_fail(BT_CONFIG, "%s must be a whole number from %lld to %lld", key, (long long)least,
                             (long long)most),
                     key);
  *value = (int64_t)number;
  return BT_OK;
}

bt_status bt_model_timeout(const json_t *settings, int64_t *milliseconds) {
  const json_t *given = json_object_get(settings, "timeout");
  double seconds = json_is_number(given) ? json_number_value(given) : DEFAULT_TIMEOUT_SECONDS;
  if (seconds < 0.001 || seconds > MAX_TIMEOUT_SECONDS)
    return bt_at_key(bt_fail(BT_CONFIG, "timeout must be from 0.001 to %d seconds", MAX_TIMEOUT_SECONDS),
                     "timeout");
  *milliseconds = (int64_t)(seconds * 1000);
  return BT_OK;
}

bt_status bt_model_text(const json_t *text, char **out) {
  if (!json_is_string(text)) return bt_fail(BT_MODEL, "the model's reply holds no text");
  if (strlen(json_string_value(text)) != json_string_length(text))
    return bt_fail(BT_MODEL, "the model's reply holds a NUL character");
  *out = strdup(json_string_value(text));
  return *out ? BT_OK : bt_out_of_memory();
}

/* The host's own model */

typedef struct {
  bt_model base;
  bt_model_callback callback;
  void *context;
} host_model;

static bt_status host_complete(bt_model *model, const bt_prompt *prompt, bt_deadline deadline,
                               bt_usage *usage, char **out) {
  const host_model *host = (host_model *)model;
  json_auto_t *request = NULL, *reply = NULL;
  BT_AUTO_FREE char *text = NULL;
  BT_TRY(bt_json_made(json_pack("{so sO sO? ss?}", "system", bt_json_string(bt_span_of(prompt->system)),
                                "messages", prompt->messages, "schema", prompt->schema, "run", prompt->run),
                      &request));
  BT_TRY(bt_json_text(request, 0, &text));
  usage->requests++;
  if (prompt->listener) prompt->listener->begin(prompt->listener->context);
  bt_status status = host->callback(host->context, text, prompt->listener, &reply);
  if (bt_failed(status)) return status.error->kind == BT_CANCELLED ? status : bt_as_kind(status, BT_MODEL);
  usage->input += bt_token_count(reply, "input_tokens");
  usage->output += bt_token_count(reply, "output_tokens");
  BT_TRY(bt_deadline_check(deadline));
  return bt_model_text(json_is_object(reply) ? json_object_get(reply, "text") : reply, out);
}

bt_status bt_model_from_callback(bt_model_callback callback, void *context, bt_model **out) {
  static const bt_model_kind kind = {.complete = host_complete};
  BT_TRY(bt_model_allocate(&kind, sizeof(host_model), "host", out));
  host_model *host = (host_model *)*out;
  host->callback = callback;
  host->context = context;
  return BT_OK;
}
