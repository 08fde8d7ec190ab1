/* Swaps stand-ins for real credentials in a request, and back again in its response.
 *
 * Invariant: a real credential is put only where a credential belongs (such a header or query parameter), and
 * only for a host that it names. It is never put in a path or a body, which the host might publish. */
#ifndef BT_SANDBOX_PROXY_SWAP_H
#define BT_SANDBOX_PROXY_SWAP_H

#include "sandbox/proxy/wire.h"

/* For one request. Fill in the first three, and zero the rest. */
typedef struct {
  const json_t *secrets; /* [{ "standIn", "real", "hosts" }] */
  const bt_host *host;
  bool may_inject;  /* the request goes on over TLS, or allowPlaintextInject is set */
  json_t *encoded;  /* further { "standIn", "real" }: the encoded forms that were sent */
  bt_buffer unsent; /* the end of the response so far, which may be the start of a credential */
} bt_swap;

/* Whether any of `secrets` is for this host. Only then do the functions below change or refuse anything. */
bool bt_swap_guards(const json_t *secrets, const bt_host *host);

/* These append what is to be sent. They fail with BT_REJECTED on a credential that is not a stand-in for
 * this host. */
BT_MUST_CHECK bt_status bt_swap_field(bt_swap *swap, bt_request_field field, bt_buffer *value);
BT_MUST_CHECK bt_status bt_swap_target(bt_swap *swap, const char *target, bt_buffer *out);

/* Appends the next piece of the response, with stand-ins in place of real credentials. */
void bt_swap_back(bt_swap *swap, bt_span piece, bool last, bt_buffer *out);
void bt_swap_free(bt_swap *swap);
#endif
