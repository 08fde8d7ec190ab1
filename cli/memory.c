#include "cli/memory.h"
#include <malloc.h>

#define RESERVED_BYTES (16 << 20) /* of addresses, which cost nothing until they are used */
#define KEPT_FREE_BYTES (4 << 20) /* in each of the allocator's arenas */
#define MAPPED_BYTES (2 << 20)    /* a block of this size goes back to the kernel as soon as it is freed */

/* By default a thread's heap grows by a page at a time, and each time holds up the other threads. And small
 * blocks are set aside when they are freed, only to be gone over again. Both slow a run with a large result.
 */
void cli_set_memory_for_one_run(void) {
  mallopt(M_TOP_PAD, RESERVED_BYTES);
  mallopt(M_MXFAST, 0);
}

/* By default a long request's memory goes back to the kernel, and the next request then spends a millisecond
 * on page faults. */
void cli_set_memory_for_serving(void) {
  mallopt(M_TRIM_THRESHOLD, KEPT_FREE_BYTES);
  mallopt(M_MMAP_THRESHOLD, MAPPED_BYTES);
}
