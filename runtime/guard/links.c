#include "runtime/guard/links.h"
#include "runtime/journal/sessions.h"
#include <ctype.h>

#define MAX_LINKED_ARGUMENTS 16
#define SHORTEST_SUMMARY 40 /* bytes. A person may well repeat something shorter that an agent once said */

static bt_status about_words(const char *prefix, bt_span text, bt_fact_name *out) {
  BT_AUTO_FREE char *letters = malloc(text.length + 1);
  if (!letters) return bt_out_of_memory();
  size_t length = 0;
  for (size_t i = 0; i < text.length; i++)
    if (!isspace((unsigned char)text.bytes[i])) letters[length++] = text.bytes[i];
  *out = bt_fact_about(prefix, (bt_span){letters, length});
  return BT_OK;
}

bt_status bt_fact_said(bt_span text, bt_fact_name *out) { return about_words("said:", text, out); }

/* Each token and user has links of its own. */
static bt_status name_link(const json_t *arguments, bt_fact_name subject, char out[BT_DIGEST_SIZE]) {
  const char *user = bt_json_get_text(arguments, "user");
  return bt_request_digest(
      json_pack("[s?,s,s]", bt_json_get_text(arguments, "token"), user ? user : "", subject.text), out);
}

static bt_status add_link(bt_session *session, bt_fact_name subject, int64_t call, const json_t *note) {
  char name[BT_DIGEST_SIZE];
  BT_TRY(name_link(session->arguments, subject, name));
  return bt_json_set(
      session->links, name,
      json_pack("{s:s,s:I,s:O?}", "session", session->name, "call", (json_int_t)call, "note", note));
}

bt_status bt_session_link_id(bt_session *session, bt_span id, const json_t *note) {
  return add_link(session, bt_fact_about("id:", id), 0, note);
}

bt_status bt_session_link_said(bt_session *session, bt_span text) {
  bt_fact_name subject;
  BT_TRY(bt_fact_said(text, &subject));
  return add_link(session, subject, 0, NULL);
}

static bt_status link_argument(bt_session *session, int64_t number, bt_span text) {
  bt_fact_name subject;
  BT_TRY(about_words("given:", text, &subject));
  return add_link(session, subject, number, NULL);
}

bt_status bt_session_link_arguments(bt_session *session, int64_t number, const json_t *args) {
  BT_AUTO_BUFFER bt_buffer whole = {0};
  for (bt_walk argument = {.of = args}; argument.index < MAX_LINKED_ARGUMENTS && bt_walk_next(&argument);) {
    bt_span text = bt_json_span(argument.value);
    bool is_the_users = false;
    if (text.length) BT_TRY(bt_session_knows(session, bt_fact_about("user:", text), &is_the_users));
    if (text.length && !is_the_users) BT_TRY(link_argument(session, number, text));
  }
  if (json_object_size(args) == 0) return BT_OK;
  bt_json_write(&whole, args, 0);
  BT_TRY(bt_buffer_check(&whole));
  return link_argument(session, number, bt_buffer_span(&whole));
}

/* ---- Following them ---- */

static bt_status is_unanswered(bt_engine *engine, const json_t *arguments, const json_t *link, bool *out) {
  json_auto_t *named = json_copy((json_t *)arguments), *held = NULL;
  BT_AUTO(bt_session_clear) bt_session session = {0};
  bt_session_call call;
  BT_TRY(bt_json_set(named, "session", json_incref(json_object_get(link, "session"))));
  BT_TRY(bt_session_open(engine, named, &session));
  BT_TRY(bt_session_read(&session));
  BT_TRY(bt_session_call_numbered(&session, json_integer_value(json_object_get(link, "call")), &held, &call));
  *out = !call.answered;
  return BT_OK;
}

static bt_status follow(bt_engine *engine, const json_t *arguments, bt_fact_name subject, json_t **out) {
  char name[BT_DIGEST_SIZE];
  bt_journal *journal;
  json_auto_t *link = NULL;
  BT_TRY(name_link(arguments, subject, name));
  BT_TRY(bt_engine_journal(engine, &journal));
  BT_TRY(bt_journal_link(journal, name, &link));
  bool holds = link != NULL;
  if (json_integer_value(json_object_get(link, "call")))
    BT_TRY(is_unanswered(engine, arguments, link, &holds));
  *out = holds ? bt_steal(&link) : NULL;
  return BT_OK;
}

static bt_status follow_clue(bt_engine *engine, const json_t *arguments, const json_t *clue, json_t **out) {
  const json_t *id = json_object_get(clue, "id"), *user = json_object_get(clue, "user");
  bt_span text = bt_json_span(user ? user : json_object_get(clue, "said"));
  bt_fact_name subject;
  if (id) return follow(engine, arguments, bt_fact_about("id:", bt_json_span(id)), out);
  if (user) {
    BT_TRY(about_words("given:", text, &subject));
    BT_TRY(follow(engine, arguments, subject, out));
    if (*out || text.length < SHORTEST_SUMMARY) return BT_OK;
  }
  BT_TRY(bt_fact_said(text, &subject));
  return follow(engine, arguments, subject, out);
}

bt_status bt_session_trace(bt_engine *engine, const json_t *arguments, json_t **out) {
  *out = NULL;
  for (bt_walk clue = {.of = json_object_get(arguments, "clues")}; !*out && bt_walk_next(&clue);)
    BT_TRY(follow_clue(engine, arguments, clue.value, out));
  return BT_OK;
}
