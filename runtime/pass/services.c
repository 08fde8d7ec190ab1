/* What the run lends to a tool for one call. Reads may run side by side, so each service takes its turn. */
#include "runtime/pass/dispatch.h"

static bt_invocation *take_turn(void *context) {
  bt_invocation *invocation = context;
  if (invocation->lock) pthread_mutex_lock(invocation->lock);
  return invocation;
}

static void end_turn(bt_invocation **invocation) {
  if ((*invocation)->lock) pthread_mutex_unlock((*invocation)->lock);
}

#define IN_TURN BT_AUTO(end_turn)

bt_status bt_invocation_mark_place(bt_invocation *invocation, bt_place place, bt_write how) {
  const bt_tool_call *call = invocation->call;
  bt_labels *labels = call->pass->labels;
  bt_label label =
      bt_label_select(labels, bt_marks_whole(labels, &call->gate.args->marks), call->gate.control);
  for (bt_walk argument = {.of = call->gate.args->json}; bt_walk_next(&argument);) /* for `discloses` */
    label = bt_label_join(labels, label, bt_gate_argument_label(&call->gate, &argument));
  label = bt_label_join(labels, label, invocation->reply.kept);
  if (place.own)
    label = bt_label_join(labels, label, bt_contract_label_unknown(call->gate.contract, labels, 0));
  const bt_memo *memo = bt_call_memo(call);
  if (memo) label = bt_label_join(labels, label, memo->label);
  if (call->gate.requester)
    label = bt_label_lowered(label, BT_UNTRUSTED); /* in effect, they wrote the plan */
  bt_label choice = bt_contract_label_place(call->gate.contract, labels, call->gate.args, call->gate.control);
  BT_TRY(bt_store_write_choice(&invocation->store, place, choice, how));
  return bt_store_write_place(&invocation->store, place, label, how);
}

bt_status bt_invocation_read_place(bt_invocation *invocation, bt_place place) {
  bt_label *kept = &invocation->reply.kept, choices = BT_LITERAL;
  BT_TRY(bt_store_read_choices(&invocation->store, place, &choices));
  choices = bt_contract_label_neighbours(invocation->call->gate.contract, choices);
  *kept = bt_label_select(invocation->store.labels, *kept, choices);
  return bt_store_read_place(&invocation->store, place, kept);
}

static bt_status evaluate(void *context, const json_t *function, const json_t *arguments, json_t **out) {
  IN_TURN bt_invocation *invocation = take_turn(context);
  bt_pass *pass = invocation->call->pass;
  uint64_t steps = (uint64_t)pass->engine->config.limits.steps, least = 10 * (uint64_t)BT_RULE_STEPS;
  return bt_pass_evaluate(pass, function, arguments, steps > least ? steps : least, out);
}

static bt_status place_read(void *context, bt_place place) {
  IN_TURN bt_invocation *invocation = take_turn(context);
  return bt_invocation_read_place(invocation, place);
}

static bt_status place_write(void *context, bt_place place) {
  IN_TURN bt_invocation *invocation = take_turn(context);
  return bt_invocation_mark_place(invocation, place, BT_WRITE_DURABLE);
}

static bt_status note_set(void *context, const char *name, const json_t *value) {
  IN_TURN bt_invocation *invocation = take_turn(context);
  return bt_store_set_note(&invocation->store, name, value);
}

static bt_status note_get(void *context, const char *name, json_t **out) {
  IN_TURN bt_invocation *invocation = take_turn(context);
  return bt_store_get_note(&invocation->store, name, out);
}

static bt_status note_list(void *context, json_t **out) {
  IN_TURN bt_invocation *invocation = take_turn(context);
  return bt_store_list_notes(&invocation->store, out);
}

static bt_status confirm(void *context) {
  const bt_invocation *invocation = context;
  BT_TRY(bt_deadline_check(invocation->call->pass->deadline));
  return bt_call_has_effect(invocation->call) ? bt_lease_confirm(invocation->store.lease) : BT_OK;
}

bt_services bt_invocation_services(bt_invocation *invocation) {
  return (bt_services){.run = invocation,
                       .evaluate = evaluate,
                       .place_read = place_read,
                       .place_write = place_write,
                       .note_set = note_set,
                       .note_get = note_get,
                       .note_list = note_list,
                       .confirm = confirm};
}
