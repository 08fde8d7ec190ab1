/* Reading and writing the tables that a value may be. */
#include "interpreter/check/checker.h"

/* Data and namespaces are filled in when first used, since most of them never is. */
static void open_table(bt_checker *checker, bt_thing *table) {
  if (table->opened) return;
  table->opened = true;
  if (table->kind == BT_THING_DATA) bt_data_open(checker, table);
  if (table->kind == BT_THING_NAMESPACE) bt_namespace_open(checker, table);
}

/* Table number `index` among the things of `object`, or NULL if that one is a function. */
static bt_thing *table_at(bt_checker *checker, bt_maybe object, uint32_t index) {
  bt_thing *thing = object.things->items[index];
  if (!bt_thing_is_table(thing) || !bt_check_spend(checker, 1)) return NULL;
  open_table(checker, thing);
  return thing;
}

bt_member *bt_thing_member(bt_checker *checker, bt_thing *table, bt_span name) {
  open_table(checker, table);
  for (bt_member *member = table->members; member && bt_check_spend(checker, 1); member = member->next)
    if (member->name.length == name.length && bt_check_spend(checker, name.length / 256) &&
        memcmp(member->name.bytes, name.bytes, name.length) == 0)
      return member;
  return NULL;
}

bt_member *bt_thing_add_member(bt_checker *checker, bt_thing *table, bt_span name) {
  bt_member *member = bt_thing_member(checker, table, name);
  if (member) return member;
  member = bt_check_allocate(checker, sizeof *member);
  if (!member) return NULL;
  bt_member **end = &table->members;
  while (*end) end = &(*end)->next;
  member->name = name;
  checker->grew = true;
  return *end = member;
}

/* `label`, of something in `table`, with what bears on the whole table. */
static bt_bounds held_in(const bt_thing *table, bt_bounds label) {
  label = bt_bounds_select(label, bt_bounds_perhaps(table->raised));
  const bt_source *source = table->part.source;
  if (source) label = bt_bounds_select(label, bt_bounds_perhaps(source->raised));
  if (!source || !(source->spoiled.flags & BT_MAY_BE_SWAYED)) return label;
  return bt_bounds_join(label, bt_bounds_perhaps(bt_bounds_with(source->spoiled, BT_MAY_BE_UNTRUSTED)));
}

static bt_maybe read_table(bt_checker *checker, bt_thing *table, unsigned key_kinds, const bt_span *name) {
  bt_maybe found = {0};
  const bt_member *named = name ? bt_thing_member(checker, table, *name) : NULL;
  if (named) found = named->value;
  if (!name && (key_kinds & BT_MAY_STRING))
    for (const bt_member *member = table->members; member && bt_check_spend(checker, 1);
         member = member->next)
      found = bt_maybe_either(checker, found, member->value);
  if (key_kinds & BT_MAY_NUMBER) found = bt_maybe_either(checker, found, table->items);
  if (key_kinds & ~(BT_MAY_NUMBER | BT_MAY_NIL)) found = bt_maybe_either(checker, found, table->others);
  bool as_made = table->kind == BT_THING_TABLE && !table->written && !table->others.kinds;
  if (!named || !named->born_with || key_kinds != BT_MAY_STRING || ((found.kinds & BT_MAY_NIL) && !as_made))
    found =
        bt_maybe_either(checker, found, bt_maybe_selected(bt_maybe_nil(), bt_bounds_perhaps(table->shape)));
  if (!(named && named->born_with) && (table->shape.flags & BT_MAY_BE_UNTRUSTED))
    found.label = bt_bounds_with(found.label, BT_MAY_BE_STRAY_NIL);
  found.label = held_in(table, found.label);
  return found;
}

bt_maybe bt_check_read(bt_checker *checker, bt_maybe object, bt_maybe key, const bt_span *name) {
  bt_maybe found = {0};
  if (!key.kinds) return found;
  for (uint32_t i = 0; i < bt_maybe_count(object); i++) {
    bt_thing *table = table_at(checker, object, i);
    if (table) found = bt_maybe_either(checker, found, read_table(checker, table, key.kinds, name));
  }
  if (object.kinds & BT_MAY_STRING)
    found = bt_maybe_either(checker, found, bt_check_read(checker, checker->strings, key, name));
  return bt_maybe_selected(bt_maybe_selected(found, object.label), key.label);
}

bt_maybe bt_check_look_up(bt_checker *checker, bt_maybe object, bt_maybe key) {
  bt_maybe found = bt_check_read(checker, object, key, bt_maybe_name(key));
  unsigned untrusted = BT_MAY_BE_UNTRUSTED | BT_MAY_BE_STRAY_NIL | BT_MAY_BE_MISS;
  if ((found.kinds & BT_MAY_NIL) && (key.label.flags & untrusted))
    found.label = bt_bounds_with(found.label, BT_MAY_BE_MISS);
  return found;
}

bt_maybe bt_check_items(bt_checker *checker, bt_maybe object) {
  bt_maybe position = bt_maybe_of(BT_MAY_INTEGER, bt_check_shape(checker, object));
  return bt_check_read(checker, object, position, NULL);
}

bt_maybe bt_check_keys(bt_checker *checker, bt_maybe object) {
  bt_maybe keys = bt_maybe_nil();
  for (uint32_t i = 0; i < bt_maybe_count(object); i++) {
    const bt_thing *table = table_at(checker, object, i);
    if (!table) continue;
    keys = bt_maybe_either(checker, keys, table->keys);
    if (table->members) keys = bt_maybe_either(checker, keys, bt_maybe_of(BT_MAY_STRING, BT_BOUNDS_LITERAL));
  }
  keys.label = bt_bounds_perhaps(bt_bounds_either(keys.label, bt_check_shape(checker, object)));

  return keys;
}

bt_bounds bt_check_shape(bt_checker *checker, bt_maybe object) {
  bt_bounds shape = BT_BOUNDS_LITERAL;
  for (uint32_t i = 0; i < bt_maybe_count(object); i++) {
    const bt_thing *table = table_at(checker, object, i);
    if (table) shape = bt_bounds_either(shape, held_in(table, table->shape));
  }
  return bt_bounds_select(shape, object.label);
}

void bt_check_store(bt_checker *checker, bt_thing *table, bt_maybe key, bt_maybe value) {
  const bt_span *name = bt_maybe_name(key);
  bt_member *member = name ? bt_thing_add_member(checker, table, *name) : NULL;
  if (member) bt_maybe_grow(checker, &member->value, value);
  if (key.kinds & BT_MAY_NUMBER) bt_maybe_grow(checker, &table->items, value);
  unsigned told_apart = BT_MAY_NIL | BT_MAY_NUMBER | (name ? BT_MAY_STRING : 0);
  if (key.kinds & ~told_apart) bt_maybe_grow(checker, &table->others, value);
  bt_maybe_grow(checker, &table->keys, name ? bt_maybe_only(key, ~(unsigned)BT_MAY_STRING) : key);
  /* Which keys there are depends on the value too, because it could have been nil. */
  bt_bounds_grow(checker, &table->shape, bt_bounds_select(key.label, value.label));
  bt_bounds_grow(checker, &table->raised, key.label);
}

void bt_check_write(bt_checker *checker, bt_maybe object, bt_maybe key, bt_maybe value, bool named) {
  bt_bounds selector = bt_bounds_perhaps(bt_bounds_either(object.label, bt_check_control(checker)));
  if (named)
    value = bt_maybe_selected(value, selector);
  else
    key = bt_maybe_selected(key, selector);
  /* Where a list has a gap is counted, not chosen. */
  if ((key.kinds & BT_MAY_NUMBER) && (value.kinds & BT_MAY_NIL))
    key.label = bt_bounds_compute(key.label, bt_bounds_perhaps(value.label));
  for (uint32_t i = 0; i < bt_maybe_count(object); i++) {
    bt_thing *table = table_at(checker, object, i);
    if (!table) continue;
    if (!table->written) checker->grew = table->written = true;
    if (table->part.source) bt_bounds_grow(checker, &table->part.source->raised, selector);
    bt_check_store(checker, table, key, value);
  }
}

typedef struct {
  bt_bounds label;
  bt_thing *waiting;
} survey;

static void include(bt_checker *checker, survey *whole, bt_maybe value) {
  whole->label = bt_bounds_either(whole->label, value.label);
  for (uint32_t i = 0; i < bt_maybe_count(value); i++) {
    bt_thing *table = table_at(checker, value, i);
    if (!table || table->visit == checker->visit) continue;
    table->visit = checker->visit;
    table->next_to_visit = whole->waiting;
    whole->waiting = table;
  }
}

bt_bounds bt_check_whole(bt_checker *checker, bt_maybe value) {
  survey whole = {0};
  checker->visit++;
  include(checker, &whole, value);
  while (whole.waiting) {
    const bt_thing *table = whole.waiting;
    whole.waiting = table->next_to_visit;
    whole.label = bt_bounds_either(whole.label, held_in(table, table->shape));
    include(checker, &whole, table->items);
    include(checker, &whole, table->others);
    include(checker, &whole, table->keys);
    for (const bt_member *member = table->members; member && bt_check_spend(checker, 1);
         member = member->next)
      include(checker, &whole, member->value);
  }
  return bt_bounds_join(value.label, bt_bounds_perhaps(whole.label));
}
