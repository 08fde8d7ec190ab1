/* The microvm kind: QEMU's command line. */
#include "sandbox/isolation/microvm.h"

#include <fcntl.h>
#include <sodium.h>
#include <sys/stat.h>

#define GUEST_KERNEL_MEMORY (192 * BT_MEBIBYTE)
#define BOOT_CPU_SECONDS 15
#define MAX_MANIFEST 65536

#define KERNEL_OPTIONS                                                                                       \
  "panic=-1 reboot=t pci=off console=ttyS0 loglevel=1 cryptomgr.notests "                                    \
  "initcall_blacklist=init_kprobe_trace,init_blk_tracer"
/* Under emulation the kernel cannot measure its clock, and there is no speculation to guard against. */
#define EMULATED_OPTIONS " tsc=reliable no_timer_check mitigations=off tsc_early_khz=%lld"

bt_status bt_image_folder(const char *folder, const char *name, char **out) {
  if (name) return bt_path_resolve(folder, name, out);
  const char *state = getenv("XDG_STATE_HOME");
  if (state && *state == '/') return bt_path_resolve(state, "bactrian/microvm", out);
  return bt_path_resolve("/", "~/.local/state/bactrian/microvm", out);
}

bt_status bt_microvm_find_qemu(const bt_sandbox *sandbox, char **out) {
#ifdef __x86_64__
  return bt_runtime_find(sandbox, (const char *const[]){"qemu-system-x86_64", NULL},
                         "install it (apt install qemu-system-x86), then run `bactrian image`", out);
#else
  (void)sandbox, (void)out;
  return bt_fail(BT_CONFIG, "microvm isolation needs an x86-64 host: use gvisor here");
#endif
}

bt_status bt_image_makers(const char *qemu, char **out) {
  struct stat facts;
  if (stat(qemu, &facts) != 0) return bt_fail_errno(BT_CONFIG, "cannot read %s", qemu);
  uint8_t hash[crypto_generichash_BYTES_MIN];
  char guest[2 * sizeof hash + 1];
  crypto_generichash(hash, sizeof hash, (const uint8_t *)bt_guest_program().bytes, bt_guest_program().length,
                     NULL, 0);
  return bt_format(out, "guest %s, QEMU %lld bytes of %lld",
                   sodium_bin2hex(guest, sizeof guest, hash, sizeof hash), (long long)facts.st_size,
                   (long long)facts.st_mtime);
}

/* The guest reaches two 9p shares and one serial port, and has no network device, disk or display. */
static bt_status add_devices(bt_driver_plan *plan) {
  return BT_DRIVER_ADD(plan, "-fsdev", "local,id=view,path=/,security_model=none,multidevs=remap", "-device",
                       "virtio-9p-device,fsdev=view,mount_tag=view", "-fsdev",
                       "local,id=system,path=/,security_model=none,multidevs=remap,readonly=on", "-device",
                       "virtio-9p-device,fsdev=system,mount_tag=system", "-device",
                       "virtio-serial-device,max_ports=2", "-chardev", "stdio,id=link,signal=off", "-device",
                       "virtserialport,chardev=link", "-chardev", "file,id=log,path=/dev/fdset/1,append=on",
                       "-add-fd", "fd=5,set=1", "-serial", "chardev:log");
}

bt_status bt_microvm_describe(const char *qemu, const json_t *manifest, uint64_t memory,
                              bt_driver_plan *plan) {
  bool kvm = plan->needs_kvm = bt_span_is(bt_json_span(json_object_get(manifest, "accelerator")), "kvm");
  BT_AUTO_FREE char *kernel = NULL;
  BT_AUTO_FREE char *initrd = NULL;
  BT_AUTO_FREE char *options = NULL;
  BT_AUTO_FREE char *size = NULL;
  BT_TRY(bt_format(&kernel, "%s/kernel", plan->image));
  BT_TRY(bt_format(&initrd, "%s/initrd", plan->image));
  BT_TRY(bt_format(&size, "%lluM", (unsigned long long)(memory / BT_MEBIBYTE)));
  BT_TRY(kvm ? bt_format(&options, KERNEL_OPTIONS)
             : bt_format(&options, KERNEL_OPTIONS EMULATED_OPTIONS,
                         json_integer_value(json_object_get(manifest, "clock_khz"))));
  BT_TRY(BT_DRIVER_ADD(plan, qemu, "-nodefaults", "-no-user-config", "-display", "none", "-no-reboot",
                       "-machine", "microvm", "-accel", kvm ? "kvm" : "tcg,tb-size=256", "-cpu",
                       kvm ? "host" : "Nehalem-v1", "-m", size));
  BT_TRY(BT_DRIVER_ADD(plan, "-kernel", kernel, "-initrd", initrd, "-append", options));
  return add_devices(plan);
}

/* A restored guest maps the file privately: guests share the pages that they do not change, and none can
 * write it. */
bt_status bt_microvm_add_snapshot(bt_driver_plan *plan) {
  bool saves = plan->setup.mode == BT_GUEST_SAVE_SNAPSHOT;
  BT_AUTO_FREE char *path = NULL;
  BT_TRY(bt_format(&path, "%s/snapshot", plan->image));
  plan->setup.restores = !saves;
  plan->snapshot = open(path, (saves ? O_WRONLY | O_CREAT | O_TRUNC : O_RDONLY) | O_CLOEXEC, 0644);
  if (plan->snapshot < 0) return bt_fail_errno(BT_CONFIG, "run `bactrian image` again: cannot open %s", path);
  BT_AUTO_BUFFER bt_buffer memory = {0};
  bt_buffer_format(&memory, "memory-backend-file,id=memory,size=%llu,share=%s,mem-path=",
                   (unsigned long long)BT_IMAGE_MEMORY, saves ? "on" : "off");
  for (const char *next = plan->image; *next; next++)
    bt_buffer_format(&memory, *next == ',' ? "%c," : "%c", *next);
  bt_buffer_text(&memory, "/memory");
  BT_TRY(bt_buffer_check(&memory));
  _Static_assert(BT_GUEST_MONITOR_FD == 3, "the monitor's address names it");
  BT_TRY(BT_DRIVER_ADD(plan, "-object", memory.bytes, "-machine", "memory-backend=memory", "-chardev",
                       "socket,id=monitor,fd=3", "-mon", "chardev=monitor,mode=control"));
  return saves ? BT_OK : BT_DRIVER_ADD(plan, "-incoming", "defer");
}

static bt_status read_manifest(const char *image, const char *qemu, json_t **out) {
  BT_AUTO_FREE char *path = NULL;
  BT_AUTO_FREE char *makers = NULL;
  BT_AUTO_BUFFER bt_buffer text = {.ceiling = MAX_MANIFEST};
  BT_TRY(bt_format(&path, "%s/image.json", image));
  BT_TRY(bt_image_makers(qemu, &makers));
  if (!bt_succeeded(bt_file_read(path, &text)))
    return bt_fail(BT_CONFIG, "microvm isolation needs a guest image, and %s has none: run `bactrian image`",
                   image);
  if (!bt_succeeded(bt_json_parse(bt_buffer_span(&text), out)) ||
      json_integer_value(json_object_get(*out, "version")) != BT_IMAGE_VERSION ||
      !bt_span_is(bt_json_span(json_object_get(*out, "makers")), makers))
    return bt_fail(BT_CONFIG,
                   "the guest image in %s is from another version of Bactrian or QEMU: run `bactrian image`",
                   image);
  return BT_OK;
}

static bool can_write_system(const bt_sandbox *sandbox) {
  for (bt_walk entry = {.list = sandbox->allow_write}; bt_walk_next(&entry);) {
    BT_AUTO_FREE char *real = realpath(json_string_value(entry.value), NULL);
    const char *path = real ? real : json_string_value(entry.value);
    size_t fixed = strcspn(path, "*?[");
    if (strncmp(path, "/usr/", fixed < strlen("/usr/") ? fixed : strlen("/usr/")) == 0) return true;
  }
  return false;
}

bt_status bt_microvm_plan(const bt_sandbox *sandbox, const char *folder, bt_driver_plan *plan) {
  BT_AUTO_FREE char *qemu = NULL;
  json_auto_t *manifest = NULL;
  BT_TRY(bt_microvm_find_qemu(sandbox, &qemu));
  BT_TRY(bt_image_folder(sandbox->folder, bt_json_get_text(sandbox->isolation, "image"), &plan->image));
  BT_TRY(read_manifest(plan->image, qemu, &manifest));
  plan->setup.mode = BT_GUEST_MICROVM;
  plan->setup.cache_system = !can_write_system(sandbox) && strncmp(folder, "/usr/", strlen("/usr/")) != 0;
  /* The guest's cgroup applies these two, and the machine's size bounds them even against its kernel. */
  plan->outer_limits.memory = plan->outer_limits.processes = 0;
  plan->outer_limits.cpu_seconds = bt_limit_plus(sandbox->limits.cpu_seconds, BOOT_CPU_SECONDS);

  uint64_t wanted = sandbox->limits.memory + GUEST_KERNEL_MEMORY;
  BT_TRY(bt_microvm_describe(qemu, manifest, wanted > BT_IMAGE_MEMORY ? wanted : BT_IMAGE_MEMORY, plan));
  if (wanted > BT_IMAGE_MEMORY || json_is_false(json_object_get(sandbox->isolation, "snapshot")))
    return BT_OK;
  return bt_microvm_add_snapshot(plan);
}
