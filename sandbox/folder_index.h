/* What an earlier search saw in each folder of a large tree, so that the next need not read them again.
 *
 * Invariant: a folder's entry is used only while the folder has the same inode and change time. Making,
 * renaming or removing anything in a folder sets that time, and no process can set it back.
 *
 * On disk it is a header, and then for each folder its facts and those of its entries that are folders or
 * have a notable name. A file of another version, or a damaged one, is ignored and written again. */
#ifndef BT_SANDBOX_FOLDER_INDEX_H
#define BT_SANDBOX_FOLDER_INDEX_H

#include "sandbox/tree.h"
#include <sys/stat.h>

typedef struct bt_indexed_folder bt_indexed_folder;

/* Start from {0}. */
typedef struct {
  dev_t device;       /* of the tree; folders on another are not indexed. 0 if none is */
  int64_t settled_ns; /* a folder that changed later might change again, within the same tick of the clock */
  bt_buffer old, fresh;
  const bt_indexed_folder **slots; /* a hash table over `old`; NULL if there is no earlier index */
  size_t slot_count, known, read;
} bt_folder_index;

/* The device of `folder`, if its file system's change times can be relied on; or 0. */
dev_t bt_dependable_device(int folder);

/* Begins a search of the tree at `root`, with the earlier index in the file `path`, if that is sound. */
void bt_folder_index_open(bt_folder_index *index, int root, const char *path);
/* Gives a borrowed listing if the folder is unchanged, and carries it into the fresh index. */
bool bt_folder_index_recall(bt_folder_index *index, const struct stat *facts, bt_listing *out);
/* `facts` were taken before the listing was read, which holds only folders and notable names. */
void bt_folder_index_add(bt_folder_index *index, const struct stat *facts, const bt_listing *listing);
/* After the search: the bytes to store, or none if that would save little. */
bt_span bt_folder_index_finish(bt_folder_index *index);
void bt_folder_index_free(bt_folder_index *index);
#endif
