#include "base/embed.h"
#include "base/system.h"
#include <fcntl.h>
#include <sys/mman.h>

#ifndef MFD_EXEC
#define MFD_EXEC 0x0010u /* Linux 6.3 and later; older kernels refuse it and need none */
#endif

bt_status bt_embedded_open(const char *name, bt_span program, int *out) {
  BT_AUTO_FD int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING | MFD_EXEC);
  if (fd < 0 && errno == EINVAL) fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (fd < 0)
    return bt_fail_errno(BT_CONFIG, "cannot prepare %s (the sysctl vm.memfd_noexec must be under 2)", name);
  BT_TRY(bt_write_all(fd, program));
  if (fcntl(fd, F_ADD_SEALS, F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE))
    return bt_fail_errno(BT_RUNTIME, "cannot seal %s", name);
  *out = bt_steal_fd(&fd);
  return BT_OK;
}
