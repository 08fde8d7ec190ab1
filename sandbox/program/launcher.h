/* The launcher: a small static program that the library embeds. sandbox/launch.h shows its three processes.
 *
 * A step of the set-up that fails calls give_up, so the command never starts with a layer missing. */
#ifndef BT_SANDBOX_PROGRAM_LAUNCHER_H
#define BT_SANDBOX_PROGRAM_LAUNCHER_H

#include "sandbox/glob.h"
#include "sandbox/launch.h"
#include "sandbox/protected.h"
#include <pthread.h>

/* request.c */
typedef struct {
  const char *base;
  bt_glob glob;
} pattern;

typedef struct {
  bt_launch_header launch;
  bt_entry *entries; /* the mounts come first */
  size_t count, mount_count;
  int *roots; /* for each mount, a descriptor of it or -1; each process fills in those that it needs */
  bt_protection protection;
  pattern *patterns; /* those of denyWrite */
  size_t pattern_count;
} request;

void request_read(request *out);
const char *request_text(const request *asked, bt_entry_tag tag); /* the first, or NULL */
char **request_list(const request *asked, bt_entry_tag tag);      /* all of them, ending with NULL */
/* The innermost mount that is `path` or holds it, or NULL. */
const bt_entry *request_mount_of(const request *asked, const char *path);
const bt_entry *request_entry_at(const request *asked, bt_entry_tag tag, const char *path); /* not a mount */
const bt_entry *request_pin_at(const request *asked, const char *path);
const bt_entry *request_mount_at(const request *asked, const char *path);
bool request_pattern_matches(const request *asked, const char *path);
/* Whether the command can leave something in the mount that outlasts it. Accepts NULL. */
bool is_swept(const bt_entry *mount);

int64_t clock_ms(clockid_t clock);
void report_to(int socket); /* where give_up sends its message */
/* Reports the failure, with the text of errno unless that is 0, and exits. */
_Noreturn void give_up(const char *format, ...) BT_PRINTF(1, 2);
void *allocate(size_t count, size_t size);
bool write_text(int folder, const char *name, const char *text);
/* As bt_read_small, but false if the file has a second name, through which a later command could change it.
 */
bool read_unshared(int folder, const char *name, char *out, size_t size);
/* Closes every descriptor from `first` to `last`. */
void close_between(unsigned first, unsigned last);

/* cgroup.c: limits on the whole sandbox, where this user may make cgroups. */
enum { CGROUP_PROCESSES, CGROUP_MEMORY, CGROUP_CPU, CGROUP_KINDS };
typedef struct {
  struct {
    char *path; /* NULL where there is none */
    int folder, members;
    bool unified;
  } of[CGROUP_KINDS];
} cgroups;

void cgroups_make(const request *asked, cgroups *out);
void cgroups_join(const cgroups *groups);
uint64_t cgroups_cpu_seconds(const cgroups *groups);
bool cgroups_ran_out_of_memory(const cgroups *groups);
void cgroups_remove(cgroups *groups);

/* identity.c */
bool map_identities(pid_t process); /* from outside its user namespace */
void become_nested_root(void);
void drop_capabilities(void);
/* For this thread alone: leaves it the rights of the command, and that of reading the command's memory. */
void keep_only_tracing(void);
_Noreturn void give_up_on_namespaces(const char *step);

/* init.c */
_Noreturn void init_main(request *asked, const cgroups *groups, int supervisor, int loans);
/* Kills and reaps every descendant, where there is no process namespace to do it. */
void kill_descendants(void);

/* network.c: the network namespace. It is slow to make, so a thread does that while the mounts are built. */
typedef struct {
  pthread_t maker;
  bool threaded;
  int namespace, cause;
} network;

void network_begin(const bt_launch_header *launch, network *out);
void network_enter(network *self);
int network_listen(const char *port);
/* Answers the proxy's request for a socket of this namespace. Closes *proxy once that has gone. */
void network_lend_socket(int *proxy);
/* What never reached the proxy shows only in the kernel's counters. Makes it the first note of `report`. */
void network_explain(const request *asked, bt_message *report);

/* mounts.c: builds the file system, and fills in asked->roots. */
void mounts_build(request *asked, int supervisor);

/* landlock.c: a ruleset for the command, or -1 where none was asked for. */
int landlock_build(const request *asked);
void landlock_apply(int rules); /* also forbids new privileges */

/* command.c: the last steps, in the command's own process. `witness` is where to send the listener, or -1. */
_Noreturn void command_main(const request *asked, const cgroups *groups, int ruleset, int supervisor,
                            int witness);
/* Confines this process as a command is, with no limits and no witness. */
void confine_helper(const bt_launch_header *launch, int ruleset);

/* harmless.c: whether something new in a repository is only what git itself would put there. */
#define MAX_CONFIG_BYTES ((size_t)1 << 20)
bool git_hooks_are_harmless(int folder, const char *name);
bool git_config_is_harmless(int folder, const char *name, const char *path, bt_buffer *harmless_part);
bool git_common_is_harmless(int folder, const char *name);
bool git_modules_are_harmless(int folder, const char *name); /* a .gitmodules */
/* Whether two texts of a configuration differ only in what branches track and which submodules are in use. */
bool git_config_change_is_harmless(const char *path, const char *before, const char *after);
#endif
