/* Verifies any bytes as an audit export. */
#include "base/system.h"
#include "runtime/journal/journal.h"
#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  BT_AUTO_FD int file = memfd_create("export", MFD_CLOEXEC);
  if (!bt_succeeded(bt_write_all(file, (bt_span){(const char *)bytes, length})) || lseek(file, 0, SEEK_SET))
    abort();
  json_auto_t *summary = NULL;
  bt_status_free(bt_journal_verify_export(file, &summary));
  return 0;
}
