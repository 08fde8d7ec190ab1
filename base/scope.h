/* Variables that release what they hold when their scope ends. For JSON, use jansson's json_auto_t. */
#ifndef BT_BASE_SCOPE_H
#define BT_BASE_SCOPE_H

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static inline void bt_free_at(void *slot) { free(*(void **)slot); }

/* Closes *fd if it is open, and sets it to -1. Keeps errno. */
static inline void bt_close(int *fd) {
  int saved = errno;
  if (*fd >= 0) close(*fd);
  *fd = -1;
  errno = saved;
}

#define BT_AUTO(release) __attribute__((cleanup(release)))
#define BT_AUTO_FREE BT_AUTO(bt_free_at)
#define BT_AUTO_FD BT_AUTO(bt_close)
/* For a variable whose only job is to hold something until its scope ends. */
#define BT_ONLY_HELD __attribute__((unused))

/* Hand ownership over: each returns what the variable held and leaves it empty. */
static inline void *bt_steal(void *slot) {
  void *held;
  memcpy(&held, slot, sizeof held);
  memset(slot, 0, sizeof held);
  return held;
}

static inline int bt_steal_fd(int *fd) {
  int held = *fd;
  *fd = -1;
  return held;
}
#endif
