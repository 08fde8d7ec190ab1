#include "tools/builtin/matching/automaton.h"

#include "base/regex.h"

#define MAX_REPEATS 256 /* a higher count is taken as "at least so many", or as no bound */
#define MAX_WORK 8192   /* parts that are laid out, each repeat counting; an empty one takes no node */
#define MATCH 0         /* the node at which a match ends */

/* A choice goes on to `next` or to `other`. There are no rows. */
typedef struct {
  bt_regex_piece kind;
  size_t next, other;
} node;

struct bt_automaton {
  node nodes[BT_AUTOMATON_MAX_NODES];
  size_t count, start;
  bt_node_set taking[BT_AUTOMATON_CHARACTERS];
  bool has_word_edges;
};

static bool has_node(const bt_node_set *set, size_t number) {
  return set->bits[number / 64] >> number % 64 & 1;
}
static void put_node(bt_node_set *set, size_t number) {
  set->bits[number / 64] |= (uint64_t)1 << number % 64;
}

/* ---- Building. Each function lays out what comes before the node `next`, and gives its first node. ---- */

typedef struct {
  bt_automaton *made;
  const bt_regex_tree *characters[BT_AUTOMATON_MAX_NODES]; /* what each node that takes one came from */
  size_t work;
  bool is_too_large;
} builder;

static size_t add_node(builder *self, node added) {
  self->is_too_large |= self->made->count == BT_AUTOMATON_MAX_NODES;
  if (self->is_too_large) return MATCH;
  self->made->nodes[self->made->count] = added;
  return self->made->count++;
}

static size_t either(builder *self, size_t one, size_t other) {
  return add_node(self, (node){BT_PIECE_CHOICE, one, other});
}

static size_t lay_out(builder *self, const bt_regex_tree *pattern, size_t next);

static size_t lay_out_once(builder *self, const bt_regex_tree *pattern, size_t next) {
  self->is_too_large |= ++self->work > MAX_WORK;
  if (self->is_too_large) return MATCH;
  size_t first = next;
  switch (pattern->kind) {
  case BT_PIECE_ROW:
    for (size_t i = pattern->part_count; i-- > 0;) first = lay_out(self, &pattern->parts[i], first);
    return first;
  case BT_PIECE_CHOICE:
    first = lay_out(self, &pattern->parts[0], next);
    for (size_t i = 1; i < pattern->part_count; i++)
      first = either(self, first, lay_out(self, &pattern->parts[i], next));
    return first;
  default:
    first = add_node(self, (node){pattern->kind, .next = next});
    if (pattern->kind == BT_PIECE_CHARACTER) self->characters[first] = pattern;
    self->made->has_word_edges |= pattern->kind == BT_PIECE_WORD_EDGE;
    return first;
  }
}

static size_t lay_out(builder *self, const bt_regex_tree *pattern, size_t next) {
  size_t first = next, least = pattern->least < MAX_REPEATS ? pattern->least : MAX_REPEATS;
  if (pattern->most > MAX_REPEATS) {
    first = either(self, next, next);
    size_t again = lay_out_once(self, pattern, first);
    self->made->nodes[first].other = again;
  } else {
    for (size_t i = least; i < pattern->most; i++)
      first = either(self, next, lay_out_once(self, pattern, first));
  }
  for (size_t i = 0; i < least; i++) first = lay_out_once(self, pattern, first);
  return first;
}

static bool may_take_more_than_ascii(const bt_regex_tree *character) {
  if (character->literal.length != 1) return true;
  return character->ignore_case && bt_has_form_outside_ascii(character->literal.bytes[0]);
}

/* PCRE2 is asked, so that the two cannot differ on what a class holds. */
static bt_status find_members(const bt_regex_tree *character, bool members[BT_AUTOMATON_CHARACTERS]) {
  BT_AUTO(bt_regex_scratch_free) bt_regex_scratch scratch = {0};
  BT_AUTO(bt_regex_free_at) bt_regex *regex = NULL;
  BT_TRY(bt_regex_new(character->source, BT_REGEX_LINES | (character->ignore_case ? BT_REGEX_CASELESS : 0),
                      &regex));
  members[BT_NOT_ASCII] = may_take_more_than_ascii(character);
  for (int code = 0; code < BT_NOT_ASCII; code++) {
    bt_span match;
    BT_TRY(bt_regex_find(regex, &scratch, (bt_span){&(char){(char)code}, 1}, &match));
    members[code] = match.bytes != NULL;
  }
  return BT_OK;
}

/* For every node that came from `character`. A class can take seconds to compile, so PCRE2 is asked once. */
static bt_status note_what_copies_take(builder *self, const bt_regex_tree *character) {
  bool members[BT_AUTOMATON_CHARACTERS];
  BT_TRY(find_members(character, members));
  for (size_t number = 0; number < self->made->count; number++) {
    if (self->characters[number] != character) continue;
    self->characters[number] = NULL;
    for (int code = 0; code < BT_AUTOMATON_CHARACTERS; code++)
      if (members[code]) put_node(&self->made->taking[code], number);
  }
  return BT_OK;
}

bt_status bt_automaton_new(const bt_regex_tree *pattern, bt_automaton **out) {
  *out = NULL;
  BT_AUTO_FREE bt_automaton *made = calloc(1, sizeof *made);
  if (!made) return bt_out_of_memory();
  builder self = {.made = made};
  made->count = MATCH + 1;
  made->start = lay_out(&self, pattern, MATCH);
  if (self.is_too_large) return BT_OK;
  for (size_t number = 0; number < made->count; number++)
    if (self.characters[number]) BT_TRY(note_what_copies_take(&self, self.characters[number]));
  *out = bt_steal(&made);
  return BT_OK;
}

/* ---- Running ---- */

/* Words are told apart only for \b, which saves states. */
bt_side bt_automaton_side_of(const bt_automaton *automaton, unsigned char character) {
  if (!automaton->has_word_edges) return BT_SIDE_OTHER;
  if (character == BT_NOT_ASCII) return BT_SIDE_EITHER;
  unsigned char small = character | 0x20;
  bool is_word = (small >= 'a' && small <= 'z') || (character >= '0' && character <= '9') || character == '_';
  return is_word ? BT_SIDE_WORD : BT_SIDE_OTHER;
}

unsigned char bt_automaton_first_alike(const bt_automaton *automaton, unsigned char character) {
  unsigned char first = 0;
  while (bt_automaton_side_of(automaton, first) != bt_automaton_side_of(automaton, character) ||
         memcmp(&automaton->taking[first], &automaton->taking[character], sizeof(bt_node_set)) != 0)
    first++;
  return first;
}

/* The nodes that are reached at one place in a line, without taking a character. */
typedef struct {
  const node *nodes;
  bt_side before, after;
  bt_node_set *reached;
} place;

static bool may_be_word_edge(const place *here) {
  return here->before == BT_SIDE_EITHER || here->after == BT_SIDE_EITHER ||
         (here->before == BT_SIDE_WORD) != (here->after == BT_SIDE_WORD);
}

static bool lets_through(const place *here, bt_regex_piece kind) {
  switch (kind) {
  case BT_PIECE_CHOICE: return true;
  case BT_PIECE_LINE_START: return here->before == BT_SIDE_NOTHING;
  case BT_PIECE_LINE_END: return here->after == BT_SIDE_NOTHING;
  case BT_PIECE_WORD_EDGE: return may_be_word_edge(here);
  default: return false;
  }
}

static void reach(const place *here, size_t number) {
  if (has_node(here->reached, number)) return;
  put_node(here->reached, number);
  const node *at = &here->nodes[number];
  if (at->kind == BT_PIECE_CHOICE) reach(here, at->other);
  if (lets_through(here, at->kind)) reach(here, at->next);
}

bool bt_automaton_advance(const bt_automaton *automaton, const bt_automaton_state *state, bt_side next,
                          bt_node_set *ready) {
  *ready = (bt_node_set){0};
  place here = {automaton->nodes, state->last, next, ready};
  reach(&here, automaton->start);
  for (size_t number = 0; number < automaton->count; number++)
    if (has_node(&state->took, number)) reach(&here, automaton->nodes[number].next);
  return has_node(ready, MATCH);
}

bt_automaton_state bt_automaton_take(const bt_automaton *automaton, const bt_node_set *ready,
                                     unsigned char character) {
  bt_automaton_state state = {.last = bt_automaton_side_of(automaton, character)};
  for (size_t i = 0; i < BT_COUNT(ready->bits); i++)
    state.took.bits[i] = ready->bits[i] & automaton->taking[character].bits[i];
  return state;
}
