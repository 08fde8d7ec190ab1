/* Finds the entries that files.list and files.search are about, by their `path`, `name` and `ignored`.
 *
 * It follows no link, does not enter .git, and leaves out what is hidden from tools. */
#ifndef BT_TOOLS_BUILTIN_FILE_WALK_H
#define BT_TOOLS_BUILTIN_FILE_WALK_H

#include "tools/builtin/file_access.h"

typedef struct {
  const bt_files_call *use;
  bool recursive;
  /* Called for each entry, in order of name. `type` is a DT_ constant. */
  bt_status (*visit)(void *context, const char *real, unsigned char type);
  /* Optional: called after the entries under one starting folder, before that folder's labels are read. */
  bt_status (*finish)(void *context);
  void *context;
  json_t **warnings;
} bt_file_walk;

BT_MUST_CHECK bt_status bt_files_walk(const bt_file_walk *walk);

#define BT_FILES_MAX_RESULTS 100000 /* entries or matching lines */
/* Fails with BT_TOOL if there are too many results, or too many bytes in them. */
BT_MUST_CHECK bt_status bt_files_check_results(size_t count, size_t bytes);

/* file_list.c and file_search.c */
BT_MUST_CHECK bt_status bt_files_list(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out);
BT_MUST_CHECK bt_status bt_files_search(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out);
#endif
