/* A set of commits, by their hashes. */
#ifndef BT_SANDBOX_PROGRAM_COMMIT_SET_H
#define BT_SANDBOX_PROGRAM_COMMIT_SET_H

#include "sandbox/program/launcher.h"
#include "sandbox/references.h"

typedef struct {
  char digits[BT_SHA256_DIGITS + 1];
} commit_id;

/* Start from {0}. */
typedef struct {
  commit_id *ids;
  size_t count, capacity;
  bool is_sorted;
} commit_set;

void commit_set_add(commit_set *self, bt_span commit);
void commit_set_add_all(commit_set *self, const commit_set *more);
bool commit_set_has(commit_set *self, bt_span commit);
void commit_set_write(commit_set *self, bt_buffer *out); /* one to a line */
void commit_set_read(commit_set *self, const char *lines);
void commit_set_free(commit_set *self);
#endif
