/* The labels that files keep, for every user and every later run. Paths are absolute and free of links.
 *
 * A write labels the file's path, which outlasts an editor that replaces the file, and its inode, which
 * follows it through renames and hard links. A shell command could have written anything under a folder, so
 * it labels the whole tree. A read takes on all three. */
#ifndef BT_TOOLS_BUILTIN_FILE_LABELS_H
#define BT_TOOLS_BUILTIN_FILE_LABELS_H

#include "tools/tool.h"

/* Call these after reading. What is at `path`, or that nothing is: */
BT_MUST_CHECK bt_status bt_labels_read_path(const bt_call *call, const char *path);
/* The open file, whatever it was called when it was written: */
BT_MUST_CHECK bt_status bt_labels_read_inode(const bt_call *call, int file);
/* Every path beneath `folder`; with NULL, every file anywhere: */
BT_MUST_CHECK bt_status bt_labels_read_tree(const bt_call *call, const char *folder);

/* Call these before writing. */
BT_MUST_CHECK bt_status bt_labels_write_file(const bt_call *call, const char *path, int file);
/* The tree takes the label of the tool's own results too, since it may copy there whatever it can read. */
BT_MUST_CHECK bt_status bt_labels_write_tree(const bt_call *call, const char *folder);
#endif
