/* The tags round a model's thoughts, where a server leaves those in the reply's text.
 *
 * Thoughts hold drafts, which must never be taken for the reply. The opening tag may be missing, because some
 * chat templates write it into the prompt. */
#ifndef BT_MODEL_THINKING_H
#define BT_MODEL_THINKING_H

#include "base/buffer.h"

typedef struct {
  const char *start, *end; /* NULL if there is none */
  bool closes;
} bt_thinking_tag;

/* The first tag that lies between `from` and `to`. */
bt_thinking_tag bt_thinking_tag_find(const char *from, const char *to);
#endif
