#include "tools/mcp/seats.h"

typedef struct bt_mcp_turn {
  struct bt_mcp_turn *next;
} turn;

static void free_seat(bt_mcp_seat *seat) {
  if (!seat) return;
  bt_mcp_client_close(&seat->client);
  json_decref(seat->tools);
  pthread_mutex_destroy(&seat->opening);
  free(seat->identity);
  free(seat);
}

/* ---- With the lock held ---- */

static void retire(bt_mcp_seats *seats, bt_mcp_seat *seat) {
  if (seat->retired) return;
  bt_mcp_seat **slot = &seats->taken;
  while (*slot != seat) slot = &(*slot)->next;
  *slot = seat->next;
  seat->retired = true;
}

static bt_mcp_seat *find(const bt_mcp_seats *seats, const char *identity) {
  bt_mcp_seat *seat = seats->taken;
  while (seat && strcmp(seat->identity, identity) != 0) seat = seat->next;
  return seat;
}

/* False if every seat is in use. *evicted is for the caller to free once it has unlocked. */
static bool make_room(bt_mcp_seats *seats, bt_mcp_seat **evicted) {
  bt_mcp_seat *idlest = NULL;
  size_t count = 0;
  for (bt_mcp_seat *each = seats->taken; each; each = each->next, count++)
    if (each->holders == 0 && (!idlest || each->used_ms < idlest->used_ms)) idlest = each;
  if (count < BT_MCP_MAX_SEATS) return true;
  if (idlest) retire(seats, idlest);
  *evicted = idlest;
  return idlest != NULL;
}

static bt_status add(bt_mcp_seats *seats, const char *identity, bt_mcp_seat **out) {
  BT_AUTO_FREE bt_mcp_seat *added = calloc(1, sizeof *added);
  if (!added) return bt_out_of_memory();
  BT_TRY(bt_format(&added->identity, "%s", identity));
  pthread_mutex_init(&added->opening, NULL);
  added->next = seats->taken;
  *out = seats->taken = bt_steal(&added);
  return BT_OK;
}

static bt_status await_seat(bt_mcp_seats *seats, const turn *own, const char *identity, bt_deadline deadline,
                            bt_mcp_seat **evicted, bt_mcp_seat **out) {
  while (!(*out = find(seats, identity))) {
    if (seats->queue == own && make_room(seats, evicted)) return add(seats, identity, out);
    BT_TRY(bt_deadline_check(deadline));
    bt_mcp_await(&seats->changed, &seats->lock);
  }
  return BT_OK;
}

static turn **place_of(bt_mcp_seats *seats, const turn *wanted) {
  turn **slot = &seats->queue;
  while (*slot != wanted) slot = &(*slot)->next;
  return slot;
}

/* ---- The interface ---- */

bt_status bt_mcp_seat_hold(bt_mcp_seats *seats, const char *identity, bt_deadline deadline,
                           bt_mcp_seat **out) {
  bt_mcp_seat *evicted = NULL;
  turn own = {NULL};
  pthread_mutex_lock(&seats->lock);
  *place_of(seats, NULL) = &own;
  bt_status status = await_seat(seats, &own, identity, deadline, &evicted, out);
  *place_of(seats, &own) = own.next;
  if (!bt_failed(status)) (*out)->holders++;
  if (own.next) pthread_cond_broadcast(&seats->changed);
  pthread_mutex_unlock(&seats->lock);
  free_seat(evicted);
  return status;
}

void bt_mcp_seat_release(bt_mcp_seats *seats, bt_mcp_seat *seat, bool ended) {
  pthread_mutex_lock(&seats->lock);
  if (ended) retire(seats, seat);
  seat->used_ms = bt_monotonic_ms();
  bool last = --seat->holders == 0 && seat->retired;
  pthread_cond_broadcast(&seats->changed);
  pthread_mutex_unlock(&seats->lock);
  if (last) free_seat(seat);
}

void bt_mcp_seats_start(bt_mcp_seats *seats) {
  *seats = (bt_mcp_seats){0};
  pthread_mutex_init(&seats->lock, NULL);
  pthread_cond_init(&seats->changed, NULL);
}

void bt_mcp_seats_clear(bt_mcp_seats *seats) {
  while (seats->taken) {
    bt_mcp_seat *first = seats->taken;
    retire(seats, first);
    free_seat(first);
  }
  pthread_cond_destroy(&seats->changed);
  pthread_mutex_destroy(&seats->lock);
}
