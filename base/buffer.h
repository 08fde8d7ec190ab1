/* Borrowed bytes, and a growing buffer with a ceiling.
 *
 * An append that cannot be done (no memory, or past the ceiling) marks the buffer and drops every later
 * append, so a writer checks once, at the end. The bytes are always followed by a NUL. */
#ifndef BT_BASE_BUFFER_H
#define BT_BASE_BUFFER_H

#include "base/scope.h"
#include "base/status.h"

/* The ceiling of a buffer that names none: above any document that a run handles. */
#define BT_BUFFER_MAX ((size_t)1 << 30)

/* May contain NUL, and need not end with one. */
typedef struct {
  const char *bytes;
  size_t length;
} bt_span;

static inline bt_span bt_span_of(const char *text) { return (bt_span){text, strlen(text)}; }

/* Drops the first `count` bytes, which it must have. */
static inline void bt_span_skip(bt_span *span, size_t count) {
  span->bytes += count;
  span->length -= count;
}

static inline bool bt_span_is(bt_span span, const char *text) {
  return span.length == strlen(text) && (span.length == 0 || memcmp(span.bytes, text, span.length) == 0);
}

static inline bool bt_span_starts_with(bt_span span, const char *start) {
  return span.length >= strlen(start) && bt_span_is((bt_span){span.bytes, strlen(start)}, start);
}

static inline bool bt_starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

static inline int bt_span_compare(bt_span a, bt_span b) {
  size_t shared = a.length < b.length ? a.length : b.length;
  int order = shared ? memcmp(a.bytes, b.bytes, shared) : 0;
  return order ? order : (a.length > b.length) - (a.length < b.length);
}

/* Start from {0} or {.ceiling = N}. */
typedef struct {
  char *bytes;
  size_t length, capacity, ceiling;
  enum { BT_BUFFER_SOUND, BT_BUFFER_FULL, BT_BUFFER_NO_MEMORY } state;
} bt_buffer;

static inline size_t bt_buffer_ceiling(const bt_buffer *buffer) {
  return buffer->ceiling ? buffer->ceiling : BT_BUFFER_MAX;
}

/* Makes room for `extra` more bytes and the NUL, or marks the buffer. */
bool bt_buffer_grow(bt_buffer *buffer, size_t extra);

/* Appends `length` bytes for the caller to fill in, and gives the first. NULL if the append is dropped. */
static inline char *bt_buffer_extend(bt_buffer *buffer, size_t length) {
  bool has_room = buffer->state == BT_BUFFER_SOUND && length < buffer->capacity &&
                  buffer->length < buffer->capacity - length &&
                  buffer->length + length <= bt_buffer_ceiling(buffer);
  if (!has_room && !bt_buffer_grow(buffer, length)) return NULL;
  char *added = buffer->bytes + buffer->length;
  buffer->length += length;
  added[length] = '\0';
  return added;
}

void bt_buffer_add(bt_buffer *buffer, const void *bytes, size_t length);
void bt_buffer_text(bt_buffer *buffer, const char *text);
static inline void bt_buffer_char(bt_buffer *buffer, char byte) {
  char *added = bt_buffer_extend(buffer, 1);
  if (added) *added = byte;
}
void bt_buffer_format(bt_buffer *buffer, const char *format, ...) BT_PRINTF(2, 3);
void bt_buffer_formatv(bt_buffer *buffer, const char *format, va_list arguments) BT_PRINTF(2, 0);
void bt_buffer_drop_front(bt_buffer *buffer, size_t count);
void bt_buffer_truncate(bt_buffer *buffer, size_t length);

/* Fails with BT_LIMIT if any append was dropped. */
BT_MUST_CHECK bt_status bt_buffer_check(const bt_buffer *buffer);
/* Valid until the next change. Never NULL. */
static inline const char *bt_buffer_string(const bt_buffer *buffer) {
  return buffer->bytes ? buffer->bytes : "";
}
static inline bt_span bt_buffer_span(const bt_buffer *buffer) {
  return (bt_span){bt_buffer_string(buffer), buffer->length};
}
/* Checks the buffer, then moves its bytes to *out for the caller to free. Leaves it empty either way. */
BT_MUST_CHECK bt_status bt_buffer_take(bt_buffer *buffer, char **out);
void bt_buffer_free(bt_buffer *buffer);
#define BT_AUTO_BUFFER BT_AUTO(bt_buffer_free)

/* A new string for the caller to free. */
BT_MUST_CHECK bt_status bt_format(char **out, const char *format, ...) BT_PRINTF(2, 3);
#endif
