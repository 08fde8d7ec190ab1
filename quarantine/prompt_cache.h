/* Keeps a local planner's work on its system prompt in files, so that a later process need not read it again.
 *
 * Invariant: a file is written just after the server has read the system prompt alone, so it holds nothing of
 * any request. Its name is a digest of those tokens, the model and the server, so it is never used for
 * others. */
#ifndef BT_QUARANTINE_PROMPT_CACHE_H
#define BT_QUARANTINE_PROMPT_CACHE_H

#include "quarantine/server.h"

typedef struct {
  char digest[BT_DIGEST_SIZE];
} bt_prompt_key;

typedef struct {
  bt_llama_server *server; /* started with `folder` */
  const bt_llama_settings *settings;
  const char *folder;
  bt_deadline deadline;
} bt_prompt_cache;

/* Has the server hold the first `length` of `tokens`, unless *held says that it does. *read_now is how many
 * it had to read for that. A file that cannot be written or used only costs time. */
BT_MUST_CHECK bt_status bt_prompt_cache_load(const bt_prompt_cache *cache, const json_t *tokens,
                                             size_t length, bt_prompt_key *held, size_t *read_now);
#endif
