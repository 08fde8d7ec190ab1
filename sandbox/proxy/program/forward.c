/* One HTTP request and its response. A connection carries one only, so no second request can hide in it. */
#include "sandbox/proxy/program/upstream.h"

#include "sandbox/proxy/rules.h"
#include "sandbox/proxy/swap.h"
#include <strings.h>

#define MAX_CHUNK_LINE 1024
#define MAX_RESPONSE_HEAD ((size_t)256 << 10)
#define SILENT_SECONDS 900L

typedef struct {
  const client *client;
  const bt_proxy_request *request;
  upstream way;
  bt_swap swap;
  bool guarded; /* the host has a credential */
  struct curl_slist *fields;

  int64_t unread; /* of the request's body, or of its current chunk */
  bool in_chunks, body_ended;

  bt_buffer head;
  bool has_coding, head_sent, chunk_response;
} exchange;

static void exchange_free(exchange *done) {
  upstream_free(&done->way);
  bt_swap_free(&done->swap);
  curl_slist_free_all(done->fields);
  bt_buffer_free(&done->head);
}

/* ---- The request ---- */

static bool start_chunk(exchange *current) {
  char ending[2];
  if (current->in_chunks && (!client_read(current->client, ending, 2) || memcmp(ending, "\r\n", 2) != 0))
    return false;
  current->in_chunks = true;
  BT_AUTO_BUFFER bt_buffer line = {.ceiling = MAX_CHUNK_LINE};
  return client_read_until(current->client, "\r\n", &line) &&
         bt_chunk_size_parse((bt_span){line.bytes, line.length - 2}, &current->unread);
}

/* Trailers are left unread, and so never sent on. */
static size_t read_body(char *bytes, size_t size, size_t count, void *context) {
  exchange *current = context;
  if (current->unread == 0 && current->request->chunked && !current->body_ended && !start_chunk(current))
    return CURL_READFUNC_ABORT;
  current->body_ended = current->unread == 0;
  if (current->body_ended) return 0;
  size_t wanted = (int64_t)(size * count) < current->unread ? size * count : (size_t)current->unread;
  size_t length = client_read_some(current->client, bytes, wanted);
  current->unread -= (int64_t)length;
  return length ? length : CURL_READFUNC_ABORT;
}

static bt_status add_line(exchange *current, const char *line) {
  struct curl_slist *longer = curl_slist_append(current->fields, line);
  if (!longer) return bt_out_of_memory();
  current->fields = longer;
  return BT_OK;
}

static bt_status add_fields(exchange *current) {
  bool has_accept = false;
  for (size_t i = 0; i < current->request->field_count; i++) {
    bt_request_field field = current->request->fields[i];
    has_accept |= strcasecmp(field.name, "Accept") == 0;
    /* A credential that the host sends back could not be seen in a compressed body. */
    if (current->guarded && strcasecmp(field.name, "Accept-Encoding") == 0) continue;
    BT_AUTO_BUFFER bt_buffer line = {0};
    bt_buffer_format(&line, *field.value ? "%s: " : "%s;", field.name); /* libcurl's way to say "empty" */
    BT_TRY(bt_swap_field(&current->swap, field, &line));
    BT_TRY(add_line(current, line.bytes));
  }
  /* These stop libcurl from adding its own. */
  if (!has_accept) BT_TRY(add_line(current, "Accept:"));
  return add_line(current, "Expect:");
}

/* ---- The response ---- */

static bool send_piece(exchange *current, bt_span piece, bool last) {
  BT_AUTO_BUFFER bt_buffer body = {0};
  BT_AUTO_BUFFER bt_buffer framed = {0};
  bt_swap_back(&current->swap, piece, last, &body);
  if (body.state) return false;
  if (!current->chunk_response) return client_write(current->client, bt_buffer_span(&body));
  if (body.length > 0) {
    bt_buffer_format(&framed, "%zx\r\n", body.length);
    bt_buffer_add(&framed, body.bytes, body.length);
    bt_buffer_text(&framed, "\r\n");
  }
  if (last) bt_buffer_text(&framed, "0\r\n\r\n");
  return !framed.state && client_write(current->client, bt_buffer_span(&framed));
}

static bool send_head(exchange *current, long code) {
  curl_off_t length = -1;
  curl_easy_getinfo(current->way.curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
  if (current->has_coding) length = -1;
  bool has_body = code != 204 && code != 304 && strcmp(current->request->method, "HEAD") != 0;
  /* Swapping back changes a body's length. */
  bool knows_length = length >= 0 && code != 204 && code != 304 && !(has_body && current->guarded);
  bool in_chunks = has_body && !knows_length && !current->request->old_version;
  if (knows_length) bt_buffer_format(&current->head, "Content-Length: %lld\r\n", (long long)length);
  if (in_chunks) bt_buffer_text(&current->head, "Transfer-Encoding: chunked\r\n");
  bt_buffer_text(&current->head, "Connection: close\r\n\r\n");
  if (current->head.state) return false;
  current->head_sent = true;
  bool sent = send_piece(current, bt_buffer_span(&current->head), true);
  current->chunk_response = in_chunks;
  return sent;
}

static bool is_named(bt_span name, const char *wanted) {
  return name.length == strlen(wanted) && strncasecmp(name.bytes, wanted, name.length) == 0;
}

static size_t receive_line(char *line, size_t size, size_t count, void *context) {
  exchange *current = context;
  size_t length = size * count;
  if (current->head_sent) return length; /* a trailer */
  if (length > 2) {
    const char *colon = memchr(line, ':', length);
    bt_span name = {line, colon ? (size_t)(colon - line) : 0};
    current->has_coding |= is_named(name, "Transfer-Encoding");
    /* A session's cookie is a real credential too. */
    if (!bt_field_is_per_connection(name) && !(current->guarded && is_named(name, "Set-Cookie")))
      bt_buffer_add(&current->head, line, length);
    return length;
  }
  long code = 0;
  curl_easy_getinfo(current->way.curl, CURLINFO_RESPONSE_CODE, &code);
  if (code >= 200) return send_head(current, code) ? length : 0;
  bt_buffer_truncate(&current->head, 0); /* an interim response */
  return length;
}

static size_t receive_body(char *bytes, size_t size, size_t count, void *context) {
  exchange *current = context;
  return current->head_sent && send_piece(current, (bt_span){bytes, size * count}, false) ? size * count : 0;
}

static bool set_options(exchange *current, const char *target) {
  CURL *curl = current->way.curl;
  const bt_proxy_request *request = current->request;
  curl_off_t length = request->chunked ? -1 : request->length;
  return !(curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) ||
           curl_easy_setopt(curl, CURLOPT_REQUEST_TARGET, target) ||
           curl_easy_setopt(curl, CURLOPT_UPLOAD, (long)request->has_body) ||
           curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, length) ||
           (strcmp(request->method, "HEAD") == 0 && curl_easy_setopt(curl, CURLOPT_NOBODY, 1L)) ||
           curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method) ||
           curl_easy_setopt(curl, CURLOPT_HTTPHEADER, current->fields) ||
           curl_easy_setopt(curl, CURLOPT_READFUNCTION, read_body) ||
           curl_easy_setopt(curl, CURLOPT_READDATA, current) ||
           curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, receive_line) ||
           curl_easy_setopt(curl, CURLOPT_HEADERDATA, current) ||
           curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive_body) ||
           curl_easy_setopt(curl, CURLOPT_WRITEDATA, current) ||
           curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L) ||
           curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, SILENT_SECONDS));
}

/* An HTTP proxy takes an unencrypted request by its whole URL. */
static void start_target(const exchange *current, bt_buffer *target) {
  const char *parent = current->way.parent;
  const bt_host *host = &current->request->host;
  if (!parent || current->request->secure || strncasecmp(parent, "socks5", strlen("socks5")) == 0) return;
  bt_buffer_format(target, "http://%s", host->name);
  if (host->port != 80) bt_buffer_format(target, ":%u", host->port);
}

bt_status forward(const client *from, bt_proxy_request *request, bool *answered) {
  const proxy_rules *rules = from->rules;
  BT_AUTO_FD int own = request->form == BT_REQUEST_ABSOLUTE ? dial_own_server(&request->host) : -1;
  if (own < 0) request->host = bt_network_name_loopback(rules->network, &request->host);
  const json_t *secrets = own >= 0 ? NULL : rules->secrets; /* a server inside is the command itself */
  BT_AUTO(exchange_free)
  exchange current = {
      .client = from,
      .request = request,
      .swap = {.secrets = secrets, .host = &request->host, .may_inject = request->secure || rules->plaintext},
      .guarded = bt_swap_guards(secrets, &request->host),
      .unread = request->length,
      .head.ceiling = MAX_RESPONSE_HEAD};
  BT_AUTO_BUFFER bt_buffer target = {0};
  if (own >= 0) {
    BT_TRY(upstream_prepare_own(&current.way, rules, request, &own));
  } else {
    BT_TRY(upstream_prepare(&current.way, rules, &request->host,
                            request->secure ? UPSTREAM_SECURE : UPSTREAM_PLAIN));
    BT_TRY(bt_network_judge_request(rules->network, request));
  }
  start_target(&current, &target);
  if (current.guarded && strcasecmp(request->method, "TRACE") == 0)
    return bt_fail(BT_REJECTED, "TRACE would send back what `credentials` keeps outside");
  BT_TRY(bt_swap_target(&current.swap, request->target, &target));
  BT_TRY(add_fields(&current));
  if (!set_options(&current, target.bytes)) return bt_fail(BT_TOOL, "libcurl refused an option");

  if (request->expects_continue) client_write(from, bt_span_of("HTTP/1.1 100 Continue\r\n\r\n"));
  bt_status status = upstream_perform(&current.way);
  *answered = current.head_sent;
  BT_TRY(status);
  if (!current.head_sent) return bt_fail(BT_TOOL, "it sent no final response");
  send_piece(&current, bt_span_of(""), true);
  return BT_OK;
}
