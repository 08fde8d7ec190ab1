#include "server/mcp/runs.h"
#include "base/thread.h"

/* The service's lock guards all that changes. */
struct mcp_run {
  mcp_service *service;
  bt_run *run;
  unsigned holders; /* its thread, and each request that waits for it */
  bool over;
  char *report;
  bt_status failure;
  mcp_run *next;
};

/* ---- With the lock held ---- */

static void release(mcp_run *run) {
  if (--run->holders > 0) return;
  mcp_run **slot = &run->service->runs;
  while (*slot != run) slot = &(*slot)->next;
  *slot = run->next;
  run->service->places_taken--;
  pthread_cond_broadcast(&run->service->changed);
  bt_run_free(run->run);
  bt_status_free(run->failure);
  free(run->report);
  free(run);
}

static void await_change(mcp_service *service, bt_deadline deadline) {
  int64_t until_ms = bt_monotonic_ms() + bt_deadline_slice(deadline);
  pthread_cond_clockwait(&service->changed, &service->lock, CLOCK_MONOTONIC,
                         &(struct timespec){until_ms / 1000, until_ms % 1000 * 1000000});
}

/* It tells only the run's id and that time passes, so it holds nothing that data could have shaped. */
static void report_progress(mcp_request *request, const char *id, int count) {
  if (!request->notify || !request->progress_token) return;
  json_auto_t *message =
      json_pack("{ss ss s{sO si so s{ss}}}", "jsonrpc", "2.0", "method", "notifications/progress", "params",
                "progressToken", request->progress_token, "progress", count, "message",
                bt_json_format("run %s is under way", id), "_meta", "bactrian/run", id);
  pthread_mutex_unlock(&request->service->lock);
  if (message) request->notify(request->notify_context, message);
  pthread_mutex_lock(&request->service->lock);
}

/* Only the request that started a run can stop it. */
static bt_status wait_for(mcp_request *request, mcp_run *run, bool started_it, json_t **out) {
  const char *id = bt_run_id(run->run);
  bt_deadline patience = bt_deadline_within((bt_deadline){0}, request->service->wait_ms);
  int64_t report_ms = 0;
  for (int reports = 0; !run->over && !request->cancelled && bt_succeeded(bt_deadline_check(patience));) {
    if (bt_monotonic_ms() < report_ms) {
      await_change(request->service, patience);
      continue;
    }
    report_progress(request, id, reports++);
    report_ms = bt_monotonic_ms() + MCP_PROGRESS_MS;
  }
  bool stops = started_it && request->cancelled && !request->timed_out;
  if (stops) bt_run_cancel(run->run);
  while (stops && !run->over) pthread_cond_wait(&request->service->changed, &request->service->lock);

  if (!run->over) return bt_json_made(json_pack("{ss ss}", "run", id, "status", "running"), out);
  /* Once the plan has run, a message could quote its data, so this is no kind that the assistant is shown. */
  if (bt_failed(run->failure)) return bt_fail(BT_RUNTIME, "%s", run->failure.error->message);
  return bt_as_kind(bt_json_parse_stored(bt_span_of(run->report), out), BT_RUNTIME);
}

/* ---- Without it ---- */

static void *drive(void *argument) {
  mcp_run *run = argument;
  mcp_service *service = run->service;
  char *report = NULL;
  bt_status status = bt_status_of(bt_run_wait(run->run, &report));
  pthread_mutex_lock(&service->lock);
  run->over = true;
  run->report = report;
  run->failure = status;
  pthread_cond_broadcast(&service->changed);
  release(run);
  pthread_mutex_unlock(&service->lock);
  return NULL;
}

static bool take_place(mcp_service *service) {
  pthread_mutex_lock(&service->lock);
  bool has_room = service->places_taken < MCP_MAX_RUNS;
  if (has_room) service->places_taken++;
  pthread_mutex_unlock(&service->lock);
  return has_room;
}

bt_status mcp_run_start(mcp_request *request, const json_t *job, json_t **out) {
  mcp_service *service = request->service;
  BT_AUTO_FREE char *job_text = NULL;
  BT_AUTO_FREE mcp_run *made = calloc(1, sizeof *made);
  if (!made) return bt_out_of_memory();
  BT_TRY(bt_json_text(job, 0, &job_text));
  if (!take_place(service)) return bt_fail(BT_USAGE, "%d runs are under way already", MCP_MAX_RUNS);
  bt_status opened = bt_status_of(bt_run_new(service->engine, job_text, &made->run));

  pthread_mutex_lock(&service->lock);
  if (bt_failed(opened)) {
    service->places_taken--;
    pthread_mutex_unlock(&service->lock);
    return opened;
  }
  mcp_run *run = bt_steal(&made);
  *run = (mcp_run){.service = service, .run = run->run, .holders = 2, .next = service->runs};
  service->runs = run;
  if (request->cancelled) bt_run_cancel(run->run);
  pthread_mutex_unlock(&service->lock);
  if (!bt_succeeded(bt_thread_start_in_background(drive, run))) drive(run);

  pthread_mutex_lock(&service->lock);
  bt_status status = wait_for(request, run, true, out);
  release(run);
  pthread_mutex_unlock(&service->lock);
  return status;
}

bt_status mcp_run_await(mcp_request *request, const char *id, json_t **out) {
  bt_status status = BT_OK;
  pthread_mutex_lock(&request->service->lock);
  mcp_run *run = request->service->runs;
  while (run && (run->over || !id || strcmp(bt_run_id(run->run), id) != 0)) run = run->next;
  if (run) {
    run->holders++;
    status = wait_for(request, run, false, out);
    release(run);
  }
  pthread_mutex_unlock(&request->service->lock);
  return status;
}

void mcp_runs_finish(mcp_service *service, bt_deadline deadline) {
  pthread_mutex_lock(&service->lock);
  while (service->runs && bt_succeeded(bt_deadline_check(deadline))) await_change(service, deadline);
  while (service->runs) {
    for (mcp_run *each = service->runs; each; each = each->next) bt_run_cancel(each->run);
    await_change(service, (bt_deadline){0});
  }
  pthread_mutex_unlock(&service->lock);
}
