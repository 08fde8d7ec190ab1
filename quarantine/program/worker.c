/* The jailed worker for one question to a hosted model. It never sees the key.
 *
 * It answers each line of JSON on its input with one on its output:
 *
 *   {"query", "provider", "model", "max_tokens"}               the body of the request
 *   {"code", "body", "provider"}                               the reading, with "answer" in place of "text"
 *   {"lines", "provider"}                                      the text in those lines of a streamed response
 */
#include "model/wire.h"
#include "quarantine/message.h"
#include <stdio.h>

static bt_provider provider_of(const json_t *order) {
  return (bt_provider)json_integer_value(json_object_get(order, "provider"));
}

static bt_status build_request(const json_t *order, json_t **out) {
  bt_dialect dialect = {.provider = provider_of(order),
                        .model = bt_json_get_text(order, "model"),
                        .max_tokens = json_integer_value(json_object_get(order, "max_tokens"))};
  json_auto_t *messages = NULL;
  bt_prompt prompt;
  BT_TRY(bt_query_prompt(json_object_get(order, "query"), &messages, &prompt));
  return bt_wire_request(&dialect, &prompt, out);
}

static bt_status read_response(const json_t *order, json_t **out) {
  int code = (int)json_integer_value(json_object_get(order, "code"));
  BT_TRY(bt_wire_read(provider_of(order), code, bt_json_span_at(order, "body"), out));
  const json_t *text = json_object_get(*out, "text");
  if (!text) return BT_OK;
  json_t *answer = NULL;
  bt_status fault = bt_answer_find(bt_json_span(text), &answer);
  json_object_del(*out, "text");
  if (!bt_failed(fault)) return bt_json_set(*out, "answer", answer);
  json_t *reason = json_string(fault.error->message);
  bt_status_free(fault);
  return bt_json_set(*out, "error", reason);
}

static bt_status carry_out(const json_t *order, json_t **out) {
  const json_t *lines = json_object_get(order, "lines");
  if (lines) return bt_wire_stream_text(provider_of(order), bt_json_span(lines), out);
  return json_object_get(order, "query") ? build_request(order, out) : read_response(order, out);
}

static bt_status obey(bt_span line) {
  json_auto_t *order = NULL, *result = NULL;
  BT_AUTO_BUFFER bt_buffer text = {0};
  BT_TRY(bt_json_parse(line, &order));
  BT_TRY(carry_out(order, &result));
  bt_json_write(&text, result, 0);
  bt_buffer_char(&text, '\n');
  BT_TRY(bt_buffer_check(&text));
  return bt_write_all(STDOUT_FILENO, bt_buffer_span(&text));
}

int main(void) {
  json_object_seed(1); /* a random seed would need a file, and a worker's tables last for one question */
  BT_AUTO_FREE char *line = NULL;
  size_t capacity = 0;
  for (ssize_t length; (length = getline(&line, &capacity, stdin)) > 0;)
    if (!bt_succeeded(obey((bt_span){line, (size_t)length}))) return EXIT_FAILURE;
  return EXIT_SUCCESS;
}
