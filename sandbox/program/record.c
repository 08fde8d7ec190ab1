#include "sandbox/program/record.h"
#include "sandbox/folder_index.h"
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/vfs.h>

/* Only notable names and moved folders take a slot. Past half of them, the record is incomplete. */
#define SLOTS (1 << 19)
#define REFUSALS 64
/* Past this many spells the last one grows. Past this many threads in one, it never ends. */
#define SPELLS 1024
#define UNSEEN_THREADS 64
#define NEVER_MOVED (-1) /* before any birth, even one that is not known */

typedef enum { BY_PATH = 1, BY_FOLDER, MOVED, POSTPONED, REFERENCES } key_kind;

typedef struct {
  _Atomic uint64_t key; /* 0 if it is free. Two things with one key only blame the command for more */
  _Atomic int64_t at_ns;
  size_t holder; /* for POSTPONED, which only the witness reads */
} slot;

/* A time during which calls were made unseen. */
typedef struct {
  _Atomic int64_t from_ns, until_ns;
} spell;

static struct {
  atomic_bool begun, overflowed, has_news;
  atomic_size_t spell_count, used, refusals_made, refusals_taken;
  uint64_t seed;
  int64_t started_ns;
  spell spells[SPELLS];
  refusal refusals[REFUSALS];
  slot slots[SLOTS];
} * record;

static int64_t clock_ns(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

void record_make(void) {
  record =
      mmap(NULL, sizeof *record, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (record == MAP_FAILED || getrandom(&record->seed, sizeof record->seed, 0) < 0)
    give_up("cannot allocate memory");
  record->started_ns = clock_ns(CLOCK_REALTIME_COARSE);
}

void record_begin(void) { record->begun = true; }
bool record_is_complete(void) { return record->begun && !record->overflowed && !record->spell_count; }

/* The witness's own: the threads whose unseen call may not be over. */
static pid_t unseen[UNSEEN_THREADS];
static size_t unseen_count;

void record_doubt(pid_t thread, bool only_opens) {
  if (unseen_count == UNSEEN_THREADS) {
    record->overflowed = true;
    return;
  }
  if (unseen_count == 0 && record->spell_count < SPELLS) {
    record->spells[record->spell_count].from_ns = clock_ns(CLOCK_REALTIME_COARSE); /* which stamps files */
    record->spell_count++;
  }
  spell *last = &record->spells[record->spell_count - 1];
  last->until_ns = INT64_MAX;
  if (!only_opens) last->from_ns = 0; /* moving a folder leaves no stamp on what is in it */
  unseen[unseen_count++] = thread;
}

void record_next_call(pid_t thread) {
  if (unseen_count == 0) return;
  for (size_t i = unseen_count; i-- > 0;)
    if (unseen[i] == thread || (kill(unseen[i], 0) != 0 && errno == ESRCH))
      unseen[i] = unseen[--unseen_count];
  if (unseen_count == 0) record->spells[record->spell_count - 1].until_ns = clock_ns(CLOCK_REALTIME);
}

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
    record->overflowed = true;
    return;
  }
  slot *place = slot_of(key);
  record->used += !place->key;
  place->at_ns = clock_ns(CLOCK_REALTIME);
  place->key = key;
}

void record_change(int folder, const char *path) {
  add(key_of(BY_PATH, 0, path));
  add(key_in_folder(folder, path));
}

/* Files are stamped by a coarse clock, so one that is made just after a move could seem to be from before it.
 * Since Linux 6.13, a file that changes twice in a tick, with a look in between, gets an exact stamp, and no
 * later stamp on any file is older. On an earlier kernel this does nothing. */
static void bring_stamps_up_to_date(void) {
  BT_AUTO_FD int file = memfd_create("bactrian-clock", MFD_CLOEXEC);
  struct stat facts;
  for (int changes = 0; file >= 0 && changes < 3; changes++)
    if (fstat(file, &facts) != 0 || futimens(file, NULL) != 0) return;
}

folder_move record_move_begin(const char *path) {
  uint64_t key = key_of(MOVED, 0, path);
  folder_move move = {path, slot_of(key)->key ? slot_of(key)->at_ns : NEVER_MOVED};
  add(key);
  return move;
}

void record_move_end(folder_move move, bool has_moved) {
  if (!move.path) return;
  uint64_t key = key_of(MOVED, 0, move.path);
  if (has_moved) {
    add(key);
    bring_stamps_up_to_date();
  } else if (slot_of(key)->key) {
    slot_of(key)->at_ns = move.earlier_ns;
  }
}

void record_socket(void) { add(key_of(BY_PATH, 0, "")); }

/* 0 where the file system does not say. No process can set it. */
static int64_t birth_ns(int folder, const char *path) {
  struct statx facts;
  if (folder < 0 || statx(folder, bt_path_name(path), AT_SYMLINK_NOFOLLOW, STATX_BTIME, &facts) != 0 ||
      !(facts.stx_mask & STATX_BTIME))
    return 0;
  return facts.stx_btime.tv_sec * 1000000000LL + facts.stx_btime.tv_nsec;
}

void record_references(const char *repository) { add(key_of(REFERENCES, 0, repository)); }

bool record_has_moved_references(const char *repository) {
  return record->used && slot_of(key_of(REFERENCES, 0, repository))->key;
}

bool record_is_older(int folder, const char *path) {
  int64_t born = birth_ns(folder, path);
  return born && born < record->started_ns;
}

/* Another file that later takes the same path has another key. */
static uint64_t key_of_postponed(int folder, const char *path) {
  struct stat facts = {0};
  fstatat(folder, bt_path_name(path), &facts, AT_SYMLINK_NOFOLLOW);
  uint64_t file = bt_hash_number(facts.st_ino, (uint64_t)birth_ns(folder, path));
  return key_of(POSTPONED, file, path);
}

void record_postpone(int folder, const char *path, size_t holder) {
  uint64_t key = key_of_postponed(folder, path);
  add(key);
  if (slot_of(key)->key) slot_of(key)->holder = holder;
}

size_t record_postponed(int folder, const char *path) {
  return slot_of(key_of_postponed(folder, path))->holder;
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

/* The end of time, where the stamp cannot be relied on: tmpfs sets none for a write through a mapping. */
static int64_t last_change_ns(int folder, const char *path) {
  struct stat facts;
  struct statfs system;
  if (!bt_dependable_device(folder) || fstatfs(folder, &system) != 0 || system.f_type == TMPFS_MAGIC ||
      fstatat(folder, bt_path_name(path), &facts, AT_SYMLINK_NOFOLLOW) != 0)
    return INT64_MAX;
  return facts.st_ctim.tv_sec * 1000000000LL + facts.st_ctim.tv_nsec;
}

/* A spell cannot have touched a file that was made after it, or last changed before it. */
static bool may_be_touched_unseen(int folder, const char *path) {
  if (!record->spell_count) return false;
  int64_t born = birth_ns(folder, path), changed = born ? last_change_ns(folder, path) : INT64_MAX;
  for (size_t i = 0; i < record->spell_count; i++)
    if (born <= record->spells[i].until_ns && changed >= record->spells[i].from_ns) return true;
  return false;
}

bool record_blames(int folder, const char *path) {
  return !record->begun || record->overflowed || record_has(folder, path) ||
         may_be_touched_unseen(folder, path);
}

bool record_is_new_from_outside(int folder, const char *path) {
  return birth_ns(folder, path) >= record->started_ns && !record_blames(folder, path);
}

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

void record_withdraw_refusals(const char *folder) {
  for (size_t i = oldest_refusal(); i < record->refusals_made; i++) {
    refusal *known = &record->refusals[i % REFUSALS];
    if (known->kind == BT_REFUSED_WRITE && bt_path_beneath(folder, known->path)) *known->path = '\0';
  }
}

bool record_take_refusal(refusal *out) {
  size_t oldest = oldest_refusal();
  while (oldest < record->refusals_made && !*record->refusals[oldest % REFUSALS].path) oldest++;
  if (oldest == record->refusals_made) return false;
  *out = record->refusals[oldest % REFUSALS];
  out->path[sizeof out->path - 1] = '\0'; /* the witness may be writing over it */
  record->refusals_taken = oldest + 1;
  return true;
}
