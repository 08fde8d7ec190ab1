#include "base/status.h"
#include "base/scope.h"
#include <stdio.h>

/* Shared by every failed allocation, so it is never written and never freed. */
static const bt_error no_memory = {.kind = BT_LIMIT, .message = "out of memory"};

const char *const bt_kind_names[] = {
    [BT_USAGE] = "usage",         [BT_CONFIG] = "config",
    [BT_SYNTAX] = "syntax",       [BT_CHECK] = "check",
    [BT_RUNTIME] = "runtime",     [BT_TOOL] = "tool",
    [BT_MODEL] = "model",         [BT_UNKNOWN] = "unknown",
    [BT_REJECTED] = "rejected",   [BT_LIMIT] = "limit",
    [BT_FLOW] = "flow",           [BT_STATE] = "state",
    [BT_CANCELLED] = "cancelled", [BT_MISSING] = "missing",
    [BT_CONFLICT] = "conflict",   NULL,
};

static bool is_changeable(bt_status status) { return status.error && status.error != &no_memory; }

bt_status bt_out_of_memory(void) { return (bt_status){(bt_error *)&no_memory}; }

bt_status bt_failv(bt_kind kind, const char *format, va_list arguments) {
  bt_error *error = calloc(1, sizeof *error);
  if (!error || vasprintf(&error->message, format, arguments) < 0) {
    free(error);
    return bt_out_of_memory();
  }
  error->kind = kind;
  return (bt_status){error};
}

bt_status bt_fail(bt_kind kind, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  bt_status status = bt_failv(kind, format, arguments);
  va_end(arguments);
  return status;
}

static void set_message(bt_status status, const char *first, const char *second) {
  char *joined;
  if (asprintf(&joined, "%s: %s", first, second) < 0) return;
  free(status.error->message);
  status.error->message = joined;
}

bt_status bt_fail_errno(bt_kind kind, const char *format, ...) {
  int code = errno;
  va_list arguments;
  va_start(arguments, format);
  bt_status status = bt_failv(kind, format, arguments);
  va_end(arguments);
  char text[128];
  if (is_changeable(status)) set_message(status, status.error->message, strerror_r(code, text, sizeof text));
  errno = code;
  return status;
}

bt_status bt_within(bt_status status, const char *format, ...) {
  if (!is_changeable(status)) return status;
  va_list arguments;
  va_start(arguments, format);
  char *context;
  if (vasprintf(&context, format, arguments) >= 0) {
    set_message(status, context, status.error->message);
    free(context);
  }
  va_end(arguments);
  return status;
}

bt_status bt_as_kind(bt_status status, bt_kind kind) {
  if (is_changeable(status)) status.error->kind = kind;
  return status;
}

bt_status bt_at_line(bt_status status, int line) {
  if (is_changeable(status) && !status.error->line) status.error->line = line;
  return status;
}

bt_status bt_at_key(bt_status status, const char *key) {
  if (is_changeable(status) && !status.error->key) status.error->key = strdup(key);
  return status;
}

bt_status bt_with_code(bt_status status, const char *code) {
  if (is_changeable(status) && code && !status.error->code) status.error->code = strdup(code);
  return status;
}

bt_status bt_as_passing(bt_status status, int64_t retry_ms) {
  if (is_changeable(status)) status.error->retry_ms = retry_ms > 0 ? retry_ms : 1;
  return status;
}

void bt_status_free(bt_status status) {
  if (!is_changeable(status)) return;
  free(status.error->message);
  free(status.error->key);
  free(status.error->code);
  free(status.error);
}

bool bt_succeeded(bt_status status) {
  bool succeeded = !bt_failed(status);
  bt_status_free(status);
  return succeeded;
}

const char *bt_kind_name(bt_kind kind) { return bt_kind_names[kind]; }

bool bt_kind_ends_pass(bt_kind kind) {
  return kind == BT_STATE || kind == BT_CANCELLED || kind == BT_MISSING || kind == BT_CONFLICT;
}

bt_kind bt_kind_named(const char *name) {
  for (size_t kind = 0; name && bt_kind_names[kind]; kind++)
    if (strcmp(name, bt_kind_names[kind]) == 0) return (bt_kind)kind;
  return BT_RUNTIME;
}
