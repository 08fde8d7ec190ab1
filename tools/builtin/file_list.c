/* files.list */
#include "tools/builtin/file_labels.h"
#include "tools/builtin/file_walk.h"
#include <dirent.h>
#include <fcntl.h>

typedef struct {
  bt_files_call use;
  json_t *entries; /* borrowed */
  size_t bytes;    /* in them, roughly */
  bt_inodes sized; /* a file's size tells of its content */
} listing;

static void listing_free(listing *self) {
  bt_files_end(&self->use);
  bt_inodes_free(&self->sized);
}

static const char *type_name(unsigned char type) {
  switch (type) {
  case DT_REG: return "file";
  case DT_DIR: return "folder";
  case DT_LNK: return "link";
  default: return "other";
  }
}

static bt_status add_entry(void *context, const char *real, unsigned char type) {
  listing *self = context;
  bt_inode inode = {0};
  if (type == DT_REG) {
    BT_AUTO_FD int file = bt_open_resolved(real, O_PATH);
    if (file < 0 || !bt_inode_of(file, &inode)) return BT_OK; /* It has gone. */
    BT_TRY(bt_inodes_add(&self->sized, inode));
  }
  json_t *path = bt_json_string(bt_span_of(bt_roots_shown(&self->use.files->roots, real)));
  BT_TRY(bt_json_append(self->entries, json_pack("{so ss sI}", "path", path, "type", type_name(type), "size",
                                                 (json_int_t)inode.size)));
  self->bytes += strlen(real);
  return bt_files_check_results(json_array_size(self->entries), self->bytes);
}

bt_status bt_files_list(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out) {
  BT_AUTO(listing_free) listing self = {0};
  BT_TRY(bt_files_begin(tool, call, &self.use, out));
  BT_TRY(bt_json_made(json_array(), &out->value));
  self.entries = out->value;
  bt_status status = bt_files_walk(&(bt_file_walk){.use = &self.use,
                                                   .recursive = bt_json_get_flag(call->args, "recursive"),
                                                   .visit = add_entry,
                                                   .context = &self,
                                                   .warnings = &out->warnings});
  return bt_labels_read_inodes(call, &self.sized, status);
}
