#include "tools/mcp/link.h"

bt_status bt_mcp_delivery_confirm(bt_mcp_delivery *delivery) {
  if (!delivery) return BT_OK;
  bt_status status = delivery->services->confirm(delivery->services->run);
  delivery->unconfirmed = bt_failed(status);
  return status;
}

void bt_mcp_await(pthread_cond_t *condition, pthread_mutex_t *lock) {
  struct timespec until;
  clock_gettime(CLOCK_MONOTONIC, &until);
  until.tv_nsec += BT_DEADLINE_POLL_MS * 1000000L;
  until.tv_sec += until.tv_nsec / 1000000000L;
  until.tv_nsec %= 1000000000L;
  pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &until);
}
