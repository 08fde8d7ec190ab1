/* A client's request to a guard route: which session it belongs to, and what it shows the agent. */
#ifndef SERVER_GUARD_REQUEST_H
#define SERVER_GUARD_REQUEST_H

#include "server/guard/wire.h"
#include "server/routes.h"

/* Storing what the request shows the agent, while the provider is at work on it. */
typedef struct {
  service *server;
  json_t *arguments;
  pthread_t thread;
  bool is_under_way;
  bt_status failure;
} guard_showing;

typedef struct {
  const guard_wire *wire;
  const upstream *to;
  bt_buffer text; /* as it came. It goes to the provider so, unless there is an `altered` */
  json_t *altered;
  json_t *fields; /* all but its history, system text and tools */
  bt_span history, system, tools;
  json_t *session; /* {"token", "user", "session"} */
  guard_showing showing;
} guard_request;
void guard_request_clear(guard_request *request);

/* `request` has its wire and its upstream. Reads the rest, and finds the user. */
BT_MUST_CHECK bt_status guard_request_read(exchange *call, guard_request *request);
/* Finds the session, and starts to store there all that the request shows the agent. The request may then be
 * sent, but none of the reply may be used until guard_request_await_showing has succeeded. */
BT_MUST_CHECK bt_status guard_request_show(exchange *call, guard_request *request);
BT_MUST_CHECK bt_status guard_request_await_showing(guard_request *request);
/* The whole request, to be changed. Borrowed. */
BT_MUST_CHECK bt_status guard_request_alter(guard_request *request, json_t **out);
/* Of the tools that the client runs. */
BT_MUST_CHECK bt_status guard_request_definitions(const guard_request *request, json_t **out);
/* One of the guard's operations, in the request's session. Takes `arguments`. */
BT_MUST_CHECK bt_status guard_request_ask(service *server, const guard_request *request,
                                          const char *operation, json_t *arguments, json_t **out);
#endif
