/* Everything that the proxy parses from a command: an HTTP/1 head, a chunk's size, a SOCKS5 request.
 *
 * The parsers are strict, and do no I/O. Whatever two servers might read differently is refused. No head is
 * passed on as it came: libcurl writes a new one from the parsed fields.
 *
 * Why not llhttp or picohttpparser: each would replace only the cutting of a head into lines and fields, some
 * 40 lines of wire.c. The rest is what they leave to their caller: one spelling for a host, one framing, and
 * the fields that stop here. Neither is packaged for Ubuntu 22.04, so it would be a copy in this tree, of
 * 10,000 generated lines in llhttp's case, and picohttpparser takes a bare line feed and folded lines, which
 * must be refused. Responses, the larger job, are libcurl's. The older http-parser is packaged, but is no
 * longer maintained. A SOCKS5 request is four fields, and libcurl has only the client's side of it.
 * tests/fuzz/proxy_request.c fuzzes these. */
#ifndef BT_SANDBOX_PROXY_WIRE_H
#define BT_SANDBOX_PROXY_WIRE_H

#include "sandbox/proxy/host.h"

/* Both are above what common servers accept. */
#define BT_REQUEST_MAX_HEAD 65536
#define BT_REQUEST_MAX_FIELDS 128

typedef struct {
  const char *name, *value;
} bt_request_field;

typedef struct {
  enum {
    BT_REQUEST_TUNNEL,   /* CONNECT host:port */
    BT_REQUEST_ABSOLUTE, /* GET http://host/path */
    BT_REQUEST_ORIGIN,   /* GET /path, inside a tunnel; `host` is not set */
  } form;
  const char *method;
  const char *target; /* the path and query; it starts with / */
  bt_host host;
  bool secure;      /* it goes on over TLS */
  bool old_version; /* HTTP/1.0 */
  bool has_body, chunked, expects_continue;
  int64_t length;
  /* Without those that concern only this connection or its framing, and without Host. */
  bt_request_field fields[BT_REQUEST_MAX_FIELDS];
  size_t field_count;
} bt_proxy_request;

/* `head` holds `length` bytes that end with the blank line, then a NUL. It is cut up in place, and `out`
 * points into it. */
BT_MUST_CHECK bt_status bt_request_parse(char *head, size_t length, bt_proxy_request *out);
/* Whether a field, of a request or a response, is not for passing on. */
bool bt_field_is_per_connection(bt_span name);
/* `line` is without its CRLF. */
bool bt_chunk_size_parse(bt_span line, int64_t *out);
/* Appends `text` with its %XX escapes undone. */
void bt_percent_decode(bt_buffer *out, bt_span text);
/* Takes the next NAME=VALUE from a list joined by any of `separators`. False when none is left. */
bool bt_pair_next(const char **list, const char *separators, bt_span *name, bt_span *value);

#define BT_SOCKS_VERSION 5
#define BT_SOCKS_START 5 /* bytes that tell a request's length */
#define BT_SOCKS_MAX (BT_SOCKS_START + 255 + 2)
size_t bt_socks_length(const uint8_t start[BT_SOCKS_START]);
BT_MUST_CHECK bt_status bt_socks_parse(bt_span request, bt_host *out);
#endif
