/* Times the journal alone, for bench/journal.py.    usage: bench_journal once|reads|effects|fill STATE COUNT
 * Prints the microseconds that each of COUNT operations took, on average. */
#include "runtime/journal/journal.h"
#include "base/system.h"
#include "runtime/record/report.h"
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#define THREADS 8

static bt_journal *journal;
static json_t *record; /* about the size of a call's record with its labels */
static json_t *report; /* a real one, so that `bactrian runs` can list the runs */
static long count;

static void must(bt_status status) {
  if (!bt_failed(status)) return;
  fprintf(stderr, "%s\n", status.error->message);
  exit(1);
}

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static void one_run(long calls, bt_write intent) {
  char id[17];
  bt_lease *lease;
  must(bt_random_hex(id, sizeof id));
  must(bt_journal_create(journal, &(bt_new_run){.id = id, .user = "", .job = record}, &lease, NULL));
  for (long i = 0; i < calls; i++) {
    must(bt_journal_append(lease, "call", record, intent));
    must(bt_journal_append(lease, "outcome", record, BT_WRITE_KEPT));
  }
  must(bt_journal_stop(lease, &(bt_run_stop){.status = "done", .report = report, .how = BT_WRITE_KEPT}));
  bt_lease_free(lease);
}

static void *short_runs(void *unused) {
  for (long i = 0; i < count / THREADS; i++) one_run(1, BT_WRITE_BUFFERED);
  return unused;
}

static void fill(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, short_runs, NULL);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

int main(int argc, char **argv) {
  if (argc != 4) return 2;
  count = strtol(argv[3], NULL, 10);
  record = json_pack("{so}", "text", bt_json_format("%0400d", 0));
  json_auto_t *calls = json_array(), *output = json_string("");
  must(bt_report_encode(
      &(bt_report){.status = BT_RUN_DONE, .result = record, .output = output, .calls = calls}, &report));
  double start = microseconds();
  must(bt_journal_open(argv[2], &journal));
  if (!strcmp(argv[1], "fill"))
    fill();
  else if (!strcmp(argv[1], "once"))
    one_run(0, BT_WRITE_BUFFERED);
  else
    one_run(count, strcmp(argv[1], "effects") ? BT_WRITE_BUFFERED : BT_WRITE_DURABLE);
  bt_journal_close(journal);
  printf("%.1f\n", (microseconds() - start) / (double)count);
  return 0;
}
