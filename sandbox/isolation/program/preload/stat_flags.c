/* A library preloaded on old gVisor (see ../relay.c). It has no automounts, so the flag changes nothing
 * there.
 */
#include <linux/fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

int statx(int folder, const char *path, int flags, unsigned mask, void *out) {
  return (int)syscall(SYS_statx, folder, path, flags & ~AT_NO_AUTOMOUNT, mask, out);
}

int fstatat(int folder, const char *path, void *out, int flags) {
  return (int)syscall(SYS_newfstatat, folder, path, out, flags & ~AT_NO_AUTOMOUNT);
}
