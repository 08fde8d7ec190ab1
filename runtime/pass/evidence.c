#include "runtime/pass/evidence.h"
#include "policy/briefing.h"
#include "policy/evidence.h"
#include "policy/groups.h"
#include "runtime/journal/sessions.h"
#include "runtime/record/session.h"
#include "taint/name.h"

#define MAX_KEPT_BYTES (1u << 20)
#define MAX_PEEKED_BYTES (16u << 20)     /* what is read while looking ahead is not in the journal */
#define SEARCH_BYTES ((size_t)256 << 20) /* compared for one batch: about a second */

void bt_pass_keep_source(bt_pass *pass, bt_made_call *made, json_t *result) {
  size_t room = bt_pass_has_stopped(pass) ? MAX_PEEKED_BYTES : MAX_KEPT_BYTES;
  made->gave_result = true;
  if (pass->source_bytes > room) return;
  pass->source_bytes += bt_json_weight_up_to(result, room);
  if (pass->source_bytes <= room) made->result = json_incref(result);
}

bt_status bt_call_record_outcome(const bt_tool_call *call) {
  bt_pass *pass = call->pass;
  bt_run_event event = {BT_EVENT_OUTCOME, .outcome = {call->id, call->outcome}};
  json_auto_t *recipients = NULL;
  if (bt_call_has_effect(call) && bt_outcome_ending(&call->outcome) == BT_ENDED_WELL)
    BT_TRY(bt_briefing_recipients(&call->gate, &recipients));
  if (json_array_size(recipients) == 0) return bt_pass_record(pass, &event, BT_WRITE_KEPT);
  BT_TRY(bt_pass_record(pass, &event, BT_WRITE_BUFFERED));
  return bt_journal_recipients_add(pass->holder->lease, bt_job_owner(pass->job), call->gate.contract->name,
                                   recipients);
}

bt_status bt_call_begin_evidence(const bt_tool_call *call, json_t *briefing) {
  const bt_pass *pass = call->pass;
  json_t *items = json_array();
  BT_TRY(bt_json_set(briefing, "evidence", items));
  if (!call->request->tool->internal)
    return bt_evidence_begin(&call->gate, json_object_get(briefing, "parts"), pass->job->request, items);
  /* What a follow-up would do was made by the call before it, and stands in no source. */
  if (pass->call_count == 0) return BT_OK;
  const bt_made_call *before = &pass->calls[pass->call_count - 1];
  return bt_json_set(briefing, "completes",
                     json_pack("{s:s,s:O}", "tool", before->tool, "args", before->args));
}

typedef struct {
  bt_pass *pass;
  size_t budget;
  bool missed;              /* a source that was drawn on is nowhere to be had */
  bt_shown_call doubted;    /* the batch's call in doubt; its digest is NULL if there is none */
  json_t *doubted_briefing; /* the same call, as stored */
} search;

static bt_origin origin_of(const bt_made_call *made) {
  return (bt_origin){made->tool, made->tool, made->line};
}

/* Visits every item of evidence in a batch. */
typedef struct {
  bt_walk call, item;
} item_walk;

static bool next_item(item_walk *walk) {
  while (!bt_walk_next(&walk->item)) {
    if (!bt_walk_next(&walk->call)) return false;
    walk->item = (bt_walk){.of = json_object_get(walk->call.value, "evidence")};
  }
  return true;
}

static bt_status search_source(search *at, const bt_evidence_source *source) {
  for (item_walk walk = {.call.of = at->pass->batch.calls}; next_item(&walk);)
    BT_TRY(bt_evidence_search(walk.item.value, source, &at->budget));
  return BT_OK;
}

static bool is_drawn_on(const bt_pass *pass, const bt_made_call *made) {
  for (item_walk walk = {.call.of = pass->batch.calls}; next_item(&walk);)
    if (bt_evidence_draws_on(walk.item.value, origin_of(made))) return true;
  return false;
}

static bt_status search_handles(search *at) {
  const bt_view *view = &at->pass->view;
  for (size_t i = 0; i < view->scope.handle_count; i++) {
    BT_AUTO_FREE char *via = NULL;
    BT_TRY(bt_format(&via, "%s.%s", view->handles[i].table, view->handles[i].name));
    BT_TRY(search_source(
        at, &(bt_evidence_source){{view->handles[i].table, via, 0}, NULL, view->values[i].json}));
  }
  return BT_OK;
}

static bt_status search_results(search *at, bool *needs_journal) {
  bt_pass *pass = at->pass;
  for (size_t i = 0; i < pass->call_count; i++) {
    const bt_made_call *made = &pass->calls[i];
    if (!made->gave_result || !is_drawn_on(pass, made)) continue;
    if (made->result)
      BT_TRY(search_source(at, &(bt_evidence_source){origin_of(made), made->args, made->result}));
    else if (i < pass->batch.real_calls)
      *needs_journal = true;
    else
      at->missed = true;
  }
  return BT_OK;
}

/* A guarded agent read its sources before this run began. */
static bt_status search_session(search *at) {
  const bt_pass *pass = at->pass;
  json_auto_t *sources = NULL;
  BT_TRY(bt_journal_facts(pass->engine->journal, pass->session.key, BT_FACT_SOURCE, &sources));
  at->missed |= json_array_size(sources) == BT_SESSION_SOURCES ||
                bt_label_has_source(pass->labels, pass->seen, BT_UNSEEN_SOURCE) ||
                bt_label_has_source(pass->labels, pass->seen, BT_ATTACHMENT_SOURCE);
  for (bt_walk each = {.of = sources}; bt_walk_next(&each);) {
    bt_session_source source = {0};
    BT_TRY(bt_session_decode(bt_session_source_shape, each.value, &source));
    at->missed |= !source.value;
    if (source.value)
      BT_TRY(
          search_source(at, &(bt_evidence_source){{source.tool, source.tool, 0}, source.args, source.value}));
  }
  return BT_OK;
}

static bt_status search_event(void *context, bt_run_event *event, const bt_stored_event *stored) {
  search *at = context;
  if (event->kind == BT_EVENT_CALL && at->doubted.digest && bt_course_starts(event->call.course) &&
      strcmp(event->call.digest, at->doubted.digest) == 0)
    return bt_json_set(at->doubted_briefing, "doubt",
                       json_pack("{s:I,s:s}", "started", (json_int_t)stored->time, "key", event->call.key));
  if (event->kind != BT_EVENT_OUTCOME || (size_t)event->outcome.call > at->pass->batch.real_calls)
    return BT_OK;
  const bt_made_call *made = &at->pass->calls[event->outcome.call - 1];
  if (!made->gave_result || made->result) return BT_OK;
  return search_source(at, &(bt_evidence_source){origin_of(made), made->args, event->outcome.outcome.value});
}

/* The user and the configuration's groups are known without having been used. */
static bool is_outside_recipient(const bt_pass *pass, const json_t *item) {
  bt_span name = bt_json_span(json_object_get(item, "value"));
  const char *user = pass->view.scope.user;
  return bt_span_is(bt_json_span(json_object_get(item, "role")), "recipient") &&
         !(user && bt_names_are_same(name, bt_span_of(user))) &&
         !bt_groups_members(pass->engine->config.groups, name);
}

static bt_status finish_item(const search *at, json_t *item) {
  const bt_pass *pass = at->pass;
  json_auto_t *name = NULL, *used_with = NULL;
  if (is_outside_recipient(pass, item)) {
    BT_TRY(bt_recipient_name(json_object_get(item, "value"), &name));
    BT_TRY(bt_journal_recipient_uses(pass->engine->journal, bt_job_owner(pass->job), bt_json_span(name),
                                     &used_with));
  }
  return bt_evidence_finish(item, used_with, at->budget && !at->missed);
}

bt_status bt_pass_gather_evidence(bt_pass *pass) {
  size_t count = json_array_size(pass->batch.calls);
  if (pass->batch.is_open || count == 0) return BT_OK;
  /* A batch ends at a call in doubt. */
  search at = {pass, SEARCH_BYTES, .doubted_briefing = json_array_get(pass->batch.calls, count - 1)};
  BT_TRY(bt_ask_call(&(bt_ask_record){.calls = pass->batch.calls}, count - 1, &at.doubted));
  if (!at.doubted.record.in_doubt) at.doubted.digest = NULL;
  bool needs_journal = at.doubted.digest;
  BT_TRY(search_handles(&at));
  if (pass->session.key) BT_TRY(search_session(&at));
  BT_TRY(search_results(&at, &needs_journal));
  BT_AUTO(bt_reader_sets_clear) bt_reader_sets sets = {0};
  if (needs_journal) BT_TRY(bt_events_read(pass->engine->journal, pass->id, &sets, search_event, &at));
  for (item_walk walk = {.call.of = pass->batch.calls}; next_item(&walk);)
    BT_TRY(finish_item(&at, walk.item.value));
  return BT_OK;
}
