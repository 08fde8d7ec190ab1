/* Drives runtime/actions.h from standard input. The first argument is the options. Each line is
 * {"do": "create" | "act" | "destroy", "user", "id", "with"}, and gets a line with the result or
 * {"error"}. */
#include "base/json.h"
#include "runtime/actions.h"

#include <stdio.h>

static bt_status perform(bt_actions *actions, const json_t *request, json_t **out) {
  bt_span what = bt_json_span(json_object_get(request, "do"));
  const char *user = bt_json_get_text(request, "user"), *id = bt_json_get_text(request, "id");
  const json_t *with = json_object_get(request, "with");
  if (bt_span_is(what, "create")) return bt_actions_create(actions, user, with, out);
  if (bt_span_is(what, "act")) return bt_actions_act(actions, user, id, with, out);
  return bt_actions_destroy(actions, user, id);
}

static void reply(bt_status status, const json_t *result) {
  const bt_error *error = status.error;
  json_auto_t *failure = error ? json_pack("{s:s,s:o}", "error", bt_kind_name(error->kind), "message",
                                           bt_json_string(bt_span_of(error->message)))
                               : NULL;
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_json_write(&text, failure ? failure : result, 0);
  puts(bt_buffer_string(&text));
  fflush(stdout);
  bt_status_free(status);
}

int main(int count, char **arguments) {
  json_auto_t *options = NULL;
  bt_actions *actions = NULL;
  if (count != 2 || !bt_succeeded(bt_json_parse(bt_span_of(arguments[1]), &options))) return 2;
  reply(bt_actions_new(options, &actions), NULL);
  BT_AUTO_FREE char *line = NULL;
  for (size_t size = 0; actions && getline(&line, &size, stdin) > 0;) {
    json_auto_t *request = NULL, *result = NULL;
    bt_status status = bt_json_parse(bt_span_of(line), &request);
    if (!bt_failed(status)) status = perform(actions, request, &result);
    reply(status, result);
  }
  bt_actions_free(actions);
  return 0;
}
