#include "server/planning/job.h"
#include "server/planning/terms.h"

#define QUOTED_REQUEST                                                                                       \
  "Respond to the latest message. It quotes data, so you cannot see it: it is the last entry of "            \
  "input.history whose role is user. It may want a summary or a corrected answer, which llm.ask can give "   \
  "from input.history. If it may need tools, hand it to llm.agent, with no grants."
#define UNSEEN_REQUEST "(one that is not shown)"

/* The last of the user's latest messages that is no data, or the very last if all are. */
static const message *find_request(const conversation *talk) {
  const message *last = NULL;
  for (size_t i = talk->count; i-- > 0;) {
    const message *each = &talk->messages[i];
    if (each->role == ROLE_USER && !each->is_data) return each;
    if (each->role == ROLE_USER && !last) last = each;
    if (last && (each->role == ROLE_ASSISTANT || each->role == ROLE_TOOL)) break;
  }
  return last;
}

/* A run is named only if the caller may see it. */
static const char *visible_run(const earlier_runs *earlier, const message *each) {
  return earlier_report(earlier, each->origin.run) ? each->origin.run : NULL;
}

static bt_status add_history(const earlier_runs *earlier, const conversation *talk, json_t *history) {
  for (size_t i = 0; i < talk->count; i++) {
    const message *each = &talk->messages[i];
    bool is_told = (each->role == ROLE_SYSTEM || each->role == ROLE_USER) && !each->is_data;
    bool is_further_call = each->role == ROLE_ASSISTANT && !json_string_length(each->text) && i > 0 &&
                           talk->messages[i - 1].role == ROLE_ASSISTANT;
    if (is_told || is_further_call) continue;
    BT_TRY(bt_json_append(history,
                          json_pack("{ss sO ss* sb}", "role", role_name(each->role), "content", each->text,
                                    "run", visible_run(earlier, each), "is_answer", each->is_result)));
  }
  return BT_OK;
}

/* A reply belongs to the user's last message. If its run already has a turn, that message only carried it on.
 */
static bt_status note_reply(const char *run, json_t *runs_with_turns, json_t *turns) {
  size_t count = json_array_size(turns);
  json_t *last = count ? json_array_get(turns, count - 1) : NULL;
  bool is_unanswered = last && !json_object_get(last, "run");
  if (json_object_get(runs_with_turns, run)) {
    if (is_unanswered) json_array_remove(turns, count - 1);
    return BT_OK;
  }
  BT_TRY(bt_json_set(runs_with_turns, run, json_true()));
  if (is_unanswered) return bt_json_set(last, "run", json_string(run));
  return bt_json_append(turns, json_pack("{ssss}", "request", UNSEEN_REQUEST, "run", run));
}

static bt_status add_turns(const earlier_runs *earlier, const conversation *talk, const message *request,
                           json_t *turns) {
  json_auto_t *runs_with_turns = json_object();
  for (const message *each = talk->messages; each < request; each++) {
    if (each->role == ROLE_USER && !each->is_data)
      BT_TRY(bt_json_append(turns, json_pack("{sO}", "request", each->text)));
    if (each->role == ROLE_ASSISTANT && visible_run(earlier, each))
      BT_TRY(note_reply(each->origin.run, runs_with_turns, turns));
  }
  return BT_OK;
}

bt_status job_make(earlier_runs *earlier, conversation *talk, json_t **out) {
  json_auto_t *history = json_array(), *turns = json_array();
  BT_TRY(terms_make(earlier, talk, out));
  BT_TRY(bt_json_set(*out, "terms_digest", json_incref(json_object_get(*out, "digest"))));
  json_object_del(*out, "digest");
  const message *request = find_request(talk);
  if (!request) return bt_fail(BT_USAGE, "the conversation has no user message");
  BT_TRY(add_history(earlier, talk, history));
  BT_TRY(add_turns(earlier, talk, request, turns));
  BT_TRY(bt_json_set(*out, "request",
                     request->is_data ? json_string(QUOTED_REQUEST) : json_incref(request->text)));
  if (*earlier->user) BT_TRY(bt_json_set(*out, "user", json_string(earlier->user)));
  BT_TRY(bt_json_set(*out, "tag", json_pack("{sb}", PLANNING_TAG, true)));
  return bt_json_set(*out, "dialogue",
                     json_pack("{sb sb sO sO}", "together", !talk->one_call_at_a_time, "is_quoted",
                               request->is_data, "history", history, "turns", turns));
}
