/* The stored format, which docs/journal.md describes. A change here needs a new BT_JOURNAL_VERSION, and a
 * step in migrate.c.
 *
 * The arguments are each database's words for a whole number, for text that is compared by its bytes, and for
 * a table that is stored in the order of its key. That suits only short rows, since SQLite reads whole rows
 * as it searches such a table. */
#ifndef BT_RUNTIME_JOURNAL_SCHEMA_H
#define BT_RUNTIME_JOURNAL_SCHEMA_H

// clang-format off
/* What format 2 adds. Each statement is followed by THEN. */
#define BT_JOURNAL_ADDED_IN_2(NUMBER, NAME, KEYED, THEN)                                                     \
  "CREATE INDEX bt_runs_asking ON bt_runs(serial) WHERE approval IS NOT NULL" THEN()                         \
  "CREATE INDEX bt_runs_resuming ON bt_runs(resume_at) WHERE resume_at > 0" THEN()                           \
  "CREATE TABLE bt_briefs(serial " NUMBER ", part " NAME ", seal TEXT, body TEXT,"                           \
  " PRIMARY KEY (serial, part))" THEN()                                                                      \
  "CREATE TABLE bt_tools(tool " NAME ", serial " NUMBER ", PRIMARY KEY (tool, serial))" KEYED THEN()         \
  "CREATE INDEX bt_tools_run ON bt_tools(serial)" THEN()                                                     \
  "CREATE TABLE bt_sessions(id " NAME " PRIMARY KEY, revision " NUMBER ", updated " NUMBER ", seal TEXT,"    \
  " body TEXT)" THEN()                                                                                       \
  "CREATE TABLE bt_facts(session " NAME ", name " NAME ", seal TEXT, body TEXT,"                             \
  " PRIMARY KEY (session, name))" THEN()                                                                     \
  "CREATE TABLE bt_links(name " NAME " PRIMARY KEY, session " NAME ", seal TEXT, body TEXT)" THEN()          \
  "CREATE INDEX bt_links_session ON bt_links(session)" THEN()                                                \
  "CREATE TABLE bt_spent(digest " NAME " PRIMARY KEY, run " NAME ", call " NUMBER ")" KEYED THEN()
#define BT_SEMICOLON() ";"
#define BT_COMMA() ,

#define BT_JOURNAL_SCHEMA(NUMBER, NAME, KEYED)                                                               \
  "CREATE TABLE bt_store(version " NUMBER ", runs " NUMBER ");"                                              \
  "INSERT INTO bt_store VALUES (2, 0);"                                                                      \
  "CREATE TABLE bt_runs(serial " NUMBER " PRIMARY KEY, id " NAME " UNIQUE, owner " NAME ","                  \
  " idempotency_key " NAME ", status " NAME ", created " NUMBER ", updated " NUMBER ", holder " NUMBER ","   \
  " held_until " NUMBER ", cancelled " NUMBER ", events " NUMBER ", head TEXT, approval " NAME ","           \
  " expires " NUMBER ", takeover_pause " NUMBER ", resume_at " NUMBER " NOT NULL, seal TEXT, report TEXT);"  \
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
  "CREATE TABLE bt_pruned(serial " NUMBER " PRIMARY KEY, runs " NUMBER ", time " NUMBER ", hash TEXT);"      \
  BT_JOURNAL_ADDED_IN_2(NUMBER, NAME, KEYED, BT_SEMICOLON)

/* From format 1 to 2, as the elements of an array that end with a comma. A process of the earlier release that
 * is still connected names `backoff` whenever it takes a run, so the new name keeps it from replaying events
 * that it would misread. */
#define BT_JOURNAL_UPGRADE_TO_2(NUMBER, NAME, KEYED)                                                         \
  "ALTER TABLE bt_runs RENAME COLUMN backoff TO takeover_pause",                                             \
  ("ALTER TABLE bt_runs ADD COLUMN resume_at " NUMBER " NOT NULL DEFAULT 0"),                                \
  BT_JOURNAL_ADDED_IN_2(NUMBER, NAME, KEYED, BT_COMMA)
// clang-format on
#endif
