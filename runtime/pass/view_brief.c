/* A view as the planner is told of it: signatures, handles, and the user's date and time. */
#include "base/text.h"
#include "base/zone.h"
#include "runtime/config/rules.h"
#include "runtime/pass/view.h"
#include <stdio.h>
#include <time.h>

bt_signature bt_signature_of(const bt_contract *contract) {
  static const char *const audiences[] = {[BT_AUDIENCE_USER] = "user",
                                          [BT_AUDIENCE_PUBLIC] = "public",
                                          [BT_AUDIENCE_PARAMETERS] = "parameters",
                                          [BT_AUDIENCE_COMPUTED] = "computed"};
  return (bt_signature){
      .name = contract->name,
      .description = contract->description,
      .params = contract->params,
      .returns = contract->returns,
      .effect = bt_effect_name(contract->effect),
      .audience = audiences[contract->audience],
      .recipients = contract->recipients,
      .free = contract->free,
      .discloses = contract->discloses,
      .trusted = contract->trusted,
      .trusted_paths = contract->trusted_paths,
      .lookup = contract->lookup,
      .public_result = contract->readers == BT_READERS_PUBLIC,
  };
}

bt_status bt_view_describe(const bt_engine *engine, bt_view *view) {
  if (view->rules) return BT_OK;
  view->scope.rules = view->rules = calloc(view->scope.tool_count + 1, sizeof *view->rules);
  view->signatures = calloc(view->scope.tool_count + 1, sizeof *view->signatures);
  view->planner_handles = calloc(view->scope.handle_count + 1, sizeof *view->planner_handles);
  if (!view->rules || !view->signatures || !view->planner_handles) return bt_out_of_memory();
  for (size_t i = 0; i < view->scope.tool_count; i++) {
    view->signatures[i] = bt_signature_of(view->contracts[i]);
    BT_TRY(bt_rules_summarise(&engine->config, view->tools[i], &view->rules[i]));
  }
  for (size_t i = 0; i < view->scope.handle_count; i++) {
    const bt_handle *handle = &view->handles[i];
    if (handle->unlisted) continue;
    view->planner_handles[view->planner_handle_count++] =
        (bt_planner_handle){handle->table, handle->name, bt_trust_name(handle->trust), handle->type};
  }
  return BT_OK;
}

/* `name` is NULL for the host's zone. False if a zone that was once known has left the database. */
static bool find_offset(const char *name, time_t instant, long *out) {
  BT_AUTO(bt_zone_close) bt_zone *zone = NULL;
  struct tm fields;
  if (name && !bt_succeeded(bt_zone_open(bt_span_of(name), &zone))) return false;
  if (!name && !localtime_r(&instant, &fields)) return false;
  *out = name ? bt_zone_offset(zone, instant) : fields.tm_gmtoff;
  return true;
}

static bool write_local_time(const char *name, time_t instant, bt_local_time *out) {
  char host[BT_ZONE_NAME_SIZE], clock[32];
  struct tm fields;
  long offset = 0;
  if (!name) bt_zone_of_host(host);
  if (!find_offset(name, instant, &offset)) name = "UTC";
  const char *shown = name ? name : host;
  instant += offset;
  if (!gmtime_r(&instant, &fields) || !strftime(out->date, sizeof out->date, "%Y-%m-%d", &fields) ||
      !strftime_l(clock, sizeof clock, "%A %H:%M", &fields, bt_c_locale()))
    return false;
  snprintf(out->time, sizeof out->time, "%s%s%s (UTC%c%02d:%02d)", clock, *shown ? " in " : "", shown,
           offset < 0 ? '-' : '+', (int)(labs(offset) / 3600 % 100), (int)(labs(offset) / 60 % 60));
  return true;
}

bt_brief bt_view_brief(const bt_view *view, const bt_job *job, bt_local_time *now) {
  bool dated = write_local_time(view->timezone, (time_t)bt_job_clock(job, job->time), now);
  return (bt_brief){
      .request = job->request ? job->request : "",
      .instructions = job->instructions,
      .returns = view->returns,
      .first_call = view->first_call,
      .made = view->made,
      .tools = view->signatures,
      .tool_count = view->scope.tool_count,
      .handles = view->planner_handles,
      .handle_count = view->planner_handle_count,
      .turns = view->turns,
      .user = view->scope.user,
      .today = dated ? now->date : NULL,
      .time = dated ? now->time : NULL,
  };
}
