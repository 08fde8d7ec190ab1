#include "runtime/journal/brief.h"
#include "base/text.h"

/* Up to these sizes a job and a report are listed as they are. */
#define SMALL_JOB_BYTES 2048
#define SMALL_REPORT_BYTES 16384
#define SMALL_FIELD_BYTES 1024 /* of a field that a report's brief keeps */
#define OUTLINE_NAMES 16       /* in each list of an outline */

static bt_status store_part(bt_connection *connection, const char *run, const char *part, const char *seal,
                            const char *text) {
  return bt_sql_do(
      connection,
      BT_SQL("INSERT INTO bt_briefs VALUES ((SELECT serial FROM bt_runs WHERE id = $1), $2, $3, $4)"
             " ON CONFLICT (serial, part) DO UPDATE SET seal = excluded.seal, body = excluded.body",
             BT_SQL_TEXT(run), BT_SQL_TEXT(part), BT_SQL_TEXT(seal), BT_SQL_BODY(text)));
}

static bt_status store_brief(bt_connection *connection, const char *run, const char *part, const char *seal,
                             const json_t *brief) {
  BT_AUTO_FREE char *text = NULL;
  BT_TRY(bt_json_text(brief, 0, &text));
  return store_part(connection, run, part, seal, text);
}

/* SQLite uses the old one's pages again, where replacing it would write as many more, to erase them. */
static bt_status drop_large_report(bt_connection *connection, const char *run) {
  return bt_sql_do(connection,
                   BT_SQL("DELETE FROM bt_briefs WHERE serial = (SELECT serial FROM bt_runs WHERE id = $1)"
                          " AND part = $2",
                          BT_SQL_TEXT(run), BT_SQL_TEXT(BT_WHOLE_REPORT_PART)));
}

bt_status bt_report_store_if_large(bt_connection *connection, const char *run, const char *seal, bt_span text,
                                   bool is_first, const char **in_row) {
  if (!is_first) BT_TRY(drop_large_report(connection, run));
  *in_row = text.length <= SMALL_REPORT_BYTES ? text.bytes : NULL;
  if (*in_row) return BT_OK;
  return store_part(connection, run, BT_WHOLE_REPORT_PART, seal, text.bytes);
}

bt_status bt_brief_store_job(bt_connection *connection, const char *run, const json_t *job, size_t bytes) {
  static const char *const listed[] = {"version", "request", "tools", "tag"};
  if (bytes <= SMALL_JOB_BYTES) return BT_OK;
  json_auto_t *brief = NULL;
  BT_TRY(bt_json_made(json_object(), &brief));
  for (size_t i = 0; i < BT_COUNT(listed); i++) {
    json_t *value = json_object_get(job, listed[i]);
    if (value) BT_TRY(bt_json_set(brief, listed[i], json_incref(value)));
  }
  return store_brief(connection, run, "job", NULL, brief);
}

static bool is_small(const json_t *value) {
  if (json_array_size(value) > SMALL_FIELD_BYTES || json_string_length(value) > SMALL_FIELD_BYTES)
    return false;
  BT_AUTO_BUFFER bt_buffer text = {.ceiling = SMALL_FIELD_BYTES};
  bt_json_write(&text, value, 0);
  return text.state == BT_BUFFER_SOUND;
}

static bt_status add_name(json_t *names, const char *name) {
  if (!name || strlen(name) > SMALL_FIELD_BYTES) return BT_OK;
  if (json_array_size(names) == OUTLINE_NAMES || bt_json_has_text(names, name)) return BT_OK;
  return bt_json_append(names, json_string(name));
}

/* Only a call that awaits a decision has the parts that a person is shown. */
static bool is_awaiting(const json_t *call) {
  const json_t *parts = json_object_get(call, "parts");
  return parts && !json_is_null(parts);
}

/* Who decided a call: several people, or one, or nobody. */
typedef struct {
  const json_t *several;
  const char *one;
} deciders;

static deciders deciders_of(const json_t *decision) {
  const json_t *several = json_object_get(decision, "accepted_by");
  if (several) return (deciders){.several = several};
  const char *person = bt_json_get_text(decision, "person");
  return (deciders){.one = person ? person : bt_json_get_text(decision, "by")};
}

/* NULL past the last. */
static const char *decider_at(deciders all, size_t index) {
  if (all.several) return json_string_value(json_array_get(all.several, index));
  return index == 0 ? all.one : NULL;
}

static bt_status outline_calls(const json_t *calls, json_t **out) {
  json_auto_t *tools = json_array(), *awaiting = json_array(), *decided_by = json_array(),
              *decided = json_array(), *failed = json_array();
  bool in_doubt = false;
  for (bt_walk call = {.of = calls}; bt_walk_next(&call);) {
    const char *tool = bt_json_get_text(call.value, "tool"), *name;
    const json_t *decision = json_object_get(call.value, "decision");
    deciders people = deciders_of(decision);
    BT_TRY(add_name(tools, tool));
    if (decision) BT_TRY(add_name(decided, tool));
    if (bt_json_get_flag(call.value, "failed")) BT_TRY(add_name(failed, tool));
    for (size_t i = 0; (name = decider_at(people, i)); i++) BT_TRY(add_name(decided_by, name));
    if (!is_awaiting(call.value)) continue;
    BT_TRY(add_name(awaiting, tool));
    in_doubt |= bt_json_get_flag(call.value, "in_doubt");
  }
  return bt_json_made(json_pack("{sIsOsOsOsOsOsb}", "calls", (json_int_t)json_array_size(calls), "tools",
                                tools, "awaiting", awaiting, "decided", decided, "decided_by", decided_by,
                                "failed", failed, "in_doubt", in_doubt),
                      out);
}

bt_status bt_brief_of_report(const json_t *report, json_t **out) {
  static const char *const never_shown[] = {"marks", "cause"};
  json_auto_t *brief = json_object(), *omitted = json_array(), *outline = NULL;
  for (bt_walk field = {.of = json_is_object(report) ? report : NULL}; bt_walk_next(&field);) {
    if (!bt_span_is(field.key, "calls") && is_small(field.value))
      BT_TRY(bt_json_set(brief, field.key.bytes, json_incref(field.value)));
    else if (!bt_is_among(field.key, never_shown, BT_COUNT(never_shown)))
      BT_TRY(bt_json_append(omitted, bt_json_string(field.key)));
  }
  BT_TRY(outline_calls(json_object_get(report, "calls"), &outline));
  BT_TRY(bt_json_set(brief, "omitted", bt_steal(&omitted)));
  BT_TRY(bt_json_set(brief, "outline", bt_steal(&outline)));
  *out = bt_steal(&brief);
  return BT_OK;
}

static bt_status store_term(bt_connection *connection, const char *run, const char *term, json_t *seen) {
  if (!term || strlen(term) > BT_JOURNAL_MAX_NAME || json_object_get(seen, term)) return BT_OK;
  BT_TRY(bt_json_set(seen, term, json_true()));
  return bt_sql_do(connection,
                   BT_SQL("INSERT INTO bt_tools VALUES ($2, (SELECT serial FROM bt_runs WHERE id = $1))"
                          " ON CONFLICT DO NOTHING",
                          BT_SQL_TEXT(run), BT_SQL_TEXT(term)));
}

/* A run is found by its tools, and by who decided. Those come after a space, with which no tool's name
 * starts. */
static bt_status store_terms(bt_connection *connection, const char *run, const json_t *calls) {
  json_auto_t *seen = json_object();
  BT_AUTO_BUFFER bt_buffer term = {0};
  for (bt_walk call = {.of = calls}; bt_walk_next(&call);) {
    BT_TRY(store_term(connection, run, bt_json_get_text(call.value, "tool"), seen));
    deciders people = deciders_of(json_object_get(call.value, "decision"));
    const char *name;
    for (size_t i = 0; (name = decider_at(people, i)); i++) {
      bt_buffer_truncate(&term, 0);
      bt_buffer_char(&term, ' ');
      bt_buffer_text(&term, name);
      BT_TRY(bt_buffer_check(&term));
      BT_TRY(store_term(connection, run, term.bytes, seen));
    }
  }
  return BT_OK;
}

bt_status bt_brief_store_report(bt_connection *connection, const char *run, const char *seal,
                                const json_t *report, size_t bytes) {
  BT_TRY(store_terms(connection, run, json_object_get(report, "calls")));
  if (bytes <= SMALL_REPORT_BYTES) return BT_OK;
  json_auto_t *brief = NULL;
  BT_TRY(bt_brief_of_report(report, &brief));
  return store_brief(connection, run, "report", seal, brief);
}
