/* Builds the guest image: unpacks a kernel, packs the guest program with its modules, boots them, and saves
 * the machine. The work is done in a new folder, which takes the old one's place only when it is whole. */
#include "sandbox/isolation/microvm.h"

#include "base/embed.h"
#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <time.h>

BT_EMBED(bt_unpack_script, "sandbox/isolation/unpack-kernel.sh")

/* A KVM that takes longer than this, as some nested ones do, is slower than emulation. */
#define KVM_BOOT_MS 4000
#define EMULATED_BOOT_MS 180000
#define MAX_MESSAGE 65536

static bt_status open_in(const char *folder, const char *name, int flags, int *out) {
  BT_AUTO_FREE char *path = NULL;
  BT_TRY(bt_format(&path, "%s/%s", folder, name));
  *out = open(path, flags | O_CLOEXEC, 0644);
  return *out < 0 ? bt_fail_errno(BT_CONFIG, "cannot open %s", path) : BT_OK;
}

static bt_status read_in(const char *folder, const char *name, bt_buffer *out) {
  BT_AUTO_FD int file = -1;
  BT_TRY(open_in(folder, name, O_RDONLY, &file));
  return bt_read_all(file, out);
}

static bt_status write_in(const char *folder, const char *name, const bt_buffer *content) {
  BT_AUTO_FD int file = -1;
  BT_TRY(bt_buffer_check(content));
  BT_TRY(open_in(folder, name, O_WRONLY | O_CREAT | O_TRUNC, &file));
  return bt_write_all(file, bt_buffer_span(content));
}

static bt_status unpack_kernel(const char *folder, const char *kernel) {
  BT_AUTO_FD int log = -1;
  BT_TRY(open_in(folder, "unpack.log", O_WRONLY | O_CREAT, &log));
  const char *arguments[] = {
      "sh", "-c", bt_unpack_script().bytes, "unpack-kernel", folder, kernel ? kernel : "", NULL};
  posix_spawn_file_actions_t steps;
  if (posix_spawn_file_actions_init(&steps) != 0) return bt_out_of_memory();
  pid_t shell;
  int status = -1;
  if (!posix_spawn_file_actions_adddup2(&steps, log, STDOUT_FILENO) &&
      !posix_spawn_file_actions_adddup2(&steps, log, STDERR_FILENO) &&
      !posix_spawn(&shell, "/bin/sh", &steps, NULL, (char *const *)arguments, environ))
    while (waitpid(shell, &status, 0) < 0 && errno == EINTR) continue;
  posix_spawn_file_actions_destroy(&steps);
  if (status == 0) return BT_OK;
  BT_AUTO_BUFFER bt_buffer said = {.ceiling = MAX_MESSAGE};
  BT_TRY(read_in(folder, "unpack.log", &said));
  return bt_fail(BT_CONFIG, "cannot get a kernel: %.*s", said.length ? (int)said.length - 1 : 0,
                 bt_buffer_string(&said));
}

/* One member of a "newc" cpio archive, the form that the kernel takes. It is a fixed header and padding, and
 * is only ever written, which is too little to need libarchive. */
static void add_member(bt_buffer *archive, const char *name, mode_t mode, dev_t device, bt_span content) {
  static const char padding[4];
  bt_buffer_format(archive, "070701%08zx%08x%016x%08x%08x%08zx%016x%08x%08x%08zx%08x", archive->length + 1,
                   mode, 0, 1, 0, content.length, 0, major(device), minor(device), strlen(name) + 1, 0);
  bt_buffer_add(archive, name, strlen(name) + 1);
  bt_buffer_add(archive, padding, -archive->length % sizeof padding);
  bt_buffer_add(archive, content.bytes, content.length);
  bt_buffer_add(archive, padding, -archive->length % sizeof padding);
}

static bt_status add_module(bt_buffer *archive, const char *folder, const char *module) {
  BT_AUTO_FREE char *name = NULL;
  BT_AUTO_BUFFER bt_buffer content = {0};
  BT_TRY(bt_format(&name, "modules/%s", module));
  BT_TRY(read_in(folder, name, &content));
  add_member(archive, name, S_IFREG | 0444, 0, bt_buffer_span(&content));
  return BT_OK;
}

static bt_status write_initrd(const char *folder) {
  BT_AUTO_BUFFER bt_buffer archive = {0};
  add_member(&archive, "init", S_IFREG | 0555, 0, bt_guest_program());
  add_member(&archive, "dev", S_IFDIR | 0755, 0, bt_span_of(""));
  add_member(&archive, "dev/console", S_IFCHR | 0600, makedev(5, 1), bt_span_of(""));
  add_member(&archive, "modules", S_IFDIR | 0755, 0, bt_span_of(""));
  BT_AUTO_FREE char *path = NULL;
  BT_TRY(bt_format(&path, "%s/modules", folder));
  DIR *modules = opendir(path);
  if (!modules) return bt_fail_errno(BT_CONFIG, "cannot list %s", path);
  bt_status status = BT_OK;
  for (const struct dirent *entry; !bt_failed(status) && (entry = readdir(modules));)
    if (entry->d_name[0] != '.') status = add_module(&archive, folder, entry->d_name);
  closedir(modules);
  BT_TRY(status);
  add_member(&archive, "TRAILER!!!", 0, 0, bt_span_of(""));
  return write_in(folder, "initrd", &archive);
}

/* An emulated guest reads this machine's time-stamp counter. */
static json_int_t measure_clock_khz(void) {
#ifdef __x86_64__
  int64_t start = bt_monotonic_ms();
  uint64_t ticks = __builtin_ia32_rdtsc();
  usleep(500000);
  return (json_int_t)(__builtin_ia32_rdtsc() - ticks) / (bt_monotonic_ms() - start);
#else
  return 0;
#endif
}

static bt_status await_snapshot(bt_process *process, int64_t milliseconds) {
  bt_exit exit;
  BT_TRY(bt_process_wait(process, bt_deadline_within((bt_deadline){0}, milliseconds), &exit));
  if (exit.code == 0) return BT_OK;
  char said[2048];
  ssize_t length = read(bt_process_stream(process, 2), said, sizeof said);
  return bt_fail(BT_CONFIG, "%.*s", length > 0 ? (int)length - 1 : 0, said);
}

static bt_status save_snapshot(const bt_sandbox *sandbox, const char *qemu, const char *folder,
                               json_t *manifest, bool kvm) {
  BT_TRY(bt_json_set(manifest, "accelerator", json_string(kvm ? "kvm" : "tcg")));
  BT_AUTO(bt_driver_plan_free) bt_driver_plan plan = bt_driver_plan_start(sandbox);
  plan.setup.mode = BT_GUEST_SAVE_SNAPSHOT;
  BT_TRY(bt_format(&plan.image, "%s", folder));
  BT_AUTO_FD int memory = -1;
  BT_TRY(open_in(folder, "memory", O_WRONLY | O_CREAT | O_TRUNC, &memory)); /* QEMU gives it its size */
  BT_TRY(bt_microvm_describe(qemu, manifest, BT_IMAGE_MEMORY, &plan));
  BT_TRY(bt_microvm_add_snapshot(&plan));
  bt_process *process;
  BT_TRY(bt_driver_spawn(sandbox, &(bt_command){.streams[2].kind = BT_STREAM_PIPE}, &plan, &process));
  bt_status status = await_snapshot(process, kvm ? KVM_BOOT_MS : EMULATED_BOOT_MS);
  bt_process_free(process);
  return bt_within(status, "the guest did not boot");
}

static bt_status fill(const bt_sandbox *sandbox, const char *folder, const char *kernel, json_t **manifest) {
  BT_AUTO_FREE char *qemu = NULL;
  BT_AUTO_FREE char *makers = NULL;
  BT_AUTO_BUFFER bt_buffer release = {.ceiling = MAX_MESSAGE};
  BT_AUTO_BUFFER bt_buffer text = {0};
  BT_TRY(bt_microvm_find_qemu(sandbox, &qemu));
  BT_TRY(bt_image_makers(qemu, &makers));
  BT_TRY(unpack_kernel(folder, kernel));
  BT_TRY(read_in(folder, "release", &release));
  BT_TRY(write_initrd(folder));
  BT_TRY(bt_json_made(json_pack("{s:i,s:s,s:s,s:I}", "version", BT_IMAGE_VERSION, "makers", makers, "kernel",
                                bt_buffer_string(&release), "clock_khz", measure_clock_khz()),
                      manifest));
  if (access("/dev/kvm", R_OK | W_OK) != 0 ||
      !bt_succeeded(save_snapshot(sandbox, qemu, folder, *manifest, true)))
    BT_TRY(save_snapshot(sandbox, qemu, folder, *manifest, false));
  bt_json_write(&text, *manifest, BT_JSON_PRETTY);
  return write_in(folder, "image.json", &text);
}

static int remove_entry(const char *path, const struct stat *facts, int type, struct FTW *place) {
  (void)facts, (void)type, (void)place;
  return remove(path);
}

/* Only a folder that is empty, or holds an image, is replaced. */
static bt_status check_replaceable(const char *folder) {
  BT_AUTO_BUFFER bt_buffer manifest = {.ceiling = MAX_MESSAGE};
  BT_TRY(bt_folder_make(folder));
  if (rmdir(folder) == 0) return BT_OK;
  if (bt_succeeded(read_in(folder, "image.json", &manifest)) &&
      strstr(bt_buffer_string(&manifest), "\"makers\""))
    return BT_OK;
  return bt_fail(BT_USAGE, "%s holds other files: name an empty folder for the image", folder);
}

static bt_status put_in_place(const char *draft, const char *folder) {
  if (rename(draft, folder) == 0 || renameat2(AT_FDCWD, draft, AT_FDCWD, folder, RENAME_EXCHANGE) == 0)
    return BT_OK;
  return bt_fail_errno(BT_CONFIG, "cannot put the image in %s", folder);
}

bt_status bt_image_build(const char *folder, const char *kernel, json_t **out) {
  BT_AUTO_FREE char *draft = NULL;
  json_auto_t *manifest = NULL, *settings = NULL;
  BT_TRY(check_replaceable(folder));
  BT_TRY(bt_json_made(json_pack("{s:s}", "isolation", "microvm"), &settings));
  BT_TRY(bt_format(&draft, "%s.XXXXXX", folder));
  if (!mkdtemp(draft)) return bt_fail_errno(BT_CONFIG, "cannot make a folder beside %s", folder);
  bt_sandbox *sandbox = NULL;
  bt_status status = bt_sandbox_new(settings, &(bt_sandbox_context){.folder = "/"}, &sandbox);
  if (!bt_failed(status)) status = fill(sandbox, draft, kernel, &manifest);
  if (!bt_failed(status)) status = put_in_place(draft, folder);
  bt_sandbox_free(sandbox);
  nftw(draft, remove_entry, 16, FTW_DEPTH | FTW_PHYS); /* what failed, or the old image */
  *out = bt_failed(status) ? NULL : bt_steal(&manifest);
  return status;
}
