/* The routes, which server/openapi.json describes. A handler replies, or fails and has its error replied. */
#ifndef SERVER_ROUTES_H
#define SERVER_ROUTES_H

#include "server/activity.h"
#include "server/http.h"

#define ROUTE_MAX_ID 128
#define EXCHANGE_AWAIT_SECONDS 600 /* for a run that another request or replica is driving */

typedef struct {
  service *server;
  http_request *request;
  caller who;                /* empty on a route that needs no token */
  char id[ROUTE_MAX_ID + 1]; /* what the route's {id} matched */
} exchange;

/* For http_options, with the service as context. */
void routes_admit(void *context, http_request *request);
void routes_handle(void *context, http_request *request);

typedef bt_status route_handler(exchange *call);
route_handler route_start_run, route_list_runs, route_get_run, route_run_details, route_run_graph,
    route_run_timeline, route_run_events, route_cancel_run, route_resume_run, route_approve, route_reject,
    route_chat, route_responses, route_messages, route_models, route_create_sandbox, route_act_in_sandbox,
    route_destroy_sandbox, route_page, route_openapi;
route_handler route_claim_call, route_give_outcome;
route_handler route_guard_chat, route_guard_responses, route_guard_messages, route_guard_count_tokens,
    route_guard_models;

/* What handlers share. Those that refuse a request reply at once, and fail so that the handler stops. */

/* A body that is any JSON. */
BT_MUST_CHECK bt_status exchange_parse(exchange *call, bt_span body, json_t **out);
/* The body as an object; an empty body is an empty one. `keys` may be NULL to allow any. */
BT_MUST_CHECK bt_status exchange_body(exchange *call, const bt_key *keys, json_t **out);
/* The user that the call acts for: the token's, else `named`, which may be NULL. */
BT_MUST_CHECK bt_status exchange_user(exchange *call, const char *named, const char **out);
/* The report of a run, which is missing unless the caller may see it. */
BT_MUST_CHECK bt_status exchange_report(exchange *call, const char *run, json_t **out);
/* The same without its calls and result, which is enough to reopen the run. */
BT_MUST_CHECK bt_status exchange_heading(exchange *call, const char *run, json_t **out);
/* A parameter that is a whole number, or `*value` as it was. */
BT_MUST_CHECK bt_status exchange_number(const char *name, const char *text, long long least, long long most,
                                        long long *value);
/* A query parameter that is true or false, and false when absent. */
BT_MUST_CHECK bt_status exchange_flag(exchange *call, const char *name, bool *out);
/* Takes a place among the runs under way, or refuses. */
BT_MUST_CHECK bt_status exchange_admit(exchange *call, const char *user, activity **out);
/* Stores `job` as a new run of the caller's, adding its user, tools, tag and idempotency key. */
BT_MUST_CHECK bt_status exchange_begin(exchange *call, json_t *job, activity **out);
/* Reopens the run that has this report. */
BT_MUST_CHECK bt_status exchange_reopen(exchange *call, const json_t *report, run_opener opener,
                                        json_t *arguments, activity **out);
/* Drives the run and frees the activity. If the run is in another's hands, waits for it to stop there. */
BT_MUST_CHECK bt_status exchange_finish(exchange *call, activity **place, json_t **report);
/* Takes the activity, and replies with the run's events and then its report. A stream that ends without a
 * report was too slow, or lost its journal: the run is then to be fetched. */
BT_MUST_CHECK bt_status exchange_stream(exchange *call, activity **place);
/* Appends one server-sent event. */
void events_write(bt_buffer *out, const char *kind, const json_t *data);
/* Reads *report again while `unsettled`, for at most that long, and not at all if too many requests are
 * watching. */
BT_MUST_CHECK bt_status exchange_await(exchange *call, bool (*unsettled)(const json_t *report),
                                       long long seconds, json_t **report);
#endif
