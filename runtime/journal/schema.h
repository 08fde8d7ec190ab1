/* The stored format, which docs/journal.md describes. A change here needs a new BT_JOURNAL_VERSION.
 *
 * The arguments are each database's words for a whole number, for text that is compared by its bytes, and for
 * a table that is stored in the order of its key. */
#ifndef BT_RUNTIME_JOURNAL_SCHEMA_H
#define BT_RUNTIME_JOURNAL_SCHEMA_H

// clang-format off
#define BT_JOURNAL_SCHEMA(NUMBER, NAME, KEYED)                                                               \
  "CREATE TABLE bt_store(version " NUMBER ", runs " NUMBER ");"                                              \
  "INSERT INTO bt_store VALUES (1, 0);"                                                                      \
  "CREATE TABLE bt_runs(serial " NUMBER " PRIMARY KEY, id " NAME " UNIQUE, owner " NAME ","                  \
  " idempotency_key " NAME ", status " NAME ", created " NUMBER ", updated " NUMBER ", holder " NUMBER ","   \
  " held_until " NUMBER ", cancelled " NUMBER ", events " NUMBER ", head TEXT, approval " NAME ","           \
  " expires " NUMBER ", backoff " NUMBER ", seal TEXT, report TEXT);"                                        \
  "CREATE INDEX bt_runs_owner ON bt_runs(owner, serial);"                                                    \
  "CREATE INDEX bt_runs_status ON bt_runs(status, serial);"                                                  \
  "CREATE UNIQUE INDEX bt_runs_key ON bt_runs(owner, idempotency_key) WHERE idempotency_key IS NOT NULL;"    \
  "CREATE TABLE bt_events(serial " NUMBER ", number " NUMBER ", kind TEXT, time " NUMBER ", hash TEXT,"      \
  " body TEXT, PRIMARY KEY (serial, number));"                                                               \
  "CREATE TABLE bt_approvals(serial " NUMBER ", id " NAME " UNIQUE, expires " NUMBER ","                     \
  " PRIMARY KEY (serial, id))" KEYED ";"                                                                     \
  "CREATE TABLE bt_labels(scope " NAME ", stem " NAME ", digest " NAME ", place " NAME ", label " NAME ","   \
  " PRIMARY KEY (scope, stem, digest))" KEYED ";"                                                            \
  "CREATE TABLE bt_notes(scope " NAME ", name " NAME ", body TEXT, PRIMARY KEY (scope, name));"              \
  "CREATE TABLE bt_pruned(serial " NUMBER " PRIMARY KEY, runs " NUMBER ", time " NUMBER ", hash TEXT);"
// clang-format on
#endif
