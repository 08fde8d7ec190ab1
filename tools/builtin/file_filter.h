/* Which entries a walk keeps: the globs that a call gives, and the rules of .gitignore files.
 *
 * libgit2 is not used for those rules, since it needs a repository, and opens files by itself, outside the
 * checks on a call's roots. */
#ifndef BT_TOOLS_BUILTIN_FILE_FILTER_H
#define BT_TOOLS_BUILTIN_FILE_FILTER_H

#include "sandbox/glob.h"

#define BT_FILTER_MAX_GLOBS 64 /* that one glob's braces stand for */

/* {0} passes everything. */
typedef struct {
  bt_glob_list globs;
  bool by_path; /* it is matched against the whole path, and otherwise against the last name */
} bt_name_filter;

/* `pattern` is a glob, in which {a,b} stands for either. Fails with BT_TOOL. Free `out` either way. */
BT_MUST_CHECK bt_status bt_name_filter_new(const char *pattern, bool by_path, bt_name_filter *out);
bool bt_name_filter_passes(const bt_name_filter *filter, const char *path);
static inline void bt_name_filter_free(bt_name_filter *filter) { bt_glob_list_free(&filter->globs); }

/* One folder's ignore file, and through `outer` those of the folders above it. */
typedef struct bt_ignore_rules {
  const struct bt_ignore_rules *outer;
  bt_glob_list globs;
  size_t folder_length; /* of the absolute path */
} bt_ignore_rules;

/* As in Git, the nearest file decides, and within it the last line. `rules` may be NULL. */
bool bt_is_ignored(const bt_ignore_rules *rules, const char *real, bool is_folder);
static inline void bt_ignore_rules_free(bt_ignore_rules *rules) { bt_glob_list_free(&rules->globs); }
#endif
