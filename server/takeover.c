#include "server/takeover.h"
#include "server/activity.h"
#include "server/log.h"

#define SWEEP_EVERY_MS 500
#define NAP_MS 50
#define PAGE_RUNS 100
#define MAX_SWEEPS_BETWEEN_TRIES 1024 /* about nine minutes */

/* A run that cannot be resumed, such as a damaged one, is tried ever more rarely, since each try reads all of
 * it. These count, by run, the sweeps since it first failed. A run that is no longer listed is forgotten. */
typedef struct {
  service *server;
  const json_t *failing_before;
  json_t *failing;
} sweep;

static bt_status resume(service *server, const json_t *report) {
  BT_AUTO(activity_free_at) activity *place = NULL;
  if (activity_admit(server, bt_json_text_at(report, "user"), &place) != ADMITTED) return BT_OK;
  const char *run = bt_json_text_at(report, "run");
  json_auto_t *which = NULL;
  BT_TRY(bt_json_made(json_pack("{ss}", "run", run), &which));
  bt_status status = activity_open(place, bt_run_resume, run, which);
  if (bt_failed(status) && status.error->kind != BT_CONFLICT) return status;
  if (!bt_succeeded(status)) return BT_OK; /* another replica was quicker */
  if (!report_is_paused(report)) {
    server->metrics.takeovers++;
    log_line("took over run %s", run);
  }
  activity_detach(&place);
  return BT_OK;
}

static bool is_time_to_try(json_int_t sweeps) {
  bool is_power_of_two = (sweeps & (sweeps - 1)) == 0;
  return is_power_of_two || sweeps % MAX_SWEEPS_BETWEEN_TRIES == 0;
}

/* A run from the command line is left alone: it may need another configuration, and its owner may not want
 * it. */
static bt_status consider(sweep *self, const json_t *report) {
  if (!json_object_get(json_object_get(report, "tag"), "token")) return BT_OK;
  const char *run = bt_json_text_at(report, "run");
  json_int_t sweeps = json_integer_value(json_object_get(self->failing_before, run));
  if (is_time_to_try(sweeps)) {
    bt_status status = resume(self->server, report);
    if (bt_failed(status) && sweeps == 0) log_line("cannot take over run %s: %s", run, status.error->message);
    if (bt_succeeded(status)) return BT_OK;
  }
  return bt_json_set(self->failing, run, json_integer(sweeps + 1));
}

static bt_status sweep_once(sweep *self) {
  json_auto_t *last = NULL;
  do {
    json_auto_t *reports = NULL;
    json_t *filter =
        json_pack("{sbsssisO*}", "abandoned", true, "detail", "brief", "limit", PAGE_RUNS, "before", last);
    BT_TRY(service_ask(self->server, "runs", filter, &reports));
    for (bt_walk report = {.of = reports}; bt_walk_next(&report);) BT_TRY(consider(self, report.value));
    json_decref(last);
    last = json_incref(json_object_get(json_array_get(reports, PAGE_RUNS - 1), "run"));
  } while (last && !self->server->draining);
  return BT_OK;
}

void takeover_watch(service *server) {
  json_auto_t *failing = NULL;
  for (bool was_down = false; !server->draining;) {
    json_auto_t *before = bt_steal(&failing);
    failing = json_object();
    bt_status status = sweep_once(&(sweep){server, before, failing});
    if (bt_failed(status) && !was_down)
      log_line("cannot take over abandoned runs: %s", status.error->message);
    was_down = !bt_succeeded(status);
    for (int waited = 0; waited < SWEEP_EVERY_MS && !server->draining; waited += NAP_MS)
      usleep(NAP_MS * 1000);
  }
}
