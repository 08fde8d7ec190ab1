/* A library preloaded into wasmer (see ../wasm.c), which opens a file for writing even when the module only
 * reads, and so could read nothing that is read-only. A write to a file that is opened this way still fails.
 */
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
