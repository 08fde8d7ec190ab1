/* What a rule's `when` is shown: the call, its labels, and the calls before it. */
#include "runtime/journal/sessions.h"
#include "runtime/pass/pass.h"
#include "runtime/record/session.h"

static json_t *set_from(const json_t *list) {
  json_auto_t *set = json_object();
  for (bt_walk member = {.of = list}; bt_walk_next(&member);)
    if (json_object_setn_new_nocheck(set, json_string_value(member.value), json_string_length(member.value),
                                     json_true()))
      return NULL;
  return bt_steal(&set);
}

/* A report's label, with sets for its lists. NULL when out of memory. */
static json_t *with_sets(const json_t *label) {
  json_t *readers = json_object_get(label, "readers");
  return json_pack("{s:O,s:o,s:o}", "trust", json_object_get(label, "trust"), "sources",
                   set_from(json_object_get(label, "sources")), "readers",
                   json_is_array(readers) ? set_from(readers) : json_incref(readers));
}

static json_t *label_for_rule(bt_pass *pass, bt_label label) {
  json_auto_t *json = bt_pass_label(pass, label);
  return with_sets(json);
}

static json_t *each_with_sets(const json_t *labels) {
  json_auto_t *converted = json_object();
  for (bt_walk label = {.of = labels}; bt_walk_next(&label);)
    if (json_object_set_new_nocheck(converted, label.key.bytes, with_sets(label.value))) return NULL;
  return bt_steal(&converted);
}

static bt_status add_earlier(json_t *earlier, const bt_made_call *made) {
  return bt_json_append(earlier,
                        json_pack("{s:s,s:O,s:s,s:b,s:b,s:o}", "tool", made->tool, "args", made->args,
                                  "verdict", bt_verdict_name((bt_verdict){.kind = made->verdict}), "ran",
                                  made->ran, "ok", made->ok, "labels", each_with_sets(made->labels)));
}

/* A guarded agent's calls each have a run, so the earlier ones are all the others of its session. */
bt_status bt_rules_read_sessions_calls(const bt_pass *pass, json_t **out) {
  json_auto_t *calls = NULL;
  BT_TRY(bt_json_made(json_array(), out));
  BT_TRY(bt_journal_facts(pass->engine->journal, pass->session.key, BT_FACT_CALL, &calls));
  for (bt_walk each = {.of = calls}; bt_walk_next(&each);) {
    bt_session_call call = {0};
    BT_TRY(bt_session_decode(bt_session_call_shape, each.value, &call));
    bt_made_call made = {.tool = call.tool,
                         .args = call.args,
                         .labels = call.labels,
                         .verdict = call.verdict,
                         .ran = call.ran,
                         .ok = call.ok};
    if ((int64_t)each.index + 1 != pass->session.call) BT_TRY(add_earlier(*out, &made));
  }
  return BT_OK;
}

bt_status bt_rules_describe_call(bt_pass *pass, const bt_gate_call *call, const json_t *args, json_t **out) {
  for (size_t i = json_array_size(pass->earlier); i < pass->call_count; i++)
    BT_TRY(add_earlier(pass->earlier, &pass->calls[i]));
  json_auto_t *labels = bt_pass_argument_labels(pass, call);
  return bt_json_made(json_pack("{s:s,s:O,s:s*,s:s*,s:o,s:o,s:o,s:o,s:b}", "tool", call->contract->name,
                                "args", args, "user", pass->view.scope.user, "requester",
                                pass->job->requester, "labels", labels ? each_with_sets(labels) : NULL,
                                "control", label_for_rule(pass, call->control), "label",
                                label_for_rule(pass, bt_gate_call_label(call)), "seen",
                                label_for_rule(pass, pass->seen), "released", bt_gate_released(call)),
                      out);
}

void bt_rules_forget_calls(bt_pass *pass, size_t count) {
  while (json_array_size(pass->earlier) > count)
    json_array_remove(pass->earlier, json_array_size(pass->earlier) - 1);
  for (int layer = 0; layer < BT_LAYER_COUNT; layer++)
    if (pass->scripts[layer]) bt_script_forget_earlier(pass->scripts[layer], count);
}
