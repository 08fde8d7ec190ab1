/* Reads the input as each provider's response, as a reader's reply and as a planner's. */
#include "model/wire.h"
#include "planner/reply.h"
#include "quarantine/message.h"

static void read_text(bt_span text) {
  json_auto_t *answer = NULL;
  if (bt_succeeded(bt_answer_find(text, &answer)) != (answer != NULL)) abort();
  BT_AUTO_FREE char *reply = strndup(text.bytes, text.length);
  bt_span plan;
  if (reply && bt_reply_find_plan(reply, &plan) && plan.length > strlen(plan.bytes)) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const bt_provider providers[] = {BT_ANTHROPIC, BT_OPENAI, BT_OPENAI_RESPONSES, BT_GEMINI};
  static const int codes[] = {200, 400, 429};
  bt_span input = {size ? (const char *)data : "", size};
  read_text(input);
  for (const bt_provider *provider = providers; provider < providers + BT_COUNT(providers); provider++)
    for (size_t i = 0; i < BT_COUNT(codes); i++) {
      json_auto_t *reading = NULL;
      if (!bt_succeeded(bt_wire_read(*provider, codes[i], input, &reading))) abort();
      const json_t *text = json_object_get(reading, "text");
      if (!text == !json_object_get(reading, "error") || (text && codes[i] != 200)) abort();
      if (text) read_text(bt_json_span(text));
    }
  return 0;
}
