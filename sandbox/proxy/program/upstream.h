/* The way out, through libcurl.
 *
 * Invariant: every socket is opened by one callback, which judges the very address that is about to be
 * dialled. A name that resolves differently the second time gains nothing. */
#ifndef BT_SANDBOX_PROXY_PROGRAM_UPSTREAM_H
#define BT_SANDBOX_PROXY_PROGRAM_UPSTREAM_H

#include "sandbox/proxy/program/client.h"
#include <curl/curl.h>

/* Start from {0}. */
typedef struct {
  CURL *curl;
  const json_t *network;
  const bt_host *host;
  bt_status refusal; /* why the first address that was refused was */
  bool dialled;
  char error[CURL_ERROR_SIZE];
} upstream;

BT_MUST_CHECK bt_status upstream_prepare(upstream *way, const proxy_rules *rules, const bt_host *host,
                                         bool secure);
BT_MUST_CHECK bt_status upstream_perform(upstream *way);
void upstream_free(upstream *way);

/* A tunnel: the first connects, and the second copies bytes both ways until both ends have finished. */
BT_MUST_CHECK bt_status upstream_connect(upstream *way, const proxy_rules *rules, const bt_host *host);
void upstream_relay(const upstream *way, int inside);

/* forward.c: judges one request, sends it on, and passes back the response. After a failure the caller may
 * still answer, unless *answered is set. */
BT_MUST_CHECK bt_status forward(const client *from, const bt_request *request, bool *answered);
#endif
