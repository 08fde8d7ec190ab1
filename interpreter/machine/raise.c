/* Raising: giving a label to what could have been written. */
#include "interpreter/machine/flow.h"

static void raise_field(bt_vm *vm, bt_table *table, const bt_change *change, bt_label label) {
  bt_value *slot = bt_table_find(vm, table, change->key);
  if (change->removes)
    bt_table_may_get_nil(vm, table, BT_RULE(RAISE_FIELD_SHAPE, label), change->key.type == BT_STRING);
  else if (!slot || slot->type == BT_NIL)
    table->shape = bt_select(vm, table->shape, BT_RULE(RAISE_FIELD_SHAPE, label));
  if (!slot && table->count == 0 && change->key.type == BT_STRING)
    slot = bt_table_reserve(vm, table, change->key.as.string);
  bt_label *raised = slot ? &slot->label : &table->absent;
  *raised = bt_select(vm, *raised, BT_RULE(RAISE_FIELD, label));
}

/* Whether it is empty, and everyone may know that. */
static bool is_blank(const bt_vm *vm, const bt_table *table) {
  return table->count == 0 && bt_table_field_count(table) == 0 &&
         bt_label_is_public(vm->labels, table->shape) && bt_label_is_public(vm->labels, table->floor);
}

void bt_table_expect(const bt_vm *vm, bt_table *table, const bt_change *change, bt_label label) {
  bool appends = change->kind == BT_CHANGE_APPEND && !change->removes;
  if (appends && table->flags & BT_TABLE_GATHERED) return;
  bt_table_unitemize(vm, table);
  if (appends && is_blank(vm, table) && !bt_label_is_public(vm->labels, label))
    table->flags |= BT_TABLE_GATHERED;
}

void bt_table_raise(bt_vm *vm, bt_table *table, const bt_change *change, bt_label label) {
  if (change->kind == BT_CHANGE_VARIABLE) return;
  bt_table_expect(vm, table, change, label);
  if (change->kind == BT_CHANGE_FIELD) {
    raise_field(vm, table, change, label);
    return;
  }
  if (change->kind != BT_CHANGE_ORDER)
    table->shape = bt_select(vm, table->shape, BT_RULE(RAISE_SHAPE, label));
  if (change->kind == BT_CHANGE_APPEND)
    table->absent = bt_select(vm, table->absent, BT_RULE(RAISE_ABSENT, label));
  else
    table->floor = bt_select(vm, table->floor, BT_RULE(RAISE_FLOOR, label));
  bt_table_hide_positions(vm, table);
}

static bool grow_raises(bt_vm *vm, bt_channel *channel) {
  size_t size = channel->raise_capacity * sizeof *channel->raises;
  bool owned = channel->raises != channel->first_raises;
  struct bt_raise *raises = bt_vm_resize(vm, owned ? channel->raises : NULL, owned ? size : 0, size * 2);
  if (!raises) return false;
  if (!owned) memcpy(raises, channel->raises, size);
  channel->raises = raises;
  channel->raise_capacity *= 2;
  return true;
}

/* Joins `label` into every earlier raise, merges those that become equal, and adds it as the last. */
static void record_raise(bt_vm *vm, bt_channel *channel, bt_label label) {
  struct bt_raise *raises = channel->raises;
  uint32_t kept = 0;
  for (uint32_t i = 0; i < channel->raise_count; i++) {
    bt_label joined = bt_select(vm, raises[i].label, label);
    if (kept && raises[kept - 1].label == joined) kept--;
    raises[kept++] = (struct bt_raise){raises[i].time, joined};
  }
  vm->fuel -= channel->raise_count;
  /* With no room for another, the last raise is made again: it is as high, so this only costs precision. */
  if (!kept ||
      (raises[kept - 1].label != label && (kept < channel->raise_capacity || grow_raises(vm, channel))))
    channel->raises[kept++].label = label;
  channel->raises[kept - 1].time = ++vm->clock;
  channel->raise_count = kept;
}

void bt_channel_raise(bt_vm *vm, bt_channel *channel, bt_label label) {
  bt_site *site = &vm->sites[channel->site];
  if (site->focused) {
    if (site->focus) bt_table_catch_up(vm, site->focus);
    if (site->focus) bt_table_raise(vm, site->focus, &channel->change, label);
    return;
  }
  record_raise(vm, channel, bt_select(vm, BT_LITERAL, label));
  site->raised_at = vm->clock;
  if (!bt_alike(vm, site->settled, label)) site->settled_channels = 0;
  site->settled = label;
  site->settled_channels |= channel->bit;
}

void bt_channels_free(bt_vm *vm) {
  for (uint32_t i = 0; i < vm->program.channels.count; i++) {
    bt_channel *channel = vm->program.channels.items[i];
    if (channel->raises != channel->first_raises)
      bt_heap_free(vm->options.heap, channel->raises, channel->raise_capacity * sizeof *channel->raises);
  }
}

static bt_label raised_since(const bt_channel *channel, uint64_t stamp) {
  bt_label label = BT_LITERAL;
  for (uint32_t i = channel->raise_count; i > 0 && channel->raises[i - 1].time > stamp; i--)
    label = channel->raises[i - 1].label;
  return label;
}

void bt_table_catch_up_slowly(bt_vm *vm, bt_table *table) {
  for (const bt_channel *channel = vm->sites[table->site].channels; channel; channel = channel->next) {
    bt_label label = raised_since(channel, table->stamp);
    if (label != BT_LITERAL) bt_table_raise(vm, table, &channel->change, label);
    vm->fuel--;
  }
  table->stamp = vm->clock;
}

void bt_variable_catch_up(bt_vm *vm, uint16_t site, uint64_t *stamp, bt_label *label) {
  for (const bt_channel *channel = vm->sites[site].channels; channel; channel = channel->next)
    if (channel->change.kind == BT_CHANGE_VARIABLE)
      *label = bt_select(vm, *label, raised_since(channel, *stamp));
  *stamp = vm->clock;
}

static bt_value root_of(bt_location root, const bt_value *base, const bt_value *call, const bt_value *end) {
  switch (root.kind) {
  case BT_IN_REGISTER: return base[root.index];
  case BT_IN_CAPTURE: return base->as.closure->captures[root.index];
  case BT_IN_STATIC: return (bt_value){.as.cell = root.cell, .type = BT_CELL};
  default: return call && call + root.index < end ? call[root.index] : bt_nil(BT_LITERAL);
  }
}

static bt_value capture_of(bt_value function, uint32_t variable) {
  if (function.type != BT_CLOSURE) return bt_nil(BT_LITERAL);
  const bt_prototype *prototype = function.as.closure->prototype;
  for (uint16_t i = 0; i < prototype->capture_count; i++)
    if (prototype->captures[i].variable == variable) return function.as.closure->captures[i];
  return bt_nil(BT_LITERAL);
}

/* What a variable holds, selected by the way to it. */
static bt_value contents_of(bt_vm *vm, bt_value variable) {
  if (variable.type != BT_CELL) return variable;
  bt_cell_catch_up(vm, variable.as.cell);
  bt_value held = variable.as.cell->value;
  held.label = bt_select(vm, held.label, variable.label);
  return held;
}

static bt_value follow(bt_vm *vm, const bt_target *target, bt_value at) {
  for (uint32_t i = 0; i < target->step_count; i++) {
    bt_value from = contents_of(vm, at), key = target->steps[i].key;
    if (key.type == BT_NIL)
      at = capture_of(from, target->steps[i].variable);
    else if (from.type == BT_TABLE || from.type == BT_STRING)
      at = bt_table_get(vm, from.type == BT_TABLE ? from : bt_table_value(vm->string_library, from.label),
                        key);
    else
      at = bt_nil(BT_LITERAL);
    at.label = bt_select(vm, at.label, from.label);
  }
  return target->is_cell ? at : contents_of(vm, at);
}

static void raise_target(bt_vm *vm, const bt_target *target, bt_value root, bt_label label) {
  bt_value found = follow(vm, target, root);
  /* In another run the path may lead elsewhere, and the region may write there. */
  if (BT_RULE(RAISE_BY_PATH, found.label) != BT_LITERAL)
    bt_channels_raise(vm, target->candidates, found.label);
  if (found.type == BT_TABLE) {
    bt_table_catch_up(vm, found.as.table);
    bt_table_raise(vm, found.as.table, &target->change, label);
  } else if (found.type == BT_CELL) {
    found.as.cell->value.label = bt_select(vm, found.as.cell->value.label, BT_RULE(RAISE_VARIABLE, label));
  } else if (found.type == BT_ITERATOR) {
    found.as.state->label = bt_select(vm, found.as.state->label, BT_RULE(RAISE_ITERATOR, label));
  }
}

static void raise_targets(bt_vm *vm, const bt_region *region, bt_label label, const bt_value *base,
                          const bt_value *call, const bt_value *end) {
  for (uint32_t i = 0; i < region->target_count; i++) {
    const bt_target *target = &region->targets[i];
    raise_target(vm, target, root_of(target->root, base, call, end), label);
  }
  vm->fuel -= region->target_count;
}

void bt_region_raise_targets(bt_vm *vm, uint32_t region, bt_label label, bt_value *base) {
  raise_targets(vm, &vm->program.regions[region], label, base, NULL, NULL);
}

void bt_region_raise(bt_vm *vm, uint32_t region, bt_label label, bt_value *base, const bt_value *call,
                     const bt_value *end) {
  const bt_region *writes = &vm->program.regions[region];
  if (writes->target_count) raise_targets(vm, writes, label, base, call, end);
  if (BT_RULE_HOLDS(RAISE_SITES)) bt_channels_raise(vm, writes->channels, label);
  vm->fuel -= writes->channels.count / 4;
}

void bt_region_raise_candidates(bt_vm *vm, uint32_t region, bt_label label) {
  bt_channels candidates = vm->program.regions[region].candidates;
  bt_channels_raise(vm, candidates, label);
  vm->fuel -= candidates.count / 4;
}
