/* A library preloaded into runtimes that open a file for writing when they will only read it: wasmer, for
 * each of a module's files, and QEMU, for the memory of a snapshot. A write to a file that is opened this way
 * still fails. */
#include <errno.h>
#include <linux/fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int is_refusal(long result) { return result < 0 && (errno == EROFS || errno == EACCES); }

int open64(const char *path, int flags, unsigned mode) {
  if ((flags & (O_ACCMODE | O_CREAT | O_TRUNC | O_APPEND)) != O_RDWR)
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
  /* It asks first, since the sandbox would report a failed attempt as a change that it had blocked. */
  long file = syscall(SYS_faccessat, AT_FDCWD, path, W_OK);
  if (!is_refusal(file)) file = syscall(SYS_openat, AT_FDCWD, path, flags, mode);
  if (is_refusal(file)) file = syscall(SYS_openat, AT_FDCWD, path, flags & ~O_ACCMODE, 0);
  return (int)file;
}

/* What a call without a mode becomes under _FORTIFY_SOURCE. */
int __open64_2(const char *path, int flags) { return open64(path, flags, 0); }
