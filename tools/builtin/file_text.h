/* files.read, files.write and files.edit.
 *
 * Invariant: a file that is read and written back, or edited, loses nothing. Its encoding is kept, and what
 * cannot be kept is refused. */
#ifndef BT_TOOLS_BUILTIN_FILE_TEXT_H
#define BT_TOOLS_BUILTIN_FILE_TEXT_H

#include "tools/tool.h"

BT_MUST_CHECK bt_status bt_files_read(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out);
BT_MUST_CHECK bt_status bt_files_write(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out);
BT_MUST_CHECK bt_status bt_files_edit(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out);
#endif
