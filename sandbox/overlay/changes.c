#include "sandbox/overlay/changes.h"
#include "base/list.h"
#include "sandbox/overlay/git_index.h"
#include "sandbox/tree.h"
#include <sodium.h>
#include <sys/xattr.h>

typedef struct {
  bt_changes *changes;
  bt_buffer path, layer_path;
  uint64_t bytes_read;
} comparison;

static bt_status hash_file(comparison *self, int folder, const char *name, bt_node *node) {
  if ((uint64_t)node->size > BT_OVERLAY_MAX_BYTES - self->bytes_read)
    return bt_fail(BT_LIMIT, "the overlay's changes hold more than %d GiB",
                   (int)(BT_OVERLAY_MAX_BYTES >> 30));
  self->bytes_read += (uint64_t)node->size;
  BT_AUTO_FD int file = bt_open_exact(folder, name, O_RDONLY | O_NONBLOCK);
  crypto_generichash_state state;
  crypto_generichash_init(&state, NULL, 0, sizeof node->hash);
  unsigned char bytes[1 << 14];
  ssize_t count = -1;
  while (file >= 0 && (count = read(file, bytes, sizeof bytes)) > 0)
    crypto_generichash_update(&state, bytes, (size_t)count);
  if (count < 0) return bt_fail_errno(BT_TOOL, "cannot read %s", self->path.bytes);
  crypto_generichash_final(&state, node->hash, sizeof node->hash);
  return BT_OK;
}

/* A `folder` of -1 holds nothing. */
static bt_status read_node(comparison *self, int folder, const char *name, bt_node *out) {
  struct stat facts;
  *out = (bt_node){0};
  if (folder < 0) return BT_OK;
  if (fstatat(folder, name, &facts, AT_SYMLINK_NOFOLLOW) != 0)
    return errno == ENOENT ? BT_OK : bt_fail_errno(BT_TOOL, "cannot look at %s", self->path.bytes);
  out->mode = facts.st_mode & (S_IFMT | ACCESSPERMS);
  if (!S_ISDIR(facts.st_mode)) out->size = facts.st_size;
  if (S_ISREG(facts.st_mode)) return hash_file(self, folder, name, out);
  if (!S_ISLNK(facts.st_mode)) return BT_OK;
  char target[PATH_MAX];
  ssize_t length = readlinkat(folder, name, target, sizeof target);
  if (length < 0) return bt_fail_errno(BT_TOOL, "cannot read the link %s", self->path.bytes);
  crypto_generichash(out->hash, sizeof out->hash, (unsigned char *)target, (size_t)length, NULL, 0);
  return BT_OK;
}

static bt_status record(comparison *self, bt_node before, bt_node after) {
  bt_changes *changes = self->changes;
  if (before.mode == after.mode && memcmp(before.hash, after.hash, sizeof before.hash) == 0) return BT_OK;
  if (changes->count == BT_OVERLAY_MAX_CHANGES)
    return bt_fail(BT_LIMIT, "the overlay has more than %d changes", BT_OVERLAY_MAX_CHANGES);
  BT_TRY(BT_MAKE_ROOM(changes->items, changes->count));
  bt_overlay_change *change = &changes->items[changes->count++];
  *change = (bt_overlay_change){strdup(self->path.bytes), strdup(self->layer_path.bytes), before, after};
  return change->path && change->layer_path ? BT_OK : bt_out_of_memory();
}

static bt_status compare_folders(comparison *self, int lower, int upper, bool replaced, int depth);

/* overlayfs marks a folder that was removed and made again, in which nothing beneath shows through. */
static bool is_opaque(int folder) {
  char mark;
  return fgetxattr(folder, "user.overlay.opaque", &mark, 1) == 1 && mark == 'y';
}

static bt_status enter(comparison *self, int lower, int upper, const char *name, bool replaced, int depth) {
  if (depth > BT_TREE_MAX_DEPTH)
    return bt_fail(BT_LIMIT, "%.200s... is more than %d folders deep", self->path.bytes, BT_TREE_MAX_DEPTH);
  BT_AUTO_FD int old_folder = lower < 0 ? -1 : bt_open_exact(lower, name, O_RDONLY | O_DIRECTORY);
  if (lower >= 0 && old_folder < 0) return bt_fail_errno(BT_TOOL, "cannot read %s", self->path.bytes);
  BT_AUTO_FD int new_folder = upper < 0 ? -1 : bt_open_exact(upper, name, O_RDONLY | O_DIRECTORY);
  if (upper >= 0 && new_folder < 0) return bt_fail_errno(BT_TOOL, "cannot read %s", self->layer_path.bytes);
  return compare_folders(self, old_folder, new_folder, replaced || upper < 0 || is_opaque(new_folder),
                         depth + 1);
}

static bt_status compare_entry(comparison *self, int lower, int upper, const char *name, bool replaced,
                               int depth) {
  static const bt_node nothing = {0};
  bt_node before, after;
  BT_TRY(bt_buffer_check(&self->path));
  BT_TRY(bt_buffer_check(&self->layer_path));
  BT_TRY(read_node(self, lower, name, &before));
  BT_TRY(read_node(self, upper, name, &after));
  /* A device is overlayfs's mark for a removal. FIFOs and sockets are not carried over. */
  if (!S_ISREG(after.mode) && !S_ISDIR(after.mode) && !S_ISLNK(after.mode)) after = nothing;
  if (S_ISREG(before.mode) && S_ISREG(after.mode) && bt_git_index_is_refreshed(lower, upper, name))
    return BT_OK;
  if (S_ISDIR(before.mode) == S_ISDIR(after.mode)) {
    BT_TRY(record(self, before, after));
    return S_ISDIR(after.mode) ? enter(self, lower, upper, name, replaced, depth) : BT_OK;
  }
  if (S_ISDIR(before.mode)) BT_TRY(enter(self, lower, -1, name, true, depth));
  BT_TRY(record(self, before, nothing));
  BT_TRY(record(self, nothing, after));
  return S_ISDIR(after.mode) ? enter(self, -1, upper, name, true, depth) : BT_OK;
}

static int compare_names(const void *left, const void *right) {
  return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* The names in two listings, sorted, each once, and ending with NULL. */
static const char **sorted_names(const bt_listing listings[2]) {
  const char **names = calloc((listings[0].length + listings[1].length) / sizeof(char *) + 1, sizeof *names);
  size_t count = 0, kept = 0;
  if (!names) return NULL;
  for (int i = 0; i < 2; i++) BT_EACH_ENTRY(entry, &listings[i]) names[count++] = entry->d_name;
  qsort(names, count, sizeof *names, compare_names);
  for (size_t i = 0; i < count; i++)
    if (kept == 0 || strcmp(names[kept - 1], names[i]) != 0) names[kept++] = names[i];
  names[kept] = NULL;
  return names;
}

static void listings_free(bt_listing (*listings)[2]) {
  for (int i = 0; i < 2; i++) bt_listing_free(&(*listings)[i]);
}

static bt_status compare_folders(comparison *self, int lower, int upper, bool replaced, int depth) {
  BT_AUTO(listings_free) bt_listing listings[2] = {{0}};
  if ((upper >= 0 && !bt_listing_read(&listings[0], upper)) ||
      (lower >= 0 && replaced && !bt_listing_read(&listings[1], lower)))
    return bt_fail_errno(BT_TOOL, "cannot read %s", self->path.bytes);
  BT_AUTO_FREE const char **names = sorted_names(listings);
  if (!names) return bt_out_of_memory();
  for (const char **name = names; *name; name++) {
    size_t length = bt_path_push(&self->path, *name), layer_length = bt_path_push(&self->layer_path, *name);
    BT_TRY(compare_entry(self, lower, upper, *name, replaced, depth));
    bt_buffer_truncate(&self->path, length);
    bt_buffer_truncate(&self->layer_path, layer_length);
  }
  return BT_OK;
}

static bt_status compare_root(comparison *self, const bt_overlay *overlay, int folder, const char *key) {
  char root[PATH_MAX], name[PATH_MAX];
  if (!bt_path_join(name, key, "root") || !bt_read_small(folder, name, root, sizeof root)) return BT_OK;
  bt_buffer_truncate(&self->path, 0);
  bt_buffer_truncate(&self->layer_path, 0);
  bt_buffer_text(&self->path, root);
  bt_buffer_format(&self->layer_path, "%s/%s/upper", overlay->folder, key);
  BT_TRY(bt_buffer_check(&self->path));
  BT_TRY(bt_buffer_check(&self->layer_path));
  BT_AUTO_FD int lower = bt_open_exact(AT_FDCWD, root, O_RDONLY | O_DIRECTORY);
  if (lower < 0) return bt_fail_errno(BT_CONFLICT, "cannot read %s, on which the overlay lies", root);
  BT_AUTO_FD int upper = bt_open_exact(AT_FDCWD, self->layer_path.bytes, O_RDONLY | O_DIRECTORY);
  if (upper < 0) return bt_fail_errno(BT_TOOL, "cannot read %s", self->layer_path.bytes);
  return compare_folders(self, lower, upper, false, 0);
}

static bt_status take_digest(bt_changes *changes) {
  BT_AUTO_BUFFER bt_buffer summary = {0};
  for (size_t i = 0; i < changes->count; i++) {
    const bt_overlay_change *change = &changes->items[i];
    bt_buffer_format(&summary, "%o %o %s%c", change->before.mode, change->after.mode, change->path, '\0');
    bt_buffer_add(&summary, change->before.hash, sizeof change->before.hash);
    bt_buffer_add(&summary, change->after.hash, sizeof change->after.hash);
  }
  BT_TRY(bt_buffer_check(&summary));
  bt_digest(bt_buffer_span(&summary), changes->digest);
  return BT_OK;
}

static void comparison_free(comparison *self) {
  bt_buffer_free(&self->path);
  bt_buffer_free(&self->layer_path);
}

bt_status bt_changes_find(const bt_overlay *overlay, bt_changes *out) {
  *out = (bt_changes){0};
  BT_AUTO_FD int folder = open(overlay->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  BT_AUTO(listings_free) bt_listing listings[2] = {{0}};
  if (folder < 0 || !bt_listing_read(&listings[0], folder))
    return bt_fail_errno(BT_TOOL, "cannot read %s", overlay->folder);
  BT_AUTO_FREE const char **keys = sorted_names(listings);
  if (!keys) return bt_out_of_memory();
  BT_AUTO(comparison_free) comparison self = {.changes = out};
  for (const char **key = keys; *key; key++) BT_TRY(compare_root(&self, overlay, folder, *key));
  return take_digest(out);
}

void bt_changes_free(bt_changes *changes) {
  for (size_t i = 0; i < changes->count; i++) {
    free(changes->items[i].path);
    free(changes->items[i].layer_path);
  }
  free(changes->items);
  *changes = (bt_changes){0};
}
