/* A small HTTP client over libcurl, which is opened on first use.
 *
 * It speaks only http and https, and never follows a redirect, so a header goes to the URL it was given for
 * and nowhere else. The environment's proxy is never used for loopback or for a Unix socket.
 *
 * Invariant: one bt_http_send puts its request on the wire at most once, unless it is `repeatable`. */
#ifndef BT_BASE_HTTP_H
#define BT_BASE_HTTP_H

#include "base/json.h"
#include "base/system.h"
#include <sys/socket.h>

#define BT_HTTP_MAX_BODY ((size_t)64 << 20) /* of a response, unless the request names another ceiling */
#define BT_HTTP_MAX_HEADERS 256             /* fields in a response */
#define BT_HTTP_CONNECT_MS 30000            /* to resolve, connect and shake hands */

/* Keeps idle connections for reuse. Any number of threads may use one. */
typedef struct bt_http bt_http;

BT_MUST_CHECK bt_status bt_http_new(bt_http **out); /* Cheap: it does not open libcurl. */
void bt_http_free(bt_http *http);                   /* Accepts NULL. */

/* Start from {0}. */
typedef struct {
  int code;        /* the HTTP status */
  json_t *headers; /* by lower-case name; repeated fields are joined with ", " */
  bt_buffer body;
  bool sent; /* the server may have received the request. A failure without it has had no effect there */
  bool interrupted; /* with a failure: the network or the server was at fault, so it may work later */
} bt_http_response;

void bt_http_response_free(bt_http_response *response);
static inline const char *bt_http_header(const bt_http_response *response, const char *lower_case_name) {
  return bt_json_get_text(response->headers, lower_case_name);
}

typedef struct {
  const char *method; /* NULL: POST with a body, GET without */
  const char *url;
  const json_t *headers; /* an object of strings, or NULL. A control character in one fails the request */
  bt_span body;          /* none when `bytes` is NULL */
  const char *unix_socket;
  /* A proxy's URL, which may hold a user and password, or "" for none. NULL stands for
   * bt_http_environment_proxy, or for none in a request with `vet_address`. */
  const char *proxy;
  bool repeatable; /* it has no effect, so it is sent again if a reused connection closes unanswered */
  size_t max_body; /* bytes held in the response's body at once; 0 for BT_HTTP_MAX_BODY */
  bt_deadline deadline;
  bt_kind failure; /* the kind of every failure but the deadline's and the callbacks' */

  /* Optional: called whenever `response->body` has grown; the code and headers are complete by then. It may
   * drop what it has consumed from the body, and sets *enough to end the transfer as a success. */
  bt_status (*on_body)(void *context, bt_http_response *response, bool *enough);
  /* Optional: called with each address before it is dialled, and refuses it by failing. Such a request uses
   * no earlier connection, so that the address judged is the address used. A proxy finds the address itself:
   * with one, this judges every address that the host's name has here, and a name that has none is left to
   * the proxy. */
  bt_status (*vet_address)(void *context, const struct sockaddr *address);
  void *context;

  /* Optional: called once connected, last thing before the first byte is sent. If it fails, nothing is sent,
   * and its failure is returned as it is. */
  bt_status (*confirm)(void *confirm_context);
  void *confirm_context;
} bt_http_request;

/* Succeeds whatever the HTTP status. Free `out` either way. No message quotes a header or the URL's path.
 * `http` may be NULL, for a connection that is used once. */
BT_MUST_CHECK bt_status bt_http_send(bt_http *http, const bt_http_request *request, bt_http_response *out);

/* The parts of an http or https URL as the client itself reads them: {"scheme", "host", "port": N, "url"},
 * and "user" if it has one. With `base`, `url` may be relative to it. Fails with BT_USAGE. */
BT_MUST_CHECK bt_status bt_http_url_parse(const char *base, const char *url, json_t **out);

/* The proxy that https_proxy, http_proxy, all_proxy and no_proxy give for a URL's scheme and host, or "". */
const char *bt_http_environment_proxy(const char *scheme, const char *host);

/* The wait that a response asks for in retry-after-ms or Retry-After, in milliseconds; -1 for none. */
int64_t bt_http_retry_after(const bt_http_response *response);
#endif
