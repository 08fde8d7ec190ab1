/* Globs over paths: `*`, `?` and `[..]` within a name, and `**` for any number of folders.
 *
 * A name also matches a part that spells it exactly, so "app/[id]" finds the folder of that name. Matching
 * keeps the set of parts that could come next, and so never backtracks.
 *
 * Within a name, the matching is the C library's fnmatch. Its glob has no `**`, follows links, and passes
 * over a folder that it cannot read, where a deny rule must fail closed. */
#ifndef BT_SANDBOX_GLOB_H
#define BT_SANDBOX_GLOB_H

#include "sandbox/tree.h"
#include <stdint.h>

#define BT_GLOB_MAX_PARTS 60 /* the set of parts is one 64-bit word */

typedef struct {
  char *text; /* owns the parts */
  const char *parts[BT_GLOB_MAX_PARTS];
  size_t count;
  bool negated, folders_only; /* as in an ignore file; set by the caller */
} bt_glob;

static inline bool bt_is_glob(const char *path) { return strpbrk(path, "*?[") != NULL; }

/* `pattern` is relative. Fails with BT_CONFIG. */
BT_MUST_CHECK bt_status bt_glob_new(const char *pattern, bt_glob *out);
void bt_glob_free(bt_glob *glob);
bool bt_glob_matches(const bt_glob *glob, const char *relative_path);
/* Whether `pattern` matches the path or a folder above it. True if that cannot be told. */
bool bt_glob_covers(const char *pattern, const char *relative_path);
/* A quick test that rules out most paths by their last name, which must not be empty. */
bool bt_glob_may_end_in(const bt_glob *glob, bt_span name);

/* Start from {0}. */
typedef struct {
  bt_glob *items;
  size_t count;
} bt_glob_list;

/* ignore.c: the patterns in the text of an ignore file, which it cuts up. Fails with BT_CONFIG. */
BT_MUST_CHECK bt_status bt_ignore_parse(bt_buffer *text, bt_glob_list *list);
void bt_glob_list_free(bt_glob_list *list);

typedef struct {
  const bt_glob *globs; /* for each path, the last one that matches decides */
  size_t count;
  bool fail_closed; /* report a folder that might hold a match but cannot be searched */
  bt_status (*found)(void *context, const char *path);
  void *context;
} bt_glob_search;

/* Reports each match beneath `base`, and does not look inside one. `**` follows no symbolic link. */
BT_MUST_CHECK bt_status bt_glob_expand(const bt_glob_search *search, const char *base);
#endif
