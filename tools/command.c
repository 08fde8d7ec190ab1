#include "tools/command.h"
#include "base/text.h"
#include "sandbox/isolation/strength.h"
#include "tools/content/content.h"
#include "tools/grants.h"

#define QUOTED_ERROR_BYTES 2000 /* of a failed command's standard error */

typedef struct {
  json_t *settings;
  bt_sandbox *sandbox;
  const bt_sandbox_context *context;
} command_state;

static bt_status result_from_text(const bt_contract *contract, bt_span text, json_t **out) {
  text = bt_without_bom(text);
  if (contract->returns && bt_type_is_text(contract->returns)) return bt_json_made(bt_json_string(text), out);
  size_t first = 0;
  while (first < text.length && text.bytes[first] && strchr(" \t\r\n", text.bytes[first])) first++;
  if (first == text.length) return bt_json_made(json_null(), out);
  bt_status status = bt_json_parse(text, out);
  if (!bt_failed(status) || contract->returns || text.bytes[first] == '{' || text.bytes[first] == '[')
    return bt_as_kind(bt_within(status, "its output"), BT_TOOL);
  bt_status_free(status);
  return bt_json_made(bt_json_string(text), out);
}

/* Whether `value` is a number that nobody asked for, and is not spelt as its text was, like the version 3.10.
 */
static bool is_respelt(const bt_contract *contract, const json_t *value, bt_span text) {
  BT_AUTO_BUFFER bt_buffer written = {0};
  if (contract->returns || !json_is_number(value)) return false;
  bt_json_write(&written, value, 0);
  while (text.length > 0 && strchr(" \t\r\n", text.bytes[text.length - 1])) text.length--;
  return bt_span_compare(bt_buffer_span(&written), text) != 0;
}

bt_status bt_tool_result_from_text(const bt_contract *contract, bt_span text, json_t **out) {
  BT_TRY(result_from_text(contract, text, out));
  if (!is_respelt(contract, *out, text)) return BT_OK;
  json_decref(bt_steal(out));
  return bt_json_made(bt_json_string(text), out);
}

/* A NULL-terminated view of the strings in `list`, which must outlive it. Numbers in it become strings. */
static bt_status strings_of(json_t *list, const char ***out) {
  for (size_t i = 0; i < json_array_size(list); i++) {
    const json_t *given = json_array_get(list, i);
    if (json_is_number(given) && json_array_set_new(list, i, bt_json_written(given)))
      return bt_out_of_memory();
    const json_t *word = json_array_get(list, i);
    if (!json_is_string(word) || strlen(json_string_value(word)) != json_string_length(word))
      return bt_fail(BT_TOOL, "word %zu of its command or environment is not a string without NUL", i + 1);
  }
  return bt_text_list(list, out);
}

static bt_status words_for(const bt_tool *tool, const bt_tool_input *call, json_t **out) {
  const json_t *command = json_object_get(tool->spec, "command");
  if (!bt_json_is_function(command)) return bt_json_made(json_deep_copy(command), out);
  json_auto_t *arguments = json_pack("[O]", call->args);
  BT_TRY(call->services.evaluate(call->services.run, command, arguments, out));
  return json_array_size(*out) ? BT_OK
                               : bt_fail(BT_TOOL, "its 'command' function must return a list of words");
}

static bt_status variables_for(const bt_tool *tool, const bt_tool_input *call, json_t *variables) {
  BT_TRY(bt_json_append(variables, bt_json_format("BACTRIAN_IDEMPOTENCY_KEY=%s", call->key)));
  BT_TRY(bt_json_append(variables, bt_json_format("BACTRIAN_RUN=%s", call->run)));
  if (call->user) BT_TRY(bt_json_append(variables, bt_json_format("BACTRIAN_USER=%s", call->user)));
  if (call->requester)
    BT_TRY(bt_json_append(variables, bt_json_format("BACTRIAN_REQUESTER=%s", call->requester)));
  for (bt_walk name = {.of = json_object_get(tool->spec, "secrets")}; bt_walk_next(&name);) {
    const char *secret = bt_json_get_text(call->secrets, json_string_value(name.value));
    if (!secret)
      return bt_fail(BT_TOOL, "this run was not given the secret %s", json_string_value(name.value));
    BT_TRY(bt_json_append(variables, bt_json_format("%s=%s", json_string_value(name.value), secret)));
  }
  return BT_OK;
}

static bt_status read_output(const bt_contract *contract, bt_span output, bt_content_source source,
                             json_t **out) {
  json_auto_t *content = NULL;
  if (contract->returns && bt_type_is_media(contract->returns)) source.as = BT_CONTENT_AS_MEDIA;
  BT_TRY(bt_content_read(output, &source, &content));
  if (!json_is_string(content)) return bt_json_made(bt_steal(&content), out);
  BT_TRY(result_from_text(contract, bt_json_span(content), out));
  if (!is_respelt(contract, *out, bt_json_span(content))) return BT_OK;
  return bt_content_warn(&source, "was read as a number, which does not keep its spelling: give the tool "
                                  "returns = \"string\", or \"number\"");
}

/* Complaints are read as well as they can be, so that the cause of a failure is never lost. */
static json_t *complaints_of(const bt_capture *ran) {
  BT_AUTO(bt_decoded_free) bt_decoded decoded = {0};
  bt_span bytes = bt_buffer_span(&ran->errors);
  bool is_text = bt_succeeded(bt_decode_text(bytes, NULL, &decoded)) && decoded.encoding;
  return bt_json_string(is_text ? decoded.text : bytes);
}

static bt_status read_process(const bt_capture *ran, const bt_content_source *source, json_t **out) {
  json_t *output;
  BT_TRY(bt_content_read(bt_buffer_span(&ran->output), source, &output));
  return bt_json_made(
      json_pack("{s:i,s:o,s:o}", "code", ran->exit.code, "stdout", output, "stderr", complaints_of(ran)),
      out);
}

/* The one of the tool's `errors` that starts the last line of `errors`, alone or before a colon; or NULL. */
static const char *error_code_in(const bt_contract *contract, bt_span errors) {
  const char *feed = memrchr(errors.bytes, '\n', errors.length), *line = feed ? feed + 1 : errors.bytes;
  bt_span word = {line, strcspn(line, ":\r\n")};
  for (bt_walk code = {.of = contract->errors}; bt_walk_next(&code);)
    if (bt_span_compare(bt_json_span(code.value), word) == 0) return json_string_value(code.value);
  return NULL;
}

static bt_status failure_of(const bt_contract *contract, const bt_capture *ran) {
  json_auto_t *complaints = complaints_of(ran);
  const char *stopped = bt_ending_phrase(ran->exit.ending);
  bt_span errors = bt_json_span(complaints);
  while (errors.length &&
         (errors.bytes[errors.length - 1] == '\n' || errors.bytes[errors.length - 1] == '\r'))
    errors.length--;
  const char *code = error_code_in(contract, errors);
  if (errors.length > QUOTED_ERROR_BYTES)
    errors = (bt_span){errors.bytes + errors.length - QUOTED_ERROR_BYTES, QUOTED_ERROR_BYTES};
  const char *joint = errors.length ? ": " : "";
  if (stopped)
    return bt_fail(BT_TOOL, "its command %s%s%.*s", stopped, joint, (int)errors.length, errors.bytes);
  return bt_with_code(bt_fail(BT_TOOL, "its command exited with %d%s%.*s", ran->exit.code, joint,
                              (int)errors.length, errors.bytes),
                      code);
}

static bt_status result_of(const bt_tool *tool, const bt_tool_input *call, const bt_capture *ran,
                           bt_tool_outcome *out) {
  bt_content_source source = {.name = "its output", .deadline = call->deadline, .warnings = &out->warnings};
  bool process = bt_span_is(bt_json_span_at(tool->spec, "returns"), "process");
  bool exited = ran->exit.ending == BT_END_EXITED;
  if (process && (exited || ran->exit.ending == BT_END_SIGNALLED))
    return read_process(ran, &source, &out->value);
  if (!exited || ran->exit.code != 0) return failure_of(&tool->contract, ran);
  return read_output(&tool->contract, bt_buffer_span(&ran->output), source, &out->value);
}

/* A command that was stopped may have had its effect, and so may one that succeeded and wrote nonsense. */
static bool admitted_failure(const bt_capture *ran) {
  return ran->exit.ending == BT_END_EXITED && ran->exit.code != 0;
}

static bt_status run_in(const bt_sandbox *sandbox, const bt_tool *tool, const bt_tool_input *call,
                        bt_tool_outcome *out) {
  json_auto_t *words = NULL, *variables = json_array();
  BT_AUTO_FREE const char **argv = NULL;
  BT_AUTO_FREE const char **environment = NULL;
  BT_AUTO_BUFFER bt_buffer input = {0};
  BT_TRY(words_for(tool, call, &words));
  BT_TRY(strings_of(words, &argv));
  BT_TRY(variables_for(tool, call, variables));
  BT_TRY(strings_of(variables, &environment));
  bt_json_write(&input, call->args, 0);
  bt_buffer_char(&input, '\n');
  BT_TRY(bt_buffer_check(&input));
  out->isolation = bt_isolation_name(bt_sandbox_isolation(sandbox));
  BT_AUTO(bt_capture_free) bt_capture ran = {0};
  bt_command command = {.argv = argv, .environment = environment};
  bool has_effect = tool->contract.effect != BT_EFFECT_READ;
  if (has_effect) command.last_check = (bt_last_check){call->services.confirm, call->services.run};
  bt_status status =
      bt_sandbox_run(sandbox, &command, bt_buffer_span(&input), BT_TOOL_MAX_OUTPUT, call->deadline, &ran);
  if (json_array_size(ran.notes)) out->warnings = bt_json_share(ran.notes);
  if (!bt_failed(status)) status = result_of(tool, call, &ran, out);
  out->in_doubt = has_effect && bt_failed(status) && ran.started && !admitted_failure(&ran);
  return status;
}

static bt_status invoke(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out) {
  const command_state *state = tool->state;
  if (!call->isolation) return run_in(state->sandbox, tool, call, out);
  json_auto_t *raised = NULL;
  bt_sandbox *stronger;
  BT_TRY(bt_isolation_raise(state->settings, call->isolation, &raised));
  BT_TRY(bt_sandbox_new(raised, state->context, &stronger));
  bt_status status = run_in(stronger, tool, call, out);
  bt_sandbox_free(stronger);
  return status;
}

static void free_state(void *held) {
  command_state *state = held;
  json_decref(state->settings);
  bt_sandbox_free(state->sandbox);
  free(state);
}

static const bt_tool_kind command_kind = {.invoke = invoke, .free_state = free_state, .isolates = true};

static bt_status prepare(bt_registry *registry, const char *name, json_t *spec, command_state *state) {
  const json_t *given = json_object_get(spec, "sandbox"), *isolation = json_object_get(spec, "isolation");
  if (json_is_array(json_object_get(spec, "command")) &&
      json_array_size(json_object_get(spec, "command")) == 0)
    return bt_at_key(bt_fail(BT_CONFIG, "'command' is empty"), "command");
  BT_TRY(bt_json_made(json_is_object(given) ? json_copy((json_t *)given) : json_object(), &state->settings));
  if (isolation) BT_TRY(bt_json_set(state->settings, "isolation", bt_json_share(isolation)));
  state->context = &registry->site.sandbox;
  BT_TRY(bt_within(bt_sandbox_new(state->settings, state->context, &state->sandbox), "sandbox"));
  BT_TRY(bt_registry_warn_of_sandbox(registry, name, state->sandbox));
  if (!bt_sandbox_has_network(state->sandbox) || json_object_get(spec, "audience")) return BT_OK;
  return bt_json_set(spec, "audience", json_string("public"));
}

bt_status bt_command_declare(bt_registry *registry, const char *name, const json_t *spec) {
  json_auto_t *completed = json_copy((json_t *)spec);
  command_state *state = completed ? calloc(1, sizeof *state) : NULL;
  if (!state) return bt_out_of_memory();
  bt_status status = prepare(registry, name, completed, state);
  if (!bt_failed(status)) return bt_registry_add(registry, name, completed, &command_kind, state, NULL);
  free_state(state);
  return status;
}
