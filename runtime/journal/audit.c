/* Walks the whole store in one snapshot, checking every hash and number, and perhaps exporting as it goes.
 *
 * A run's events are chained by hash, and its row names the last of them, so an edit or a missing tail shows.
 * Runs are numbered without gaps up to a stored count, so a missing run shows unless pruning recorded it. */
#include "runtime/journal/export.h"
#include "runtime/journal/verify.h"

#define PAGE_ROWS 64 /* read at a time, which bounds the memory used */

typedef struct {
  bt_connection *connection;
  bt_export *export; /* or NULL */
  int64_t next_serial;
  int64_t runs, records, pruned;
  bt_buffer damage; /* the first that was found */
} walk;

/* Exports `fields` of a row, and its JSON column `parsed` as a value unless that is damaged. */
static bt_status export_row(walk *audit, const char *type, json_t *row, const char *const *fields,
                            const char *parsed) {
  if (!audit->export) return BT_OK;
  if (parsed) bt_status_free(bt_row_parse(row, parsed));
  json_auto_t *record = NULL;
  BT_TRY(bt_json_made(json_object(), &record));
  for (; *fields; fields++) BT_TRY(bt_json_set(record, *fields, json_incref(json_object_get(row, *fields))));
  return bt_export_line(audit->export, type, record);
}

static bt_status check_event(walk *audit, bt_verifier *verifier, json_t *event) {
  bt_verify_event(verifier, bt_event_row_of(event));
  audit->records++;
  BT_TRY(bt_json_set(event, "run", json_incref(json_object_get(verifier->run, "run"))));
  return export_row(audit, "event", event,
                    (const char *[]){"run", "number", "kind", "time", "body", "digest", NULL}, "body");
}

static bt_status check_run(walk *audit, json_t *run) {
  bt_verifier verifier = bt_verify_start(run, &audit->damage);
  audit->runs++;
  audit->next_serial = bt_row_number(run, "serial") + 1;
  BT_TRY(export_row(audit, "run", run,
                    (const char *[]){"run", "serial", "user", "status", "created", "report", NULL},
                    "report"));
  for (size_t count = PAGE_ROWS; count == PAGE_ROWS;) {
    json_auto_t *events = NULL;
    BT_TRY(bt_sql_rows(audit->connection,
                       BT_SQL("SELECT " BT_VERIFIED_EVENT_COLUMNS ", body FROM bt_events"
                              " WHERE serial = $1 AND number > $2 ORDER BY number LIMIT $3",
                              BT_SQL_NUMBER(bt_row_number(run, "serial")), BT_SQL_NUMBER(verifier.last),
                              BT_SQL_NUMBER(PAGE_ROWS)),
                       &events));
    count = json_array_size(events);
    for (size_t i = 0; i < count; i++) BT_TRY(check_event(audit, &verifier, json_array_get(events, i)));
  }
  bt_verify_end(&verifier);
  return BT_OK;
}

/* Accounts for every number below `serial` by a record of pruning. */
static bt_status check_gap(walk *audit, int64_t serial) {
  while (audit->next_serial < serial) {
    json_auto_t *row = NULL;
    BT_TRY(bt_sql_row(audit->connection,
                      BT_SQL("SELECT serial, runs, time, hash FROM bt_pruned WHERE serial = $1",
                             BT_SQL_NUMBER(audit->next_serial)),
                      &row));
    int64_t runs = bt_row_number(row, "runs");
    bt_hash expected = bt_hash_pruned(audit->next_serial, runs, bt_row_number(row, "time"));
    if (runs < 1 || runs > serial - audit->next_serial || strcmp(expected.text, bt_row_text(row, "hash"))) {
      bt_note_damage(&audit->damage, "run number %lld is missing, and was not pruned",
                     (long long)audit->next_serial);
      return BT_OK;
    }
    audit->next_serial += runs;
    audit->pruned += runs;
    BT_TRY(export_row(audit, "pruned", row, (const char *[]){"serial", "runs", "time", NULL}, NULL));
  }
  return BT_OK;
}

static bt_status check_store(bt_connection *connection, void *context) {
  walk *audit = context;
  for (size_t count = PAGE_ROWS; count == PAGE_ROWS;) {
    json_auto_t *runs = NULL;
    BT_TRY(bt_sql_rows(connection,
                       BT_SQL("SELECT " BT_VERIFIED_RUN_COLUMNS
                              " FROM bt_runs r WHERE serial >= $1 ORDER BY serial LIMIT $2",
                              BT_SQL_NUMBER(audit->next_serial), BT_SQL_NUMBER(PAGE_ROWS)),
                       &runs));
    count = json_array_size(runs);
    for (size_t i = 0; i < count; i++) {
      BT_TRY(check_gap(audit, bt_row_number(json_array_get(runs, i), "serial")));
      BT_TRY(check_run(audit, json_array_get(runs, i)));
    }
  }
  json_auto_t *store = NULL;
  BT_TRY(bt_sql_row(connection, BT_SQL_PLAIN("SELECT runs FROM bt_store"), &store));
  int64_t created = bt_row_number(store, "runs");
  if (created < audit->next_serial - 1 || created == INT64_MAX)
    bt_note_damage(&audit->damage, "the count of runs was edited");
  else
    BT_TRY(check_gap(audit, created + 1));
  return BT_OK;
}

/* The walk has a connection of its own, so that runs go on meanwhile. */
static bt_status walk_store(bt_journal *journal, walk *audit) {
  BT_TRY(bt_connection_open(journal, false, 0, &audit->connection));
  bt_status status = bt_transact_on(audit->connection, BT_ACCESS_SNAPSHOT, check_store, audit);
  journal->driver->disconnect(audit->connection);
  return status;
}

static bt_status audit_store(bt_journal *journal, bt_export *export, json_t **out) {
  walk audit = {.export = export, .next_serial = 1};
  bt_status status = walk_store(journal, &audit);
  BT_AUTO_BUFFER bt_buffer damage = audit.damage;
  BT_TRY(status);
  BT_TRY(bt_buffer_check(&damage));
  json_auto_t *summary = NULL;
  BT_TRY(bt_json_made(json_pack("{sIsIsI}", "runs", (json_int_t)audit.runs, "records",
                                (json_int_t)audit.records, "pruned", (json_int_t)audit.pruned),
                      &summary));
  if (damage.length) BT_TRY(bt_json_set(summary, "damage", bt_json_string(bt_buffer_span(&damage))));
  if (export) {
    BT_TRY(bt_export_line(export, "end", summary));
    BT_TRY(bt_export_flush(export));
    BT_TRY(bt_json_set(summary, "hash", json_string(export->last.text)));
  }
  if (damage.length) return bt_fail(BT_STATE, "%s", damage.bytes);
  *out = bt_steal(&summary);
  return BT_OK;
}

bt_status bt_journal_verify(bt_journal *journal, json_t **out) { return audit_store(journal, NULL, out); }

bt_status bt_journal_export(bt_journal *journal, int fd, json_t **out) {
  json_auto_t *header = NULL;
  BT_TRY(bt_json_made(json_pack("{si}", "version", BT_JOURNAL_VERSION), &header));
  bt_export export = {.fd = fd};
  bt_status status = bt_export_line(&export, "audit", header);
  if (!bt_failed(status)) status = audit_store(journal, &export, out);
  bt_buffer_free(&export.pending);
  return status;
}
