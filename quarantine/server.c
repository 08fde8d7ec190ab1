#include "quarantine/server.h"

#include "base/http.h"
#include "base/sse.h"
#include "model/wire.h"
#include "quarantine/jails.h"
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define PROGRAM_NAME "llama-server"
#define FORBIDDEN_CALL "it made a system call that the jail does not allow"
#define START_POLL_MS 20
#define DYING_MS 2000
#define PROBE_MS 10000
#define NO_MODEL "/dev/null" /* what a probed server is given, and fails to load */
#define MAX_PROBED_LOG 16384 /* bytes; the features come within the first few lines */
#define MAX_QUOTED_LOG 400   /* bytes of a server's last words, if it fails to start */

struct bt_llama_server {
  bt_process *process;
  int socket; /* an O_PATH descriptor: the socket has no name left, so nothing else can connect to it */
  char socket_path[32];
};

/* Finding the files */

/* Where the project's set-up script installs it, then the PATH. */
static char *search_for_program(void) {
  static const char *const caches[][2] = {{"BACTRIAN_CACHE", "/llama.cpp/bin"},
                                          {"XDG_CACHE_HOME", "/bactrian/llama.cpp/bin"},
                                          {"HOME", "/.cache/bactrian/llama.cpp/bin"}};
  for (size_t i = 0; i < BT_COUNT(caches); i++) {
    const char *cache = getenv(caches[i][0]);
    BT_AUTO_FREE char *folder = NULL;
    if (!cache || !bt_succeeded(bt_format(&folder, "%s%s", cache, caches[i][1]))) continue;
    char *found = bt_program_find(folder, PROGRAM_NAME);
    if (found) return found;
  }
  return bt_program_find(getenv("PATH"), PROGRAM_NAME);
}

bt_status bt_llama_locate(const bt_llama_settings *settings, char **program, char **model_file) {
  *program = NULL;
  *model_file = realpath(settings->model_file, NULL);
  struct stat facts;
  if (!*model_file || access(*model_file, R_OK) != 0 || stat(*model_file, &facts) != 0)
    return bt_fail_errno(BT_MODEL, "the model %s cannot be read", settings->model_file);
  if (!S_ISREG(facts.st_mode)) return bt_fail(BT_MODEL, "the model %s is not a file", settings->model_file);
  *program = settings->program ? realpath(settings->program, NULL) : search_for_program();
  if (*program) return BT_OK;
  if (settings->program) return bt_fail_errno(BT_MODEL, "the server %s cannot be found", settings->program);
  return bt_fail(BT_MODEL,
                 PROGRAM_NAME " is not on the PATH: install llama.cpp (conda-forge has it), or give "
                              "its path as `server`");
}

/* Starting */

#define FOLDER_PATTERN "/tmp/bactrian-XXXXXX" /* not under TMPDIR, since a socket's path must be short */
#define SOCKET_NAME "/model.sock"

typedef struct {
  char folder[sizeof FOLDER_PATTERN], socket[sizeof FOLDER_PATTERN + sizeof SOCKET_NAME];
} meeting_place;

static void meeting_place_remove(meeting_place *place) {
  if (!place->socket[0]) return;
  unlink(place->socket);
  rmdir(place->folder);
}

static bt_status meeting_place_make(meeting_place *place) {
  *place = (meeting_place){.folder = FOLDER_PATTERN};
  if (!mkdtemp(place->folder)) return bt_fail_errno(BT_MODEL, "no folder for the model's socket in /tmp");
  (void)snprintf(place->socket, sizeof place->socket, "%s" SOCKET_NAME, place->folder);
  return BT_OK;
}

typedef struct {
  const meeting_place *place;
  const char *prompt_folder; /* or NULL */
  bool probing;              /* it is to describe itself, and load no model */
} launch;

/* *log is a file that takes all that the server prints. */
static bt_status spawn(const bt_llama_settings *settings, launch how, int *log, bt_process **out) {
  BT_AUTO_FREE char *program = NULL;
  BT_AUTO_FREE char *model_file = NULL;
  BT_TRY(bt_llama_locate(settings, &program, &model_file));
  *log = memfd_create("model-log", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (*log < 0) return bt_fail_errno(BT_MODEL, "no log for the model's server");
  char context[24], threads[24];
  (void)snprintf(context, sizeof context, "%lld", (long long)settings->context);
  (void)snprintf(threads, sizeof threads, "%lld", (long long)settings->threads);
  /* Flash attention has loops of its own, which the borrowed kernels do not reach. */
  bool plain_attention = bt_server_has_vector_kernels(program) && json_array_size(settings->devices) == 0;
  /* clang-format off */
  const char *const argv[] = {
      program, "--model", how.probing ? NO_MODEL : model_file, "--host", how.place->socket,
      "--ctx-size", context, "--threads", threads, "--threads-http", "2", "--offline", "--no-webui", "--no-warmup",
      "--log-verbosity", how.probing ? "4" : "1", "--flash-attn", plain_attention ? "off" : "auto",
      /* Text that does not fit is an error, and is not pushed out. */
      "--no-context-shift",
      /* One prompt at a time, and no memory of it unless its request says so. */
      "--parallel", "1", "--no-cache-prompt", "--cache-ram", "0", "--ctx-checkpoints", "0", "--no-slots",
      how.prompt_folder ? "--slot-save-path" : NULL, how.prompt_folder,
      NULL};
  /* clang-format on */
  bt_server_reach reach = {.model_file = model_file,
                           .socket_folder = how.place->folder,
                           .prompt_folder = how.prompt_folder,
                           .devices = settings->devices,
                           .files = settings->files};
  return bt_as_kind(
      bt_within(bt_server_jail_spawn(argv, &reach, *log, out), "the model's jail could not start"), BT_MODEL);
}

/* The server has read no data yet, so its log can be shown. */
static bt_status failed_to_start(bt_process *process, int log) {
  bt_exit ending;
  BT_TRY(bt_process_wait(process, (bt_deadline){0}, &ending));
  char words[MAX_QUOTED_LOG + 1] = "";
  off_t size = lseek(log, 0, SEEK_END);
  if (pread(log, words, MAX_QUOTED_LOG, size > MAX_QUOTED_LOG ? size - MAX_QUOTED_LOG : 0) < 0)
    words[0] = '\0';
  for (char *at = words; (at = strchr(at, '\n'));) *at = ' ';
  return bt_fail(BT_MODEL, PROGRAM_NAME " ended with status %d before it was ready: %s", ending.code,
                 ending.signal == SIGSYS ? FORBIDDEN_CALL : words);
}

/* A streamed completion, as far as it has come. */
typedef struct {
  const bt_listener *listener;
  bt_sse events;
  bt_buffer text;
  json_t *last;
} stream;

static void stream_clear(stream *flow) {
  bt_sse_free(&flow->events);
  bt_buffer_free(&flow->text);
  json_decref(flow->last);
}

static bt_status read_event(void *context, bt_span data) {
  stream *flow = context;
  json_decref(bt_steal(&flow->last));
  BT_TRY(bt_json_parse(data, &flow->last));
  bt_span piece = bt_json_span_at(flow->last, "content");
  bt_buffer_add(&flow->text, piece.bytes, piece.length);
  flow->listener->hear(flow->listener->context, piece);
  return bt_buffer_check(&flow->text);
}

static bt_status read_events(void *context, bt_http_response *response, bool *enough) {
  stream *flow = context;
  (void)enough;
  if (response->code != 200) return BT_OK;
  BT_TRY(bt_sse_feed(&flow->events, bt_buffer_span(&response->body), read_event, flow));
  bt_buffer_truncate(&response->body, 0);
  return BT_OK;
}

/* `flow` may be NULL. */
static bt_status send_to(bt_llama_server *server, const char *path, bt_span body, stream *flow,
                         bt_deadline deadline, bt_http_response *out) {
  BT_AUTO_FREE char *url = NULL;
  json_auto_t *headers = NULL;
  BT_TRY(bt_format(&url, "http://localhost%s", path));
  BT_TRY(bt_json_made(json_pack("{ss}", "Content-Type", "application/json"), &headers));
  bt_http_request request = {.url = url,
                             .headers = headers,
                             .body = body,
                             .unix_socket = server->socket_path,
                             .deadline = deadline,
                             .failure = BT_MODEL,
                             .on_body = flow ? read_events : NULL,
                             .context = flow};
  return bt_http_send(NULL, &request, out);
}

static bt_status check_ready(bt_llama_server *server, const meeting_place *place, bt_deadline deadline,
                             bool *ready) {
  if (server->socket < 0) server->socket = open(place->socket, O_PATH | O_NOFOLLOW | O_CLOEXEC);
  if (server->socket < 0) return BT_OK;
  (void)snprintf(server->socket_path, sizeof server->socket_path, "/proc/self/fd/%d", server->socket);
  BT_AUTO(bt_http_response_free) bt_http_response response = {0};
  bt_status status = send_to(server, "/health", (bt_span){0}, NULL, deadline, &response);
  if (bt_failed(status) && status.error->kind != BT_MODEL) return status;
  *ready = bt_succeeded(status) && response.code == 200;
  return BT_OK;
}

static bt_status start(const bt_llama_settings *settings, const char *prompt_folder, bt_deadline deadline,
                       bt_llama_server *server) {
  BT_AUTO(meeting_place_remove) meeting_place place = {0};
  BT_AUTO_FD int log = -1;
  BT_TRY(meeting_place_make(&place));
  BT_TRY(spawn(settings, (launch){.place = &place, .prompt_folder = prompt_folder}, &log, &server->process));

  for (bool ready = false; !ready;) {
    struct pollfd end = {.fd = bt_process_end_descriptor(server->process), .events = POLLIN};
    if (poll(&end, 1, START_POLL_MS) > 0) return failed_to_start(server->process, log);
    BT_TRY(bt_deadline_check(deadline));
    BT_TRY(check_ready(server, &place, deadline, &ready));
  }
  /* From here on its log could quote data, and could grow without end. */
  if (fcntl(log, F_ADD_SEALS, F_SEAL_GROW) != 0) return bt_fail_errno(BT_MODEL, "the model's log stays open");
  return BT_OK;
}

static void process_free_at(bt_process **process) { bt_process_free(*process); }

bt_status bt_llama_features(const bt_llama_settings *settings, char **out) {
  BT_AUTO(meeting_place_remove) meeting_place place = {0};
  BT_AUTO(process_free_at) bt_process *process = NULL;
  BT_AUTO_FD int log = -1;
  BT_TRY(meeting_place_make(&place));
  BT_TRY(spawn(settings, (launch){.place = &place, .probing = true}, &log, &process));
  bt_exit ending = {0};
  bt_status_free(bt_process_wait(process, bt_deadline_within((bt_deadline){0}, PROBE_MS), &ending));
  char said[MAX_PROBED_LOG + 1] = "";
  if (pread(log, said, MAX_PROBED_LOG, 0) < 0)
    return bt_fail_errno(BT_MODEL, "the server's log cannot be read");
  const char *line = strstr(said, "system_info:");
  /* A build that does not describe itself has still started, if it got as far as the model. */
  bool started = line || ending.code == 0 || strstr(said, NO_MODEL);
  if (ending.signal == SIGSYS || !started) return failed_to_start(process, log);
  return bt_format(out, "%.*s", line ? (int)strcspn(line, "\n") : 0, line ? line : "");
}

bt_status bt_llama_start(const bt_llama_settings *settings, const char *prompt_folder, bt_deadline deadline,
                         bt_llama_server **out) {
  *out = malloc(sizeof **out);
  if (!*out) return bt_out_of_memory();
  **out = (bt_llama_server){.socket = -1};
  bt_status status = start(settings, prompt_folder, deadline, *out);
  if (bt_failed(status)) bt_llama_free(bt_steal(out));
  return status;
}

void bt_llama_free(bt_llama_server *server) {
  if (!server) return;
  bt_process_free(server->process);
  bt_close(&server->socket);
  free(server);
}

bool bt_llama_has_ended(const bt_llama_server *server) { return bt_process_has_ended(server->process); }

/* Requests */

static bt_status refusal(int code, const json_t *error) {
  if (!bt_span_is(bt_json_span_at(error, "type"), "exceed_context_size_error"))
    return bt_fail(BT_MODEL, PROGRAM_NAME " failed with HTTP %d", code);
  return bt_fail(BT_MODEL,
                 "the text is too long for the model: %lld tokens, where %lld fit; raise `context`, or ask "
                 "about less at a time",
                 (long long)bt_token_count(error, "n_prompt_tokens"),
                 (long long)bt_token_count(error, "n_ctx"));
}

static bt_status post(bt_llama_server *server, const char *path, json_t *request, stream *flow,
                      bt_deadline deadline, json_t **out) {
  json_auto_t *owned = request, *reply = NULL;
  BT_AUTO_FREE char *body = NULL;
  BT_AUTO(bt_http_response_free) bt_http_response response = {0};
  if (!owned) return bt_out_of_memory();
  BT_TRY(bt_json_text(owned, 0, &body));
  if (!bt_succeeded(send_to(server, path, bt_span_of(body), flow, deadline, &response))) {
    /* If it is dying, let it, to learn how. Otherwise it is hung, or still at work on this prompt. */
    bt_exit ending;
    if (!bt_succeeded(bt_process_wait(server->process, bt_deadline_within(deadline, DYING_MS), &ending)))
      bt_process_signal(server->process, SIGKILL);
    BT_TRY(bt_process_wait(server->process, (bt_deadline){0}, &ending));
    BT_TRY(bt_deadline_check(deadline));
    return bt_fail(BT_MODEL, PROGRAM_NAME " died in its jail%s",
                   ending.signal == SIGSYS ? ": " FORBIDDEN_CALL : "");
  }
  if (flow && flow->last)
    reply = bt_steal(&flow->last);
  else if (!bt_succeeded(bt_json_parse(bt_buffer_span(&response.body), &reply)))
    return bt_fail(BT_MODEL, PROGRAM_NAME " did not answer with JSON");
  if (response.code != 200 || json_object_get(reply, "error"))
    return refusal(response.code, json_object_get(reply, "error"));
  *out = bt_steal(&reply);
  return BT_OK;
}

bt_status bt_llama_post(bt_llama_server *server, const char *path, json_t *request, bt_deadline deadline,
                        json_t **out) {
  return post(server, path, request, NULL, deadline, out);
}

bt_status bt_llama_stream(bt_llama_server *server, json_t *request, const bt_listener *listener,
                          bt_deadline deadline, json_t **out) {
  BT_AUTO(stream_clear)
  stream flow = {listener, bt_sse_start(BT_HTTP_MAX_BODY), .text = {.ceiling = BT_HTTP_MAX_BODY}};
  json_auto_t *owned = request, *last = NULL;
  if (!owned) return bt_out_of_memory();
  BT_TRY(bt_json_set(owned, "stream", json_true()));
  listener->begin(listener->context);
  BT_TRY(post(server, "/completion", bt_steal(&owned), &flow, deadline, &last));
  if (!json_is_object(last)) return bt_fail(BT_MODEL, PROGRAM_NAME " gave no completion");
  BT_TRY(bt_json_set(last, "content", bt_json_string(bt_buffer_span(&flow.text))));
  *out = bt_steal(&last);
  return BT_OK;
}
