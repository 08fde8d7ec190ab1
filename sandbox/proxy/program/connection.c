/* What a connection asks for: a request, an HTTP or SOCKS5 tunnel, or an allowed port of the host's loopback.
 * All three sorts of tunnel go through open_tunnel, so the rules are the same for each. */
#include "sandbox/backend.h"
#include "sandbox/proxy/program/authority.h"
#include "sandbox/proxy/program/inward.h"
#include "sandbox/proxy/program/upstream.h"
#include "sandbox/proxy/rules.h"
#include "sandbox/proxy/swap.h"

#define TLS_HANDSHAKE 0x16 /* the first byte of TLS */

enum { SOCKS_GRANTED = 0, SOCKS_NOT_ALLOWED = 2, SOCKS_UNREACHABLE = 4 };

static bt_status about(const bt_host *host, bt_status status) {
  bool blocked = bt_failed(status) && status.error->kind != BT_TOOL;
  return bt_within(status, "%s %s:%u", blocked ? "blocked" : "could not reach", host->name, host->port);
}

static bt_status read_request(const client *from, bt_buffer *head, bt_proxy_request *out) {
  head->ceiling = BT_REQUEST_MAX_HEAD;
  if (client_read_until(from, "\r\n\r\n", head)) return bt_request_parse(head->bytes, head->length, out);
  if (head->state)
    return bt_fail(BT_USAGE, "the request's head is longer than %d bytes", BT_REQUEST_MAX_HEAD);
  return bt_fail(BT_USAGE, "no whole HTTP request came");
}

static void answer(const client *from, bt_proxy_request *request) {
  bool answered = false;
  bt_status status = about(&request->host, forward(from, request, &answered));
  if (answered)
    bt_status_free(status); /* the client sees that the response was cut short */
  else
    client_refuse(from, status);
}

/* Reads the request inside a tunnel. It goes to the tunnel's host, whatever its Host header says. */
static void inspect(client *from, const bt_host *host) {
  int first = client_peek(from);
  if (first < 0) return;
  bt_status status = first == TLS_HANDSHAKE ? authority_accept(from, host) : BT_OK;
  if (bt_failed(status)) {
    report(about(host, status));
    return;
  }
  BT_AUTO_BUFFER bt_buffer head = {0};
  bt_proxy_request request = {0};
  status = read_request(from, &head, &request);
  if (head.length == 0) { /* a connection that was opened ahead, and never used */
    bt_status_free(status);
    return;
  }
  if (!bt_failed(status) && request.form != BT_REQUEST_ORIGIN)
    status = bt_fail(BT_USAGE, "a request inside a tunnel may not name a host");
  request.host = *host;
  request.secure = from->tls;
  if (bt_failed(status))
    client_refuse(from, about(host, status));
  else
    answer(from, &request);
}

/* Writes `granted` once the tunnel is open. A failure comes before that, for the caller to answer. */
static bt_status open_tunnel(client *from, const bt_host *asked, bt_span granted) {
  const proxy_rules *rules = from->rules;
  BT_AUTO_FD int own = dial_own_server(asked);
  if (own >= 0) {
    if (client_write(from, granted)) relay_between(from->socket, own);
    return BT_OK;
  }
  const bt_host named = bt_network_name_loopback(rules->network, asked), *host = &named;
  if (bt_swap_guards(rules->secrets, host) || bt_network_limits_requests(rules->network, host)) {
    BT_TRY(bt_network_judge_host(rules->network, host));
    if (bt_host_find(host,
                     json_object_get(json_object_get(rules->network, "tlsTerminate"), "excludeDomains")))
      return bt_fail(BT_REJECTED,
                     "its requests must be read, and network.tlsTerminate.excludeDomains forbids that");
    if (client_write(from, granted)) inspect(from, host);
    return BT_OK;
  }
  BT_AUTO(upstream_free) upstream way = {0};
  BT_TRY(upstream_connect(&way, rules, host));
  if (client_write(from, granted)) upstream_relay(&way, from->socket);
  return BT_OK;
}

static void serve_http(client *from) {
  BT_AUTO_BUFFER bt_buffer head = {0};
  bt_proxy_request request = {0};
  bt_status status = read_request(from, &head, &request);
  if (!bt_failed(status) && request.form == BT_REQUEST_ORIGIN)
    status = bt_fail(BT_USAGE, "the request names no host");
  if (bt_failed(status))
    client_refuse(from, bt_within(status, "blocked a connection"));
  else if (request.form == BT_REQUEST_ABSOLUTE)
    answer(from, &request);
  else
    client_refuse(
        from, about(&request.host, open_tunnel(from, &request.host, bt_span_of("HTTP/1.1 200 OK\r\n\r\n"))));
}

/* greeting = version count method...; the only method here is 0, no authentication */
static bool greet_socks(const client *from) {
  uint8_t start[2], methods[UINT8_MAX];
  if (!client_read(from, start, sizeof start) || !client_read(from, methods, start[1])) return false;
  bool offered = memchr(methods, 0, start[1]);
  return client_write(from, (bt_span){offered ? "\5\0" : "\5\xff", 2}) && offered;
}

static void serve_socks(client *from) {
  uint8_t request[BT_SOCKS_MAX];
  if (!greet_socks(from) || !client_read(from, request, BT_SOCKS_START)) return;
  size_t length = bt_socks_length(request);
  if (!client_read(from, request + BT_SOCKS_START, length - BT_SOCKS_START)) return;
  char reply[10] = {BT_SOCKS_VERSION, SOCKS_GRANTED, 0,
                    1}; /* followed by an IPv4 address and a port, all 0 */
  bt_host host;
  bt_status status =
      bt_within(bt_socks_parse((bt_span){(char *)request, length}, &host), "blocked a connection");
  if (!bt_failed(status)) status = about(&host, open_tunnel(from, &host, (bt_span){reply, sizeof reply}));
  if (!bt_failed(status)) return;
  reply[1] = status.error->kind == BT_TOOL ? SOCKS_UNREACHABLE : SOCKS_NOT_ALLOWED;
  report(status);
  client_write(from, (bt_span){reply, sizeof reply});
}

/* The settings may know the port by any of the loopback's names. One whose requests are read goes first. */
static void serve_port(client *from, uint16_t port) {
  static const char *const names[] = {"[::1]", "localhost", "127.0.0.1"};
  const proxy_rules *rules = from->rules;
  bt_host chosen = {.name = "localhost", .port = port}, host;
  for (size_t i = 0; i < BT_COUNT(names) && bt_host_parse(bt_span_of(names[i]), &host); i++) {
    host.port = port;
    if (!bt_host_find(&host, json_object_get(rules->network, "allowedDomains"))) continue;
    chosen = host;
    if (bt_swap_guards(rules->secrets, &host) || bt_network_limits_requests(rules->network, &host)) break;
  }
  report(about(&chosen, open_tunnel(from, &chosen, bt_span_of(""))));
}

void client_serve(client *from) {
  struct sockaddr_in local = {0};
  if (getsockname(from->socket, (struct sockaddr *)&local, &(socklen_t){sizeof local})) return;
  if (ntohs(local.sin_port) != BT_PROXY_PORT) {
    serve_port(from, ntohs(local.sin_port));
    return;
  }
  int first = client_peek(from);
  if (first == BT_SOCKS_VERSION)
    serve_socks(from);
  else if (first >= 0)
    serve_http(from);
}

void client_serve_published(client *from, uint16_t port) {
  BT_AUTO_FD int server = inward_dial(port);
  if (server >= 0) relay_between(server, from->socket);
}
