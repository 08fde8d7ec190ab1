#include "quarantine/attachments.h"

#include "base/media.h"

/* Only what lies on the way to a media value is copied. */
bt_status bt_attachments_detach(const json_t *data, json_t *media, json_t **out) {
  if (bt_media_is(data)) {
    if (json_array_size(media) == BT_MAX_ATTACHMENTS)
      return bt_fail(BT_MODEL, "a question can show at most %d images or documents", BT_MAX_ATTACHMENTS);
    BT_TRY(bt_json_append(media, bt_json_share(data)));
    return bt_json_made(bt_json_format("[attachment %zu]", json_array_size(media)), out);
  }
  json_auto_t *copy = NULL;
  for (bt_walk part = {.of = data}; bt_walk_next(&part);) {
    json_auto_t *detached = NULL;
    BT_TRY(bt_attachments_detach(part.value, media, &detached));
    if (detached == part.value) continue;
    if (!copy) BT_TRY(bt_json_made(json_copy((json_t *)data), &copy));
    int fault = part.key.bytes ? json_object_setn(copy, part.key.bytes, part.key.length, detached)
                               : json_array_set(copy, part.index, detached);
    if (fault) return bt_out_of_memory();
  }
  *out = copy ? bt_steal(&copy) : bt_json_share(data);
  return BT_OK;
}
