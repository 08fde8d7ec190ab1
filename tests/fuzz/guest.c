/* What a guest that has been taken over can say: frames to the driver, and answers to the library. */
#include "sandbox/isolation/action.h"
#include "sandbox/isolation/link.h"

#include <fcntl.h>

static void on_frame(bt_link_frame frame, bt_span payload) {
  if (frame.length != payload.length || payload.length > BT_LINK_MAX_DATA) abort();
}

static void take_frames(bt_span bytes) {
  static bt_link link;
  link = (bt_link){.input = -1, .output = -1, .max_payload = BT_LINK_MAX_DATA, .on_frame = on_frame};
  bt_link_attach(&link, 0, open("/dev/null", O_RDONLY), -1, true);
  bt_link_attach(&link, 1, -1, open("/dev/null", O_WRONLY), true);
  size_t half = bytes.length / 2;
  bt_link_take(&link, (bt_span){bytes.bytes, half});
  bt_link_take(&link, (bt_span){bytes.bytes + half, bytes.length - half});
  bt_link_free(&link);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char *const names[] = {"run", "read", "write", "list", "stat", "remove"};
  bt_span bytes = {size ? (const char *)data : "", size};
  take_frames(bytes);
  for (size_t i = 0; i < BT_COUNT(names); i++) {
    json_auto_t *action =
        json_pack("{s:s,s:s}", "action", names[i], "encoding", size % 2 ? "base64" : "utf-8");
    json_auto_t *observation = NULL;
    if (bt_succeeded(bt_action_read_answer(action, bytes, &observation)) != json_is_object(observation))
      abort();
  }
  return 0;
}
