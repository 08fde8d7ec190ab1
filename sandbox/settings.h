/* Parsed settings, for the code inside sandbox/. Every path is absolute, and may be a glob. */
#ifndef BT_SANDBOX_SETTINGS_H
#define BT_SANDBOX_SETTINGS_H

#include "sandbox/sandbox.h"

/* Zero means no limit. */
typedef struct {
  uint64_t processes, memory, cpu_seconds, milliseconds, output;
} bt_sandbox_limits;

/* No json_t here is NULL. */
struct bt_sandbox {
  char *folder;      /* without symbolic links */
  char *home;        /* NULL if there is none */
  char *state;       /* our state folder, or NULL */
  json_t *isolation; /* { "kind": NAME, ... } */
  bt_sandbox_limits limits;
  json_t *variables; /* a name to its value, or to true for the host's */
  json_t *withheld;  /* names that never pass from the host: those in credentials.envVars */

  json_t *deny_read, *allow_read, *allow_write, *deny_write;
  json_t *credential_paths;   /* unreadable by default; allowRead reopens them */
  json_t *hidden, *protected; /* literal paths, which no setting reopens */
  json_t *credential_files;   /* those in credentials.files, which no setting reopens either */
  json_t *ignore_files;       /* each lists further paths to hide */
  json_t *unix_sockets;       /* sockets outside that may be reached */
  json_t *guarded;            /* protected, but allowWrite may name them */
  json_t *devices;
  json_t *safe_directories; /* for git */
  bool all_unix_sockets, allow_git_config, private_tmp, outer_proc, allow_ptrace, watch_network;
  bool caches; /* it gets what toolchains.h gives */

  json_t *network, *credentials; /* objects, as they were written, for the proxy */
  json_t *warnings;
};

/* The two weaker kinds, for hosts that lack a layer. Each is named for the layer that it keeps. */
#define BT_KIND_LANDLOCK "landlock"
#define BT_KIND_NAMESPACES "namespaces"
/* Whether the kind is "native" or one of those two. */
bool bt_sandbox_is_native(const bt_sandbox *sandbox);

/* Several threads may start commands from one sandbox, so each takes references only to a copy of its own. */
BT_MUST_CHECK bt_status bt_sandbox_copy(const bt_sandbox *sandbox, bt_sandbox **out);

/* For settings.c: adds the credential files and our own files. */
BT_MUST_CHECK bt_status bt_sandbox_add_defaults(bt_sandbox *sandbox);
/* Appends `path`, made absolute and tidied, to one of the lists above. */
BT_MUST_CHECK bt_status bt_sandbox_add_path(const bt_sandbox *sandbox, json_t *list, const char *path);

/* The variables of a command that starts in `folder`: a name to its value. */
BT_MUST_CHECK bt_status bt_sandbox_environment(const bt_sandbox *sandbox, const char *folder, json_t **out);
/* Sets each "NAME=value" of `assignments`, which ends with NULL and may be NULL. */
BT_MUST_CHECK bt_status bt_environment_assign(json_t *environment, const char *const *assignments);
/* Adds `options` to those that the variable already holds. */
BT_MUST_CHECK bt_status bt_environment_extend(json_t *environment, const char *name, const char *options);
/* The first entry of `list` that is `path` or a folder above it, or matches one of those; or NULL. */
const char *bt_sandbox_entry_over(const bt_sandbox *sandbox, const json_t *list, const char *path);
/* Whether a harmless part of the credential file at `path` may be shown: no setting itself hides the file. */
bool bt_sandbox_may_show(const bt_sandbox *sandbox, const char *path);

/* Whether it is one of our keys at the top level, or a misplaced one that must be refused there. */
bool bt_settings_has_key(const char *name);
/* JSON has no comments, so people write keys such as "//" and "_comment". */
bool bt_settings_key_is_comment(const char *name);
#endif
