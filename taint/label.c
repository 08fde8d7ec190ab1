/* The table of labels. Names, origins, sets of either, and pairs of sets are each interned. */
#include "taint/label.h"
#include "base/system.h"
#include "taint/intern.h"
#include "taint/name.h"

#define EMPTY_SET 0u
#define PUBLIC (BT_NOT_INTERNED - 1) /* in place of a set of readers */
#define REMEMBERED_JOINS 256

typedef struct {
  uint32_t spelt;  /* as they were given, and are shown */
  uint32_t folded; /* as they are compared: see taint/name.h */
} reader_sets;

typedef struct {
  uint32_t origins;
  reader_sets readers;
} pair;

#define EVERYONE ((reader_sets){PUBLIC, PUBLIC})
#define NOBODY ((reader_sets){EMPTY_SET, EMPTY_SET})

typedef struct {
  uint32_t source, via, line;
} origin_record;

typedef struct {
  const uint32_t *members; /* ascending */
  size_t count;
} set;

typedef struct {
  bt_label a, b, joined;
} remembered_join;

struct bt_labels {
  bt_heap *heap;
  bt_interner names, origins, sets, pairs;
  bool exhausted;
  remembered_join joins[REMEMBERED_JOINS];
};

#define TRUST_WIDTH 2 /* the bits of a label below the number of its pair */

static uint32_t pair_number(bt_label label) { return label >> TRUST_WIDTH; }

static pair pair_of(const bt_labels *labels, bt_label label) {
  return *(const pair *)bt_interned(&labels->pairs, pair_number(label)).bytes;
}

static set set_of(const bt_labels *labels, uint32_t number) {
  bt_span bytes = bt_interned(&labels->sets, number == PUBLIC ? EMPTY_SET : number);
  return (set){(const uint32_t *)bytes.bytes, bytes.length / sizeof(uint32_t)};
}

static bt_label exhausted(bt_labels *labels) {
  labels->exhausted = true;
  return BT_LABEL_TOP;
}

static bt_label label_of(bt_labels *labels, pair sets, bt_trust trust) {
  if (sets.origins == BT_NOT_INTERNED || sets.readers.spelt == BT_NOT_INTERNED ||
      sets.readers.folded == BT_NOT_INTERNED)
    return exhausted(labels);
  uint32_t number = bt_intern(&labels->pairs, &sets, sizeof sets);
  return number == BT_NOT_INTERNED ? exhausted(labels) : number << TRUST_WIDTH | trust;
}

bt_status bt_labels_new(bt_heap *heap, bt_labels **out) {
  bt_interner blank = {.heap = heap};
  BT_TRY(bt_random_bytes(&blank.seed, sizeof blank.seed));
  bt_labels *labels = *out = bt_heap_allocate(heap, sizeof *labels);
  if (!labels) return bt_out_of_memory();
  *labels = (bt_labels){.heap = heap, .names = blank, .origins = blank, .sets = blank, .pairs = blank};
  /* These take the numbers that BT_LITERAL and BT_LABEL_TOP stand for. */
  uint32_t empty = bt_intern(&labels->sets, "", 0);
  label_of(labels, (pair){empty, EVERYONE}, BT_TRUSTED);
  label_of(labels, (pair){empty, NOBODY}, BT_UNTRUSTED);
  if (!labels->exhausted) return BT_OK;
  bt_labels_free(bt_steal(out));
  return bt_out_of_memory();
}

void bt_labels_free(bt_labels *labels) {
  if (!labels) return;
  bt_interner_clear(&labels->names);
  bt_interner_clear(&labels->origins);
  bt_interner_clear(&labels->sets);
  bt_interner_clear(&labels->pairs);
  bt_heap_free(labels->heap, labels, sizeof *labels);
}

bt_status bt_labels_check(const bt_labels *labels) {
  return labels->exhausted ? bt_fail(BT_LIMIT, "the memory limit was reached (by labels)") : BT_OK;
}

static int compare_numbers(const void *left, const void *right) {
  uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
  if (a == b) return 0;
  return a < b ? -1 : 1;
}

static bool has(set members, uint32_t number) {
  return bsearch(&number, members.members, members.count, sizeof number, compare_numbers);
}

/* Sorts `members` in place, and interns them without repeats. */
static uint32_t intern_set(bt_labels *labels, uint32_t *members, size_t count) {
  qsort(members, count, sizeof *members, compare_numbers);
  size_t kept = 0;
  for (size_t i = 0; i < count; i++)
    if (kept == 0 || members[kept - 1] != members[i]) members[kept++] = members[i];
  if (kept && members[kept - 1] == BT_NOT_INTERNED) return BT_NOT_INTERNED;
  return bt_intern(&labels->sets, members, kept * sizeof *members);
}

static bool has_name(const bt_labels *labels, set names, bt_span name) {
  return has(names, bt_intern_find(&labels->names, name.bytes, name.length));
}

/* Whether the folded names have `name`, or the wildcard for its domain. */
static bool covers(const bt_labels *labels, set folded, bt_span name) {
  bt_name_space space;
  if (folded.count == 0) return false;
  if (has_name(labels, folded, bt_name_folded(name, &space))) return true;
  bt_span wildcard = bt_name_wildcard(name, &space);
  return wildcard.length > 0 && has_name(labels, folded, wildcard);
}

/* Takes the numbers of names, and leaves `members` in no useful state. */
static reader_sets intern_readers(bt_labels *labels, uint32_t *members, size_t count) {
  reader_sets made = {intern_set(labels, members, count), BT_NOT_INTERNED};
  if (made.spelt == BT_NOT_INTERNED) return made;
  for (size_t i = 0; i < count; i++) {
    bt_name_space space;
    bt_span folded = bt_name_folded(bt_interned(&labels->names, members[i]), &space);
    members[i] = bt_intern(&labels->names, folded.bytes, folded.length);
  }
  made.folded = intern_set(labels, members, count);
  return made;
}

static uint32_t unite(bt_labels *labels, uint32_t first, uint32_t second) {
  if (first == second || second == EMPTY_SET) return first;
  if (first == EMPTY_SET) return second;
  set a = set_of(labels, first), b = set_of(labels, second);
  BT_AUTO_FREE uint32_t *members = calloc(a.count + b.count, sizeof *members);
  if (!members) return BT_NOT_INTERNED;
  memcpy(members, a.members, a.count * sizeof *members);
  memcpy(members + a.count, b.members, b.count * sizeof *members);
  return intern_set(labels, members, a.count + b.count);
}

/* Copies to `out` the names in `from` that `filter` covers. */
static size_t gather(const bt_labels *labels, set from, set filter, uint32_t *out) {
  size_t count = 0;
  for (size_t i = 0; i < from.count; i++)
    if (covers(labels, filter, bt_interned(&labels->names, from.members[i]))) out[count++] = from.members[i];
  return count;
}

static reader_sets intersect(bt_labels *labels, reader_sets first, reader_sets second) {
  if (first.spelt == second.spelt || second.spelt == PUBLIC) return first;
  if (first.spelt == PUBLIC) return second;
  if (first.spelt == EMPTY_SET || second.spelt == EMPTY_SET) return NOBODY;
  set a = set_of(labels, first.spelt), b = set_of(labels, second.spelt);
  BT_AUTO_FREE uint32_t *members = calloc(a.count + b.count, sizeof *members);
  if (!members) return (reader_sets){BT_NOT_INTERNED, BT_NOT_INTERNED};
  size_t count = gather(labels, a, set_of(labels, second.folded), members);
  count += gather(labels, b, set_of(labels, first.folded), members + count);
  return intern_readers(labels, members, count);
}

bt_label bt_label_join_sets(bt_labels *labels, bt_label a, bt_label b) {
  bt_label trust = (a | b) & BT_TRUST_BITS;
  a &= ~BT_TRUST_BITS;
  b &= ~BT_TRUST_BITS;
  remembered_join *join = &labels->joins[(pair_number(a) * 31 + pair_number(b)) % REMEMBERED_JOINS];
  if (join->a != a || join->b != b) {
    pair first = pair_of(labels, a), second = pair_of(labels, b);
    pair both = {unite(labels, first.origins, second.origins),
                 intersect(labels, first.readers, second.readers)};
    join->joined = label_of(labels, both, BT_TRUSTED);
    join->a = a;
    join->b = b;
  }
  return join->joined | trust;
}

bt_label bt_label_from(bt_labels *labels, bt_trust trust, bt_origin origin) {
  origin_record record = {bt_intern(&labels->names, origin.source, strlen(origin.source)), 0,
                          (uint32_t)origin.line};
  record.via = bt_intern(&labels->names, origin.via, strlen(origin.via));
  if (record.source == BT_NOT_INTERNED || record.via == BT_NOT_INTERNED) return exhausted(labels);
  uint32_t number = bt_intern(&labels->origins, &record, sizeof record);
  return label_of(labels, (pair){intern_set(labels, &number, 1), EVERYONE}, trust);
}

bt_label bt_label_for(bt_labels *labels, const bt_span *names, size_t count) {
  BT_AUTO_FREE uint32_t *members = calloc(count + 1, sizeof *members);
  if (!members) return exhausted(labels);
  for (size_t i = 0; i < count; i++) members[i] = bt_intern(&labels->names, names[i].bytes, names[i].length);
  return label_of(labels, (pair){EMPTY_SET, intern_readers(labels, members, count)}, BT_TRUSTED);
}

bt_label bt_label_release(bt_labels *labels, bt_label label, bt_label to) {
  pair own = pair_of(labels, label);
  reader_sets more = pair_of(labels, to).readers;
  if (own.readers.spelt == PUBLIC || more.spelt == PUBLIC)
    own.readers = EVERYONE;
  else
    own.readers = (reader_sets){unite(labels, own.readers.spelt, more.spelt),
                                unite(labels, own.readers.folded, more.folded)};
  return label_of(labels, own, bt_label_trust(label));
}

bt_label bt_label_release_to_any(bt_labels *labels, bt_label label, const bt_label *to, size_t count) {
  BT_AUTO_FREE uint32_t *sets = calloc(count + 1, sizeof *sets);
  if (!sets) return exhausted(labels);
  for (size_t i = 0; i < count; i++) {
    if (bt_label_is_public(labels, to[i])) return bt_label_release(labels, label, to[i]);
    sets[i] = pair_of(labels, to[i]).readers.spelt;
  }
  qsort(sets, count, sizeof *sets, compare_numbers);
  BT_AUTO_BUFFER bt_buffer members = {0};
  for (size_t i = 0; i < count; i++) {
    set names = set_of(labels, sets[i]);
    if (i == 0 || sets[i] != sets[i - 1])
      bt_buffer_add(&members, (const char *)names.members, names.count * sizeof *names.members);
  }
  if (!bt_succeeded(bt_buffer_check(&members))) return exhausted(labels);
  if (members.length == 0) return label;
  reader_sets all = intern_readers(labels, (uint32_t *)members.bytes, members.length / sizeof(uint32_t));
  return bt_label_release(labels, label, label_of(labels, (pair){EMPTY_SET, all}, BT_TRUSTED));
}

bool bt_label_is_public(const bt_labels *labels, bt_label label) {
  return pair_of(labels, label).readers.spelt == PUBLIC;
}

bool bt_label_readable_by(const bt_labels *labels, bt_label label, bt_span name) {
  uint32_t readers = pair_of(labels, label).readers.folded;
  return readers == PUBLIC || covers(labels, set_of(labels, readers), name);
}

bool bt_label_is_literal(const bt_labels *labels, bt_label label) {
  return bt_label_trust(label) == BT_TRUSTED && pair_of(labels, label).origins == EMPTY_SET;
}

size_t bt_label_origin_count(const bt_labels *labels, bt_label label) {
  return set_of(labels, pair_of(labels, label).origins).count;
}

bt_origin bt_label_origin(const bt_labels *labels, bt_label label, size_t index) {
  uint32_t number = set_of(labels, pair_of(labels, label).origins).members[index];
  const origin_record *record = (const origin_record *)bt_interned(&labels->origins, number).bytes;
  return (bt_origin){bt_interned(&labels->names, record->source).bytes,
                     bt_interned(&labels->names, record->via).bytes, (int)record->line};
}

bool bt_label_has_source(const bt_labels *labels, bt_label label, const char *source) {
  for (size_t i = bt_label_origin_count(labels, label); i-- > 0;)
    if (strcmp(bt_label_origin(labels, label, i).source, source) == 0) return true;
  return strcmp(source, "user") == 0;
}

size_t bt_label_reader_count(const bt_labels *labels, bt_label label) {
  return set_of(labels, pair_of(labels, label).readers.spelt).count;
}

bt_span bt_label_reader(const bt_labels *labels, bt_label label, size_t index) {
  return bt_interned(&labels->names, set_of(labels, pair_of(labels, label).readers.spelt).members[index]);
}
