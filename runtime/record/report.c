#include "runtime/record/report.h"

static const char *const statuses[] = {[BT_RUN_RUNNING] = "running",
                                       [BT_RUN_WAITING] = "waiting",
                                       [BT_RUN_DONE] = "done",
                                       [BT_RUN_FAILED] = "failed",
                                       [BT_RUN_REFUSED] = "refused",
                                       [BT_RUN_DENIED] = "denied",
                                       NULL};

const char *bt_run_status_name(bt_run_status status) { return statuses[status]; }

bt_status bt_run_status_named(const char *name, bt_run_status *out) {
  for (size_t i = 0; name && statuses[i]; i++) {
    *out = (bt_run_status)i;
    if (strcmp(statuses[i], name) == 0) return BT_OK;
  }
  return bt_fail(BT_STATE, "the run has no known status");
}

bool bt_run_has_ended(bt_run_status status) { return status != BT_RUN_RUNNING && status != BT_RUN_WAITING; }

bt_run_status bt_run_status_for(const bt_error *error, bool anything_ran) {
  switch (error->kind) {
  case BT_REJECTED: return BT_RUN_DENIED;
  case BT_USAGE:
  case BT_CONFIG:
  case BT_SYNTAX:
  case BT_CHECK:
  case BT_MISSING:
  case BT_CONFLICT: return anything_ran ? BT_RUN_FAILED : BT_RUN_REFUSED;
  default: return BT_RUN_FAILED;
  }
}

static const bt_record_field error_shape[] = {
    BT_FIELD(struct bt_report_error, kind, BT_FIELD_CHOICE, .names = bt_kind_names),
    BT_FIELD(struct bt_report_error, line, BT_FIELD_INTEGER, .flags = BT_OPTIONAL),
    BT_FIELD(struct bt_report_error, message, BT_FIELD_STRING),
    {0},
};

static const bt_record_field usage_shape[] = {
    BT_FIELD(bt_usage_record, total, BT_FIELD_INLINE, .shape = bt_usage_shape),
    BT_FIELD(bt_usage_record, planner, BT_FIELD_RECORD, .shape = bt_usage_shape),
    BT_FIELD(bt_usage_record, quarantine, BT_FIELD_RECORD, .shape = bt_usage_shape),
    {0},
};

static const bt_record_field pending_shape[] = {
    BT_FIELD(bt_pending_record, tool, BT_FIELD_TEXT, .flags = BT_OPTIONAL),
    BT_FIELD(bt_pending_record, args, BT_FIELD_OBJECT),
    BT_FIELD(bt_pending_record, key, BT_FIELD_TEXT),
    BT_FIELD(bt_pending_record, others, BT_FIELD_LIST, .flags = BT_SOMETIMES),
    {0},
};

static const bt_record_field report_shape[] = {
    BT_FIELD(bt_report, run, BT_FIELD_TEXT, .flags = BT_OPTIONAL),
    BT_FIELD(bt_report, status, BT_FIELD_CHOICE, .names = statuses),
    BT_FIELD(bt_report, approval, BT_FIELD_TEXT, .flags = BT_OPTIONAL),
    BT_FIELD(bt_report, result, BT_FIELD_VALUE, .flags = BT_OPTIONAL),
    BT_FIELD(bt_report, label, BT_FIELD_LABEL, .flags = BT_OPTIONAL),
    BT_FIELD(bt_report, output, BT_FIELD_STRING),
    BT_FIELD(bt_report, calls, BT_FIELD_CALLS),
    BT_FIELD(bt_report, error, BT_FIELD_RECORD, .flags = BT_OPTIONAL, .shape = error_shape),
    BT_FIELD(bt_report, expires, BT_FIELD_INTEGER, .flags = BT_SOMETIMES),
    BT_FIELD(bt_report, output_label, BT_FIELD_LABEL, .flags = BT_SOMETIMES),
    BT_FIELD(bt_report, plan, BT_FIELD_STRING, .flags = BT_OPTIONAL),
    BT_FIELD(bt_report, returns, BT_FIELD_VALUE, .flags = BT_SOMETIMES),
    BT_FIELD(bt_report, repairs, BT_FIELD_INTEGER),
    BT_FIELD(bt_report, usage, BT_FIELD_RECORD, .flags = BT_SOMETIMES, .shape = usage_shape),
    BT_FIELD(bt_report, warnings, BT_FIELD_LIST, .flags = BT_SOMETIMES),
    BT_FIELD(bt_report, pending, BT_FIELD_RECORD, .flags = BT_SOMETIMES, .shape = pending_shape),
    BT_FIELD(bt_report, needs, BT_FIELD_TEXT, .flags = BT_SOMETIMES),
    BT_FIELD(bt_report, resume_at, BT_FIELD_INTEGER, .flags = BT_SOMETIMES),
    BT_FIELD(bt_report, marks, BT_FIELD_VALUE, .flags = BT_OPTIONAL | BT_PRIVATE),
    BT_FIELD(bt_report, cause, BT_FIELD_STRING, .flags = BT_OPTIONAL | BT_PRIVATE),
    BT_FIELD(bt_report, terms, BT_FIELD_RECORD, .flags = BT_OPTIONAL | BT_PRIVATE, .shape = bt_terms_shape),
    BT_FIELD(bt_report, heard, BT_FIELD_RECORD, .flags = BT_OPTIONAL | BT_PRIVATE, .shape = bt_heard_shape),
    {0},
};

bt_status bt_report_encode(const bt_report *report, json_t **out) {
  BT_AUTO(bt_reader_sets_clear) bt_reader_sets sets = {0};
  json_auto_t *stored = NULL;
  BT_TRY(bt_within(bt_record_encode(report_shape, report, &sets, &stored), "cannot record the report"));
  BT_TRY(bt_json_set(stored, "format", json_integer(BT_RECORD_FORMAT)));
  BT_TRY(bt_json_set(stored, "readers", sets.lists ? json_incref(sets.lists) : json_null()));
  *out = bt_steal(&stored);
  return BT_OK;
}

static bt_status decode(json_t *stored, bt_report *out) {
  int64_t format;
  BT_TRY(bt_record_format(stored, "format", &format));
  if (format == 1) BT_TRY(bt_record_spell_out(report_shape, stored));
  /* A run that was cancelled before its first report had no count. */
  if (format == 1 && !json_object_get(stored, "repairs"))
    BT_TRY(bt_json_set(stored, "repairs", json_integer(0)));
  json_t *lists = json_object_get(stored, "readers");
  return bt_record_decode(report_shape, stored, &(bt_reader_sets){json_is_array(lists) ? lists : NULL}, out);
}

bt_status bt_report_decode(json_t *stored, bt_report *out) {
  *out = (bt_report){0};
  return bt_within(decode(stored, out), "the run's report cannot be read");
}

bt_status bt_report_show(const bt_report *report, json_t **out) {
  return bt_record_show(report_shape, report, out);
}

json_t *bt_report_new(const char *id, bt_run_status status, const bt_error *error) {
  json_t *described = json_null();
  if (error)
    described = json_pack("{s:s,s:o,s:o}", "kind", bt_kind_name(error->kind), "line",
                          error->line ? json_integer(error->line) : json_null(), "message",
                          bt_json_string(bt_span_of(error->message)));
  return json_pack("{s:s?,s:s,s:n,s:n,s:n,s:s,s:[],s:o}", "run", id, "status", statuses[status], "approval",
                   "result", "label", "output", "", "calls", "error", described);
}

static bt_status show_stored(json_t *stored, bt_run_status now, json_t **out) {
  bt_report report;
  BT_TRY(bt_report_decode(stored, &report));
  if (now == BT_RUN_RUNNING) { /* what it last waited for has come */
    report.pending.present = false;
    report.needs = NULL;
    report.resume_at = 0;
  }
  return bt_report_show(&report, out);
}

/* A brief has only a report's small fields, so it is not decoded: it loses what callers are never shown. */
static bt_status show_brief(const json_t *stored, bt_run_status now, json_t **out) {
  json_auto_t *brief = json_copy((json_t *)stored), *omitted = json_array();
  for (const bt_record_field *field = report_shape; field->name; field++) {
    const json_t *value = json_object_get(brief, field->name);
    bool is_folded = field->type == BT_FIELD_LABEL && json_is_object(json_object_get(value, "readers"));
    bool is_hidden = (field->flags & BT_PRIVATE) || ((field->flags & BT_QUIET) && json_is_null(value));
    if (is_folded || is_hidden) json_object_del(brief, field->name);
    if (is_folded || bt_json_has_text(json_object_get(stored, "omitted"), field->name))
      BT_TRY(bt_json_append(omitted, json_string(field->name)));
  }
  static const char *const of_storage[] = {"format", "readers"}, *const of_waiting[] = {"pending", "needs",
                                                                                        "resume_at"};
  for (size_t i = 0; i < BT_COUNT(of_storage); i++) json_object_del(brief, of_storage[i]);
  for (size_t i = 0; now == BT_RUN_RUNNING && i < BT_COUNT(of_waiting); i++)
    json_object_del(brief, of_waiting[i]);
  BT_TRY(bt_json_set(brief, "omitted", bt_steal(&omitted)));
  *out = bt_steal(&brief);
  return BT_OK;
}

bt_status bt_report_of_row(const json_t *row, json_t **out) {
  json_t *stored = json_object_get(row, "report");
  const json_t *job = json_object_get(row, "job");
  json_auto_t *report = NULL;
  bt_run_status status;
  BT_TRY(bt_run_status_named(bt_json_get_text(row, "status"), &status));
  if (json_object_get(stored, "outline"))
    BT_TRY(show_brief(stored, status, &report));
  else if (json_is_object(stored))
    BT_TRY(show_stored(stored, status, &report));
  else
    BT_TRY(bt_json_made(bt_report_new(bt_json_get_text(row, "id"), status, NULL), &report));
  static const char *const from_row[] = {"status", "approval", "user", "created"};
  static const char *const from_job[] = {"request", "tools", "tag"};
  for (size_t i = 0; i < BT_COUNT(from_row); i++)
    BT_TRY(bt_json_set(report, from_row[i], json_incref(json_object_get(row, from_row[i]))));
  for (size_t i = 0; i < BT_COUNT(from_job); i++) {
    json_t *given = json_object_get(job, from_job[i]);
    if (given && !json_is_null(given)) BT_TRY(bt_json_set(report, from_job[i], json_incref(given)));
  }
  *out = bt_steal(&report);
  return BT_OK;
}
