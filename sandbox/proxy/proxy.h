/* The sandbox's only way to a network: a jailed HTTP and SOCKS5 proxy. docs/network.md describes it.
 *
 * The proxy is a program of its own (program/), so the host process parses nothing that a command sends and
 * loads no network library. It accepts on sockets that were made in the sandbox's network namespace. */
#ifndef BT_SANDBOX_PROXY_PROXY_H
#define BT_SANDBOX_PROXY_PROXY_H

#include "sandbox/message.h"
#include "sandbox/settings.h"

/* Its own port, and each allowed 127.0.0.1:PORT. Any more of those are reached through its own. */
#define BT_PROXY_MAX_PORTS 65

typedef struct bt_proxy bt_proxy;

/* Checks `network` and `credentials`, and adds to `warnings`. Fails with BT_CONFIG. */
BT_MUST_CHECK bt_status bt_proxy_check_settings(bt_sandbox *sandbox);
bool bt_proxy_wanted(const bt_sandbox *sandbox);    /* for a way out */
bool bt_proxy_publishes(const bt_sandbox *sandbox); /* for a way in */

/* Starts the proxy. Adds what the command needs to `environment` (a name to its value) and to `files` (a path
 * to the text shown there). */
BT_MUST_CHECK bt_status bt_proxy_new(const bt_sandbox *sandbox, json_t *environment, json_t *files,
                                     bt_proxy **out);
/* The ports of the sandbox's 127.0.0.1 that it should serve. */
size_t bt_proxy_ports(const bt_sandbox *sandbox, uint16_t out[BT_PROXY_MAX_PORTS]);
/* Hands over a copy of a socket from the launcher, which came with a message of that kind. */
BT_MUST_CHECK bt_status bt_proxy_serve(bt_proxy *proxy, bt_message_kind kind, int socket);
/* Appends a sentence for each connection that was blocked or failed since the last call. */
void bt_proxy_finish(bt_proxy *proxy, json_t *notes);
void bt_proxy_free(bt_proxy *proxy); /* Accepts NULL. */
#endif
