#include "runtime/stored_run.h"

void bt_stored_run_clear(bt_stored_run *run) {
  bt_job_clear(&run->job);
  json_decref(run->row);
  *run = (bt_stored_run){0};
}

static bt_status find_row(bt_engine *engine, bt_status (*read)(bt_journal *, const char *, json_t **),
                          const char *id, const char *owner, json_t **out) {
  bt_journal *journal;
  BT_TRY(bt_engine_journal(engine, &journal));
  bt_status status = read(journal, id, out);
  if (bt_failed(status) && status.error->kind != BT_MISSING) return status;
  if (!bt_succeeded(status) || (owner && !bt_span_is(bt_json_span(json_object_get(*out, "user")), owner)))
    return bt_fail(BT_MISSING, "there is no run %.80s", id);
  return BT_OK;
}

static bt_status decode_row(bt_stored_run *out) {
  BT_TRY(bt_run_status_named(bt_json_get_text(out->row, "status"), &out->status));
  out->approval = bt_json_get_text(out->row, "approval");
  json_t *report = json_object_get(out->row, "report");
  return json_is_object(report) ? bt_report_decode(report, &out->report) : BT_OK;
}

static bt_status decode_row_with_job(bt_stored_run *out) {
  BT_TRY(bt_job_decode(json_object_get(out->row, "job"), &out->job));
  return decode_row(out);
}

bt_status bt_stored_run_find(bt_engine *engine, const char *id, const char *owner, bt_stored_run *out) {
  BT_TRY(find_row(engine, bt_journal_run, id, owner, &out->row));
  return decode_row_with_job(out);
}

bt_status bt_stored_run_find_job(bt_engine *engine, const char *id, const char *owner, bt_stored_run *out) {
  BT_TRY(find_row(engine, bt_journal_job, id, owner, &out->row));
  return decode_row_with_job(out);
}

bt_status bt_stored_run_find_report(bt_engine *engine, const char *id, const char *owner,
                                    bt_stored_run *out) {
  BT_TRY(find_row(engine, bt_journal_report, id, owner, &out->row));
  return decode_row(out);
}

bt_status bt_stored_run_report(bt_engine *engine, const char *id, const char *owner, json_t **out) {
  json_auto_t *row = NULL;
  BT_TRY(find_row(engine, bt_journal_report, id, owner, &row));
  return bt_report_of_row(row, out);
}
