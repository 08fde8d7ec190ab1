/* Reads and writes whole files for the `files` tools, by the sandbox's rules and with their labels.
 *
 * Names are always resolved here. Under an isolation other than native, the bytes pass through the run's
 * kept sandbox. */
#ifndef BT_TOOLS_BUILTIN_FILE_ACCESS_H
#define BT_TOOLS_BUILTIN_FILE_ACCESS_H

#include "sandbox/isolation/pool.h"
#include "tools/builtin/roots.h"
#include "tools/grants.h"
#include "tools/tool.h"

#define BT_FILES_MAX_SIZE ((size_t)32 << 20) /* of a file that is read or written */

/* The state of one `files` declaration. */
typedef struct {
  bt_roots roots;
  json_t *settings;
  const bt_sandbox_context *context;
  bt_sandbox *sandbox;
  bt_pool *pool;
} bt_files;

/* One call of one of its tools. Start from {0}. */
typedef struct {
  const bt_files *files;
  const bt_tool_input *call;
  bt_file_rules *rules;
  bool direct; /* the bytes pass through no kept sandbox */
} bt_files_call;

/* Sets the outcome's `isolation`. Call bt_files_end either way. */
BT_MUST_CHECK bt_status bt_files_begin(const bt_tool *tool, const bt_tool_input *call, bt_files_call *use,
                                       bt_tool_outcome *out);
void bt_files_end(bt_files_call *use);

/* Resolves `path`, takes on its labels, and refuses it if it may not be read. */
BT_MUST_CHECK bt_status bt_files_locate(const bt_files_call *use, const char *path, char **out);
/* These take resolved paths, and fail with BT_TOOL. */
BT_MUST_CHECK bt_status bt_files_load(const bt_files_call *use, const char *real, bt_buffer *out);
/* Replaces the file in one step, so a hard link is never written through. Missing folders are made. */
BT_MUST_CHECK bt_status bt_files_store(const bt_files_call *use, const char *real, bt_span bytes);

/* A BT_TOOL failure about `shown`, from errno, with its code. */
BT_MUST_CHECK bt_status bt_files_fail(const char *shown);
#endif
