#include "runtime/pass/pass.h"
#include "runtime/dialogue/turn.h"
#include "runtime/pass/concurrent.h"
#include "runtime/pass/secrets.h"
#include "tools/mcp/mcp.h"
#include <stdio.h>

#define MAX_WARNINGS 200 /* in one report */

void bt_response_clear(bt_response *response) {
  bt_labelled_free(&response->value);
  bt_status_free(response->failure);
  *response = (bt_response){0};
}

/* A warning may quote a server's log, and is stored with the report. */
static bt_status check_servers(bt_pass *pass, const char *user, json_t *withheld) {
  json_auto_t *said = bt_steal(&pass->warnings);
  bt_status status =
      bt_mcp_refresh(&pass->engine->config.registry, user, pass->secrets, pass->deadline, said, withheld);
  pass->warnings = bt_redacted(said, pass->secrets);
  return bt_failed(status) || pass->warnings ? status : bt_out_of_memory();
}

bt_status bt_pass_open(bt_pass *pass, bool shows_tools) {
  const bt_limits *limits = &pass->engine->config.limits;
  bt_deadline unlimited = {.cancelled = pass->holder ? &pass->holder->cancelled : NULL};
  pass->heap.limit = (size_t)limits->memory;
  pass->steps_left = (uint64_t)limits->steps;
  pass->deadline = bt_deadline_within(unlimited, (int64_t)(limits->seconds * 1000));
  pass->output.ceiling = pass->heap.limit < BT_MAX_OUTPUT ? pass->heap.limit + 1 : BT_MAX_OUTPUT;
  json_t **lists[] = {&pass->earlier, &pass->familiar.unread, &pass->suspects, &pass->rejudged.changes};
  for (size_t i = 0; i < BT_COUNT(lists); i++) BT_TRY(bt_json_made(json_array(), lists[i]));
  BT_TRY(bt_json_made(json_object(), &pass->label_texts));
  BT_TRY(bt_json_made(json_object(), &pass->familiar.addresses));
  BT_TRY(bt_json_made(json_deep_copy(pass->engine->config.registry.warnings), &pass->warnings));
  if (!bt_succeeded(bt_labels_new(&pass->heap, &pass->labels)))
    return bt_fail(BT_LIMIT, "the memory limit is too small for any plan");
  json_auto_t *withheld = NULL;
  BT_TRY(bt_json_made(json_array(), &withheld));
  if (shows_tools && !pass->job->client_tools)
    BT_TRY(check_servers(pass, bt_view_user(pass->engine, pass->job), withheld));
  return bt_view_open(pass->engine, pass->job, withheld, pass->labels, &pass->view);
}

void bt_pass_forget_calls(bt_pass *pass, size_t count) {
  for (; pass->call_count > count; pass->call_count--) {
    json_decref(pass->calls[pass->call_count - 1].shown);
    json_decref(pass->calls[pass->call_count - 1].cause);
    json_decref(pass->calls[pass->call_count - 1].planned);
    json_decref(pass->calls[pass->call_count - 1].result);
  }
  bt_rules_forget_calls(pass, count);
}

void bt_pass_clear(bt_pass *pass) {
  bt_pass_forget_calls(pass, 0);
  free(pass->calls);
  for (size_t i = 0; i < pass->memo_count; i++) json_decref(pass->memos[i].value);
  free(pass->memos);
  json_t *held[] = {pass->label_texts, pass->earlier,         pass->warnings,
                    pass->suspects,    pass->familiar.unread, pass->familiar.addresses,
                    pass->batch.calls, pass->pending,         pass->rejudged.changes};
  for (size_t i = 0; i < BT_COUNT(held); i++) json_decref(held[i]);
  for (int layer = 0; layer < BT_LAYER_COUNT; layer++) bt_script_free(pass->scripts[layer]);
  bt_early_reads_free(pass->early);
  bt_turn_clear(&pass->turn);
  bt_draft_clear(&pass->plan);
  bt_labelled_free(&pass->result);
  bt_buffer_free(&pass->output);
  bt_history_clear(&pass->history);
  bt_view_clear(&pass->view);
  bt_labels_free(pass->labels);
}

bt_status bt_pass_halt(bt_pass *pass) {
  pass->halted = true;
  return BT_OK;
}

bt_status bt_pass_wait(bt_pass *pass, bt_waiting what) {
  if (pass->waits == BT_WAITS_FOR_NOTHING) pass->waits = what;
  return bt_pass_halt(pass);
}

bt_status bt_pass_check_running(bt_pass *pass) {
  if (pass->holder && bt_lease_cancelled(pass->holder->lease)) atomic_store(&pass->holder->cancelled, true);
  BT_TRY(bt_deadline_check(pass->deadline));
  return bt_labels_check(pass->labels);
}

bool bt_pass_has_stopped(const bt_pass *pass) { return pass->halted || pass->waits != BT_WAITS_FOR_NOTHING; }

bt_status bt_pass_record(bt_pass *pass, const bt_run_event *event, bt_write how) {
  return bt_history_append(&pass->history, pass->holder->lease, event, how);
}

bt_status bt_pass_script(bt_pass *pass, int layer, bt_script **out) {
  if (!pass->scripts[layer]) BT_TRY(bt_config_script(&pass->engine->config, layer, &pass->scripts[layer]));
  *out = pass->scripts[layer];
  return BT_OK;
}

bt_status bt_pass_evaluate(bt_pass *pass, const json_t *function, const json_t *arguments, uint64_t steps,
                           json_t **out) {
  bt_script *script;
  if (!arguments) return bt_out_of_memory();
  if (json_object_get(function, "host"))
    return bt_host_evaluate(pass->engine, pass->id, function, arguments, out);
  BT_TRY(bt_pass_script(pass, BT_LAYER_PROJECT, &script));
  return bt_script_call(script, function, arguments,
                        (bt_script_budget){steps, pass->heap.limit, pass->deadline}, out);
}

void bt_pass_note_read(bt_pass *pass, bt_label label) {
  pass->seen = bt_label_join(pass->labels, pass->seen, label);
  pass->seen_lately = bt_label_join(pass->labels, pass->seen_lately, label);
}

bt_status bt_pass_warn(bt_pass *pass, json_t *warning) {
  json_auto_t *held = warning;
  if (!held) return bt_out_of_memory();
  size_t count = json_array_size(pass->warnings);
  if (count > MAX_WARNINGS || bt_json_has_text(pass->warnings, bt_json_span(held).bytes)) return BT_OK;
  return bt_json_append(pass->warnings, count < MAX_WARNINGS ? bt_steal(&held)
                                                             : json_string("further warnings are left out"));
}

json_t *bt_pass_label(bt_pass *pass, bt_label label) {
  char number[16];
  snprintf(number, sizeof number, "%x", label);
  json_t *json = json_incref(json_object_get(pass->label_texts, number));
  if (json) return json;
  if (!bt_succeeded(bt_label_to_json(pass->labels, label, pass->view.scope.user, &json))) return NULL;
  json_object_set_nocheck(pass->label_texts, number, json); /* failing, it is only made again */
  return json;
}

json_t *bt_pass_argument_labels(bt_pass *pass, const bt_gate_call *call) {
  json_auto_t *labels = json_object();
  for (bt_walk argument = {.of = call->args->json}; bt_walk_next(&argument);)
    if (json_object_set_new_nocheck(labels, argument.key.bytes,
                                    bt_pass_label(pass, bt_gate_argument_label(call, &argument))))
      return NULL;
  return bt_steal(&labels);
}
