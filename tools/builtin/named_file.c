#include "tools/builtin/named_file.h"

#include "base/text.h"
#include "tools/builtin/family.h"
#include "tools/builtin/file_labels.h"

void bt_named_file_close(bt_named_file *file) {
  bt_files_end(&file->use);
  free(file->real);
  bt_buffer_free(&file->bytes);
}

bt_status bt_named_file_find(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out,
                             bt_named_file *file) {
  file->source = (bt_content_source){.deadline = call->deadline, .warnings = &out->warnings};
  BT_TRY(bt_files_begin(tool, call, &file->use, out));
  BT_TRY(bt_family_text(call, "path", "", &file->source.name));
  BT_TRY(bt_family_text(call, "encoding", NULL, &file->source.encoding));
  return bt_files_locate(&file->use, file->source.name, &file->real);
}

bt_status bt_named_file_load(bt_named_file *file) {
  BT_TRY(bt_files_load(&file->use, file->real, &file->bytes));
  return bt_labels_read_path(file->use.call, file->real); /* again, for a command that wrote it meanwhile */
}

bt_status bt_encode_with_mark(const bt_encoding *encoding, bt_span mark, bt_span text, bt_buffer *out) {
  if (mark.length > 0) {
    bt_buffer_add(out, mark.bytes, mark.length);
    text = bt_without_bom(text);
  }
  return bt_encoding_write(encoding, text, out);
}
