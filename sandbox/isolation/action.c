#include "sandbox/isolation/action.h"

#include "sandbox/isolation/fields.h"
#include "sandbox/isolation/guest.h"
#include "sandbox/isolation/kept.h"
#include <sodium.h>

#define REQUIRED_TEXT (BT_IS_TEXT | BT_IS_REQUIRED)
#define BASE64 sodium_base64_VARIANT_ORIGINAL
#define MAX_NUMBER 1e15 /* a double holds every whole number up to it, in milliseconds too */
#define MAX_ENTRIES 200000

static const bt_key run_keys[] = {{"action", REQUIRED_TEXT}, {"argv", BT_IS_TEXTS},
                                  {"command", BT_IS_TEXT},   {"input", BT_IS_ANYTHING},
                                  {"folder", BT_IS_TEXT},    {"env", BT_IS_OBJECT},
                                  {"seconds", BT_IS_NUMBER}, {"max_output", BT_IS_NUMBER},
                                  {"encoding", BT_IS_TEXT},  {0}};
static const bt_key read_keys[] = {{"action", REQUIRED_TEXT}, {"path", REQUIRED_TEXT},
                                   {"offset", BT_IS_NUMBER},  {"length", BT_IS_NUMBER},
                                   {"encoding", BT_IS_TEXT},  {0}};
static const bt_key write_keys[] = {
    {"action", REQUIRED_TEXT}, {"path", REQUIRED_TEXT},  {"content", BT_IS_ANYTHING | BT_IS_REQUIRED},
    {"append", BT_IS_FLAG},    {"encoding", BT_IS_TEXT}, {0}};
static const bt_key path_keys[] = {{"action", REQUIRED_TEXT}, {"path", REQUIRED_TEXT}, {0}};

static const struct {
  const char *name;
  const bt_key *keys;
} actions[] = {
    [BT_ACTION_RUN] = {"run", run_keys},       [BT_ACTION_READ] = {"read", read_keys},
    [BT_ACTION_WRITE] = {"write", write_keys}, [BT_ACTION_LIST] = {"list", path_keys},
    [BT_ACTION_STAT] = {"stat", path_keys},    [BT_ACTION_REMOVE] = {"remove", path_keys},
};

/* BT_ACTION_READY if it names none. */
static bt_action action_named(const json_t *action) {
  for (size_t i = 0; i < BT_COUNT(actions); i++)
    if (actions[i].name && bt_span_is(bt_json_span_at(action, "action"), actions[i].name))
      return (bt_action)i;
  return BT_ACTION_READY;
}

static bool in_base64(const json_t *action) {
  return bt_span_is(bt_json_span_at(action, "encoding"), "base64");
}

/* ---- Actions ---- */

/* Unlike the other texts, these may hold a NUL. */
static bt_status check_bytes(const json_t *action, const char *key) {
  const json_t *value = json_object_get(action, key);
  return !value || json_is_null(value) || json_is_string(value)
             ? BT_OK
             : bt_fail(BT_USAGE, "'%s' must be a string", key);
}

/* Leaves *out as it is if the key is absent. */
static bt_status read_number(const json_t *action, const char *key, double scale, uint64_t *out) {
  const json_t *value = json_object_get(action, key);
  if (!json_is_number(value)) return BT_OK;
  double number = json_number_value(value) * scale;
  if (number < 0 || number > MAX_NUMBER) return bt_fail(BT_USAGE, "%s is out of range", key);
  *out = (uint64_t)number;
  return BT_OK;
}

static uint64_t at_most(uint64_t value, uint64_t limit) { return limit && limit < value ? limit : value; }

static bt_status add_command(const json_t *action, bt_buffer *message) {
  const json_t *arguments = json_object_get(action, "argv");
  if (json_is_string(json_object_get(action, "command")) == (json_array_size(arguments) > 0))
    return bt_fail(BT_USAGE, "give either argv or command");
  bt_fields_add_number(message, json_array_size(arguments) ? json_array_size(arguments) : 3);
  for (bt_walk argument = {.list = arguments}; bt_walk_next(&argument);)
    bt_fields_add(message, bt_json_span(argument.value));
  if (json_array_size(arguments)) return BT_OK;
  bt_fields_add_text(message, "/bin/sh");
  bt_fields_add_text(message, "-c");
  bt_fields_add(message, bt_json_span_at(action, "command"));
  return BT_OK;
}

static bt_status add_variables(json_t *variables, bt_buffer *message) {
  bt_fields_add_number(message, json_object_size(variables));
  for (bt_walk field = {.object = variables}; bt_walk_next(&field);) {
    BT_AUTO_FREE char *entry = NULL;
    if (!*field.key.bytes || strchr(field.key.bytes, '=') || !bt_json_get_text(variables, field.key.bytes))
      return bt_fail(BT_USAGE, "env must map names to text");
    BT_TRY(bt_format(&entry, "%s=%s", field.key.bytes, json_string_value(field.value)));
    bt_fields_add_text(message, entry);
  }
  return BT_OK;
}

static bt_status add_run(const json_t *action, bt_sandbox_limits limits, bt_buffer *message,
                         uint64_t *milliseconds) {
  uint64_t output = BT_ACTION_MAX_BYTES;
  *milliseconds = limits.milliseconds;
  BT_TRY(read_number(action, "seconds", 1000, milliseconds));
  BT_TRY(read_number(action, "max_output", 1, &output));
  if (json_is_number(json_object_get(action, "seconds")) && !*milliseconds)
    return bt_fail(BT_USAGE, "seconds must be above 0");
  *milliseconds = at_most(*milliseconds, limits.milliseconds);
  BT_TRY(add_command(action, message));
  BT_TRY(add_variables(json_object_get(action, "env"), message));
  bt_fields_add(message, bt_json_span_at(action, "folder"));
  bt_fields_add(message, bt_json_span_at(action, "input"));
  bt_fields_add_number(message, *milliseconds);
  bt_fields_add_number(message, at_most(at_most(output, BT_ACTION_MAX_BYTES), limits.output));
  return BT_OK;
}

static bt_status add_read(const json_t *action, bt_sandbox_limits limits, bt_buffer *message) {
  uint64_t offset = 0, length = UINT64_MAX, most = at_most(BT_ACTION_MAX_BYTES, limits.output);
  BT_TRY(read_number(action, "offset", 1, &offset));
  BT_TRY(read_number(action, "length", 1, &length));
  bt_fields_add_number(message, offset);
  bt_fields_add_number(message, at_most(length, most));
  bt_fields_add_number(message, length > most);
  return BT_OK;
}

static bt_status add_write(const json_t *action, bt_buffer *message) {
  bt_span content = bt_json_span_at(action, "content");
  BT_AUTO_FREE char *decoded = NULL;
  if (in_base64(action)) {
    if (!(decoded = malloc(content.length + 1))) return bt_out_of_memory();
    if (sodium_base642bin((uint8_t *)decoded, content.length, content.bytes, content.length, "\r\n",
                          &content.length, NULL, BASE64))
      return bt_fail(BT_USAGE, "content is not base64");
    content.bytes = decoded;
  }
  bt_fields_add(message, content);
  bt_fields_add_number(message, bt_json_get_flag(action, "append"));
  return BT_OK;
}

static bt_status add_fields(bt_action which, const json_t *action, bt_sandbox_limits limits,
                            bt_buffer *message, uint64_t *milliseconds) {
  BT_TRY(bt_json_check_keys(action, actions[which].keys, BT_USAGE));
  BT_TRY(check_bytes(action, "input"));
  BT_TRY(check_bytes(action, "content"));
  bt_span encoding = bt_json_span_at(action, "encoding");
  if (encoding.length && !in_base64(action) && !bt_span_is(encoding, "utf-8"))
    return bt_fail(BT_USAGE, "encoding must be \"utf-8\" or \"base64\"");
  bt_fields_add_number(message, which);
  if (which == BT_ACTION_RUN) return add_run(action, limits, message, milliseconds);
  bt_fields_add(message, bt_json_span_at(action, "path"));
  if (which == BT_ACTION_READ) return add_read(action, limits, message);
  return which == BT_ACTION_WRITE ? add_write(action, message) : BT_OK;
}

bt_status bt_action_write(const json_t *action, bt_sandbox_limits limits, bt_buffer *message,
                          uint64_t *milliseconds) {
  bt_action which = action_named(action);
  if (which == BT_ACTION_READY)
    return bt_fail(BT_USAGE,
                   "an action is an object whose \"action\" is run, read, write, list, stat or remove");
  *milliseconds = limits.milliseconds;
  message->ceiling = BT_ACTION_MAX_MESSAGE;
  BT_TRY(bt_within(add_fields(which, action, limits, message, milliseconds), "%s", actions[which].name));
  if (message->state == BT_BUFFER_FULL)
    return bt_fail(BT_LIMIT, "an action may carry %zu bytes", BT_ACTION_MAX_BYTES);
  return bt_buffer_check(message);
}

/* ---- Observations ---- */

static json_t *next_text(bt_fields *answer) { return bt_json_string(bt_fields_next(answer)); }
static json_t *next_number(bt_fields *answer) {
  return json_integer((json_int_t)(bt_fields_number(answer) & INT64_MAX));
}

static json_t *next_base64(bt_fields *answer) {
  bt_span content = bt_fields_next(answer);
  size_t size = sodium_base64_encoded_len(content.length, BASE64);
  BT_AUTO_FREE char *text = malloc(size);
  return text ? json_string(
                    sodium_bin2base64(text, size, (const uint8_t *)content.bytes, content.length, BASE64))
              : NULL;
}

static json_t *next_content(const json_t *action, bt_fields *answer) {
  return in_base64(action) ? next_base64(answer) : next_text(answer);
}

static bt_status read_run(const json_t *action, bt_fields *answer, json_t *observation) {
  static const char *const endings[] = {[BT_END_EXITED] = "exited",
                                        [BT_END_SIGNALLED] = "signalled",
                                        [BT_END_TIME] = "time",
                                        [BT_END_OUTPUT] = "output"};
  uint64_t ending = bt_fields_number(answer);
  answer->broken |= ending >= BT_COUNT(endings) || !endings[ending];
  BT_TRY(bt_json_set(observation, "code", next_number(answer)));
  BT_TRY(bt_json_set(observation, "stdout", next_content(action, answer)));
  BT_TRY(bt_json_set(observation, "stderr", next_content(action, answer)));
  return bt_json_set(observation, "ending", json_string(answer->broken ? "" : endings[ending]));
}

static bt_status read_entries(bt_fields *answer, json_t *observation) {
  BT_TRY(bt_json_set(observation, "entries", json_array()));
  json_t *entries = json_object_get(observation, "entries");
  while (answer->rest.length > 0 && !answer->broken) {
    if (json_array_size(entries) == MAX_ENTRIES)
      return bt_fail(BT_TOOL, "the folder has more than %d entries", MAX_ENTRIES);
    json_t *entry = json_object();
    BT_TRY(bt_json_append(entries, entry));
    BT_TRY(bt_json_set(entry, "name", next_text(answer)));
    BT_TRY(bt_json_set(entry, "type", next_text(answer)));
    BT_TRY(bt_json_set(entry, "size", next_number(answer)));
  }
  return BT_OK;
}

static bt_status read_fields(const json_t *action, bt_fields *answer, json_t *observation) {
  bt_action which = action_named(action);
  if (which == BT_ACTION_RUN) return read_run(action, answer, observation);
  BT_TRY(bt_json_set(observation, "path", next_text(answer)));
  if (which == BT_ACTION_LIST) return read_entries(answer, observation);
  if (which != BT_ACTION_REMOVE) BT_TRY(bt_json_set(observation, "size", next_number(answer)));
  if (which == BT_ACTION_STAT) return bt_json_set(observation, "type", next_text(answer));
  if (which == BT_ACTION_READ) return bt_json_set(observation, "content", next_content(action, answer));
  return BT_OK;
}

bt_status bt_action_read_answer(const json_t *action, bt_span answer, json_t **out) {
  bt_fields fields = {.rest = answer};
  bt_span error = bt_fields_next(&fields), subject = bt_json_span_at(action, "path");
  if (error.length && action_named(action) == BT_ACTION_RUN)
    return bt_fail(BT_TOOL, "cannot run in the folder '%s': %.200s", bt_json_span_at(action, "folder").bytes,
                   error.bytes);
  if (error.length)
    return bt_fail(BT_TOOL, "cannot %s %.4096s: %.200s", bt_json_span_at(action, "action").bytes,
                   subject.bytes, error.bytes);
  json_auto_t *observation = NULL;
  BT_TRY(bt_json_made(json_object(), &observation));
  BT_TRY(read_fields(action, &fields, observation));
  if (fields.broken || fields.rest.length) return bt_fail(BT_TOOL, "the sandbox gave a malformed answer");
  *out = bt_steal(&observation);
  return BT_OK;
}
