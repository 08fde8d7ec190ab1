/* Finding runs: one by its id, a page of them, or their number. */
#include "base/system.h"
#include "runtime/journal/brief.h"

#define SELECT_RUNS(job, report)                                                                             \
  "SELECT id, owner AS \"user\", status, created, updated, " job " AS job, " report " AS report,"            \
  " approval, NULLIF(expires, 0) AS expires FROM bt_runs r WHERE "
#define NO_REPORT "CAST(NULL AS TEXT)"

/* A run that kills its holders must not kill every replica in turn, so it is offered ever more rarely. The
 * pause differs by run, which parts it from the runs that died with it. */
#define ABANDONED                                                                                            \
  "serial IN (SELECT serial FROM bt_runs WHERE resume_at > 0 AND resume_at <= $5 UNION ALL"                  \
  " SELECT serial FROM bt_runs WHERE status = 'running' AND NOT bt_held(holder, held_until)"                 \
  " AND resume_at = 0 AND (takeover_pause = 0 OR updated + takeover_pause * (serial % 8 + 1) / 8 <= $5))"

#define MAX_WORDS 4
#define FIRST_WORD 7 /* of the statement's arguments */

static bt_status parse_run(json_t *row) {
  BT_TRY(bt_row_parse(row, "job"));
  return bt_row_parse(row, "report");
}

static bt_status read_run(bt_journal *journal, const char *sql, const char *run, json_t **out) {
  BT_TRY(bt_journal_check_name("the run's id", run));
  json_auto_t *row = NULL;
  BT_TRY(bt_journal_select_row(journal, BT_SQL(sql, BT_SQL_TEXT(run)), &row));
  if (!row) return bt_no_such_run(run);
  BT_TRY(parse_run(row));
  *out = bt_steal(&row);
  return BT_OK;
}

bt_status bt_journal_run(bt_journal *journal, const char *run, json_t **out) {
  return read_run(journal, SELECT_RUNS(BT_WHOLE_JOB, BT_WHOLE_REPORT) "id = $1", run, out);
}

bt_status bt_journal_job(bt_journal *journal, const char *run, json_t **out) {
  return read_run(journal, SELECT_RUNS(BT_WHOLE_JOB, NO_REPORT) "id = $1", run, out);
}

bt_status bt_journal_report(bt_journal *journal, const char *run, json_t **out) {
  return read_run(journal, SELECT_RUNS(BT_BRIEF_JOB, BT_WHOLE_REPORT) "id = $1", run, out);
}

bt_status bt_journal_heading(bt_journal *journal, const char *run, json_t **out) {
  return read_run(journal, SELECT_RUNS(BT_BRIEF_JOB, NO_REPORT) "id = $1", run, out);
}

bt_status bt_journal_progress(bt_journal *journal, const char *run, json_t **out) {
  return read_run(journal, "SELECT status, events, approval FROM bt_runs WHERE id = $1", run, out);
}

/* A search, as patterns for LIKE. Only ASCII case is ignored, as in both databases. */
typedef struct {
  bt_buffer patterns[MAX_WORDS];
  size_t count;
} words;

static void words_clear(words *search) {
  for (size_t i = 0; i < MAX_WORDS; i++) bt_buffer_free(&search->patterns[i]);
}

static bt_status read_words(const char *text, words *out) {
  BT_TRY(bt_journal_check_name("the search", text));
  while (text && *(text += strspn(text, " "))) {
    if (out->count == MAX_WORDS) return bt_fail(BT_USAGE, "a search has at most %d words", MAX_WORDS);
    bt_buffer *pattern = &out->patterns[out->count++];
    bt_buffer_char(pattern, '%');
    for (; *text && *text != ' '; text++) {
      if (strchr("%_!", *text)) bt_buffer_char(pattern, '!');
      bt_buffer_char(pattern, *text >= 'A' && *text <= 'Z' ? (char)(*text - 'A' + 'a') : *text);
    }
    bt_buffer_char(pattern, '%');
    BT_TRY(bt_buffer_check(pattern));
  }
  return BT_OK;
}

static void write_search(const words *search, bt_buffer *sql) {
  for (size_t number = FIRST_WORD; number < FIRST_WORD + search->count; number++)
    bt_buffer_format(
        sql,
        " AND (lower(owner) LIKE $%zu ESCAPE '!' OR '%%' || id || '%%' = $%zu OR EXISTS"
        " (SELECT 1 FROM bt_tools t WHERE t.serial = r.serial AND lower(tool) LIKE $%zu ESCAPE '!'))",
        number, number, number);
}

/* Only the conditions that are wanted are written, so that the statement is planned on the index that suits
 * them. The filter's values are always arguments. */
static void write_conditions(const bt_run_filter *filter, bt_buffer *sql) {
  const struct {
    bool wanted;
    const char *sql;
  } conditions[] = {
      {filter->user, "owner = $2"},
      {filter->status, "status = $3"},
      {filter->tool, "serial IN (SELECT serial FROM bt_tools WHERE tool = $4)"},
      {filter->abandoned, ABANDONED},
      {filter->asking, "approval IS NOT NULL"},
      {filter->asked, "serial IN (SELECT serial FROM bt_approvals)"},
      {filter->before, "serial < $1"},
  };
  bt_buffer_text(sql, "TRUE");
  for (size_t i = 0; i < BT_COUNT(conditions); i++)
    if (conditions[i].wanted) bt_buffer_format(sql, " AND %s", conditions[i].sql);
}

static bt_status select_runs(bt_journal *journal, const bt_run_filter *filter, const char *start,
                             const char *end, json_t **rows) {
  BT_TRY(bt_journal_check_name("the user's name", filter->user));
  BT_TRY(bt_journal_check_name("the status", filter->status));
  BT_TRY(bt_journal_check_name("the tool's name", filter->tool));
  int64_t below = 0, limit = filter->limit && filter->limit < INT64_MAX ? (int64_t)filter->limit : INT64_MAX;
  if (filter->before) BT_TRY(bt_journal_serial(journal, filter->before, &below));
  BT_AUTO(words_clear) words search = {0};
  BT_TRY(read_words(filter->search, &search));
  BT_AUTO_BUFFER bt_buffer sql = {0};
  bt_buffer_text(&sql, start);
  write_conditions(filter, &sql);
  write_search(&search, &sql);
  bt_buffer_format(&sql, "%s LIMIT $6", end);
  BT_TRY(bt_buffer_check(&sql));
  bt_statement statement =
      BT_SQL(sql.bytes, BT_SQL_NUMBER(below), BT_SQL_TEXT(filter->user), BT_SQL_TEXT(filter->status),
             BT_SQL_TEXT(filter->tool), BT_SQL_NUMBER(bt_wall_ms()), BT_SQL_NUMBER(limit),
             BT_SQL_TEXT(search.patterns[0].bytes), BT_SQL_TEXT(search.patterns[1].bytes),
             BT_SQL_TEXT(search.patterns[2].bytes), BT_SQL_TEXT(search.patterns[3].bytes));
  statement.count -= MAX_WORDS - search.count;
  statement.unprepared = true;
  return bt_journal_select(journal, statement, rows);
}

static bt_status make_brief(json_t *row) {
  const json_t *report = json_object_get(row, "report");
  if (!json_is_object(report) || json_object_get(report, "outline")) return BT_OK;
  json_t *brief;
  BT_TRY(bt_brief_of_report(report, &brief));
  return bt_json_set(row, "report", brief);
}

bt_status bt_journal_list(bt_journal *journal, const bt_run_filter *filter, json_t **out) {
  const char *start = filter->detail == BT_DETAIL_FULL ? SELECT_RUNS(BT_BRIEF_JOB, BT_WHOLE_REPORT)
                                                       : SELECT_RUNS(BT_BRIEF_JOB, BT_BRIEF_REPORT);
  json_auto_t *rows = NULL;
  BT_TRY(select_runs(journal, filter, start, " ORDER BY serial DESC", &rows));
  for (bt_walk row = {.of = rows}; bt_walk_next(&row);) {
    BT_TRY(bt_within(parse_run(row.value), "run %s", bt_row_text(row.value, "id")));
    if (filter->detail == BT_DETAIL_BRIEF) BT_TRY(make_brief(row.value));
  }
  *out = bt_steal(&rows);
  return BT_OK;
}

bt_status bt_journal_count(bt_journal *journal, const bt_run_filter *filter, int64_t *out) {
  json_auto_t *rows = NULL;
  BT_TRY(select_runs(journal, filter, "SELECT count(*) AS runs FROM bt_runs r WHERE ", "", &rows));
  *out = bt_row_number(json_array_get(rows, 0), "runs");
  return BT_OK;
}
