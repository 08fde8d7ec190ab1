/* `resources` in a server's declaration: two tools, which list its resources and read one. */
#include "tools/mcp/message.h"
#include "tools/mcp/server.h"

#define MAX_RESOURCES 100000 /* in one list */
#define MAX_PAGES 10000

static bt_status add_pages(bt_mcp_client *client, const char *method, const char *key, bt_deadline deadline,
                           json_t *list) {
  json_auto_t *cursor = NULL;
  for (int count = 0; count < MAX_PAGES; count++) {
    json_auto_t *page = NULL;
    BT_TRY(
        bt_mcp_client_ask(client, method, json_pack("{so*}", "cursor", bt_steal(&cursor)), deadline, &page));
    for (bt_walk entry = {.of = json_object_get(page, key)}; bt_walk_next(&entry);)
      BT_TRY(bt_json_append(list, json_incref(entry.value)));
    if (json_array_size(list) > MAX_RESOURCES) break;
    if (!json_is_string(json_object_get(page, "nextCursor"))) return BT_OK;
    cursor = bt_json_share(json_object_get(page, "nextCursor"));
  }
  return bt_fail(BT_TOOL, "the server lists more than %d resources, or %d pages of them", MAX_RESOURCES,
                 MAX_PAGES);
}

static bt_status ask_for_list(bt_mcp_errand *errand, bt_mcp_client *client, const json_t *tools,
                              bt_deadline deadline) {
  json_auto_t *resources = json_array(), *templates = json_array();
  (void)tools;
  BT_TRY(add_pages(client, "resources/list", "resources", deadline, resources));
  bt_status status = add_pages(client, "resources/templates/list", "resourceTemplates", deadline, templates);
  if (!bt_mcp_is_unknown_method(status)) BT_TRY(status);
  bt_status_free(status);
  return bt_json_made(json_pack("{sO sO}", "resources", resources, "templates", templates), &errand->result);
}

static bt_status ask_for_one(bt_mcp_errand *errand, bt_mcp_client *client, const json_t *tools,
                             bt_deadline deadline) {
  (void)tools;
  return bt_mcp_client_ask(client, "resources/read",
                           json_pack("{sO}", "uri", json_object_get(errand->arguments, "uri")), deadline,
                           &errand->result);
}

static bt_status list_resources(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out) {
  const bt_mcp_offer *offer = tool->state;
  bt_mcp_caller caller = bt_mcp_caller_of(call);
  bt_mcp_errand errand = {.run = ask_for_list};
  BT_TRY(bt_mcp_server_use(offer->server, &caller, &errand));
  out->isolation = errand.isolation;
  out->value = errand.result;
  return BT_OK;
}

static bt_status read_resource(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out) {
  const bt_mcp_offer *offer = tool->state;
  bt_mcp_caller caller = bt_mcp_caller_of(call);
  bt_mcp_errand errand = {.run = ask_for_one, .arguments = call->args};
  BT_TRY(bt_mcp_server_use(offer->server, &caller, &errand));
  out->isolation = errand.isolation;
  json_auto_t *answer = errand.result;
  json_auto_t *result = json_pack("{sO}", "content", json_object_get(answer, "contents"));
  if (!result) return bt_fail(BT_TOOL, "the server's answer has no `contents`");
  bt_mcp_reading reading = {&tool->contract, offer->form, call->deadline, &out->warnings};
  return bt_mcp_result_value(result, &reading, &out->value);
}

static const bt_tool_kind listing_kind = {.invoke = list_resources, .isolates = true};
static const bt_tool_kind reading_kind = {.invoke = read_resource, .isolates = true};

const bt_mcp_resource_tool bt_mcp_resource_tools[BT_MCP_RESOURCE_TOOLS] = {
    {"list_resources", &listing_kind,
     "{\"description\": \"The server's resources, and the templates of further URIs\", \"effect\": \"read\","
     " \"params\": [], \"returns\": {"
     "\"resources\": [{\"uri\": \"string\", \"name\": \"string?\", \"title\": \"string?\","
     " \"description\": \"string?\", \"mimeType\": \"string?\", \"size\": \"number?\"}],"
     "\"templates\": [{\"uriTemplate\": \"string\", \"name\": \"string?\", \"title\": \"string?\","
     " \"description\": \"string?\", \"mimeType\": \"string?\"}]}}"},
    {"read_resource", &reading_kind,
     "{\"description\": \"The text of one of the server's resources, or the media value of an image\","
     " \"effect\": \"read\", \"params\": {\"uri\": \"string\"}}"},
};
