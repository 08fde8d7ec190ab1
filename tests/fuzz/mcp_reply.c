/* All that is done with a server's reply: as a call's result, as a sample, and as definitions to pin. */
#include "tools/mcp/learn.h"
#include "tools/mcp/lock.h"
#include "tools/mcp/message.h"
#include "tools/mcp/names.h"
#include "tools/mcp/result.h"
#include <stdint.h>

static void pin(const json_t *result) {
  json_auto_t *live = json_object(), *pins = NULL;
  BT_AUTO_BUFFER bt_buffer shown = {0};
  const char *name;
  json_t *previous = NULL;
  for (bt_walk tool = {.list = json_object_get(result, "tools")}; bt_walk_next(&tool);) {
    if ((name = bt_json_get_text(tool.value, "name"))) json_object_set(live, name, tool.value);
    bt_mcp_write_difference(&shown, previous, tool.value);
    previous = tool.value;
  }
  if (memchr(bt_buffer_string(&shown), '\033', shown.length)) abort();
  if (!bt_succeeded(bt_mcp_pin(live, NULL, &pins)) || json_object_size(pins) != json_object_size(live))
    abort();
  for (bt_walk tool = {.object = pins}; bt_walk_next(&tool);)
    if (!bt_mcp_is_identifier(tool.key.bytes)) abort();
}

static void read_value(const json_t *result, bt_type *type, json_t **out) {
  json_auto_t *warnings = NULL;
  bt_contract contract = {.name = "tool", .returns = type};
  bt_mcp_reading reading = {&contract, type ? BT_MCP_AS_TYPED : BT_MCP_AS_PUBLISHED, .warnings = &warnings};
  if (bt_succeeded(bt_mcp_result_check(result, NULL, NULL, reading.deadline)))
    bt_status_free(bt_mcp_result_value(result, &reading, out));
}

static void take_reply(void *context, json_int_t id, const json_t *message) {
  json_auto_t *result = NULL, *plain = NULL, *typed = NULL;
  BT_AUTO_BUFFER bt_buffer proposal = {0};
  (void)id;
  if (!bt_succeeded(bt_mcp_reply_result(message, &result))) return;
  pin(result);
  read_value(result, context, &typed);
  read_value(result, NULL, &plain);
  if (bt_json_get_flag(result, "isError") && (plain || typed)) abort();
  json_auto_t *samples = json_pack("[O?]", plain);
  bt_status_free(bt_mcp_learn(samples, true, &proposal));
}

static void answer(void *context, const json_t *message) {
  (void)context;
  if (!json_object_get(message, "id")) abort();
}

static void note_change(void *context) { (void)context; }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  json_auto_t *notation = json_pack("{ss s[s]}", "id", "integer?", "tags", "string");
  BT_AUTO(bt_type_free_at) bt_type *type = NULL;
  if (!bt_succeeded(bt_type_parse(notation, &type))) abort();
  bt_status_free(bt_mcp_receive((bt_span){(const char *)data, size},
                                &(bt_mcp_receiver){type, take_reply, answer, note_change}));
  return 0;
}
