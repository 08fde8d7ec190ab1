#include "runtime/trace/collector.h"
#include "base/http.h"
#include <ctype.h>
#include <strings.h>

#define TRACES_PATH "/v1/traces"

void bt_collector_clear(bt_collector *collector) {
  free(collector->url);
  json_decref(collector->headers);
  json_decref(collector->resource);
}

/* One that is empty counts as unset. */
static const char *variable(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

static const char *either_variable(const char *first, const char *second) {
  return variable(first) ? variable(first) : variable(second);
}

static bool is_word(const char *value, const char *word) { return value && strcasecmp(value, word) == 0; }

/* Trims it, and undoes its percent signs. NULL when out of memory. */
static json_t *decoded(const char *at, const char *end) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  while (at < end && *at == ' ') at++;
  while (end > at && end[-1] == ' ') end--;
  while (at < end) {
    bool is_escape =
        *at == '%' && end - at > 2 && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
    bt_buffer_char(&text, (char)(is_escape ? strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at));
    at += is_escape ? 3 : 1;
  }
  return bt_json_string(bt_buffer_span(&text));
}

/* Reads "name=value,name=value", which may be NULL. */
static bt_status add_pairs(const char *list, json_t *into) {
  for (const char *at = list; at && *at;) {
    const char *end = strchrnul(at, ',');
    const char *sign = memchr(at, '=', (size_t)(end - at));
    json_auto_t *name = sign ? decoded(at, sign) : NULL;
    if (json_string_length(name) > 0)
      BT_TRY(bt_json_set(into, json_string_value(name), decoded(sign + 1, end)));
    at = *end ? end + 1 : end;
  }
  return BT_OK;
}

static bt_status set_url(bt_collector *collector, const char *url, bool is_whole) {
  json_auto_t *parts = NULL;
  BT_TRY(bt_http_url_parse(NULL, url, &parts));
  size_t length = strlen(url);
  if (is_whole || strstr(url, TRACES_PATH)) return bt_format(&collector->url, "%s", url);
  if (url[length - 1] == '/') length--;
  return bt_format(&collector->url, "%.*s" TRACES_PATH, (int)length, url);
}

/* The variables' headers may hold a key, so they go only to the variables' own URL. */
static bt_status read_variables(bt_collector *collector) {
  const char *whole = variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"),
             *base = variable("OTEL_EXPORTER_OTLP_ENDPOINT");
  const char *exporters = variable("OTEL_TRACES_EXPORTER");
  if ((!whole && !base) || (exporters && !strstr(exporters, "otlp"))) return BT_OK;
  if (is_word(either_variable("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL"), "grpc"))
    return bt_fail(BT_CONFIG, "they ask for gRPC; give the collector's HTTP address, as in traces { url = "
                              "\"http://localhost:4318\" }");
  BT_TRY(set_url(collector, whole ? whole : base, whole));
  return add_pairs(either_variable("OTEL_EXPORTER_OTLP_TRACES_HEADERS", "OTEL_EXPORTER_OTLP_HEADERS"),
                   collector->headers);
}

static bt_status read_resource(const json_t *settings, bt_collector *collector) {
  const char *service = bt_json_get_text(settings, "service");
  if (!service) service = variable("OTEL_SERVICE_NAME");
  BT_TRY(bt_json_made(json_pack("{s:s}", "service.name", "bactrian"), &collector->resource));
  BT_TRY(add_pairs(variable("OTEL_RESOURCE_ATTRIBUTES"), collector->resource));
  return service ? bt_json_set(collector->resource, "service.name", bt_json_string(bt_span_of(service)))
                 : BT_OK;
}

static bt_status add_headers(const json_t *given, json_t *headers) {
  for (bt_walk header = {.of = given}; bt_walk_next(&header);) {
    if (!json_is_string(header.value))
      return bt_fail(BT_CONFIG, "the header %s must be text", header.key.bytes);
    BT_TRY(bt_json_set(headers, header.key.bytes, json_incref(header.value)));
  }
  return bt_json_set(headers, "Content-Type", json_string("application/x-protobuf"));
}

bt_status bt_collector_read(const json_t *settings, json_t *warnings, bt_collector *out) {
  static const bt_key keys[] = {
      {"url", BT_IS_TEXT}, {"headers", BT_IS_OBJECT}, {"service", BT_IS_TEXT}, {"content", BT_IS_FLAG}, {0}};
  if (settings) BT_TRY(bt_json_check_keys(settings, keys, BT_CONFIG));
  if (is_word(variable("OTEL_SDK_DISABLED"), "true")) return BT_OK;
  const char *url = bt_json_get_text(settings, "url");
  out->takes_content = bt_json_get_flag(settings, "content");
  BT_TRY(bt_json_made(json_object(), &out->headers));
  if (url) BT_TRY(bt_at_key(bt_as_kind(set_url(out, url, false), BT_CONFIG), "url"));
  bt_status fault = url ? BT_OK : read_variables(out);
  if (bt_failed(fault)) {
    json_t *warning =
        bt_json_format("no traces are sent by the OTEL_EXPORTER_OTLP variables: %s", fault.error->message);
    bt_status_free(fault);
    BT_TRY(bt_json_append(warnings, warning));
  }
  BT_TRY(add_headers(json_object_get(settings, "headers"), out->headers));
  return read_resource(settings, out);
}
