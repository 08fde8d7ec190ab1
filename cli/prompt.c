#include "cli/prompt.h"
#include "cli/render.h"

/* One of `letters`, typed alone or as the start of its word. There is no default: an empty line asks again.
 * The end of input is 'l', for later. */
static char choose(const char *question, const char *letters) {
  static const char *const words[] = {"yes", "no", "later", "each", "done"};
  BT_AUTO_BUFFER bt_buffer answer = {0};
  while (cli_read_line(question, &answer))
    for (size_t i = 0; i < BT_COUNT(words); i++)
      if (answer.length && strchr(letters, words[i][0]) &&
          strncasecmp(answer.bytes, words[i], answer.length) == 0)
        return words[i][0];
  return 'l';
}

static bt_status choose_each(const json_t *calls, size_t awaited, json_t *decision) {
  json_auto_t *refused = json_array();
  for (bt_walk call = {.of = calls}; bt_walk_next(&call);) {
    if (!cli_is_awaited(call.value)) continue;
    BT_AUTO_FREE char *question = NULL;
    BT_TRY(bt_format(&question, "Run call %zu (%s)? [y]es, [n]o: ", call.index + 1,
                     cli_text(call.value, "tool")));
    char choice = choose(question, "ynl");
    if (choice == 'l') return BT_OK;
    if (choice == 'n') BT_TRY(bt_json_append(refused, json_integer((json_int_t)call.index)));
  }
  BT_TRY(bt_json_set(decision, "approve", json_boolean(json_array_size(refused) < awaited)));
  return bt_json_set(decision, "refuse", bt_steal(&refused));
}

/* Leaves *out NULL at an empty line or the end of input. */
static void ask_for_result(json_t **out) {
  BT_AUTO_BUFFER bt_buffer line = {0};
  while (cli_read_line("The plan uses its result. Type that as JSON, or nothing to decide later: ", &line) &&
         line.length) {
    bt_status status = bt_json_parse(bt_buffer_span(&line), out);
    if (!bt_failed(status)) return;
    cli_complain("%s (text needs JSON's quotes)", status.error->message);
    bt_status_free(status);
  }
}

static bt_status take_as_done(const json_t *call, json_t *decision) {
  if (bt_json_get_flag(call, "needs_result")) {
    json_t *result = NULL;
    ask_for_result(&result);
    if (!result) return BT_OK;
    BT_TRY(bt_json_set(decision, "result", result));
  }
  BT_TRY(bt_json_set(decision, "done", json_true()));
  return bt_json_set(decision, "approve", json_true());
}

bt_status cli_prompt(const json_t *report, json_t *decision) {
  const json_t *calls = json_object_get(report, "calls");
  size_t awaited = 0;
  for (bt_walk call = {.of = calls}; bt_walk_next(&call);) awaited += cli_is_awaited(call.value);
  BT_AUTO_FREE char *question = NULL;
  bool in_doubt = bt_json_get_flag(json_array_get(calls, json_array_size(calls) - 1), "in_doubt");
  if (in_doubt)
    BT_TRY(bt_format(&question, "Run it again? [y]es, [n]o, it was [d]one, [l]ater: "));
  else if (awaited > 1)
    BT_TRY(bt_format(&question, "Approve these %zu calls? [y]es, [n]o, decide [e]ach, [l]ater: ", awaited));
  else
    BT_TRY(bt_format(&question, "Approve this call? [y]es, [n]o, [l]ater: "));
  char choice = choose(question, in_doubt ? "yndl" : awaited > 1 ? "ynel" : "ynl");
  if (choice == 'e') return choose_each(calls, awaited, decision);
  if (choice == 'd') return take_as_done(json_array_get(calls, json_array_size(calls) - 1), decision);
  return choice == 'l' ? BT_OK : bt_json_set(decision, "approve", json_boolean(choice != 'n'));
}
