/* Takes a request to the provider, and brings back as much of the reply as the gate allows.
 *
 * Invariant: the client is given a call only after the session has allowed that very call. */
#ifndef SERVER_GUARD_RELAY_H
#define SERVER_GUARD_RELAY_H

#include "base/http.h"
#include "server/guard/request.h"

typedef struct {
  service *server;
  activity *place;
  guard_request request;
  json_t *only; /* the patterns of the tools that the token may use, or NULL */
  char *url;
  json_t *headers;
  channel stream;
  guard_reply reply;

  /* For the client. The first is set before the stream begins, and the others count only if it never does. */
  json_t *first_headers;
  bt_http_response response; /* to pass on as it is, unless there is an `answer` */
  json_t *answer;
} relay;
void relay_free(relay *work); /* Accepts NULL. */

/* Once a stream has begun, a failure goes down it and is not returned. */
BT_MUST_CHECK bt_status relay_run(relay *work);
#endif
