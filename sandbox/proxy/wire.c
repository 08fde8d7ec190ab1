#include "sandbox/proxy/wire.h"

#include <strings.h>

#define DIGITS "0123456789"
#define TOKEN_CHARACTERS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ!#$%&'*+-.^_`|~"
/* So that a length fits an int64_t. */
#define MAX_LENGTH_DIGITS 15

enum { SOCKS_CONNECT = 1, SOCKS_IPV4 = 1, SOCKS_NAME = 3, SOCKS_IPV6 = 4 };

static bt_status malformed(const char *what) { return bt_fail(BT_USAGE, "the request has %s", what); }

static bool is_token(const char *text) { return *text && text[strspn(text, TOKEN_CHARACTERS)] == 0; }

/* Ends the text at *cursor where `separator` next is, and steps past that. NULL if there is none. */
static char *cut(char **cursor, const char *separator) {
  char *start = *cursor, *end = strstr(start, separator);
  if (!end) return NULL;
  *end = 0;
  *cursor = end + strlen(separator);
  return start;
}

static bool has_stray_controls(const char *head, size_t length) {
  for (size_t i = 0; i < length; i++) {
    unsigned char byte = (unsigned char)head[i];
    if (byte == '\r' && head[i + 1] == '\n')
      i++;
    else if ((byte < ' ' && byte != '\t') || byte == 0x7f)
      return true;
  }
  return false;
}

/* absolute-form = ("http://" | "https://") host [":" port] [path] ["?" query] */
static bt_status parse_url(char *url, bt_proxy_request *out) {
  out->form = BT_REQUEST_ABSOLUTE;
  out->secure = strncasecmp(url, "https://", strlen("https://")) == 0;
  if (!out->secure && strncasecmp(url, "http://", strlen("http://")) != 0)
    return malformed("a URL that is neither http nor https");
  char *authority = strstr(url, "//") + 2;
  size_t length = strcspn(authority, "/?");
  if (!bt_host_parse((bt_span){authority, length}, &out->host)) return malformed("no valid host");
  if (!out->host.port) out->host.port = out->secure ? 443 : 80;
  char *path = authority + length;
  if (*path != '/') *--path = '/';
  out->target = path;
  return BT_OK;
}

/* request-line = method " " target " " version */
static bt_status parse_request_line(char *line, bt_proxy_request *out) {
  out->method = cut(&line, " ");
  char *target = cut(&line, " ");
  if (!out->method || !target || !is_token(out->method)) return malformed("no HTTP request line");
  out->old_version = strcmp(line, "HTTP/1.0") == 0;
  if (!out->old_version && strcmp(line, "HTTP/1.1") != 0) return malformed("a version other than HTTP/1");
  if (strpbrk(target, "\t#")) return malformed("a tab or a fragment in its target");
  if (strcasecmp(out->method, "CONNECT") == 0) {
    out->form = BT_REQUEST_TUNNEL;
    bool valid = bt_host_parse(bt_span_of(target), &out->host) && out->host.port;
    return valid ? BT_OK : malformed("no valid host and port");
  }
  if (*target != '/') return parse_url(target, out);
  out->form = BT_REQUEST_ORIGIN;
  out->target = target;
  return BT_OK;
}

static bt_status parse_framing(const char *name, const char *value, bt_proxy_request *out) {
  bool is_length = strcasecmp(name, "Content-Length") == 0;
  if (!is_length && strcasecmp(name, "Transfer-Encoding") != 0) return BT_OK;
  if (out->has_body) return malformed("more than one Content-Length or Transfer-Encoding");
  out->has_body = true;
  out->chunked = !is_length;
  if (out->chunked)
    return strcasecmp(value, "chunked") == 0 ? BT_OK : malformed("a coding other than chunked");
  size_t count = strspn(value, DIGITS);
  if (count == 0 || count > MAX_LENGTH_DIGITS || value[count]) return malformed("an invalid Content-Length");
  out->length = strtoll(value, NULL, 10);
  return BT_OK;
}

/* field-line = name ":" OWS value OWS */
static bt_status parse_field(char *value, bt_proxy_request *out) {
  const char *name = cut(&value, ":");
  if (!name || !is_token(name)) return malformed("a header with no valid name");
  value += strspn(value, " \t");
  for (size_t end = strlen(value); end > 0 && strchr(" \t", value[end - 1]); end--) value[end - 1] = 0;
  BT_TRY(parse_framing(name, value, out));
  if (strcasecmp(name, "Expect") == 0) out->expects_continue = true;
  if (bt_field_is_per_connection(bt_span_of(name))) return BT_OK;
  if (out->field_count == BT_REQUEST_MAX_FIELDS)
    return bt_fail(BT_USAGE, "the request has more than %d headers", BT_REQUEST_MAX_FIELDS);
  out->fields[out->field_count++] = (bt_request_field){name, value};
  return BT_OK;
}

bt_status bt_request_parse(char *head, size_t length, bt_proxy_request *out) {
  *out = (bt_proxy_request){0};
  if (has_stray_controls(head, length)) return malformed("a control character in its head");
  char *line = cut(&head, "\r\n");
  if (!line) return malformed("no HTTP request line");
  BT_TRY(parse_request_line(line, out));
  while ((line = cut(&head, "\r\n")) && *line) BT_TRY(parse_field(line, out));
  return line && !*head ? BT_OK : malformed("no blank line to end its head");
}

bool bt_field_is_per_connection(bt_span name) {
  static const char *const names[] = {
      "Connection", "Content-Length",      "Expect",           "Host",
      "Keep-Alive", "Proxy-Authorization", "Proxy-Connection", "TE",
      "Trailer",    "Transfer-Encoding",   "Upgrade",          "HTTP2-Settings"};
  for (size_t i = 0; i < BT_COUNT(names); i++)
    if (strlen(names[i]) == name.length && strncasecmp(names[i], name.bytes, name.length) == 0) return true;
  return false;
}

static int hex_value(char digit) {
  if (digit >= '0' && digit <= '9') return digit - '0';
  if (digit >= 'a' && digit <= 'f') return digit - 'a' + 10;
  return digit >= 'A' && digit <= 'F' ? digit - 'A' + 10 : -1;
}

/* chunk-line = 1*HEXDIG [";" extensions] */
bool bt_chunk_size_parse(bt_span line, int64_t *out) {
  size_t count = 0;
  for (*out = 0; count < line.length && line.bytes[count] != ';'; count++) {
    if (count == MAX_LENGTH_DIGITS || hex_value(line.bytes[count]) < 0) return false;
    *out = *out * 16 + hex_value(line.bytes[count]);
  }
  return count > 0;
}

void bt_percent_decode(bt_buffer *out, bt_span text) {
  for (size_t i = 0; i < text.length; i++) {
    char byte = text.bytes[i];
    if (byte == '%' && i + 2 < text.length && hex_value(text.bytes[i + 1]) >= 0 &&
        hex_value(text.bytes[i + 2]) >= 0) {
      byte = (char)(hex_value(text.bytes[i + 1]) * 16 + hex_value(text.bytes[i + 2]));
      i += 2;
    }
    bt_buffer_char(out, byte);
  }
}

bool bt_pair_next(const char **list, const char *separators, bt_span *name, bt_span *value) {
  const char *pair = *list + strspn(*list, separators);
  size_t length = strcspn(pair, separators);
  const char *equals = memchr(pair, '=', length);
  *name = (bt_span){pair, equals ? (size_t)(equals - pair) : length};
  *value = equals ? (bt_span){equals + 1, length - name->length - 1} : (bt_span){pair + length, 0};
  *list = pair + length;
  return length > 0;
}

/* request = version command 0 type address port, where a name starts with its length */
size_t bt_socks_length(const uint8_t start[BT_SOCKS_START]) {
  switch (start[3]) {
  case SOCKS_IPV4: return 4 + sizeof(struct in_addr) + 2;
  case SOCKS_IPV6: return 4 + sizeof(struct in6_addr) + 2;
  case SOCKS_NAME: return BT_SOCKS_START + (size_t)start[4] + 2;
  default: return BT_SOCKS_START;
  }
}

static bool parse_socks_host(const uint8_t *bytes, bt_host *out) {
  bt_address address = {{[10] = 0xff, 0xff}};
  char name[256] = "";
  switch (bytes[3]) {
  case SOCKS_IPV4: memcpy(address.bytes + 12, bytes + 4, sizeof(struct in_addr)); break;
  case SOCKS_IPV6: memcpy(address.bytes, bytes + 4, sizeof(struct in6_addr)); break;
  case SOCKS_NAME:
    memcpy(name, bytes + BT_SOCKS_START, bytes[4]);
    if (strlen(name) == bytes[4] && bt_address_parse(name, &address)) break;
    return bt_host_parse((bt_span){name, bytes[4]}, out) && !out->port;
  default: return false;
  }
  *out = bt_host_at(address, 0);
  return true;
}

bt_status bt_socks_parse(bt_span request, bt_host *out) {
  const uint8_t *bytes = (const uint8_t *)request.bytes;
  if (request.length < BT_SOCKS_START || bytes[0] != BT_SOCKS_VERSION ||
      request.length != bt_socks_length(bytes))
    return malformed("no SOCKS5 form");
  if (bytes[1] != SOCKS_CONNECT) return malformed("a SOCKS5 command other than CONNECT");
  if (!parse_socks_host(bytes, out)) return malformed("no valid host");
  out->port = (uint16_t)(bytes[request.length - 2] << 8 | bytes[request.length - 1]);
  return out->port ? BT_OK : malformed("no valid port");
}
