/* Makes a job from the command line: its inputs, secrets and plan. */
#include "base/system.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/render.h"

#define MAX_FILE_BYTES (64u << 20) /* of an input or a plan */

static bt_status read_file(const char *path, bt_buffer *out) {
  out->ceiling = MAX_FILE_BYTES;
  return bt_as_kind(strcmp(path, "-") == 0 ? bt_read_all(STDIN_FILENO, out) : bt_file_read(path, out),
                    BT_USAGE);
}

/* Text is the same however it was saved: no byte-order mark, plain line feeds, and none at the end. */
static bt_status plain_text(bt_span text, json_t **out) {
  BT_AUTO_BUFFER bt_buffer plain = {0};
  for (size_t at = 0; at < text.length; at++)
    if (text.bytes[at] != '\r' || at + 1 == text.length || text.bytes[at + 1] != '\n')
      bt_buffer_char(&plain, text.bytes[at]);
  if (plain.length && plain.bytes[plain.length - 1] == '\n') bt_buffer_truncate(&plain, plain.length - 1);
  BT_TRY(bt_buffer_check(&plain));
  return bt_json_made(bt_json_string(bt_buffer_span(&plain)), out);
}

/* A file is JSON if it parses. One that is meant as JSON, by its name or its opening brace, must. */
static bt_status input_from_file(const char *path, json_t **out) {
  BT_AUTO_BUFFER bt_buffer file = {0};
  BT_TRY(read_file(path, &file));
  json_auto_t *content = NULL, *warnings = NULL;
  BT_TRY(bt_input_read(bt_buffer_span(&file), path, &content, &warnings));
  cli_render_warnings(stderr, warnings);
  if (!json_is_string(content)) return bt_json_made(bt_steal(&content), out);
  bt_span text = bt_json_span(content);
  const char *ending = strrchr(path, '.');
  if (ending && strcasecmp(ending, ".txt") == 0) return plain_text(text, out);
  bt_status status = bt_json_parse(text, out);
  if (!bt_failed(status) || status.error->kind == BT_LIMIT || (ending && strcasecmp(ending, ".json") == 0) ||
      text.bytes[strspn(text.bytes, " \t\r\n")] == '{')
    return bt_within(status, "%s", path);
  bt_status_free(status);
  return plain_text(text, out);
}

bt_status cli_add_result(const char *given, json_t *decision) {
  json_t *value;
  if (given[0] == '@')
    BT_TRY(bt_within(input_from_file(given + 1, &value), "--result"));
  else
    BT_TRY(bt_within(bt_json_parse(bt_span_of(given), &value),
                     "--result (text needs JSON's quotes, as in --result '\"text\"')"));
  return bt_json_set(decision, "result", value);
}

static bt_status add_input(const char *given, json_t *inputs) {
  const char *sign = strchr(given, '=');
  if (!sign) return bt_fail(BT_USAGE, "write --input NAME=JSON or --input NAME=@FILE");
  BT_AUTO_FREE char *name = NULL;
  json_t *value;
  BT_TRY(bt_format(&name, "%.*s", (int)(sign - given), given));
  if (json_object_get(inputs, name)) return bt_fail(BT_USAGE, "the input %s is given twice", name);
  if (sign[1] == '@')
    BT_TRY(bt_within(input_from_file(sign + 2, &value), "input %s", name));
  else
    BT_TRY(bt_within(bt_json_parse(bt_span_of(sign + 1), &value),
                     "input %s (text needs JSON's quotes, as in %s='\"text\"')", name, name));
  return bt_json_set(inputs, name, value);
}

static bt_status add_instructions(const char *given, json_t *job) {
  BT_AUTO_BUFFER bt_buffer file = {0};
  if (!given) return BT_OK;
  if (given[0] == '@') BT_TRY(bt_within(read_file(given + 1, &file), "--instructions"));
  bt_span text = given[0] == '@' ? bt_buffer_span(&file) : bt_span_of(given);
  if (!bt_utf8_valid(text)) return bt_fail(BT_USAGE, "--instructions must be valid UTF-8");
  json_t *plain;
  BT_TRY(plain_text(text, &plain));
  return bt_json_set(job, "instructions", plain);
}

bt_status cli_job(const cli_options *options, json_t **out) {
  json_auto_t *inputs = json_object(), *trusted = json_object(), *secrets = json_object();
  for (bt_walk given = {.of = json_object_get(options->flags, "input")}; bt_walk_next(&given);)
    BT_TRY(add_input(json_string_value(given.value), inputs));
  for (bt_walk given = {.of = json_object_get(options->flags, "trusted-input")}; bt_walk_next(&given);)
    BT_TRY(add_input(json_string_value(given.value), trusted));
  for (bt_walk given = {.of = json_object_get(options->flags, "secret")}; bt_walk_next(&given);) {
    const char *name = json_string_value(given.value), *value = getenv(name);
    if (!value)
      return bt_fail(BT_USAGE, "--secret names a variable, and %.*s is not set", (int)strcspn(name, "="),
                     name);
    BT_TRY(bt_json_set(secrets, name, json_string_nocheck(value)));
  }
  const char *user = cli_value(options, "user");
  if (user && !bt_utf8_valid(bt_span_of(user))) return bt_fail(BT_USAGE, "--user must be valid UTF-8");
  const char *requester = cli_value(options, "requester");
  if (requester && !bt_utf8_valid(bt_span_of(requester)))
    return bt_fail(BT_USAGE, "--requester must be valid UTF-8");
  BT_TRY(bt_json_made(json_pack("{s:O*,s:s*,s:O*,s:O*,s:s*,s:O*,s:O*}", "trusted_inputs",
                                json_object_size(trusted) ? trusted : NULL, "requester", requester, "inputs",
                                json_object_size(inputs) ? inputs : NULL, "secrets",
                                json_object_size(secrets) ? secrets : NULL, "user", user, "continue",
                                json_object_get(options->flags, "continue"), "timezone",
                                json_object_get(options->flags, "timezone")),
                      out));
  return add_instructions(cli_value(options, "instructions"), *out);
}

bt_status cli_add_plan(const char *path, json_t *job) {
  BT_AUTO_BUFFER bt_buffer source = {0};
  BT_TRY(read_file(path, &source));
  const char *start = bt_buffer_string(&source);
  if (strncmp(start, "\xFF\xFE", 2) == 0 || strncmp(start, "\xFE\xFF", 2) == 0)
    return bt_fail(BT_USAGE, "%s is UTF-16; save it as UTF-8", path);
  if (!bt_utf8_valid(bt_buffer_span(&source)))
    return bt_fail(BT_USAGE,
                   "%s is not valid UTF-8; save it as UTF-8, and write other bytes as escapes such as \\xE9",
                   path);
  return bt_json_set(job, "plan", bt_json_string(bt_buffer_span(&source)));
}
