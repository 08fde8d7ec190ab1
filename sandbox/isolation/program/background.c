/* The outputs of commands that have ended, which a background job still holds. To close one would kill the
 * job at its next line, and to leave it unread would stop the job, so what comes is read and dropped. */
#include "sandbox/isolation/program/parts.h"

#include <sys/epoll.h>

static int outputs = -1;

void background_adopt(int output) {
  if (output < 0) return;
  if (outputs < 0) outputs = epoll_create1(EPOLL_CLOEXEC);
  if (epoll_ctl(outputs, EPOLL_CTL_ADD, output, &(struct epoll_event){EPOLLIN, {.fd = output}}) != 0)
    close(output);
}

int background_descriptor(void) { return outputs; }

void background_drain(void) {
  struct epoll_event ready;
  char bytes[65536];
  if (epoll_wait(outputs, &ready, 1, 0) != 1 || read(ready.data.fd, bytes, sizeof bytes) != 0) return;
  epoll_ctl(outputs, EPOLL_CTL_DEL, ready.data.fd, NULL);
  close(ready.data.fd);
}
