/* Turns into a WASI runtime that runs one module, and shows it the native sandbox's view. */
#include "sandbox/isolation/program/parts.h"

#include <dirent.h>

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

/* WASI has no current folder: a relative path starts at /. So the working folder is the module's /, and the
 * other top-level folders are laid over it, except where it has an entry of that name and does not lie
 * inside. */
static void share_view(command_line *line) {
  BT_AUTO_FREE char *here = getcwd(NULL, 0);
  DIR *root = opendir("/");
  if (!here || !root) give_up("cannot list the folders");
  errno = 0;
  if (strchr(here, ':')) give_up("under wasm isolation, the working folder's path cannot hold a colon");
  if (strcmp(here, "/") != 0) share(line, here, "/");
  for (const struct dirent *entry; (entry = readdir(root));) {
    char path[sizeof entry->d_name + 2];
    size_t length = (size_t)snprintf(path, sizeof path, "/%s/", entry->d_name);
    bool holds_here = strncmp(here, path, length - 1) == 0 && (here[length - 1] == '/' || !here[length - 1]);
    if (entry->d_name[0] == '.' || strchr(path, ':') || strstr("/proc/ /sys/ /dev/", path) ||
        access(path, R_OK | X_OK))
      continue;
    path[length - 1] = 0;
    if (holds_here || strcmp(here, "/") == 0 || access(entry->d_name, F_OK) != 0) share(line, path, path);
  }
  closedir(root);
  share(line, BT_SANDBOX_TMPDIR, BT_SANDBOX_TMPDIR);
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
  if (line.is_wasmer) {
    add(&line, "--quiet");
    add(&line, "--wasmer-dir=" BT_SANDBOX_GIFTS);
  }
  share_view(&line);
  for (char **variable = environ; *variable; variable++) add(&line, "--env=%s", *variable);
  add(&line, "%s", find_module(command[0]));
  if (line.is_wasmer) add(&line, "--");
  while (*++command) add(&line, "%s", *command);
  execve(wasm_runtime, line.items, (char *[]){NULL}); /* the variables are the module's, not the runtime's */
  give_up("cannot run %s", wasm_runtime);
}
