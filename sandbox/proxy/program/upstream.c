#include "sandbox/proxy/program/upstream.h"

#include "sandbox/proxy/parent.h"
#include "sandbox/proxy/program/inward.h"
#include "sandbox/proxy/rules.h"
#include <netdb.h>
#include <poll.h>

#define CONNECT_SECONDS 30L

static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *peer) {
  upstream *way = context;
  bt_address address;
  if (purpose != CURLSOCKTYPE_IPCXN || !bt_address_of(&peer->addr, &address)) return CURL_SOCKET_BAD;
  bt_status verdict = way->parent ? BT_OK : bt_network_judge_address(way->network, way->host, address);
  if (bt_failed(verdict)) {
    if (bt_failed(way->refusal))
      bt_status_free(verdict);
    else
      way->refusal = verdict;
    return CURL_SOCKET_BAD;
  }
  way->dialled = true;
  return socket(peer->family, peer->socktype, peer->protocol);
}

/* A name under localhost is this machine (RFC 6761), which libcurl 7.81 does not know by itself. */
static CURLcode resolve_localhost(upstream *way) {
  static struct curl_slist to_localhost = {.data = "::localhost:"};
  const char *last_label = strrchr(way->host->name, '.');
  if (way->parent || !last_label || strcmp(last_label, ".localhost") != 0) return CURLE_OK;
  return curl_easy_setopt(way->curl, CURLOPT_CONNECT_TO, &to_localhost);
}

static bt_status set_destination(upstream *way, const proxy_rules *rules, const bt_host *host, bool secure) {
  way->network = rules->network;
  way->host = host;
  CURL *curl = way->curl = curl_easy_init();
  char url[sizeof "https://:65535/" + BT_HOST_MAX];
  snprintf(url, sizeof url, "%s://%s:%u/", secure ? "https" : "http", host->name, host->port);
  struct curl_blob trust = {(void *)rules->trust.bytes, rules->trust.length, CURL_BLOB_NOCOPY};
  bool failed = !curl || curl_easy_setopt(curl, CURLOPT_URL, url) || resolve_localhost(way) ||
                curl_easy_setopt(curl, CURLOPT_PROXY, way->parent ? way->parent : "") ||
                curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L) ||
                curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L) ||
                curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, open_socket) ||
                curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, way) ||
                curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS) ||
                curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L) ||
                curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, way->error) ||
                curl_easy_setopt(curl, CURLOPT_CAINFO, NULL) ||
                curl_easy_setopt(curl, CURLOPT_CAPATH, NULL) ||
                curl_easy_setopt(curl, CURLOPT_CAINFO_BLOB, &trust);
  return failed ? bt_fail(BT_TOOL, "libcurl refused an option") : BT_OK;
}

static void free_addresses(struct addrinfo **list) {
  if (*list) freeaddrinfo(*list);
}

/* A name that does not resolve here passes: behind a company's proxy, often no outside name does. */
static bt_status judge_for_parent(const json_t *network, const bt_host *host) {
  if (host->is_address) return bt_network_judge_address(network, host, host->address);
  BT_AUTO(free_addresses) struct addrinfo *found = NULL;
  if (getaddrinfo(host->name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0)
    return BT_OK;
  bt_address address;
  for (const struct addrinfo *each = found; each; each = each->ai_next)
    if (bt_address_of(each->ai_addr, &address)) BT_TRY(bt_network_judge_address(network, host, address));
  return BT_OK;
}

bt_status upstream_prepare(upstream *way, const proxy_rules *rules, const bt_host *host, upstream_use use) {
  BT_TRY(bt_network_judge_host(rules->network, host));
  way->parent = bt_parent_for(rules->parent, host, use == UPSTREAM_PLAIN);
  if (way->parent) BT_TRY(judge_for_parent(rules->network, host));
  return set_destination(way, rules, host, use == UPSTREAM_SECURE);
}

static curl_socket_t give_socket(void *socket, curlsocktype purpose, struct curl_sockaddr *peer) {
  (void)purpose, (void)peer;
  return bt_steal_fd(socket);
}

static int say_connected(void *context, curl_socket_t socket, curlsocktype purpose) {
  (void)context, (void)socket, (void)purpose;
  return CURL_SOCKOPT_ALREADY_CONNECTED;
}

bt_status upstream_prepare_own(upstream *way, const proxy_rules *rules, const bt_proxy_request *request,
                               int *socket) {
  BT_TRY(set_destination(way, rules, &request->host, request->secure));
  bool failed = curl_easy_setopt(way->curl, CURLOPT_OPENSOCKETFUNCTION, give_socket) ||
                curl_easy_setopt(way->curl, CURLOPT_OPENSOCKETDATA, socket) ||
                curl_easy_setopt(way->curl, CURLOPT_SOCKOPTFUNCTION, say_connected);
  return failed ? bt_fail(BT_TOOL, "libcurl refused an option") : BT_OK;
}

int dial_own_server(const bt_host *host) { return bt_host_is_loopback(host) ? inward_dial(host->port) : -1; }

bt_status upstream_perform(upstream *way) {
  CURLcode code = curl_easy_perform(way->curl);
  if (code == CURLE_OK) return BT_OK;
  if (bt_failed(way->refusal) && !way->dialled) return (bt_status){bt_steal(&way->refusal.error)};
  return bt_fail(BT_TOOL, "%s%s", way->parent ? "through the parent proxy: " : "",
                 *way->error ? way->error : curl_easy_strerror(code));
}

void upstream_free(upstream *way) {
  curl_easy_cleanup(way->curl);
  bt_status_free(way->refusal);
}

bt_status upstream_connect(upstream *way, const proxy_rules *rules, const bt_host *host) {
  BT_TRY(upstream_prepare(way, rules, host, UPSTREAM_TUNNEL));
  if (curl_easy_setopt(way->curl, CURLOPT_CONNECT_ONLY, 1L) ||
      curl_easy_setopt(way->curl, CURLOPT_HTTPPROXYTUNNEL, 1L))
    return bt_fail(BT_TOOL, "libcurl refused an option");
  return upstream_perform(way);
}

typedef struct {
  int from, to;
  bool ended;
  size_t start, end;
  char bytes[32768];
} direction;

static struct pollfd awaited(const direction *way) {
  if (way->ended) return (struct pollfd){.fd = -1};
  return way->start < way->end ? (struct pollfd){way->to, POLLOUT, 0} : (struct pollfd){way->from, POLLIN, 0};
}

static void advance(direction *way) {
  if (way->start == way->end) {
    ssize_t count = recv(way->from, way->bytes, sizeof way->bytes, MSG_DONTWAIT);
    way->ended = count == 0 || (count < 0 && errno != EAGAIN);
    if (way->ended) shutdown(way->to, SHUT_WR);
    if (count <= 0) return;
    way->start = 0;
    way->end = (size_t)count;
  }
  ssize_t count = send(way->to, way->bytes + way->start, way->end - way->start, MSG_DONTWAIT);
  if (count > 0) way->start += (size_t)count;
  way->ended = count < 0 && errno != EAGAIN;
}

void upstream_relay(const upstream *way, int inside) {
  curl_socket_t outside;
  if (curl_easy_getinfo(way->curl, CURLINFO_ACTIVESOCKET, &outside) || outside == CURL_SOCKET_BAD) return;
  relay_between(inside, outside);
}

void relay_between(int inside, int outside) {
  direction both[] = {{.from = inside, .to = outside}, {.from = outside, .to = inside}};
  while (!both[0].ended || !both[1].ended) {
    struct pollfd waits[] = {awaited(&both[0]), awaited(&both[1])};
    if (poll(waits, BT_COUNT(waits), -1) < 0 && errno != EINTR) return;
    for (size_t i = 0; i < BT_COUNT(both); i++)
      if (waits[i].revents) advance(&both[i]);
  }
}
