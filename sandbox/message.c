#include "sandbox/message.h"
#include <sys/socket.h>

#define HEADER_SIZE offsetof(bt_message, text)

typedef union {
  struct cmsghdr header;
  char space[CMSG_SPACE(sizeof(int))];
} attachment;

bool bt_message_send(int socket, const bt_message *message, int descriptor) {
  struct iovec part = {(void *)message, HEADER_SIZE + message->length};
  struct msghdr packet = {.msg_iov = &part, .msg_iovlen = 1};
  attachment attached;
  if (descriptor >= 0) {
    memset(&attached, 0, sizeof attached);
    attached.header.cmsg_len = CMSG_LEN(sizeof descriptor);
    attached.header.cmsg_level = SOL_SOCKET;
    attached.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&attached.header), &descriptor, sizeof descriptor);
    packet.msg_control = &attached;
    packet.msg_controllen = sizeof attached;
  }
  return TEMP_FAILURE_RETRY(sendmsg(socket, &packet, MSG_NOSIGNAL)) >= 0;
}

bool bt_message_tell(int socket, bt_message_kind kind, int number, int descriptor) {
  bt_message message;
  memset(&message, 0, HEADER_SIZE);
  message.kind = kind;
  message.number = number;
  return bt_message_send(socket, &message, descriptor);
}

bool bt_message_receive(int socket, bt_message *out, int *descriptor) {
  struct iovec part = {out, sizeof *out - 1};
  attachment attached;
  struct msghdr packet = {
      .msg_iov = &part, .msg_iovlen = 1, .msg_control = &attached, .msg_controllen = sizeof attached};
  if (descriptor) *descriptor = -1;
  ssize_t count;
  /* A peer that left with a message unread causes one ECONNRESET, ahead of what it sent before leaving. */
  do count = recvmsg(socket, &packet, MSG_CMSG_CLOEXEC);
  while (count < 0 && (errno == EINTR || errno == ECONNRESET));
  if (count < (ssize_t)HEADER_SIZE) return false;
  out->length = (size_t)count - HEADER_SIZE;
  out->text[out->length] = '\0';

  BT_AUTO_FD int received = -1;
  if (CMSG_FIRSTHDR(&packet) && attached.header.cmsg_type == SCM_RIGHTS)
    memcpy(&received, CMSG_DATA(&attached.header), sizeof received);
  if (descriptor) *descriptor = bt_steal_fd(&received);
  return true;
}

bool bt_message_say(int socket, bt_message_kind kind, int number, const char *text, int descriptor) {
  bt_message message = {.kind = kind, .number = number, .length = strlen(text)};
  if (message.length >= sizeof message.text) return false;
  memcpy(message.text, text, message.length);
  return bt_message_send(socket, &message, descriptor);
}
