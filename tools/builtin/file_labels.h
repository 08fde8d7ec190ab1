/* The labels that files keep, for every user and every later run. Paths are absolute and free of links.
 *
 * A write labels the file's path, which outlasts an editor that replaces the file, and its inode, which
 * follows it through renames and hard links. A shell command could have written anything under a folder, so
 * it labels the whole tree. A read takes on all three. */
#ifndef BT_TOOLS_BUILTIN_FILE_LABELS_H
#define BT_TOOLS_BUILTIN_FILE_LABELS_H

#include "tools/tool.h"

/* A file, whatever it is called. Inode numbers are used again, and a device's number can change at a restart.
 * The time of birth tells files apart across both. */
typedef struct {
  uint64_t number, size;
  int64_t born_seconds;
  uint32_t born_nanoseconds;
  bool has_birth, is_linked, is_regular;
} bt_inode;

/* False, with errno set, on failure. */
bool bt_inode_of(int file, bt_inode *out);

/* Start from {0}. */
typedef struct {
  bt_inode *items;
  size_t count;
} bt_inodes;

BT_MUST_CHECK bt_status bt_inodes_add(bt_inodes *inodes, bt_inode inode);
static inline void bt_inodes_free(bt_inodes *inodes) { free(inodes->items); }

/* Call these after reading. What is at `path`, or that nothing is: */
BT_MUST_CHECK bt_status bt_labels_read_path(const bt_tool_input *call, const char *path);
/* The open file, whatever it was called when it was written: */
BT_MUST_CHECK bt_status bt_labels_read_inode(const bt_tool_input *call, int file);
/* The same for many files. Takes the `outcome` of reading them, and gives it back unless this fails: */
BT_MUST_CHECK bt_status bt_labels_read_inodes(const bt_tool_input *call, bt_inodes *inodes,
                                              bt_status outcome);
/* Every path beneath `folder`; with NULL, every file anywhere: */
BT_MUST_CHECK bt_status bt_labels_read_tree(const bt_tool_input *call, const char *folder);

/* Call these before writing. */
BT_MUST_CHECK bt_status bt_labels_write_file(const bt_tool_input *call, const char *path, int file);
/* The tree takes the label of the tool's own results too, since it may copy there whatever it can read. */
BT_MUST_CHECK bt_status bt_labels_write_tree(const bt_tool_input *call, const char *folder);
#endif
