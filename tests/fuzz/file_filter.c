/* The first line is a path. The rest is tried on it as a glob, and as a .gitignore file. */
#include "tools/builtin/file_filter.h"
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  BT_AUTO_BUFFER bt_buffer path = {0};
  BT_AUTO_BUFFER bt_buffer text = {0};
  BT_AUTO(bt_name_filter_free) bt_name_filter filter = {0};
  BT_AUTO(bt_ignore_rules_free) bt_ignore_rules rules = {0};
  const uint8_t *feed = size ? memchr(data, '\n', size) : NULL;
  if (!feed) return 0;
  bt_buffer_char(&path, '/');
  bt_buffer_add(&path, data, (size_t)(feed - data));
  if (!*bt_path_name(path.bytes)) return 0; /* Every entry has a name. */
  bt_buffer_add(&text, feed + 1, size - path.length);
  if (bt_succeeded(bt_name_filter_new(bt_buffer_string(&text), size % 2, &filter)))
    (void)bt_name_filter_passes(&filter, path.bytes + 1);
  if (bt_succeeded(bt_ignore_parse(&text, &rules.globs))) (void)bt_is_ignored(&rules, path.bytes, size % 2);
  return 0;
}
