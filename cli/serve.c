/* `bactrian serve`. */
#include "cli/commands.h"
#include "cli/memory.h"
#include "server/server.h"

bt_status cli_serve(const cli_options *options, int *code) {
  BT_AUTO(cli_close) bt_engine *engine = NULL;
  BT_TRY(cli_open(options, CLI_TRUSTED_CONFIG, &engine));
  cli_set_memory_for_serving();
  *code = server_main(engine, cli_value(options, "listen"));
  return BT_OK;
}
