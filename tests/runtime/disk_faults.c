/* Preloaded into the command. From write or sync number $FAULT_AT on, the disk is full (FAULT=full), or the
 * process is killed (FAULT=kill). With FAULT=count, each sync prints a line. With FAULT=sync, the first
 * sync after a file called $FAULT_FILE appears fails, and removes that file. */
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SECTOR_BYTES 512

static bool fault_is(const char *name) { return getenv("FAULT") && strcmp(getenv("FAULT"), name) == 0; }

static bool faults(void) {
  static long count;
  if (!getenv("FAULT_AT") || ++count < strtol(getenv("FAULT_AT"), NULL, 10)) return false;
  if (fault_is("kill")) raise(SIGKILL);
  errno = ENOSPC;
  return true;
}

/* Each sector counts as a write, so that a fault can also tear one. */
ssize_t pwrite64(int fd, const void *bytes, size_t count, off64_t offset) {
  for (size_t done = 0; done < count; done += SECTOR_BYTES) {
    size_t part = count - done < SECTOR_BYTES ? count - done : SECTOR_BYTES;
    if (faults() || syscall(SYS_pwrite64, fd, (const char *)bytes + done, part, offset + done) < 0) return -1;
  }
  return (ssize_t)count;
}

/* A killed process loses nothing that it wrote, so the sync itself is left out, to keep the tests quick. */
int fdatasync(int fd) {
  (void)fd;
  if (fault_is("count") && write(STDERR_FILENO, "sync\n", 5) < 0) return -1;
  if (!fault_is("sync") || unlink(getenv("FAULT_FILE")) != 0) return faults() ? -1 : 0;
  errno = EIO;
  return -1;
}

int fsync(int fd) { return fdatasync(fd); }
