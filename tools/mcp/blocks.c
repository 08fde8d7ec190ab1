#include "tools/mcp/blocks.h"

#include "base/media.h"
#include "tools/content/content.h"

typedef struct {
  bt_deadline deadline;
  json_t **warnings;
  bt_mcp_blocks *blocks;
} reader;

bt_status bt_mcp_warn(json_t **warnings, json_t *sentence) {
  json_auto_t *taken = sentence;
  return taken ? bt_content_add_warning(warnings, bt_json_span(taken)) : bt_out_of_memory();
}

static bt_status add_placeholder(reader *from, const char *what, const json_t *holder, size_t size) {
  const char *media_type = bt_json_get_text(holder, "mimeType");
  return bt_json_append(from->blocks->texts, bt_json_format("[%s: %s, %zu bytes]", what,
                                                            media_type ? media_type : "unknown type", size));
}

static bt_status decode(const json_t *base64, bt_buffer *out) {
  return bt_as_kind(bt_within(bt_base64_decode(bt_json_span(base64), out), "a block of the result"), BT_TOOL);
}

static bt_status read_media(reader *from, const json_t *block) {
  BT_AUTO_BUFFER bt_buffer bytes = {0};
  const char *type = bt_json_get_text(block, "type"), *media_type = bt_json_get_text(block, "mimeType");
  json_t *media = NULL;
  BT_TRY(decode(json_object_get(block, "data"), &bytes));
  BT_TRY(bt_media_new(media_type ? media_type : "application/octet-stream", bt_buffer_span(&bytes), &media));
  BT_TRY(bt_json_append(from->blocks->media, media));
  return add_placeholder(from, type ? type : "content", block, bytes.length);
}

static bt_status read_blob(reader *from, const json_t *resource) {
  BT_AUTO_BUFFER bt_buffer bytes = {0};
  json_auto_t *value = NULL;
  const char *uri = bt_json_get_text(resource, "uri");
  BT_TRY(decode(json_object_get(resource, "blob"), &bytes));
  bt_content_source source = {.name = uri ? uri : "a resource",
                              .media_type = bt_json_get_text(resource, "mimeType"),
                              .deadline = from->deadline,
                              .warnings = from->warnings};
  bt_status status = bt_content_read(bt_buffer_span(&bytes), &source, &value);
  if (json_is_string(value)) return bt_json_append(from->blocks->texts, bt_steal(&value));
  if (bt_failed(status)) { /* The other blocks are still worth having. */
    if (status.error->kind != BT_TOOL) return status;
    json_t *sentence = bt_json_format("%s", status.error->message);
    bt_status_free(status);
    BT_TRY(bt_mcp_warn(from->warnings, sentence));
  } else {
    BT_TRY(bt_json_append(from->blocks->media, bt_steal(&value)));
  }
  return add_placeholder(from, "resource", resource, bytes.length);
}

static bt_status read_link(reader *from, const json_t *block) {
  static const char *const details[] = {"name", "title", "description"};
  BT_AUTO_BUFFER bt_buffer line = {0};
  bt_buffer_format(&line, "[link: %s", bt_json_get_text(block, "uri"));
  for (size_t index = 0; index < BT_COUNT(details); index++)
    if (bt_json_get_text(block, details[index]))
      bt_buffer_format(&line, " | %s", bt_json_get_text(block, details[index]));
  bt_buffer_char(&line, ']');
  BT_TRY(bt_buffer_check(&line));
  return bt_json_append(from->blocks->texts, bt_json_string(bt_buffer_span(&line)));
}

static bt_status read_block(reader *from, const json_t *block) {
  const json_t *embedded = json_object_get(block, "resource");
  const json_t *holder = json_is_object(embedded) ? embedded : block;
  const json_t *text = json_is_string(block) ? block : json_object_get(holder, "text");
  if (json_is_string(text)) return bt_json_append(from->blocks->texts, bt_json_share(text));
  if (json_is_string(json_object_get(holder, "blob"))) return read_blob(from, holder);
  if (json_is_string(json_object_get(holder, "data"))) return read_media(from, holder);
  if (bt_json_get_text(holder, "uri")) return read_link(from, holder);

  BT_AUTO_FREE char *unknown = NULL; /* A kind of block that we do not know is kept as its JSON. */
  BT_TRY(bt_json_text(block, 0, &unknown));
  return bt_json_append(from->blocks->texts, bt_json_string(bt_span_of(unknown)));
}

bt_status bt_mcp_blocks_read(const json_t *content, bt_deadline deadline, json_t **warnings,
                             bt_mcp_blocks *out) {
  reader from = {deadline, warnings, out};
  BT_TRY(bt_json_made(json_array(), &out->texts));
  BT_TRY(bt_json_made(json_array(), &out->media));
  if (json_is_string(content) || json_is_object(content)) return read_block(&from, content);
  for (bt_walk block = {.of = content}; bt_walk_next(&block);) BT_TRY(read_block(&from, block.value));
  return BT_OK;
}

void bt_mcp_blocks_free(bt_mcp_blocks *blocks) {
  json_decref(blocks->texts);
  json_decref(blocks->media);
}

bt_status bt_mcp_join(const json_t *texts, json_t **out) {
  BT_AUTO_BUFFER bt_buffer joined = {0};
  if (json_array_size(texts) == 1) return bt_json_made(bt_json_share(json_array_get(texts, 0)), out);
  for (bt_walk text = {.of = texts}; bt_walk_next(&text);) {
    if (text.index > 0) bt_buffer_char(&joined, '\n');
    bt_buffer_add(&joined, json_string_value(text.value), json_string_length(text.value));
  }
  BT_TRY(bt_buffer_check(&joined));
  return bt_json_made(bt_json_string(bt_buffer_span(&joined)), out);
}
