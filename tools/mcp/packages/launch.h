/* Reads a command that downloads its own program: npx, uvx or `uv run`. */
#ifndef BT_TOOLS_MCP_PACKAGES_LAUNCH_H
#define BT_TOOLS_MCP_PACKAGES_LAUNCH_H

#include "base/json.h"

typedef enum {
  BT_LAUNCH_PLAIN, /* any other command, which runs as it is */
  BT_LAUNCH_NPX,
  BT_LAUNCH_UVX,
  BT_LAUNCH_UV_RUN,
} bt_launcher;

/* Start from {0}. The strings are borrowed from the command, and may be NULL. */
typedef struct {
  bt_launcher launcher;
  const char *tool;   /* the command's first word */
  json_t *packages;   /* what is to be installed, as npm or pip would be told */
  json_t *words;      /* the command to run afterwards */
  bool needs_program; /* `words` lacks its first, which is the first package's own program */
  const char *registry, *python;
  const char *directory, *project, *script; /* of `uv run` */
  bool no_project;
} bt_package_launch;

/* Fails with BT_CONFIG on an option whose meaning would be lost. */
BT_MUST_CHECK bt_status bt_launch_read(const json_t *command, bt_package_launch *out);
void bt_launch_free(bt_package_launch *launch);
#endif
