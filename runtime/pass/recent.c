#include "runtime/pass/recent.h"
#include <pthread.h>

#define MAX_RUNS 64
#define MAX_WEIGHT (4u << 20) /* of them all. Parsed, an event takes up to ten times its weight */
#define LONGEST_LOOP 4        /* in steps, for share_labels */

struct bt_recent_run {
  char *id;
  bt_history history;
};

struct bt_recent_runs {
  pthread_mutex_t lock;
  bt_recent_run *runs[MAX_RUNS]; /* the oldest first */
  size_t count, weight;
};

bt_status bt_recent_runs_new(bt_recent_runs **out) {
  if (!(*out = calloc(1, sizeof **out))) return bt_out_of_memory();
  pthread_mutex_init(&(*out)->lock, NULL);
  return BT_OK;
}

void bt_recent_forget(bt_recent_run *loan) {
  if (!loan) return;
  bt_history_clear(&loan->history);
  free(loan->id);
  free(loan);
}

void bt_recent_runs_free(bt_recent_runs *recent) {
  if (!recent) return;
  for (size_t i = 0; i < recent->count; i++) bt_recent_forget(recent->runs[i]);
  pthread_mutex_destroy(&recent->lock);
  free(recent);
}

/* The lock is held. */
static bt_recent_run *remove_at(bt_recent_runs *recent, size_t place) {
  bt_recent_run *removed = recent->runs[place];
  recent->count--;
  recent->weight -= removed->history.weight;
  for (size_t i = place; i < recent->count; i++) recent->runs[i] = recent->runs[i + 1];
  return removed;
}

/* The lock is held. NULL if the run is not there. */
static bt_recent_run *remove_run(bt_recent_runs *recent, const char *id) {
  for (size_t place = 0; place < recent->count; place++)
    if (strcmp(recent->runs[place]->id, id) == 0) return remove_at(recent, place);
  return NULL;
}

void bt_recent_give_back(bt_recent_runs *recent, bt_recent_run *loan) {
  bt_recent_run *dropped[MAX_RUNS + 1]; /* freed once the lock is let go */
  size_t dropped_count = 0;
  pthread_mutex_lock(&recent->lock);
  dropped[dropped_count++] = remove_run(recent, loan->id);
  while (recent->count == MAX_RUNS || recent->weight + loan->history.weight > MAX_WEIGHT)
    dropped[dropped_count++] = remove_at(recent, 0);
  recent->runs[recent->count++] = loan;
  recent->weight += loan->history.weight;
  pthread_mutex_unlock(&recent->lock);
  while (dropped_count) bt_recent_forget(dropped[--dropped_count]);
}

static bt_recent_run *borrow(bt_recent_runs *recent, const char *id) {
  pthread_mutex_lock(&recent->lock);
  bt_recent_run *found = remove_run(recent, id);
  pthread_mutex_unlock(&recent->lock);
  return found;
}

static void forget_at(bt_recent_run **loan) { bt_recent_forget(*loan); }

/* One with no events, which says only that the run has been here before. */
static bt_status note_visit(bt_journal *journal, const char *run, bt_recent_run **out) {
  BT_AUTO(forget_at) bt_recent_run *made = calloc(1, sizeof *made);
  if (!made) return bt_out_of_memory();
  BT_TRY(bt_format(&made->id, "%s", run));
  made->history = (bt_history){.journal = journal, .run = made->id};
  *out = bt_steal(&made);
  return BT_OK;
}

static bool can_be_kept(const bt_history *history) {
  return history->weight <= MAX_WEIGHT && bt_reading_can_go_on(&history->place);
}

/* A loop's calls have the same labels, and a report is written sooner if they are the same objects. */
static void share_labels(const bt_history *history, size_t place, bt_call_record *record) {
  for (size_t back = 1; back <= LONGEST_LOOP && back <= place; back++) {
    const json_t *earlier = history->steps[place - back].shown;
    const json_t *labels = json_object_get(earlier, "labels"), *control = json_object_get(earlier, "control");
    if (json_equal(labels, record->labels)) record->labels = labels;
    if (json_equal(control, record->control)) record->control = control;
  }
}

/* Nothing more can happen to a call that has ended well, so every later report lists it alike. */
static bt_status show_ended_calls(bt_history *history) {
  for (size_t place = 0; place < history->step_count; place++) {
    bt_step *step = &history->steps[place];
    const bt_outcome_record *outcome = &step->ending.outcome.outcome;
    if (step->shown || !outcome->present || outcome->kind != BT_OUTCOME_VALUE) continue;
    bt_call_record record = step->event.call.record;
    share_labels(history, place, &record);
    BT_TRY(bt_call_record_show(&record, outcome, &step->shown));
  }
  return BT_OK;
}

bt_status bt_recent_load(bt_recent_runs *recent, bt_journal *journal, const char *run, bt_recent_run **loan,
                         bt_history *out) {
  BT_AUTO(forget_at) bt_recent_run *found = *loan ? bt_steal(loan) : borrow(recent, run);
  /* A chain that does not go on may be no damage, if the journal was restored. Reading it whole will tell. */
  if (!found || !bt_succeeded(bt_history_catch_up(&found->history))) {
    BT_TRY(bt_history_load(journal, run, out));
    return note_visit(journal, run, loan);
  }
  if (can_be_kept(&found->history)) {
    BT_TRY(show_ended_calls(&found->history));
    BT_TRY(bt_history_copy(&found->history, out));
    *loan = bt_steal(&found);
  } else {
    *out = found->history;
    found->history = (bt_history){0};
  }
  out->run = run;
  return BT_OK;
}
