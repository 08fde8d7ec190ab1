/* The parts of the guest program; ../guest.h shows how they fit together. Each is a process of its own, which
 * gives up on the first failure. */
#ifndef BT_SANDBOX_ISOLATION_PROGRAM_PARTS_H
#define BT_SANDBOX_ISOLATION_PROGRAM_PARTS_H

#include "sandbox/backend.h"
#include "sandbox/isolation/fields.h"
#include "sandbox/isolation/guest.h"
#include "sandbox/isolation/link.h"
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

/* The first field of BT_FRAME_START. Then come the arguments, the variables, the folder, and the name and
 * content of each file in BT_SANDBOX_GIFTS. */
typedef struct {
  bt_guest_setup setup;
  bool on_terminal[3];
  struct winsize window;
  uid_t user;
  gid_t group;
  mode_t mask;
  struct timespec now; /* a restored microVM wakes with an old time, and the same randomness as every other */
  uint8_t seed[64];
} start_facts;

/* main.c */
_Noreturn void give_up(const char *format, ...) BT_PRINTF(1, 2); /* adds errno's text, unless that is 0 */
/* Why a program could not be run, as a shell would say it. Gives the exit status. */
int describe_failed_exec(const char *name, int cause, bt_buffer *out);
void set_nonblocking(int descriptor);
bool read_whole(int descriptor, bt_buffer *out);
bool write_whole(int descriptor, bt_span bytes);
void make_file(const char *path, bt_span bytes, mode_t mode);
void make_mount(const char *source, const char *target, const char *type, unsigned long flags,
                const char *options);
void reset_signals(void);
char *preload_read_only_open(void); /* gives the variable that loads preload/read_only_open.c */

_Noreturn void driver_main(void);
/* runtime.c, the driver's dealings with the runtime */
typedef struct {
  pid_t process;
  int input, output, log, monitor;
} runtime;
void runtime_lay_bundle(bt_span configuration, const char *root);
runtime runtime_start(char **arguments, const bt_guest_setup *setup);
void runtime_await_detach(const runtime *started, bool limits_processes);
void runtime_save_snapshot(const runtime *started);
void runtime_restore_snapshot(const runtime *started);
_Noreturn void runtime_failed(const runtime *started);

_Noreturn void relay_main(int input, int output);
/* confine.c, in the command's process */
void confine_command(const start_facts *facts);
/* machine.c, process 1 of a microVM: before the snapshot is taken, and after it is restored */
int machine_boot(void);
void machine_prepare(const start_facts *facts);
void machine_join_limits(void);

_Noreturn void actions_main(const char *wasm_runtime);
/* run.c and files.c: these append the answer's fields, or give the cause of a failure as an errno */
int action_run(bt_fields *request, const char *wasm_runtime, bt_buffer *answer);
int action_on_file(bt_action action, bt_fields *request, bt_buffer *answer);

_Noreturn void wasm_main(char *wasm_runtime, char **command);

/* background.c */
void background_adopt(int output); /* Takes it. Accepts -1. */
int background_descriptor(void);   /* readable when there is something to drain; or -1 */
void background_drain(void);
#endif
