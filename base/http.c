#include "base/http.h"

#include "base/carried.h"
#include "base/dynlib.h"
#include <netdb.h>
#include <pthread.h>

/* Its type-checking macros would hide the functions' names from the table. */
#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#undef curl_easy_setopt
#undef curl_easy_getinfo

/* clang-format off */
#define CURL_SYMBOLS(X)                                                                                      \
  X(curl_global_init) X(curl_slist_append) X(curl_slist_free_all)                                            \
  X(curl_easy_init) X(curl_easy_cleanup) X(curl_easy_setopt) X(curl_easy_getinfo) X(curl_easy_strerror)      \
  X(curl_multi_init) X(curl_multi_cleanup) X(curl_multi_add_handle) X(curl_multi_remove_handle)              \
  X(curl_multi_perform) X(curl_multi_poll) X(curl_multi_info_read)
/* clang-format on */
BT_DYNLIB(curl, "libcurl.so.4", CURL_SYMBOLS)

#define MAX_IDLE_SESSIONS 16 /* each holds up to three descriptors */
/* How long a connection may have been idle and still carry a request that cannot be repeated. Servers close
 * theirs after as little as two seconds, and a request that crosses the closing would be left in doubt. */
#define FRESH_SECONDS 1L

/* A session is a libcurl multi handle, which owns its open connections. One request has it at a time. */
struct bt_http {
  pthread_mutex_t lock;
  CURLM *idle[MAX_IDLE_SESSIONS];
  size_t idle_count;
};

typedef struct {
  const bt_http_request *request;
  bt_http_response *response;
  CURL *handle;
  struct curl_slist *headers;
  size_t header_count;
  bt_status failure; /* from a callback */
  bt_status refusal; /* of an address; it counts only if no other address is reached */
  bool enough;
  bool proxied;
  bool second_store; /* see set_certificates */
  CURLcode result;
  char reason[CURL_ERROR_SIZE];
} transfer;

static CURLcode start_result;
static void start_curl(void) { start_result = curl.curl_global_init(CURL_GLOBAL_DEFAULT); }

static bt_status open_curl(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  BT_TRY(curl_load());
  pthread_once(&once, start_curl);
  return start_result == CURLE_OK ? BT_OK : bt_fail(BT_CONFIG, "libcurl could not start");
}

bt_status bt_http_new(bt_http **out) {
  *out = calloc(1, sizeof **out);
  if (!*out) return bt_out_of_memory();
  pthread_mutex_init(&(*out)->lock, NULL);
  return BT_OK;
}

void bt_http_free(bt_http *http) {
  if (!http) return;
  for (size_t i = 0; i < http->idle_count; i++) curl.curl_multi_cleanup(http->idle[i]);
  pthread_mutex_destroy(&http->lock);
  free(http);
}

static CURLM *session_take(bt_http *http) {
  CURLM *session = NULL;
  if (http) {
    pthread_mutex_lock(&http->lock);
    if (http->idle_count > 0) session = http->idle[--http->idle_count];
    pthread_mutex_unlock(&http->lock);
  }
  return session ? session : curl.curl_multi_init();
}

static void session_return(bt_http *http, CURLM *session) {
  if (http) {
    pthread_mutex_lock(&http->lock);
    if (http->idle_count < MAX_IDLE_SESSIONS) http->idle[http->idle_count++] = bt_steal(&session);
    pthread_mutex_unlock(&http->lock);
  }
  if (session) curl.curl_multi_cleanup(session);
}

void bt_http_response_free(bt_http_response *response) {
  json_decref(response->headers);
  bt_buffer_free(&response->body);
  *response = (bt_http_response){0};
}

/* Headers */

static bool is_token(const char *text) {
  static const char letters[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!#$%&'*+-.^_`|~";
  return text[0] && !text[strspn(text, letters)];
}

static bool has_control_character(bt_span text) {
  for (size_t i = 0; i < text.length; i++) {
    unsigned char byte = (unsigned char)text.bytes[i];
    if ((byte < ' ' && byte != '\t') || byte == 0x7f) return true;
  }
  return false;
}

static bt_status add_header_line(transfer *current, const char *line) {
  struct curl_slist *longer = curl.curl_slist_append(current->headers, line);
  if (!longer) return bt_out_of_memory();
  current->headers = longer;
  return BT_OK;
}

static bt_status add_headers(transfer *current) {
  for (bt_walk field = {.object = current->request->headers}; bt_walk_next(&field);) {
    if (!is_token(field.key.bytes)) return bt_fail(current->request->failure, "a header's name is not valid");
    if (!json_is_string(field.value) || has_control_character(bt_json_span(field.value)))
      return bt_fail(current->request->failure, "the header %s must be text on one line", field.key.bytes);
    BT_AUTO_FREE char *line = NULL;
    const char *separator =
        json_string_length(field.value) > 0 ? ": " : ";"; /* libcurl's way to send it empty */
    BT_TRY(bt_format(&line, "%s%s%s", field.key.bytes, separator, json_string_value(field.value)));
    BT_TRY(add_header_line(current, line));
  }
  return add_header_line(current, "Expect:"); /* saves a round trip for a large body */
}

static bt_span trimmed(const char *start, const char *end) {
  while (start < end && (*start == ' ' || *start == '\t')) start++;
  while (start < end && (unsigned char)end[-1] <= ' ') end--;
  return (bt_span){start, (size_t)(end - start)};
}

static bt_status keep_header(transfer *current, bt_span line) {
  json_t *headers = current->response->headers;
  if (++current->header_count > BT_HTTP_MAX_HEADERS)
    return bt_fail(current->request->failure, "the response has over %d headers", BT_HTTP_MAX_HEADERS);
  if (line.length >= 5 && memcmp(line.bytes, "HTTP/", 5) == 0) {
    json_object_clear(headers); /* those were an interim response's */
    return BT_OK;
  }
  const char *colon = memchr(line.bytes, ':', line.length);
  if (!colon) return BT_OK;
  BT_AUTO_FREE char *name = strndup(line.bytes, (size_t)(colon - line.bytes));
  if (!name) return bt_out_of_memory();
  if (!is_token(name)) return BT_OK;
  for (char *letter = name; *letter; letter++)
    if (*letter >= 'A' && *letter <= 'Z') *letter += 'a' - 'A';
  bt_span value = trimmed(colon + 1, line.bytes + line.length);
  const char *earlier = bt_json_get_text(headers, name);
  return bt_json_set(headers, name,
                     earlier ? bt_json_format("%s, %.*s", earlier, (int)value.length, value.bytes)
                             : bt_json_string(value));
}

/* libcurl's callbacks. Returning a wrong length ends the transfer. */

static void note_code(transfer *current) {
  long code = 0;
  curl.curl_easy_getinfo(current->handle, CURLINFO_RESPONSE_CODE, &code);
  current->response->code = (int)code;
}

static size_t on_header(char *bytes, size_t size, size_t count, void *context) {
  transfer *current = context;
  current->failure = keep_header(current, (bt_span){bytes, size * count});
  return bt_failed(current->failure) ? 0 : size * count;
}

static bt_status keep_body(transfer *current, bt_span more) {
  const bt_http_request *request = current->request;
  bt_buffer *body = &current->response->body;
  bt_buffer_add(body, more.bytes, more.length);
  if (body->state == BT_BUFFER_FULL)
    return bt_fail(request->failure, "the response is larger than %zu bytes", body->ceiling);
  BT_TRY(bt_buffer_check(body));
  note_code(current);
  return request->on_body ? request->on_body(request->context, current->response, &current->enough) : BT_OK;
}

static size_t on_body(char *bytes, size_t size, size_t count, void *context) {
  transfer *current = context;
  if (bt_failed(current->failure) || current->enough) return 0;
  current->failure = keep_body(current, (bt_span){bytes, size * count});
  return bt_failed(current->failure) ? 0 : size * count;
}

static curl_socket_t on_socket(void *context, curlsocktype purpose, struct curl_sockaddr *peer) {
  (void)purpose;
  transfer *current = context;
  const bt_http_request *request = current->request;
  bool vetted = request->vet_address && !current->proxied;
  bt_status refusal = vetted ? request->vet_address(request->context, &peer->addr) : BT_OK;
  if (!bt_failed(refusal)) return socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol);
  bt_status_free(current->refusal);
  current->refusal = refusal;
  return CURL_SOCKET_BAD;
}

static bt_status clear_to_send(const transfer *current) {
  const bt_http_request *request = current->request;
  if (current->response->sent && !request->repeatable) {
    current->response->interrupted = true;
    return bt_fail(request->failure, "the connection closed after the request was sent, with no reply");
  }
  return request->confirm ? request->confirm(request->confirm_context) : BT_OK;
}

/* libcurl calls this before every sending, including those that it decides on by itself. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is libcurl's */
static int on_connected(void *context, char *peer, char *own, int peer_port, int own_port) {
  (void)peer, (void)own, (void)peer_port, (void)own_port;
  transfer *current = context;
  if (!bt_failed(current->failure)) current->failure = clear_to_send(current);
  if (bt_failed(current->failure)) return CURL_PREREQFUNC_ABORT;
  current->response->sent = true;
  return CURL_PREREQFUNC_OK;
}

/* Transfers */

#define SET(option, value) (curl.curl_easy_setopt(current->handle, CURLOPT_##option, value) == CURLE_OK)

static const char *variable(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

/* Authorities are looked for in two stores, the second only if the first does not vouch for a server. They
 * are the bundles that SSL_CERT_FILE and CURL_CA_BUNDLE name, if either is set. Otherwise they are the
 * system's folder, which is read only for the issuer needed, and the system's bundle, which is parsed whole
 * for each connection but is where a company may have appended its own authority. */
static atomic_bool second_store_worked_last;

static bool set_certificates(transfer *current) {
  const char *folder = variable("SSL_CERT_DIR");
  if (folder && !(SET(CAPATH, folder) && SET(PROXY_CAPATH, folder))) return false;
  const char *file = variable(current->second_store ? "CURL_CA_BUNDLE" : "SSL_CERT_FILE");
  if (!file) file = variable(current->second_store ? "SSL_CERT_FILE" : "CURL_CA_BUNDLE");
  if (file) return SET(CAINFO, file) && SET(PROXY_CAINFO, file);
  if (!current->second_store) return SET(CAINFO, NULL);
  /* A carried libcurl knows only where the system that built it keeps the bundle. */
  file = bt_carried_folder() ? bt_system_authorities() : NULL;
  return !file || (SET(CAINFO, file) && SET(PROXY_CAINFO, file));
}

static bool set_content(transfer *current) {
  const bt_http_request *request = current->request;
  if (request->body.bytes &&
      !(SET(POSTFIELDSIZE_LARGE, (curl_off_t)request->body.length) && SET(POSTFIELDS, request->body.bytes)))
    return false;
  if (!request->method) return true;
  return strcmp(request->method, "HEAD") == 0 ? SET(NOBODY, 1L) : SET(CUSTOMREQUEST, request->method);
}

static bool set_callbacks(transfer *current) {
  return SET(HEADERFUNCTION, on_header) && SET(HEADERDATA, current) && SET(WRITEFUNCTION, on_body) &&
         SET(WRITEDATA, current) && SET(OPENSOCKETFUNCTION, on_socket) && SET(OPENSOCKETDATA, current) &&
         SET(PREREQFUNCTION, on_connected) && SET(PREREQDATA, current);
}

/* libcurl allocates this much for each transfer, and sends at most this much at a time. */
static long upload_buffer_size(const bt_http_request *request) {
  const size_t least = 16 << 10, most = 1 << 20;
  if (request->body.length < least) return (long)least;
  return (long)(request->body.length < most ? request->body.length : most);
}

/* The URL's scheme has been checked, and no redirect is followed, so no other protocol can be reached. */
static bt_status set_options(transfer *current, const char *url, const char *proxy) {
  const bt_http_request *request = current->request;
  bool set = SET(URL, url) && SET(FOLLOWLOCATION, 0L) && SET(NOSIGNAL, 1L) && SET(TCP_KEEPALIVE, 1L) &&
             SET(CONNECTTIMEOUT_MS, (long)BT_HTTP_CONNECT_MS) && SET(USERAGENT, "bactrian") &&
             SET(ACCEPT_ENCODING, "") && SET(UPLOAD_BUFFERSIZE, upload_buffer_size(request)) &&
             SET(HTTPHEADER, current->headers) && SET(ERRORBUFFER, current->reason) &&
             SET(UNIX_SOCKET_PATH, request->unix_socket) && SET(PROXY, proxy) && SET(NOPROXY, "") &&
             SET(SUPPRESS_CONNECT_HEADERS, 1L) && (request->repeatable || SET(MAXAGE_CONN, FRESH_SECONDS)) &&
             set_callbacks(current) && set_certificates(current) && set_content(current);
  return set ? BT_OK
             : bt_fail(request->failure, "libcurl refused an option; version 7.81 or later is needed");
}

static const char *proxy_for(const bt_http_request *request, const json_t *url) {
  const char *host = bt_json_get_text(url, "host");
  if (request->unix_socket) return "";
  if (request->proxy) return request->proxy;
  return request->vet_address ? "" : bt_http_environment_proxy(bt_json_get_text(url, "scheme"), host);
}

static bt_status vet_name(const bt_http_request *request, const char *host) {
  BT_AUTO_FREE char *name = *host == '[' ? strndup(host + 1, strcspn(host + 1, "]")) : strdup(host);
  if (!name) return bt_out_of_memory();
  struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_IDN}, *found = NULL;
  if (getaddrinfo(name, NULL, &hints, &found) != 0) return BT_OK;
  bt_status status = BT_OK;
  for (const struct addrinfo *one = found; one && !bt_failed(status); one = one->ai_next)
    status = request->vet_address(request->context, one->ai_addr);
  freeaddrinfo(found);
  return status;
}

static bool is_interruption(CURLcode result) {
  switch (result) {
  case CURLE_COULDNT_RESOLVE_PROXY:
  case CURLE_COULDNT_RESOLVE_HOST:
  case CURLE_COULDNT_CONNECT:
  case CURLE_OPERATION_TIMEDOUT:
  case CURLE_SSL_CONNECT_ERROR:
  case CURLE_SEND_ERROR:
  case CURLE_RECV_ERROR:
  case CURLE_GOT_NOTHING:
  case CURLE_PARTIAL_FILE:
  case CURLE_HTTP2:
  case CURLE_HTTP2_STREAM: return true;
  default: return false;
  }
}

static bt_status drive(transfer *current, CURLM *session, const char *host) {
  const bt_http_request *request = current->request;
  for (int running = 1;;) {
    BT_TRY(bt_deadline_check(request->deadline));
    CURLMcode fault = curl.curl_multi_perform(session, &running);
    if (bt_failed(current->failure)) return (bt_status){bt_steal(&current->failure.error)};
    if (current->enough) return BT_OK;
    if (fault == CURLM_OK && !running) break;
    int slice = bt_deadline_slice(request->deadline);
    if (fault == CURLM_OK) fault = curl.curl_multi_poll(session, NULL, 0, slice, NULL);
    if (fault != CURLM_OK) return bt_fail(request->failure, "libcurl failed with code %d", (int)fault);
  }
  int left = 0;
  const CURLMsg *ending = curl.curl_multi_info_read(session, &left);
  CURLcode result = ending ? ending->data.result : CURLE_FAILED_INIT;
  current->result = result;
  note_code(current);
  if (result == CURLE_OK) return BT_OK;
  if (bt_failed(current->refusal) && result == CURLE_COULDNT_CONNECT)
    return (bt_status){bt_steal(&current->refusal.error)};
  current->response->interrupted = is_interruption(result);
  if (current->proxied && result == CURLE_COULDNT_RESOLVE_PROXY) /* libcurl may quote the proxy's password */
    return bt_fail(request->failure, "no reply from %s: the proxy's URL or name is wrong", host);
  return bt_fail(request->failure, "no reply from %s%s: %s", host,
                 current->proxied ? " through the proxy" : "",
                 current->reason[0] ? current->reason : curl.curl_easy_strerror(result));
}

static bt_status perform(bt_http *http, transfer *current) {
  const bt_http_request *request = current->request;
  json_auto_t *url = NULL;
  BT_TRY(bt_as_kind(bt_http_url_parse(NULL, request->url, &url), request->failure));
  if (request->method && !is_token(request->method))
    return bt_fail(request->failure, "the HTTP method is not valid");
  BT_TRY(add_headers(current));
  const char *proxy = proxy_for(request, url);
  current->proxied = *proxy != '\0';
  if (current->proxied && request->vet_address) BT_TRY(vet_name(request, bt_json_get_text(url, "host")));
  BT_TRY(set_options(current, bt_json_get_text(url, "url"), proxy));

  CURLM *session = session_take(http);
  if (!session) return bt_fail(request->failure, "no memory or no file descriptor is left for a connection");
  bt_status status = curl.curl_multi_add_handle(session, current->handle) == CURLM_OK
                         ? drive(current, session, bt_json_get_text(url, "host"))
                         : bt_out_of_memory();
  curl.curl_multi_remove_handle(session, current->handle);
  session_return(http, session);
  return status;
}

static bt_status attempt(bt_http *http, transfer *current) {
  current->handle = curl.curl_easy_init();
  if (!current->handle) return bt_out_of_memory();
  bt_status status = perform(current->request->vet_address ? NULL : http, current);
  curl.curl_easy_cleanup(current->handle);
  curl.curl_slist_free_all(current->headers);
  bt_status_free(current->failure);
  bt_status_free(current->refusal);
  return status;
}

bt_status bt_http_send(bt_http *http, const bt_http_request *request, bt_http_response *out) {
  *out = (bt_http_response){.body.ceiling = request->max_body ? request->max_body : BT_HTTP_MAX_BODY};
  BT_TRY(open_curl());
  BT_TRY(bt_json_made(json_object(), &out->headers));
  transfer first = {.request = request, .response = out, .second_store = second_store_worked_last};
  bt_status status = attempt(http, &first);
  if (first.result != CURLE_PEER_FAILED_VERIFICATION || out->sent) return status;

  bt_status_free(status);
  transfer second = {.request = request, .response = out, .second_store = !first.second_store};
  status = attempt(http, &second);
  if (out->sent) second_store_worked_last = second.second_store;
  return status;
}
