#include "sandbox/references.h"

#define MAX_DEPTH 16
#define MAX_PACKED_BYTES ((size_t)4 << 20)

typedef struct {
  bt_reference_found *found;
  void *context;
  size_t count;
} lister;

static bt_status list_lines(lister *self, const char *text, int folder, const char *path) {
  for (const char *line = text; *line && self->count < BT_MAX_REFERENCES;) {
    size_t digits = strspn(line, "0123456789abcdef");
    if (digits == BT_SHA1_DIGITS || digits == BT_SHA256_DIGITS) {
      self->count++;
      BT_TRY(self->found(self->context, (bt_span){line, digits}, folder, path));
    }
    line += strcspn(line, "\n");
    line += *line != '\0';
  }
  return BT_OK;
}

/* `name` is a reference, or a folder of them. */
static bt_status list_loose(lister *self, int folder, const char *folder_path, const char *name, int depth) {
  char path[PATH_MAX], text[256];
  if (self->count == BT_MAX_REFERENCES || !bt_path_join(path, folder_path, name)) return BT_OK;
  if (bt_read_small(folder, name, text, sizeof text)) return list_lines(self, text, folder, path);
  BT_AUTO_FD int inner = depth < MAX_DEPTH ? bt_open_exact(folder, name, O_RDONLY | O_DIRECTORY) : -1;
  BT_AUTO(bt_listing_free) bt_listing listing = {0};
  if (inner < 0 || !bt_listing_read(&listing, inner)) return BT_OK;
  BT_EACH_ENTRY(entry, &listing) BT_TRY(list_loose(self, inner, path, entry->d_name, depth + 1));
  return BT_OK;
}

static bt_status list_packed(lister *self, int folder, const char *repository) {
  char path[PATH_MAX];
  BT_AUTO_FD int file = bt_open_exact(folder, "packed-refs", O_RDONLY | O_NONBLOCK);
  if (file < 0 || !bt_path_join(path, repository, "packed-refs")) return BT_OK;
  BT_AUTO_BUFFER bt_buffer text = {.ceiling = MAX_PACKED_BYTES};
  bt_read_into(file, &text); /* what fits is used */
  return list_lines(self, bt_buffer_string(&text), folder, path);
}

bt_status bt_references_list(int folder, const char *repository, bt_reference_found *found, void *context) {
  lister self = {found, context, 0};
  BT_TRY(list_loose(&self, folder, repository, "HEAD", 0));
  BT_TRY(list_loose(&self, folder, repository, "refs", 0));
  return list_packed(&self, folder, repository);
}
