/* The hashes that the audit checks. Each is SHA-256 over its fields, every one followed by a line feed. */
#ifndef BT_RUNTIME_JOURNAL_CHAIN_H
#define BT_RUNTIME_JOURNAL_CHAIN_H

#include "base/system.h"

typedef struct {
  char text[BT_DIGEST_SIZE];
} bt_hash;

/* False for text that has not the length of a hash. */
bool bt_hash_read(bt_span text, bt_hash *out);
bt_hash bt_hash_fields(const bt_span *fields, size_t count);

/* What a run's first record is chained to. `key` is "" for a run without one. */
bt_hash bt_hash_origin(const char *run, const char *user, const char *key, int64_t created);
bt_hash bt_hash_event(const bt_hash *previous, int64_t number, const char *kind, int64_t time, bt_span body);
/* Covers a run's latest report. A run that went on after a stop was waiting. */
bt_hash bt_hash_seal(const char *run, const char *status, bt_span report);
bt_hash bt_hash_pruned(int64_t serial, int64_t runs, int64_t time);
#endif
