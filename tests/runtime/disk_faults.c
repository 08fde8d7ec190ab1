/* Preloaded into the command. From write or sync number $FAULT_AT on, the disk is full (FAULT=full), or the
 * process is killed (FAULT=kill). With FAULT=count, each sync prints a line. */
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool fault_is(const char *name) { return getenv("FAULT") && strcmp(getenv("FAULT"), name) == 0; }

static bool faults(void) {
  static long count;
  if (!getenv("FAULT_AT") || ++count < strtol(getenv("FAULT_AT"), NULL, 10)) return false;
  if (fault_is("kill")) raise(SIGKILL);
  errno = ENOSPC;
  return true;
}

ssize_t pwrite64(int fd, const void *bytes, size_t count, off64_t offset) {
  return faults() ? -1 : syscall(SYS_pwrite64, fd, bytes, count, offset);
}

/* A killed process loses nothing that it wrote, so the sync itself is left out, to keep the tests quick. */
int fdatasync(int fd) {
  (void)fd;
  if (fault_is("count") && write(STDERR_FILENO, "sync\n", 5) < 0) return -1;
  return faults() ? -1 : 0;
}

int fsync(int fd) { return fdatasync(fd); }
