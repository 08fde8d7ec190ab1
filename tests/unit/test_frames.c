/* Commits whose frames are written together: they take few writes, and are whole once they are acknowledged.
 */
#include "base/system.h"
#include "runtime/journal/sqlite_frames.h"
#include "sandbox/tree.h"
#include <fcntl.h>
#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

#define ROWS(count, bytes)                                                                                   \
  "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < " #count ")"                     \
  " INSERT INTO t SELECT 1, randomblob(" #bytes ") FROM n;"

static char folder[32];
static sqlite3 *writer;
static sqlite3_io_methods counting;
static const sqlite3_io_methods *real;
static int writes, failing_write;

static int count_write(sqlite3_file *file, const void *bytes, int length, sqlite3_int64 offset) {
  return ++writes == failing_write ? SQLITE_FULL : real->xWrite(file, bytes, length, offset);
}

static const char *path_of(const char *name) {
  static char path[64];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  return path;
}

static void execute(const char *sql) {
  assert_int_equal(sqlite3_exec(writer, sql, NULL, NULL, NULL), SQLITE_OK);
}

static int set_up(void **state) {
  (void)state;
  snprintf(folder, sizeof folder, "/tmp/bactrian-frames-XXXXXX");
  assert_non_null(mkdtemp(folder));
  assert_int_equal(sqlite3_open(path_of("db"), &writer), SQLITE_OK);
  execute("PRAGMA page_size = 1024; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
          "PRAGMA wal_autocheckpoint = 0; CREATE TABLE t(worth, filling)");
  sqlite3_file *log;
  sqlite3_file_control(writer, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
  real = log->pMethods;
  counting = *real;
  counting.xWrite = count_write;
  log->pMethods = &counting;
  failing_write = 0;
  return 0;
}

static int tear_down(void **state) {
  (void)state;
  sqlite3_close(writer);
  return !bt_tree_remove(AT_FDCWD, folder);
}

static bt_sqlite_frames frames;

static int commit(const char *changes, bool gathers) {
  execute("BEGIN");
  execute(changes);
  writes = 0;
  if (gathers) bt_sqlite_frames_gather(&frames, writer);
  int code = sqlite3_exec(writer, "COMMIT", NULL, NULL, NULL);
  if (gathers) bt_sqlite_frames_end(&frames);
  return code;
}

static int total_in(const char *name) {
  sqlite3 *reader;
  sqlite3_stmt *query;
  assert_int_equal(sqlite3_open(path_of(name), &reader), SQLITE_OK);
  assert_int_equal(sqlite3_prepare_v2(reader,
                                      "SELECT total(worth), (SELECT * FROM pragma_integrity_check) FROM t",
                                      -1, &query, NULL),
                   SQLITE_OK);
  assert_int_equal(sqlite3_step(query), SQLITE_ROW);
  assert_string_equal((const char *)sqlite3_column_text(query, 1), "ok");
  int total = sqlite3_column_int(query, 0);
  sqlite3_finalize(query);
  sqlite3_close(reader);
  return total;
}

static void copy(const char *from, const char *to) {
  BT_AUTO_BUFFER bt_buffer bytes = {0};
  assert_true(bt_succeeded(bt_file_read(path_of(from), &bytes)));
  assert_true(bt_succeeded(bt_file_replace(path_of(to), bt_buffer_span(&bytes), 0600)));
}

/* For another connection, and after a crash, when only the log's checksums say what was committed. */
static void assert_total(int wanted) {
  assert_int_equal(total_in("db"), wanted);
  copy("db", "crashed");
  copy("db-wal", "crashed-wal");
  assert_int_equal(total_in("crashed"), wanted);
}

static void a_small_commit_is_one_write(void **state) {
  (void)state;
  assert_int_equal(commit(ROWS(10, 900), false), SQLITE_OK);
  assert_true(writes > 20);
  assert_int_equal(commit(ROWS(10, 900), true), SQLITE_OK);
  assert_int_equal(writes, 1);
  assert_total(20);
}

static void a_large_commit_is_whole(void **state) {
  (void)state;
  assert_int_equal(commit(ROWS(500, 900), true), SQLITE_OK);
  assert_in_range(writes, 2, 20);
  assert_total(500);
}

static void so_is_one_that_overwrites_its_own_frames(void **state) {
  (void)state;
  execute("PRAGMA cache_size = 10");
  assert_int_equal(
      commit(ROWS(200, 900) "UPDATE t SET worth = 2;" ROWS(5, 900) "UPDATE t SET worth = 3", true),
      SQLITE_OK);
  assert_total(615);
}

static void so_is_one_that_starts_the_log_again(void **state) {
  (void)state;
  assert_int_equal(commit(ROWS(10, 900), true), SQLITE_OK);
  execute("PRAGMA wal_checkpoint(RESTART)");
  assert_int_equal(commit(ROWS(10, 900), true), SQLITE_OK);
  assert_total(20);
}

static void a_write_that_fails_fails_the_commit(void **state) {
  (void)state;
  for (failing_write = 1; failing_write <= 2; failing_write++) {
    assert_int_equal(commit(ROWS(80, 900), true), SQLITE_FULL);
    assert_total(0);
  }
  assert_int_equal(commit(ROWS(80, 900), true), SQLITE_OK);
  assert_total(80);
}

/* With a cache so small that frames are written all along. */
static int transact_gathering(const char *statements) {
  execute("PRAGMA cache_size = 10; BEGIN IMMEDIATE");
  writes = 0;
  bt_sqlite_frames_gather(&frames, writer);
  int code = sqlite3_exec(writer, statements, NULL, NULL, NULL);
  if (!sqlite3_get_autocommit(writer)) execute("ROLLBACK");
  bt_sqlite_frames_end(&frames);
  return code;
}

#define ONE_LONG_ROW "INSERT INTO t VALUES (1, randomblob(500000));"

static void frames_before_the_commit_are_gathered_too(void **state) {
  (void)state;
  execute("PRAGMA wal_checkpoint(TRUNCATE)");
  assert_int_equal(transact_gathering(ONE_LONG_ROW "COMMIT"), SQLITE_OK);
  assert_in_range(writes, 2, 20);
  assert_total(1);
  assert_int_equal(transact_gathering(ROWS(200, 900) "UPDATE t SET worth = 2; COMMIT"), SQLITE_OK);
  assert_total(402);
}

static void nothing_is_left_of_a_transaction_that_fails_on_the_way(void **state) {
  (void)state;
  assert_int_equal(transact_gathering(ONE_LONG_ROW), SQLITE_OK);
  assert_total(0);
  for (failing_write = 1; failing_write <= 8; failing_write++) {
    assert_int_equal(transact_gathering(ONE_LONG_ROW "COMMIT"), SQLITE_FULL);
    assert_total(0);
  }
  failing_write = 0;
  assert_int_equal(transact_gathering(ONE_LONG_ROW "COMMIT"), SQLITE_OK);
  assert_total(1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_small_commit_is_one_write),
      TEST(a_large_commit_is_whole),
      TEST(so_is_one_that_overwrites_its_own_frames),
      TEST(so_is_one_that_starts_the_log_again),
      TEST(a_write_that_fails_fails_the_commit),
      TEST(frames_before_the_commit_are_gathered_too),
      TEST(nothing_is_left_of_a_transaction_that_fails_on_the_way),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
