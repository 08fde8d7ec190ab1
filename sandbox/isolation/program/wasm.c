/* Turns into a WASI runtime that runs one module, and shows it the native sandbox's view. */
#include "sandbox/isolation/program/parts.h"

#include <dirent.h>
#include <limits.h>

typedef struct {
  char **items;
  size_t count;
  bool is_wasmer;
} command_line;

static void add(command_line *line, const char *format, ...) BT_PRINTF(2, 3);
static void add(command_line *line, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  line->items = realloc(line->items, (line->count + 2) * sizeof *line->items);
  if (!line->items || vasprintf(&line->items[line->count++], format, arguments) < 0)
    give_up("no memory for a command");
  line->items[line->count] = NULL;
  va_end(arguments);
}

static void share(command_line *line, const char *outside, const char *inside) {
  add(line, line->is_wasmer ? "--volume=%s:%s" : "--dir=%s::%s", outside, inside);
}

static bool is_folder(const char *path) {
  struct stat facts;
  return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode) && access(path, R_OK | X_OK) == 0;
}

/* Whether /`name` is the working folder's own entry. The top-level folder that holds it comes first. */
static bool is_local(const char *here, const char *name) {
  size_t length = strcspn(here + 1, "/");
  return length && !(strlen(name) == length && strncmp(here + 1, name, length) == 0) &&
         access(name, F_OK) == 0;
}

/* Shows each folder in `parent` as /NAME: the working folder's, or else the top-level ones. */
static void share_folders(command_line *line, const char *here, const char *parent, bool local) {
  DIR *folder = opendir(parent);
  for (const struct dirent *entry; folder && (entry = readdir(folder));) {
    const char *name = entry->d_name;
    char inside[sizeof entry->d_name + 1], outside[PATH_MAX + sizeof inside];
    snprintf(inside, sizeof inside, "/%s", name);
    snprintf(outside, sizeof outside, "%s%s", local ? here : "", inside);
    bool is_system = !strcmp(outside, "/proc") || !strcmp(outside, "/sys") || !strcmp(outside, "/dev");
    if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && !strchr(name, ':') && !is_system &&
        is_local(here, name) == local && is_folder(outside))
      share(line, outside, inside);
  }
  if (folder) closedir(folder);
}

/* WASI has no current folder: a relative path starts at /. So the working folder is the module's /, and the
 * other top-level folders are laid over it. wasmer takes only the files of what is shown as /, and only if it
 * is last. */
static void share_view(command_line *line) {
  BT_AUTO_FREE char *here = getcwd(NULL, 0);
  if (!here) give_up("cannot find the working folder");
  errno = 0;
  if (strchr(here, ':')) give_up("under wasm isolation, the working folder's path cannot hold a colon");
  share_folders(line, here, "/", false);
  if (!is_local(here, "dev")) share(line, "/dev", "/dev");
  if (line->is_wasmer) share_folders(line, here, here, true);
  if (strcmp(here, "/") != 0) share(line, here, "/");
}

/* A runtime would also run its own precompiled form, which is machine code. */
static char *find_module(const char *name) {
  char *path = realpath(name, NULL), start[4] = "";
  BT_AUTO_FD int file = path ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
  int cause = file < 0 ? errno : ENOEXEC;
  if (file >= 0 && read(file, start, sizeof start) == sizeof start &&
      memcmp(start, "\0asm", sizeof start) == 0)
    return path;
  bt_buffer why = {0};
  int code = describe_failed_exec(name, cause, &why);
  bt_buffer_text(&why, "bactrian: under wasm isolation, the command is the path of a WebAssembly module\n");
  write_whole(STDERR_FILENO, bt_buffer_span(&why));
  _exit(code);
}

void wasm_main(char *wasm_runtime, char **command) {
  command_line line = {.is_wasmer = strstr(strrchr(wasm_runtime, '/'), "wasmer")};
  add(&line, "%s", wasm_runtime);
  add(&line, "run");
  /* A cache holds machine code, and the only place for one is where the module can write. */
  add(&line, line.is_wasmer ? "--disable-cache" : "-Ccache=n");
  if (line.is_wasmer) add(&line, "--quiet");
  share_view(&line);
  for (char **variable = environ; *variable; variable++) add(&line, "--env=%s", *variable);
  add(&line, "%s", find_module(command[0]));
  if (line.is_wasmer) add(&line, "--");
  while (*++command) add(&line, "%s", *command);
  /* Our variables are the module's, and not for the runtime. */
  char *variables[3] = {NULL};
  if (line.is_wasmer) {
    variables[0] = preload_read_only_open();
    /* Its settings' folder must exist, and be one that no module can write. Given only --wasmer-dir, it still
     * tries to make ~/.wasmer. */
    variables[1] = "WASMER_DIR=/dev";
  }
  execve(wasm_runtime, line.items, variables);
  give_up("cannot run %s", wasm_runtime);
}
