/* The connections to one server: a seat for each user, and a queue once the seats are taken.
 *
 * Invariant: two users never share a connection, because a server may remember what it was told. */
#ifndef BT_TOOLS_MCP_SEATS_H
#define BT_TOOLS_MCP_SEATS_H

#include "tools/mcp/client.h"
#include <pthread.h>

#define BT_MCP_MAX_SEATS 64 /* each may be a process */

typedef struct bt_mcp_seat {
  pthread_mutex_t opening; /* guards the next three */
  bt_mcp_client client;
  json_t *tools;
  int64_t listed_ms;

  /* These belong to seats.c. */
  char *identity;
  unsigned holders;
  int64_t used_ms;
  bool retired; /* out of the list; its last holder frees it */
  struct bt_mcp_seat *next;
} bt_mcp_seat;

typedef struct {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  bt_mcp_seat *taken;
  struct bt_mcp_turn *queue; /* those who need a new seat, in order of arrival */
} bt_mcp_seats;

void bt_mcp_seats_start(bt_mcp_seats *seats);
void bt_mcp_seats_clear(bt_mcp_seats *seats); /* No seat may be held. */

/* The seat of `identity`, which any number of threads may hold at once. A newcomer takes the seat that has
 * been idle longest, and waits until `deadline` for one to be idle. */
BT_MUST_CHECK bt_status bt_mcp_seat_hold(bt_mcp_seats *seats, const char *identity, bt_deadline deadline,
                                         bt_mcp_seat **out);
/* With `ended`, later callers get a new seat. */
void bt_mcp_seat_release(bt_mcp_seats *seats, bt_mcp_seat *seat, bool ended);
#endif
