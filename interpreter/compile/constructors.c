/* Table constructors. A plain record or a short list is made in one instruction, from its finished values. */
#include "interpreter/compile/compiler.h"

#define MOST_AT_ONCE 32 /* values in one instruction, which has a bit for each */
#define MOST_SPARE 4    /* room for fields that the plan adds later */

static bool may_be_nil(const bt_compiler *compiler, const bt_ast_expression *value) {
  return bt_values_of(compiler->aliases, value)->nil;
}

/* NULL unless every key is a different name. */
static const bt_layout *layout_of(const bt_compiler *compiler, const bt_ast_expression *constructor) {
  bt_vm *vm = compiler->aliases->vm;
  const bt_layout *layout = vm->empty_layout;
  for (uint32_t i = 0; i < constructor->table.count && layout; i++) {
    const bt_ast_expression *key = constructor->table.fields[i].key;
    bt_value name = key ? bt_constant_key(compiler->aliases, key) : bt_nil(BT_LITERAL);
    if (name.type != BT_STRING || bt_layout_find(layout, name.as.string) < layout->count) return NULL;
    layout = bt_layout_extend(vm, layout, name.as.string);
  }
  return layout;
}

static bool is_open_tail(const bt_compiler *compiler, const bt_ast_expression *constructor, uint32_t index) {
  const bt_ast_field *field = &constructor->table.fields[index];
  return index + 1 == constructor->table.count && !field->key && bt_is_open(compiler->aliases, field->value);
}

static bool is_short_list(const bt_compiler *compiler, const bt_ast_expression *constructor) {
  for (uint32_t i = 0; i < constructor->table.count; i++)
    if (i == MOST_AT_ONCE || constructor->table.fields[i].key || is_open_tail(compiler, constructor, i))
      return false;
  return true;
}

static void compile_at_once(bt_compiler *compiler, const bt_ast_expression *constructor,
                            bt_instruction make) {
  make.b = bt_offset(compiler->top);
  make.c = (uint16_t)constructor->table.count;
  for (uint32_t i = 0; i < constructor->table.count; i++) {
    bt_compile_pushed(compiler, constructor->table.fields[i].value);
    make.may_be_nil |= (uint32_t)may_be_nil(compiler, constructor->table.fields[i].value) << i;
  }
  bt_emit(compiler, constructor, make);
}

static void compile_field(bt_compiler *compiler, const bt_ast_field *field, uint32_t table,
                          int64_t position) {
  bt_instruction fill = {BT_OP_FILL, .flags = may_be_nil(compiler, field->value) ? 0 : BT_FLAG_PRESENT,
                         .a = bt_offset(table), .constant = bt_integer(position, BT_LITERAL)};
  fill.c = bt_offset(bt_compile_pushed(compiler, field->key));
  fill.b = bt_offset(bt_compile_operand(compiler, field->value));
  bt_emit(compiler, field->key, fill);
}

/* Compiles the positional items that start at `index`, some at least, and gives how many. */
static uint32_t compile_items(bt_compiler *compiler, const bt_ast_expression *constructor, uint32_t index,
                              bt_instruction fill) {
  const bt_ast_field *fields = constructor->table.fields;
  bool unsure = may_be_nil(compiler, fields[index].value);
  uint32_t end = index;
  fill.b = bt_offset(compiler->top);
  if (is_open_tail(compiler, constructor, index)) {
    bt_compile_call(compiler, fields[end++].value, BT_OP_CALL, BT_OPEN);
    fill.c = BT_OPEN;
  } else {
    for (; end < constructor->table.count && fill.c < MOST_AT_ONCE && !fields[end].key &&
           !is_open_tail(compiler, constructor, end) && may_be_nil(compiler, fields[end].value) == unsure;
         end++, fill.c++)
      bt_compile_pushed(compiler, fields[end].value);
    if (!unsure) fill.flags |= BT_FLAG_PRESENT;
  }
  if (end == constructor->table.count || fields[end].key) fill.flags |= BT_FLAG_LAST;
  bt_emit(compiler, constructor, fill);
  return end - index;
}

static uint32_t compile_piecemeal(bt_compiler *compiler, const bt_ast_expression *constructor,
                                  uint16_t site) {
  uint32_t table = bt_reserve(compiler, 1);
  int64_t position = 1;
  bt_emit(compiler, constructor, (bt_instruction){BT_OP_LIST, .a = bt_offset(table), .site = site});
  for (uint32_t i = 0; i < constructor->table.count; compiler->top = table + 1) {
    if (constructor->table.fields[i].key) {
      compile_field(compiler, &constructor->table.fields[i++], table, position);
      continue;
    }
    bt_instruction fill = {BT_OP_FILL_ITEMS, .a = bt_offset(table),
                           .constant = bt_integer(position, BT_LITERAL)};
    uint32_t count = compile_items(compiler, constructor, i, fill);
    i += count;
    position += count;
  }
  return table;
}

uint32_t bt_compile_table(bt_compiler *compiler, const bt_ast_expression *constructor, uint32_t to) {
  const bt_alias_thing *thing = compiler->aliases->expressions[constructor->id].table;
  bt_instruction make = {BT_OP_LIST, .a = bt_offset(to), .site = thing->site};
  const bt_layout *layout = layout_of(compiler, constructor);
  if (layout) {
    make.operation = BT_OP_RECORD;
    make.layout = layout;
    make.room = thing->field_count - layout->count <= MOST_SPARE ? thing->field_count : layout->count;
  } else if (!is_short_list(compiler, constructor)) {
    return compile_piecemeal(compiler, constructor, thing->site);
  }
  compile_at_once(compiler, constructor, make);
  return to;
}
