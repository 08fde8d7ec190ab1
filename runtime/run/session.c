#include "runtime/run/session.h"
#include "runtime/run/secrets.h"
#include "tools/mcp/mcp.h"

void bt_response_clear(bt_response *response) {
  bt_labelled_free(&response->value);
  bt_status_free(response->failure);
  *response = (bt_response){0};
}

/* A warning may quote a server's log, and is stored with the report. */
static bt_status check_servers(bt_session *session, json_t *withheld) {
  json_auto_t *said = bt_steal(&session->warnings);
  bt_status status = bt_mcp_refresh(&session->engine->config.registry, session->user, session->secrets,
                                    session->deadline, said, withheld);
  session->warnings = bt_redacted(said, session->secrets);
  return bt_failed(status) || session->warnings ? status : bt_out_of_memory();
}

bt_status bt_session_open(bt_session *session, const json_t *events) {
  const bt_limits *limits = &session->engine->config.limits;
  session->user = bt_job_user(session->engine, session->job);
  session->heap.limit = (size_t)limits->memory;
  session->steps_left = (uint64_t)limits->steps;
  session->deadline =
      bt_deadline_within((bt_deadline){.cancelled = session->cancelled}, (int64_t)(limits->seconds * 1000));
  session->output.ceiling = session->heap.limit < BT_MAX_OUTPUT ? session->heap.limit + 1 : BT_MAX_OUTPUT;
  json_t **lists[] = {&session->calls,    &session->earlier, &session->familiar,
                      &session->suspects, &session->spent,   &session->changes};
  for (size_t i = 0; i < BT_COUNT(lists); i++) BT_TRY(bt_json_made(json_array(), lists[i]));
  BT_TRY(bt_json_made(json_object(), &session->effects));
  BT_TRY(bt_json_made(json_object(), &session->memos));
  BT_TRY(bt_json_made(json_copy(session->engine->config.registry.warnings), &session->warnings));
  BT_TRY(bt_history_load(events, &session->history));
  if (!bt_succeeded(bt_labels_new(&session->heap, &session->labels)))
    return bt_fail(BT_LIMIT, "the memory limit is too small for any plan");
  bool will_plan = session->lease && json_object_get(session->job, "request") && json_array_size(events) == 0;
  json_auto_t *withheld = NULL;
  BT_TRY(bt_json_made(json_array(), &withheld));
  if ((will_plan || session->shows_tools) && !json_object_get(session->job, "client_tools"))
    BT_TRY(check_servers(session, withheld));
  return bt_view_open(session->engine, session->job, withheld, session->labels, &session->view);
}

void bt_session_clear(bt_session *session) {
  json_t *held[] = {session->plan,  session->calls,   session->earlier,  session->warnings, session->effects,
                    session->spent, session->memos,   session->suspects, session->familiar, session->known,
                    session->batch, session->pending, session->changes};
  for (size_t i = 0; i < BT_COUNT(held); i++) json_decref(held[i]);
  for (int layer = 0; layer < BT_LAYER_COUNT; layer++) bt_script_free(session->scripts[layer]);
  bt_labelled_free(&session->result);
  bt_buffer_free(&session->output);
  bt_history_clear(&session->history);
  bt_view_clear(&session->view);
  bt_labels_free(session->labels);
}

bt_status bt_session_script(bt_session *session, int layer, bt_script **out) {
  if (!session->scripts[layer])
    BT_TRY(bt_config_script(&session->engine->config, layer, &session->scripts[layer]));
  *out = session->scripts[layer];
  return BT_OK;
}

bt_status bt_session_evaluate(bt_session *session, const json_t *function, json_t *arguments, uint64_t steps,
                              json_t **out) {
  json_auto_t *held = arguments;
  bt_script *script;
  if (!held) return bt_out_of_memory();
  if (json_object_get(function, "host")) return bt_host_evaluate(session->engine, function, held, out);
  BT_TRY(bt_session_script(session, BT_LAYER_PROJECT, &script));
  return bt_script_call(script, function, held,
                        (bt_script_budget){steps, session->heap.limit, session->deadline}, out);
}

bt_status bt_session_record(bt_session *session, const char *kind, json_t *body, bt_write how) {
  json_auto_t *held = body;
  return held ? bt_journal_append(session->lease, kind, held, how) : bt_out_of_memory();
}

bt_status bt_session_pause(void) { return bt_fail(BT_CANCELLED, "the run is paused"); }

bool bt_session_is_paused(const bt_session *session) {
  return session->batch || session->pending || session->needs_secrets;
}

void bt_session_note_read(bt_session *session, bt_label label) {
  session->seen = bt_label_join(session->labels, session->seen, label);
  session->seen_lately = bt_label_join(session->labels, session->seen_lately, label);
}

json_t *bt_session_label(const bt_session *session, bt_label label) {
  json_t *json;
  return bt_succeeded(bt_label_to_json(session->labels, label, session->user, &json)) ? json : NULL;
}

json_t *bt_session_argument_labels(const bt_session *session, const bt_gate_call *call) {
  json_auto_t *labels = json_object();
  for (bt_walk argument = {.of = call->args->json}; bt_walk_next(&argument);)
    if (json_object_set_new_nocheck(labels, argument.key.bytes,
                                    bt_session_label(session, bt_gate_argument_label(call, &argument))))
      return NULL;
  return bt_steal(&labels);
}
