#include "tools/builtin/file_labels.h"

#include "base/list.h"
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define INODE_PREFIX "file:#"
#define INODE_PLACE_SIZE 96
#define MOST_READ_SINGLY 200 /* For more files, one query for all inodes' labels is faster than one each. */

static bt_status read_place(const bt_tool_input *call, const char *name, bool prefix) {
  return call->services.place_read(call->services.run,
                                   (bt_place){.name = name, .shared = true, .prefix = prefix});
}

static bt_status write_place(const bt_tool_input *call, const char *name, bool own) {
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

bool bt_inode_of(int file, bt_inode *out) {
  struct statx about;
  unsigned wanted = STATX_INO | STATX_BTIME | STATX_NLINK | STATX_SIZE | STATX_TYPE;
  if (statx(file, "", AT_EMPTY_PATH, wanted, &about) != 0) return false;
  *out = (bt_inode){.number = about.stx_ino,
                    .size = about.stx_size,
                    .born_seconds = about.stx_btime.tv_sec,
                    .born_nanoseconds = about.stx_btime.tv_nsec,
                    .has_birth = about.stx_mask & STATX_BTIME,
                    .is_linked = about.stx_nlink > 1,
                    .is_regular = S_ISREG(about.stx_mode)};
  return true;
}

bt_status bt_inodes_add(bt_inodes *inodes, bt_inode inode) {
  BT_TRY(BT_MAKE_ROOM(inodes->items, inodes->count));
  inodes->items[inodes->count++] = inode;
  return BT_OK;
}

static void inode_place(bt_inode inode, char name[INODE_PLACE_SIZE]) {
  if (inode.has_birth)
    snprintf(name, INODE_PLACE_SIZE, INODE_PREFIX "%llu@%lld.%u", (unsigned long long)inode.number,
             (long long)inode.born_seconds, inode.born_nanoseconds);
  else
    snprintf(name, INODE_PLACE_SIZE, INODE_PREFIX "%llu", (unsigned long long)inode.number);
}

static bt_status identify(int file, bt_inode *out) {
  return bt_inode_of(file, out) ? BT_OK : bt_fail_errno(BT_TOOL, "cannot identify the file");
}

bt_status bt_labels_read_path(const bt_tool_input *call, const char *path) {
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

static int by_number(const void *one, const void *other) {
  uint64_t first = ((const bt_inode *)one)->number, second = ((const bt_inode *)other)->number;
  return (first > second) - (first < second);
}

/* `context` is inodes in order of number. Files on different devices can have the same one. */
static bool is_among(const void *context, const char *place) {
  const bt_inodes *inodes = context;
  bt_inode wanted = {.number = strtoull(place + strlen(INODE_PREFIX), NULL, 10)};
  const bt_inode *found = bsearch(&wanted, inodes->items, inodes->count, sizeof wanted, by_number);
  while (found && found > inodes->items && found[-1].number == wanted.number) found--;
  for (; found && found < inodes->items + inodes->count && found->number == wanted.number; found++) {
    char name[INODE_PLACE_SIZE];
    inode_place(*found, name);
    if (strcmp(name, place) == 0) return true;
  }
  return false;
}

static bt_status read_together(const bt_tool_input *call, bt_inodes *inodes) {
  qsort(inodes->items, inodes->count, sizeof *inodes->items, by_number);
  bt_place all = {.name = INODE_PREFIX, .shared = true, .prefix = true, .among = is_among, .context = inodes};
  return call->services.place_read(call->services.run, all);
}

static bt_status read_singly(const bt_tool_input *call, const bt_inodes *inodes) {
  for (size_t i = 0; i < inodes->count; i++) {
    char name[INODE_PLACE_SIZE];
    inode_place(inodes->items[i], name);
    BT_TRY(read_place(call, name, false));
  }
  return BT_OK;
}

static bt_status read_inodes(const bt_tool_input *call, bt_inodes *inodes) {
  bool linked = false;
  BT_TRY(inodes->count > MOST_READ_SINGLY ? read_together(call, inodes) : read_singly(call, inodes));
  for (size_t i = 0; i < inodes->count; i++) linked |= inodes->items[i].is_linked;
  return linked ? read_place(call, "tree:", true) : BT_OK; /* Its other name could be in any tree. */
}

bt_status bt_labels_read_inode(const bt_tool_input *call, int file) {
  bt_inode inode = {0};
  BT_TRY(identify(file, &inode));
  return read_inodes(call, &(bt_inodes){.items = &inode, .count = 1});
}

bt_status bt_labels_read_inodes(const bt_tool_input *call, bt_inodes *inodes, bt_status outcome) {
  bt_status labelled = read_inodes(call, inodes);
  if (!bt_failed(labelled)) return outcome;
  bt_status_free(outcome);
  return labelled;
}

bt_status bt_labels_read_tree(const bt_tool_input *call, const char *folder) {
  BT_AUTO_FREE char *files = NULL;
  BT_AUTO_FREE char *trees = NULL;
  BT_TRY(place_of("file:", folder ? folder : "", folder ? "/" : "", &files));
  BT_TRY(place_of("tree:", folder ? folder : "", folder ? "/" : "", &trees));
  BT_TRY(read_place(call, files, true));
  BT_TRY(read_place(call, trees, true));
  return folder ? bt_labels_read_path(call, folder) : BT_OK;
}

bt_status bt_labels_write_file(const bt_tool_input *call, const char *path, int file) {
  BT_AUTO_FREE char *by_path = NULL;
  char by_inode[INODE_PLACE_SIZE];
  bt_inode inode = {0};
  BT_TRY(place_of("file:", path, "", &by_path));
  BT_TRY(identify(file, &inode));
  inode_place(inode, by_inode);
  BT_TRY(write_place(call, by_path, false));
  return write_place(call, by_inode, false);
}

bt_status bt_labels_write_tree(const bt_tool_input *call, const char *folder) {
  BT_AUTO_FREE char *tree = NULL;
  BT_TRY(place_of("tree:", folder, "/", &tree));
  return write_place(call, tree, true);
}
