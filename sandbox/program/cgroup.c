/* Limits on the sandbox as a whole. A cgroup is made only for a limit that the settings name, and only where
 * it is ours to make: in the one that the user named, beneath our own, or beside our own in a part of the
 * tree that was delegated to this user. */
#include "sandbox/program/launcher.h"
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>

#define CGROUP_ROOT "/sys/fs/cgroup"

static const struct {
  const char *controller;     /* in version 1 */
  const char *limit_files[2]; /* by version */
} kinds[CGROUP_KINDS] = {
    [CGROUP_PROCESSES] = {"pids", {"pids.max", "pids.max"}},
    [CGROUP_MEMORY] = {"memory", {"memory.limit_in_bytes", "memory.max"}},
    [CGROUP_CPU] = {"cpuacct", {NULL, NULL}},
};

/* Our own cgroup's folder for a version 1 controller, or for "" the unified one. */
static bool find_own(const char *controller, char out[PATH_MAX]) {
  char table[8192], *rest = NULL;
  if (!bt_read_small(AT_FDCWD, "/proc/self/cgroup", table, sizeof table)) return false;
  for (char *line = strtok_r(table, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    char *names = strchr(line, ':'), *path = names ? strchr(++names, ':') : NULL;
    if (!path) continue;
    *path++ = '\0';
    if (*controller ? !strstr(names, controller) : *names != '\0') continue;
    return snprintf(out, PATH_MAX, CGROUP_ROOT "/%s%s", names, path) < PATH_MAX;
  }
  return false;
}

static bool set_limit(int folder, int kind, bool unified, uint64_t limit) {
  if (!kinds[kind].limit_files[unified]) return true;
  char text[32];
  snprintf(text, sizeof text, "%llu", (unsigned long long)limit);
  if (!write_text(folder, kinds[kind].limit_files[unified], text)) return false;
  if (kind != CGROUP_MEMORY) return true;
  /* Either is absent where swap is not counted. */
  if (unified)
    write_text(folder, "memory.swap.max", "0");
  else
    write_text(folder, "memory.memsw.limit_in_bytes", text);
  return true;
}

static bool make_in(const char *parent, int kind, uint64_t limit, cgroups *groups) {
  static char name[64];
  if (!*name) snprintf(name, sizeof name, "bactrian-%d-%lld", getpid(), (long long)time(NULL));
  char path[PATH_MAX];
  struct statfs facts;
  if (statfs(parent, &facts) != 0 || !bt_path_join(path, parent, name)) return false;
  bool unified = facts.f_type == CGROUP2_SUPER_MAGIC;
  if (!unified && facts.f_type != CGROUP_SUPER_MAGIC) return false;
  /* A process is in one unified cgroup only, so every limit must share it. */
  for (int other = 0; other < kind; other++)
    if (unified && groups->of[other].unified && strcmp(groups->of[other].path, path) != 0) return false;
  bool made = mkdir(path, 0755) == 0;
  BT_AUTO_FD int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
  BT_AUTO_FD int members = openat(folder, "cgroup.procs", O_WRONLY | O_CLOEXEC);
  if (members < 0 || !set_limit(folder, kind, unified, limit)) {
    if (made) rmdir(path);
    return false;
  }
  groups->of[kind].path = strcpy(allocate(strlen(path), 1), path);
  groups->of[kind].folder = bt_steal_fd(&folder);
  groups->of[kind].members = bt_steal_fd(&members);
  groups->of[kind].unified = unified;
  return true;
}

static bool make_one(const request *asked, int kind, uint64_t limit, cgroups *groups) {
  const char *named = request_text(asked, BT_ENTRY_CGROUP);
  if (named) return make_in(named, kind, limit, groups);
  char own[PATH_MAX];
  if (find_own(kinds[kind].controller, own)) return make_in(own, kind, limit, groups);
  if (!find_own("", own)) return false;
  if (make_in(own, kind, limit, groups)) return true;
  *strrchr(own, '/') = '\0';
  struct stat facts;
  return geteuid() != 0 && stat(own, &facts) == 0 && facts.st_uid == geteuid() &&
         make_in(own, kind, limit, groups);
}

/* RLIMIT_NPROC does not bind the machine's root, and without a user namespace it counts the whole user. */
static bool rlimit_counts_processes(const bt_launch_header *launch) {
  struct stat facts;
  return launch->namespaces && stat("/proc/sys", &facts) == 0 && facts.st_uid != getuid();
}

void cgroups_make(const request *asked, cgroups *out) {
  const bt_sandbox_limits *limits = &asked->launch.limits;
  const uint64_t wanted[CGROUP_KINDS] = {limits->processes, asked->launch.jail ? 0 : limits->memory,
                                         limits->cpu_seconds};
  for (int kind = 0; kind < CGROUP_KINDS; kind++) {
    if (!wanted[kind] || make_one(asked, kind, wanted[kind], out)) continue;
    errno = 0;
    if (kind == CGROUP_PROCESSES && !rlimit_counts_processes(&asked->launch))
      give_up("limits.processes needs a cgroup for root, or without namespaces, and none is delegated here; "
              "name one that has the pids controller in BACTRIAN_CGROUP");
  }
}

void cgroups_join(const cgroups *groups) {
  for (int kind = 0; kind < CGROUP_KINDS; kind++)
    if (groups->of[kind].path && write(groups->of[kind].members, "0", 1) != 1)
      give_up("cannot join the cgroup %s", groups->of[kind].path);
}

/* The number after `label` in a cgroup's file. */
static uint64_t read_count(int folder, const char *file, const char *label) {
  char text[1024];
  const char *found = bt_read_small(folder, file, text, sizeof text) ? strstr(text, label) : NULL;
  return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

uint64_t cgroups_cpu_seconds(const cgroups *groups) {
  int folder = groups->of[CGROUP_CPU].folder;
  return groups->of[CGROUP_CPU].unified ? read_count(folder, "cpu.stat", "usage_usec ") / 1000000
                                        : read_count(folder, "cpuacct.usage", "") / 1000000000;
}

bool cgroups_ran_out_of_memory(const cgroups *groups) {
  const char *file = groups->of[CGROUP_MEMORY].unified ? "memory.events" : "memory.oom_control";
  return groups->of[CGROUP_MEMORY].path && read_count(groups->of[CGROUP_MEMORY].folder, file, "oom_kill ");
}

void cgroups_remove(cgroups *groups) {
  for (int kind = 0; kind < CGROUP_KINDS; kind++) {
    /* The kernel may take a moment to let go of processes that have been reaped. */
    const char *path = groups->of[kind].path;
    for (int tries = 0; path && rmdir(path) != 0 && errno == EBUSY && tries < 200; tries++) usleep(5000);
    free(bt_steal(&groups->of[kind].path));
  }
}
