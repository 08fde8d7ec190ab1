#include "runtime/pass/recent.h"
#include <pthread.h>

#define MAX_RUNS 64
#define MAX_WEIGHT (4u << 20) /* of them all. Parsed, an event takes up to ten times its weight */
#define MIN_EVENTS 8          /* fewer are read again in about the time that it takes to keep them */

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

static bt_status load_whole(bt_journal *journal, const char *run, bt_recent_run **out) {
  if (!(*out = calloc(1, sizeof **out))) return bt_out_of_memory();
  BT_TRY(bt_format(&(*out)->id, "%s", run));
  return bt_history_load(journal, (*out)->id, &(*out)->history);
}

static bool is_worth_keeping(const bt_history *history) {
  return history->event_count >= MIN_EVENTS && history->weight <= MAX_WEIGHT &&
         bt_reading_can_go_on(&history->place);
}

/* Nothing more can happen to a call that has ended well, so every later report lists it alike. */
static bt_status show_ended_calls(bt_history *history) {
  for (size_t i = 0; i < history->step_count; i++) {
    bt_step *step = &history->steps[i];
    const bt_outcome_record *outcome = &step->ending.outcome.outcome;
    if (!step->shown && outcome->present && outcome->kind == BT_OUTCOME_VALUE)
      BT_TRY(bt_call_record_show(&step->event.call.record, outcome, &step->shown));
  }
  return BT_OK;
}

bt_status bt_recent_load(bt_recent_runs *recent, bt_journal *journal, const char *run, bt_recent_run **loan,
                         bt_history *out) {
  BT_AUTO(forget_at) bt_recent_run *found = *loan ? bt_steal(loan) : borrow(recent, run);
  /* The chain may not go on because the journal was restored from a backup, which is no damage. */
  if (found && !bt_succeeded(bt_history_catch_up(&found->history))) bt_recent_forget(bt_steal(&found));
  if (!found) BT_TRY(load_whole(journal, run, &found));
  if (is_worth_keeping(&found->history)) {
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
