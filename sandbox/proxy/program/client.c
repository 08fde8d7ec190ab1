#include "sandbox/proxy/program/client.h"

#include "base/system.h"
#include "base/text.h"
#include "sandbox/proxy/control.h"
#include <poll.h>

/* How long to go on reading after the answer. Closing with unread input would reset the connection, and the
 * client might lose the answer. */
#define LINGER_MS 2000

int client_peek(const client *from) {
  uint8_t byte;
  return recv(from->socket, &byte, 1, MSG_PEEK) == 1 ? byte : -1;
}

size_t client_read_some(const client *from, void *bytes, size_t size) {
  size_t length = 0;
  if (from->tls) return SSL_read_ex(from->tls, bytes, size, &length) ? length : 0;
  ssize_t count = read(from->socket, bytes, size);
  return count > 0 ? (size_t)count : 0;
}

bool client_read(const client *from, void *bytes, size_t length) {
  for (size_t done = 0, count; done < length; done += count)
    if (!(count = client_read_some(from, (char *)bytes + done, length - done))) return false;
  return true;
}

bool client_read_until(const client *from, const char *ending, bt_buffer *out) {
  size_t length = strlen(ending);
  char byte;
  while (!out->state && client_read(from, &byte, 1)) {
    bt_buffer_char(out, byte);
    if (out->length >= length && memcmp(out->bytes + out->length - length, ending, length) == 0) return true;
  }
  return false;
}

bool client_write(const client *to, bt_span bytes) {
  size_t written;
  if (bytes.length == 0) return true;
  if (to->tls) return SSL_write_ex(to->tls, bytes.bytes, bytes.length, &written);
  return bt_succeeded(bt_write_all(to->socket, bytes));
}

void client_close(client *done) {
  if (done->tls) SSL_shutdown(done->tls);
  SSL_free(done->tls);
  shutdown(done->socket, SHUT_WR);
  bt_deadline deadline = bt_deadline_within((bt_deadline){0}, LINGER_MS);
  char unread[4096];
  while (bt_succeeded(bt_deadline_check(deadline)) &&
         bt_succeeded(bt_wait_for(done->socket, POLLIN, deadline)))
    if (read(done->socket, unread, sizeof unread) <= 0) break;
  bt_close(&done->socket);
}

void report(bt_status status) {
  if (!bt_failed(status)) return;
  const char *message = status.error->message;
  send(BT_PROXY_CONTROL_FD, message, strnlen(message, BT_PROXY_MAX_PACKET), MSG_DONTWAIT);
  bt_status_free(status);
}

void client_refuse(const client *to, bt_status status) {
  if (!bt_failed(status)) return;
  int code = 502;
  if (status.error->kind == BT_REJECTED) code = 403;
  if (status.error->kind == BT_USAGE) code = 400;
  BT_AUTO_BUFFER bt_buffer why = {0};
  BT_AUTO_BUFFER bt_buffer answer = {0};
  bt_escape(&why, bt_span_of(status.error->message), false);
  report(status);
  /* Of a refused tunnel, most clients show only the status line. */
  bt_buffer_format(
      &answer,
      "HTTP/1.1 %d %s\r\nContent-Type: text/plain\r\nContent-Length: %zu\r\nConnection: close\r\n\r\n%s\n",
      code, bt_buffer_string(&why), why.length + 1, bt_buffer_string(&why));
  client_write(to, bt_buffer_span(&answer));
}
