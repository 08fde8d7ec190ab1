#include "cli/prompt.h"
#include "cli/render.h"

/* One of `letters`, typed alone or as the start of its word. There is no default: an empty line asks again.
 * The end of input is 'l', for later. */
static char choose(const char *question, const char *letters) {
  static const char *const words[] = {"yes", "no", "later", "each", "done", "refuse", "correct", "grant"};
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
                     bt_json_text_at(call.value, "tool")));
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

static bt_status refuse_with_reason(json_t *decision) {
  BT_AUTO_BUFFER bt_buffer line = {0};
  if (!cli_read_line("Why? The plan or agent is told: ", &line)) return BT_OK;
  BT_TRY(bt_json_set(decision, "reason", bt_json_string(bt_buffer_span(&line))));
  return bt_json_set(decision, "approve", json_false());
}

bt_status cli_add_correction(const char *given, json_t *decision) {
  char *dot;
  long number = strtol(given, &dot, 10);
  const char *sign = strchr(dot, '=');
  if (number < 1 || *dot != '.' || !sign || sign == dot + 1)
    return bt_fail(BT_USAGE, "write NUMBER.PARAMETER=JSON, such as 2.amount=40");
  bt_span name = {dot + 1, (size_t)(sign - dot - 1)};
  json_auto_t *value = NULL;
  BT_TRY(bt_within(bt_json_parse(bt_span_of(sign + 1), &value), "the value (text needs JSON's quotes)"));
  if (!json_object_get(decision, "set")) BT_TRY(bt_json_set(decision, "set", json_array()));
  return bt_json_append(json_object_get(decision, "set"),
                        json_pack("{s:I,s:o,s:O}", "call", (json_int_t)number - 1, "parameter",
                                  bt_json_string(name), "value", value));
}

/* Reads corrections up to an empty line. */
static void read_corrections(json_t *decision) {
  BT_AUTO_BUFFER bt_buffer line = {0};
  while (cli_read_line("Type NUMBER.PARAMETER=JSON, or nothing to go on: ", &line) && line.length) {
    bt_status status = cli_add_correction(line.bytes, decision);
    if (bt_failed(status)) cli_complain("%s", status.error->message);
    bt_status_free(status);
  }
}

/* What can be said of the calls that wait. */
typedef struct {
  size_t count;
  bool in_doubt, has_offer, can_be_corrected;
} batch;

static batch survey(const json_t *calls) {
  batch awaited = {0};
  for (bt_walk call = {.of = calls}; bt_walk_next(&call);) {
    if (!cli_is_awaited(call.value)) continue;
    awaited.count++;
    awaited.in_doubt = bt_json_get_flag(call.value, "in_doubt");
    awaited.has_offer |= *bt_json_text_at(call.value, "offer") != '\0';
    awaited.can_be_corrected |= bt_json_get_flag(call.value, "correctable");
  }
  return awaited;
}

static bt_status ask(batch awaited, char *out) {
  BT_AUTO_BUFFER bt_buffer question = {0};
  char letters[8];
  const char *own = "";
  if (awaited.in_doubt) {
    bt_buffer_text(&question, "Run it again? [y]es, [n]o, it was [d]one, [l]ater: ");
    own = "d";
  } else if (awaited.count > 1) {
    bt_buffer_format(&question,
                     "Approve these %zu calls? [y]es, [n]o, decide [e]ach, [l]ater: ", awaited.count);
    own = "e";
  } else {
    bt_buffer_text(&question, "Approve this call? [y]es, [n]o, [l]ater: ");
  }
  BT_TRY(bt_buffer_check(&question));
  snprintf(letters, sizeof letters, "ynlr%s%s%s", own, awaited.can_be_corrected ? "c" : "",
           awaited.has_offer ? "g" : "");
  cli_line(stderr, "You can also [r]efuse with a reason%s%s.",
           awaited.can_be_corrected ? ", or [c]orrect an argument" : "",
           awaited.has_offer ? ", or approve and [g]rant what is offered" : "");
  *out = choose(question.bytes, letters);
  return BT_OK;
}

bt_status cli_prompt(const json_t *report, json_t *decision) {
  const json_t *calls = json_object_get(report, "calls");
  batch awaited = survey(calls);
  char choice;
  BT_TRY(ask(awaited, &choice));
  while (choice == 'c') {
    read_corrections(decision);
    cli_line(stderr, "Corrections that go with a yes: %zu",
             json_array_size(json_object_get(decision, "set")));
    BT_TRY(ask(awaited, &choice));
  }
  switch (choice) {
  case 'e': BT_TRY(choose_each(calls, awaited.count, decision)); break;
  case 'd': BT_TRY(take_as_done(json_array_get(calls, json_array_size(calls) - 1), decision)); break;
  case 'r': BT_TRY(refuse_with_reason(decision)); break;
  case 'l': break;
  default: BT_TRY(bt_json_set(decision, "approve", json_boolean(choice != 'n')));
  }
  if (!bt_json_get_flag(decision, "approve")) json_object_del(decision, "set");
  return choice == 'g' ? bt_json_set(decision, "grant", json_true()) : BT_OK;
}
