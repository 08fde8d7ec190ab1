#include "sandbox/folder_index.h"
#include "sandbox/protected.h"
#include <linux/magic.h>
#include <sys/vfs.h>
#include <time.h>

#define FORMAT "bactrian index 1"
/* Fewer folders than this are read in a millisecond or two. */
#define WORTH_STORING 256
#define MAX_BYTES ((size_t)256 << 20)
#define SECOND_NS 1000000000LL
#define ZFS_MAGIC 0x2fc12fc1

typedef struct {
  char format[sizeof FORMAT - 1];
  uint64_t names, device, folders, checksum;
} header;

/* Followed by `length` bytes of entries, as the kernel lists them. Each is a multiple of eight bytes. */
struct bt_indexed_folder {
  uint64_t inode;
  int64_t changed_ns;
  uint64_t length;
};

dev_t bt_dependable_device(int folder) {
  static const unsigned long dependable[] = {EXT4_SUPER_MAGIC,  XFS_SUPER_MAGIC,  TMPFS_MAGIC,
                                             BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC, ZFS_MAGIC};
  struct statfs system;
  struct stat facts;
  if (fstatfs(folder, &system) != 0 || fstat(folder, &facts) != 0) return 0;
  for (size_t i = 0; i < BT_COUNT(dependable); i++)
    if ((unsigned long)system.f_type == dependable[i]) return facts.st_dev;
  return 0;
}

static int64_t nanoseconds(struct timespec time) { return time.tv_sec * SECOND_NS + time.tv_nsec; }

static uint64_t checksum_of(const bt_buffer *stored) {
  uint64_t sum = stored->length, word;
  for (size_t at = sizeof(header); at + sizeof word <= stored->length; at += sizeof word) {
    memcpy(&word, stored->bytes + at, sizeof word);
    sum = bt_hash_number(sum, word);
  }
  return sum;
}

static header header_of(const bt_folder_index *index, const bt_buffer *stored, uint64_t folders) {
  header made = {"", bt_notable_names_hash(), index->device, folders, checksum_of(stored)};
  memcpy(made.format, FORMAT, sizeof made.format);
  return made;
}

/* The folder's slot, or the empty one that it would take. */
static const bt_indexed_folder **slot_of(const bt_folder_index *index, uint64_t inode) {
  size_t at = bt_hash_number(0, inode) % index->slot_count;
  while (index->slots[at] && index->slots[at]->inode != inode) at = (at + 1) % index->slot_count;
  return &index->slots[at];
}

static void read_old(bt_folder_index *index, const char *path) {
  BT_AUTO_FD int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (!bt_read_into(file, &index->old) || index->old.length < sizeof(header)) return;
  const header *found = (const header *)index->old.bytes;
  header expected = header_of(index, &index->old, found->folders);
  if (memcmp(found, &expected, sizeof expected) != 0 || found->folders > index->old.length) return;
  index->slot_count = 2 * found->folders + 1;
  if (!(index->slots = calloc(index->slot_count, sizeof(const bt_indexed_folder *)))) return;
  size_t at = sizeof(header);
  for (uint64_t i = 0; i < found->folders && at + sizeof(bt_indexed_folder) <= index->old.length; i++) {
    const bt_indexed_folder *folder = (const bt_indexed_folder *)(index->old.bytes + at);
    *slot_of(index, folder->inode) = folder;
    at += sizeof *folder + folder->length;
  }
}

void bt_folder_index_open(bt_folder_index *index, int root, const char *path) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  *index = (bt_folder_index){.device = bt_dependable_device(root),
                             .settled_ns = nanoseconds(now),
                             .old.ceiling = MAX_BYTES,
                             .fresh.ceiling = MAX_BYTES};
  bt_buffer_add(&index->fresh, &(header){0}, sizeof(header));
  if (index->device) read_old(index, path);
}

bool bt_folder_index_recall(bt_folder_index *index, const struct stat *facts, bt_listing *out) {
  const bt_indexed_folder *folder = index->slots ? *slot_of(index, facts->st_ino) : NULL;
  if (!folder || facts->st_dev != index->device || folder->changed_ns != nanoseconds(facts->st_ctim))
    return false;
  *out = (bt_listing){.records = (char *)(folder + 1), .length = folder->length};
  bt_buffer_add(&index->fresh, folder, sizeof *folder + folder->length);
  index->known++;
  return true;
}

void bt_folder_index_add(bt_folder_index *index, const struct stat *facts, const bt_listing *listing) {
  bt_indexed_folder folder = {facts->st_ino, nanoseconds(facts->st_ctim), listing->length};
  int64_t tick = facts->st_ctim.tv_nsec ? 0 : SECOND_NS; /* some file systems keep only seconds */
  if (facts->st_dev != index->device || folder.changed_ns + tick >= index->settled_ns) return;
  bt_buffer_add(&index->fresh, &folder, sizeof folder);
  bt_buffer_add(&index->fresh, listing->records, listing->length);
  index->read++;
}

bt_span bt_folder_index_finish(bt_folder_index *index) {
  if (index->read < WORTH_STORING || index->fresh.state) return bt_span_of("");
  header made = header_of(index, &index->fresh, index->known + index->read);
  memcpy(index->fresh.bytes, &made, sizeof made);
  return bt_buffer_span(&index->fresh);
}

void bt_folder_index_free(bt_folder_index *index) {
  bt_buffer_free(&index->old);
  bt_buffer_free(&index->fresh);
  free(bt_steal(&index->slots));
}
