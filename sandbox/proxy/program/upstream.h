/* The way out, through libcurl.
 *
 * Invariant: every socket is opened by one callback, which judges the very address that is about to be
 * dialled. A name that resolves differently the second time gains nothing. Behind a parent proxy that cannot
 * hold, since the parent does the dialling: the addresses that the name has here are judged instead. */
#ifndef BT_SANDBOX_PROXY_PROGRAM_UPSTREAM_H
#define BT_SANDBOX_PROXY_PROGRAM_UPSTREAM_H

#include "sandbox/proxy/program/client.h"
#include <curl/curl.h>

/* Start from {0}. */
typedef struct {
  CURL *curl;
  const json_t *network;
  const bt_host *host;
  const char *parent; /* the URL of the proxy that it goes through, or NULL */
  bt_status refusal;  /* why the first address that was refused was */
  bool dialled;
  char error[CURL_ERROR_SIZE];
} upstream;

typedef enum { UPSTREAM_PLAIN, UPSTREAM_SECURE, UPSTREAM_TUNNEL } upstream_use;

BT_MUST_CHECK bt_status upstream_prepare(upstream *way, const proxy_rules *rules, const bt_host *host,
                                         upstream_use use);
/* For a server of the sandbox's own, which no rule concerns. libcurl takes *socket, which is connected. */
BT_MUST_CHECK bt_status upstream_prepare_own(upstream *way, const proxy_rules *rules,
                                             const bt_proxy_request *request, int *socket);
BT_MUST_CHECK bt_status upstream_perform(upstream *way);
void upstream_free(upstream *way);

/* A tunnel: the first connects, and the second copies bytes both ways until both ends have finished. */
BT_MUST_CHECK bt_status upstream_connect(upstream *way, const proxy_rules *rules, const bt_host *host);
void upstream_relay(const upstream *way, int inside);
void relay_between(int inside, int outside);

/* forward.c: judges one request, sends it on, and passes back the response. After a failure the caller may
 * still answer, unless *answered is set. */
BT_MUST_CHECK bt_status forward(const client *from, bt_proxy_request *request, bool *answered);
/* A socket that is connected to `host`, if that is a server inside the sandbox; or -1. */
int dial_own_server(const bt_host *host);
#endif
