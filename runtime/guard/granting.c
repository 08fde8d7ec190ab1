#include "runtime/guard/granting.h"
#include "planner/grants.h"
#include "runtime/config/grants.h"
#include "runtime/guard/guarded_run.h"
#include "runtime/record/approval.h"

#define PLANNER_MS 40000 /* an agent, or a hook with a time limit of its own, is waiting */

/* ---- Which of them a call may use ---- */

static int64_t uses_of(const bt_session *session, const char *key) {
  return json_integer_value(json_object_get(session->uses, key));
}

bt_status bt_session_count_use(bt_session *session, const char *key, int change) {
  return bt_json_set(session->uses, key, json_integer(uses_of(session, key) + change));
}

typedef enum { USELESS, IN_FORCE, TO_PROPOSE } standing;

static bt_status weigh(bt_session *session, const bt_contract *contract, const bt_session_grant *grant,
                       standing *out) {
  BT_AUTO(bt_mandate_clear) bt_mandate mandate = {.labels = session->pass.labels};
  *out = USELESS;
  BT_TRY(bt_mandate_adopt(&mandate, contract, grant));
  if (uses_of(session, grant->key) >= mandate.grants[0].grant.times) return BT_OK;
  if (bt_held_grant_is_in_force(&mandate.grants[0]))
    *out = IN_FORCE;
  else if (!grant->proposed)
    *out = TO_PROPOSE;
  return BT_OK;
}

/* A grant that no longer fits its tool, whose schema has changed, is of no use. */
static bt_status gather(bt_session *session, const bt_contract *contract, standing wanted, json_t *out) {
  for (bt_walk each = {.of = session->grants}; bt_walk_next(&each);) {
    bt_session_grant grant = {0};
    standing found;
    BT_TRY(bt_session_decode(bt_session_grant_shape, each.value, &grant));
    if (strcmp(grant.tool, contract->name) == 0 && bt_succeeded(weigh(session, contract, &grant, &found)) &&
        found == wanted)
      BT_TRY(bt_json_append(out, json_incref(each.value)));
  }
  return BT_OK;
}

/* The configuration's author has approved whatever the agent has read, but for the data of strict tools. */
static bt_status approved_sources(const bt_session *session, json_t **out) {
  const bt_labels *labels = session->pass.labels;
  BT_TRY(bt_json_made(json_array(), out));
  for (size_t i = 0; i < bt_label_origin_count(labels, session->context); i++) {
    const char *source = bt_label_origin(labels, session->context, i).source;
    if (!bt_json_has_text(session->pass.engine->config.strict, source))
      BT_TRY(bt_json_append(*out, json_string(source)));
  }
  return BT_OK;
}

static bt_status add_configured(bt_session *session, const bt_contract *contract, const json_t *written,
                                json_t *out) {
  json_auto_t *terms = NULL, *sources = NULL;
  BT_AUTO_FREE char *text = NULL;
  bt_session_grant grant = {.proposed = true};
  standing found;
  BT_TRY(bt_grant_take_apart(written, &grant.tool, &terms));
  BT_TRY(bt_json_text(written, BT_JSON_SORTED, &text));
  BT_TRY(approved_sources(session, &sources));
  bt_fact_name key =
      bt_fact_about("", bt_span_of(text)); /* so its count outlasts edits to the rest of the file */
  grant.key = key.text;
  grant.terms = terms;
  grant.sources = sources;
  BT_TRY(bt_as_kind(bt_within(weigh(session, contract, &grant, &found), "grants"), BT_CONFIG));
  return found == IN_FORCE ? bt_session_put(out, json_array_size(out), bt_session_grant_shape, &grant)
                           : BT_OK;
}

bt_status bt_session_grants_in_force(bt_session *session, const bt_contract *contract, json_t *out) {
  BT_TRY(gather(session, contract, IN_FORCE, out));
  for (bt_walk written = {.of = session->pass.engine->config.grants}; bt_walk_next(&written);)
    if (strcmp(bt_json_get_text(written.value, "tool"), contract->name) == 0)
      BT_TRY(add_configured(session, contract, written.value, out));
  return BT_OK;
}

bt_status bt_session_grants_to_propose(bt_session *session, const bt_toolbox *box, json_t *out) {
  for (size_t i = 0; i < box->count; i++) BT_TRY(gather(session, &box->tools[i]->contract, TO_PROPOSE, out));
  return BT_OK;
}

/* ---- Changing them ---- */

bt_status bt_session_mark_grants(bt_session *session, const json_t *keys, bool proposed,
                                 const json_t *sources) {
  for (bt_walk each = {.of = session->grants}; json_array_size(keys) && bt_walk_next(&each);) {
    bt_session_grant grant = {0};
    BT_TRY(bt_session_decode(bt_session_grant_shape, each.value, &grant));
    if (!bt_json_has_text(keys, grant.key)) continue;
    grant.proposed = proposed;
    grant.sources = sources;
    BT_TRY(bt_session_put(session->grants, each.index, bt_session_grant_shape, &grant));
  }
  return BT_OK;
}

/* The oldest makes way. */
bt_status bt_session_add_grant(bt_session *session, const json_t *grant) {
  if (json_array_size(session->grants) == BT_MAX_GRANTS) {
    json_object_del(session->uses,
                    bt_json_span(json_object_get(json_array_get(session->grants, 0), "key")).bytes);
    json_array_remove(session->grants, 0);
  }
  return bt_json_append(session->grants, bt_json_share(grant));
}

/* ---- The planner's ---- */

/* Messages that may quote an outsider are planned apart, so that they have no say in the others' grants. */
typedef struct {
  const bt_toolbox *box;
  bool doubted;
  json_t *earlier, *messages, *grants;
} planning;

static void planning_clear(planning *work) {
  json_decref(work->earlier);
  json_decref(work->messages);
  json_decref(work->grants);
}

static bt_status check_grant(void *context, const json_t *written) {
  const planning *work = context;
  const char *name;
  json_auto_t *terms = NULL;
  BT_AUTO(bt_grant_clear) bt_grant grant = {0};
  BT_TRY(bt_grant_take_apart(written, &name, &terms));
  const bt_tool *tool = bt_toolbox_find(work->box, name);
  if (!tool) return bt_fail(BT_USAGE, "there is no tool %.80s", name);
  return bt_grant_read(&tool->contract, &(bt_labelled){.json = terms}, NULL, &grant);
}

static bt_status find_messages(const bt_session *session, planning *work) {
  BT_TRY(bt_json_made(json_array(), &work->earlier));
  BT_TRY(bt_json_made(json_array(), &work->messages));
  for (bt_walk each = {.of = session->requests}; bt_walk_next(&each);) {
    bt_session_request request = {0};
    BT_TRY(bt_session_decode(bt_session_request_shape, each.value, &request));
    if (!request.planned && request.doubted == work->doubted)
      BT_TRY(bt_json_append(work->messages, bt_json_share(request.text)));
    else if (request.planned && (work->doubted || !request.doubted))
      BT_TRY(bt_json_append(work->earlier, bt_json_share(request.text)));
  }
  return BT_OK;
}

/* If another process has planned any of these messages meanwhile, its grants stand in place of ours. */
static bt_status keep_grants(bt_session *session, void *context) {
  const planning *work = context;
  BT_AUTO(planning_clear) planning now = {.doubted = work->doubted};
  BT_TRY(find_messages(session, &now));
  if (!json_equal(now.messages, work->messages)) return BT_OK;
  for (bt_walk each = {.of = session->requests}; bt_walk_next(&each);) {
    bt_session_request request = {0};
    BT_TRY(bt_session_decode(bt_session_request_shape, each.value, &request));
    request.planned |= request.doubted == work->doubted;
    BT_TRY(bt_session_put(session->requests, each.index, bt_session_request_shape, &request));
  }
  for (bt_walk written = {.of = work->grants}; bt_walk_next(&written);) {
    char key[BT_ID_SIZE];
    json_auto_t *terms = NULL, *record = NULL;
    bt_session_grant grant = {.key = key, .doubted = work->doubted};
    BT_TRY(bt_random_hex(key, sizeof key));
    BT_TRY(bt_grant_take_apart(written.value, &grant.tool, &terms));
    grant.terms = terms;
    BT_TRY(bt_record_show(bt_session_grant_shape, &grant, &record));
    BT_TRY(bt_session_add_grant(session, record));
  }
  return BT_OK;
}

static bt_status plan_some(bt_session *session, const bt_toolbox *box, bool doubted, bt_deadline deadline) {
  BT_AUTO(planning_clear) planning work = {box, doubted, NULL, NULL, NULL};
  BT_TRY(find_messages(session, &work));
  if (json_array_size(work.messages) == 0) return BT_OK;
  BT_AUTO_FREE bt_signature *signatures = calloc(box->count, sizeof *signatures);
  if (!signatures) return bt_out_of_memory();
  for (size_t i = 0; i < box->count; i++) signatures[i] = bt_signature_of(&box->tools[i]->contract);
  bt_grants_brief brief = {.tools = signatures,
                           .tool_count = box->count,
                           .earlier = work.earlier,
                           .messages = work.messages,
                           .user = session->pass.view.scope.user,
                           .deadline = deadline,
                           .check = check_grant,
                           .context = &work};
  BT_TRY(bt_planner_grants(session->pass.engine->planner, &brief, &work.grants));
  return bt_session_change(session, keep_grants, &work);
}

bt_status bt_session_plan_grants(bt_session *session, const bt_toolbox *box, json_t **warning) {
  bt_deadline deadline = bt_deadline_within((bt_deadline){0}, PLANNER_MS);
  bt_status status = plan_some(session, box, false, deadline);
  if (!bt_failed(status)) status = plan_some(session, box, true, deadline);
  if (!bt_failed(status) || status.error->kind == BT_STATE) return status;
  *warning = bt_json_format("the planner wrote no grants: %s", status.error->message);
  bt_status_free(status);
  return BT_OK;
}
