/* The providers to which the guard passes requests on. Their keys are held here, and go only into a header.
 */
#ifndef SERVER_GUARD_UPSTREAM_H
#define SERVER_GUARD_UPSTREAM_H

#include "base/http.h"
#include "server/http.h"

typedef enum { UPSTREAM_OPENAI, UPSTREAM_ANTHROPIC, UPSTREAM_COUNT } upstream_kind;

typedef struct {
  upstream_kind kind;
  const char *url; /* NULL where the configuration has none of this kind */
  const char *key; /* or NULL */
  const json_t *headers;
  bool takes_unseen_history; /* a request may continue something that the provider keeps and the guard never
                                saw */
} upstream;

typedef struct {
  json_t *settings; /* what the rest borrows from */
  upstream of[UPSTREAM_COUNT];
  bt_http *http;
} upstreams;

/* `settings` is the configuration's serve.upstream, or NULL. Clear `out` either way. */
BT_MUST_CHECK bt_status upstreams_read(const json_t *settings, upstreams *out);
void upstreams_clear(upstreams *all);
/* Fails, saying what to add to the configuration, if there is none. */
BT_MUST_CHECK bt_status upstreams_find(const upstreams *all, upstream_kind kind, const upstream **out);

/* The URL and the headers with which `request` goes to `path`, such as "/messages". */
BT_MUST_CHECK bt_status upstream_address(const upstream *to, const http_request *request, const char *path,
                                         char **url, json_t **headers);
/* Gives the client those of the provider's headers that SDKs act on. */
void upstream_pass_headers(const json_t *headers, http_request *request);
/* Gives the client the provider's whole answer, with our key struck out if that is an error. */
void upstream_pass_response(const upstream *from, bt_http_response *response, http_request *request);
#endif
