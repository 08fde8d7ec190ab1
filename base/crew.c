#include "base/crew.h"

void bt_crew_offer(bt_crew *crew) {
  pthread_mutex_lock(&crew->lock);
  bool has_enough = ++crew->offered % crew->jobs_per_thread == 0;
  pthread_mutex_unlock(&crew->lock);
  if (!has_enough) return;
  pthread_cond_broadcast(&crew->changed);
  if (crew->helper_count + 1 < crew->most_threads &&
      bt_succeeded(bt_thread_start(&crew->helpers[crew->helper_count], crew->work, crew->context)))
    crew->helper_count++;
}

static void announce(bt_crew *crew, bool *flag) {
  pthread_mutex_lock(&crew->lock);
  *flag = true;
  pthread_mutex_unlock(&crew->lock);
  pthread_cond_broadcast(&crew->changed);
}

void bt_crew_stop(bt_crew *crew) { announce(crew, &crew->has_stopped); }

void bt_crew_finish(bt_crew *crew) {
  announce(crew, &crew->is_complete);
  crew->work(crew->context);
  while (crew->helper_count) pthread_join(crew->helpers[--crew->helper_count], NULL);
  crew->offered = crew->taken = 0;
  crew->is_complete = crew->has_stopped = false;
}

bool bt_crew_take(bt_crew *crew, size_t *job) {
  pthread_mutex_lock(&crew->lock);
  while (crew->taken == crew->offered && !crew->is_complete && !crew->has_stopped)
    pthread_cond_wait(&crew->changed, &crew->lock);
  bool has_job = crew->taken < crew->offered && !crew->has_stopped;
  if (has_job) *job = crew->taken++;
  pthread_mutex_unlock(&crew->lock);
  return has_job;
}
