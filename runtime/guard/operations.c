/* What a front end asks of the guard. docs/library.md describes each operation. */
#include "runtime/operations.h"
#include "runtime/guard/judging.h"
#include "runtime/guard/links.h"
#include "runtime/guard/settling.h"
#include "runtime/guard/showing.h"
#include "runtime/journal/sessions.h"
#include "runtime/record/approval.h"

#define MAX_CALLS_AT_ONCE 128
#define BOOKMARK "bookmark" /* the fact in which a front end notes how far it has read */

/* Gives {"session", "note", "bookmark", "holds_calls"}. A conversation that leads to no session gets a new
 * name. */
bt_status bt_guard_find(bt_engine *engine, const json_t *arguments, json_t **out) {
  json_auto_t *link = NULL, *bookmark = NULL, *named = json_copy((json_t *)arguments);
  BT_AUTO(bt_session_clear) bt_session session = {0};
  char fresh[BT_ID_SIZE];
  BT_TRY(bt_session_trace(engine, arguments, &link));
  if (!bt_json_get_text(arguments, "session")) {
    BT_TRY(bt_random_hex(fresh, sizeof fresh));
    BT_TRY(bt_json_set(named, "session",
                       link ? json_incref(json_object_get(link, "session")) : json_string(fresh)));
  }
  BT_TRY(bt_session_open(engine, named, &session));
  BT_TRY(bt_session_read(&session));
  BT_TRY(bt_journal_fact(session.journal, session.key, BOOKMARK, &bookmark));
  return bt_json_made(json_pack("{s:s,s:O?,s:O?,s:b}", "session", session.name, "note",
                                json_object_get(link, "note"), "bookmark", bookmark, "holds_calls",
                                json_array_size(session.held) > 0),
                      out);
}

static bt_status show_events(bt_session *session, void *context) {
  (void)context;
  const char *bookmark = bt_json_get_text(session->arguments, "bookmark");
  if (bookmark) BT_TRY(bt_json_set(session->facts, BOOKMARK, json_string_nocheck(bookmark)));
  for (bt_walk event = {.of = json_object_get(session->arguments, "events")}; bt_walk_next(&event);)
    BT_TRY(bt_session_show(session, event.value));
  return BT_OK;
}

bt_status bt_guard_show(bt_engine *engine, const json_t *arguments, json_t **out) {
  BT_AUTO(bt_session_clear) bt_session session = {0};
  json_auto_t *approved = NULL, *context = NULL;
  BT_TRY(bt_session_open(engine, arguments, &session));
  BT_TRY(bt_session_change(&session, show_events, NULL));
  BT_TRY(bt_session_approved_calls(&session, &approved));
  BT_TRY(bt_label_to_json(session.pass.labels, session.context, session.pass.view.scope.user, &context));
  return bt_json_made(json_pack("{s:O,s:O}", "context", context, "approved", approved), out);
}

static bt_status note_reply(bt_session *session, void *context) {
  (void)context;
  for (bt_walk text = {.of = json_object_get(session->arguments, "texts")}; bt_walk_next(&text);) {
    bt_fact_name name;
    BT_TRY(bt_fact_said(bt_json_span(text.value), &name));
    BT_TRY(bt_session_note(session, name));
    BT_TRY(bt_session_link_said(session, bt_json_span(text.value)));
  }
  for (bt_walk id = {.of = json_object_get(session->arguments, "ids")}; bt_walk_next(&id);) {
    BT_TRY(bt_session_note(session, bt_fact_about("item:", id.key)));
    BT_TRY(bt_session_link_id(session, id.key, id.value));
  }
  return BT_OK;
}

/* Notes what the agent said, so that it is known when it comes back as history. "ids" has a note for each. */
bt_status bt_guard_hear(bt_engine *engine, const json_t *arguments, json_t **out) {
  BT_AUTO(bt_session_clear) bt_session session = {0};
  BT_TRY(bt_session_open(engine, arguments, &session));
  BT_TRY(bt_session_change(&session, note_reply, NULL));
  return bt_json_made(json_null(), out);
}

/* A host's prompt whose answer does not name the call is kept for the first ask that wants it. */
static bt_status claim_prompt(bt_session *session, void *verdict) {
  bt_fact_name name = bt_fact_about("prompt:", bt_json_span(json_object_get(session->arguments, "prompt")));
  json_t *run = json_object_get(verdict, "run");
  json_auto_t *first = NULL;
  BT_TRY(bt_session_fact(session, name, &first));
  if (!first) BT_TRY(bt_json_set(session->facts, name.text, json_incref(run)));
  return bt_json_set(verdict, "has_prompt", json_boolean(!first || json_equal(first, run)));
}

bt_status bt_guard_judge(bt_engine *engine, const json_t *arguments, json_t **out) {
  BT_AUTO(bt_session_clear) bt_session session = {0};
  json_auto_t *verdicts = json_array();
  const json_t *calls = json_object_get(arguments, "calls");
  if (json_array_size(calls) > MAX_CALLS_AT_ONCE)
    return bt_fail(BT_LIMIT, "the agent made more than %d calls at once", MAX_CALLS_AT_ONCE);
  BT_TRY(bt_session_open(engine, arguments, &session));
  bool allowed = true;
  for (bt_walk call = {.of = calls}; allowed && bt_walk_next(&call);) {
    json_auto_t *verdict = NULL;
    BT_TRY(bt_session_judge(&session, call.value, &verdict));
    allowed = bt_span_is(bt_json_span(json_object_get(verdict, "verdict")), "allow");
    if (bt_json_get_text(arguments, "prompt") &&
        bt_span_is(bt_json_span(json_object_get(verdict, "verdict")), "ask"))
      BT_TRY(bt_session_change(&session, claim_prompt, verdict));
    BT_TRY(bt_json_append(verdicts, bt_steal(&verdict)));
  }
  return bt_json_made(bt_steal(&verdicts), out);
}

bt_status bt_guard_decide(bt_engine *engine, const json_t *arguments, json_t **out) {
  BT_AUTO(bt_session_clear) bt_session session = {0};
  json_auto_t *verdict = NULL;
  BT_TRY(bt_session_open(engine, arguments, &session));
  BT_TRY(bt_session_decide(&session, arguments, &verdict));
  return bt_json_made(verdict ? bt_steal(&verdict) : json_null(), out);
}
