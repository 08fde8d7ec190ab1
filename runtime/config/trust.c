/* Which found configurations a person has accepted. The records live under the user's own state folder,
 * whatever --state says, so a project cannot bring its own. */
#include "runtime/config/config.h"

#define TRUST_FORMAT 1

static bt_status describe(const bt_config *config, char **path, bt_buffer *record) {
  char name[BT_DIGEST_SIZE], file[BT_DIGEST_SIZE], lock[BT_DIGEST_SIZE];
  BT_AUTO_BUFFER bt_buffer lock_text = {0};
  if (access(config->lock_path, F_OK) == 0) BT_TRY(bt_file_read(config->lock_path, &lock_text));
  bt_digest(bt_span_of(config->path), name);
  bt_digest(bt_buffer_span(&config->layers[BT_LAYER_PROJECT].source.text), file);
  bt_digest(bt_buffer_span(&lock_text), lock);
  bt_buffer_format(record, "{\"version\":%d,\"config\":\"%s\",\"lock\":\"%s\"}\n", TRUST_FORMAT, file, lock);
  BT_TRY(bt_buffer_check(record));
  return bt_format(path, "%s/trusted/%s.json", config->trust_folder, name);
}

bt_status bt_trust_check(const bt_config *config) {
  BT_AUTO_FREE char *path = NULL;
  BT_AUTO_BUFFER bt_buffer wanted = {0};
  BT_AUTO_BUFFER bt_buffer stored = {.ceiling = 4096};
  BT_TRY(describe(config, &path, &wanted));
  bool known = bt_succeeded(bt_file_read(path, &stored));
  if (known && bt_span_compare(bt_buffer_span(&stored), bt_buffer_span(&wanted)) == 0) return BT_OK;
  return bt_fail(BT_CONFIG, "%s %s; read it, then run `bactrian trust` in its folder", config->path,
                 known ? "or its lock file has changed since it was trusted"
                       : "is not trusted yet, and a configuration can run commands");
}

bt_status bt_trust_grant(const bt_config *config) {
  BT_AUTO_FREE char *path = NULL;
  BT_AUTO_FREE char *folder = NULL;
  BT_AUTO_BUFFER bt_buffer record = {0};
  if (!config->path)
    return bt_fail(BT_USAGE, "there is no " BT_CONFIG_FILE " here; `bactrian init` writes one");
  BT_TRY(describe(config, &path, &record));
  BT_TRY(bt_format(&folder, "%s/trusted", config->trust_folder));
  BT_TRY(bt_folder_make(folder));
  return bt_file_replace(path, bt_buffer_span(&record), 0600);
}
