/* Notices from its count of tokens that a server has cut a prompt short and not said so. */
#ifndef BT_MODEL_TOKENS_H
#define BT_MODEL_TOKENS_H

#include "base/buffer.h"

/* A number of tokens that `text` has at least, under any tokenizer in use. */
int64_t bt_least_tokens(bt_span text);

typedef enum {
  BT_PROMPT_WHOLE,
  BT_PROMPT_SUSPECT, /* the count is the size of a usual context: it was cut if a longer prompt counts the
                        same */
  BT_PROMPT_CUT,
} bt_prompt_state;

bt_prompt_state bt_judge_token_count(int64_t counted, int64_t least);
#endif
