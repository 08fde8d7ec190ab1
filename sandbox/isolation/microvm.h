/* The microVM's guest image: a folder that holds `kernel`, `initrd`, `memory`, `snapshot` and `image.json`.
 *
 * The snapshot is of a guest that has booted and seen nothing: no command, and no file of the host's. */
#ifndef BT_SANDBOX_ISOLATION_MICROVM_H
#define BT_SANDBOX_ISOLATION_MICROVM_H

#include "sandbox/isolation/driver.h"

#define BT_IMAGE_VERSION 1
#define BT_IMAGE_MEMORY (1024 * BT_MEBIBYTE)

/* `name` against `folder`, or the default place if it is NULL. */
BT_MUST_CHECK bt_status bt_image_folder(const char *folder, const char *name, char **out);
BT_MUST_CHECK bt_status bt_microvm_find_qemu(const bt_sandbox *sandbox, char **out);
/* Text that changes with QEMU or the guest program. A snapshot is good only for those that made it. */
BT_MUST_CHECK bt_status bt_image_makers(const char *qemu, char **out);
/* Adds the machine, for the image in plan->image, whose image.json is `manifest`. */
BT_MUST_CHECK bt_status bt_microvm_describe(const char *qemu, const json_t *manifest, uint64_t memory,
                                            bt_driver_plan *plan);

/* Has that machine save the snapshot, in BT_GUEST_SAVE_SNAPSHOT, or else start from it. */
BT_MUST_CHECK bt_status bt_microvm_add_snapshot(bt_driver_plan *plan);

/* image.c: `kernel` is a Debian package, a folder, or NULL to download Debian's. Gives the manifest. */
BT_MUST_CHECK bt_status bt_image_build(const char *folder, const char *kernel, json_t **out);
#endif
