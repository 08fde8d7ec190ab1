/* What the journal needs from a database. The logic and the SQL are shared, and a driver carries them out.
 *
 * Besides the tables, a driver gives SQL two functions: bt_now(), the database's clock in milliseconds, and
 * bt_held(holder, held_until), whether a lease's holder is alive. It also has PostgreSQL's octet_length. */
#ifndef BT_RUNTIME_JOURNAL_DATABASE_H
#define BT_RUNTIME_JOURNAL_DATABASE_H

#include "base/system.h"
#include "runtime/journal/journal.h"
#include <pthread.h>

#define BT_DATABASE_PATIENCE_MS 30000 /* for a database that is locked, restarting or silent */
#define BT_DATABASE_GLANCE_MS 1000    /* for tidying up, and after the patience has run out once */
#define BT_MAX_STATEMENTS 128         /* distinct ones that a connection keeps prepared */
#define BT_MAX_ARGUMENTS 12
#define BT_MAX_COLUMNS 16

typedef struct {
  bool is_number;
  bool is_body; /* text that SQL only stores and gives back, so a driver may keep it compressed */
  int64_t number;
  const char *text; /* NULL for SQL's null */
} bt_argument;
#define BT_SQL_TEXT(value) ((bt_argument){.text = (value)})
#define BT_SQL_BODY(value) ((bt_argument){.is_body = true, .text = (value)})
#define BT_SQL_NUMBER(value) ((bt_argument){.is_number = true, .number = (value)})

typedef struct {
  const char *sql; /* a literal, since its address names the prepared statement. Arguments are $1, $2... */
  const bt_argument *arguments;
  size_t count;
  bool unprepared; /* the text was put together, or is run once, so it is not kept */
} bt_statement;
#define BT_SQL(sql, ...)                                                                                     \
  ((bt_statement){sql, (bt_argument[]){__VA_ARGS__}, BT_COUNT(((bt_argument[]){__VA_ARGS__})), false})
#define BT_SQL_PLAIN(sql) ((bt_statement){sql, NULL, 0, false})

/* One value of a row. It lasts only until the row has been taken. */
typedef struct {
  const char *column;
  bool is_number;
  int64_t number;
  bt_span text; /* its bytes are NULL for a number, and for SQL's null */
} bt_sql_cell;

/* It is called while the connection is in use, so it must not use the journal. */
typedef struct {
  bt_status (*take)(void *context, const bt_sql_cell *cells, size_t count);
  void *context;
} bt_row_taker;

typedef enum {
  BT_ACCESS_READ,     /* no transaction */
  BT_ACCESS_SNAPSHOT, /* reads that all see one moment */
  BT_ACCESS_WRITE,
  BT_ACCESS_DURABLE,
} bt_access;

/* Each driver's connection starts with this. */
typedef struct bt_connection {
  bt_journal *journal;
  struct bt_connection *next_idle;
  bool broken;        /* set by the driver: do not use it again */
  bool transient;     /* set by the driver: the work that failed may succeed if it is done again */
  bool repeated;      /* this work was tried before, and that try may have been committed */
  int64_t give_up_ms; /* when the driver stops waiting, on the monotonic clock; 0 gives each wait the whole
                         patience */
  int64_t
      clock_offset_ms; /* set by a driver whose database has its own clock: that, less the monotonic one */
} bt_connection;

static inline int64_t bt_connection_deadline(const bt_connection *connection) {
  return connection->give_up_ms ? connection->give_up_ms : bt_monotonic_ms() + BT_DATABASE_PATIENCE_MS;
}

typedef struct {
  size_t max_connections;
  const char *const *upgrade_to_2; /* statements, and then NULL */
  bt_status (*open)(bt_journal *journal, const char *location);
  void (*close)(bt_journal *journal);
  size_t connection_size; /* of its own struct, which starts with a bt_connection */
  /* The first connection also makes the tables if there are none, and sets `version_found`. */
  bt_status (*connect)(bt_connection *connection, bool first);
  void (*disconnect)(bt_connection *connection); /* and frees it, even if connecting failed */

  bt_status (*begin)(bt_connection *connection, bt_access access);
  /* With neither result wanted, the statement may be held back, and its failure is then that of a later
   * call. */
  bt_status (*run)(bt_connection *connection, bt_statement statement, const bt_row_taker *rows,
                   int64_t *changed);
  bt_status (*commit)(bt_connection *connection);
  void (*rollback)(bt_connection *connection);
  /* Completes a durable commit, with no connection held so that threads share syncs. May be NULL. */
  bt_status (*sync)(bt_journal *journal);

  /* Between these two, bt_held is true of the lease's token for as long as this process lives. */
  bt_status (*hold)(bt_lease *lease);
  void (*release)(bt_lease *lease);
} bt_driver;

/* A new connection, outside the pool. The driver's `disconnect` ends it. */
BT_MUST_CHECK bt_status bt_connection_open(bt_journal *journal, bool first, int64_t give_up_ms,
                                           bt_connection **out);

extern const bt_driver bt_sqlite_driver, bt_postgres_driver;

struct bt_journal {
  const bt_driver *driver;
  void *state;      /* the driver's */
  int64_t lease_ms; /* how long a lease outlives its last renewal; 0 where leases do not expire */
  int64_t version_found;
  atomic_bool has_failed_sync; /* one that was made ahead, and that no write has heard of yet */
  pthread_mutex_t lock;
  pthread_cond_t connection_freed;
  bt_connection *idle;
  size_t connection_count;
};

/* Runs `work` as one transaction, again if the database asks for that or was restarted. */
typedef bt_status (*bt_work)(bt_connection *connection, void *context);
BT_MUST_CHECK bt_status bt_transact(bt_journal *journal, bt_access access, bt_work work, void *context);
/* The same with another patience than BT_DATABASE_PATIENCE_MS. It covers the wait for a connection and every
 * try. */
BT_MUST_CHECK bt_status bt_transact_within(bt_journal *journal, int64_t patience_ms, bt_access access,
                                           bt_work work, void *context);
/* Runs it once, on a connection of the caller's. */
BT_MUST_CHECK bt_status bt_transact_on(bt_connection *connection, bt_access access, bt_work work,
                                       void *context);
/* One statement by itself. */
BT_MUST_CHECK bt_status bt_journal_select(bt_journal *journal, bt_statement statement, json_t **rows);
/* Its first row, or NULL. */
BT_MUST_CHECK bt_status bt_journal_select_row(bt_journal *journal, bt_statement statement, json_t **row);

static inline BT_MUST_CHECK bt_status bt_sql_do(bt_connection *connection, bt_statement statement) {
  return connection->journal->driver->run(connection, statement, NULL, NULL);
}
static inline BT_MUST_CHECK bt_status bt_sql_change(bt_connection *connection, bt_statement statement,
                                                    int64_t *changed) {
  return connection->journal->driver->run(connection, statement, NULL, changed);
}
static inline BT_MUST_CHECK bt_status bt_sql_take(bt_connection *connection, bt_statement statement,
                                                  bt_row_taker rows) {
  return connection->journal->driver->run(connection, statement, &rows, NULL);
}
/* A list of objects, keyed by column. */
BT_MUST_CHECK bt_status bt_sql_rows(bt_connection *connection, bt_statement statement, json_t **rows);
/* The first row, or NULL. */
BT_MUST_CHECK bt_status bt_sql_row(bt_connection *connection, bt_statement statement, json_t **row);

static inline int64_t bt_row_number(const json_t *row, const char *column) {
  return json_integer_value(json_object_get(row, column));
}
/* "" for null. */
static inline const char *bt_row_text(const json_t *row, const char *column) {
  return bt_json_span(json_object_get(row, column)).bytes;
}
/* Replaces the JSON text in a column by its value. Null stays null. */
BT_MUST_CHECK bt_status bt_row_parse(json_t *row, const char *column);

/* Fails with BT_LIMIT for a name that is too long, and BT_USAGE for one that is not UTF-8. Accepts NULL. */
BT_MUST_CHECK bt_status bt_journal_check_name(const char *what, const char *name);
static inline BT_MUST_CHECK bt_status bt_no_such_run(const char *run) {
  return bt_fail(BT_MISSING, "there is no run %s", run);
}
BT_MUST_CHECK bt_status bt_journal_serial(bt_journal *journal, const char *run, int64_t *out);
/* Upgrades a store of an earlier format, and refuses a later one. */
BT_MUST_CHECK bt_status bt_journal_migrate(bt_journal *journal);
#endif
