/* Which parts of a conversation its session has been shown, so that a long history is not read again for each
 * request. It is stored in the same write as what those parts did to the session. */
#ifndef SERVER_GUARD_BOOKMARK_H
#define SERVER_GUARD_BOOKMARK_H

#include "base/json.h"

#define BOOKMARK_KEY_BYTES 16

typedef struct {
  unsigned char
      key[BOOKMARK_KEY_BYTES]; /* secret, so that nobody can write a part that passes for an earlier one */
  bt_span marks;               /* those that were stored */
  size_t next;                 /* where the next part is likely to be among them */
  bt_buffer text;              /* all of it, with those added since */
  bool changed;
} bookmark;
void bookmark_clear(bookmark *place);

/* Borrows `stored`, which may be NULL. */
BT_MUST_CHECK bt_status bookmark_open(const char *stored, bookmark *out);
/* Marks the part, and says whether it was not marked before. */
bool bookmark_add(bookmark *place, bt_span part);
/* The text to store, or NULL if it has not changed. Past a limit the oldest marks go. */
BT_MUST_CHECK bt_status bookmark_text(bookmark *place, const char **out);
#endif
