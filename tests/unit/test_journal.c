/* The journal's one suite. It runs on SQLite, or on the scratch PostgreSQL database that
 * BACTRIAN_TEST_DATABASE names, which it empties. */
#include "base/system.h"
#include "runtime/journal/database.h"
#include "runtime/journal/event_page.h"
#include "runtime/journal/sqlite_packing.h"
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <cmocka.h>

#define OK(call) assert_ok(call, __LINE__)
#define FAILS(call, kind, words) assert_fails(call, kind, words, __LINE__)

static const char *database;
static char folder[64];
static const char *location;
static bt_journal *journal;

static void assert_ok(bt_status status, int line) {
  if (bt_failed(status)) fail_msg("line %d: %s", line, status.error->message);
}

static void assert_fails(bt_status status, bt_kind kind, const char *words, int line) {
  if (!status.error)
    fail_msg("line %d: succeeded", line);
  else if (status.error->kind != kind || !strstr(status.error->message, words))
    fail_msg("line %d: %s: %s", line, bt_kind_name(status.error->kind), status.error->message);
  bt_status_free(status);
}

/* Takes `value`. */
static void assert_json(json_t *value, const char *expected) {
  BT_AUTO_FREE char *text = NULL;
  OK(bt_json_text(value, 0, &text));
  assert_string_equal(text, expected);
  json_decref(value);
}

static bt_status run_sql(bt_connection *connection, void *sql) {
  return bt_sql_do(connection, BT_SQL_PLAIN(sql));
}
static void sql(const char *text) { OK(bt_transact(journal, BT_ACCESS_WRITE, run_sql, (void *)text)); }

static int set_up(void **state) {
  (void)state;
  strcpy(folder, "/tmp/bactrian journal é XXXXXX");
  location = database ? database : mkdtemp(folder);
  OK(bt_journal_open(location, &journal));
  return 0;
}

static int tear_down(void **state) {
  (void)state;
  if (database) {
    sql("DROP SCHEMA public CASCADE");
    sql("CREATE SCHEMA public");
  }
  bt_journal_close(journal);
  const char *files[] = {"journal.db", "journal.db-wal", "journal.db-shm", "journal.lock", ""};
  for (size_t i = 0; !database && i < BT_COUNT(files); i++) {
    BT_AUTO_FREE char *path = NULL;
    OK(bt_format(&path, "%s/%s", folder, files[i]));
    remove(path);
  }
  return 0;
}

static bt_lease *create(const char *id, const char *user) {
  bt_lease *lease;
  OK(bt_journal_create(journal, &(bt_new_run){.id = id, .user = user, .job = json_true()}, &lease, NULL));
  return lease;
}

static void stop(bt_lease *lease, const char *status, const char *approval) {
  OK(bt_journal_stop(lease,
                     &(bt_run_stop){status, json_false(), approval, bt_wall_ms() + 60000, BT_WRITE_KEPT, 0}));
  bt_lease_free(lease);
}

static void finished_run(const char *id) {
  bt_lease *lease = create(id, "");
  for (int i = 0; i < 3; i++) OK(bt_journal_append(lease, "call", json_true(), BT_WRITE_BUFFERED));
  stop(lease, "done", NULL);
}

static json_t *column(json_t *rows, const char *name) {
  json_t *values = json_array();
  for (bt_walk each = {.list = rows}; bt_walk_next(&each);)
    json_array_append(values, json_object_get(each.value, name));
  json_decref(rows);
  return values;
}

static json_t *listed(bt_run_filter filter) {
  json_t *rows;
  OK(bt_journal_list(journal, &filter, &rows));
  return column(rows, "id");
}

static json_t *events(const char *run, int64_t after, const char *name) {
  json_t *rows;
  OK(bt_journal_events(journal, run, after, &rows));
  return column(rows, name);
}

static void events_come_back_in_order_and_whole(void **state) {
  (void)state;
  bt_lease *lease = create("a", "emma");
  json_auto_t *odd = json_pack("[s#sI]", "a\0b", 3, "é'$1", (json_int_t)INT64_MAX);
  OK(bt_journal_append(lease, "one", odd, BT_WRITE_BUFFERED));
  assert_json(events("a", 0, "kind"), "[]");
  OK(bt_journal_append(lease, "two", NULL, BT_WRITE_KEPT));
  OK(bt_journal_append(lease, "three", json_true(), BT_WRITE_DURABLE));
  assert_json(events("a", 0, "body"), "[[\"a\\u0000b\",\"é'$1\",9223372036854775807],null,true]");
  for (int i = 0; i < 100; i++) OK(bt_journal_append(lease, "more", NULL, BT_WRITE_BUFFERED));
  stop(lease, "done", NULL);
  assert_json(events("a", 101, "number"), "[102,103]");

  json_t *run;
  OK(bt_journal_run(journal, "a", &run));
  assert_in_range(bt_row_number(run, "created"), bt_wall_ms() - 600000, bt_row_number(run, "updated"));
  json_object_del(run, "created");
  json_object_del(run, "updated");
  assert_json(run, "{\"id\":\"a\",\"user\":\"emma\",\"status\":\"done\",\"job\":true,\"report\":false,"
                   "\"approval\":null,\"expires\":null}");
  FAILS(bt_journal_run(journal, "b", &run), BT_MISSING, "no run b");
  FAILS(bt_journal_claim(journal, "b", &lease), BT_MISSING, "no run b");
  FAILS(bt_journal_claim(journal, "a", &lease), BT_CONFLICT, "ended as done");
  FAILS(bt_journal_run(journal, "\xff", &run), BT_USAGE, "UTF-8");
}

static bt_status check_numbered(void *count, const bt_stored_event *event) {
  assert_int_equal(event->number, ++*(int64_t *)count);
  assert_int_equal(event->body.length, event->number * 50 + 2);
  assert_true(event->number < 300 || !event->has_successor);
  assert_string_equal(event->kind, "text");
  json_auto_t *same = NULL, *body = NULL;
  OK(bt_json_parse(event->body, &body));
  OK(bt_journal_event(journal, "a", event->number, &same));
  assert_true(json_equal(json_object_get(same, "body"), body));
  return BT_OK;
}

static void replay_gives_each_event_small_or_large(void **state) {
  (void)state;
  bt_lease *lease = create("a", "");
  for (int number = 1; number <= 300; number++) {
    json_auto_t *body = bt_json_format("%*s", number * 50, "");
    OK(bt_journal_append(lease, "text", body, BT_WRITE_BUFFERED));
  }
  stop(lease, "waiting", NULL);
  int64_t count = 0;
  OK(bt_journal_replay(journal, "a", &(bt_replay_mark){0}, check_numbered, &count));
  assert_int_equal(count, 300);
  json_t *event;
  sql("UPDATE bt_events SET body = replace(body, ' ', '!') WHERE number = 250");
  FAILS(bt_journal_event(journal, "a", 250, &event), BT_STATE, "record 250 of run a was edited");
  FAILS(bt_journal_event(journal, "a", 301, &event), BT_STATE, "missing");
  count = 0;
  FAILS(bt_journal_replay(journal, "a", &(bt_replay_mark){0}, check_numbered, &count), BT_STATE,
        "record 250 of run a was edited");
  assert_int_equal(count, 249);
  FAILS(bt_journal_replay(journal, "b", &(bt_replay_mark){0}, NULL, NULL), BT_MISSING, "no run b");
}

static void a_lease_is_confirmed_only_while_it_is_held(void **state) {
  (void)state;
  bt_lease *lease = create("a", "");
  OK(bt_lease_confirm(lease));
  sql("UPDATE bt_runs SET held_until = 0"); /* it lapsed, and nobody took the run */
  OK(bt_lease_confirm(lease));
  assert_json(listed((bt_run_filter){.abandoned = true}), "[]");
  sql("UPDATE bt_runs SET holder = 7");
  FAILS(bt_lease_confirm(lease), BT_CONFLICT, "no longer");
  bt_lease_free(lease);
}

/* `expected` is "" if the key is this call's. */
static void assert_spender(bt_lease *lease, const char *tool, int64_t call, const char *expected) {
  BT_AUTO_FREE char *spender = NULL;
  OK(bt_journal_spend(lease, &(bt_once){tool, bt_span_of("invoice 7"), call}, &spender));
  assert_string_equal(spender ? spender : "", expected);
}

static void a_once_key_is_spent_by_one_call(void **state) {
  (void)state;
  bt_lease *a = create("a", "emma"), *b = create("b", "noah");
  assert_spender(a, "pay", 1, "");
  assert_spender(a, "pay", 1, "");
  assert_spender(a, "pay", 2, "a");
  assert_spender(b, "refund", 1, "");
  OK(bt_journal_unspend(b, &(bt_once){"pay", bt_span_of("invoice 7"), 1}));
  assert_spender(b, "pay", 1, "a");
  OK(bt_journal_unspend(a, &(bt_once){"pay", bt_span_of("invoice 7"), 1}));
  assert_spender(b, "pay", 1, "");
  stop(b, "done", NULL);
  OK(bt_journal_prune(journal, INT64_MAX, &(int64_t){0}));
  assert_spender(a, "pay", 1, "b");
  bt_lease_free(a);
}

static void a_run_that_is_put_down_is_offered_when_due(void **state) {
  (void)state;
  const char *statuses[] = {"waiting", "running"};
  bt_lease_free(create("a", ""));
  for (size_t i = 0; i < 20; i++) {
    bool due = i % 4 < 2;
    bt_lease *lease;
    OK(bt_journal_claim(journal, "a", &lease));
    assert_json(listed((bt_run_filter){.abandoned = true}), "[]");
    OK(bt_journal_stop(lease,
                       &(bt_run_stop){.status = statuses[i % 2], .resume_at_ms = due ? 1 : INT64_MAX}));
    bt_lease_free(lease);
    assert_json(listed((bt_run_filter){.abandoned = true}), due ? "[\"a\"]" : "[]");
    OK(bt_journal_replay(journal, "a", &(bt_replay_mark){0}, NULL, NULL));
  }
}

static void a_key_names_one_run_for_each_user(void **state) {
  (void)state;
  char longest[BT_JOURNAL_MAX_NAME + 1], other[BT_JOURNAL_MAX_NAME + 2];
  OK(bt_random_hex(longest, sizeof longest));
  OK(bt_random_hex(other, sizeof other));
  bt_lease *lease;
  char *existing;
  FAILS(bt_journal_create(journal, &(bt_new_run){"a", "", other, NULL, false}, &lease, &existing), BT_LIMIT,
        "1024");
  OK(bt_journal_create(journal, &(bt_new_run){"a", other + 1, longest, NULL, true}, &lease, &existing));
  bt_lease_free(lease);
  OK(bt_journal_create(journal, &(bt_new_run){"b", other + 1, longest, NULL, false}, &lease, &existing));
  assert_null(lease);
  assert_string_equal(existing, "a");
  free(existing);
  OK(bt_journal_create(journal, &(bt_new_run){"c", "noah", longest, NULL, false}, &lease, &existing));
  assert_null(existing);
  bt_lease_free(lease);
  assert_json(listed((bt_run_filter){0}), "[\"c\",\"a\"]");
}

static void lists_are_filtered_and_paged(void **state) {
  (void)state;
  stop(create("a", "emma"), "done", NULL);
  stop(create("b", "noah"), "waiting", "ask");
  stop(create("c", "emma"), "waiting", NULL);
  bt_lease_free(create("d", "emma"));
  bt_lease *held = create("e", "emma");
  assert_json(listed((bt_run_filter){.limit = 2}), "[\"e\",\"d\"]");
  assert_json(listed((bt_run_filter){.limit = 2, .before = "d"}), "[\"c\",\"b\"]");
  assert_json(listed((bt_run_filter){.user = "noah"}), "[\"b\"]");
  assert_json(listed((bt_run_filter){.status = "waiting"}), "[\"c\",\"b\"]");
  assert_json(listed((bt_run_filter){.status = "waiting", .user = "emma"}), "[\"c\"]");
  assert_json(listed((bt_run_filter){.abandoned = true}), "[\"d\"]");
  assert_json(listed((bt_run_filter){.abandoned = true, .user = "noah"}), "[]");
  bt_lease_free(held);
}

static void an_approval_is_good_once(void **state) {
  (void)state;
  stop(create("a", "emma"), "waiting", "first");
  bt_lease *lease, *other;
  OK(bt_journal_claim(journal, "a", &lease));
  FAILS(bt_journal_decide(journal, "first", NULL, &other), BT_CONFLICT, "still running");
  stop(lease, "waiting", "first");
  OK(bt_journal_decide(journal, "first", json_true(), &lease));
  assert_json(events("a", 0, "kind"), "[\"decision\"]");
  FAILS(bt_journal_stop(lease, &(bt_run_stop){"waiting", NULL, "first", INT64_MAX, BT_WRITE_KEPT, 0}),
        BT_CONFLICT, "used before");
  OK(bt_journal_stop(lease, &(bt_run_stop){"waiting", NULL, "late", 5, BT_WRITE_KEPT, 0}));
  FAILS(bt_journal_append(lease, "after", NULL, BT_WRITE_KEPT), BT_CONFLICT, "no longer");
  bt_lease_free(lease);
  FAILS(bt_journal_decide(journal, "first", NULL, &lease), BT_CONFLICT, "already been decided");
  FAILS(bt_journal_decide(journal, "late", NULL, &lease), BT_CONFLICT, "expired");
  FAILS(bt_journal_decide(journal, "never", NULL, &lease), BT_MISSING, "no approval");
  assert_json(listed((bt_run_filter){.status = "waiting"}), "[\"a\"]");
  OK(bt_journal_claim(journal, "a", &lease));
  stop(lease, "failed", NULL);
  json_t *approval;
  OK(bt_journal_approval(journal, "late", &approval));
  assert_json(approval, "{\"id\":\"late\",\"run\":\"a\",\"user\":\"emma\",\"expires\":5,\"open\":false}");
}

/* A connection must not cross a fork, so the journal is opened again on both sides. */
static pid_t fork_with_journal(void) {
  bt_journal_close(journal);
  pid_t child = fork();
  if (!bt_succeeded(bt_journal_open(location, &journal))) abort();
  return child;
}

static int exit_code(pid_t child) {
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void one_of_many_racing_processes_decides(void **state) {
  (void)state;
  stop(create("a", ""), "waiting", "ask");
  int gate[2], winners = 0;
  assert_int_equal(pipe(gate), 0);
  pid_t children[6];
  for (size_t i = 0; i < BT_COUNT(children); i++) {
    if ((children[i] = fork_with_journal())) continue;
    close(gate[1]);
    bt_lease *lease;
    if (read(gate[0], &(char){0}, 1)) _exit(9);
    bt_status status = bt_journal_decide(journal, "ask", NULL, &lease);
    if (!bt_failed(status)) _exit(1);
    _exit(status.error->kind == BT_CONFLICT ? 0 : 9);
  }
  close(gate[0]);
  close(gate[1]);
  for (size_t i = 0; i < BT_COUNT(children); i++) winners += exit_code(children[i]);
  assert_int_equal(winners, 1);
  assert_json(events("a", 0, "kind"), "[\"decision\"]");
}

/* A process that holds run "a" and is stopped. Once continued, it exits with 0 if its next write is fenced.
 */
static pid_t stalled_holder(void) {
  pid_t child = fork_with_journal();
  if (child == 0) {
    bt_lease *lease = create("a", "");
    OK(bt_journal_append(lease, "before", NULL, BT_WRITE_KEPT));
    raise(SIGSTOP);
    bt_status status = bt_journal_append(lease, "stale", NULL, BT_WRITE_DURABLE);
    _exit(bt_failed(status) && status.error->kind == BT_CONFLICT ? 0 : 1);
  }
  assert_int_equal(waitpid(child, NULL, WUNTRACED), child);
  return child;
}

/* On one machine there is nothing to wait for. */
static bt_lease *take_over(void) {
  bt_lease *lease;
  for (int tries = 0; database && tries < 600; tries++, usleep(50000))
    if (bt_succeeded(bt_journal_claim(journal, "a", &lease))) return lease;
  OK(bt_journal_claim(journal, "a", &lease));
  return lease;
}

static void a_dead_holders_run_is_taken_over(void **state) {
  (void)state;
  pid_t child = stalled_holder();
  bt_lease *lease;
  if (!database) FAILS(bt_journal_claim(journal, "a", &lease), BT_CONFLICT, "still running");
  kill(child, SIGKILL);
  exit_code(child);
  lease = take_over();
  OK(bt_journal_append(lease, "after", NULL, BT_WRITE_KEPT));
  if (database) usleep((unsigned)journal->lease_ms * 1500); /* only the heartbeat keeps it now */
  assert_json(listed((bt_run_filter){.abandoned = true}), "[]");
  bt_lease_free(lease);
  assert_json(events("a", 0, "kind"), "[\"before\",\"after\"]");
}

static void a_stalled_holder_writes_unless_it_was_replaced(void **state) {
  pid_t child = stalled_holder();
  kill(child, SIGCONT);
  assert_int_equal(exit_code(child), 1);
  tear_down(state);
  set_up(state);

  child = stalled_holder();
  if (!database) sql("UPDATE bt_runs SET holder = 0"); /* as if its lock were lost */
  bt_lease *lease = take_over();
  kill(child, SIGCONT);
  assert_int_equal(exit_code(child), 0);
  bt_lease_free(lease);
  assert_json(events("a", 0, "kind"), "[\"before\"]");
}

static void a_run_that_keeps_losing_its_holder_is_offered_less_often(void **state) {
  (void)state;
  bt_lease *lease = create("a", "");
  bt_lease_free(lease);
  assert_json(listed((bt_run_filter){.abandoned = true}), "[\"a\"]");
  for (int deaths = 0; deaths < 40; deaths++) {
    OK(bt_journal_claim(journal, "a", &lease));
    bt_lease_free(lease);
  }
  assert_json(listed((bt_run_filter){.abandoned = true}), "[]");
  sql("UPDATE bt_runs SET updated = updated - 3 * 3600000");
  assert_json(listed((bt_run_filter){.abandoned = true}), "[\"a\"]");
}

static void cancellation_reaches_this_holder_and_the_next(void **state) {
  (void)state;
  bt_lease *lease = create("a", "");
  atomic_bool flag = false;
  bt_lease_watch(lease, &flag);
  assert_false(bt_lease_cancelled(lease));
  OK(bt_journal_cancel(journal, "a"));
  for (int tries = 0; tries < 3000 && !(bt_lease_cancelled(lease) && flag); tries++) usleep(10000);
  assert_true(flag);
  bt_lease_free(lease);
  OK(bt_journal_claim(journal, "a", &lease));
  assert_true(bt_lease_cancelled(lease));
  bt_lease_free(lease);
  FAILS(bt_journal_cancel(journal, "b"), BT_MISSING, "no run");
}

static json_t *labels(const char *user, const char *place, bool prefix) {
  json_t *found;
  OK(bt_journal_labels(journal, user, place, prefix, &found));
  return found;
}

static void places_and_notes_are_kept_apart_by_user(void **state) {
  (void)state;
  bt_lease *lease = create("a", "");
  char long_place[5000];
  OK(bt_random_hex(long_place, sizeof long_place));
  OK(bt_journal_label_add(lease, "", "/é/a", json_true(), BT_WRITE_BUFFERED));
  OK(bt_journal_label_add(lease, "", "/é/a", json_true(), BT_WRITE_KEPT));
  OK(bt_journal_label_add(lease, "", "/é/\U0010FFFFz", json_false(), BT_WRITE_DURABLE));
  OK(bt_journal_label_add(lease, NULL, long_place, json_null(), BT_WRITE_KEPT));
  assert_json(labels("", "/é/a", false), "[true]");
  assert_json(labels("", "/é/", false), "[]");
  assert_json(labels("", "/é/", true), "[false,true]");
  assert_json(labels("", "/%", true), "[]");
  assert_json(labels("shared", "", true), "[]");
  assert_json(labels(NULL, long_place, false), "[null]");
  long_place[4000] = '\0';
  assert_json(labels(NULL, long_place, true), "[null]");
  long_place[3999] = 'x';
  assert_json(labels(NULL, long_place, true), "[]");

  json_t *found;
  OK(bt_journal_note_set(lease, "emma", "b", json_true()));
  OK(bt_journal_note_set(lease, "emma", "b", json_false()));
  OK(bt_journal_note_set(lease, "emma", "C", json_true()));
  OK(bt_journal_note_set(lease, "emma", "gone", json_true()));
  OK(bt_journal_note_set(lease, "emma", "gone", NULL));
  OK(bt_journal_note_list(journal, "emma", &found));
  assert_json(found, "[\"C\",\"b\"]");
  OK(bt_journal_note_get(journal, "emma", "b", &found));
  assert_json(found, "false");
  OK(bt_journal_note_get(journal, "noah", "b", &found));
  assert_json(found, "null");
  bt_lease_free(lease);
}

static void *create_runs(void *prefix) {
  for (int i = 0; i < 40; i++) {
    char id[32];
    snprintf(id, sizeof id, "%s%d", (char *)prefix, i);
    finished_run(id);
  }
  return NULL;
}

static void threads_and_processes_share_a_journal(void **state) {
  (void)state;
  pid_t child = fork_with_journal();
  if (child == 0) _exit(create_runs("child") != NULL);
  pthread_t threads[4];
  char *names[] = {"a", "b", "c", "d"};
  for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, create_runs, names[i]);
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
  assert_int_equal(exit_code(child), 0);
  json_t *summary;
  OK(bt_journal_verify(journal, &summary));
  assert_json(summary, "{\"runs\":200,\"records\":800,\"pruned\":0}");
}

static void verification_finds_each_kind_of_damage(void **state) {
  static const char *const cases[][2] = {
      {"UPDATE bt_events SET body = 'false' WHERE serial = 2 AND number = 2", "record 2 of run b was edited"},
      {"UPDATE bt_events SET body = '{' WHERE serial = 2 AND number = 0", "record 0 of run b was edited"},
      {"UPDATE bt_events SET time = 1 WHERE serial = 2 AND number = 3", "record 3 of run b was edited"},
      {"UPDATE bt_runs SET owner = 'noah' WHERE serial = 2", "record 0 of run b was edited"},
      {"UPDATE bt_runs SET report = 'true' WHERE serial = 2", "report of run b was edited"},
      {"UPDATE bt_runs SET status = 'running' WHERE serial = 2", "report of run b was edited"},
      {"DELETE FROM bt_events WHERE serial = 2 AND number = 1", "record 1 of run b is missing"},
      {"DELETE FROM bt_events WHERE serial = 2 AND number = 3", "record 3 of run b is missing"},
      {"UPDATE bt_runs SET events = 2, head = (SELECT hash FROM bt_events WHERE serial = 2 AND number = 2)"
       " WHERE serial = 2",
       "last records of run b were edited"},
      {"DELETE FROM bt_runs WHERE serial = 2", "run number 2 is missing"},
      {"DELETE FROM bt_runs WHERE serial = 3", "run number 3 is missing"},
      {"UPDATE bt_store SET runs = 1", "count of runs"},
  };
  for (size_t i = 0; i < BT_COUNT(cases); i++) {
    finished_run("a"), finished_run("b"), finished_run("c");
    json_t *summary;
    OK(bt_journal_verify(journal, &summary));
    json_decref(summary);
    sql(cases[i][0]);
    FAILS(bt_journal_verify(journal, &summary), BT_STATE, cases[i][1]);
    if (strstr(cases[i][1], "run b"))
      FAILS(bt_journal_replay(journal, "b", &(bt_replay_mark){0}, NULL, NULL), BT_STATE, cases[i][1]);
    OK(bt_journal_replay(journal, "a", &(bt_replay_mark){0}, NULL, NULL));
    BT_AUTO_FD int file = memfd_create("export", MFD_CLOEXEC);
    FAILS(bt_journal_export(journal, file, &summary), BT_STATE, cases[i][1]);
    lseek(file, 0, SEEK_SET);
    FAILS(bt_journal_verify_export(file, &summary), BT_STATE, cases[i][1]);
    tear_down(state);
    set_up(state);
  }
}

static void stop_with_report_of(bt_lease *lease, size_t bytes) {
  json_auto_t *report = bt_json_format("%*s", (int)bytes, ""), *run = NULL, *summary = NULL;
  OK(bt_journal_stop(lease, &(bt_run_stop){.status = "waiting", .report = report, .how = BT_WRITE_KEPT}));
  bt_lease_free(lease);
  OK(bt_journal_run(journal, "a", &run));
  assert_true(json_equal(json_object_get(run, "report"), report));
  OK(bt_journal_verify(journal, &summary));
  json_auto_t *kept_apart = NULL;
  OK(bt_journal_select(journal, BT_SQL_PLAIN("SELECT seal FROM bt_briefs WHERE part = 'whole report'"),
                       &kept_apart));
  assert_int_equal(json_array_size(kept_apart), bytes > 16384);
}

static void a_large_report_is_kept_apart_and_is_checked_as_a_small_one_is(void **state) {
  (void)state;
  static const size_t later_sizes[] = {30000, 10, 20000};
  stop_with_report_of(create("a", ""), 20000);
  for (size_t i = 0; i < BT_COUNT(later_sizes); i++) {
    bt_lease *lease;
    OK(bt_journal_claim(journal, "a", &lease));
    stop_with_report_of(lease, later_sizes[i]);
  }
  OK(bt_journal_replay(journal, "a", &(bt_replay_mark){0}, NULL, NULL));
  static const char *const damage[] = {"UPDATE bt_briefs SET body = replace(body, ' ', '!')",
                                       "DELETE FROM bt_briefs"};
  for (size_t i = 0; i < BT_COUNT(damage); i++) {
    json_t *summary;
    sql(damage[i]);
    FAILS(bt_journal_replay(journal, "a", &(bt_replay_mark){0}, NULL, NULL), BT_STATE,
          "report of run a was edited");
    FAILS(bt_journal_verify(journal, &summary), BT_STATE, "report of run a was edited");
  }
}

/* Verifies `text` without the bytes from `cut` to `resume`, and with `insert` in their place. */
static bt_status verify_spliced(const char *text, const char *cut, const char *insert, const char *resume) {
  BT_AUTO_FD int file = memfd_create("export", MFD_CLOEXEC);
  dprintf(file, "%.*s%s%s", (int)(cut - text), text, insert, resume);
  lseek(file, 0, SEEK_SET);
  json_auto_t *summary = NULL;
  return bt_journal_verify_export(file, &summary);
}

static void an_export_shows_any_change(void **state) {
  (void)state;
  finished_run("a");
  BT_AUTO_FD int file = memfd_create("export", MFD_CLOEXEC);
  json_auto_t *written = NULL, *verified = NULL;
  OK(bt_journal_export(journal, file, &written));
  lseek(file, 0, SEEK_SET);
  OK(bt_journal_verify_export(file, &verified));
  assert_true(json_equal(written, verified));
  BT_AUTO_BUFFER bt_buffer export = {0};
  lseek(file, 0, SEEK_SET);
  OK(bt_read_all(file, &export));
  const char *text = export.bytes, *end = text + export.length;
  OK(verify_spliced(text, text, "\xEF\xBB\xBF", text));
  OK(verify_spliced(text, end - 1, "\r", end));
  for (const char *at = text; at < end; at++) FAILS(verify_spliced(text, at, "#", at + 1), BT_STATE, "");
  for (const char *line = text; line < end; line = strchr(line, '\n') + 1) {
    FAILS(verify_spliced(text, line, "", strchr(line, '\n') + 1), BT_STATE, "missing");
    FAILS(verify_spliced(text, line, "", end), BT_STATE, "cut short");
  }
  FAILS(verify_spliced(text, end, "", text), BT_STATE, "after the export's end");
}

static void pruning_keeps_unfinished_runs_and_verification(void **state) {
  (void)state;
  finished_run("a"), finished_run("b");
  stop(create("c", ""), "waiting", "ask");
  finished_run("d");
  int64_t count;
  OK(bt_journal_prune(journal, 1, &count));
  assert_int_equal(count, 0);
  OK(bt_journal_prune(journal, INT64_MAX, &count));
  assert_int_equal(count, 3);
  finished_run("e");
  assert_json(listed((bt_run_filter){0}), "[\"e\",\"c\"]");
  json_t *summary;
  OK(bt_journal_verify(journal, &summary));
  assert_json(summary, "{\"runs\":2,\"records\":5,\"pruned\":3}");
  sql("DELETE FROM bt_runs WHERE id = 'c'");
  sql("UPDATE bt_pruned SET runs = 3 WHERE serial = 1");
  FAILS(bt_journal_verify(journal, &summary), BT_STATE, "was not pruned");
}

static void a_newer_format_is_refused(void **state) {
  (void)state;
  sql(database ? "UPDATE bt_store SET version = 3" : "PRAGMA user_version = 3");
  bt_journal *other;
  FAILS(bt_journal_open(location, &other), BT_STATE, "format 3, and this Bactrian reads format 2");
  FAILS(bt_journal_open("mysql://localhost/x", &other), BT_USAGE, "folder or a postgresql");
}

static void a_folder_is_private(void **state) {
  (void)state;
  finished_run("a");
  const char *files[] = {"journal.db", "journal.db-wal", "journal.db-shm", "journal.lock"};
  for (size_t i = 0; i < BT_COUNT(files); i++) {
    BT_AUTO_FREE char *path = NULL;
    OK(bt_format(&path, "%s/%s", folder, files[i]));
    struct stat about;
    assert_int_equal(stat(path, &about), 0);
    assert_int_equal(about.st_mode & 0777, 0600);
  }
  chmod(folder, 0777);
  bt_journal *other;
  FAILS(bt_journal_open(folder, &other), BT_STATE, "anyone may write");
}

static bt_status add_body_length(void *total, const bt_stored_event *event) {
  *(size_t *)total += event->body.length;
  return BT_OK;
}

static void a_compressed_body_counts_as_its_text(void **state) {
  (void)state;
  json_auto_t *body = bt_json_format("%*s", (int)BT_PACKED_FROM_BYTES, ""), *row = NULL;
  const size_t text_bytes = BT_PACKED_FROM_BYTES + 2; /* with its quotes */
  bt_lease *lease = create("a", "");
  OK(bt_journal_append(lease, "long", body, BT_WRITE_BUFFERED));
  OK(bt_journal_append(lease, "short", json_true(), BT_WRITE_BUFFERED));
  stop(lease, "waiting", NULL);
  OK(bt_journal_select_row(journal,
                           BT_SQL_PLAIN("SELECT serial, length(body) AS stored, octet_length(body) AS counted"
                                        " FROM bt_events WHERE number = 1"),
                           &row));
  assert_in_range(bt_row_number(row, "stored"), 1, BT_PAGED_BODY_BYTES);

  /* By its stored size it would go in a page, whose memory would then have no bound. */
  BT_AUTO(bt_event_page_clear) bt_event_page page = {0};
  OK(bt_event_page_read(journal, bt_row_number(row, "serial"), 0, 2, &page));
  assert_int_equal(page.count, 2);
  assert_null(page.events[0].body.bytes);
  assert_non_null(page.events[1].body.bytes);
  assert_int_equal(bt_row_number(row, "counted"), text_bytes);

  /* A process weighs the events that it keeps by these lengths. */
  size_t replayed = 0;
  OK(bt_journal_replay(journal, "a", &(bt_replay_mark){0}, add_body_length, &replayed));
  assert_int_equal(replayed, text_bytes + strlen("true"));
}

static void a_full_disk_is_a_clear_error_and_loses_nothing(void **state) {
  (void)state;
  bt_lease *lease = create("a", "");
  OK(bt_journal_append(lease, "read", NULL, BT_WRITE_BUFFERED));
  struct rlimit before;
  getrlimit(RLIMIT_FSIZE, &before);
  signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, before.rlim_max});
  bt_status status = bt_journal_append(lease, "intent", NULL, BT_WRITE_DURABLE);
  setrlimit(RLIMIT_FSIZE, &before);
  FAILS(status, BT_STATE, "the disk is full");
  stop(lease, "failed", NULL);
  assert_json(events("a", 0, "kind"), "[\"read\"]");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
  database = getenv("BACTRIAN_TEST_DATABASE");
  umask(0);
  const struct CMUnitTest everywhere[] = {
      TEST(events_come_back_in_order_and_whole),
      TEST(replay_gives_each_event_small_or_large),
      TEST(a_lease_is_confirmed_only_while_it_is_held),
      TEST(a_once_key_is_spent_by_one_call),
      TEST(a_run_that_is_put_down_is_offered_when_due),
      TEST(a_key_names_one_run_for_each_user),
      TEST(lists_are_filtered_and_paged),
      TEST(an_approval_is_good_once),
      TEST(one_of_many_racing_processes_decides),
      TEST(a_dead_holders_run_is_taken_over),
      TEST(a_stalled_holder_writes_unless_it_was_replaced),
      TEST(a_run_that_keeps_losing_its_holder_is_offered_less_often),
      TEST(cancellation_reaches_this_holder_and_the_next),
      TEST(places_and_notes_are_kept_apart_by_user),
      TEST(threads_and_processes_share_a_journal),
      TEST(verification_finds_each_kind_of_damage),
      TEST(a_large_report_is_kept_apart_and_is_checked_as_a_small_one_is),
      TEST(an_export_shows_any_change),
      TEST(pruning_keeps_unfinished_runs_and_verification),
      TEST(a_newer_format_is_refused),
  };
  const struct CMUnitTest in_a_folder[] = {
      TEST(a_folder_is_private),
      TEST(a_compressed_body_counts_as_its_text),
      TEST(a_full_disk_is_a_clear_error_and_loses_nothing),
  };
  int failures = cmocka_run_group_tests(everywhere, NULL, NULL);
  return failures + (database ? 0 : cmocka_run_group_tests(in_a_folder, NULL, NULL));
}
