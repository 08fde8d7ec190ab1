/* Sets up a microVM. Its root is the native sandbox's view, served by QEMU over 9p, so the file rules are
 * kept outside and hold even against the guest's kernel. Nothing is mounted from there until after the
 * snapshot. */
#include "sandbox/isolation/program/parts.h"

#include <glob.h>
#include <linux/random.h>
#include <net/if.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define SHARE_OPTIONS "trans=virtio,version=9p2000.L,access=any,msize=512000,cache="
#define MODULE_ROUNDS 8
#define PORT_WAIT_MS 20000

static int command_group = -1; /* cgroup.procs of the command's cgroup */

/* One that needs another fails with ENOENT, and is tried again in the next round. */
static void load_modules(void) {
  glob_t found;
  for (int round = 0; glob("/modules/*", 0, NULL, &found) == 0; round++, globfree(&found))
    for (size_t i = 0; i < found.gl_pathc; i++) {
      BT_AUTO_FD int module = open(found.gl_pathv[i], O_RDONLY | O_CLOEXEC);
      if (syscall(SYS_finit_module, module, "", 0) == 0 || errno == EEXIST)
        unlink(found.gl_pathv[i]);
      else if (errno != ENOENT || round == MODULE_ROUNDS)
        give_up("cannot load %s", found.gl_pathv[i]);
    }
}

static void lay_devices(void) {
  static const char *const links[][2] = {{"/proc/self/fd", "/dev/fd"},
                                         {"/proc/self/fd/0", "/dev/stdin"},
                                         {"/proc/self/fd/1", "/dev/stdout"},
                                         {"/proc/self/fd/2", "/dev/stderr"}};
  make_mount("devtmpfs", "/dev", "devtmpfs", 0, NULL);
  make_mount("devpts", "/dev/pts", "devpts", 0, "mode=666,ptmxmode=666");
  make_mount("tmpfs", "/dev/shm", "tmpfs", 0, NULL);
  make_mount("tmpfs", BT_SANDBOX_GIFTS, "tmpfs", 0, NULL);
  for (size_t i = 0; i < BT_COUNT(links); i++)
    if (symlink(links[i][0], links[i][1]) != 0) give_up("cannot make %s", links[i][1]);
}

static void raise_loopback(void) {
  BT_AUTO_FD int handle = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (ioctl(handle, SIOCSIFFLAGS, &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP}) != 0)
    give_up("cannot set up loopback");
}

static int open_port(void) {
  for (int waited = 0; waited < PORT_WAIT_MS; waited++, usleep(1000)) {
    glob_t found;
    if (glob("/dev/vport*", 0, NULL, &found) != 0) continue;
    int port = open(found.gl_pathv[0], O_RDWR | O_CLOEXEC);
    globfree(&found);
    if (port >= 0) return port;
  }
  give_up("the virtio port did not appear");
}

int machine_boot(void) {
  lay_devices();
  make_mount("proc", "/proc", "proc", MS_RDONLY, NULL);
  make_mount("cgroup2", "/cgroup", "cgroup2", 0, NULL);
  make_file("/cgroup/cgroup.subtree_control", bt_span_of("+memory +pids"), 0);
  mkdir("/cgroup/command", 0755);
  command_group = open("/cgroup/command/cgroup.procs", O_WRONLY | O_CLOEXEC);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  raise_loopback();
  load_modules();
  int port = open_port();
  if (!write_whole(port,
                   (bt_span){(const char *)&(bt_link_frame){.type = BT_FRAME_HELLO}, sizeof(bt_link_frame)}))
    give_up("cannot reach the host");
  return port;
}

static void reseed(const start_facts *facts) {
  struct {
    int bits, size;
    uint8_t bytes[sizeof facts->seed];
  } entropy = {.bits = 8 * sizeof facts->seed, .size = sizeof facts->seed};
  memcpy(entropy.bytes, facts->seed, sizeof entropy.bytes);
  BT_AUTO_FD int device = open("/dev/urandom", O_WRONLY | O_CLOEXEC);
  if (ioctl(device, RNDADDENTROPY, &entropy) != 0 || ioctl(device, RNDRESEEDCRNG) != 0)
    give_up("cannot reseed the kernel");
}

static void set_limit(const char *path, uint64_t limit) {
  char text[32];
  snprintf(text, sizeof text, "%llu", (unsigned long long)limit);
  if (limit) make_file(path, bt_span_of(text), 0);
}

void machine_prepare(const start_facts *facts) {
  clock_settime(CLOCK_REALTIME, &facts->now);
  reseed(facts);
  set_limit("/cgroup/command/pids.max", facts->setup.limits.processes);
  set_limit("/cgroup/command/memory.max", facts->setup.limits.memory);
  make_mount("view", "/view", "9p", 0, SHARE_OPTIONS "mmap");
  if (facts->setup.cache_system) {
    make_mount("system", "/system", "9p", MS_RDONLY, SHARE_OPTIONS "loose");
    mount("/system/usr", "/view/usr", NULL, MS_BIND, NULL); /* only for speed */
  }
  if (mount("/dev", "/view/dev", NULL, MS_MOVE, NULL) || mount("/proc", "/view/proc", NULL, MS_MOVE, NULL) ||
      chdir("/view") || mount(".", "/", NULL, MS_MOVE, NULL) || chroot("."))
    give_up("cannot change the root");
}

void machine_join_limits(void) {
  if (write(command_group, "0", 1) != 1) give_up("cannot apply the limits");
}
