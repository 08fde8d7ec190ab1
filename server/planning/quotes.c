#include "server/planning/quotes.h"
#include "base/system.h"
#include "server/planning/words.h"

#define FIRST_CAPACITY 1024

struct passage {
  uint64_t hash; /* 0 in an empty slot */
  int source;
  bool excused;
};

/* A run of words that has so many words and letters, or more letters in fewer words. */
typedef struct {
  size_t words, letters, letters_alone;
} extent;
static const extent extents[] = {[PASSAGE_SHORT] = {4, 16, 24}, [PASSAGE_LONG] = {8, 32, 48}};
/* Data that is shorter than a passage counts as one, whole, from this size. */
static const extent least = {3, 12, 14};

typedef struct {
  uint64_t hash;
  size_t words, letters;
} word_run;

static void lengthen(word_run *run, word next) {
  *run = (word_run){words_extend(run->hash, next.hash) | 1, run->words + 1, run->letters + next.letters};
}

static bool reaches(word_run run, extent size) {
  return (run.words >= size.words && run.letters >= size.letters) || run.letters >= size.letters_alone;
}

void quote_index_clear(quote_index *index) { free(index->slots); }

static passage *slot_for(const quote_index *index, uint64_t hash) {
  size_t at = (size_t)(hash >> 1) % index->capacity;
  while (index->slots[at].hash && index->slots[at].hash != hash) at = (at + 1) % index->capacity;
  return &index->slots[at];
}

static bt_status make_room(quote_index *index) {
  if (4 * index->count < 3 * index->capacity) return BT_OK;
  quote_index larger = *index;
  larger.capacity = index->capacity ? 2 * index->capacity : FIRST_CAPACITY;
  larger.slots = calloc(larger.capacity, sizeof *larger.slots);
  if (!larger.slots) return bt_out_of_memory();
  for (size_t i = 0; i < index->capacity; i++)
    if (index->slots[i].hash) *slot_for(&larger, index->slots[i].hash) = index->slots[i];
  free(index->slots);
  *index = larger;
  return BT_OK;
}

bt_status quotes_add(quote_index *index, bt_span data, passage_size size, int source) {
  /* An outsider writes the data, and must not be able to make its passages collide. */
  if (!index->seed) BT_TRY(bt_random_bytes(&index->seed, sizeof index->seed));
  BT_AUTO(word_row_clear) word_row row = {0};
  BT_TRY(words_read(data, index->seed, &row));
  for (size_t first = 0; first < row.count; first++) {
    word_run run = {0};
    while (first + run.words < row.count && !reaches(run, extents[size]))
      lengthen(&run, row.words[first + run.words]);
    if (!reaches(run, first == 0 ? least : extents[size])) break;
    BT_TRY(make_room(index));
    passage *slot = slot_for(index, run.hash);
    if (slot->hash) continue;
    *slot = (passage){.hash = run.hash, .source = source};
    index->count++;
  }
  return BT_OK;
}

/* Visits the index's passages that are in a row of words. */
typedef struct {
  const quote_index *index;
  word_row row;
  size_t first;
  word_run run;
} passage_walk;

static void passage_walk_clear(passage_walk *walk) { word_row_clear(&walk->row); }

static bt_status begin_walk(const quote_index *index, bt_span text, passage_walk *out) {
  out->index = index;
  return index->count ? words_read(text, index->seed, &out->row) : BT_OK;
}

static passage *next_passage(passage_walk *walk) {
  while (walk->first < walk->row.count) {
    if (walk->first + walk->run.words == walk->row.count || reaches(walk->run, extents[PASSAGE_LONG])) {
      walk->first++;
      walk->run = (word_run){0};
      continue;
    }
    lengthen(&walk->run, walk->row.words[walk->first + walk->run.words]);
    passage *slot = reaches(walk->run, least) ? slot_for(walk->index, walk->run.hash) : NULL;
    if (slot && slot->hash) return slot;
  }
  return NULL;
}

bt_status quotes_excuse(quote_index *index, bt_span text) {
  BT_AUTO(passage_walk_clear) passage_walk walk = {0};
  BT_TRY(begin_walk(index, text, &walk));
  for (passage *found; (found = next_passage(&walk));) found->excused = true;
  return BT_OK;
}

bt_status quotes_find(const quote_index *index, bt_span text, bool (*counts)(const void *context, int source),
                      const void *context, int *out) {
  BT_AUTO(passage_walk_clear) passage_walk walk = {0};
  BT_TRY(begin_walk(index, text, &walk));
  *out = NO_SOURCE;
  for (passage *found; *out == NO_SOURCE && (found = next_passage(&walk));)
    if (!found->excused && counts(context, found->source)) *out = found->source;
  return BT_OK;
}
