#include "base/dynlib.h"
#include "base/buffer.h"
#include "base/carried.h"
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static bt_status fill(const char *file, const char *const *names, char *table) {
  BT_AUTO_FREE char *carried = NULL;
  if (bt_carried_folder())
    BT_TRY(bt_format(&carried, "%s/" BT_CARRIED_PREFIX "%s", bt_carried_folder(), file));
  void *library = dlopen(carried ? carried : file, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (!library) return bt_fail(BT_CONFIG, "this needs the library %s; install it (%s)", file, dlerror());
  for (size_t i = 0; names[i]; i++) {
    void *symbol = dlsym(library, names[i]);
    if (!symbol) return bt_fail(BT_CONFIG, "%s is too old: it has no %s", file, names[i]);
    memcpy(table + i * sizeof symbol, &symbol, sizeof symbol);
  }
  return BT_OK;
}

bt_status bt_dynlib_load(const char *file, const char *const *names, void *table, atomic_bool *loaded) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  if (atomic_load(loaded)) return BT_OK;
  pthread_mutex_lock(&lock);
  bt_status status = atomic_load(loaded) ? BT_OK : fill(file, names, table);
  if (!bt_failed(status)) atomic_store(loaded, true);
  pthread_mutex_unlock(&lock);
  return status;
}
