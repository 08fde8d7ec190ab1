/* The one place where a tool is run.
 *
 * Invariants: nothing runs without the gate's leave; nothing with an effect runs while looking ahead; and the
 * intent to have an effect is durable before the effect starts. */
#include "policy/briefing.h"
#include "runtime/run/call.h"
#include "runtime/run/secrets.h"
#include "tools/command.h"

/* What one invocation has read from kept places. */
typedef struct {
  bt_tool_call *call;
  bt_label kept;
} invocation;

/* ---- Services for the tool ---- */

static bt_status evaluate(void *context, const json_t *function, const json_t *arguments, json_t **out) {
  bt_session *session = ((invocation *)context)->call->session;
  uint64_t steps = (uint64_t)session->engine->config.limits.steps, least = 10 * (uint64_t)BT_RULE_STEPS;
  return bt_session_evaluate(session, function, bt_json_share(arguments), steps > least ? steps : least, out);
}

static bt_status place_read(void *context, bt_place place) {
  invocation *running = context;
  bt_session *session = running->call->session;
  json_auto_t *kept = NULL;
  BT_TRY(bt_journal_labels(session->journal, place.shared ? NULL : bt_job_owner(session->job), place.name,
                           place.prefix, &kept));
  for (bt_walk label = {.of = kept}; bt_walk_next(&label);)
    running->kept = bt_label_join(session->labels, running->kept,
                                  bt_label_from_json(session->labels, label.value, "a store"));
  return BT_OK;
}

static bt_status check_may_write(const bt_session *session) {
  return session->mode == BT_LIVE ? BT_OK
                                  : bt_fail(BT_STATE, "a tool that was declared a read tried to write");
}

/* A place may join up what is written to it, so an outsider who has chosen twice could be spelling out text.
 */
static bt_status distrust_second_choice(bt_tool_call *call, bt_place place, bt_label *label) {
  if (bt_label_trust(*label) != BT_CHOSEN) return BT_OK;
  invocation before = {call, BT_LITERAL};
  BT_TRY(place_read(&before, (bt_place){.name = place.name, .shared = place.shared}));
  if (bt_label_trust(before.kept) != BT_TRUSTED) *label |= BT_UNTRUSTED;
  return BT_OK;
}

static bt_status keep_label(invocation *running, bt_place place, bt_write how) {
  const bt_tool_call *call = running->call;
  bt_session *session = call->session;
  bt_labels *labels = session->labels;
  BT_TRY(check_may_write(session));
  bt_label label =
      bt_label_select(labels, bt_marks_whole(labels, &call->gate.args->marks), call->gate.control);
  for (bt_walk argument = {.of = call->gate.args->json}; bt_walk_next(&argument);) /* for `discloses` */
    label = bt_label_join(labels, label, bt_gate_argument_label(&call->gate, &argument));
  label = bt_label_join(labels, label, running->kept);
  if (place.own)
    label = bt_label_join(labels, label, bt_contract_label_unknown(call->gate.contract, labels, 0));
  const json_t *memo = json_object_get(session->memos, call->gate.contract->name);
  if (memo)
    label = bt_label_join(labels, label, (bt_label)json_integer_value(json_object_get(memo, "label")));
  json_auto_t *json = NULL;
  BT_TRY(distrust_second_choice(running->call, place, &label));
  BT_TRY(bt_labels_check(labels));
  BT_TRY(bt_label_to_json(labels, label, NULL, &json));
  return bt_journal_label_add(session->lease, place.shared ? NULL : bt_job_owner(session->job), place.name,
                              json, how);
}

static bt_status place_write(void *context, bt_place place) {
  return keep_label(context, place, BT_WRITE_DURABLE);
}

static bt_status note_set(void *context, const char *name, const json_t *value) {
  bt_session *session = ((invocation *)context)->call->session;
  BT_TRY(check_may_write(session));
  return bt_journal_note_set(session->lease, bt_job_owner(session->job), name, value);
}

static bt_status note_get(void *context, const char *name, json_t **out) {
  bt_session *session = ((invocation *)context)->call->session;
  return bt_journal_note_get(session->journal, bt_job_owner(session->job), name, out);
}

static bt_status note_list(void *context, json_t **out) {
  bt_session *session = ((invocation *)context)->call->session;
  return bt_journal_note_list(session->journal, bt_job_owner(session->job), out);
}

static bt_status confirm(void *context) {
  return bt_deadline_check(((invocation *)context)->call->session->deadline);
}

/* The place that the tool's `store` names for these arguments, borrowed from *held. Its name is NULL for
 * none. */
static bt_status find_store(bt_tool_call *call, json_t **held, bt_place *out) {
  const json_t *store = json_object_get(call->request->tool->spec, "store");
  *out = (bt_place){0};
  if (bt_json_is_function(store)) {
    BT_TRY(bt_within(
        bt_session_evaluate(call->session, store, json_pack("[O]", call->args), BT_RULE_STEPS, held),
        "its store function"));
    store = *held;
    if (json_is_integer(store)) {
      json_auto_t *number = bt_steal(held);
      BT_TRY(bt_json_made(json_sprintf("%lld", json_integer_value(number)), held));
      store = *held;
    }
  } else if (!json_is_string(store)) {
    return BT_OK;
  }
  out->name = json_is_object(store) ? bt_json_get_text(store, "name") : json_string_value(store);
  out->shared = bt_json_get_flag(store, "shared");
  out->prefix = bt_json_get_flag(store, "prefix");
  return out->name ? BT_OK : bt_fail(BT_TOOL, "its store function must give the place's name");
}

/* ---- The outcome ---- */

/* Takes `failure`. */
static bt_status set_outcome(bt_tool_call *call, bt_status failure, const bt_tool_outcome *given,
                             bt_label kept) {
  const bt_session *session = call->session;
  const bt_type *returns = call->gate.contract->returns;
  json_auto_t *value = returns ? NULL : json_incref(given->value ? given->value : json_null()), *error = NULL,
              *kept_json = NULL;
  if (!bt_failed(failure) && returns)
    failure = bt_as_kind(bt_within(bt_type_conform(returns, given->value, BT_EXTRAS_DROPPED, &value),
                                   "its result is not of the declared type"),
                         BT_TOOL);
  if (bt_failed(failure)) {
    const char *message = failure.error->message;
    error = json_pack("{s:s,s:o}", "kind", bt_kind_name(failure.error->kind), "message",
                      bt_text_redacted(bt_span_of(message), session->secrets));
    bt_status_free(failure);
    if (!error) return bt_out_of_memory();
  }
  if (kept != BT_LITERAL) BT_TRY(bt_label_to_json(session->labels, kept, NULL, &kept_json));
  return bt_json_made(json_pack("{s:o,s:O*,s:o*,s:o*,s:s*}", error ? "error" : "value",
                                error ? json_incref(error) : bt_redacted(value, session->secrets), "kept",
                                kept_json, "memo", bt_redacted(given->memo, session->secrets), "follow_up",
                                error ? NULL : bt_redacted(given->follow_up, session->secrets), "isolation",
                                given->isolation),
                      &call->outcome);
}

/* ---- The journal ---- */

static bt_status record_call(bt_tool_call *call, bt_write how) {
  json_t *origins;
  BT_TRY(bt_briefing_origins(call->session->labels, bt_gate_call_label(&call->gate), &origins));
  json_t *body = json_pack("{s:s,s:O,s:s,s:o,s:O*,s:o*}", "digest", call->digest, "record", call->record,
                           "key", call->key, "origins", origins, "shown_as", call->shown_as, "again",
                           call->replaces ? json_true() : NULL);
  return bt_session_record(call->session, "call", body, how);
}

static bt_status record_outcome(bt_tool_call *call) {
  return bt_session_record(call->session, "outcome", json_incref(call->outcome), BT_WRITE_KEPT);
}

bt_status bt_call_record_unrun(bt_tool_call *call) {
  BT_TRY(record_call(call, BT_WRITE_BUFFERED));
  return call->outcome ? record_outcome(call) : BT_OK;
}

/* ---- A client's tool ---- */

static bt_status pause_for_client(bt_tool_call *call) {
  bt_session *session = call->session;
  BT_TRY(bt_json_made(json_pack("{s:s?,s:O,s:s}", "tool", bt_client_tool_name(call->request->tool), "args",
                                call->args, "key", call->key),
                      &session->pending));
  return bt_session_pause();
}

bt_status bt_call_await_client(bt_tool_call *call) {
  const json_t *supplied = call->session->supplied, *result = json_object_get(supplied, "result");
  if (!bt_span_is(bt_json_span(json_object_get(supplied, "key")), call->key)) return pause_for_client(call);
  json_auto_t *store = NULL, *value = json_is_string(result) ? NULL : bt_json_share(result);
  invocation running = {call, BT_LITERAL};
  bt_place place;
  bt_status failure = find_store(call, &store, &place);
  if (!bt_failed(failure) && place.name) BT_TRY(place_read(&running, place));
  if (!bt_failed(failure) && json_is_string(json_object_get(supplied, "failure")))
    failure = bt_fail(BT_TOOL, "%s", json_string_value(json_object_get(supplied, "failure")));
  if (!bt_failed(failure) && json_is_string(result))
    failure = bt_tool_result_from_text(call->gate.contract, bt_json_span(result), &value);
  /* A client sends all results as text, so where no type is declared, text that is not JSON is just text. */
  if (bt_failed(failure) && json_is_string(result) && !call->gate.contract->returns &&
      !json_object_get(supplied, "failure") && (place.name || !call->gate.contract->stores)) {
    bt_status_free((bt_status){bt_steal(&failure.error)});
    value = bt_json_share(result);
  }
  BT_TRY(set_outcome(call, failure, &(bt_tool_outcome){.value = value}, running.kept));
  return record_outcome(call);
}

/* ---- Running it ---- */

static bt_status invoke(invocation *running, bool approved, bt_tool_outcome *out) {
  const bt_tool_call *call = running->call;
  bt_session *session = call->session;
  const bt_tool *tool = call->request->tool;
  bt_call given = {
      .args = call->args,
      .trust = bt_label_trust(bt_marks_whole(session->labels, &call->gate.args->marks)),
      .approved = approved,
      .run = session->id,
      .user = session->user,
      .key = call->key,
      .isolation = call->findings.isolation,
      .secrets = session->secrets,
      .memo = json_object_get(json_object_get(session->memos, tool->contract.name), "memo"),
      .deadline = session->deadline,
      .services = {running, evaluate, place_read, place_write, note_set, note_get, note_list, confirm},
  };
  return tool->kind->invoke(tool, &given, out);
}

static void tool_outcome_clear(bt_tool_outcome *outcome) {
  json_decref(outcome->value);
  json_decref(outcome->memo);
  json_decref(outcome->warnings);
  json_decref(outcome->follow_up);
}

bt_status bt_dispatch(bt_tool_call *call, bt_verdict verdict, bt_consent consent) {
  bt_session *session = call->session;
  bool approved = verdict.kind == BT_ASK && consent == BT_ACCEPTED, live = session->mode == BT_LIVE,
       effect = bt_call_has_effect(call);
  if (verdict.kind != BT_ALLOW && !approved)
    return bt_fail(BT_REJECTED, "the gate did not allow %s", call->gate.contract->name);
  if (!live && (effect || session->mode != BT_LOOKING_AHEAD)) return bt_session_pause();

  json_auto_t *store = NULL;
  bt_place place;
  invocation running = {call, BT_LITERAL};
  BT_AUTO(tool_outcome_clear) bt_tool_outcome given = {0};
  bt_status failure = find_store(call, &store, &place);
  if (bt_failed(failure)) {
    BT_TRY(set_outcome(call, failure, &given, BT_LITERAL));
    return live ? bt_call_record_unrun(call) : BT_OK;
  }
  if (place.name && effect) BT_TRY(keep_label(&running, place, BT_WRITE_KEPT));
  BT_TRY(bt_json_set(call->record, "ran", json_true()));
  bt_status recorded = live
                           ? record_call(call, effect ? BT_WRITE_DURABLE : BT_WRITE_BUFFERED)
                           : bt_session_record(session, "peek", json_incref(call->record), BT_WRITE_BUFFERED);
  if (bt_failed(recorded)) json_object_set_new(call->record, "ran", json_false());
  BT_TRY(recorded);

  failure = invoke(&running, approved, &given);
  if (given.later) {
    BT_TRY(failure);
    if (!live) return bt_session_pause();
    BT_TRY(bt_session_record(session, "pending", json_object(), BT_WRITE_KEPT));
    return pause_for_client(call);
  }
  /* A fault of the journal's is no outcome: every replay would meet it again. */
  if (bt_failed(failure) && (failure.error->kind == BT_STATE || failure.error->kind == BT_CONFLICT))
    return failure;
  bt_status labelled = place.name ? place_read(&running, place) : BT_OK;
  if (bt_failed(labelled)) bt_status_free(failure);
  BT_TRY(labelled);
  BT_TRY(set_outcome(call, failure, &given, running.kept));
  return live ? record_outcome(call) : BT_OK;
}
