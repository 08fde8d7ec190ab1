/* How the library and the proxy's program talk.
 *
 * The program reads { "network", "parent", "secrets", "plaintext", "trust" } on its standard input. "trust"
 * is the PEM of the authorities that it accepts from servers. On the control socket it then sends one packet,
 * BT_PROXY_READY followed by its own authority's PEM if it must read inside TLS, and after that a packet for
 * each note. It receives sockets there, each with a bt_message that says what it is for, and ends when the
 * control socket closes. */
#ifndef BT_SANDBOX_PROXY_CONTROL_H
#define BT_SANDBOX_PROXY_CONTROL_H

#define BT_PROXY_CONTROL_FD 3
#define BT_PROXY_READY "ready\n"
#define BT_PROXY_MAX_PACKET 2048
#endif
