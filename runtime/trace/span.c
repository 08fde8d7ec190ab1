#include "runtime/trace/span.h"
#include "base/version.h"
#include <sodium.h>
#include <time.h>

int64_t bt_trace_now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Reads a field of `size` bytes, and steps over the dash after it. */
static bool read_hex(const char **at, uint8_t *out, size_t size) {
  size_t digits = 2 * size;
  if (strspn(*at, "0123456789abcdef") != digits || ((*at)[digits] != '-' && (*at)[digits] != '\0'))
    return false;
  bool is_read = sodium_hex2bin(out, size, *at, digits, NULL, NULL, NULL) == 0;
  *at += digits;
  if (**at == '-') ++*at;
  return is_read;
}

bt_trace_place bt_trace_place_read(const char *traceparent) {
  bt_trace_place place = {0};
  uint8_t version, flags;
  const char *at = traceparent;
  if (!at || !read_hex(&at, &version, 1) || !read_hex(&at, place.trace, sizeof place.trace) ||
      !read_hex(&at, place.span, sizeof place.span) || !read_hex(&at, &flags, 1))
    return (bt_trace_place){0};
  if (version == UINT8_MAX || (version == 0 && *at) || sodium_is_zero(place.trace, sizeof place.trace) ||
      sodium_is_zero(place.span, sizeof place.span))
    return (bt_trace_place){0};
  place.present = true;
  place.sampled = flags & 1;
  return place;
}

/* ---- Protocol Buffers ---- */

enum { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_LENGTH = 2 };

static void write_varint(bt_buffer *out, uint64_t number) {
  for (; number >= 0x80; number >>= 7) bt_buffer_char(out, (char)(number | 0x80));
  bt_buffer_char(out, (char)number);
}

static void write_number(bt_buffer *out, unsigned field, uint64_t number) {
  write_varint(out, field << 3 | WIRE_VARINT);
  write_varint(out, number);
}

static void write_time(bt_buffer *out, unsigned field, int64_t nanoseconds) {
  write_varint(out, field << 3 | WIRE_FIXED64);
  for (int shift = 0; shift < 64; shift += 8) bt_buffer_char(out, (char)((uint64_t)nanoseconds >> shift));
}

static void write_bytes(bt_buffer *out, unsigned field, const void *bytes, size_t length) {
  write_varint(out, field << 3 | WIRE_LENGTH);
  write_varint(out, length);
  bt_buffer_add(out, bytes, length);
}

static void write_text(bt_buffer *out, unsigned field, const char *text) {
  write_bytes(out, field, text, strlen(text));
}

/* Frees `message`. */
static void write_message(bt_buffer *out, unsigned field, bt_buffer *message) {
  write_bytes(out, field, bt_buffer_string(message), message->length);
  if (message->state != BT_BUFFER_SOUND) out->state = message->state;
  bt_buffer_free(message);
}

/* ---- OTLP's messages, by the numbers of their fields ---- */

enum { VALUE_STRING = 1, VALUE_BOOL = 2, VALUE_INT = 3 };
enum { PAIR_KEY = 1, PAIR_VALUE = 2 };
enum {
  SPAN_TRACE = 1,
  SPAN_ID = 2,
  SPAN_PARENT = 4,
  SPAN_NAME = 5,
  SPAN_KIND = 6,
  SPAN_START = 7,
  SPAN_END = 8,
  SPAN_ATTRIBUTES = 9,
  SPAN_LINKS = 13,
  SPAN_STATUS = 15
};
enum { KIND_INTERNAL = 1, KIND_CLIENT = 3 };
enum { STATUS_MESSAGE = 2, STATUS_CODE = 3, CODE_ERROR = 2 };
enum { SCOPE_NAME = 1, SCOPE_VERSION = 2 };
enum { SCOPED_SCOPE = 1, SCOPED_SPANS = 2 };
enum { RESOURCE_ATTRIBUTES = 1 };
enum { SOURCED_RESOURCE = 1, SOURCED_SCOPED = 2 };
enum { REQUEST_SOURCED = 1 };

static void write_attributes(bt_buffer *out, unsigned field, const json_t *attributes) {
  for (bt_walk each = {.of = attributes}; bt_walk_next(&each);) {
    bt_buffer pair = {0}, value = {0};
    if (json_is_string(each.value))
      write_bytes(&value, VALUE_STRING, json_string_value(each.value), json_string_length(each.value));
    else if (json_is_boolean(each.value))
      write_number(&value, VALUE_BOOL, json_is_true(each.value));
    else
      write_number(&value, VALUE_INT, (uint64_t)json_integer_value(each.value));
    write_text(&pair, PAIR_KEY, each.key.bytes);
    write_message(&pair, PAIR_VALUE, &value);
    write_message(out, field, &pair);
  }
}

/* A span and a link number these two alike. */
static void write_place(bt_buffer *out, const bt_trace_place *place) {
  write_bytes(out, SPAN_TRACE, place->trace, sizeof place->trace);
  write_bytes(out, SPAN_ID, place->span, sizeof place->span);
}

void bt_otlp_write_span(bt_buffer *out, const bt_trace_span *span) {
  bt_buffer body = {0}, link = {0}, status = {0};
  write_place(&body, &span->place);
  if (span->parent.present) write_bytes(&body, SPAN_PARENT, span->parent.span, sizeof span->parent.span);
  write_text(&body, SPAN_NAME, span->name);
  write_number(&body, SPAN_KIND, span->is_client ? KIND_CLIENT : KIND_INTERNAL);
  write_time(&body, SPAN_START, span->start_ns);
  write_time(&body, SPAN_END, span->end_ns);
  write_attributes(&body, SPAN_ATTRIBUTES, span->attributes);
  if (span->link.present) {
    write_place(&link, &span->link);
    write_message(&body, SPAN_LINKS, &link);
  }
  if (span->failed) {
    if (span->message) write_text(&status, STATUS_MESSAGE, span->message);
    write_number(&status, STATUS_CODE, CODE_ERROR);
    write_message(&body, SPAN_STATUS, &status);
  }
  write_message(out, SCOPED_SPANS, &body);
}

void bt_otlp_write_request(bt_buffer *out, const json_t *resource, bt_span spans) {
  bt_buffer scope = {0}, scoped = {0}, attributes = {0}, sourced = {0};
  write_text(&scope, SCOPE_NAME, "bactrian");
  write_text(&scope, SCOPE_VERSION, BT_VERSION);
  write_message(&scoped, SCOPED_SCOPE, &scope);
  bt_buffer_add(&scoped, spans.bytes, spans.length);
  write_attributes(&attributes, RESOURCE_ATTRIBUTES, resource);
  write_message(&sourced, SOURCED_RESOURCE, &attributes);
  write_message(&sourced, SOURCED_SCOPED, &scoped);
  write_message(out, REQUEST_SOURCED, &sourced);
}
