/* Many streams over one pair of descriptors, for the driver and the relay (guest.h).
 *
 * Invariant: whatever the peer sends, memory stays bounded and one slow stream stalls no other. Each stream
 * has a window, and a peer that overruns it, or sends an oversized frame, breaks the link. */
#ifndef BT_SANDBOX_ISOLATION_LINK_H
#define BT_SANDBOX_ISOLATION_LINK_H

#include "base/buffer.h"
#include <poll.h>
#include <stdint.h>

#define BT_LINK_MAX_DATA 65536
#define BT_LINK_CHANNELS (3 + 256) /* the standard streams, and connections */
#define BT_LINK_MAX_WATCHED 80

typedef enum {
  /* The link's own. `number` is a channel. */
  BT_FRAME_DATA,
  BT_FRAME_END,
  BT_FRAME_CREDIT, /* a quarter of the window is free again */
  BT_FRAME_STOP,   /* nobody reads this channel any more */
  /* Its owner's. */
  BT_FRAME_HELLO,   /* outwards: a microVM has booted */
  BT_FRAME_CONNECT, /* outwards: `number` is a new channel, and the payload a port */
  BT_FRAME_EXIT,    /* outwards: `number` is a wait status */
  BT_FRAME_START,   /* inwards: the command */
  BT_FRAME_SIGNAL,  /* inwards: `number` */
  BT_FRAME_RESIZE,  /* inwards: a struct winsize */
} bt_frame_type;

typedef struct {
  uint32_t type, number, length;
} bt_link_frame;

typedef struct {
  uint32_t number;
  bool open, ending;
  bool shared;      /* others use its descriptors too, so they must stay blocking */
  int source, sink; /* -1 when closed */
  size_t credit, delivered;
  bt_buffer pending;
} bt_link_channel;

/* Fill in the first four, and zero the rest. The descriptors must not block. */
typedef struct {
  int input, output;
  size_t max_payload;
  void (*on_frame)(bt_link_frame frame, bt_span payload);
  bool broken;
  bt_buffer received, outgoing;
  bt_link_channel channels[BT_LINK_CHANNELS];
} bt_link;

void bt_link_send(bt_link *link, bt_frame_type type, uint32_t number, bt_span payload);
/* What is read from `source` goes to the peer, and what the peer sends goes to `sink`. Either may be -1. It
 * takes both, and closes them if it fails because that number or every channel is in use. */
bool bt_link_attach(bt_link *link, uint32_t number, int source, int sink, bool shared);
bt_link_channel *bt_link_find(bt_link *link, uint32_t number); /* NULL once it has ended both ways */

/* Acts on bytes from the peer. */
void bt_link_take(bt_link *link, bt_span bytes);
/* Waits once, for the link, its channels or `watched`, and moves what it can. */
void bt_link_turn(bt_link *link, struct pollfd *watched, size_t count);
void bt_link_free(bt_link *link);
#endif
