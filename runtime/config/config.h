/* The configuration: the machine's rules, the user's rules, and the project's file. It never changes once the
 * host has added its tools. */
#ifndef BT_RUNTIME_CONFIG_CONFIG_H
#define BT_RUNTIME_CONFIG_CONFIG_H

#include "runtime/config/script.h"
#include "tools/registry.h"

#define BT_CONFIG_FILE "bactrian.lua"
#define BT_CONFIG_MAX_BYTES (4u << 20)

/* Each layer has a Lua state of its own, so a lower one cannot tamper with a higher one's rules. Rules are
 * tried in this order, and the first reason of each sort is the one that is shown. */
enum { BT_LAYER_MACHINE, BT_LAYER_SITE, BT_LAYER_USER, BT_LAYER_PROJECT, BT_LAYER_COUNT };

typedef struct {
  bt_script_source source; /* its name is NULL where there is no file */
  json_t *declarations, *rules;
} bt_layer;

typedef struct {
  double steps, memory, calls, questions, seconds;
} bt_limits;

typedef struct {
  bt_layer layers[BT_LAYER_COUNT];
  char *path, *folder, *lock_path; /* `path` and `lock_path` are NULL without a file */
  const char *protect_paths[8], *hide_paths[3];
  char *user_folder, *trust_folder, *logins_folder, *packages_folder;
  json_t *settings;     /* by word: user, planner, quarantine, inputs, screen, serve, limits, approvals */
  const char *user;     /* or NULL */
  const char *timezone; /* the user's, or NULL for the host's */
  bt_limits limits;
  double approval_seconds, batch_calls;
  enum { BT_SCREEN_OFF, BT_SCREEN_WARNS, BT_SCREEN_ASKS } screen;
  bt_registry registry;
  json_t *groups; /* as in policy/groups.h */
  json_t *grants; /* for guarded agents, each as it is written; or NULL */
  json_t *strict; /* the names of the strict tools */
} bt_config;

typedef struct {
  const char *path;       /* a file; or NULL */
  const char *text;       /* Lua source in place of a file; or NULL */
  const char *folder;     /* for `text`; NULL for the current one */
  bool needs_trust;       /* the file was found, and not named */
  const char *state_path; /* a local folder, which must outlive the configuration */
} bt_config_options;

/* Fails with BT_CONFIG, naming the file and line. Clear `config` either way. */
BT_MUST_CHECK bt_status bt_config_load(const bt_config_options *options, bt_config *config);
void bt_config_clear(bt_config *config);

/* Once every tool is added: gives each contract the members of the groups that it names, and the tools that
 * it releases from. A tool outside the registry needs the second function. */
BT_MUST_CHECK bt_status bt_config_resolve(bt_config *config);
BT_MUST_CHECK bt_status bt_config_resolve_tool(const bt_config *config, bt_tool *tool);

/* An evaluation of one layer, for the caller alone. */
BT_MUST_CHECK bt_status bt_config_script(bt_config *config, int layer, bt_script **out);
/* Gives a failure about the setting `word` its file and line. */
BT_MUST_CHECK bt_status bt_config_locate(const bt_config *config, const char *word, bt_status status);

/* $XDG_STATE_HOME/bactrian or the like: `variable`'s folder, else `fallback` under the home folder. */
BT_MUST_CHECK bt_status bt_user_folder(const char *variable, const char *fallback, char **out);

/* A file that was merely found is used only as a person last accepted it, along with its lock file. */
BT_MUST_CHECK bt_status bt_trust_check(const bt_config *config);
BT_MUST_CHECK bt_status bt_trust_grant(const bt_config *config);
#endif
