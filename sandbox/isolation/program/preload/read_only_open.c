/* A library preloaded into runtimes that open a file for writing when they will only read it: wasmer, for
 * each of a module's files, and QEMU, for the memory of a snapshot. A write to a file that is opened this way
 * still fails. */
#include <errno.h>
#include <linux/fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

int open64(const char *path, int flags, unsigned mode) {
  long file = syscall(SYS_openat, AT_FDCWD, path, flags, mode);
  if (file < 0 && (errno == EROFS || errno == EACCES) &&
      (flags & (O_ACCMODE | O_CREAT | O_TRUNC | O_APPEND)) == O_RDWR)
    file = syscall(SYS_openat, AT_FDCWD, path, flags & ~O_ACCMODE, 0);
  return (int)file;
}

/* What a call without a mode becomes under _FORTIFY_SOURCE. */
int __open64_2(const char *path, int flags) { return open64(path, flags, 0); }
