/* What a kind tells the driver (guest.h) to start, and the pieces that the kinds share. */
#ifndef BT_SANDBOX_ISOLATION_DRIVER_H
#define BT_SANDBOX_ISOLATION_DRIVER_H

#include "sandbox/backend.h"
#include "sandbox/isolation/guest.h"

#define BT_MEBIBYTE ((uint64_t)1 << 20)

typedef struct {
  bt_guest_setup setup;
  bt_sandbox_limits outer_limits; /* on the runtime and the command together */
  json_t *arguments;              /* the runtime's; the first is its absolute path */
  char *configuration, *root;     /* for an OCI runtime; otherwise NULL */
  char *image;                    /* a folder that the runtime must be able to read, or NULL */
  bool needs_kvm;
  int snapshot; /* or -1 */
} bt_driver_plan;

bt_driver_plan bt_driver_plan_start(const bt_sandbox *sandbox);
void bt_driver_plan_free(bt_driver_plan *plan);
BT_MUST_CHECK bt_status bt_driver_plan_add(bt_driver_plan *plan, const char *const *arguments);
#define BT_DRIVER_ADD(plan, ...) bt_driver_plan_add(plan, (const char *const[]){__VA_ARGS__, NULL})
BT_MUST_CHECK bt_status bt_driver_spawn(const bt_sandbox *sandbox, const bt_command *command,
                                        const bt_driver_plan *plan, bt_process **out);

bt_span bt_guest_program(void);
/* A limit with room for the runtime itself. No limit stays none. */
static inline uint64_t bt_limit_plus(uint64_t limit, uint64_t allowance) {
  return limit ? limit + allowance : 0;
}
/* The absolute path of the settings' `runtime`, or else of the first of `names` that is installed. */
BT_MUST_CHECK bt_status bt_runtime_find(const bt_sandbox *sandbox, const char *const *names,
                                        const char *remedy, char **out);

/* oci.c and microvm.c */
BT_MUST_CHECK bt_status bt_container_plan(const bt_sandbox *sandbox, const char *folder,
                                          bt_driver_plan *plan);
BT_MUST_CHECK bt_status bt_gvisor_plan(const bt_sandbox *sandbox, const char *folder, bt_driver_plan *plan);
BT_MUST_CHECK bt_status bt_microvm_plan(const bt_sandbox *sandbox, const char *folder, bt_driver_plan *plan);
#endif
