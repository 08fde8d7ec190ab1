/* A plan's call of a server's tool. */
#include "tools/mcp/mcp.h"
#include "tools/mcp/result.h"
#include "tools/mcp/server.h"

bt_mcp_caller bt_mcp_caller_of(const bt_tool_input *call) {
  return (bt_mcp_caller){
      .user = call->user, .isolation = call->isolation, .secrets = call->secrets, .deadline = call->deadline};
}

static bt_status call_if_pinned(bt_mcp_errand *errand, bt_mcp_client *client, const json_t *tools,
                                bt_deadline deadline) {
  const bt_mcp_offer *offer = errand->subject;
  if (!bt_mcp_is_as_pinned(offer, tools))
    return bt_fail(BT_TOOL, "the tool has changed or gone since it was accepted; `bactrian trust` shows how");
  return bt_mcp_client_call(client, json_object_get(offer->definition, "name"), errand->arguments,
                            &errand->delivery, deadline, &errand->result);
}

static bt_status invoke(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out) {
  const bt_mcp_offer *offer = tool->state;
  bt_mcp_caller caller = bt_mcp_caller_of(call);
  bt_mcp_errand errand = {.run = call_if_pinned,
                          .subject = offer,
                          .arguments = call->args,
                          .delivery = {.schema = json_object_get(offer->definition, "inputSchema"),
                                       .key = call->key,
                                       .services = &call->services,
                                       .warnings = &out->warnings}};
  bt_status status = bt_mcp_server_use(offer->server, &caller, &errand);
  json_auto_t *result = errand.result;
  out->isolation = errand.isolation;
  if (!bt_failed(status)) {
    BT_TRY(
        bt_mcp_result_check(result, bt_mcp_failures(offer->server), tool->contract.errors, call->deadline));
    bt_mcp_reading reading = {&tool->contract, offer->form, call->deadline, &out->warnings};
    status = bt_mcp_result_value(result, &reading, &out->value);
  }
  /* That includes a call which succeeded, and whose result cannot be read. */
  out->in_doubt = bt_failed(status) && errand.delivery.taken;
  return status;
}

const bt_tool_kind bt_mcp_tool_kind = {.invoke = invoke, .isolates = true};

bool bt_mcp_is_tool(const bt_tool *tool) { return tool->kind == &bt_mcp_tool_kind; }
