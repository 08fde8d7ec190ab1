/* Paths and folders, for the library and the launcher alike. */
#ifndef BT_SANDBOX_TREE_H
#define BT_SANDBOX_TREE_H

#include "base/buffer.h"
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>

/* Levels of folders that a walk enters. Each holds a descriptor, and the usual limit on those is 1024. */
#define BT_TREE_MAX_DEPTH 200

/* If `path` is `folder` or lies beneath it, the rest of it, without a leading slash. Otherwise NULL. */
const char *bt_path_beneath(const char *folder, const char *path);
/* An order in which a folder is followed at once by all that lies beneath it. */
int bt_path_compare(const char *left, const char *right);
const char *bt_path_name(const char *path);
/* Writes the folder that holds `path`, which is absolute, to `out`. */
void bt_path_folder(char out[PATH_MAX], const char *path);
/* Adds "/name" to the path, and returns the length to cut it back to. */
size_t bt_path_push(bt_buffer *path, const char *name);
/* Writes "folder/name" to `out`. False, with errno set, if that is too long. */
bool bt_path_join(char out[PATH_MAX], const char *folder, const char *name);

/* Quick hashes, for tables and checksums. Each continues `hash`. That of a name ignores its case. */
uint64_t bt_hash_number(uint64_t hash, uint64_t number);
uint64_t bt_hash_name(uint64_t hash, const char *name);

/* openat() that follows no symbolic link anywhere in `path`. An empty path means `folder` itself. */
int bt_open_exact(int folder, const char *path, int flags);
/* Reads a small regular file into `out`, ending it with a NUL. False if it is anything else, or too long. */
bool bt_read_small(int folder, const char *name, char *out, size_t size);

/* Appends all of a regular file. False if it is anything else, or does not fit. Accepts -1. */
bool bt_read_into(int file, bt_buffer *out);

/* The entries of a folder, read in full. Start from {0}; it may be read into again. */
typedef struct {
  char *records;
  size_t length, capacity;
} bt_listing;

/* False, with errno set, on failure. Every entry has its type, even where the file system gives none. */
bool bt_listing_read(bt_listing *listing, int folder);
/* The entry after `previous`, or the first for NULL. Skips "." and "..". */
const struct dirent64 *bt_listing_next(const bt_listing *listing, const struct dirent64 *previous);
/* Drops the entries that are not wanted. Gives the number that there were. */
size_t bt_listing_keep(bt_listing *listing, bool (*wanted)(const struct dirent64 *entry));
void bt_listing_free(bt_listing *listing);
#define BT_EACH_ENTRY(entry, listing)                                                                        \
  for (const struct dirent64 *entry = bt_listing_next(listing, NULL); (entry);                               \
       (entry) = bt_listing_next(listing, entry))

/* Gives the owner every right to the folder `name` (or `folder` itself, for ""). Follows no link. */
bool bt_folder_unlock(int folder, const char *name);
/* Removes `name` and all beneath it, at any depth, following no link. What is missing counts as removed. */
bool bt_tree_remove(int folder, const char *name);
#endif
