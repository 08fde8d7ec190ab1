/* A pattern as a nondeterministic automaton, by Thompson's construction. Like the pattern's tree, it may
 * match more than PCRE2 does, and never less. It does not tell apart the characters outside ASCII. */
#ifndef BT_TOOLS_BUILTIN_MATCHING_AUTOMATON_H
#define BT_TOOLS_BUILTIN_MATCHING_AUTOMATON_H

#include "tools/builtin/matching/tree.h"

#define BT_AUTOMATON_MAX_NODES 1024
#define BT_NOT_ASCII 128 /* the character that stands for all of those */
#define BT_AUTOMATON_CHARACTERS (BT_NOT_ASCII + 1)

typedef struct {
  uint64_t bits[BT_AUTOMATON_MAX_NODES / 64];
} bt_node_set;

typedef struct bt_automaton bt_automaton;

/* *out is NULL if the pattern needs too many nodes. Release it with free. */
BT_MUST_CHECK bt_status bt_automaton_new(const bt_regex_tree *pattern, bt_automaton **out);

/* What stands on one side of a place in a line. What is not ASCII may or may not be part of a word. */
typedef enum { BT_SIDE_NOTHING, BT_SIDE_WORD, BT_SIDE_OTHER, BT_SIDE_EITHER } bt_side;

/* How far a search has come. At the start of a line it is {0}. */
typedef struct {
  bt_node_set took; /* the nodes that took the last character */
  bt_side last;
} bt_automaton_state;

bt_side bt_automaton_side_of(const bt_automaton *automaton, unsigned char character);
/* The lowest character that the automaton cannot tell from this one. */
unsigned char bt_automaton_first_alike(const bt_automaton *automaton, unsigned char character);

/* Whether a match ends here, if `next` follows. Otherwise `ready` gets the nodes that may take it. */
bool bt_automaton_advance(const bt_automaton *automaton, const bt_automaton_state *state, bt_side next,
                          bt_node_set *ready);
bt_automaton_state bt_automaton_take(const bt_automaton *automaton, const bt_node_set *ready,
                                     unsigned char character);
#endif
