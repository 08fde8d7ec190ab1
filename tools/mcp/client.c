#include "tools/mcp/client.h"

#include "base/version.h"
#include "tools/mcp/message.h"

#define STATELESS_VERSION "2026-07-28"
#define PROBE_MS 2000      /* an older server may never answer a method that it does not know */
#define CANCEL_MS 1000     /* for telling the server that we gave up */
#define MAX_ROUND_TRIPS 16 /* of one call that the server keeps handing back */

#define KEY_FIELD "bactrian/idempotencyKey"

static const char *const handshake_versions[] = {"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"};

static json_t *identity(void) { return json_pack("{ss ss}", "name", "bactrian", "version", BT_VERSION); }

/* Takes `params`. */
static bt_status notify(bt_mcp_client *client, const char *method, json_t *params, bt_deadline deadline) {
  json_auto_t *message = json_pack("{ss ss so}", "jsonrpc", "2.0", "method", method, "params", params);
  if (!message) return bt_out_of_memory();
  bt_mcp_request request = {message, client->version, client->stateless, NULL, deadline};
  return client->link->kind->exchange(client->link, &request, NULL);
}

static void cancel(bt_mcp_client *client, json_int_t id) {
  if (client->stateless && client->link->kind->hanging_up_cancels) return;
  bt_status_free(notify(client, "notifications/cancelled", json_pack("{sI}", "requestId", id),
                        bt_deadline_within((bt_deadline){0}, CANCEL_MS)));
}

static bt_status add_metadata(const bt_mcp_client *client, const bt_mcp_delivery *delivery, json_t *params) {
  json_auto_t *metadata = json_pack("{ss*}", KEY_FIELD, delivery ? delivery->key : NULL);
  if (!metadata) return bt_out_of_memory();
  if (client->stateless) {
    BT_TRY(bt_json_set(metadata, "io.modelcontextprotocol/protocolVersion", json_string(client->version)));
    BT_TRY(bt_json_set(metadata, "io.modelcontextprotocol/clientCapabilities", json_object()));
    BT_TRY(bt_json_set(metadata, "io.modelcontextprotocol/clientInfo", identity()));
  }
  return json_object_size(metadata) > 0 ? bt_json_set(params, "_meta", bt_steal(&metadata)) : BT_OK;
}

/* Takes `params`. `delivery` is given for a tool call. */
static bt_status exchange(bt_mcp_client *client, const char *method, json_t *params,
                          bt_mcp_delivery *delivery, bt_deadline deadline, json_t **reply) {
  json_int_t id = ++client->last_id;
  json_auto_t *message =
      json_pack("{ss sI ss so}", "jsonrpc", "2.0", "id", id, "method", method, "params", params);
  if (!message) return bt_out_of_memory();
  BT_TRY(add_metadata(client, delivery, params));

  bt_mcp_request request = {message, client->version, client->stateless, delivery, deadline};
  bt_status status = client->link->kind->exchange(client->link, &request, reply);
  if (bt_failed(status) && delivery && delivery->taken && !bt_succeeded(bt_deadline_check(deadline)))
    cancel(client, id);
  return status;
}

bt_status bt_mcp_client_ask(bt_mcp_client *client, const char *method, json_t *params, bt_deadline deadline,
                            json_t **out) {
  json_auto_t *reply = NULL;
  BT_TRY(exchange(client, method, params, NULL, deadline, &reply));
  return bt_mcp_reply_result(reply, out);
}

static bt_status discover(bt_mcp_client *client, bt_deadline deadline) {
  json_auto_t *result = NULL;
  client->version = STATELESS_VERSION;
  client->stateless = true;
  BT_TRY(bt_mcp_client_ask(client, "server/discover", json_object(), deadline, &result));
  if (bt_json_has_text(json_object_get(result, "supportedVersions"), STATELESS_VERSION)) return BT_OK;
  return bt_fail(BT_TOOL, "the server does not speak MCP " STATELESS_VERSION);
}

static bt_status shake_hands(bt_mcp_client *client, bt_deadline deadline) {
  json_auto_t *result = NULL;
  client->version = NULL;
  client->stateless = false;
  BT_TRY(bt_mcp_client_ask(client, "initialize",
                           json_pack("{ss s{} so}", "protocolVersion", handshake_versions[0], "capabilities",
                                     "clientInfo", identity()),
                           deadline, &result));
  bt_span version = bt_json_span_at(result, "protocolVersion");
  for (size_t index = 0; index < BT_COUNT(handshake_versions); index++)
    if (bt_span_is(version, handshake_versions[index])) client->version = handshake_versions[index];
  if (!client->version)
    return bt_fail(BT_TOOL, "the server speaks MCP \"%.40s\", and we speak %s to " STATELESS_VERSION,
                   version.bytes, handshake_versions[BT_COUNT(handshake_versions) - 1]);
  return notify(client, "notifications/initialized", json_object(), deadline);
}

static bt_status open_link(bt_mcp_client *client, const bt_mcp_address *address) {
  bt_mcp_client_close(client);
  return address->url ? bt_mcp_http_open(address, &client->link) : bt_mcp_stdio_open(address, &client->link);
}

static bt_status negotiate(bt_mcp_client *client, const bt_mcp_address *address, bt_deadline deadline) {
  BT_TRY(open_link(client, address));
  bt_deadline probe = bt_deadline_within(deadline, PROBE_MS);
  if (bt_succeeded(discover(client, probe))) return BT_OK;
  bool unanswered = !bt_succeeded(bt_deadline_check(probe));
  BT_TRY(bt_deadline_check(deadline));

  bt_status status = client->link->ended ? BT_OK : shake_hands(client, deadline);
  if (client->link->ended) { /* Some older servers exit on any request that comes before the handshake. */
    bt_status_free(status);
    BT_TRY(open_link(client, address));
    return shake_hands(client, deadline);
  }
  if (!bt_failed(status) || !unanswered || !bt_succeeded(discover(client, deadline))) return status;
  bt_status_free(status); /* It was a new server that is slow to start. */
  return BT_OK;
}

bt_status bt_mcp_client_open(bt_mcp_client *client, const bt_mcp_address *address, bt_deadline deadline) {
  bt_status status = negotiate(client, address, deadline);
  if (bt_failed(status)) bt_mcp_client_close(client);
  return status;
}

void bt_mcp_client_close(bt_mcp_client *client) {
  if (client->link) client->link->kind->close(client->link);
  client->link = NULL;
}

static bt_status add_page(const json_t *page, json_t *tools) {
  static const char *const kept[] = {"name",        "title",        "description",
                                     "inputSchema", "outputSchema", "annotations"};
  for (bt_walk tool = {.list = json_object_get(page, "tools")}; bt_walk_next(&tool);) {
    const char *name = bt_json_get_text(tool.value, "name");
    if (!name || !*name) continue;
    if (json_object_size(tools) == BT_MCP_MAX_TOOLS)
      return bt_fail(BT_TOOL, "the server has more than %d tools", BT_MCP_MAX_TOOLS);
    if (json_object_get(tools, name)) return bt_fail(BT_TOOL, "the server lists \"%.100s\" twice", name);
    json_t *definition = json_object();
    BT_TRY(bt_json_set(tools, name, definition));
    for (size_t key = 0; key < BT_COUNT(kept); key++) {
      const json_t *value = json_object_get(tool.value, kept[key]);
      if (value && !json_is_null(value)) BT_TRY(bt_json_set(definition, kept[key], bt_json_share(value)));
    }
  }
  return BT_OK;
}

bt_status bt_mcp_client_tools(bt_mcp_client *client, bt_deadline deadline, json_t **out) {
  json_auto_t *tools = json_object(), *cursor = NULL;
  if (!tools) return bt_out_of_memory();
  for (int count = 0; count < BT_MCP_MAX_TOOLS; count++) {
    json_auto_t *page = NULL;
    bt_status status = bt_mcp_client_ask(client, "tools/list",
                                         json_pack("{so*}", "cursor", bt_steal(&cursor)), deadline, &page);
    if (count > 0 || !bt_mcp_is_unknown_method(status)) BT_TRY(status);
    bt_status_free(status); /* A server that has only resources has no such list. */
    BT_TRY(add_page(page, tools));
    if (!json_is_string(json_object_get(page, "nextCursor"))) return bt_json_made(bt_steal(&tools), out);
    cursor = bt_json_share(json_object_get(page, "nextCursor"));
  }
  return bt_fail(BT_TOOL, "the server's list of tools has more than %d pages", BT_MCP_MAX_TOOLS);
}

/* Takes `params`. A server that is not sure to have finished with the request leaves `taken` set. */
static bt_status send_call(bt_mcp_client *client, json_t *params, bt_mcp_delivery *delivery,
                           bt_deadline deadline, json_t **out) {
  json_auto_t *reply = NULL;
  BT_TRY(exchange(client, "tools/call", params, delivery, deadline, &reply));
  if (bt_mcp_reply_is_refusal(reply)) delivery->taken = false;
  return bt_mcp_reply_result(reply, out);
}

bt_status bt_mcp_client_call(bt_mcp_client *client, const json_t *name, const json_t *arguments,
                             bt_mcp_delivery *delivery, bt_deadline deadline, json_t **out) {
  json_auto_t *state = NULL;
  for (int trip = 0; trip < MAX_ROUND_TRIPS; trip++) {
    json_auto_t *result = NULL;
    json_t *params = json_pack("{so sO so*}", "name", json_deep_copy(name), "arguments", arguments,
                               "requestState", bt_steal(&state));
    bt_status status = send_call(client, params, delivery, deadline, &result);
    if (trip > 0) delivery->taken = true; /* An earlier trip may have done part of the work. */
    BT_TRY(status);
    const char *type = bt_json_get_text(result, "resultType");
    if (!type || strcmp(type, "complete") == 0) return bt_json_made(bt_steal(&result), out);
    if (strcmp(type, "input_required") != 0) return bt_fail(BT_TOOL, "the result is of an unknown type");
    if (json_object_size(json_object_get(result, "inputRequests")) > 0 ||
        !json_is_string(json_object_get(result, "requestState")))
      return bt_fail(BT_TOOL, "the server wants input from a person or a model, which it is never given");
    state = bt_json_share(json_object_get(result, "requestState"));
  }
  return bt_fail(BT_TOOL, "the server handed the call back %d times", MAX_ROUND_TRIPS);
}
