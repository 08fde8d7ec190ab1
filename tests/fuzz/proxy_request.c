/* A request that the proxy accepts has one reading, and gives a real credential to no other host. */
#include "sandbox/proxy/rules.h"
#include "sandbox/proxy/swap.h"

#define REAL "\x7freal-secret" /* no request that parses can hold its first byte */

static void check(bool holds) {
  if (!holds) abort();
}

static void check_sent(const bt_proxy_request *request, const bt_buffer *sent) {
  check(!strpbrk(bt_buffer_string(sent), "\r\n"));
  check(!strstr(bt_buffer_string(sent), REAL) ||
        (request->secure && strcmp(request->host.name, "api.example.com") == 0));
}

static void forward(const bt_proxy_request *request) {
  json_auto_t *network =
      json_pack("{s:[{s:s,s:[s]}]}", "allowedRequests", "host", "*.example.com", "paths", "/v1/*");
  json_auto_t *secrets =
      json_pack("[{s:s,s:s,s:[s]}]", "standIn", "stand-in", "real", REAL, "hosts", "api.example.com");
  check(request->target[0] == '/' && !strchr(request->target, ' '));
  if (bt_succeeded(bt_network_judge_request(network, request)) &&
      bt_network_limits_requests(network, &request->host)) {
    const char *climb = strstr(request->target, "/..");
    check(strncmp(request->target, "/v1/", 4) == 0 && (!climb || strchrnul(request->target, '?') < climb));
  }
  BT_AUTO(bt_swap_free)
  bt_swap swap = {.secrets = secrets, .host = &request->host, .may_inject = request->secure};
  BT_AUTO_BUFFER bt_buffer target = {0};
  if (bt_succeeded(bt_swap_target(&swap, request->target, &target))) check_sent(request, &target);
  for (size_t i = 0; i < request->field_count; i++) {
    BT_AUTO_BUFFER bt_buffer value = {0};
    int64_t size;
    check(!bt_chunk_size_parse(bt_span_of(request->fields[i].value), &size) || size >= 0);
    if (bt_succeeded(bt_swap_field(&swap, request->fields[i], &value))) check_sent(request, &value);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  BT_AUTO_BUFFER bt_buffer head = {0};
  bt_buffer_add(&head, data, size);
  bt_buffer_text(&head, "\r\n");
  bt_proxy_request request;
  if (!bt_succeeded(bt_request_parse(head.bytes, head.length, &request))) return 0;
  check(request.length >= 0 && !(request.chunked && request.length));
  if (request.form != BT_REQUEST_TUNNEL) forward(&request);
  return 0;
}
