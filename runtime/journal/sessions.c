#include "runtime/journal/sessions.h"
#include "runtime/journal/chain.h"
#include "runtime/journal/database.h"

#define PRUNED_AT_ONCE 100 /* sessions in one transaction, which keeps other writers waiting */

/* A head's name is "", and so is a link's session. */
static bt_hash seal_of(const char *session, const char *name, const char *body) {
  return bt_hash_fields((bt_span[]){bt_span_of(session), bt_span_of(name), bt_span_of(body)}, 3);
}

static bt_status open_row(json_t *row, const char *session, const char *name, json_t **out) {
  *out = NULL;
  if (!row) return BT_OK;
  if (strcmp(seal_of(session, name, bt_row_text(row, "body")).text, bt_row_text(row, "seal")) != 0)
    return bt_fail(BT_STATE, "a guarded session's record is damaged; start a new session");
  BT_TRY(bt_row_parse(row, "body"));
  *out = json_incref(json_object_get(row, "body"));
  return BT_OK;
}

bt_status bt_journal_session(bt_journal *journal, const char *session, int64_t *revision, json_t **out) {
  json_auto_t *row = NULL;
  BT_TRY(bt_journal_select_row(
      journal, BT_SQL("SELECT revision, seal, body FROM bt_sessions WHERE id = $1", BT_SQL_TEXT(session)),
      &row));
  *revision = bt_row_number(row, "revision");
  return open_row(row, session, "", out);
}

bt_status bt_journal_fact(bt_journal *journal, const char *session, const char *name, json_t **out) {
  json_auto_t *row = NULL;
  BT_TRY(bt_journal_select_row(journal,
                               BT_SQL("SELECT seal, body FROM bt_facts WHERE session = $1 AND name = $2",
                                      BT_SQL_TEXT(session), BT_SQL_TEXT(name)),
                               &row));
  return open_row(row, session, name, out);
}

bt_status bt_journal_link(bt_journal *journal, const char *name, json_t **out) {
  json_auto_t *row = NULL;
  BT_TRY(bt_journal_select_row(
      journal, BT_SQL("SELECT seal, body FROM bt_links WHERE name = $1", BT_SQL_TEXT(name)), &row));
  return open_row(row, "", name, out);
}

bt_status bt_journal_facts(bt_journal *journal, const char *session, const char *prefix, json_t **out) {
  json_auto_t *rows = NULL, *facts = json_array();
  BT_AUTO_FREE char *end = NULL;
  BT_TRY(bt_format(&end, "%s~", prefix));
  BT_TRY(bt_journal_select(
      journal,
      BT_SQL("SELECT name, seal, body FROM bt_facts WHERE session = $1 AND name >= $2 AND name < $3"
             " ORDER BY name",
             BT_SQL_TEXT(session), BT_SQL_TEXT(prefix), BT_SQL_TEXT(end)),
      &rows));
  for (bt_walk row = {.of = rows}; bt_walk_next(&row);) {
    json_t *fact;
    BT_TRY(open_row(row.value, session, bt_row_text(row.value, "name"), &fact));
    BT_TRY(bt_json_append(facts, fact));
  }
  return bt_json_made(bt_steal(&facts), out);
}

/* ---- Writing ---- */

static bt_status store_head(bt_connection *connection, const bt_session_write *write) {
  BT_AUTO_FREE char *body = NULL;
  BT_TRY(bt_json_text(write->head, 0, &body));
  bt_hash seal = seal_of(write->session, "", body);
  bt_argument id = BT_SQL_TEXT(write->session), now = BT_SQL_NUMBER(bt_wall_ms());
  bt_statement create = BT_SQL("INSERT INTO bt_sessions VALUES ($1, 1, $2, $3, $4) ON CONFLICT DO NOTHING",
                               id, now, BT_SQL_TEXT(seal.text), BT_SQL_TEXT(body));
  bt_statement update =
      BT_SQL("UPDATE bt_sessions SET revision = revision + 1, updated = $2, seal = $3, body = $4"
             " WHERE id = $1 AND revision = $5",
             id, now, BT_SQL_TEXT(seal.text), BT_SQL_TEXT(body), BT_SQL_NUMBER(write->revision));
  int64_t changed;
  BT_TRY(bt_sql_change(connection, write->revision ? update : create, &changed));
  return changed ? BT_OK : bt_fail(BT_CONFLICT, "the session changed meanwhile");
}

static bt_status store_fact(bt_connection *connection, const char *session, const bt_walk *fact) {
  BT_AUTO_FREE char *body = NULL;
  BT_TRY(bt_json_text(fact->value, 0, &body));
  bt_hash seal = seal_of(session, fact->key.bytes, body);
  return bt_sql_do(connection,
                   BT_SQL("INSERT INTO bt_facts VALUES ($1, $2, $3, $4) ON CONFLICT (session, name)"
                          " DO UPDATE SET seal = excluded.seal, body = excluded.body",
                          BT_SQL_TEXT(session), BT_SQL_TEXT(fact->key.bytes), BT_SQL_TEXT(seal.text),
                          BT_SQL_TEXT(body)));
}

static bt_status store_link(bt_connection *connection, const char *session, const bt_walk *link) {
  BT_AUTO_FREE char *body = NULL;
  BT_TRY(bt_json_text(link->value, 0, &body));
  bt_hash seal = seal_of("", link->key.bytes, body);
  return bt_sql_do(connection,
                   BT_SQL("INSERT INTO bt_links VALUES ($1, $2, $3, $4) ON CONFLICT (name) DO UPDATE"
                          " SET session = excluded.session, seal = excluded.seal, body = excluded.body",
                          BT_SQL_TEXT(link->key.bytes), BT_SQL_TEXT(session), BT_SQL_TEXT(seal.text),
                          BT_SQL_TEXT(body)));
}

static bt_status store(bt_connection *connection, void *context) {
  const bt_session_write *write = context;
  BT_TRY(store_head(connection, write));
  for (bt_walk fact = {.of = write->facts}; bt_walk_next(&fact);)
    BT_TRY(store_fact(connection, write->session, &fact));
  for (bt_walk link = {.of = write->links}; bt_walk_next(&link);)
    BT_TRY(store_link(connection, write->session, &link));
  return BT_OK;
}

bt_status bt_journal_session_store(bt_journal *journal, const bt_session_write *write) {
  return bt_transact(journal, BT_ACCESS_WRITE, store, (void *)write);
}

/* ---- Pruning ---- */

typedef struct {
  int64_t before_ms;
  size_t count; /* in the last batch */
} pruning;

static bt_status delete_some(bt_connection *connection, void *context) {
  pruning *job = context;
  json_auto_t *rows = NULL;
  BT_TRY(bt_sql_rows(connection,
                     BT_SQL("DELETE FROM bt_sessions WHERE updated < $1 AND id IN"
                            " (SELECT id FROM bt_sessions WHERE updated < $1 LIMIT $2) RETURNING id",
                            BT_SQL_NUMBER(job->before_ms), BT_SQL_NUMBER(PRUNED_AT_ONCE)),
                     &rows));
  job->count = json_array_size(rows);
  for (bt_walk row = {.of = rows}; bt_walk_next(&row);) {
    bt_argument id = BT_SQL_TEXT(bt_row_text(row.value, "id"));
    BT_TRY(bt_sql_do(connection, BT_SQL("DELETE FROM bt_facts WHERE session = $1", id)));
    BT_TRY(bt_sql_do(connection, BT_SQL("DELETE FROM bt_links WHERE session = $1", id)));
  }
  return BT_OK;
}

bt_status bt_journal_prune_sessions(bt_journal *journal, int64_t before_ms) {
  pruning job = {before_ms, PRUNED_AT_ONCE};
  while (job.count == PRUNED_AT_ONCE) BT_TRY(bt_transact(journal, BT_ACCESS_WRITE, delete_some, &job));
  return BT_OK;
}
