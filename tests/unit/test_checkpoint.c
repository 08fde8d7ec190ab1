/* SQLite's WAL-reset bug, brought about on purpose.
 *
 * A checkpoint reads the log's header and then copies pages. If another connection resets the log in between,
 * SQLite up to 3.51.2 marks pages as copied that are yet to be written, and later drops them. A shim round
 * SQLite's file methods stops one journal's checkpoint at just those points, and lets a rival journal write.
 */
#include "base/system.h"
#include "runtime/journal/journal.h"
#include <pthread.h>
#include <setjmp.h>
#include <sqlite3.h>
#include <stdio.h>
#include <time.h>

#include <cmocka.h>

#define CHECKPOINT_LOCK 1         /* among the locks in SQLite's shared memory */
#define FILLS_THE_LOG (9 << 20)   /* bytes in an event whose commit starts a checkpoint */
#define RIVAL_CHANCE_MS 300       /* that the checkpoint waits for a rival which the guard should hold back */
#define RIVAL_CERTAINTY_MS 120000 /* and for one that nothing holds back */

static sqlite3_vfs *real_vfs;
static sqlite3_io_methods real_methods, shim_methods;

static _Thread_local enum { UNARMED, BEFORE_HEADER, AFTER_HEADER } stage;
static bt_lease *rival;
static int64_t rival_wait_ms;
static pthread_t rival_thread;
static bool rival_is_writing;
static int rival_writes_inside; /* that were committed within the checkpoint */

/* The event takes `bytes` or more even when it is compressed, since two of its digits hold a random byte. */
static bool append(bt_lease *lease, size_t bytes) {
  BT_AUTO_FREE char *digits = malloc(2 * bytes + 1);
  if (!digits || !bt_succeeded(bt_random_hex(digits, 2 * bytes + 1))) return false;
  json_auto_t *body = json_string(digits);
  return bt_succeeded(bt_journal_append(lease, "text", body, BT_WRITE_KEPT));
}

static void *write_as_rival(void *unused) {
  (void)unused;
  return append(rival, 5000) ? rival : NULL;
}

static void let_rival_write(void) {
  if (rival_is_writing) return;
  assert_int_equal(pthread_create(&rival_thread, NULL, write_as_rival, NULL), 0);
  int64_t until_ms = bt_wall_ms() + rival_wait_ms;
  rival_is_writing = pthread_timedjoin_np(rival_thread, NULL,
                                          &(struct timespec){until_ms / 1000, until_ms % 1000 * 1000000});
  if (!rival_is_writing) rival_writes_inside++;
}

/* The rival's first write finds the log long, and checkpoints all of it. */
static int shim_lock(sqlite3_file *file, int lock, int count, int flags) {
  if (stage == BEFORE_HEADER && lock == CHECKPOINT_LOCK &&
      flags == (SQLITE_SHM_LOCK | SQLITE_SHM_EXCLUSIVE)) {
    stage = AFTER_HEADER;
    let_rival_write();
  }
  return real_methods.xShmLock(file, lock, count, flags);
}

/* A checkpoint calls this once it has read a header that changed. The rival's second write resets the log. */
static int shim_unfetch(sqlite3_file *file, sqlite3_int64 offset, void *page) {
  if (stage == AFTER_HEADER) {
    stage = UNARMED;
    let_rival_write();
  }
  return real_methods.xUnfetch(file, offset, page);
}

static int shim_open(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *out_flags) {
  (void)vfs;
  int code = real_vfs->xOpen(real_vfs, name, file, flags, out_flags);
  if (code != SQLITE_OK || !(flags & SQLITE_OPEN_MAIN_DB)) return code;
  shim_methods = real_methods = *file->pMethods;
  shim_methods.xShmLock = shim_lock;
  shim_methods.xUnfetch = shim_unfetch;
  file->pMethods = &shim_methods;
  return code;
}

static void remove_from(const char *folder, const char *name) {
  char path[128];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  remove(path);
}

static bt_lease *open_with_run(const char *folder, const char *run, bt_journal **journal) {
  bt_lease *lease = NULL;
  assert_true(bt_succeeded(bt_journal_open(folder, journal)));
  assert_true(bt_succeeded(bt_journal_create(*journal, &(bt_new_run){.id = run, .user = ""}, &lease, NULL)));
  return lease;
}

/* Whether every commit is there after the race. Without the guard, the two journals lock different files. */
static bool survives_the_race(bool guarded) {
  char folder[] = "/tmp/bactrian-checkpoint-XXXXXX";
  assert_non_null(mkdtemp(folder));
  bt_journal *first, *second, *reader = NULL;
  bt_lease *lease = open_with_run(folder, "a", &first);
  if (!guarded) remove_from(folder, "journal.lock");
  rival = open_with_run(folder, "b", &second);
  rival_wait_ms = guarded ? RIVAL_CHANCE_MS : RIVAL_CERTAINTY_MS;
  rival_writes_inside = 0;

  stage = BEFORE_HEADER;
  assert_true(append(lease, FILLS_THE_LOG));
  assert_int_not_equal(stage, BEFORE_HEADER);
  stage = UNARMED;
  if (rival_is_writing) pthread_join(rival_thread, NULL);
  rival_is_writing = false;
  bool written = append(rival, FILLS_THE_LOG + (1 << 20)) && append(rival, 1);
  bt_lease_free(lease);
  bt_lease_free(rival);
  bt_journal_close(first);
  bt_journal_close(second);

  json_auto_t *summary = NULL;
  bool whole =
      bt_succeeded(bt_journal_open(folder, &reader)) && bt_succeeded(bt_journal_verify(reader, &summary));
  bt_journal_close(reader);
  const char *files[] = {"journal.db", "journal.db-wal", "journal.db-shm", "journal.lock", ""};
  for (size_t i = 0; i < BT_COUNT(files); i++) remove_from(folder, files[i]);
  return written && whole && json_integer_value(json_object_get(summary, "records")) >= 6;
}

static void a_writer_waits_for_a_checkpoint_and_nothing_is_lost(void **state) {
  (void)state;
  assert_true(survives_the_race(true));
  assert_int_equal(rival_writes_inside, 0);
}

/* Distributions mend SQLite without changing its version, so the loss is reported, and only the race is
 * required. */
static void without_the_turn_a_writer_gets_into_a_checkpoint(void **state) {
  (void)state;
  bool survived = survives_the_race(false);
  assert_int_equal(rival_writes_inside, 2);
  print_message("without the turn, SQLite %s %s commits\n", sqlite3_libversion(),
                survived ? "kept its" : "lost");
}

int main(void) {
  static sqlite3_vfs shim;
  real_vfs = sqlite3_vfs_find(NULL);
  shim = *real_vfs;
  shim.zName = "shim";
  shim.xOpen = shim_open;
  sqlite3_vfs_register(&shim, true);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_writer_waits_for_a_checkpoint_and_nothing_is_lost),
      cmocka_unit_test(without_the_turn_a_writer_gets_into_a_checkpoint),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
