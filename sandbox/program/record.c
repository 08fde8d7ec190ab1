#include "sandbox/program/record.h"
#include <stdio.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>

/* Only notable names and moved folders take a slot. Past half of them, the record is incomplete. */
#define SLOTS (1 << 19)
#define REFUSALS 64

typedef enum { BY_PATH = 1, BY_FOLDER, MOVED } key_kind;

typedef struct {
  _Atomic uint64_t key; /* 0 if it is free. Two things with one key only blame the command for more */
  _Atomic int64_t at_ns;
} slot;

static struct {
  atomic_bool begun, doubted, has_news;
  atomic_size_t used, refusals_made, refusals_taken;
  uint64_t seed;
  refusal refusals[REFUSALS];
  slot slots[SLOTS];
} * record;

void record_make(void) {
  record =
      mmap(NULL, sizeof *record, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (record == MAP_FAILED || getrandom(&record->seed, sizeof record->seed, 0) < 0)
    give_up("cannot allocate memory");
}

void record_begin(void) { record->begun = true; }
void record_doubt(void) { record->doubted = true; }
bool record_is_complete(void) { return record->begun && !record->doubted; }

static uint64_t key_of(key_kind kind, uint64_t inode, const char *text) {
  return bt_hash_name(bt_hash_number(bt_hash_number(record->seed, kind), inode), text) | 1;
}

/* This key still holds when something outside renames a folder on the way. */
static uint64_t key_in_folder(int folder, const char *path) {
  struct stat facts;
  if (folder < 0 || fstat(folder, &facts) != 0) return key_of(BY_PATH, 0, path);
  return key_of(BY_FOLDER, facts.st_ino, bt_path_name(path));
}

/* The key's slot, or the free one that it would take. */
static slot *slot_of(uint64_t key) {
  size_t at = (key >> 1) % SLOTS;
  while (record->slots[at].key && record->slots[at].key != key) at = (at + 1) % SLOTS;
  return &record->slots[at];
}

static void add(uint64_t key) {
  record->has_news = true;
  if (record->used >= SLOTS / 2) {
    record_doubt();
    return;
  }
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  slot *place = slot_of(key);
  record->used += !place->key;
  place->at_ns = now.tv_sec * 1000000000LL + now.tv_nsec;
  place->key = key;
}

void record_change(int folder, const char *path) {
  add(key_of(BY_PATH, 0, path));
  add(key_in_folder(folder, path));
}

void record_move(const char *path) { add(key_of(MOVED, 0, path)); }

void record_socket(void) { add(key_of(BY_PATH, 0, "")); }

/* 0 where the file system does not say. No process can set it. */
static int64_t birth_ns(int folder, const char *path) {
  struct statx facts;
  if (folder < 0 || statx(folder, bt_path_name(path), AT_SYMLINK_NOFOLLOW, STATX_BTIME, &facts) != 0 ||
      !(facts.stx_mask & STATX_BTIME))
    return 0;
  return facts.stx_btime.tv_sec * 1000000000LL + facts.stx_btime.tv_nsec;
}

bool record_has(int folder, const char *path) {
  if (!record->used) return false;
  if (slot_of(key_of(BY_PATH, 0, path))->key || slot_of(key_in_folder(folder, path))->key) return true;
  char above[PATH_MAX];
  snprintf(above, sizeof above, "%s", path);
  for (char *slash; (slash = strrchr(above, '/')); *slash = '\0') {
    const slot *move = slot_of(key_of(MOVED, 0, above));
    if (move->key && birth_ns(folder, path) <= move->at_ns) return true;
  }
  return false;
}

bool record_blames(int folder, const char *path) { return !record_is_complete() || record_has(folder, path); }

bool record_calls_for_sweep(void) { return !record_is_complete() || record->used; }

bool record_take_news(void) { return atomic_exchange(&record->has_news, false) || !record_is_complete(); }

static size_t oldest_refusal(void) {
  size_t made = record->refusals_made, taken = record->refusals_taken;
  return made - taken > REFUSALS ? made - REFUSALS : taken;
}

void record_refusal(const char *path, bt_refused kind) {
  for (size_t i = oldest_refusal(); i < record->refusals_made; i++) {
    const refusal *known = &record->refusals[i % REFUSALS];
    if (known->kind == kind && strcmp(known->path, path) == 0) return;
  }
  refusal *next = &record->refusals[record->refusals_made % REFUSALS];
  next->kind = kind;
  snprintf(next->path, sizeof next->path, "%s", path);
  record->refusals_made++;
}

bool record_take_refusal(refusal *out) {
  size_t oldest = oldest_refusal();
  if (oldest == record->refusals_made) return false;
  *out = record->refusals[oldest % REFUSALS];
  out->path[sizeof out->path - 1] = '\0'; /* the witness may be writing over it */
  record->refusals_taken = oldest + 1;
  return true;
}
