/* `bactrian serve`. */
#include "cli/commands.h"
#include "server/server.h"
#include <malloc.h>

#define KEPT_FREE_BYTES (4 << 20) /* in each of the allocator's arenas */
#define MAPPED_BYTES (2 << 20)    /* a block of this size goes back to the kernel as soon as it is freed */

/* By default the C library hands a long request's memory back to the kernel, and the next request then spends
 * a millisecond on page faults. */
static void keep_memory_between_requests(void) {
  mallopt(M_TRIM_THRESHOLD, KEPT_FREE_BYTES);
  mallopt(M_MMAP_THRESHOLD, MAPPED_BYTES);
}

bt_status cli_serve(const cli_options *options, int *code) {
  BT_AUTO(cli_close) bt_engine *engine = NULL;
  BT_TRY(cli_open(options, CLI_TRUSTED_CONFIG, &engine));
  keep_memory_between_requests();
  *code = server_main(engine, cli_value(options, "listen"));
  return BT_OK;
}
