/* How the C library's allocator is set for each kind of command. The library itself leaves that to its host.
 */
#ifndef BT_CLI_MEMORY_H
#define BT_CLI_MEMORY_H

void cli_set_memory_for_one_run(void);
void cli_set_memory_for_serving(void);
#endif
