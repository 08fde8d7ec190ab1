#include "server/log.h"
#include "base/text.h"
#include <stdio.h>

void log_line(const char *format, ...) {
  BT_AUTO_BUFFER bt_buffer line = {0}, escaped = {0};
  va_list arguments;
  va_start(arguments, format);
  bt_buffer_formatv(&line, format, arguments);
  va_end(arguments);
  bt_escape(&escaped, bt_buffer_span(&line), false);
  fprintf(stderr, "bactrian: %s\n", bt_buffer_string(&escaped));
}

void log_failure(bt_status status) {
  if (bt_failed(status)) log_line("%s", status.error->message);
  bt_status_free(status);
}
