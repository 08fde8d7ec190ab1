/* How far each labelled region reaches, and the table of what it must raise. */
#include "interpreter/compile/compiler.h"

static bt_exit further(bt_exit a, bt_exit b) { return a < b ? a : b; }

bt_exit bt_exit_of_block(bt_compiler *compiler, bt_ast_block block) {
  bt_exit exit = BT_EXIT_NONE;
  for (uint32_t i = block.count;
       i-- > 0 && exit != BT_EXIT_RETURNS && bt_analysis_work(compiler->aliases, 2);)
    exit = further(exit, bt_exit_of_statement(compiler, block.items[i]));
  return exit;
}

bt_exit bt_exit_of_statement(bt_compiler *compiler, const bt_ast_statement *statement) {
  bt_exit exit = BT_EXIT_NONE;
  uint32_t depth;
  if (!BT_RULE_HOLDS(EXIT_EXTENDS)) return exit;
  switch (statement->kind) {
  case BT_AST_RETURN: return BT_EXIT_RETURNS;
  case BT_AST_BREAK:
  case BT_AST_CONTINUE:
    depth = compiler->loops[statement->target->loop.id].depth; /* 0 for a loop within what was asked about */
    if (!depth) return exit;
    return statement->kind == BT_AST_BREAK ? BT_EXIT_BREAKS(depth) : BT_EXIT_CONTINUES(depth);
  case BT_AST_DO: return bt_exit_of_block(compiler, statement->block);
  case BT_AST_IF:
    for (uint32_t i = 0; i < statement->choice.count; i++)
      exit = further(exit, bt_exit_of_block(compiler, statement->choice.branches[i].body));
    return exit;
  case BT_AST_WHILE:
  case BT_AST_REPEAT:
  case BT_AST_FOR_RANGE:
  case BT_AST_FOR_IN:
    exit = bt_exit_of_block(compiler, statement->loop.body);
    depth = compiler->loops[statement->loop.id].depth;
    return depth && exit >= BT_EXIT_BREAKS(depth) ? BT_EXIT_NONE : exit;
  default: return exit;
  }
}

static void add_local(bt_compiler *compiler, bt_locals *locals, const bt_ast_expression *target) {
  if (target->kind != BT_AST_VARIABLE || !bt_is_in_register(compiler, target->variable)) return;
  uint16_t offset = bt_offset(compiler->locals[target->variable->id].place);
  for (uint32_t i = 0; i < locals->count; i++)
    if (locals->items[i] == offset) return;
  if (offset) BT_APPEND(compiler->aliases, locals->items, locals->count, offset);
}

void bt_locals_assigned(bt_compiler *compiler, bt_locals *locals, bt_ast_block block, uint32_t from) {
  for (uint32_t i = from; i < block.count && bt_analysis_work(compiler->aliases, 4); i++) {
    const bt_ast_statement *statement = block.items[i];
    if (statement->kind == BT_AST_ASSIGN) {
      for (uint32_t t = 0; t < statement->assign.targets.count; t++)
        add_local(compiler, locals, statement->assign.targets.items[t]);
    } else if (statement->kind == BT_AST_DO) {
      bt_locals_assigned(compiler, locals, statement->block, 0);
    } else if (statement->kind == BT_AST_IF) {
      for (uint32_t b = 0; b < statement->choice.count; b++)
        bt_locals_assigned(compiler, locals, statement->choice.branches[b].body, 0);
    } else if (bt_ast_is_loop(statement)) {
      bt_locals_assigned(compiler, locals, statement->loop.body, 0);
    }
  }
}

/* ---- From a list of writes to a region ---- */

static bt_channel *channel_of(bt_compiler *compiler, uint16_t site_number, const bt_change *change) {
  bt_aliases *aliases = compiler->aliases;
  bt_site *site = &aliases->vm->sites[site_number];
  uint32_t place = 0;
  for (bt_channel *channel = site->channels; channel; channel = channel->next, place++)
    if (bt_changes_alike(&channel->change, change)) return bt_analysis_work(aliases, place) ? channel : NULL;
  bt_channels *all = &compiler->program->channels;
  bt_channel *channel =
      bt_analysis_work(aliases, place) ? bt_analysis_allocate(aliases, sizeof *channel) : NULL;
  if (!channel) return NULL;
  *channel = (bt_channel){.next = site->channels,
                          .change = *change,
                          .site = site_number,
                          .bit = place < 64 ? (uint64_t)1 << place : 0,
                          .raises = channel->first_raises,
                          .raise_capacity = BT_COUNT(channel->first_raises)};
  if (!BT_APPEND(aliases, all->items, all->count, channel)) return NULL;
  site->channels = channel;
  return channel;
}

/* Adds a channel, unless the current listing has it. */
static void list_channel(bt_compiler *compiler, bt_channels *to, bt_channel *channel) {
  if (!channel || channel->listing == compiler->listing) return;
  channel->listing = compiler->listing;
  BT_APPEND(compiler->aliases, to->items, to->count, channel);
}

static void list_candidates(bt_compiler *compiler, bt_channels *to, const bt_possible_write *write) {
  const bt_variable_facts *facts =
      write->variable ? &compiler->aliases->variables[write->variable->id] : NULL;
  if (facts && facts->lives == BT_LIVES_IN_CELL)
    list_channel(compiler, to, channel_of(compiler, facts->site, &write->change));
  for (uint32_t i = 0; write->things && i < write->things->count; i++) {
    const bt_alias_thing *thing = write->things->things[i];
    if (thing->kind == (write->change.kind == BT_CHANGE_VARIABLE ? BT_THING_ITERATOR : BT_THING_TABLE))
      list_channel(compiler, to, channel_of(compiler, thing->site, &write->change));
  }
}

static bt_target target_of(const bt_compiler *compiler, const bt_possible_write *write) {
  const bt_path *path = &write->path;
  bt_target target = {.change = write->change, .is_cell = !write->things};
  if (!write->things && !write->variable) {
    target.root = (bt_location){BT_IN_STATIC, .cell = write->cell};
    return target;
  }
  target.root =
      path->root ? bt_locate(compiler, path->root) : (bt_location){BT_IN_CALL, .index = path->place};
  for (; target.step_count < path->step_count; target.step_count++) {
    const bt_write_step *step = &path->steps[target.step_count];
    target.steps[target.step_count].key = step->key;
    target.steps[target.step_count].variable = step->capture ? step->capture->id : 0;
  }
  return target;
}

static bool is_static(const bt_compiler *compiler, const bt_possible_write *write) {
  return !write->things &&
         (!write->variable || compiler->aliases->variables[write->variable->id].lives == BT_LIVES_IN_STATIC);
}

/* Whether the write is to something declared in this very turn of this function, which may have been made
 * under the same control label as the test has. */
static bool is_near(const bt_compiler *compiler, const bt_possible_write *write) {
  const bt_ast_variable *root = write->path.root;
  if (!write->has_path || !root || root->owner != compiler->function || write->path.step_count) return false;
  const bt_ast_expression *initial = compiler->aliases->variables[root->id].initial;
  return compiler->locals[root->id].loop_depth == compiler->loop_depth &&
         (write->variable || (initial && initial->kind == BT_AST_TABLE));
}

/* A path is of no use if every object that it could lead to is raised anyway. */
static void add_target(bt_compiler *compiler, bt_region *region, const bt_possible_write *write) {
  bt_target target = target_of(compiler, write);
  uint32_t listed = region->candidates.count, listing = compiler->listing;
  bool needed = is_static(compiler, write);
  compiler->listing = ++compiler->listings;
  list_candidates(compiler, &target.candidates, write);
  compiler->listing = listing;
  for (uint32_t i = 0; i < target.candidates.count; i++) {
    bt_channel *channel = target.candidates.items[i];
    uint32_t place = 0;
    while (place < listed && region->candidates.items[place] != channel) place++;
    bt_analysis_work(compiler->aliases, place);
    needed |= place >= region->channels.count;
    if (place == listed)
      BT_APPEND(compiler->aliases, region->candidates.items, region->candidates.count, channel);
  }
  if (needed) BT_APPEND(compiler->aliases, region->targets, region->target_count, target);
}

static bt_stretch begin(bt_compiler *compiler, bt_position start) {
  if (compiler->writes.count > compiler->write_capacity) compiler->write_capacity = compiler->writes.count;
  compiler->writes.count = 0;
  return (bt_stretch){compiler->aliases,         compiler->summaries,
                      compiler->function,        start,
                      .list = &compiler->writes, .capacity = compiler->write_capacity};
}

static bt_test finish(bt_compiler *compiler) {
  bt_write_list *list = &compiler->writes;
  bt_region region = {0};
  bt_test test = {0};
  compiler->listing = ++compiler->listings;
  for (uint32_t i = 0; i < list->count; i++) {
    bt_possible_write *write = &list->items[i];
    write->has_path = write->has_path && bt_path_is_stable(compiler->aliases, list, write);
    if (!write->has_path) list_candidates(compiler, &region.candidates, write);
  }
  region.channels = region.candidates;
  for (uint32_t i = 0; i < list->count; i++) {
    const bt_possible_write *write = &list->items[i];
    /* A local in a register is listed only because it makes paths unstable. */
    if (write->variable && compiler->aliases->variables[write->variable->id].lives == BT_LIVES_IN_REGISTER)
      continue;
    if (write->has_path || is_static(compiler, write)) add_target(compiler, &region, write);
    if (is_near(compiler, write)) test.flags = BT_FLAG_EAGER;
  }
  bt_program *program = compiler->program;
  if ((region.target_count || region.channels.count) &&
      BT_APPEND(compiler->aliases, program->regions, program->region_count, region))
    test.region = program->region_count - 1;
  return test;
}

/* ---- The regions themselves ---- */

/* Adds all that runs after the current statement, which can exit, up to where the control label is put back.
 */
static void add_what_follows(bt_compiler *compiler, bt_stretch *stretch) {
  for (const bt_nesting *nesting = compiler->nesting; nesting; nesting = nesting->outer) {
    bt_writes_of_block(stretch, nesting->block, nesting->index + 1);
    if (!nesting->loop) continue;
    bt_ast_block rest = {nesting->block.items + nesting->index, nesting->block.count - nesting->index};
    if (bt_exit_of_block(compiler, rest) == BT_EXIT_CONTINUES(compiler->loops[nesting->loop->loop.id].depth))
      return;
    /* The variables that are in scope now serve for the rest of this turn; later turns have their own. */
    bt_position start = stretch->start;
    stretch->start = nesting->loop->at;
    bt_writes_of_turns(stretch, nesting->loop);
    stretch->start = start;
    if (bt_exit_of_statement(compiler, nesting->loop) == BT_EXIT_NONE) return;
  }
}

/* Adds what is evaluated after a condition's first test. */
static void add_after_first_test(bt_stretch *stretch, const bt_ast_expression *condition) {
  if (condition->kind == BT_AST_UNARY && condition->unary.operation == BT_AST_NOT) {
    add_after_first_test(stretch, condition->unary.operand);
  } else if (condition->kind == BT_AST_AND || condition->kind == BT_AST_OR) {
    add_after_first_test(stretch, condition->binary.left);
    bt_writes_of_expression(stretch, condition->binary.right);
  }
}

bt_test bt_region_of_branch(bt_compiler *compiler, const bt_ast_statement *choice, uint32_t branch,
                            bool exits) {
  bt_stretch stretch = begin(compiler, choice->at);
  add_after_first_test(&stretch, choice->choice.branches[branch].condition);
  for (uint32_t i = branch; i < choice->choice.count; i++) {
    if (i > branch) bt_writes_of_expression(&stretch, choice->choice.branches[i].condition);
    bt_writes_of_block(&stretch, choice->choice.branches[i].body, 0);
  }
  if (exits) add_what_follows(compiler, &stretch);
  return finish(compiler);
}

uint32_t bt_region_of_loop(bt_compiler *compiler, const bt_ast_statement *loop, bool exits) {
  bt_stretch stretch = begin(compiler, loop->at);
  bt_writes_of_turns(&stretch, loop);
  if (exits) add_what_follows(compiler, &stretch);
  return finish(compiler).region;
}

static bool share_a_site(bt_aliases *aliases, const bt_set *a, const bt_set *b) {
  for (uint32_t i = 0; i < a->count && bt_analysis_work(aliases, b->count); i++)
    for (uint32_t j = 0; j < b->count; j++)
      if (a->things[i]->site == b->things[j]->site) return true;
  return false;
}

bool bt_loop_annotates(bt_compiler *compiler, const bt_ast_statement *loop) {
  bt_aliases *aliases = compiler->aliases;
  bt_ast_variables variables = loop->loop.variables;
  if (variables.count < 2 || variables.items[1]->assigned || !loop->loop.body.count ||
      aliases->vm->sites_shared)
    return false;
  const bt_ast_variable *element = variables.items[1];
  bt_stretch stretch = begin(compiler, loop->loop.body.items[0]->at);
  bt_writes_of_block(&stretch, loop->loop.body, 0);
  bool writes = false;
  for (uint32_t i = 0; i < compiler->writes.count; i++) {
    const bt_possible_write *write = &compiler->writes.items[i];
    if (!write->things || !share_a_site(aliases, write->things, &aliases->variables[element->id].values))
      continue;
    bool own = write->has_path && write->path.root == element && write->path.step_count == 0;
    if (!own && BT_RULE_HOLDS(OTHER_ELEMENTS)) return false;
    writes = true;
  }
  return writes;
}

uint32_t bt_region_of_expression(bt_compiler *compiler, const bt_ast_expression *logical) {
  bt_stretch stretch = begin(compiler, logical->at);
  bt_writes_of_expression(&stretch, logical->binary.right);
  return finish(compiler).region;
}

uint32_t bt_region_of_call(bt_compiler *compiler, const bt_ast_expression *call) {
  bt_stretch stretch = begin(compiler, (bt_position){INT32_MAX, 0});
  bt_writes_of_call(&stretch, call);
  return finish(compiler).region;
}

uint32_t bt_region_of_iterator(bt_compiler *compiler, const bt_ast_statement *loop) {
  bt_stretch stretch = begin(compiler, (bt_position){INT32_MAX, 0});
  bt_writes_of_iterator(&stretch, loop, false);
  return finish(compiler).region;
}

uint32_t bt_region_of_store(bt_compiler *compiler, const bt_ast_statement *assignment, uint32_t index,
                            bt_change *change) {
  bt_stretch stretch = begin(compiler, assignment->at);
  *change = bt_change_of_assignment(&stretch, assignment, index);
  bt_possible_write write = {
      *change,
      .things = bt_values_of(compiler->aliases, assignment->assign.targets.items[index]->index.object)};
  bt_writes_add(&stretch, write);
  return finish(compiler).region;
}
