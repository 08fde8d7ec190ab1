#include "tools/builtin/file_filter.h"

#include "base/text.h"

/* The first innermost pair of braces that holds a comma, as its opening one; or NULL. */
static const char *find_choice(const char *pattern) {
  for (const char *open = pattern; (open = strchr(open, '{')); open++) {
    size_t length = strcspn(open + 1, "{}");
    if (open[1 + length] == '}' && memchr(open, ',', 1 + length)) return open;
  }
  return NULL;
}

static bt_status add_globs(const char *pattern, bt_glob_list *list) {
  const char *open = find_choice(pattern);
  if (list->count == BT_FILTER_MAX_GLOBS)
    return bt_fail(BT_TOOL, "a glob's braces stand for more than %d globs", BT_FILTER_MAX_GLOBS);
  if (!open) {
    BT_TRY(bt_as_kind(bt_glob_new(pattern, &list->items[list->count]), BT_TOOL));
    list->count++;
    return BT_OK;
  }
  const char *close = strchr(open, '}');
  for (const char *option = open + 1; option <= close; option += strcspn(option, ",}") + 1) {
    BT_AUTO_FREE char *one = NULL;
    BT_TRY(bt_format(&one, "%.*s%.*s%s", (int)(open - pattern), pattern, (int)strcspn(option, ",}"), option,
                     close + 1));
    BT_TRY(add_globs(one, list));
  }
  return BT_OK;
}

bt_status bt_name_filter_new(const char *pattern, bool by_path, bt_name_filter *out) {
  if (strlen(pattern) >= PATH_MAX) return bt_fail(BT_TOOL, "a glob is at most %d bytes", PATH_MAX - 1);
  *out = (bt_name_filter){.globs.items = calloc(BT_FILTER_MAX_GLOBS, sizeof(bt_glob)), .by_path = by_path};
  return out->globs.items ? add_globs(pattern, &out->globs) : bt_out_of_memory();
}

bool bt_name_filter_passes(const bt_name_filter *filter, const char *path) {
  const char *slash = filter->by_path ? NULL : strrchr(path, '/');
  const char *subject = slash ? slash + 1 : path;
  for (size_t i = 0; i < filter->globs.count; i++) {
    const bt_glob *glob = &filter->globs.items[i];
    if (bt_glob_matches(glob, subject)) return true;
    /* Brackets may be part of the name, as in "report [2024]*". */
    if (!filter->by_path && bt_wildcard_match(glob->text, subject)) return true;
  }
  return filter->globs.count == 0;
}

bool bt_is_ignored(const bt_ignore_rules *rules, const char *real, bool is_folder) {
  bt_span name = bt_span_of(bt_path_name(real));
  for (; rules; rules = rules->outer) {
    for (size_t i = rules->globs.count; i-- > 0;) {
      const bt_glob *glob = &rules->globs.items[i];
      if ((glob->folders_only && !is_folder) || !bt_glob_may_end_in(glob, name)) continue;
      if (bt_glob_matches(glob, real + rules->folder_length)) return !glob->negated;
    }
  }
  return false;
}
