/* A small HTTP server over libmicrohttpd, which is opened on first use.
 *
 * Each connection has a thread of its own, so a handler may block, and may drive a run. Oversized bodies and
 * slow clients are refused here, and never reach a handler. */
#ifndef SERVER_HTTP_H
#define SERVER_HTTP_H

#include "base/json.h"
#include "base/system.h"

#define HTTP_DEFAULT_MAX_BODY ((size_t)8 << 20)
#define HTTP_DEFAULT_CLIENT_SECONDS 10
#define HTTP_DEFAULT_MAX_CONNECTIONS 4096
/* The stack of a connection's thread, which may drive a run. Only what it touches takes memory. */
#define HTTP_STACK_BYTES ((size_t)4 << 20)

typedef struct http_server http_server;
typedef struct http_request http_request;

typedef struct {
  const char *listen;     /* HOST:PORT, [ADDRESS]:PORT or PORT on loopback. Port 0 takes any that is free */
  size_t max_body;        /* 0 for the default */
  int client_seconds;     /* to send a request, plus a second for each 64 KB of its body; 0 for the default */
  size_t max_connections; /* 0 for the default. Past it, the one that has been waited for longest is closed */
  /* Optional: sees the headers, and may reply to refuse the request before its body is read. */
  void (*admit)(void *context, http_request *request);
  void (*handle)(void *context, http_request *request); /* No reply means 500. */
  void *context;
} http_options;

/* The new threads inherit the caller's signal mask. */
BT_MUST_CHECK bt_status http_start(const http_options *options, http_server **out);
const char *http_address(const http_server *server); /* HOST:PORT, as bound */
/* Stops accepting, and waits for the requests under way. False if some still are at the deadline. */
bool http_drain(http_server *server, bt_deadline deadline);
void http_free(http_server *server); /* Waits for handlers to return. Accepts NULL. */

/* These borrow from the request. A header or query parameter that is absent is NULL. */
const char *http_method(const http_request *request);
const char *http_path(const http_request *request);
const char *http_header(const http_request *request, const char *name);
const char *http_sole_header(const http_request *request, const char *name); /* NULL too if it is repeated */
const char *http_query(const http_request *request, const char *name);
const char *http_bearer(const http_request *request); /* the token in Authorization */
bt_span http_body(const http_request *request);
bt_buffer http_take_body(http_request *request); /* leaves it empty */
/* Whether a browser sent it on behalf of a page that this server did not serve. */
bool http_is_cross_site(const http_request *request);
bool http_client_left(const http_request *request);

/* A request has one reply, and later ones are ignored. `body` is copied. */
void http_reply(http_request *request, int code, const char *content_type, bt_span body);
void http_reply_json(http_request *request, int code, const json_t *body);
/* {"error": {"kind", "line", "message"}} */
void http_reply_error(http_request *request, int code, const char *kind, const char *format, ...)
    BT_PRINTF(4, 5);
/* Has any error also carry the two `type` fields that Anthropic's clients look for. */
void http_type_errors(http_request *request);
/* Adds a header to the reply that was given. */
void http_reply_header(http_request *request, const char *name, const char *value);
int http_reply_code(const http_request *request); /* 0 before there is a reply */

/* Replies 200 with server-sent events. After the handler has returned, `next` is called on the same thread
 * until it returns false. It blocks until it has added something to `out`, which is sent at once. A client
 * that has left is noticed only by sending. `finish` is always called, last. */
typedef struct {
  bool (*next)(void *context, bt_buffer *out);
  void (*finish)(void *context);
  void *context;
} http_stream;
void http_reply_stream(http_request *request, http_stream stream);
#endif
