/* The routes that create a kept sandbox, act in it and destroy it. */
#include "server/routes.h"

/* A sandbox belongs to the token that made it, and to the user that it was made for. */
static bt_status owner_of(exchange *call, char **out) {
  const char *user;
  BT_TRY(exchange_user(call, http_query(call->request, "user"), &user));
  return bt_format(out, "%s/%s", call->who.name, user ? user : "");
}

/* Replies with `result`, or with the kinds of failure that mean something else here than for a run. */
static bt_status reply(exchange *call, bt_status status, int code, const json_t *result) {
  const bt_error *error = status.error;
  if (!error)
    http_reply_json(call->request, code, result);
  else if (error->kind == BT_LIMIT)
    http_reply_error(call->request, 429, "limit", "%s", error->message);
  else if (error->kind == BT_TOOL || error->kind == BT_CONFIG)
    http_reply_error(call->request, 422, bt_error_kind(error), "%s", error->message);
  return status;
}

bt_status route_create_sandbox(exchange *call) {
  BT_AUTO_FREE char *owner = NULL;
  json_auto_t *wanted = NULL, *made = NULL;
  BT_TRY(owner_of(call, &owner));
  BT_TRY(exchange_body(call, NULL, &wanted));
  bt_status status = bt_actions_create(call->server->actions, owner, wanted, &made);
  return reply(call, status, 201, made);
}

bt_status route_act_in_sandbox(exchange *call) {
  BT_AUTO_FREE char *owner = NULL;
  json_auto_t *action = NULL, *observation = NULL;
  BT_TRY(owner_of(call, &owner));
  /* Not exchange_body, since what is written to a file may hold a NUL. */
  BT_TRY(exchange_parse(call, http_body(call->request), &action));
  bt_status status = bt_actions_act(call->server->actions, owner, call->id, action, &observation);
  return reply(call, status, 200, observation);
}

bt_status route_destroy_sandbox(exchange *call) {
  BT_AUTO_FREE char *owner = NULL;
  BT_TRY(owner_of(call, &owner));
  BT_TRY(bt_actions_destroy(call->server->actions, owner, call->id));
  http_reply(call->request, 204, NULL, bt_span_of(""));
  return BT_OK;
}
