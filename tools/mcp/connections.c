/* Connections to a server: one for each user, opened on first use and again after it ends. */
#include "tools/mcp/server.h"

#define RECHECK_MS 60000 /* not every server says when its tools change */

static bt_status hold(bt_mcp_server *server, const bt_mcp_caller *caller, bt_mcp_seat **out) {
  BT_AUTO_FREE char *identity = NULL;
  const json_t *secrets = json_array_size(json_object_get(server->spec, "secrets")) ? caller->secrets : NULL;
  json_auto_t *parts = json_pack("[o s? O? b]", bt_json_string(bt_span_of(caller->user ? caller->user : "")),
                                 caller->isolation, secrets, caller->is_operator);
  if (!parts) return bt_out_of_memory();
  BT_TRY(bt_json_text(parts, BT_JSON_SORTED, &identity));
  return bt_mcp_seat_hold(&server->seats, identity, caller->deadline, out);
}

bool bt_mcp_is_as_pinned(const bt_mcp_offer *offer, const json_t *tools) {
  if (!offer->definition) return true;
  return json_equal(offer->definition, json_object_get(tools, bt_json_get_text(offer->definition, "name")));
}

/* With the connection locked. Fails with BT_MISSING if it has ended since it was last used. */
static bt_status make_ready(const bt_mcp_server *server, const bt_mcp_caller *caller,
                            bt_mcp_seat *connection) {
  bt_mcp_client *client = &connection->client;
  if (!client->link) {
    BT_TRY(bt_mcp_server_open(server, caller, client));
  } else {
    if (client->link->kind->catch_up) client->link->kind->catch_up(client->link);
    if (client->link->ended) return bt_fail(BT_MISSING, "the server has stopped");
  }
  bool changed = atomic_exchange(&client->link->tools_changed, false);
  if (connection->tools && !changed && bt_monotonic_ms() - connection->listed_ms < RECHECK_MS) return BT_OK;

  json_decref(bt_steal(&connection->tools));
  BT_TRY(bt_mcp_client_tools(client, caller->deadline, &connection->tools));
  connection->listed_ms = bt_monotonic_ms();
  /* What a server offers may depend on the credential, and then says nothing of what it offers to others. */
  if (json_array_size(json_object_get(server->spec, "secrets")) > 0 || client->link->signed_in) return BT_OK;
  for (size_t index = 0; index < server->offer_count; index++)
    server->offers[index].tool->withheld = !bt_mcp_is_as_pinned(&server->offers[index], connection->tools);
  return BT_OK;
}

static bt_status lock_within(pthread_mutex_t *mutex, bt_deadline deadline) {
  for (;;) {
    int64_t until_ms = bt_wall_ms() + BT_DEADLINE_POLL_MS;
    if (pthread_mutex_timedlock(mutex, &(struct timespec){until_ms / 1000, until_ms % 1000 * 1000000}) == 0)
      return BT_OK;
    BT_TRY(bt_deadline_check(deadline));
  }
}

static bt_status use_seat(bt_mcp_server *server, const bt_mcp_caller *caller, bt_mcp_seat *seat,
                          bt_mcp_errand *errand, bool *ended) {
  BT_TRY(lock_within(&seat->opening, caller->deadline));
  bt_status status = make_ready(server, caller, seat);
  json_auto_t *tools = json_incref(seat->tools);
  const bt_mcp_link *link = seat->client.link;
  pthread_mutex_unlock(&seat->opening);
  if (!bt_failed(status)) {
    errand->isolation = link->isolation;
    status = errand->run(errand, &seat->client, tools, caller->deadline);
  }
  *ended = link && link->ended;
  return status;
}

/* The server's `timeout` starts once there is a seat, so that waiting for one cuts no call short. */
static bt_status attempt(bt_mcp_server *server, const bt_mcp_caller *caller, bt_mcp_errand *errand) {
  bt_mcp_seat *seat = NULL;
  bool ended = false;
  BT_TRY(hold(server, caller, &seat));
  bt_mcp_caller timed = *caller;
  timed.deadline = bt_deadline_within(caller->deadline, server->timeout_ms);
  bt_status status = use_seat(server, &timed, seat, errand, &ended);
  bool in_time = bt_succeeded(bt_deadline_check(timed.deadline));
  bt_mcp_seat_release(&server->seats, seat, caller->is_operator || ended);
  if (!bt_failed(status) || in_time || errand->delivery.unconfirmed) return status;
  bt_status_free(status);
  return bt_fail(BT_TOOL, "the server did not answer within its `timeout` of %lld ms",
                 (long long)server->timeout_ms);
}

bt_status bt_mcp_server_use(bt_mcp_server *server, const bt_mcp_caller *caller, bt_mcp_errand *errand) {
  const bt_mcp_delivery *delivery = &errand->delivery;
  bt_status status = attempt(server, caller, errand);
  if (bt_failed(status) && status.error->kind == BT_MISSING && !delivery->taken && !delivery->unconfirmed) {
    bt_status_free(status);
    status = attempt(server, caller, errand);
  }
  if (!bt_failed(status) || delivery->unconfirmed) return status;
  bt_status stopped = bt_deadline_check(caller->deadline);
  if (!bt_failed(stopped)) return bt_as_kind(status, BT_TOOL);
  bt_status_free(status);
  return stopped;
}

static bt_status give_tools(bt_mcp_errand *errand, bt_mcp_client *client, const json_t *tools,
                            bt_deadline deadline) {
  (void)client, (void)deadline;
  return bt_json_made(bt_json_share(tools), &errand->result);
}

bt_status bt_mcp_server_tools(bt_mcp_server *server, const bt_mcp_caller *caller, json_t **out) {
  bt_mcp_errand listing = {.run = give_tools};
  BT_TRY(bt_mcp_server_use(server, caller, &listing));
  *out = listing.result;
  return BT_OK;
}
