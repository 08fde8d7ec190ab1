/* The sieve is a deterministic automaton, made by the subset construction, nearest states first. Where its
 * states run out, a line passes.
 *
 * A character outside ASCII takes its step at its first byte, and its other bytes change nothing. */
#include "tools/builtin/matching/sieve.h"

#include "base/text.h"
#include "tools/builtin/matching/automaton.h"

#define STATES 256
/* Each step waits for the one before it, so several parts of a text are stepped through at once. */
#define LANES 6
#define LANE_BYTES 768

enum {
  PASSED,   /* some line has, and nothing leads out of here */
  RETURNED, /* just after a carriage return, at which no match ended */
  START,    /* of a line */
  FIRST_FOUND
};

/* The table names a state by where its row starts, which saves a multiplication in each step. */
#define ROW_LENGTH (UINT8_MAX + 1)
#define ROW_OF(state) ((uint16_t)((state)*ROW_LENGTH))
#define FIRST_LEADING_BYTE 0xc0 /* of a character outside ASCII */

struct bt_sieve {
  uint16_t next[STATES * ROW_LENGTH]; /* where each byte leads; PASSED unless it is filled in */
  bool is_idle[STATES];               /* no match is under way */
};

/* ---- Building ---- */

typedef struct {
  bt_sieve *made;
  const bt_automaton *automaton;
  unsigned char first_alike[BT_NOT_ASCII];
  bt_automaton_state states[STATES];
  size_t count;
} builder;

static size_t number_of(builder *self, bt_automaton_state state) {
  size_t number = FIRST_FOUND;
  while (number < self->count && (self->states[number].last != state.last ||
                                  memcmp(&self->states[number].took, &state.took, sizeof state.took) != 0))
    number++;
  if (number == STATES) return PASSED;
  if (number == self->count) self->states[self->count++] = state;
  return number;
}

static void fill_in_ascii(builder *self, size_t state) {
  uint16_t *row = &self->made->next[ROW_OF(state)];
  bt_node_set ready[BT_SIDE_EITHER];
  bool matches[BT_SIDE_EITHER];
  for (bt_side side = 0; side < BT_SIDE_EITHER; side++)
    matches[side] = bt_automaton_advance(self->automaton, &self->states[state], side, &ready[side]);
  for (unsigned char byte = 0; byte < BT_NOT_ASCII; byte++) {
    bt_side side = bt_automaton_side_of(self->automaton, byte);
    if (self->first_alike[byte] != byte)
      row[byte] = row[self->first_alike[byte]];
    else if (!matches[side])
      row[byte] = ROW_OF(number_of(self, bt_automaton_take(self->automaton, &ready[side], byte)));
  }
  row['\n'] = ROW_OF(matches[BT_SIDE_NOTHING] ? PASSED : START);
  row['\r'] = ROW_OF(matches[BT_SIDE_NOTHING] ? PASSED : RETURNED);
  self->made->is_idle[state] = memcmp(&self->states[state].took, &(bt_node_set){0}, sizeof(bt_node_set)) == 0;
}

static void fill_in_the_rest(builder *self, size_t state) {
  uint16_t *row = &self->made->next[ROW_OF(state)];
  bt_node_set ready;
  bt_side side = bt_automaton_side_of(self->automaton, BT_NOT_ASCII);
  size_t next = bt_automaton_advance(self->automaton, &self->states[state], side, &ready)
                    ? PASSED
                    : number_of(self, bt_automaton_take(self->automaton, &ready, BT_NOT_ASCII));
  for (int byte = BT_NOT_ASCII; byte < ROW_LENGTH; byte++)
    row[byte] = ROW_OF(byte < FIRST_LEADING_BYTE ? state : next);
}

static bt_status find_states(bt_sieve *sieve, const bt_automaton *automaton) {
  BT_AUTO_FREE builder *self = malloc(sizeof *self);
  if (!self) return bt_out_of_memory();
  *self = (builder){sieve, automaton, .count = FIRST_FOUND};
  for (unsigned char byte = 0; byte < BT_NOT_ASCII; byte++)
    self->first_alike[byte] = bt_automaton_first_alike(automaton, byte);
  sieve->next[ROW_OF(RETURNED) + '\n'] = ROW_OF(START);
  /* Every class may take what is not ASCII, which leads to many states. So ASCII gets all of its own first.
   */
  for (size_t state = START; state < self->count; state++) fill_in_ascii(self, state);
  for (size_t state = START, with_ascii = self->count; state < self->count; state++) {
    fill_in_the_rest(self, state);
    if (state >= with_ascii) fill_in_ascii(self, state);
  }
  return BT_OK;
}

bt_status bt_sieve_new(const bt_regex_tree *pattern, bt_sieve **out) {
  BT_AUTO_FREE bt_automaton *automaton = NULL;
  BT_AUTO_FREE bt_sieve *sieve = calloc(1, sizeof *sieve);
  if (!sieve) return bt_out_of_memory();
  BT_TRY(bt_automaton_new(pattern, &automaton));
  if (automaton) BT_TRY(find_states(sieve, automaton));
  *out = bt_steal(&sieve);
  return BT_OK;
}

/* ---- Sifting ---- */

static size_t step(const bt_sieve *sieve, size_t row, char byte) {
  return sieve->next[row + (unsigned char)byte];
}

bool bt_sieve_passes(const bt_sieve *sieve, bt_span line, size_t *from) {
  size_t row = ROW_OF(START), last_idle = 0;
  for (size_t at = 0; at < line.length && row != ROW_OF(PASSED);) {
    row = step(sieve, row, line.bytes[at++]);
    last_idle = sieve->is_idle[row / ROW_LENGTH] ? at : last_idle;
  }
  *from = last_idle;
  return step(sieve, row, '\n') == ROW_OF(PASSED);
}

/* Gives each lane as many whole lines as fit in `width` bytes. Returns their bytes in all. */
static size_t cut_into_lanes(const char *text, size_t width, bt_span lanes[LANES]) {
  const char *at = text;
  for (size_t i = 0; i < LANES; i++) {
    const char *feed = memrchr(at, '\n', width);
    lanes[i] = (bt_span){at, feed ? (size_t)(feed + 1 - at) : 0};
    at += lanes[i].length;
  }
  return (size_t)(at - text);
}

static bt_status sift_one_by_one(const bt_sieve *sieve, bt_span lines, bt_line_passed passed, void *context) {
  for (size_t at = 0, from; at < lines.length;) {
    bt_span line = bt_line_around(lines, at);
    if (bt_sieve_passes(sieve, line, &from)) BT_TRY(passed(context, line, from));
    at += line.length + 1;
  }
  return BT_OK;
}

/* Every lane takes `width` steps, which may go past its own lines, but not past the text. */
static bt_status sift_lanes(const bt_sieve *sieve, const bt_span lanes[LANES], size_t width,
                            bt_line_passed passed, void *context) {
  size_t rows[LANES];
  for (size_t i = 0; i < LANES; i++) rows[i] = ROW_OF(START);
  for (size_t at = 0; at < width; at++) {
#pragma GCC unroll 8
    for (size_t i = 0; i < LANES; i++) rows[i] = step(sieve, rows[i], lanes[i].bytes[at]);
  }
  for (size_t i = 0; i < LANES; i++)
    if (rows[i] == ROW_OF(PASSED)) BT_TRY(sift_one_by_one(sieve, lanes[i], passed, context));
  return BT_OK;
}

bt_status bt_sieve_sift(const bt_sieve *sieve, bt_span text, bt_line_passed passed, void *context) {
  for (size_t at = 0; at < text.length;) {
    bt_span rest = {text.bytes + at, text.length - at}, lanes[LANES];
    size_t width = rest.length / LANES < LANE_BYTES ? rest.length / LANES : LANE_BYTES;
    size_t taken = cut_into_lanes(rest.bytes, width, lanes);
    if (taken > 0) {
      BT_TRY(sift_lanes(sieve, lanes, width, passed, context));
      at += taken;
    } else {
      bt_span too_long = bt_line_around(rest, 0);
      size_t from;
      if (bt_sieve_passes(sieve, too_long, &from)) BT_TRY(passed(context, too_long, from));
      at += too_long.length + 1;
    }
  }
  return BT_OK;
}
