#include "tools/builtin/shell_layers.h"

#include <dirent.h>

static bt_status layer_path(const bt_tool_site *site, const char *run, const char *name, char **out) {
  if (!site->state_path) return bt_fail(BT_TOOL, "there is no state folder to hold an overlay");
  if (strpbrk(name, "/.") || strpbrk(run, "/.")) return bt_fail(BT_TOOL, "there is no such overlay");
  return bt_format(out, "%s/overlays/%s/%s", site->state_path, run, name);
}

bt_status bt_layer_new(const bt_tool_site *site, const char *run, char name[BT_LAYER_NAME_SIZE],
                       bt_overlay **out) {
  BT_AUTO_FREE char *path = NULL;
  BT_TRY(bt_random_hex(name, BT_LAYER_NAME_SIZE));
  BT_TRY(layer_path(site, run, name, &path));
  BT_TRY(bt_folder_make(path));
  return bt_overlay_open(path, out);
}

bt_status bt_layer_apply(const bt_tool_site *site, const char *run, const char *name, const char *digest) {
  BT_AUTO_FREE char *path = NULL;
  bt_overlay *overlay = NULL;
  BT_TRY(layer_path(site, run, name, &path));
  if (access(path, F_OK) != 0)
    return bt_fail(BT_TOOL, "the command's changes are not on this machine any more, so nothing was applied");
  BT_TRY(bt_as_kind(bt_overlay_open(path, &overlay), BT_TOOL));
  bt_status status = bt_overlay_apply(overlay, digest);
  bt_status_free(bt_overlay_drop(overlay));
  bt_overlay_free(overlay);
  return bt_as_kind(status, BT_TOOL);
}

static bt_status drop(const bt_tool_site *site, const char *run, const char *name) {
  BT_AUTO_FREE char *path = NULL;
  bt_overlay *overlay = NULL;
  BT_TRY(layer_path(site, run, name, &path));
  BT_TRY(bt_overlay_open(path, &overlay));
  bt_status status = bt_overlay_drop(overlay);
  bt_overlay_free(overlay);
  return status;
}

void bt_layers_drop(const bt_tool_site *site, const char *run) {
  BT_AUTO_FREE char *path = NULL;
  DIR *folder = bt_succeeded(layer_path(site, run, "", &path)) ? opendir(path) : NULL;
  if (!folder) return;
  for (const struct dirent *entry; (entry = readdir(folder));)
    if (entry->d_name[0] != '.') bt_status_free(drop(site, run, entry->d_name));
  closedir(folder);
  rmdir(path);
}
