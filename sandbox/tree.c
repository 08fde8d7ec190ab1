#include "sandbox/tree.h"
#include <ctype.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define LISTING_STEP ((size_t)16 << 10)

const char *bt_path_beneath(const char *folder, const char *path) {
  size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
  if (strncmp(folder, path, length) != 0) return NULL;
  if (path[length] == '/') return path + length + 1;
  return path[length] ? NULL : path + length;
}

/* The end of a path sorts first, and the end of a name next. */
static int rank(char byte) {
  if (byte == '\0') return 0;
  if (byte == '/') return 1;
  return (unsigned char)byte + 1;
}

int bt_path_compare(const char *left, const char *right) {
  size_t at = 0;
  while (left[at] && left[at] == right[at]) at++;
  return rank(left[at]) - rank(right[at]);
}

const char *bt_path_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

void bt_path_folder(char out[PATH_MAX], const char *path) {
  int length = (int)(bt_path_name(path) - path);
  snprintf(out, PATH_MAX, "%.*s", length > 1 ? length - 1 : length, path);
}

uint64_t bt_hash_number(uint64_t hash, uint64_t number) {
  hash = (hash ^ number) * 0x9e3779b97f4a7c15ULL;
  return hash ^ (hash >> 29);
}

uint64_t bt_hash_name(uint64_t hash, const char *name) {
  for (; *name; name++) hash = bt_hash_number(hash, (unsigned char)tolower((unsigned char)*name));
  return bt_hash_number(hash, 0);
}

size_t bt_path_push(bt_buffer *path, const char *name) {
  size_t before = path->length;
  if (before == 0 || path->bytes[before - 1] != '/') bt_buffer_char(path, '/');
  bt_buffer_text(path, name);
  return before;
}

bool bt_path_join(char out[PATH_MAX], const char *folder, const char *name) {
  if (snprintf(out, PATH_MAX, "%s/%s", strcmp(folder, "/") == 0 ? "" : folder, name) < PATH_MAX) return true;
  errno = ENAMETOOLONG;
  return false;
}

int bt_open_exact(int folder, const char *path, int flags) {
  struct open_how how = {.flags = (unsigned)(flags | O_CLOEXEC), .resolve = RESOLVE_NO_SYMLINKS};
  return (int)syscall(SYS_openat2, folder, *path ? path : ".", &how, sizeof how);
}

bool bt_read_small(int folder, const char *name, char *out, size_t size) {
  BT_AUTO_FD int file = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  struct stat facts;
  if (file < 0 || fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode)) return false;
  ssize_t count = read(file, out, size);
  if (count < 0 || (size_t)count == size) return false;
  out[count] = '\0';
  return strlen(out) == (size_t)count;
}

bool bt_read_into(int file, bt_buffer *out) {
  char bytes[1 << 15];
  struct stat facts;
  if (file < 0 || fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode)) return false;
  ssize_t count = -1;
  while (!out->state && (count = read(file, bytes, sizeof bytes)) > 0)
    bt_buffer_add(out, bytes, (size_t)count);
  return count == 0;
}

static void fill_in_types(bt_listing *listing, int folder) {
  for (size_t at = 0; at < listing->length;) {
    struct dirent64 *entry = (struct dirent64 *)(listing->records + at);
    struct stat facts;
    if (entry->d_type == DT_UNKNOWN && fstatat(folder, entry->d_name, &facts, AT_SYMLINK_NOFOLLOW) == 0)
      entry->d_type = IFTODT(facts.st_mode);
    at += entry->d_reclen;
  }
}

/* An entry gives the position of the next. Ext4 gives this one for its end, which spares a call to find that.
 */
static bool reaches_end(const bt_listing *listing, size_t from) {
  const struct dirent64 *last = NULL;
  for (size_t at = from; at < listing->length; at += last->d_reclen)
    last = (const struct dirent64 *)(listing->records + at);
  return last && last->d_off == INT64_MAX;
}

bool bt_listing_read(bt_listing *listing, int folder) {
  listing->length = 0;
  for (;;) {
    if (listing->capacity - listing->length < LISTING_STEP / 2) {
      size_t capacity = listing->capacity ? listing->capacity * 2 : LISTING_STEP;
      char *records = realloc(listing->records, capacity);
      if (!records) return false;
      listing->records = records;
      listing->capacity = capacity;
    }
    ssize_t count =
        getdents64(folder, listing->records + listing->length, listing->capacity - listing->length);
    if (count < 0) return false;
    if (count == 0) break;
    listing->length += (size_t)count;
    if (reaches_end(listing, listing->length - (size_t)count)) break;
  }
  fill_in_types(listing, folder);
  return true;
}

const struct dirent64 *bt_listing_next(const bt_listing *listing, const struct dirent64 *previous) {
  size_t at = previous ? (size_t)((const char *)previous - listing->records) + previous->d_reclen : 0;
  while (at < listing->length) {
    const struct dirent64 *entry = (const struct dirent64 *)(listing->records + at);
    const char *name = entry->d_name;
    if (name[0] != '.' || (name[1] && (name[1] != '.' || name[2]))) return entry;
    at += entry->d_reclen;
  }
  return NULL;
}

size_t bt_listing_keep(bt_listing *listing, bool (*wanted)(const struct dirent64 *entry)) {
  size_t kept = 0, count = 0;
  for (const struct dirent64 *entry = bt_listing_next(listing, NULL), *next; entry; entry = next, count++) {
    next = bt_listing_next(listing, entry);
    if (!wanted(entry)) continue;
    size_t length = entry->d_reclen;
    memmove(listing->records + kept, entry, length);
    kept += length;
  }
  listing->length = kept;
  return count;
}

void bt_listing_free(bt_listing *listing) {
  free(listing->records);
  *listing = (bt_listing){0};
}

bool bt_folder_unlock(int folder, const char *name) {
  BT_AUTO_FD int opened = *name ? bt_open_exact(folder, name, O_PATH | O_DIRECTORY) : -1;
  int target = *name ? opened : folder;
  struct stat facts;
  if (target < 0 || fstat(target, &facts) != 0) return false;
  if ((facts.st_mode & S_IRWXU) == S_IRWXU) return true;
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", target);
  return chmod(path, (facts.st_mode & ALLPERMS) | S_IRWXU) == 0;
}

/* Empties the folder `name` in `top`, moving any folder in it that has contents up into `top`. */
static bool flatten(int top, const char *name, unsigned long *moved) {
  bt_folder_unlock(top, name);
  BT_AUTO_FD int folder = bt_open_exact(top, name, O_RDONLY | O_DIRECTORY);
  BT_AUTO(bt_listing_free) bt_listing listing = {0};
  if (folder < 0 || !bt_listing_read(&listing, folder)) return false;
  BT_EACH_ENTRY(entry, &listing) {
    if (unlinkat(folder, entry->d_name, entry->d_type == DT_DIR ? AT_REMOVEDIR : 0) == 0) continue;
    if (errno != ENOTEMPTY) return false;
    bt_folder_unlock(folder, entry->d_name);
    char spare[32];
    do snprintf(spare, sizeof spare, "%lu", ++*moved);
    while (faccessat(top, spare, F_OK, AT_SYMLINK_NOFOLLOW) == 0);
    if (renameat(folder, entry->d_name, top, spare) != 0) return false;
  }
  return true;
}

/* A confined command can nest folders deeper than any recursion could follow, so this does not recurse. */
bool bt_tree_remove(int folder, const char *name) {
  if (unlinkat(folder, name, 0) == 0 || errno == ENOENT) return true;
  bt_folder_unlock(folder, name);
  BT_AUTO_FD int top = bt_open_exact(folder, name, O_RDONLY | O_DIRECTORY);
  BT_AUTO(bt_listing_free) bt_listing listing = {0};
  unsigned long moved = 0;
  do {
    if (top < 0 || lseek(top, 0, SEEK_SET) != 0 || !bt_listing_read(&listing, top)) return false;
    BT_EACH_ENTRY(entry, &listing) {
      bool is_folder = entry->d_type == DT_DIR;
      if (is_folder && !flatten(top, entry->d_name, &moved)) return false;
      if (unlinkat(top, entry->d_name, is_folder ? AT_REMOVEDIR : 0) != 0) return false;
    }
  } while (bt_listing_next(&listing, NULL));
  return unlinkat(folder, name, AT_REMOVEDIR) == 0;
}
