#include "sandbox/program/commit_set.h"

static commit_id id_of(bt_span commit) {
  commit_id id = {""};
  memcpy(id.digits, commit.bytes, commit.length < BT_SHA256_DIGITS ? commit.length : BT_SHA256_DIGITS);
  return id;
}

static int compare_ids(const void *left, const void *right) { return memcmp(left, right, sizeof(commit_id)); }

static void sort(commit_set *self) {
  if (self->is_sorted || self->count == 0) return;
  qsort(self->ids, self->count, sizeof *self->ids, compare_ids);
  size_t distinct = 1;
  for (size_t i = 1; i < self->count; i++)
    if (compare_ids(&self->ids[i], &self->ids[distinct - 1]) != 0) self->ids[distinct++] = self->ids[i];
  self->count = distinct;
  self->is_sorted = true;
}

void commit_set_add(commit_set *self, bt_span commit) {
  if (self->count == self->capacity) {
    self->capacity = 2 * self->capacity + 16;
    commit_id *ids = reallocarray(self->ids, self->capacity, sizeof *ids);
    if (!ids) give_up("cannot allocate memory");
    self->ids = ids;
  }
  self->ids[self->count++] = id_of(commit);
  self->is_sorted = false;
}

void commit_set_add_all(commit_set *self, const commit_set *more) {
  for (size_t i = 0; i < more->count; i++) commit_set_add(self, bt_span_of(more->ids[i].digits));
}

bool commit_set_has(commit_set *self, bt_span commit) {
  commit_id wanted = id_of(commit);
  sort(self);
  return self->count && bsearch(&wanted, self->ids, self->count, sizeof wanted, compare_ids);
}

void commit_set_write(commit_set *self, bt_buffer *out) {
  sort(self);
  for (size_t i = 0; i < self->count; i++) bt_buffer_format(out, "%s\n", self->ids[i].digits);
}

void commit_set_read(commit_set *self, const char *lines) {
  for (const char *end; (end = strchr(lines, '\n')); lines = end + 1)
    commit_set_add(self, (bt_span){lines, (size_t)(end - lines)});
}

void commit_set_free(commit_set *self) {
  free(self->ids);
  *self = (commit_set){0};
}
