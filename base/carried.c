#include "base/carried.h"
#include <stddef.h>

#ifdef BT_CARRIES_LIBRARIES
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char folder[PATH_MAX];

/* At load, since the name that a library was opened by may be relative to a folder that the host then leaves.
 */
__attribute__((constructor)) static void find_folder(void) {
  Dl_info unused;
  struct link_map *ours;
  char file[PATH_MAX], beside[PATH_MAX];
  if (!dladdr1(folder, &unused, (void **)&ours, RTLD_DL_LINKMAP)) return;
  bool is_the_program = !ours->l_name[0];
  if (!realpath(is_the_program ? "/proc/self/exe" : ours->l_name, file)) return;
  *strrchr(file, '/') = '\0';
  if (snprintf(beside, sizeof beside, "%s/libraries", file) >= PATH_MAX || !realpath(beside, folder))
    folder[0] = '\0';
}

const char *bt_carried_folder(void) { return folder[0] ? folder : NULL; }
#else
const char *bt_carried_folder(void) { return NULL; }
#endif
