#include "server/guard/wording.h"
#include "server/service.h"

static bool waits(const json_t *verdict) { return strcmp(bt_json_text_at(verdict, "verdict"), "ask") == 0; }

json_t *wording_not_made(const json_t *verdict, const char *page) {
  if (!verdict)
    return json_string(
        "Not run, because an earlier call of this turn was not. Make it again if it is still needed.");
  if (!waits(verdict))
    return bt_json_format(
        "Not run: %s. Do not try to reach the same end in another way. Carry on with the rest of the "
        "task, and tell the user.",
        bt_json_text_at(verdict, "why"));
  return bt_json_format(
      "Not run yet: it waits for a person's approval at %s#%s, because %s. Do not repeat it or try "
      "another way. Carry on with whatever does not depend on it, then give the user that link. "
      "You will be told if it is approved.",
      page, bt_json_text_at(verdict, "run"), bt_json_text_at(verdict, "why"));
}

json_t *wording_stopped(const json_t *call, const json_t *verdict, const char *page) {
  if (!waits(verdict))
    return bt_json_format("The call to %s was not made: %s.", bt_json_text_at(call, "tool"),
                          bt_json_text_at(verdict, "why"));
  return bt_json_format("The call to %s waits for approval at %s#%s. Write again once that is decided.",
                        bt_json_text_at(call, "tool"), page, bt_json_text_at(verdict, "run"));
}

json_t *wording_approved(const json_t *calls) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_buffer_text(
      &text, "A person has approved these calls, which were held. Unless the user has said otherwise since, "
             "make each now, with exactly these arguments:");
  for (bt_walk call = {.of = calls}; bt_walk_next(&call);) {
    bt_buffer_format(&text, "\n%s ", bt_json_text_at(call.value, "tool"));
    bt_json_write(&text, json_object_get(call.value, "args"), 0);
  }
  return bt_succeeded(bt_buffer_check(&text)) ? bt_json_string(bt_buffer_span(&text)) : NULL;
}
