#include "sandbox/isolation/link.h"

#include <limits.h>
#include <sys/socket.h>

#define WINDOW ((size_t)4 * BT_LINK_MAX_DATA)
#define CREDIT (WINDOW / 4)
/* Past the first, sources wait. The second is reached only if the peer asks for answers and never reads them.
 */
#define BACKLOG ((size_t)1 << 20)
#define MAX_OUTGOING ((size_t)32 << 20)
#define NO_PAYLOAD ((bt_span){"", 0})

void bt_link_send(bt_link *link, bt_frame_type type, uint32_t number, bt_span payload) {
  link->outgoing.ceiling = MAX_OUTGOING;
  bt_buffer_add(&link->outgoing, &(bt_link_frame){type, number, (uint32_t)payload.length},
                sizeof(bt_link_frame));
  bt_buffer_add(&link->outgoing, payload.bytes, payload.length);
  if (link->outgoing.state) link->broken = true;
}

bt_link_channel *bt_link_find(bt_link *link, uint32_t number) {
  for (size_t i = 0; i < BT_LINK_CHANNELS; i++)
    if (link->channels[i].open && link->channels[i].number == number) return &link->channels[i];
  return NULL;
}

bool bt_link_attach(bt_link *link, uint32_t number, int source, int sink, bool shared) {
  bool is_taken = bt_link_find(link, number) != NULL;
  for (size_t i = 0; !is_taken && i < BT_LINK_CHANNELS; i++) {
    if (link->channels[i].open) continue;
    link->channels[i] = (bt_link_channel){
        .number = number, .open = true, .shared = shared, .source = source, .sink = sink, .credit = WINDOW};
    return true;
  }
  bt_close(&source);
  bt_close(&sink);
  return false;
}

static void close_source(bt_link *link, bt_link_channel *channel) {
  if (channel->source >= 0) bt_link_send(link, BT_FRAME_END, channel->number, NO_PAYLOAD);
  bt_close(&channel->source);
  channel->open = channel->sink >= 0;
}

static void close_sink(bt_link_channel *channel) {
  if (channel->sink >= 0 && !channel->shared) shutdown(channel->sink, SHUT_WR);
  bt_close(&channel->sink);
  bt_buffer_free(&channel->pending);
  channel->open = channel->source >= 0;
}

/* A blocking descriptor that poll() finds writable takes PIPE_BUF bytes without waiting. */
static ssize_t write_some(const bt_link_channel *channel, const char *bytes, size_t length) {
  if (!channel->shared) return write(channel->sink, bytes, length);
  if (poll(&(struct pollfd){channel->sink, POLLOUT, 0}, 1, 0) == 1)
    return write(channel->sink, bytes, length < PIPE_BUF ? length : PIPE_BUF);
  errno = EAGAIN;
  return -1;
}

static void deliver(bt_link *link, bt_link_channel *channel) {
  size_t done = 0;
  ssize_t count = 0;
  while (done < channel->pending.length &&
         (count = write_some(channel, channel->pending.bytes + done, channel->pending.length - done)) > 0)
    done += (size_t)count;
  bool failed = count < 0 && errno != EAGAIN && errno != EINTR;
  bt_buffer_drop_front(&channel->pending, done);
  for (channel->delivered += done; channel->delivered >= CREDIT; channel->delivered -= CREDIT)
    bt_link_send(link, BT_FRAME_CREDIT, channel->number, NO_PAYLOAD);
  if (failed) bt_link_send(link, BT_FRAME_STOP, channel->number, NO_PAYLOAD);
  if (failed || (channel->ending && channel->pending.length == 0)) close_sink(channel);
}

static void collect(bt_link *link, bt_link_channel *channel) {
  char bytes[BT_LINK_MAX_DATA];
  ssize_t count =
      read(channel->source, bytes, channel->credit < sizeof bytes ? channel->credit : sizeof bytes);
  if (count > 0) {
    channel->credit -= (size_t)count;
    bt_link_send(link, BT_FRAME_DATA, channel->number, (bt_span){bytes, (size_t)count});
  } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
    close_source(link, channel);
  }
}

static void act_on(bt_link *link, bt_link_frame frame, bt_span payload) {
  bool is_our_own = frame.type == BT_FRAME_DATA || frame.type == BT_FRAME_END ||
                    frame.type == BT_FRAME_CREDIT || frame.type == BT_FRAME_STOP;
  if (!is_our_own) {
    link->on_frame(frame, payload);
    return;
  }
  bt_link_channel *channel = bt_link_find(link, frame.number);
  if (!channel) return; /* it closed here while the frame was on its way */
  if (frame.type == BT_FRAME_CREDIT && channel->credit < WINDOW) channel->credit += CREDIT;
  if (frame.type == BT_FRAME_STOP) close_source(link, channel);
  if (frame.type == BT_FRAME_END) channel->ending = true;
  if (frame.type == BT_FRAME_DATA && channel->sink >= 0) {
    bt_buffer_add(&channel->pending, payload.bytes, payload.length);
    if (channel->pending.state || channel->pending.length > WINDOW) link->broken = true;
  }
}

void bt_link_take(bt_link *link, bt_span bytes) {
  bt_buffer_add(&link->received, bytes.bytes, bytes.length);
  if (link->received.state) link->broken = true;
  size_t done = 0;
  while (!link->broken && link->received.length - done >= sizeof(bt_link_frame)) {
    bt_link_frame frame;
    memcpy(&frame, link->received.bytes + done, sizeof frame);
    if (frame.length > link->max_payload) link->broken = true;
    if (link->broken || link->received.length - done - sizeof frame < frame.length) break;
    act_on(link, frame, (bt_span){link->received.bytes + done + sizeof frame, frame.length});
    done += sizeof frame + frame.length;
  }
  bt_buffer_drop_front(&link->received, done);
}

static void receive(bt_link *link) {
  char bytes[2 * BT_LINK_MAX_DATA];
  ssize_t count = read(link->input, bytes, sizeof bytes);
  if (count > 0)
    bt_link_take(link, (bt_span){bytes, (size_t)count});
  else if (count == 0 || (errno != EAGAIN && errno != EINTR))
    link->broken = true;
}

/* A peer that has gone is noticed on reading, after its last frames. */
static void transmit(bt_link *link) {
  if (link->outgoing.length == 0) return;
  ssize_t count = write(link->output, link->outgoing.bytes, link->outgoing.length);
  if (count < 0 && errno != EAGAIN && errno != EINTR) count = (ssize_t)link->outgoing.length;
  if (count > 0) bt_buffer_drop_front(&link->outgoing, (size_t)count);
}

void bt_link_turn(bt_link *link, struct pollfd *watched, size_t count) {
  struct pollfd waits[2 + BT_LINK_MAX_WATCHED + 2 * BT_LINK_CHANNELS];
  bt_link_channel *readers[BT_COUNT(waits)];
  size_t total = 0;
  for (; total < count; total++) waits[total] = (struct pollfd){watched[total].fd, watched[total].events, 0};
  waits[total++] = (struct pollfd){link->broken ? -1 : link->input, POLLIN, 0};
  size_t first_reader = total;
  for (bt_link_channel *channel = link->channels; channel < link->channels + BT_LINK_CHANNELS; channel++) {
    if (!channel->open || channel->source < 0 || !channel->credit || link->outgoing.length > BACKLOG)
      continue;
    readers[total] = channel;
    waits[total++] = (struct pollfd){channel->source, POLLIN, 0};
  }
  size_t last_reader = total;
  for (const bt_link_channel *channel = link->channels; channel < link->channels + BT_LINK_CHANNELS;
       channel++)
    if (channel->open && channel->pending.length) waits[total++] = (struct pollfd){channel->sink, POLLOUT, 0};
  if (link->outgoing.length) waits[total++] = (struct pollfd){link->output, POLLOUT, 0};
  if (poll(waits, total, -1) < 0 && errno != EINTR) link->broken = true;

  for (size_t i = 0; i < count; i++) watched[i].revents = waits[i].revents;
  for (size_t i = first_reader; i < last_reader; i++)
    if (waits[i].revents) collect(link, readers[i]);
  if (waits[count].revents) receive(link);
  for (bt_link_channel *channel = link->channels; channel < link->channels + BT_LINK_CHANNELS; channel++)
    if (channel->open && channel->sink >= 0) deliver(link, channel);
  transmit(link);
}

void bt_link_free(bt_link *link) {
  for (bt_link_channel *channel = link->channels; channel < link->channels + BT_LINK_CHANNELS; channel++) {
    if (!channel->open) continue;
    bt_close(&channel->source);
    close_sink(channel);
  }
  bt_buffer_free(&link->received);
  bt_buffer_free(&link->outgoing);
}
