/* The format is in git's gitformat-index(5). A wrong "yes" only leaves the old index in place.
 *
 * Why not libgit2: this only steps from one entry to the next and compares bytes. A library would parse all
 * of a file that a command wrote, extensions included, outside the sandbox. */
#include "sandbox/overlay/git_index.h"
#include "base/system.h"
#include "sandbox/tree.h"

#define MAX_INDEX_BYTES ((size_t)256 << 20)
enum { HEADER = 12, MODE_AT = 24, HASH_AT = 40, EXTENDED = 0x40, SHA1_BYTES = 20, SHA256_BYTES = 32 };

static bool read_index(int folder, const char *name, bt_buffer *out) {
  BT_AUTO_FD int file = bt_open_exact(folder, name, O_RDONLY | O_NONBLOCK);
  return file >= 0 && bt_succeeded(bt_read_all(file, out)) && out->length >= HEADER &&
         memcmp(out->bytes, "DIRC", 4) == 0;
}

static uint32_t number_at(const unsigned char *bytes) {
  return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

/* The length of the entry at `entry`, or 0 if it does not fit in `room`. */
static size_t entry_length(const unsigned char *entry, size_t room, uint32_t version, size_t hash_bytes) {
  size_t length = HASH_AT + hash_bytes + 2;
  if (length > room) return 0;
  if (entry[length - 2] & EXTENDED) length += 2;
  if (version == 4) { /* how much of the last name to drop, seven bits to a byte */
    while (length < room && (entry[length] & 0x80)) length++;
    length++;
  }
  const unsigned char *end = length < room ? memchr(entry + length, 0, room - length) : NULL;
  if (!end) return 0;
  length = (size_t)(end - entry) + 1;
  if (version != 4) length = (length + 7) / 8 * 8;
  return length <= room ? length : 0;
}

static bool stage_the_same(const bt_buffer *before, const bt_buffer *after, size_t hash_bytes) {
  const unsigned char *old = (const unsigned char *)before->bytes, *new = (const unsigned char *)after->bytes;
  size_t size = before->length < after->length ? before->length : after->length, at = HEADER;
  if (memcmp(old, new, HEADER) != 0) return false;
  for (uint32_t left = number_at(old + 8); left > 0; left--) {
    size_t length = entry_length(old + at, size - at, number_at(old + 4), hash_bytes);
    if (!length || memcmp(old + at + MODE_AT, new + at + MODE_AT, 4) != 0 ||
        memcmp(old + at + HASH_AT, new + at + HASH_AT, length - HASH_AT) != 0)
      return false;
    at += length;
  }
  return true;
}

bool bt_git_index_is_refreshed(int old_folder, int new_folder, const char *name) {
  BT_AUTO_BUFFER bt_buffer before = {.ceiling = MAX_INDEX_BYTES}, after = {.ceiling = MAX_INDEX_BYTES};
  if (strcmp(name, "index") != 0 || faccessat(old_folder, "HEAD", F_OK, 0) != 0) return false;
  return read_index(old_folder, name, &before) && read_index(new_folder, name, &after) &&
         (stage_the_same(&before, &after, SHA1_BYTES) || stage_the_same(&before, &after, SHA256_BYTES));
}
