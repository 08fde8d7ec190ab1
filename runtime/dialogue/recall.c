/* All is copied into the job, so the run does not change when an earlier one goes on or is pruned. */
#include "runtime/dialogue/recall.h"
#include "runtime/dialogue/result_text.h"
#include "runtime/stored_run.h"

typedef struct {
  bt_engine *engine;
  const char *owner;
  struct {
    const char *id;
    bt_stored_run run;
  } recalled[BT_MAX_RECALLED_RUNS];
  size_t count;
} memory;

static void memory_clear(memory *known) {
  for (size_t i = 0; i < known->count; i++) bt_stored_run_clear(&known->recalled[i].run);
}

/* NULL for a run that is not known, or was no turn of a conversation. */
static const bt_report *report_of(const memory *known, const json_t *entry) {
  const char *id = bt_json_get_text(entry, "run");
  for (size_t i = 0; id && i < known->count; i++) {
    const bt_report *report = &known->recalled[i].run.report;
    if (strcmp(known->recalled[i].id, id) == 0) return report->heard.present ? report : NULL;
  }
  return NULL;
}

static bool is_recalled(const memory *known, const char *id) {
  for (size_t i = 0; i < known->count; i++)
    if (strcmp(known->recalled[i].id, id) == 0) return true;
  return false;
}

/* Reads the runs that the entries name, from the last one back. */
static bt_status recall_runs(memory *known, const json_t *entries) {
  for (size_t i = json_array_size(entries); i-- > 0 && known->count < BT_MAX_RECALLED_RUNS;) {
    const char *id = bt_json_get_text(json_array_get(entries, i), "run");
    if (!id || is_recalled(known, id)) continue;
    known->recalled[known->count].id = id;
    bt_stored_run *run = &known->recalled[known->count++].run;
    bt_status status = bt_stored_run_find_report(known->engine, id, known->owner, run);
    if (bt_failed(status) && status.error->kind != BT_MISSING) return status;
    bt_status_free(status);
  }
  return BT_OK;
}

bt_status bt_dialogue_digest(const json_t *value, char out[BT_DIGEST_SIZE]) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_json_write(&text, value, BT_JSON_SORTED);
  BT_TRY(bt_buffer_check(&text));
  bt_digest(bt_buffer_span(&text), out);
  return BT_OK;
}

/* Text has a result's label only if it is that result, no more and no less. Otherwise *out is NULL. */
static bt_status find_label_of_result(const bt_report *report, const json_t *text, const json_t **out) {
  char digest[BT_DIGEST_SIZE];
  BT_TRY(bt_dialogue_digest(text, digest));
  *out = json_object_get(report->heard.results, digest);
  if (*out) return BT_OK;
  json_auto_t *value = NULL;
  BT_TRY(bt_result_text_read(NULL, bt_json_span(text), &value));
  BT_TRY(bt_dialogue_digest(value, digest));
  *out = json_object_get(report->heard.results, digest);
  return BT_OK;
}

static bt_status add_labels(const memory *known, const json_t *entry, json_t *labels) {
  const bt_report *report = report_of(known, entry);
  if (report && report->status == BT_RUN_DONE && bt_json_get_flag(entry, "is_answer"))
    return bt_json_append(labels, json_pack("[O,O]", report->label, report->output_label));
  if (report && json_string_length(json_object_get(entry, "content")) == 0 &&
      !bt_span_is(bt_json_span(json_object_get(entry, "role")), "tool"))
    return bt_json_append(labels, json_array()); /* it only made calls */
  const json_t *label = NULL;
  if (report && bt_span_is(bt_json_span(json_object_get(entry, "role")), "tool"))
    BT_TRY(find_label_of_result(report, json_object_get(entry, "content"), &label));
  return bt_json_append(labels, label ? json_pack("[O]", label) : json_null());
}

static bt_status add_turn(const memory *known, const bt_walk *given, json_t *turns) {
  const bt_report *report = report_of(known, given->value);
  const char *request = bt_json_get_text(given->value, "request");
  if (!request) return bt_fail(BT_USAGE, "an earlier turn needs its request, as text without a NUL");
  json_t *turn = json_pack("{s:s,s:s*}", "request", request, "run", bt_json_get_text(given->value, "run"));
  BT_TRY(bt_json_append(turns, turn));
  if (!report) return BT_OK;
  if (bt_report_has_first_plan(report)) BT_TRY(bt_json_set(turn, "plan", bt_json_share(report->plan)));
  if (report->status != BT_RUN_DONE) return BT_OK;
  BT_TRY(bt_json_set(turn, "name", json_sprintf("turn%zu", given->index + 1)));
  BT_TRY(bt_json_set(turn, "returns", bt_json_share(report->returns)));
  BT_TRY(bt_json_set(turn, "result", report->result ? bt_json_share(report->result) : json_null()));
  return bt_json_set(turn, "marks", bt_json_share(report->marks));
}

bt_status bt_dialogue_recall(bt_engine *engine, json_t *keys) {
  json_auto_t *given = json_incref(json_object_get(keys, "dialogue"));
  if (!given) return BT_OK;
  static const char *const excluded[] = {"plan", "inputs", "continue", "handles", "requester"};
  for (size_t i = 0; i < BT_COUNT(excluded); i++)
    if (json_object_get(keys, excluded[i]))
      return bt_fail(BT_USAGE, "a job with 'dialogue' cannot have '%s'", excluded[i]);
  const json_t *entries = json_object_get(given, "history"), *asked = json_object_get(given, "turns");
  BT_AUTO(memory_clear) memory known = {.engine = engine};
  known.owner = bt_json_span(json_object_get(keys, "user")).bytes;
  BT_TRY(recall_runs(&known, entries));
  BT_TRY(recall_runs(&known, asked));

  json_auto_t *history = json_array(), *labels = json_array(), *context = json_array(), *turns = json_array();
  for (bt_walk entry = {.of = entries}; bt_walk_next(&entry);) {
    const json_t *role = json_object_get(entry.value, "role"),
                 *text = json_object_get(entry.value, "content");
    if (!json_is_string(role) || !json_is_string(text))
      return bt_fail(BT_USAGE, "an entry of the history needs a role and content");
    BT_TRY(bt_json_append(history, json_pack("{s:O,s:O}", "role", role, "content", text)));
    BT_TRY(add_labels(&known, entry.value, labels));
  }
  for (size_t i = 0; i < known.count; i++) {
    const bt_heard_record *heard = &known.recalled[i].run.report.heard;
    if (heard->present) BT_TRY(bt_json_append(context, bt_json_share(heard->seen)));
  }
  for (bt_walk turn = {.of = asked}; bt_walk_next(&turn);) BT_TRY(add_turn(&known, &turn, turns));
  if (json_array_size(history)) BT_TRY(bt_json_set(keys, "inputs", json_pack("{s:O}", "history", history)));
  return bt_json_set(keys, "dialogue",
                     json_pack("{s:b,s:b,s:O,s:O,s:O}", "together", bt_json_get_flag(given, "together"),
                               "is_quoted", bt_json_get_flag(given, "is_quoted"), "labels", labels, "context",
                               context, "turns", turns));
}
