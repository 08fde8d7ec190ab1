#include "runtime/guard/judging.h"
#include "policy/recognition.h"
#include "runtime/guard/granting.h"
#include "runtime/guard/guarded_run.h"
#include "runtime/guard/settling.h"
#include "runtime/guard/showing.h"
#include "runtime/guard/tools.h"
#include "runtime/intake.h"
#include "runtime/run.h"
#include "runtime/trace/span.h"

#define MAX_LOOKED_UP 1000 /* strings in one call's arguments that may be recognised */
#define UNKNOWN_TASK "(the call of a guarded agent)"

typedef struct {
  bt_session *session;
  const json_t *written, *args;
  json_t *definition;
  bt_tool *tool;
  char digest[BT_DIGEST_SIZE], run[BT_ID_SIZE];
  json_t *recognised;
  bt_toolbox box; /* opened only for a call that would ask, when there is a planner */
  json_t *warning;

  /* Its reservation. */
  bt_held_call held;
  json_t *grants, *proposes, *context;
} judgement;

static void judgement_clear(judgement *work) {
  json_t *held[] = {work->definition, work->recognised, work->warning,
                    work->grants,     work->proposes,   work->context};
  for (size_t i = 0; i < BT_COUNT(held); i++) json_decref(held[i]);
  bt_tool_free(work->tool);
  bt_toolbox_clear(&work->box);
}

/* ---- Its tool and its arguments ---- */

static bt_status define_tool(judgement *work) {
  const bt_config *config = &work->session->pass.engine->config;
  json_t *name = json_object_get(work->written, "tool");
  json_auto_t *given = NULL;
  for (bt_walk tool = {.of = json_object_get(work->session->arguments, "tools")};
       !given && bt_walk_next(&tool);)
    if (json_equal(json_object_get(tool.value, "name"), name)) given = json_incref(tool.value);
  if (!given) BT_TRY(bt_json_made(json_pack("{s:O}", "name", name), &given));
  BT_TRY(bt_guarded_tool_define(config, given, work->args, &work->definition));
  return bt_guarded_tool_new(config, work->definition, BT_TOOL_FOR_CALLS, &work->tool);
}

static bt_status look_up(judgement *work, const json_t *value, size_t *count) {
  bt_span text = bt_json_span(value);
  bool known = false;
  if (json_is_string(value) && text.length <= BT_MAX_RECOGNISED_BYTES && ++*count <= MAX_LOOKED_UP)
    BT_TRY(bt_session_knows(work->session, bt_fact_about(BT_FACT_RECOGNISED, text), &known));
  if (known && json_object_setn_new_nocheck(work->recognised, text.bytes, text.length, json_true()))
    return bt_out_of_memory();
  for (bt_walk part = {.of = value}; bt_walk_next(&part);) BT_TRY(look_up(work, part.value, count));
  return BT_OK;
}

/* ---- Its grant ---- */

typedef struct {
  bt_mandate mandate;
  bt_mandated_call call;
} trial;

static void trial_clear(trial *made) {
  bt_mandated_call_clear(&made->call);
  bt_mandate_clear(&made->mandate);
}

/* Labels the call as if the grant were in force. `record` may be NULL, for no grant. */
static bt_status try_grant(const judgement *work, const json_t *record, trial *out) {
  const bt_session *session = work->session;
  const bt_contract *contract = &work->tool->contract;
  out->mandate = (bt_mandate){.labels = session->pass.labels,
                              .context = session->context,
                              .recognised = json_incref(work->recognised)};
  if (record) {
    json_auto_t *none = json_array();
    bt_session_grant grant = {0};
    BT_TRY(bt_session_decode(bt_session_grant_shape, record, &grant));
    if (!grant.sources) grant.sources = none;
    if (strcmp(grant.tool, contract->name) == 0) BT_TRY(bt_mandate_adopt(&out->mandate, contract, &grant));
  }
  return bt_mandate_prepare(&out->mandate, contract, true, work->args, session->context, &out->call);
}

/* The first of `grants` that covers the call, borrowed; or NULL. */
static bt_status find_cover(const judgement *work, const json_t *grants, json_t **out) {
  *out = NULL;
  for (bt_walk grant = {.of = grants}; !*out && bt_walk_next(&grant);) {
    BT_AUTO(trial_clear) trial tried = {0};
    BT_TRY(try_grant(work, grant.value, &tried));
    if (tried.call.cover.grant) *out = grant.value;
  }
  return BT_OK;
}

static bt_status would_ask_ungranted(const judgement *work, bool *out) {
  BT_AUTO(trial_clear) trial tried = {0};
  BT_TRY(try_grant(work, NULL, &tried));
  bt_tool_request request = {.tool = work->tool,
                             .args = &tried.call.args,
                             .control = work->session->context,
                             .agent.asks = tried.call.uncovered};
  BT_AUTO(bt_call_clear) bt_tool_call call = {.pass = &work->session->pass, .request = &request};
  bt_status mistake = BT_OK;
  *out = false;
  BT_TRY(bt_call_conform(&call, &mistake));
  if (!bt_succeeded(mistake)) return BT_OK;
  bt_pass_note_read(call.pass, request.control);
  BT_TRY(bt_call_prepare(&call));
  BT_TRY(bt_call_judge(&call));
  *out = call.verdict.kind == BT_ASK;
  return BT_OK;
}

/* The planner is paid for only when a call would otherwise ask. */
static bt_status seek_grants(judgement *work) {
  bt_session *session = work->session;
  json_auto_t *in_force = json_array();
  json_t *cover;
  bool asks = false;
  BT_TRY(bt_session_grants_in_force(session, &work->tool->contract, in_force));
  BT_TRY(find_cover(work, in_force, &cover));
  if (!cover) BT_TRY(would_ask_ungranted(work, &asks));
  if (!asks) return BT_OK;
  BT_TRY(bt_toolbox_open(session, work->definition, &work->box));
  return bt_session_plan_grants(session, &work->box, &work->warning);
}

/* Sets the grants that the run is given: the one that covers the call, or else all the wide ones that are
 * still to be proposed, if one of those would. */
static bt_status choose_grants(judgement *work) {
  json_auto_t *in_force = json_array(), *wide = json_array();
  json_t *cover;
  BT_TRY(bt_session_grants_in_force(work->session, &work->tool->contract, in_force));
  BT_TRY(find_cover(work, in_force, &cover));
  if (cover) {
    BT_TRY(bt_json_append(work->grants, json_incref(cover)));
  } else {
    BT_TRY(bt_session_grants_to_propose(work->session, &work->box, wide));
    BT_TRY(find_cover(work, wide, &cover));
    for (bt_walk grant = {.of = cover ? wide : NULL}; bt_walk_next(&grant);) {
      BT_TRY(bt_json_append(work->grants, json_incref(grant.value)));
      BT_TRY(bt_json_append(work->proposes, json_incref(json_object_get(grant.value, "key"))));
    }
  }
  work->held.grant = bt_json_get_text(cover, "key");
  return BT_OK;
}

/* ---- Its reservation ---- */

/* It counts as made from now on, so that a budget holds for calls that are judged side by side. */
static bt_status note_call(judgement *work) {
  bt_session *session = work->session;
  json_auto_t *labels = json_object(), *definition = json_copy(work->definition);
  for (bt_walk argument = {.of = work->args}; bt_walk_next(&argument);)
    BT_TRY(bt_json_set(labels, argument.key.bytes, json_incref(work->context)));
  json_object_del(definition, "description");
  json_object_del(definition, "parameters");
  bt_session_call call = {.tool = work->tool->contract.name,
                          .args = work->args,
                          .labels = labels,
                          .verdict = BT_ASK,
                          .ran = true,
                          .definition = definition};
  return bt_session_set_fact(session, bt_fact_numbered(BT_FACT_CALL, work->held.number),
                             bt_session_call_shape, &call);
}

static bt_status reserve(bt_session *session, void *context) {
  judgement *work = context;
  json_array_clear(work->grants);
  json_array_clear(work->proposes);
  json_decref(bt_steal(&work->context));
  BT_TRY(bt_label_to_json(session->pass.labels, session->context, NULL, &work->context));
  work->held.number = ++session->calls;
  BT_TRY(choose_grants(work));
  if (work->held.grant) BT_TRY(bt_session_count_use(session, work->held.grant, 1));
  BT_TRY(bt_session_mark_grants(session, work->proposes, true, NULL));
  return note_call(work);
}

static bt_status make_job(const judgement *work, bt_job *out) {
  const bt_session *session = work->session;
  bt_guarded_call call = {.session = session->key,
                          .number = work->held.number,
                          .tool = work->tool->contract.name,
                          .args = work->args,
                          .context = work->context,
                          .recognised = work->recognised,
                          .grants = work->grants};
  json_auto_t *tools = json_array_size(work->proposes) ? json_incref(work->box.definitions)
                                                       : json_pack("[O]", work->definition);
  const char *task = json_string_length(session->task) ? json_string_value(session->task) : UNKNOWN_TASK;
  json_auto_t *given =
      json_pack("{s:s,s:s*,s:O,s:O*,s:{s:s*,s:s}}", "request", task, "user", session->job.user,
                "client_tools", tools, "tools", json_object_get(session->arguments, "only"), "tag", "token",
                session->token, "session", session->name);
  json_t *guard;
  if (!given) return bt_out_of_memory();
  const char *traceparent = bt_json_get_text(session->arguments, "traceparent");
  if (bt_trace_place_read(traceparent).present)
    BT_TRY(bt_json_set(given, "traceparent", json_string(traceparent)));
  BT_AUTO(bt_job_clear) bt_job plain = {0};
  BT_TRY(bt_job_make(session->pass.engine, given, &plain));
  BT_TRY(bt_record_show(bt_guarded_call_shape, &call, &guard));
  BT_TRY(bt_json_set(plain.stored, "guard", guard));
  return bt_job_decode(plain.stored, out);
}

static bt_status judge_anew(judgement *work, json_t **out) {
  bt_session *session = work->session;
  BT_TRY(bt_json_made(json_object(), &work->recognised));
  BT_TRY(bt_json_made(json_array(), &work->grants));
  BT_TRY(bt_json_made(json_array(), &work->proposes));
  BT_TRY(look_up(work, work->args, &(size_t){0}));
  if (session->pass.engine->planner) BT_TRY(seek_grants(work));
  BT_TRY(bt_random_hex(work->run, sizeof work->run));
  work->held = (bt_held_call){.id = bt_json_get_text(work->written, "id"),
                              .digest = work->digest,
                              .run = work->run,
                              .proposes = work->proposes,
                              .written = work->written};
  BT_TRY(bt_session_change(session, reserve, work));
  BT_AUTO(bt_job_clear) bt_job job = {0};
  json_auto_t *report = NULL;
  BT_TRY(make_job(work, &job));
  BT_TRY(bt_run_job(session->pass.engine, work->run, &job, &report));
  BT_TRY(bt_session_settle_new(session, &work->held, report, out));
  return work->warning ? bt_json_set(*out, "warning", json_incref(work->warning)) : BT_OK;
}

/* ---- A call that has been put to a person before ---- */

static bt_status judge_repeat(judgement *work, json_t **out) {
  bt_session *session = work->session;
  const char *id = bt_json_get_text(work->written, "id");
  for (bt_walk each = {.of = session->held}; bt_walk_next(&each);) {
    bt_held_call held = {0};
    BT_TRY(bt_session_decode(bt_held_call_shape, each.value, &held));
    if (strcmp(held.digest, work->digest) == 0) return bt_session_settle_held(session, held.number, id, out);
  }
  return BT_OK;
}

bt_status bt_session_judge(bt_session *session, const json_t *call, json_t **out) {
  static const bt_key keys[] = {{"id", BT_IS_TEXT | BT_IS_REQUIRED},
                                {"tool", BT_IS_TEXT | BT_IS_REQUIRED},
                                {"args", BT_IS_ANYTHING},
                                {0}};
  BT_AUTO(judgement_clear)
  judgement work = {.session = session, .written = call, .args = json_object_get(call, "args")};
  BT_AUTO_FREE char *sorted = NULL;
  *out = NULL;
  BT_TRY(bt_within(bt_json_check_keys(call, keys, BT_USAGE), "a call"));
  if (!json_is_object(work.args))
    return bt_verdict_of_failure(bt_fail(BT_USAGE, "its arguments are not a JSON object"), out);
  bt_status status = define_tool(&work);
  if (bt_failed(status)) return bt_verdict_of_failure(status, out);
  BT_TRY(bt_json_text(work.args, BT_JSON_SORTED, &sorted));
  BT_TRY(bt_request_digest(json_pack("[s,s]", work.tool->contract.name, sorted), work.digest));
  BT_TRY(bt_session_read(session));
  BT_TRY(judge_repeat(&work, out));
  if (*out) return BT_OK;
  return judge_anew(&work, out);
}
