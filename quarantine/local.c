/* A model in a GGUF file, run by a jailed server that the first prompt starts.
 *
 * The server's chat endpoint would turn text such as "<|im_end|>" into the control token of that name, and
 * let data forge a turn. So the prompt is put together here, as tokens: the chat template is filled with
 * markers, its own text is tokenized with control tokens, and each message without them. */
#include "quarantine/local.h"
#include "model/kind.h"
#include "model/turns.h"
#include "model/wire.h"
#include "quarantine/prompt_cache.h"
#include "quarantine/quarantine.h"
#include "quarantine/server.h"
#include <sched.h>

#define LOCAL_PREFIX "local:"
#define MARKER "@bactrian-message@"
/* Asks SmolLM3's template not to put today's date before the system prompt, which would spoil the kept prompt
 * each day. Any other template repeats it, and it is then dropped. */
#define BARE_SYSTEM "/system_override"
#define DEFAULT_CONTEXT 8192
#define DEFAULT_MAX_TOKENS 2048
#define MAX_DEFAULT_THREADS 8  /* more seldom help, and are slower where they are not whole cores */
#define MAX_BYTES_PER_TOKEN 64 /* text longer than the context times this is not even tokenized */

typedef struct {
  bt_model base;
  bt_llama_settings settings;
  int64_t max_tokens, timeout_ms;
  char *prompt_folder; /* or NULL */
  bt_turns *turn;      /* guards what follows */
  bt_llama_server *server;
  bool server_keeps;  /* it can write to `prompt_folder` */
  bt_prompt_key held; /* of the system prompt that it last read */
} local_model;

typedef struct {
  bt_llama_server *server;
  bt_deadline deadline;
  json_t *tokens;
  size_t system_length; /* the tokens up to the end of the system prompt */
} assembly;

static bt_status add_tokens(assembly *work, bt_span text, bool is_template) {
  bool first = json_array_size(work->tokens) == 0;
  if (text.length == 0 && !first) return BT_OK;
  json_auto_t *reply = NULL;
  BT_TRY(bt_llama_post(work->server, "/tokenize",
                       json_pack("{so sb sb}", "content", bt_json_string(text), "parse_special", is_template,
                                 "add_special", first && is_template),
                       work->deadline, &reply));
  const json_t *tokens = json_object_get(reply, "tokens");
  if (!json_is_array(tokens)) return bt_fail(BT_MODEL, "llama-server gave no tokens");
  for (bt_walk token = {.list = tokens}; bt_walk_next(&token);)
    BT_TRY(bt_json_append(work->tokens, json_integer(json_integer_value(token.value))));
  return BT_OK;
}

static bt_status fill_template(assembly *work, const json_t *messages, json_t **out) {
  json_auto_t *markers = json_array();
  for (bt_walk message = {.list = messages}; bt_walk_next(&message);)
    BT_TRY(bt_json_append(markers, json_pack("{sO ss}", "role", json_object_get(message.value, "role"),
                                             "content", message.index == 0 ? MARKER BARE_SYSTEM : MARKER)));
  return bt_llama_post(
      work->server, "/apply-template",
      json_pack("{sO s{sb}}", "messages", markers, "chat_template_kwargs", "enable_thinking", false),
      work->deadline, out);
}

static bt_status assemble(assembly *work, const json_t *messages) {
  json_auto_t *filled = NULL;
  BT_TRY(fill_template(work, messages, &filled));
  const char *rest = bt_json_text_at(filled, "prompt");
  for (bt_walk message = {.list = messages}; bt_walk_next(&message);) {
    const char *marker = strstr(rest, MARKER);
    if (!marker) return bt_fail(BT_MODEL, "the model's chat template leaves out a message");
    BT_TRY(add_tokens(work, (bt_span){rest, (size_t)(marker - rest)}, true));
    BT_TRY(add_tokens(work, bt_json_span_at(message.value, "content"), false));
    if (message.index == 0) work->system_length = json_array_size(work->tokens);
    rest = marker + strlen(MARKER);
    if (strncmp(rest, BARE_SYSTEM, strlen(BARE_SYSTEM)) == 0) rest += strlen(BARE_SYSTEM);
  }
  return add_tokens(work, bt_span_of(rest), true);
}

static bt_status all_messages(const local_model *model, const bt_prompt *prompt, json_t **out) {
  BT_TRY(bt_json_made(
      json_pack("[{ss so}]", "role", "system", "content", bt_json_string(bt_span_of(prompt->system))), out));
  if (json_array_extend(*out, (json_t *)prompt->messages) != 0) return bt_out_of_memory();
  size_t bytes = 0;
  for (bt_walk message = {.list = *out}; bt_walk_next(&message);)
    bytes += json_string_length(json_object_get(message.value, "content"));
  if (bytes / MAX_BYTES_PER_TOKEN <= (size_t)model->settings.context) return BT_OK;
  return bt_fail(BT_MODEL, "the text is too long for the model: %zu bytes, for a `context` of %lld tokens",
                 bytes, (long long)model->settings.context);
}

/* The server ignores a constraint that it cannot use, so the caller must check the text. */
static bt_status generate(const local_model *model, const bt_prompt *prompt, assembly *work, bt_usage *usage,
                          char **out) {
  json_auto_t *reply = NULL;
  usage->requests++;
  json_t *request =
      json_pack("{sO sI si sb sO* ss*}", "prompt", work->tokens, "n_predict", (json_int_t)model->max_tokens,
                "temperature", 0, "cache_prompt", prompt->cacheable || prompt->grows, "json_schema",
                prompt->schema, "grammar", prompt->schema ? NULL : prompt->grammar);
  BT_TRY(prompt->listener ? bt_llama_stream(work->server, request, prompt->listener, work->deadline, &reply)
                          : bt_llama_post(work->server, "/completion", request, work->deadline, &reply));
  bt_usage_add(usage, (bt_usage){.input = (int64_t)json_array_size(work->tokens),
                                 .output = bt_token_count(reply, "tokens_predicted"),
                                 .cached = bt_token_count(json_object_get(reply, "timings"), "cache_n")});
  if (bt_json_get_flag(reply, "truncated"))
    return bt_fail(BT_MODEL, "the text is too long for the model to finish its reply; raise `context`");
  if (!bt_span_is(bt_json_span_at(reply, "stop_type"), "eos"))
    return bt_fail(BT_MODEL, "the reply was cut short at the token limit; raise max_tokens, or ask for less");
  return bt_model_text(json_object_get(reply, "content"), out);
}

/* A server that can write files is started only by a prompt with no untrusted text, and is shown no other. */
static bt_status have_server(local_model *model, bool cacheable, bt_deadline deadline) {
  if (model->server && (bt_llama_has_ended(model->server) || (model->server_keeps && !cacheable)))
    bt_llama_free(bt_steal(&model->server));
  if (model->server) return BT_OK;
  model->held = (bt_prompt_key){0};
  model->server_keeps =
      cacheable && model->prompt_folder && bt_succeeded(bt_folder_make(model->prompt_folder));
  return bt_llama_start(&model->settings, model->server_keeps ? model->prompt_folder : NULL, deadline,
                        &model->server);
}

static bt_status complete_in_turn(local_model *model, const bt_prompt *prompt, bt_deadline deadline,
                                  bt_usage *usage, char **out) {
  json_auto_t *messages = NULL, *tokens = NULL;
  BT_TRY(all_messages(model, prompt, &messages));
  BT_TRY(bt_json_made(json_array(), &tokens));
  BT_TRY(have_server(model, prompt->cacheable, deadline));
  assembly work = {.server = model->server, .deadline = deadline, .tokens = tokens};
  BT_TRY(assemble(&work, messages));
  bt_prompt_cache cache = {model->server, &model->settings, model->prompt_folder, deadline};
  size_t read_now = 0;
  if (model->server_keeps)
    BT_TRY(bt_prompt_cache_load(&cache, tokens, work.system_length, &model->held, &read_now));
  bt_usage used = {0};
  bt_status status = generate(model, prompt, &work, &used, out);
  used.cached = used.cached > (int64_t)read_now ? used.cached - (int64_t)read_now : 0;
  bt_usage_add(usage, used);
  return status;
}

static bt_status local_complete(bt_model *base, const bt_prompt *prompt, bt_deadline deadline,
                                bt_usage *usage, char **out) {
  local_model *model = (local_model *)base;
  BT_TRY(bt_turn_take(model->turn, prompt->user, deadline));
  bt_deadline own = bt_deadline_within(deadline, model->timeout_ms);
  bt_status status = complete_in_turn(model, prompt, own, usage, out);
  bt_turn_end(model->turn, prompt->user);
  if (!bt_failed(status) || bt_succeeded(bt_deadline_check(own))) return status;
  bt_status_free(status);
  BT_TRY(bt_deadline_check(deadline));
  return bt_fail(BT_MODEL, "the local model gave no reply within the timeout of %lld ms",
                 (long long)model->timeout_ms);
}

static bt_status local_check(const bt_model *base) {
  BT_AUTO_FREE char *program = NULL;
  BT_AUTO_FREE char *model_file = NULL;
  return bt_llama_locate(&((const local_model *)base)->settings, &program, &model_file);
}

static void local_release(bt_model *base) {
  local_model *model = (local_model *)base;
  bt_llama_free(model->server);
  bt_turns_free(model->turn);
  free(model->settings.program);
  free(model->settings.model_file);
  json_decref(model->settings.devices);
  json_decref(model->settings.files);
  free(model->prompt_folder);
}

static const bt_model_kind local_kind = {
    .complete = local_complete, .check = local_check, .release = local_release, .takes_grammar = true};

const bt_llama_settings *bt_local_settings(const bt_model *model) {
  return model->kind == &local_kind ? &((const local_model *)model)->settings : NULL;
}

bt_status bt_quarantine_model_keep_prompts(bt_model *model, const char *state_folder) {
  if (model->kind != &local_kind) return BT_OK;
  return bt_path_resolve(state_folder, "prompts", &((local_model *)model)->prompt_folder);
}

static bt_status read_paths(const json_t *settings, const char *key, const char *folder, json_t **out) {
  BT_TRY(bt_json_made(json_array(), out));
  for (bt_walk each = {.of = json_object_get(settings, key)}; bt_walk_next(&each);) {
    BT_AUTO_FREE char *path = NULL;
    BT_TRY(bt_path_resolve(folder, json_string_value(each.value), &path));
    BT_TRY(bt_json_append(*out, bt_json_string(bt_span_of(path))));
  }
  return BT_OK;
}

static int64_t default_threads(void) {
  cpu_set_t usable;
  int count = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : MAX_DEFAULT_THREADS;
  return count < MAX_DEFAULT_THREADS ? count : MAX_DEFAULT_THREADS;
}

static bt_status configure(local_model *model, const json_t *settings, const char *folder) {
  static const bt_key keys[] = {{"model", BT_IS_TEXT | BT_IS_REQUIRED},
                                {"server", BT_IS_TEXT},
                                {"context", BT_IS_NUMBER},
                                {"threads", BT_IS_NUMBER},
                                {"max_tokens", BT_IS_NUMBER},
                                {"timeout", BT_IS_NUMBER},
                                {"devices", BT_IS_TEXTS},
                                {"files", BT_IS_TEXTS},
                                {0}};
  BT_TRY(bt_turns_new(1, &model->turn));
  model->base.concurrency = 1;
  model->settings = (bt_llama_settings){.context = DEFAULT_CONTEXT, .threads = default_threads()};
  model->max_tokens = DEFAULT_MAX_TOKENS;
  if (json_is_object(settings)) BT_TRY(bt_json_check_keys(settings, keys, BT_CONFIG));
  BT_TRY(bt_model_setting(settings, "context", 256, 1000000, &model->settings.context));
  BT_TRY(bt_model_setting(settings, "threads", 1, 512, &model->settings.threads));
  BT_TRY(bt_model_setting(settings, "max_tokens", 1, 1000000, &model->max_tokens));
  BT_TRY(bt_model_timeout(settings, &model->timeout_ms));
  BT_TRY(read_paths(settings, "devices", folder, &model->settings.devices));
  BT_TRY(read_paths(settings, "files", folder, &model->settings.files));
  const char *file = model->base.name + strlen(LOCAL_PREFIX), *server = bt_json_get_text(settings, "server");
  if (!*file) return bt_fail(BT_CONFIG, "a local model is written \"local:FILE.gguf\"");
  if (server) BT_TRY(bt_path_resolve(folder, server, &model->settings.program));
  return bt_path_resolve(folder, file, &model->settings.model_file);
}

static bt_status new_local_model(const char *name, const json_t *settings, const char *folder,
                                 bt_model **out) {
  BT_TRY(bt_model_allocate(&local_kind, sizeof(local_model), name, out));
  bt_status status = configure((local_model *)*out, settings, folder);
  if (bt_failed(status)) bt_model_free(bt_steal(out));
  return bt_as_kind(status, BT_CONFIG);
}

bt_status bt_quarantine_model_new(const json_t *settings, const char *folder, bt_model **out) {
  const char *name = bt_model_settings_name(settings);
  bool is_local = name && strncmp(name, LOCAL_PREFIX, strlen(LOCAL_PREFIX)) == 0;
  const json_t *guide = json_object_get(settings, "guide");
  bool is_short = guide ? bt_span_is(bt_json_span(guide), "short") : is_local;
  if (guide && !is_short && !bt_span_is(bt_json_span(guide), "full"))
    return bt_at_key(bt_fail(BT_CONFIG, "guide must be \"short\" or \"full\""), "guide");
  json_auto_t *others = NULL;
  BT_TRY(bt_json_made(json_copy((json_t *)settings), &others));
  json_object_del(others, "guide");
  BT_TRY(is_local ? new_local_model(name, others, folder, out) : bt_model_new(others, out));
  (*out)->short_guide = is_short;
  return BT_OK;
}
