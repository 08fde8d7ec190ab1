/* One connection from the sandbox, which has a thread to itself. Nothing is read ahead, so whatever follows a
 * head is still in the socket for the tunnel or the TLS handshake. */
#ifndef BT_SANDBOX_PROXY_PROGRAM_CLIENT_H
#define BT_SANDBOX_PROXY_PROGRAM_CLIENT_H

#include "sandbox/proxy/wire.h"
#include <openssl/ssl.h>

/* Fixed before the first connection. */
typedef struct {
  const json_t *network, *parent, *secrets;
  bool plaintext; /* credentials may go over plain HTTP */
  bt_span trust;
} proxy_rules;

typedef struct {
  const proxy_rules *rules;
  int socket;
  SSL *tls; /* once the proxy reads inside TLS */
} client;

/* The next byte, which is left unread; -1 at the end. */
int client_peek(const client *from);
size_t client_read_some(const client *from, void *bytes, size_t size); /* 0 at the end */
bool client_read(const client *from, void *bytes, size_t length);
/* Reads up to and including `ending`. False at the end, or at the buffer's ceiling. */
bool client_read_until(const client *from, const char *ending, bt_buffer *out);
bool client_write(const client *to, bt_span bytes);
void client_close(client *done);

/* Tells the user why a connection was blocked or failed. These take `status`. */
void report(bt_status status);
void client_refuse(const client *to, bt_status status); /* also answers in HTTP */

/* connection.c: reads what the client wants, and does it or refuses. */
void client_serve(client *from);
/* The same for one of the host's, which came to a published port. */
void client_serve_published(client *from, uint16_t port);
#endif
