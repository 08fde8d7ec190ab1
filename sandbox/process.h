/* Starting the launcher. sandbox.h has the rest of a process's life. */
#ifndef BT_SANDBOX_PROCESS_H
#define BT_SANDBOX_PROCESS_H

#include "sandbox/launch.h"

/* What lasts as long as a process. Each function may be NULL. */
typedef struct {
  void *context;
  bt_status (*serve)(void *context, bt_message_kind kind, int socket); /* for the proxy, which borrows it */
  void (*finish)(void *context, bt_exit *exit);
  void (*release)(void *context);
  /* Appends sentences about the refusals, and about the connections that were blocked since the last call. */
  void (*explain)(void *context, json_t *refusals, bool failed, json_t *notes);
} bt_companion;

/* Copying the launcher into memory takes as long as working out the file rules, so a thread does it
 * meanwhile. Start from {0}. */
typedef struct {
  pthread_t thread;
  bool is_begun;
  int descriptor;
} bt_launcher_copy;

void bt_launcher_copy_begin(bt_launcher_copy *copy);
void bt_launcher_copy_drop(bt_launcher_copy *copy);

typedef struct {
  bt_launcher_copy copy;   /* need not have been begun */
  bt_launch_header launch; /* the command's streams, descriptors and program are filled in at the start */
  bt_buffer entries;
  const json_t *environment; /* a name to its value */
  const json_t *notes;       /* or NULL */
  int filter;                /* the jail's */
  bt_companion companion;
} bt_start;

/* The process takes over the companion, even if this fails. */
BT_MUST_CHECK bt_status bt_process_start(bt_start *start, const bt_command *command, bt_process **out);

/* The host's descriptor that is to be the command's `stream`, or -1 for a pipe or nothing. */
int bt_command_stream(const bt_command *command, int stream);
/* Landlock's version as the sandbox uses it, or a failure that says what to do about its absence. */
BT_MUST_CHECK bt_status bt_landlock_require(int *abi);
#endif
