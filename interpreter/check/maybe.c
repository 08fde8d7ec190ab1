/* Descriptions of values: making them, and uniting them. */
#include "interpreter/check/checker.h"

bool bt_check_spend(bt_checker *checker, size_t steps) {
  checker->steps += steps;
  if (checker->steps > BT_CHECK_MAX_STEPS) checker->spent = true;
  return !checker->spent;
}

bool bt_check_succeeded(bt_checker *checker, bt_status status) {
  if (bt_succeeded(status)) return true;
  checker->spent = checker->out_of_memory = true;
  return false;
}

void *bt_check_allocate(bt_checker *checker, size_t size) {
  checker->bytes += size;
  if (checker->bytes > BT_CHECK_MAX_BYTES) checker->spent = true;
  if (checker->spent) return NULL;
  void *block = bt_arena_allocate(checker->arena, size);
  if (!block) checker->spent = checker->out_of_memory = true;
  return block;
}

/* Counts the things that are in either set, and lists them in `out` unless that is NULL. */
static uint32_t list_union(const bt_things *a, const bt_things *b, bt_thing **out) {
  uint32_t count = 0;
  for (uint32_t i = 0, j = 0; i < a->count || j < b->count; count++) {
    bool from_a = j == b->count || (i < a->count && a->items[i]->id <= b->items[j]->id);
    bt_thing *next = from_a ? a->items[i++] : b->items[j];
    if (j < b->count && b->items[j] == next) j++;
    if (out) out[count] = next;
  }
  return count;
}

/* Gives `a` itself when `b` adds nothing to it. */
static const bt_things *unite(bt_checker *checker, const bt_things *a, const bt_things *b) {
  if (!a || !b || a == b) return a ? a : b;
  if (!bt_check_spend(checker, a->count + b->count)) return a;
  uint32_t count = list_union(a, b, NULL);
  if (count == a->count || count == b->count) return count == a->count ? a : b;
  bt_things *both = bt_check_allocate(checker, sizeof *both + count * sizeof(bt_thing *));
  if (!both) return a;
  both->count = list_union(a, b, both->items);
  return both;
}

static bool same_literal(bt_checker *checker, const bt_ast_expression *a, const bt_ast_expression *b) {
  if (a == b) return true;
  if (!a || !b || a->kind != BT_AST_STRING || b->kind != BT_AST_STRING) return false;
  return a->string.length == b->string.length && bt_check_spend(checker, a->string.length / 256) &&
         memcmp(a->string.bytes, b->string.bytes, a->string.length) == 0;
}

bt_maybe bt_maybe_either(bt_checker *checker, bt_maybe a, bt_maybe b) {
  if (!(a.kinds & BT_MAY_TEXT))
    a.literal = b.literal;
  else if ((b.kinds & BT_MAY_TEXT) && !same_literal(checker, a.literal, b.literal))
    a.literal = NULL;
  a.kinds |= b.kinds;
  a.label = bt_bounds_either(a.label, b.label);
  a.things = unite(checker, a.things, b.things);
  return a;
}

void bt_maybe_grow(bt_checker *checker, bt_maybe *cell, bt_maybe value) {
  bt_maybe grown = bt_maybe_either(checker, *cell, value);
  if (grown.kinds != cell->kinds || grown.label.flags != cell->label.flags ||
      grown.literal != cell->literal || grown.things != cell->things)
    checker->grew = true;
  *cell = grown;
}

void bt_bounds_grow(bt_checker *checker, bt_bounds *cell, bt_bounds label) {
  if (label.flags & ~cell->flags) checker->grew = true;
  *cell = bt_bounds_either(*cell, label);
}

bt_maybe bt_maybe_only(bt_maybe value, unsigned kinds) {
  value.kinds &= kinds;
  if (!(kinds & BT_MAY_NIL))
    value.label = bt_bounds_without(value.label, BT_MAY_BE_STRAY_NIL | BT_MAY_BE_MISS);
  if (!(value.kinds & BT_MAY_TEXT)) value.literal = NULL;
  if (!(value.kinds & (BT_MAY_TABLE | BT_MAY_FUNCTION))) value.things = NULL;
  return value;
}

bt_thing *bt_check_new_thing(bt_checker *checker, bt_thing_kind kind) {
  bt_thing *thing = bt_check_allocate(checker, sizeof *thing);
  bt_things *alone = bt_check_allocate(checker, sizeof *alone + sizeof(bt_thing *));
  if (!thing || !alone) return NULL;
  alone->items[alone->count++] = thing;
  thing->kind = kind;
  thing->id = checker->thing_count++;
  thing->alone = alone;
  return thing;
}

bt_maybe bt_maybe_thing(bt_checker *checker, const bt_thing *thing) {
  if (!thing) return (bt_maybe){0};
  return (bt_maybe){.kinds = bt_thing_is_table(thing) ? BT_MAY_TABLE : BT_MAY_FUNCTION,
                    .label = checker->literal,
                    .things = thing->alone};
}

bt_checked_site *bt_check_site(bt_checker *checker, const bt_ast_expression *at, const void *purpose) {
  bt_checked_site **first = &checker->sites[at->id], *site = *first;
  for (; site && bt_check_spend(checker, 1); site = site->next)
    if (site->purpose == purpose) return site;
  site = bt_check_allocate(checker, sizeof *site);
  if (!site) return NULL;
  *site = (bt_checked_site){.next = *first, .purpose = purpose};
  *first = site;
  return site;
}

bt_thing *bt_check_thing_at(bt_checker *checker, const bt_ast_expression *at, const void *purpose,
                            bt_thing_kind kind) {
  bt_checked_site *site = bt_check_site(checker, at, purpose);
  if (!site) return NULL;
  if (!site->value.kinds) site->value = bt_maybe_thing(checker, bt_check_new_thing(checker, kind));
  return bt_maybe_sole(site->value);
}

static bt_maybe_list new_list(bt_checker *checker, uint32_t count, bt_maybe rest) {
  bt_maybe *items = count ? bt_check_allocate(checker, count * sizeof *items) : NULL;
  return (bt_maybe_list){items, items ? count : 0, rest};
}

bt_maybe_list bt_list_of(bt_checker *checker, const bt_maybe *items, uint32_t count) {
  bt_maybe_list list = new_list(checker, count, bt_maybe_nil());
  for (uint32_t i = 0; i < list.count; i++) list.items[i] = items[i];
  return list;
}

bt_maybe bt_list_from(bt_checker *checker, bt_maybe_list list, uint32_t first) {
  bt_maybe any = list.rest;
  for (uint32_t i = first; i < list.count && bt_check_spend(checker, 1); i++)
    any = bt_maybe_either(checker, any, list.items[i]);
  return any;
}

bt_maybe_list bt_list_either(bt_checker *checker, bt_maybe_list a, bt_maybe_list b) {
  if (a.count == 0 && !a.rest.kinds && !a.rest.label.flags) return b;
  bt_maybe_list list =
      new_list(checker, a.count > b.count ? a.count : b.count, bt_maybe_either(checker, a.rest, b.rest));
  for (uint32_t i = 0; i < list.count; i++)
    list.items[i] = bt_maybe_either(checker, bt_list_at(a, i), bt_list_at(b, i));
  return list;
}

bt_maybe_list bt_list_selected(bt_checker *checker, bt_maybe_list list, bt_bounds selector) {
  if (selector.flags == BT_BOUNDS_BEST) return list;
  bt_maybe_list selected = new_list(checker, list.count, bt_maybe_selected(list.rest, selector));
  for (uint32_t i = 0; i < selected.count; i++)
    selected.items[i] = bt_maybe_selected(list.items[i], selector);
  return selected;
}
