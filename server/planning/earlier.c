#include "server/planning/earlier.h"
#include "server/planning/reply.h"

#define MAX_NAMED_RUNS 16  /* of the conversation's own, which is as many as a job recalls */
#define MAX_RECENT_RUNS 32 /* of the user's latest that came from these endpoints, */
#define MAX_LISTED_RUNS 64 /* found among this many of their latest of any kind */
/* Of those runs' reports and results. The run that passes this is the last to be read. */
#define MAX_RECENT_BYTES ((size_t)8 << 20)
#define MAX_REFERRED_TURNS 50 /* that a previous_response_id stands for */

void earlier_runs_clear(earlier_runs *earlier) {
  json_decref(bt_steal(&earlier->reports));
  json_decref(bt_steal(&earlier->dialogues));
  json_decref(bt_steal(&earlier->replies));
}

bt_status earlier_fetch_report(const earlier_runs *earlier, const char *run, json_t **out) {
  BT_TRY(exchange_report(earlier->call, run, out));
  if (!strcmp(bt_json_text_at(*out, "user"), earlier->user)) return BT_OK;
  return bt_fail(BT_MISSING, "there is no run %s", run);
}

/* Asks about a run of the user's, once. A missing one gives null. */
static bt_status ask_once(earlier_runs *earlier, json_t **known, const char *operation, const char *run) {
  if (!*known) BT_TRY(bt_json_made(json_object(), known));
  if (json_object_get(*known, run)) return BT_OK;
  json_t *answer = NULL;
  bt_status status = service_ask(earlier->call->server, operation,
                                 json_pack("{ssss}", "run", run, "user", earlier->user), &answer);
  if (bt_failed(status) && status.error->kind != BT_MISSING) return status;
  return bt_json_set(*known, run, bt_succeeded(status) ? answer : json_null());
}

bt_status earlier_dialogue(earlier_runs *earlier, const char *run, const json_t **out) {
  BT_TRY(ask_once(earlier, &earlier->dialogues, "dialogue", run));
  *out = json_object_get(earlier->dialogues, run);
  if (json_is_null(*out)) *out = NULL;
  return BT_OK;
}

const json_t *earlier_report(const earlier_runs *earlier, const char *run) {
  const json_t *report = json_object_get(earlier->reports, run);
  return json_is_object(report) ? report : NULL;
}

static bt_status load_run(earlier_runs *earlier, const char *run) {
  BT_TRY(ask_once(earlier, &earlier->reports, "heard", run));
  const json_t *report = earlier_report(earlier, run);
  return !report || caller_sees(&earlier->call->who, report)
             ? BT_OK
             : bt_json_set(earlier->reports, run, json_null());
}

static bt_status load_named_runs(earlier_runs *earlier, const conversation *talk) {
  for (size_t i = talk->count; i-- > 0 && json_object_size(earlier->reports) < MAX_NAMED_RUNS;)
    if (*talk->messages[i].origin.run) BT_TRY(load_run(earlier, talk->messages[i].origin.run));
  return BT_OK;
}

static bt_status load_recent_runs(earlier_runs *earlier) {
  json_auto_t *listed = NULL;
  BT_TRY(service_ask(
      earlier->call->server, "runs",
      json_pack("{sssiss}", "user", earlier->user, "limit", MAX_LISTED_RUNS, "detail", "brief"), &listed));
  size_t count = 0, bytes = 0;
  for (bt_walk brief = {.of = listed};
       bt_walk_next(&brief) && count < MAX_RECENT_RUNS && bytes < MAX_RECENT_BYTES;) {
    if (!bt_json_get_flag(json_object_get(brief.value, "tag"), PLANNING_TAG)) continue;
    BT_TRY(load_run(earlier, bt_json_text_at(brief.value, "run")));
    bytes += bt_json_weight(json_object_get(earlier->reports, bt_json_text_at(brief.value, "run")));
    count++;
  }
  return BT_OK;
}

/* ---- A conversation that the client left to us ---- */

static bt_status add_known_turn(conversation *talk, const json_t *turn, reply_id origin) {
  json_t *request = json_incref(json_object_get(turn, "request"));
  BT_TRY(conversation_add(talk, (message){.role = ROLE_USER, .text = request, .is_known = true}));
  if (!*origin.run) return BT_OK;
  return conversation_add(
      talk,
      (message){.role = ROLE_ASSISTANT, .text = json_string(""), .is_reference = true, .origin = origin});
}

/* Adds the turns that a reply stands for, and their instructions unless the client gives others. */
static bt_status add_known_turns(earlier_runs *earlier, reply_id last, bool has_instructions,
                                 conversation *talk) {
  json_auto_t *report = NULL;
  const json_t *dialogue;
  BT_TRY(earlier_fetch_report(earlier, last.run, &report));
  BT_TRY(earlier_dialogue(earlier, last.run, &dialogue));
  if (!dialogue) return bt_fail(BT_MISSING, "run %s gave no response", last.run);
  json_t *instructions = json_object_get(json_object_get(dialogue, "terms"), "instructions");
  if (!has_instructions && json_is_string(instructions))
    BT_TRY(conversation_add(
        talk, (message){.role = ROLE_SYSTEM, .text = json_incref(instructions), .is_known = true}));
  const json_t *turns = json_object_get(dialogue, "turns");
  for (bt_walk turn = {.of = turns}; bt_walk_next(&turn);) {
    reply_id answer = reply_id_new(bt_json_text_at(turn.value, "run"), REPLY_ANSWER, bt_span_of(""));
    if (turn.index + MAX_REFERRED_TURNS > json_array_size(turns))
      BT_TRY(add_known_turn(talk, turn.value, answer));
  }
  return add_known_turn(talk, dialogue, last);
}

static bt_status restore_head(earlier_runs *earlier, conversation *talk) {
  BT_AUTO(conversation_clear) conversation whole = {0};
  size_t start = conversation_start(talk);
  for (size_t i = 0; i < talk->count; i++) {
    message kept = talk->messages[i];
    if (i == start) {
      BT_TRY(add_known_turns(earlier, kept.origin, start > 0, &whole));
      continue;
    }
    json_incref(kept.text);
    BT_TRY(conversation_add(&whole, kept));
  }
  conversation tail = {.messages = talk->messages, .count = talk->count};
  talk->messages = whole.messages;
  talk->count = whole.count;
  whole = tail;
  return BT_OK;
}

/* ---- Earlier answers ---- */

bool result_is_public(const json_t *report) {
  static const char *const labels[] = {"label", "output_label"};
  for (size_t i = 0; i < BT_COUNT(labels); i++) {
    const json_t *label = json_object_get(report, labels[i]);
    if (strcmp(bt_json_text_at(label, "trust"), "trusted") ||
        strcmp(bt_json_text_at(label, "readers"), "public"))
      return false;
  }
  return true;
}

/* The reply that a loaded run gave a person, borrowed. It is written once, however many messages there are.
 */
static bt_status reply_of(earlier_runs *earlier, const json_t *report, json_t **out) {
  const char *run = bt_json_text_at(report, "run");
  if (!earlier->replies) BT_TRY(bt_json_made(json_object(), &earlier->replies));
  if ((*out = json_object_get(earlier->replies, run))) return BT_OK;
  BT_TRY(reply_text(earlier->call->server, report, out));
  return bt_json_set(earlier->replies, run, *out);
}

/* Whether the text is the run's result, as a person or a program was given it. */
static bt_status is_result_of(earlier_runs *earlier, const json_t *report, const json_t *text, bool *out) {
  json_auto_t *value = NULL;
  json_t *said;
  *out = false;
  if (!report_is(report, "done")) return BT_OK;
  BT_TRY(reply_of(earlier, report, &said));
  *out = json_equal(said, text) || (bt_succeeded(bt_json_parse(bt_json_span(text), &value)) &&
                                    json_equal(value, json_object_get(report, "result")));
  return BT_OK;
}

/* An answer has no id in most APIs. Its run is that of the calls before it, or one with the same request. */
static bt_status find_run_of_answer(earlier_runs *earlier, message *answer, const char *run_before,
                                    const json_t *request) {
  const char *known = *answer->origin.run ? answer->origin.run : run_before;
  const json_t *found = earlier_report(earlier, known);
  BT_TRY(is_result_of(earlier, found, answer->text, &answer->is_result));
  for (bt_walk other = {.of = earlier->reports};
       !answer->is_result && !*answer->origin.run && bt_walk_next(&other);) {
    if (request && !json_equal(json_object_get(other.value, "request"), request)) continue;
    found = other.value;
    BT_TRY(is_result_of(earlier, found, answer->text, &answer->is_result));
  }
  if (!answer->is_result) return BT_OK;
  answer->origin = reply_id_new(bt_json_text_at(found, "run"), REPLY_ANSWER, bt_span_of(""));
  answer->is_public = result_is_public(found);
  return BT_OK;
}

static bt_status complete_answers(earlier_runs *earlier, conversation *talk) {
  const char *run_before = "";
  size_t restored = 0;
  const json_t *request = NULL;
  for (message *each = talk->messages; each < talk->messages + talk->count; each++) {
    const json_t *report = earlier_report(earlier, each->origin.run);
    if (each->is_reference && each->origin.kind == REPLY_ANSWER && report) {
      json_t *said;
      BT_TRY(reply_of(earlier, report, &said));
      json_decref(each->text);
      each->text = json_incref(said);
      restored += json_string_length(each->text);
      if (restored > (size_t)earlier->call->server->limits.max_body)
        return bt_fail(BT_LIMIT, "the answers that the request refers to are larger than max_body");
    }
    if (each->role == ROLE_USER) request = each->text;
    if (each->role == ROLE_ASSISTANT && json_string_length(each->text) && each->origin.kind != REPLY_NOTICE)
      BT_TRY(find_run_of_answer(earlier, each, run_before, request));
    if (*each->origin.run) run_before = each->origin.kind == REPLY_ANSWER ? "" : each->origin.run;
  }
  return BT_OK;
}

bt_status earlier_load(earlier_runs *earlier, conversation *talk) {
  if (talk->is_tail) BT_TRY(restore_head(earlier, talk));
  BT_TRY(load_named_runs(earlier, talk));
  BT_TRY(load_recent_runs(earlier));
  return complete_answers(earlier, talk);
}
