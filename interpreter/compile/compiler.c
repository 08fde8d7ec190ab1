/* Instructions, registers, variables and functions. */
#include "interpreter/compile/compiler.h"

/* About a byte allocated or a nanosecond spent for each; a model's plan takes some thousands. */
#define MOST_WORK 400000000
#define INSTRUCTIONS_PER_STEP 4

static bool grow_code(bt_compiler *compiler) {
  bt_program *program = compiler->program;
  size_t capacity = compiler->code_capacity ? compiler->code_capacity * 2 : 64;
  bt_instruction *code = realloc(program->code, capacity * sizeof *code);
  if (code) program->code = code;
  bt_source_place *places = code ? realloc(program->places, capacity * sizeof *places) : NULL;
  if (!places) return bt_analysis_try(compiler->aliases, bt_out_of_memory());
  program->places = places;
  compiler->code_capacity = capacity;
  return true;
}

bt_instruction *bt_emit(bt_compiler *compiler, const bt_ast_expression *source, bt_instruction instruction) {
  bt_program *program = compiler->program;
  if (bt_analysis_failed(compiler->aliases) ||
      (program->length == compiler->code_capacity && !grow_code(compiler)))
    return &compiler->spare;
  bool repeats = compiler->loop_depth || compiler->aliases->functions[compiler->function->id].recursive;
  program->places[program->length] =
      (bt_source_place){source ? source->at.line : compiler->line, repeats, source};
  program->code[program->length] = instruction;
  return &program->code[program->length++];
}

void bt_jumps_add(bt_compiler *compiler, bt_jumps *jumps) {
  if (bt_analysis_failed(compiler->aliases)) return;
  compiler->program->code[compiler->program->length - 1].jump = (int32_t)jumps->last;
  jumps->last = (uint32_t)compiler->program->length;
}

void bt_jumps_aim(bt_compiler *compiler, bt_jumps *jumps, uint32_t target) {
  while (jumps->last) {
    bt_instruction *jump = &compiler->program->code[jumps->last - 1];
    int32_t distance = ((int32_t)target - (int32_t)jumps->last) * (int32_t)sizeof *jump;
    jumps->last = (uint32_t)jump->jump;
    jump->jump = distance;
  }
}

uint16_t bt_cost_since(const bt_compiler *compiler, uint32_t start) {
  uint32_t cost = 1 + (bt_here(compiler) - start) / INSTRUCTIONS_PER_STEP;
  return cost < UINT16_MAX ? (uint16_t)cost : UINT16_MAX;
}

uint32_t bt_reserve(bt_compiler *compiler, uint32_t count) {
  compiler->top += count;
  if (compiler->top > compiler->most) compiler->most = compiler->top;
  if (compiler->top >= BT_MAX_REGISTERS && !bt_analysis_failed(compiler->aliases))
    compiler->aliases->failure =
        bt_at_line(bt_fail(BT_CHECK, "this needs more than %d values at once; split it up", BT_MAX_REGISTERS),
                   compiler->line);
  return compiler->top - count;
}

static const bt_variable_facts *facts_of(const bt_compiler *compiler, const bt_ast_variable *variable) {
  return &compiler->aliases->variables[variable->id];
}

bool bt_is_in_register(const bt_compiler *compiler, const bt_ast_variable *variable) {
  return variable->owner == compiler->function && !(variable->captured && variable->assigned);
}

bt_location bt_locate(const bt_compiler *compiler, const bt_ast_variable *variable) {
  const bt_variable_facts *facts = facts_of(compiler, variable);
  if (facts->lives == BT_LIVES_IN_STATIC) return (bt_location){BT_IN_STATIC, .cell = facts->cell};
  if (variable->owner == compiler->function)
    return (bt_location){BT_IN_REGISTER, .index = compiler->locals[variable->id].place};
  const bt_prototype *prototype = &compiler->program->prototypes[compiler->function->id];
  uint32_t index = 0;
  while (index + 1 < prototype->capture_count && prototype->captures[index].variable != variable->id) index++;
  return (bt_location){BT_IN_CAPTURE, .index = index};
}

static bt_value cell_of(const bt_variable_facts *facts) {
  return (bt_value){.as.cell = facts->cell, .type = BT_CELL};
}

void bt_declare(bt_compiler *compiler, const bt_ast_variable *variable, uint32_t place) {
  const bt_variable_facts *facts = facts_of(compiler, variable);
  compiler->locals[variable->id] = (bt_local){(uint16_t)place, (uint16_t)compiler->loop_depth};
  if (facts->lives == BT_LIVES_IN_STATIC)
    bt_emit(compiler, NULL,
            (bt_instruction){BT_OP_NEW_STATIC, .a = bt_offset(place), .constant = cell_of(facts)});
  else if (facts->lives == BT_LIVES_IN_CELL)
    bt_emit(compiler, NULL, (bt_instruction){BT_OP_NEW_CELL, .a = bt_offset(place), .site = facts->site});
}

void bt_undeclare(bt_compiler *compiler, bt_ast_variables variables) {
  for (uint32_t i = 0; i < variables.count; i++) compiler->locals[variables.items[i]->id].place = 0;
}

static void move(bt_compiler *compiler, uint32_t to, uint32_t from) {
  if (to != from)
    bt_emit(compiler, NULL, (bt_instruction){BT_OP_MOVE, .a = bt_offset(to), .b = bt_offset(from)});
}

/* Reads or writes a variable that is not simply in a register. */
static void reach(bt_compiler *compiler, const bt_ast_variable *variable, uint32_t place, bool writing) {
  const bt_variable_facts *facts = facts_of(compiler, variable);
  bt_location where = bt_locate(compiler, variable);
  bt_instruction instruction = {.a = bt_offset(place), .b = (uint16_t)where.index};
  if (where.kind == BT_IN_STATIC) {
    instruction.operation = writing ? BT_OP_SET_STATIC : BT_OP_GET_STATIC;
    instruction.constant = cell_of(facts);
  } else if (where.kind == BT_IN_REGISTER) {
    instruction.operation = writing ? BT_OP_SET_CELL : BT_OP_GET_CELL;
    instruction.b = bt_offset(where.index);
  } else if (facts->lives == BT_LIVES_IN_CELL) {
    instruction.operation = writing ? BT_OP_SET_SHARED : BT_OP_GET_SHARED;
  } else {
    instruction.operation = BT_OP_GET_CAPTURE;
  }
  bt_emit(compiler, NULL, instruction);
}

void bt_compile_load(bt_compiler *compiler, const bt_ast_variable *variable, uint32_t to) {
  if (bt_is_in_register(compiler, variable))
    move(compiler, to, compiler->locals[variable->id].place);
  else
    reach(compiler, variable, to, false);
}

void bt_compile_store(bt_compiler *compiler, const bt_ast_variable *variable, uint32_t from) {
  if (bt_is_in_register(compiler, variable))
    move(compiler, compiler->locals[variable->id].place, from);
  else
    reach(compiler, variable, from, true);
}

void bt_compile_closure(bt_compiler *compiler, const bt_ast_function *function, uint32_t to) {
  bt_prototype *prototype = &compiler->program->prototypes[function->id];
  prototype->captures =
      bt_analysis_allocate(compiler->aliases, function->upvalues.count * sizeof *prototype->captures);
  for (uint32_t i = 0; prototype->captures && i < function->upvalues.count; i++) {
    const bt_ast_variable *variable = function->upvalues.items[i];
    if (facts_of(compiler, variable)->lives != BT_LIVES_IN_STATIC)
      prototype->captures[prototype->capture_count++] =
          (bt_captured_variable){bt_locate(compiler, variable), variable->id};
  }
  bt_emit(compiler, NULL, (bt_instruction){BT_OP_CLOSURE, .a = bt_offset(to), .prototype = prototype});
}

static void compile_function(bt_compiler *compiler, const bt_ast_function *function) {
  bt_prototype *prototype = &compiler->program->prototypes[function->id];
  compiler->function = function;
  compiler->top = compiler->most = 0;
  compiler->in_region = false;
  compiler->line = function->at.line;
  prototype->start = bt_here(compiler);
  prototype->parameter_count = (uint16_t)function->parameters.count;
  prototype->variadic = function->variadic;
  bt_reserve(compiler, 1 + function->parameters.count);
  for (uint32_t i = 0; i < function->parameters.count; i++)
    bt_declare(compiler, function->parameters.items[i], 1 + i);
  bt_compile_block(compiler, function->body, NULL);
  compiler->line = function->end_line;
  bt_emit(compiler, NULL, (bt_instruction){BT_OP_RETURN, .flags = compiler->in_region ? BT_FLAG_SELECTS : 0});
  prototype->cost = bt_cost_since(compiler, prototype->start);
  /* A value is worked out in the next free register before that is taken. */
  prototype->frame_size = compiler->most + 1;
  if (prototype->frame_size > compiler->program->largest_frame)
    compiler->program->largest_frame = prototype->frame_size;
}

bt_status bt_compile(bt_vm *vm, const bt_globals *globals) {
  bt_program *program = &vm->program;
  const bt_ast *ast = program->ast;
  bt_aliases aliases = {.vm = vm, .globals = globals, .ast = ast, .work_left = MOST_WORK};
  bt_compiler compiler = {.aliases = &aliases, .program = program};
  bt_region nothing = {0};
  bt_aliases_find(&aliases);
  compiler.summaries = bt_summarise(&aliases);
  compiler.locals = bt_analysis_allocate(&aliases, ast->variables.count * sizeof *compiler.locals);
  compiler.loops = bt_analysis_allocate(&aliases, ast->loop_count * sizeof *compiler.loops);
  program->prototypes = bt_analysis_allocate(&aliases, ast->function_count * sizeof *program->prototypes);
  BT_APPEND(&aliases, program->regions, program->region_count, nothing);
  for (uint32_t i = 0; i < ast->function_count && !bt_analysis_failed(&aliases); i++)
    compile_function(&compiler, ast->functions[i]);
  BT_TRY(aliases.failure);
  for (uint32_t i = 0; i < ast->function_count; i++)
    program->prototypes[i].code = &program->code[program->prototypes[i].start - 1];
  return BT_OK;
}
