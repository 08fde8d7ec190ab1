/* Runs a process confined. docs/sandbox.md describes the settings, and what is not promised.
 *
 * Invariant: a command starts only after every layer that its settings call for is in place. If one is
 * missing, the call fails and nothing runs.
 *
 * Any thread may call these, and a process outlives the thread that started it. It never outlives the host
 * process, and shares no memory with it. Settings never change once parsed, so threads may share them. */
#ifndef BT_SANDBOX_SANDBOX_H
#define BT_SANDBOX_SANDBOX_H

#include "base/json.h"
#include "base/system.h"

/* ---- Settings ---- */

typedef struct bt_sandbox bt_sandbox;

/* What the caller adds to the settings. Lists end with NULL, and any field may be NULL. */
typedef struct {
  const char *folder;               /* where relative paths and commands start; default: the current one */
  const char *const *protect_paths; /* never written, whatever the settings say */
  const char *const *hide_paths;    /* never read or written, whatever the settings say */
  const char *file;                 /* that the settings were read from */
  bool
      watch_network; /* start the proxy even if no host is allowed, so that the notes name each blocked one */
} bt_sandbox_context;

/* `settings` has srt's keys, all optional, and these:
 *   isolation  a kind's name, or { kind = NAME, ... } with that kind's own keys
 *   limits     { processes, memory, cpuSeconds, seconds, output }; memory and output are in bytes
 *   env        a list of "NAME" (passed on) and "NAME=value"; or a map from a name to true or to its value
 * With a `sandbox` or `permissions` key, they are read as Claude Code's.
 * An empty list stands for an empty object. NULL gives the default: no writes, no network, and credential
 * files unreadable. Fails with BT_CONFIG, and sets the error's key. */
BT_MUST_CHECK bt_status bt_sandbox_new(const json_t *settings, const bt_sandbox_context *context,
                                       bt_sandbox **out);
void bt_sandbox_free(bt_sandbox *sandbox); /* Accepts NULL. Its processes may go on running. */

/* Borrowed lists of strings: keys that were ignored, and the absolute paths or globs in allowWrite. */
const json_t *bt_sandbox_warnings(const bt_sandbox *sandbox);
const json_t *bt_sandbox_writable(const bt_sandbox *sandbox);
bool bt_sandbox_can_write(const bt_sandbox *sandbox);
/* True if it may reach any host, or any Unix socket outside. */
bool bt_sandbox_has_network(const bt_sandbox *sandbox);
const char *bt_sandbox_isolation(const bt_sandbox *sandbox);    /* "native" unless the settings chose */
const char *bt_sandbox_state_folder(const bt_sandbox *sandbox); /* the default one, or NULL */

/* The file rules as they stand now, for code that opens files itself and must refuse what the sandbox would.
 * With `for_writing` the writable folders are searched for protected paths; without, nothing is writable. */
typedef struct bt_file_rules bt_file_rules;
BT_MUST_CHECK bt_status bt_file_rules_new(const bt_sandbox *sandbox, bool for_writing, bt_file_rules **out);
/* `path` is absolute, has no symbolic link, "." or "..", and need not exist. */
bool bt_file_rules_may_read(const bt_file_rules *rules, const char *path);
bool bt_file_rules_may_write(const bt_file_rules *rules, const char *path);
void bt_file_rules_free(bt_file_rules *rules); /* Accepts NULL. */

/* ---- Commands ---- */

typedef struct bt_overlay bt_overlay;

typedef struct {
  enum { BT_STREAM_NULL, BT_STREAM_PIPE, BT_STREAM_INHERIT, BT_STREAM_DESCRIPTOR } kind;
  int descriptor; /* for BT_STREAM_DESCRIPTOR; it stays the caller's */
} bt_stream;

/* The caller's last word before something starts that cannot be taken back. If `confirm` fails, nothing
 * starts, and its failure is returned as it is. It may be NULL. */
typedef struct {
  bt_status (*confirm)(void *context);
  void *context;
} bt_last_check;

static inline bt_status bt_last_check_make(bt_last_check check) {
  return check.confirm ? check.confirm(check.context) : BT_OK;
}

#define BT_COMMAND_MAX_DESCRIPTORS 8

typedef struct {
  const char *const *argv;        /* ends with NULL; argv[0] is looked up in the command's own PATH */
  const char *folder;             /* where it starts; NULL for the settings' folder */
  const char *const *environment; /* further "NAME=value" entries, ending with NULL; or NULL */
  bt_stream streams[3];           /* standard input, output and error */
  const int *descriptors;         /* copies of these become its descriptors 3, 4, ... */
  size_t descriptor_count;
  int program;               /* a descriptor to execute in place of argv[0] (bt_embedded_open), or 0 */
  const bt_overlay *overlay; /* if set, what allowWrite permits is written to this layer instead */
  bt_last_check last_check;  /* made once the sandbox is prepared */
} bt_command;

typedef enum {
  BT_END_EXITED,
  BT_END_SIGNALLED,
  BT_END_TIME,   /* limits.seconds or limits.cpuSeconds */
  BT_END_OUTPUT, /* limits.output */
  BT_END_MEMORY, /* limits.memory, where a cgroup enforces it */
} bt_ending;

typedef struct {
  bt_ending ending;
  int code;   /* as a shell gives it: the exit status, 128 + the signal, 127 for no such program */
  int signal; /* 0 unless one ended it */
} bt_exit;

/* ---- A long-lived process ---- */

typedef struct bt_process bt_process;

/* Returns once the command is running. A sandbox that cannot be set up fails with BT_TOOL. A program that
 * cannot be run is reported as a shell would: a line on its standard error, and the code 126 or 127. */
BT_MUST_CHECK bt_status bt_sandbox_spawn(const bt_sandbox *sandbox, const bt_command *command,
                                         bt_process **out);

/* Our end of the BT_STREAM_PIPE `stream` (0, 1 or 2), or -1. It is non-blocking, and the process owns it.
 * Write to stream 0 only through the two functions below, which raise no SIGPIPE. */
int bt_process_stream(const bt_process *process, int stream);
/* Writes all of `bytes`. Fails with BT_TOOL if the input is closed, or as bt_deadline_check does. */
BT_MUST_CHECK bt_status bt_process_write(bt_process *process, bt_span bytes, bt_deadline deadline);
/* One write that does not wait, with write()'s result and errno. */
ssize_t bt_process_write_some(bt_process *process, bt_span bytes);
void bt_process_close_input(bt_process *process);

/* A descriptor that poll() finds readable once the process has ended. */
int bt_process_end_descriptor(const bt_process *process);
bool bt_process_has_ended(const bt_process *process);
/* Waits until the command, and all that it started, has gone. Past the deadline it fails as
 * bt_deadline_check does, and leaves the process running. It may be called again. */
BT_MUST_CHECK bt_status bt_process_wait(bt_process *process, bt_deadline deadline, bt_exit *out);
/* After a wait: a borrowed list of sentences about what the sandbox did, such as a path that it set aside. */
const json_t *bt_process_notes(const bt_process *process);
/* After a wait: the latest file accesses that were refused, each {"path", "writing", "in_part"}; the last is
 * for a file that was read with its secrets left out. Where a setting in `filesystem` would allow it, there
 * is also its name as "setting", and the "value" to set or add. Borrowed.
 */
const json_t *bt_process_refusals(const bt_process *process);
/* For a process that runs one command after another. Sweeps now, and moves to `notes` every sentence that it
 * has not yet given. `failed` says how the last command ended. */
void bt_process_review(bt_process *process, bool failed, json_t *notes);

/* Sends `signal` to the command. SIGKILL ends everything in the sandbox. Safe beside a wait in another
 * thread. */
void bt_process_signal(bt_process *process, int signal);
/* Kills it, waits for that, and gives its notes. They are borrowed, as from bt_process_notes. */
const json_t *bt_process_stop(bt_process *process);
void bt_process_free(bt_process *process); /* Kills it, and waits for that. Accepts NULL. */

/* ---- What was set aside. `state` is as from bt_sandbox_state_folder. ---- */

/* Gives [{ "id", "path", "kept" }]: where each thing was, and where it is. */
BT_MUST_CHECK bt_status bt_set_aside_list(const char *state, json_t **out);
/* Puts back all that has this id, and appends a sentence about each. What is in the way changes places with
 * it. */
BT_MUST_CHECK bt_status bt_set_aside_restore(const char *state, const char *id, json_t *notes);

/* ---- One run, to its end ---- */

#define BT_SANDBOX_DEFAULT_OUTPUT ((size_t)64 << 20)

typedef struct {
  bool started; /* the command ran, even if the call then failed */
  bt_exit exit;
  bt_buffer output, errors; /* the sandbox's notes follow the command's own errors */
  json_t *notes;            /* the same notes as a list, even if the call failed; or NULL */
} bt_capture;

/* Feeds `input`, and captures both outputs; the command's `streams` are not used. The outputs together may
 * hold `output_cap` bytes (0 for the default) or limits.output, whichever is less.
 *
 * A limit that stops the command is a success here, with out->exit.ending saying which. A passed deadline
 * kills it, and fails as bt_deadline_check does. Free *out either way. */
BT_MUST_CHECK bt_status bt_sandbox_run(const bt_sandbox *sandbox, const bt_command *command, bt_span input,
                                       size_t output_cap, bt_deadline deadline, bt_capture *out);
void bt_capture_free(bt_capture *capture);
/* A phrase to follow the command's name, such as "ran out of time"; NULL for BT_END_EXITED. */
const char *bt_ending_phrase(bt_ending ending);

/* ---- The overlay ---- */

/* A copy-on-write layer, kept in `folder`, which is made if need be. Any process may open it again. Commands
 * may use it one after another, and each sees what the earlier ones wrote. */
BT_MUST_CHECK bt_status bt_overlay_open(const char *folder, bt_overlay **out);
/* Gives { "changes": [{ "path", "change": "added" | "changed" | "removed" }], "diff": TEXT, "digest": HEX }.
 * Paths are absolute. The diff is a unified one, and is not escaped. The digest covers each changed path,
 * both as it is now and as it would become. */
BT_MUST_CHECK bt_status bt_overlay_diff(const bt_overlay *overlay, json_t **out);
/* Makes the changes, and empties the layer. If they no longer have `digest`, because the layer or the files
 * beneath it have changed, it fails with BT_CONFLICT and changes nothing. */
BT_MUST_CHECK bt_status bt_overlay_apply(bt_overlay *overlay, const char *digest);
BT_MUST_CHECK bt_status bt_overlay_drop(bt_overlay *overlay); /* Removes the layer and its folder. */
void bt_overlay_free(bt_overlay *overlay);                    /* Leaves the folder. Accepts NULL. */

/* ---- The jail ---- */

/* A process that sees only what is listed here, and /dev/null, /dev/zero and /dev/urandom. It has no
 * variables but the command's own, and after its one exec it can start no other program. Lists end with
 * NULL, and may be NULL. */
typedef struct {
  const char *const *files;   /* files and folders, read-only, each at its own absolute path */
  const char *socket_folder;  /* a writable folder, at its own path; or NULL */
  const char *kept_folder;    /* likewise, for files that outlast it */
  const char *const *devices; /* further device files, by their real paths */
  /* System calls by name; any that is in neither list kills the process, and one that this architecture
   * lacks is skipped. `clone` is allowed for threads only, and `socket` for AF_UNIX only: other families
   * fail with EACCES. `clone3` always fails with ENOSYS, and `write` and `exit_group` are always allowed. */
  const char *const *allowed_calls;
  const char *const *failing_calls; /* these fail with ENOSYS */
  int program;    /* a descriptor to execute (bt_embedded_open); 0 to execute the absolute path argv[0] */
  bool proc;      /* a read-only /proc of its own, which $ORIGIN in a library path needs */
  bool account;   /* an /etc/passwd with one made-up entry, for a program that looks up its home */
  bool libraries; /* those that this build carries (base/carried.h), for a program of ours that links some */
  bool host_network; /* for the proxy alone: the host's network, and sockets of any family */
  uint64_t memory;   /* bytes of private memory; 0 for no limit */
} bt_jail;

/* The command starts in /, and its `folder` and `overlay` are not used. */
BT_MUST_CHECK bt_status bt_jail_spawn(const bt_jail *jail, const bt_command *command, bt_process **out);
/* As bt_sandbox_run, in the jail. */
BT_MUST_CHECK bt_status bt_jail_run(const bt_jail *jail, const bt_command *command, bt_span input,
                                    size_t output_cap, bt_deadline deadline, bt_capture *out);

/* ---- Diagnosis ---- */

/* Tries each layer and kind. Gives [{ "name", "ok", "detail", "remedy" }]; "remedy" is null where all is
 * well. A check that the default sandbox can do without also has "optional": true. */
BT_MUST_CHECK bt_status bt_sandbox_doctor(json_t **out);
#endif
