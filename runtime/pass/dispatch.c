#include "runtime/pass/dispatch.h"
#include <stdio.h>

#define KEY_HASH_DIGITS 16

void bt_tool_reply_clear(bt_tool_reply *reply) {
  bt_status_free(reply->failure);
  json_t *held[] = {reply->given.value, reply->given.memo, reply->given.warnings, reply->given.follow_up};
  for (size_t i = 0; i < BT_COUNT(held); i++) json_decref(held[i]);
  *reply = (bt_tool_reply){0};
}

void bt_invocation_clear(bt_invocation *invocation) { bt_tool_reply_clear(&invocation->reply); }

void bt_call_new_key(const bt_tool_call *call, int64_t twins, char out[BT_LEDGER_TEXT_SIZE]) {
  char seed[2 * BT_DIGEST_SIZE], hash[BT_DIGEST_SIZE];
  snprintf(seed, sizeof seed, "%s %lld %llx", call->digest, (long long)twins,
           (long long)call->pass->job->seed);
  bt_digest(bt_span_of(seed), hash);
  snprintf(out, BT_LEDGER_TEXT_SIZE, "%.*s-%.*s", BT_ID_SIZE, call->pass->id, KEY_HASH_DIGITS, hash);
}

static bt_status find_place(bt_tool_call *call, bt_place *out) {
  const json_t *store = json_object_get(call->request->tool->spec, "store");
  if (bt_json_is_function(store)) {
    json_auto_t *arguments = json_pack("[O]", call->args), *named = NULL;
    BT_TRY(bt_within(bt_pass_evaluate(call->pass, store, arguments, BT_RULE_STEPS, &named),
                     "its store function"));
    BT_TRY(bt_call_hold(
        call, json_is_integer(named) ? json_sprintf("%lld", json_integer_value(named)) : json_incref(named),
        &store));
  } else if (!json_is_string(store)) {
    return BT_OK;
  }
  out->name = json_is_object(store) ? bt_json_get_text(store, "name") : json_string_value(store);
  out->computed = bt_json_is_function(json_object_get(call->request->tool->spec, "store"));
  out->shared = bt_json_get_flag(store, "shared");
  out->prefix = bt_json_get_flag(store, "prefix");
  return out->name ? BT_OK : bt_fail(BT_TOOL, "its store function must give the place's name");
}

bt_status bt_invocation_open(bt_tool_call *call, bt_lease *lease, bt_invocation *out) {
  bt_pass *pass = call->pass;
  *out = (bt_invocation){.call = call,
                         .store = {.lease = lease, .owner = bt_job_owner(pass->job), .labels = pass->labels}};
  BT_TRY(bt_engine_journal(pass->engine, &out->store.journal));
  out->reply.failure = find_place(call, &out->place);
  return BT_OK;
}

static void invoke(bt_invocation *invocation, const char *key, bool approved) {
  const bt_tool_call *call = invocation->call;
  const bt_pass *pass = call->pass;
  const bt_tool *tool = call->request->tool;
  if (invocation->lock) pthread_mutex_lock(invocation->lock);
  const bt_memo *memo = bt_call_memo(call);
  bt_tool_input given = {
      .args = call->args,
      .given = call->given,
      .trust = bt_label_trust(bt_marks_whole(pass->labels, &call->gate.args->marks)),
      .approved = approved,
      .run = pass->id,
      .user = pass->view.scope.user,
      .requester = pass->job->requester,
      .key = key,
      .isolation = call->findings.isolation,
      .host = bt_call_granted_host(call),
      .secrets = pass->secrets,
      .memo = memo ? memo->value : NULL,
      .deadline = pass->deadline,
      .services = bt_invocation_services(invocation),
  };
  if (invocation->lock) pthread_mutex_unlock(invocation->lock);
  invocation->reply.ran.start_ns = bt_trace_now_ns();
  invocation->reply.failure = tool->kind->invoke(tool, &given, &invocation->reply.given);
  invocation->reply.ran.end_ns = bt_trace_now_ns();
}

bt_status bt_dispatch_intended(bt_invocation *invocation) {
  const bt_tool_call *call = invocation->call;
  const bt_ledger_call *entered = bt_ledger_find(&call->pass->history.ledger, call->id);
  if (!entered || entered->state != BT_CALL_INTENDED || strcmp(entered->digest, call->digest) != 0 ||
      !invocation->store.lease || bt_pass_has_stopped(call->pass))
    return bt_fail(BT_STATE, "%s was about to run with no intent", call->gate.contract->name);
  if (bt_call_has_effect(call)) BT_TRY(bt_lease_confirm(invocation->store.lease));
  invoke(invocation, entered->key, entered->approved);
  return BT_OK;
}

void bt_dispatch_read(bt_invocation *invocation, const char *key) {
  const bt_tool_call *call = invocation->call;
  if (bt_call_has_effect(call) || call->verdict.kind != BT_ALLOW)
    invocation->reply.failure =
        bt_fail(BT_STATE, "%s was about to run without leave", call->gate.contract->name);
  else
    invoke(invocation, key, false);
}

bt_status bt_invocation_finish(bt_invocation *invocation) {
  bt_tool_reply *reply = &invocation->reply;
  /* A fault of the journal's is no outcome: every replay would meet it again. */
  if (bt_failed(reply->failure) &&
      (reply->failure.error->kind == BT_STATE || reply->failure.error->kind == BT_CONFLICT))
    return (bt_status){bt_steal(&reply->failure.error)};
  if (invocation->place.name) BT_TRY(bt_invocation_read_place(invocation, invocation->place));
  return bt_call_end(invocation->call, (bt_status){bt_steal(&reply->failure.error)}, &reply->given,
                     reply->kept);
}
