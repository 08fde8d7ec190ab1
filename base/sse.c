#include "base/sse.h"

#include "base/text.h"

#define MAX_RETRY_DIGITS 9 /* a longer wait is not meant, and would overflow */

bt_sse bt_sse_start(size_t ceiling) {
  bt_buffer bounded = {.ceiling = ceiling};
  return (bt_sse){
      .line = bounded, .data = bounded, .pending_id = bounded, .last_id = bounded, .retry_ms = -1};
}

static void replace(bt_buffer *buffer, bt_span text) {
  bt_buffer_truncate(buffer, 0);
  bt_buffer_add(buffer, text.bytes, text.length);
}

static bt_status end_event(bt_sse *stream, bt_sse_handler handler, void *context) {
  BT_TRY(bt_buffer_check(&stream->data));
  replace(&stream->last_id, bt_buffer_span(&stream->pending_id));
  bt_status status = BT_OK;
  if (stream->data.length > 1 && (stream->every_type || !stream->other_type))
    status = handler(context, (bt_span){stream->data.bytes, stream->data.length - 1});
  bt_buffer_truncate(&stream->data, 0);
  stream->other_type = false;
  return status;
}

static void read_retry(bt_sse *stream, bt_span value) {
  if (value.length == 0 || value.length > MAX_RETRY_DIGITS) return;
  int64_t wait = 0;
  for (size_t at = 0; at < value.length; at++) {
    if (value.bytes[at] < '0' || value.bytes[at] > '9') return;
    wait = wait * 10 + (value.bytes[at] - '0');
  }
  stream->retry_ms = wait;
}

/* line: name [":" [" "] value] */
static void read_field(bt_sse *stream, bt_span line) {
  const char *colon = memchr(line.bytes, ':', line.length), *end = line.bytes + line.length;
  bt_span name = {line.bytes, (size_t)((colon ? colon : end) - line.bytes)};
  const char *start = colon ? colon + 1 : end;
  if (start < end && *start == ' ') start++;
  bt_span value = {start, (size_t)(end - start)};

  if (bt_span_is(name, "data")) {
    bt_buffer_add(&stream->data, value.bytes, value.length);
    bt_buffer_char(&stream->data, '\n');
  } else if (bt_span_is(name, "event")) {
    stream->other_type = value.length > 0 && !bt_span_is(value, "message");
  } else if (bt_span_is(name, "id") && !memchr(value.bytes, 0, value.length)) {
    replace(&stream->pending_id, value);
  } else if (bt_span_is(name, "retry")) {
    read_retry(stream, value);
  }
}

static bt_status end_line(bt_sse *stream, bt_sse_handler handler, void *context) {
  bt_span line = bt_buffer_span(&stream->line);
  if (!stream->begun) line = bt_without_bom(line);
  stream->begun = true;
  if (line.length > 0) read_field(stream, line);
  bt_buffer_truncate(&stream->line, 0);
  return line.length == 0 ? end_event(stream, handler, context) : bt_buffer_check(&stream->data);
}

bt_status bt_sse_feed(bt_sse *stream, bt_span bytes, bt_sse_handler handler, void *context) {
  for (size_t at = 0; at < bytes.length;) {
    bool second_half = stream->after_return && bytes.bytes[at] == '\n';
    stream->after_return = false;
    if (second_half) {
      at++;
      continue;
    }
    size_t end = at;
    while (end < bytes.length && bytes.bytes[end] != '\n' && bytes.bytes[end] != '\r') end++;
    bt_buffer_add(&stream->line, bytes.bytes + at, end - at);
    BT_TRY(bt_buffer_check(&stream->line));
    if (end == bytes.length) break;
    stream->after_return = bytes.bytes[end] == '\r';
    at = end + 1;
    BT_TRY(end_line(stream, handler, context));
  }
  return BT_OK;
}

void bt_sse_resume(bt_sse *stream) {
  bt_buffer_truncate(&stream->line, 0);
  bt_buffer_truncate(&stream->data, 0);
  replace(&stream->pending_id, bt_buffer_span(&stream->last_id));
  stream->other_type = stream->after_return = stream->begun = false;
}

void bt_sse_free(bt_sse *stream) {
  bt_buffer_free(&stream->line);
  bt_buffer_free(&stream->data);
  bt_buffer_free(&stream->pending_id);
  bt_buffer_free(&stream->last_id);
}
