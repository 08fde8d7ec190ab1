/* The tools of one engine. It is filled before the first run and only read afterwards. */
#ifndef BT_TOOLS_REGISTRY_H
#define BT_TOOLS_REGISTRY_H

#include "sandbox/sandbox.h"
#include "tools/tool.h"

#define BT_MAX_TOOLS 4096

/* Where the configuration lives. Absolute paths, which outlive the registry. */
typedef struct {
  const char *folder;        /* relative paths start here, and so do commands */
  const char *config_path;   /* or NULL */
  const char *lock_path;     /* bactrian.lock, or NULL */
  const char *state_path;    /* a local folder for state; it may not exist yet */
  const char *logins_path;   /* OAuth tokens, which no tool may read; it may not exist yet */
  const char *packages_path; /* fetched MCP servers, which no tool may write; it may not exist yet */
  /* What no tool may write: our configuration, rules, lock file and state. What none may read: the state. */
  bt_sandbox_context sandbox;
} bt_tool_site;

typedef struct {
  bt_tool_site site;
  bt_tool **tools;
  size_t count;
  json_t *places;                /* of each tool in `tools`, by name */
  struct bt_mcp_server *servers; /* a list, in the order declared */
  json_t *warnings; /* strings for a person, such as a tool that is withheld; never for the planner */
} bt_registry;

/* Adds a tool from the keys of a configuration's `tool`. Takes `state`, even on failure. `out` may be NULL.
 * Fails with BT_CONFIG. */
BT_MUST_CHECK bt_status bt_registry_add(bt_registry *registry, const char *name, const json_t *spec,
                                        const bt_tool_kind *kind, void *state, bt_tool **out);
bt_tool *bt_registry_find(const bt_registry *registry, const char *name);
/* Adds a tool that a host implements. A tool of that name that was declared without a body lends its keys,
 * which outrank those in `spec`. */
BT_MUST_CHECK bt_status bt_registry_add_hosted(bt_registry *registry, const char *name, const json_t *spec,
                                               const bt_tool_kind *kind, void *state);
/* Adds the warnings about the sandbox of the tool called `name`. */
BT_MUST_CHECK bt_status bt_registry_warn_of_sandbox(bt_registry *registry, const char *name,
                                                    const bt_sandbox *sandbox);
/* Fails with BT_CONFIG if one tool's name hides another's, as "fs" does "fs.read". */
BT_MUST_CHECK bt_status bt_registry_check(const bt_registry *registry);
/* Lets each tool release what it kept for a run that has ended. */
void bt_registry_end_run(const bt_registry *registry, const char *run);
void bt_registry_clear(bt_registry *registry);

/* Adds whatever one declaration of the configuration provides: `tool "name" {...}`, `mcp "name" {...}`,
 * `files {...}` and so on. `name` is the word itself where the declaration has none. */
BT_MUST_CHECK bt_status bt_registry_declare(bt_registry *registry, const char *word, const char *name,
                                            const json_t *spec);

/* Whether it is an identifier that plans do not already use. */
bool bt_tool_name_is_free(bt_span name);
/* A tool outside any registry. Takes `state`, even on failure. */
BT_MUST_CHECK bt_status bt_tool_new(const char *name, const json_t *spec, const bt_tool_kind *kind,
                                    void *state, bt_tool **out);
void bt_tool_free(bt_tool *tool); /* Accepts NULL. */
/* `spec`, with the types and policy of `declared` (which may be NULL) laid over it. */
BT_MUST_CHECK bt_status bt_tool_spec_under(const json_t *spec, const bt_tool *declared, json_t **out);
#endif
