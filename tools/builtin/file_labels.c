#include "tools/builtin/file_labels.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define INODE_PLACE_SIZE 96

static bt_status read_place(const bt_call *call, const char *name, bool prefix) {
  return call->services.place_read(call->services.run,
                                   (bt_place){.name = name, .shared = true, .prefix = prefix});
}

static bt_status write_place(const bt_call *call, const char *name, bool own) {
  return call->services.place_write(call->services.run, (bt_place){.name = name, .shared = true, .own = own});
}

/* The name of a place. It is ASCII, since a path need not be text. */
static bt_status place_of(const char *kind, const char *path, const char *ending, char **out) {
  bt_buffer name = {0};
  bt_buffer_text(&name, kind);
  for (const unsigned char *at = (const unsigned char *)(strcmp(path, "/") == 0 ? "" : path); *at; at++) {
    if (*at < ' ' || *at > '~' || *at == '%')
      bt_buffer_format(&name, "%%%02x", *at);
    else
      bt_buffer_char(&name, (char)*at);
  }
  bt_buffer_text(&name, ending);
  return bt_buffer_take(&name, out);
}

/* Inode numbers are used again, and a device's number can change at a restart. The time of birth tells
 * files apart across both. */
static bt_status inode_place(int file, char name[INODE_PLACE_SIZE], bool *linked) {
  struct statx about;
  if (statx(file, "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME | STATX_NLINK, &about) != 0)
    return bt_fail_errno(BT_TOOL, "cannot identify the file");
  *linked = about.stx_nlink > 1;
  if (about.stx_mask & STATX_BTIME)
    snprintf(name, INODE_PLACE_SIZE, "file:#%llu@%lld.%u", (unsigned long long)about.stx_ino,
             (long long)about.stx_btime.tv_sec, about.stx_btime.tv_nsec);
  else
    snprintf(name, INODE_PLACE_SIZE, "file:#%llu", (unsigned long long)about.stx_ino);
  return BT_OK;
}

bt_status bt_labels_read_path(const bt_call *call, const char *path) {
  BT_AUTO_FREE char *file = NULL;
  BT_AUTO_FREE char *tree = NULL;
  BT_TRY(place_of("file:", path, "", &file));
  BT_TRY(read_place(call, file, false));
  BT_TRY(place_of("tree:", path, "/", &tree));
  for (char *slash; (slash = strrchr(tree, '/')); *slash = 0) {
    slash[1] = 0;
    BT_TRY(read_place(call, tree, false));
  }
  return BT_OK;
}

bt_status bt_labels_read_inode(const bt_call *call, int file) {
  char name[INODE_PLACE_SIZE];
  bool linked = false;
  BT_TRY(inode_place(file, name, &linked));
  BT_TRY(read_place(call, name, false));
  return linked ? read_place(call, "tree:", true) : BT_OK; /* Its other name could be in any tree. */
}

bt_status bt_labels_read_tree(const bt_call *call, const char *folder) {
  BT_AUTO_FREE char *files = NULL;
  BT_AUTO_FREE char *trees = NULL;
  BT_TRY(place_of("file:", folder ? folder : "", folder ? "/" : "", &files));
  BT_TRY(place_of("tree:", folder ? folder : "", folder ? "/" : "", &trees));
  BT_TRY(read_place(call, files, true));
  BT_TRY(read_place(call, trees, true));
  return folder ? bt_labels_read_path(call, folder) : BT_OK;
}

bt_status bt_labels_write_file(const bt_call *call, const char *path, int file) {
  BT_AUTO_FREE char *by_path = NULL;
  char by_inode[INODE_PLACE_SIZE];
  bool linked = false;
  BT_TRY(place_of("file:", path, "", &by_path));
  BT_TRY(inode_place(file, by_inode, &linked));
  BT_TRY(write_place(call, by_path, false));
  return write_place(call, by_inode, false);
}

bt_status bt_labels_write_tree(const bt_call *call, const char *folder) {
  BT_AUTO_FREE char *tree = NULL;
  BT_TRY(place_of("tree:", folder, "/", &tree));
  return write_place(call, tree, true);
}
