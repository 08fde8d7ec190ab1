/* Stands in for llama-server, to misbehave on cue inside the real jail.
 *
 * Its "model" file says what to do with a completion: "hang", "die", "grammar", "say CODE BODY", or one of
 * the deeds below, whose success is then the answer. Run with a deed as its only argument, it exits with 0 if
 * that succeeds. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static const char *after(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

static int unix_socket(const char *path, bool listening) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  (void)snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
  int fd = socket(AF_UNIX, SOCK_STREAM, 0);
  struct sockaddr *generic = (struct sockaddr *)&address;
  bool done = listening ? bind(fd, generic, sizeof address) == 0 && listen(fd, 8) == 0
                        : connect(fd, generic, sizeof address) == 0;
  return done ? fd : -1;
}

static bool lists(const char *path) {
  DIR *folder = opendir(path);
  return folder && closedir(folder) == 0;
}

/* A device that knows no such request answers ENOTTY. */
static bool controls(const char *path) {
  int device = open(path, O_RDWR), waiting;
  return device >= 0 && (ioctl(device, FIONREAD, &waiting) == 0 || errno == ENOTTY);
}

/* As getpwuid does, which a static program cannot call: it tries the socket of nscd, and then the file. */
static bool finds_home(const char *daemon) {
  if (unix_socket(daemon, false) >= 0) return false;
  FILE *accounts = fopen("/etc/passwd", "r");
  if (!accounts) return false;
  const struct passwd *entry = fgetpwent(accounts);
  return fclose(accounts) == 0 && entry && entry->pw_uid == getuid() &&
         strcmp(entry->pw_dir, "/nonexistent") == 0;
}

static bool succeeds(const char *deed) {
  if (after(deed, "socket")) return socket(AF_INET, SOCK_STREAM, 0) >= 0;
  if (after(deed, "connect ")) return unix_socket(after(deed, "connect "), false) >= 0;
  if (after(deed, "read ")) return open(after(deed, "read "), O_RDONLY) >= 0;
  if (after(deed, "write ")) return open(after(deed, "write "), O_WRONLY) >= 0;
  if (after(deed, "create ")) return open(after(deed, "create "), O_WRONLY | O_CREAT, 0600) >= 0;
  if (after(deed, "list ")) return lists(after(deed, "list "));
  if (after(deed, "control ")) return controls(after(deed, "control "));
  if (after(deed, "home ")) return finds_home(after(deed, "home "));
  if (after(deed, "variables")) return environ && environ[0];
  if (after(deed, "fork")) return fork() >= 0;
  if (after(deed, "exec ")) execl(after(deed, "exec "), "probe", "nothing", (char *)NULL);
  return after(deed, "nothing");
}

static void respond(int client, const char *code, const char *body) {
  dprintf(client, "HTTP/1.1 %.3s X\r\nContent-Length: %zu\r\nConnection: close\r\n\r\n%s", code, strlen(body),
          body);
}

/* Replies with a plan that returns the request's grammar, still escaped as JSON. */
static void echo_grammar(int client, const char *request) {
  static char reply[1 << 18];
  char *end = stpcpy(reply, "{\"stop_type\": \"eos\", \"content\": \"```lua\\nreturn [==[");
  const char *at = strstr(request, "root ::="), *last = strrchr(request, '"');
  for (; at && at < last; at++) {
    if (*at == '\\' || *at == '"') *end++ = '\\';
    *end++ = *at;
  }
  stpcpy(end, "]==]\\n```\"}");
  respond(client, "200", reply);
}

static void complete(int client, const char *model_file, const char *request) {
  char cue[4096] = "";
  int model = open(model_file, O_RDONLY);
  if (model < 0 || read(model, cue, sizeof cue - 1) <= 0 || after(cue, "die")) _exit(1);
  close(model);
  while (after(cue, "hang")) sleep(1);
  if (after(cue, "grammar"))
    echo_grammar(client, request);
  else if (after(cue, "say "))
    respond(client, after(cue, "say "), after(cue, "say ") + strlen("200 "));
  else
    respond(client, "200",
            succeeds(cue) ? "{\"stop_type\": \"eos\", \"content\": \"{\\\"answer\\\": true}\"}"
                          : "{\"stop_type\": \"eos\", \"content\": \"{\\\"answer\\\": false}\"}");
}

static void serve(int client, const char *model_file) {
  static char request[1 << 16];
  for (size_t length = 0;;) {
    ssize_t count = read(client, request + length, sizeof request - 1 - length);
    if (count <= 0) return;
    request[length += (size_t)count] = '\0';
    const char *body = strstr(request, "\r\n\r\n"), *size = strstr(request, "Content-Length:");
    if (body && (!size || strlen(body + 4) >= strtoul(after(size, "Content-Length:"), NULL, 10))) break;
  }
  if (after(request, "POST /completion"))
    complete(client, model_file, request);
  else
    respond(client, "200", "{\"tokens\": [1], \"prompt\": \"<s>@bactrian-message@|@bactrian-message@>\"}");
}

static const char *option(char **argv, const char *name) {
  while (argv[1] && strcmp(*argv, name) != 0) argv++;
  return argv[1] ? argv[1] : "";
}

/* Its name says what build it is. Newer ones describe themselves only from verbosity 4. */
static int fail_to_load(char **argv) {
  if (strstr(argv[0], "broken")) return dprintf(STDERR_FILENO, "libggml.so: cannot open it\n") > 0;
  if (!strstr(argv[0], "silent") && strtol(option(argv, "--log-verbosity"), NULL, 10) >= 4)
    dprintf(STDERR_FILENO, "system_info: CPU : %s\n",
            strstr(argv[0], "vector") ? "AVX2 = 1 | NEON = 1" : "SSE3 = 1");
  return dprintf(STDERR_FILENO, "failed to load model '/dev/null'\n") > 0;
}

int main(int argc, char **argv) {
  if (argc == 2) return succeeds(argv[1]) ? 0 : 1;
  if (strstr(option(argv, "--model"), "corrupt")) return dprintf(STDERR_FILENO, "not a GGUF file\n") > 0;
  if (strcmp(option(argv, "--model"), "/dev/null") == 0) return fail_to_load(argv);
  int listener = unix_socket(option(argv, "--host"), true);
  for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client))
    serve(client, option(argv, "--model"));
  return 1;
}
