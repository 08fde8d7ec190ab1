/* Operations that list and watch stored runs. None reads a run's inputs, and only a report reads its calls.
 */
#include "runtime/operations.h"
#include "runtime/stored_run.h"

#define DEFAULT_PAGE 50

static bt_status read_detail(const char *name, bt_detail *out) {
  if (!name)
    *out = BT_DETAIL_BOUNDED;
  else if (!strcmp(name, "brief"))
    *out = BT_DETAIL_BRIEF;
  else if (!strcmp(name, "full"))
    *out = BT_DETAIL_FULL;
  else
    return bt_fail(BT_USAGE, "'detail' must be brief or full");
  return BT_OK;
}

static bt_status read_filter(const json_t *arguments, bt_run_filter *out) {
  const json_t *limit = json_object_get(arguments, "limit");
  if (limit && (!json_is_integer(limit) || json_integer_value(limit) < 0))
    return bt_fail(BT_USAGE, "'limit' is a whole number, or 0 for all");
  *out = (bt_run_filter){.user = bt_json_get_text(arguments, "user"),
                         .status = bt_json_get_text(arguments, "status"),
                         .before = bt_json_get_text(arguments, "before"),
                         .tool = bt_json_get_text(arguments, "tool"),
                         .search = bt_json_get_text(arguments, "search"),
                         .abandoned = bt_json_get_flag(arguments, "abandoned"),
                         .asking = bt_json_get_flag(arguments, "asking"),
                         .asked = bt_json_get_flag(arguments, "asked"),
                         .limit = limit ? (size_t)json_integer_value(limit) : DEFAULT_PAGE};
  return read_detail(bt_json_get_text(arguments, "detail"), &out->detail);
}

bt_status bt_list_runs(bt_engine *engine, const json_t *arguments, json_t **out) {
  bt_journal *journal;
  bt_run_filter filter;
  json_auto_t *records = NULL, *reports = json_array();
  BT_TRY(read_filter(arguments, &filter));
  BT_TRY(bt_engine_journal(engine, &journal));
  BT_TRY(bt_journal_list(journal, &filter, &records));
  for (bt_walk record = {.of = records}; bt_walk_next(&record);) {
    json_t *report;
    BT_TRY(bt_report_of_row(record.value, &report));
    BT_TRY(bt_json_append(reports, report));
  }
  return bt_json_made(bt_steal(&reports), out);
}

bt_status bt_count_runs(bt_engine *engine, const json_t *arguments, json_t **out) {
  bt_journal *journal;
  bt_run_filter filter;
  int64_t count;
  BT_TRY(read_filter(arguments, &filter));
  BT_TRY(bt_engine_journal(engine, &journal));
  BT_TRY(bt_journal_count(journal, &filter, &count));
  return bt_json_made(json_integer(count), out);
}

bt_status bt_give_report(bt_engine *engine, const json_t *arguments, json_t **out) {
  return bt_stored_run_report(engine, bt_json_get_text(arguments, "run"), bt_json_get_text(arguments, "user"),
                              out);
}

bt_status bt_give_progress(bt_engine *engine, const json_t *arguments, json_t **out) {
  bt_journal *journal;
  BT_TRY(bt_engine_journal(engine, &journal));
  return bt_journal_progress(journal, bt_json_get_text(arguments, "run"), out);
}

bt_status bt_list_events(bt_engine *engine, const json_t *arguments, json_t **out) {
  bt_journal *journal;
  BT_TRY(bt_engine_journal(engine, &journal));
  return bt_journal_event_page(journal, bt_json_get_text(arguments, "run"),
                               json_integer_value(json_object_get(arguments, "after")),
                               json_integer_value(json_object_get(arguments, "limit")), out);
}
