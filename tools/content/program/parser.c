#include "tools/content/program/parser.h"

#include <stdio.h>

void parser_fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)fputc('\n', stderr);
  (void)vfprintf(stderr, format, arguments);
  va_end(arguments);
  _exit(EXIT_FAILURE);
}

void parser_warn(const char *words) { (void)fprintf(stderr, "\nwarning: %s\n", words); }

void *parser_need(void *pointer) {
  if (!pointer) parser_fail("it needs more memory than a parser may have");
  return pointer;
}

bt_span parser_input(void) {
  static bt_buffer input;
  char chunk[1 << 16];
  for (size_t count; (count = fread(chunk, 1, sizeof chunk, stdin)) > 0;) bt_buffer_add(&input, chunk, count);
  if (input.state != BT_BUFFER_SOUND) parser_need(NULL);
  return bt_buffer_span(&input);
}

void parser_print(bt_buffer *text) {
  if (text->state != BT_BUFFER_SOUND) parser_need(NULL);
  if (fwrite(bt_buffer_string(text), 1, text->length, stdout) != text->length)
    parser_fail("its text could not be written");
  bt_buffer_truncate(text, 0);
}
