/* The file that one call of files.read, files.write or files.edit is about. */
#ifndef BT_TOOLS_BUILTIN_NAMED_FILE_H
#define BT_TOOLS_BUILTIN_NAMED_FILE_H

#include "tools/builtin/file_access.h"
#include "tools/content/content.h"

/* Start from {0}. */
typedef struct {
  bt_files_call use;
  char *real;
  bt_buffer bytes; /* once it is loaded */
  bt_content_source source;
} bt_named_file;

BT_MUST_CHECK bt_status bt_named_file_find(const bt_tool *tool, const bt_tool_input *call,
                                           bt_tool_outcome *out, bt_named_file *file);
BT_MUST_CHECK bt_status bt_named_file_load(bt_named_file *file);
void bt_named_file_close(bt_named_file *file);

/* Appends `text` in `encoding`, after the byte-order mark that the file had. `mark` may be empty. */
BT_MUST_CHECK bt_status bt_encode_with_mark(const bt_encoding *encoding, bt_span mark, bt_span text,
                                            bt_buffer *out);
#endif
