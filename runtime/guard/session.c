#include "runtime/guard/session.h"
#include "runtime/journal/sessions.h"
#include <stdio.h>

#define MAX_TRIES 200  /* at one change. Each that fails means that another has succeeded */
#define FACT_DIGITS 32 /* of a digest in a fact's name */

bt_status bt_session_open(bt_engine *engine, const json_t *arguments, bt_session *out) {
  *out = (bt_session){.arguments = arguments,
                      .token = bt_json_get_text(arguments, "token"),
                      .name = bt_json_get_text(arguments, "session")};
  const char *user = bt_json_get_text(arguments, "user");
  if (!out->name || !*out->name || strlen(out->name) > BT_MAX_SESSION_NAME)
    return bt_fail(BT_USAGE, "a session's name has from 1 to %d bytes", BT_MAX_SESSION_NAME);
  if (engine->config.screen == BT_SCREEN_ASKS)
    return bt_fail(BT_CONFIG, "the guard cannot screen what another agent reads; give it a configuration "
                              "without screen \"ask\"");
  BT_TRY(bt_request_digest(json_pack("[s?,s,s]", out->token, user ? user : "", out->name), out->key));
  BT_TRY(bt_engine_journal(engine, &out->journal));
  BT_TRY(bt_json_made(json_array(), &out->job.stored));
  out->job.user = user;
  out->job.client_tools = out->job.stored;
  out->pass = (bt_pass){.engine = engine, .job = &out->job, .session.key = out->key};
  return bt_pass_open(&out->pass, false);
}

static void forget(bt_session *session) {
  json_t **held[] = {&session->stored, &session->requests, &session->grants, &session->uses,   &session->held,
                     &session->facts,  &session->links,    &session->task,   &session->awaited};
  for (size_t i = 0; i < BT_COUNT(held); i++) json_decref(bt_steal(held[i]));
}

void bt_session_clear(bt_session *session) {
  forget(session);
  if (session->pass.engine) bt_pass_clear(&session->pass);
  bt_job_clear(&session->job);
}

/* ---- The context ---- */

void bt_session_raise(bt_session *session, bt_label label) {
  session->context = bt_label_join(session->pass.labels, session->context, label);
}

void bt_session_distrust(bt_session *session, const char *source) {
  bt_labels *labels = session->pass.labels;
  bt_label origin = bt_label_from(labels, BT_UNTRUSTED, (bt_origin){source, source, 0});
  bt_session_raise(session, bt_label_private(labels, origin));
}

void bt_session_assume_results(bt_session *session) {
  for (bt_walk label = {.of = session->awaited}; bt_walk_next(&label);)
    bt_session_raise(session, bt_label_from_json(session->pass.labels, label.value, NULL));
  json_object_clear(session->awaited);
}

bool bt_session_is_untrusted(const bt_session *session) {
  return bt_label_trust(session->context) == BT_UNTRUSTED;
}

/* ---- Reading and storing ---- */

static json_t *copy_or(const json_t *stored, json_t *(*empty)(void)) {
  return stored ? json_copy((json_t *)stored) : empty();
}

bt_status bt_session_read(bt_session *session) {
  bt_session_record record = {0};
  forget(session);
  BT_TRY(bt_journal_session(session->journal, session->key, &session->revision, &session->stored));
  session->context = BT_LITERAL;
  if (session->stored) {
    BT_TRY(bt_record_format(session->stored, "format", &record.format));
    BT_TRY(bt_session_decode(bt_session_shape, session->stored, &record));
    session->context = bt_label_from_json(session->pass.labels, record.context, NULL);
  } else if (bt_json_get_flag(session->arguments, "joined")) {
    bt_session_distrust(session, BT_UNSEEN_SOURCE);
  }
  session->calls = record.calls;
  session->sources = record.sources;
  session->task = bt_json_share(record.task);
  BT_TRY(bt_json_made(copy_or(record.requests, json_array), &session->requests));
  BT_TRY(bt_json_made(copy_or(record.grants, json_array), &session->grants));
  BT_TRY(bt_json_made(copy_or(record.uses, json_object), &session->uses));
  BT_TRY(bt_json_made(copy_or(record.held, json_array), &session->held));
  BT_TRY(bt_json_made(copy_or(record.awaited, json_object), &session->awaited));
  BT_TRY(bt_json_made(json_object(), &session->facts));
  return bt_json_made(json_object(), &session->links);
}

static bt_status store(bt_session *session) {
  json_auto_t *context = NULL, *head = NULL;
  BT_TRY(bt_labels_check(session->pass.labels));
  BT_TRY(bt_label_to_json(session->pass.labels, session->context, NULL, &context));
  bt_session_record record = {.format = BT_RECORD_FORMAT,
                              .context = context,
                              .calls = session->calls,
                              .sources = session->sources,
                              .task = session->task,
                              .requests = session->requests,
                              .grants = session->grants,
                              .uses = session->uses,
                              .held = session->held,
                              .awaited = session->awaited};
  BT_TRY(bt_record_show(bt_session_shape, &record, &head));
  if (json_object_size(session->facts) + json_object_size(session->links) == 0 &&
      json_equal(head, session->stored))
    return BT_OK;
  return bt_journal_session_store(session->journal, &(bt_session_write){session->key, session->revision, head,
                                                                        session->facts, session->links});
}

bt_status bt_session_change(bt_session *session, bt_session_changer *change, void *context) {
  for (int tries = 1;; tries++) {
    BT_TRY(bt_session_read(session));
    BT_TRY(change(session, context));
    bt_status status = store(session);
    if (!bt_failed(status) || status.error->kind != BT_CONFLICT || tries == MAX_TRIES) return status;
    bt_status_free(status);
  }
}

/* ---- Facts ---- */

bt_fact_name bt_fact_about(const char *prefix, bt_span subject) {
  bt_fact_name name;
  char digest[BT_DIGEST_SIZE];
  bt_digest(subject, digest);
  snprintf(name.text, sizeof name.text, "%s%.*s", prefix, FACT_DIGITS, digest);
  return name;
}

bt_fact_name bt_fact_numbered(const char *prefix, int64_t number) {
  bt_fact_name name;
  snprintf(name.text, sizeof name.text, "%s%012lld", prefix, (long long)number);
  return name;
}

bt_status bt_session_fact(bt_session *session, bt_fact_name name, json_t **out) {
  *out = json_incref(json_object_get(session->facts, name.text));
  return *out || !session->stored ? BT_OK : bt_journal_fact(session->journal, session->key, name.text, out);
}

bt_status bt_session_knows(bt_session *session, bt_fact_name name, bool *out) {
  json_auto_t *fact = NULL;
  BT_TRY(bt_session_fact(session, name, &fact));
  *out = fact != NULL;
  return BT_OK;
}

bt_status bt_session_note(bt_session *session, bt_fact_name name) {
  return bt_json_set(session->facts, name.text, json_true());
}

bt_status bt_session_set_fact(bt_session *session, bt_fact_name name, const bt_record_field *shape,
                              const void *record) {
  json_t *fact;
  BT_TRY(bt_record_show(shape, record, &fact));
  return bt_json_set(session->facts, name.text, fact);
}

bt_status bt_session_call_numbered(bt_session *session, int64_t number, json_t **held, bt_session_call *out) {
  *out = (bt_session_call){0};
  BT_TRY(bt_session_fact(session, bt_fact_numbered(BT_FACT_CALL, number), held));
  return bt_session_decode(bt_session_call_shape, *held, out);
}

bt_status bt_session_put(json_t *list, size_t index, const bt_record_field *shape, const void *record) {
  json_t *encoded;
  BT_TRY(bt_record_show(shape, record, &encoded));
  if (index == json_array_size(list)) return bt_json_append(list, encoded);
  return json_array_set_new(list, index, encoded) ? bt_out_of_memory() : BT_OK;
}
