/* What the built-in tools share: adding a family of them from a table, and reading their settings. */
#ifndef BT_TOOLS_BUILTIN_FAMILY_H
#define BT_TOOLS_BUILTIN_FAMILY_H

#include "tools/registry.h"

/* For a member's `keys`: the parameters that bt_content_read_options takes. */
#define BT_READING_PARAMS                                                                                    \
  "'part': 'string?', 'encoding': 'string?', 'as': {'$optional': {'$oneof': ['source', 'page', 'media']}}"

typedef struct {
  const char *name; /* follows the family's name and a dot; NULL for a tool with the family's own name */
  const char *description;
  const char *keys; /* its other keys, as JSON with ' for " */
  bt_tool_kind kind;
} bt_family_member;

typedef struct {
  const char *name;
  const bt_family_member *members; /* they share `state`, and the first one's kind frees it */
  size_t count;
  void *state;
  const char *where;               /* ends the first member's description; or NULL */
  const json_t *reading, *writing; /* keys for the members that only read, and for the others; or NULL */
} bt_family;

/* Takes the state, even on failure. `tools` is NULL, or has room for each member. */
BT_MUST_CHECK bt_status bt_family_add(bt_registry *registry, const bt_family *family, bt_tool **tools);

/* The positive number at `key`, or `fallback`. Fails with BT_CONFIG above `most`. */
BT_MUST_CHECK bt_status bt_family_number(const json_t *spec, const char *key, double fallback, double most,
                                         double *out);
/* The argument `name`, or `fallback` if it is absent. Fails with BT_TOOL if it holds a NUL. */
BT_MUST_CHECK bt_status bt_family_text(const bt_tool_input *call, const char *name, const char *fallback,
                                       const char **out);
#endif
