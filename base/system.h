/* Small services of the operating system: time, deadlines, randomness, hashes and whole files. */
#ifndef BT_BASE_SYSTEM_H
#define BT_BASE_SYSTEM_H

#include "base/buffer.h"
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/types.h>

int64_t bt_monotonic_ms(void);
int64_t bt_wall_ms(void); /* since the Unix epoch */

/* When blocking work must give up. Whatever waits looks at it at least every BT_DEADLINE_POLL_MS. */
#define BT_DEADLINE_POLL_MS 100
typedef struct {
  int64_t at_ms;                /* on the monotonic clock; 0 for never */
  const atomic_bool *cancelled; /* or NULL */
} bt_deadline;

/* Fails with BT_CANCELLED or BT_LIMIT. */
BT_MUST_CHECK bt_status bt_deadline_check(bt_deadline deadline);
/* The sooner of `deadline` and `milliseconds` from now. */
bt_deadline bt_deadline_within(bt_deadline deadline, int64_t milliseconds);
/* A timeout for one call of poll(). */
int bt_deadline_slice(bt_deadline deadline);
/* Sleeps, but fails as soon as the deadline does. */
BT_MUST_CHECK bt_status bt_sleep(int64_t milliseconds, bt_deadline deadline);
/* Waits until `fd` is ready for poll()'s `events`. */
BT_MUST_CHECK bt_status bt_wait_for(int fd, short events, bt_deadline deadline);

BT_MUST_CHECK bt_status bt_random_bytes(void *out, size_t length);
/* Fills `out` with size - 1 random hexadecimal digits and a NUL. */
BT_MUST_CHECK bt_status bt_random_hex(char *out, size_t size);

#define BT_DIGEST_SIZE 65 /* SHA-256 in hexadecimal, and a NUL */
void bt_digest(bt_span bytes, char out[BT_DIGEST_SIZE]);

/* These fail with BT_USAGE, or BT_LIMIT past the buffer's ceiling. */
BT_MUST_CHECK bt_status bt_read_all(int fd, bt_buffer *out);
BT_MUST_CHECK bt_status bt_write_all(int fd, bt_span bytes);
BT_MUST_CHECK bt_status bt_file_read(const char *path, bt_buffer *out);
/* Replaces the file in one step. */
BT_MUST_CHECK bt_status bt_file_replace(const char *path, bt_span bytes, mode_t mode);
/* Makes the folder and its parents, for their owner alone. */
BT_MUST_CHECK bt_status bt_folder_make(const char *path);
/* The file of certificate authorities that this system trusts, wherever its distribution keeps it; or NULL.
 */
const char *bt_system_authorities(void);
/* The real path of the first program called `name` in `folders`, a list like PATH that may be NULL. The
 * caller frees it. NULL if there is none. A relative folder is skipped: it would find what a command had left
 * in the working folder. */
char *bt_program_find(const char *folders, const char *name);
/* `path` made absolute against `folder`, with a leading ~ expanded. */
BT_MUST_CHECK bt_status bt_path_resolve(const char *folder, const char *path, char **out);
#endif
