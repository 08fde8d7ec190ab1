#include "cli/terminal.h"
#include "base/text.h"
#include <sys/ioctl.h>

#define MAX_TYPED_BYTES (1u << 20)
#define CONTINUATION "        > " /* starts the rest of a line that is too long for the terminal */

static size_t columns_of(FILE *stream) {
  struct winsize size;
  return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 2 * sizeof CONTINUATION ? size.ws_col
                                                                                                : 0;
}

/* A character outside ASCII is taken to be two columns wide, which count for its first byte. */
static size_t width_of(unsigned char byte) {
  if (byte == '\t') return 8;
  if (byte < 0x80) return 1;
  return byte >= 0xC0 ? 2 : 0;
}

/* Long lines are folded here, since data padded with spaces could otherwise start what looks like a new line.
 */
static void print_folded(FILE *stream, bt_span text) {
  size_t columns = columns_of(stream), used = 0;
  BT_AUTO_BUFFER bt_buffer folded = {0};
  for (size_t at = 0; at < text.length; at++) {
    unsigned char byte = (unsigned char)text.bytes[at];
    size_t width = width_of(byte);
    if (columns && used + width >= columns) {
      bt_buffer_text(&folded, "\n" CONTINUATION);
      used = strlen(CONTINUATION);
    }
    bt_buffer_char(&folded, (char)byte);
    used += width;
  }
  fprintf(stream, "%s\n", bt_buffer_string(&folded));
}

void cli_line(FILE *stream, const char *format, ...) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  BT_AUTO_BUFFER bt_buffer escaped = {0};
  va_list arguments;
  va_start(arguments, format);
  bt_buffer_formatv(&text, format, arguments);
  va_end(arguments);
  bt_escape(&escaped, bt_buffer_span(&text), false);
  print_folded(stream, bt_buffer_span(&escaped));
}

void cli_block(FILE *stream, const char *margin, bt_span text) {
  for (size_t start = 0, end; start < text.length; start = end + 1) {
    const char *ending = memchr(text.bytes + start, '\n', text.length - start);
    end = ending ? (size_t)(ending - text.bytes) : text.length;
    BT_AUTO_BUFFER bt_buffer line = {0};
    bt_buffer_text(&line, margin);
    bt_span content = {text.bytes + start, end - start};
    if (ending && content.length > 0 && ending[-1] == '\r') content.length--;
    bt_escape(&line, content, true);
    print_folded(stream, bt_buffer_span(&line));
  }
}

void cli_json(FILE *stream, const json_t *value) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_json_write(&text, value, BT_JSON_ESCAPED | (isatty(fileno(stream)) ? BT_JSON_PRETTY : 0));
  fprintf(stream, "%s\n", bt_buffer_string(&text));
}

void cli_output(bt_span text) {
  BT_AUTO_BUFFER bt_buffer escaped = {0};
  if (text.length && isatty(STDOUT_FILENO)) {
    bt_escape(&escaped, text, true);
    text = bt_buffer_span(&escaped);
  }
  fwrite(text.bytes, 1, text.length, stdout);
  fflush(stdout);
}

void cli_complain(const char *format, ...) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  va_list arguments;
  va_start(arguments, format);
  bt_buffer_formatv(&text, format, arguments);
  va_end(arguments);
  const char *message = bt_buffer_string(&text);
  size_t first = strcspn(message, "\n");
  cli_line(stderr, "bactrian: %.*s", (int)first, message);
  if (message[first]) cli_block(stderr, "  | ", bt_span_of(message + first + 1));
}

bool cli_is_interactive(void) { return isatty(STDIN_FILENO) && isatty(STDERR_FILENO); }

bool cli_read_line(const char *prompt, bt_buffer *out) {
  bt_buffer_free(out);
  out->ceiling = MAX_TYPED_BYTES;
  fputs(prompt, stderr);
  int byte;
  while ((byte = getchar()) != EOF && byte != '\n') bt_buffer_char(out, (char)byte);
  if (out->length && out->bytes[out->length - 1] == '\r') bt_buffer_truncate(out, out->length - 1);
  if (byte == EOF && *prompt) fputc('\n', stderr);
  if (out->state != BT_BUFFER_SOUND) cli_complain("a line is longer than %u bytes", MAX_TYPED_BYTES);
  return (byte != EOF || out->length) && out->state == BT_BUFFER_SOUND;
}
