/* What the names that a plan does not declare mean: tools, libraries and handles. */
#include "base/text.h"
#include "interpreter/check/checker.h"

static const bt_library_name *const name_lists[] = {bt_library_names, bt_model_names};

static bool is_handle_table(const char *name) {
  return strcmp(name, "input") == 0 || strcmp(name, "earlier") == 0;
}

/* What follows "server." in the name of one of that server's tools; NULL for any other tool. */
static const char *name_in_server(const bt_contract *tool, const char *server) {
  const char *dot = strchr(tool->name, '.');
  return dot && bt_span_is((bt_span){tool->name, (size_t)(dot - tool->name)}, server) ? dot + 1 : NULL;
}

static bt_maybe tool_value(bt_checker *checker, size_t index) {
  bt_thing *tool = bt_check_new_thing(checker, BT_THING_TOOL);
  if (tool) {
    tool->tool = index;
    tool->name = checker->scope->tools[index]->name;
    tool->behaviour = bt_check_tool_call;
  }
  return bt_maybe_thing(checker, tool);
}

static bt_maybe library_value(bt_checker *checker, const bt_library_name *entry) {
  if (!entry->takes && *entry->gives == 'V')
    return bt_maybe_of(BT_MAY_SCALAR, checker->literal); /* json.null */
  if (!entry->takes)
    return bt_maybe_of(*entry->gives == 's' ? BT_MAY_STRING : BT_MAY_NUMBER, checker->literal);
  bt_thing *function = bt_check_new_thing(checker, BT_THING_LIBRARY);
  if (function) {
    function->name = entry->name;
    function->signature = entry;
  }
  return bt_maybe_thing(checker, function);
}

static bt_maybe handle_value(bt_checker *checker, const bt_handle *handle) {
  size_t size = strlen(handle->table) + strlen(handle->name) + 2;
  char *via = bt_check_allocate(checker, size);
  if (!via) return (bt_maybe){0};
  (void)snprintf(via, size, "%s.%s", handle->table, handle->name);
  /* An earlier result's trust is that of its least trusted part, and its readers are not told. */
  bool input = strcmp(handle->table, "input") == 0 && handle->trust == BT_UNTRUSTED;
  unsigned flags = BT_BOUNDS_PRIVATE;
  if (!input) flags |= BT_BOUNDS_BEST;
  if (handle->trust != BT_TRUSTED) flags |= BT_MAY_BE_SWAYED;
  bt_part part = {.source = bt_source_new(checker, via, 0, flags), .type = handle->type};
  if (!input) part.trust = handle->trust == BT_UNTRUSTED ? BT_PART_UNSURE : BT_PART_TRUSTED;
  return bt_check_data(checker, part);
}

static void add_member(bt_checker *checker, bt_thing *table, const char *name, bt_maybe value) {
  bt_member *member = bt_thing_add_member(checker, table, bt_span_of(name));
  if (!member) return;
  member->value = bt_maybe_either(checker, member->value, value);
  member->born_with = true;
}

static void add_handle(bt_checker *checker, bt_thing *table, const bt_handle *handle) {
  bt_maybe value = handle_value(checker, handle);
  add_member(checker, table, handle->name, value);
  bt_member *member = bt_thing_member(checker, table, bt_span_of(handle->name));
  if (member) member->unlisted = handle->unlisted;
  if (handle->name_is_data) bt_maybe_grow(checker, &table->keys, bt_maybe_of(BT_MAY_STRING, value.label));
}

void bt_namespace_open(bt_checker *checker, bt_thing *table) {
  const bt_scope *scope = checker->scope;
  for (size_t i = 0; i < scope->tool_count; i++) {
    const char *name = name_in_server(scope->tools[i], table->name);
    if (name) add_member(checker, table, name, tool_value(checker, i));
  }
  for (size_t i = 0; i < scope->handle_count; i++)
    if (strcmp(scope->handles[i].table, table->name) == 0) add_handle(checker, table, &scope->handles[i]);
  for (size_t i = 0; i < BT_COUNT(name_lists); i++)
    for (const bt_library_name *entry = name_lists[i]; entry->name; entry++)
      if (entry->table && strcmp(entry->table, table->name) == 0)
        add_member(checker, table, entry->name, library_value(checker, entry));
}

typedef struct {
  enum { MEANS_NOTHING, MEANS_TOOL, MEANS_LIBRARY, MEANS_NAMESPACE } kind;
  size_t tool;
  const bt_library_name *entry;
} meaning;

static meaning meaning_of(const bt_scope *scope, const char *name) {
  for (size_t i = 0; i < scope->tool_count; i++) {
    if (*scope->tools[i]->name != *name) continue;
    if (strcmp(scope->tools[i]->name, name) == 0) return (meaning){.kind = MEANS_TOOL, .tool = i};
    if (name_in_server(scope->tools[i], name)) return (meaning){.kind = MEANS_NAMESPACE};
  }
  for (size_t i = 0; i < BT_COUNT(name_lists); i++) {
    for (const bt_library_name *entry = name_lists[i]; entry->name; entry++) {
      const char *global = entry->table ? entry->table : entry->name;
      if (*global == *name && strcmp(global, name) == 0)
        return (meaning){.kind = entry->table ? MEANS_NAMESPACE : MEANS_LIBRARY, .entry = entry};
    }
  }
  return (meaning){.kind = is_handle_table(name) ? MEANS_NAMESPACE : MEANS_NOTHING};
}

bt_maybe bt_check_global(bt_checker *checker, const char *name) {
  meaning found = meaning_of(checker->scope, name);
  if (found.kind == MEANS_NOTHING) return (bt_maybe){0};
  if (found.kind == MEANS_TOOL) return tool_value(checker, found.tool);
  if (found.kind == MEANS_LIBRARY) return library_value(checker, found.entry);
  if (strcmp(name, "string") == 0 && checker->strings.kinds) return checker->strings;
  bt_thing *table = bt_check_new_thing(checker, BT_THING_NAMESPACE);
  if (table) table->name = name;
  return bt_maybe_thing(checker, table);
}

bt_maybe bt_check_assigned_global(bt_checker *checker, const char *name) {
  meaning found = meaning_of(checker->scope, name);
  bool starts_nil = found.kind == MEANS_NOTHING || (found.entry && bt_library_gives_way(name));
  return starts_nil ? bt_maybe_nil() : bt_check_global(checker, name);
}

/* Names from other languages. Those from other Luas are the library's to explain. */
static const struct {
  const char *name, *advice;
} borrowed[] = {
    {"null", "write nil"},
    {"None", "write nil"},
    {"undefined", "write nil"},
    {"True", "write true"},
    {"False", "write false"},
    {"len", "write #value"},
    {"str", "write tostring(value)"},
    {"int", "write math.tointeger(tonumber(value))"},
    {"float", "write tonumber(value)"},
    {"range", "write for i = first, last do"},
    {"enumerate", "write ipairs(list)"},
    {"console", "use print"},
    {"continue", "write goto continue, and put ::continue:: at the end of the loop's body"},
    {"tools", "call a tool by its own name, as in tool{ name = value }"},
};

static const char *advice_for(const char *name) {
  for (size_t i = 0; i < BT_COUNT(borrowed); i++)
    if (strcmp(borrowed[i].name, name) == 0) return borrowed[i].advice;
  return bt_library_advice(bt_span_of(""), bt_span_of(name));
}

static const char *nearest_name(const bt_checker *checker, const char *name) {
  const bt_scope *scope = checker->scope;
  bt_nearest nearest = {.wanted = name};
  for (size_t i = 0; i < scope->tool_count; i++) {
    const char *tool = scope->tools[i]->name, *dot = strchr(tool, '.');
    if (dot && strcmp(dot + 1, name) == 0) return tool;
    bt_nearest_offer(&nearest, tool);
  }
  for (uint32_t i = 0; i < checker->ast->variables.count && i < BT_AST_MAX_GLOBALS; i++)
    bt_nearest_offer(&nearest, checker->ast->variables.items[i]->name);
  for (size_t i = 0; i < BT_COUNT(name_lists); i++)
    for (const bt_library_name *entry = name_lists[i]; entry->name; entry++)
      bt_nearest_offer(&nearest, entry->table ? entry->table : entry->name);
  for (size_t i = 0; i < scope->handle_count; i++) bt_nearest_offer(&nearest, scope->handles[i].table);
  return nearest.best;
}

static void report_unknown(bt_checker *checker, const bt_ast_expression *use) {
  const char *name = use->name, *advice = advice_for(name);
  if (advice) {
    bt_check_error(checker, use->at, "`%s` is not available: %s", name, advice);
    return;
  }
  for (size_t i = 0; i < checker->scope->handle_count; i++) {
    const bt_handle *handle = &checker->scope->handles[i];
    if (strcmp(handle->name, name) != 0) continue;
    bt_check_error(checker, use->at, "unknown name `%.80s`; did you mean `%s.%.80s`?", name, handle->table,
                   name);
    return;
  }
  const char *nearest = nearest_name(checker, name);
  if (!nearest)
    bt_check_error(checker, use->at, "unknown name `%.80s`: it is not a tool, a library or a variable", name);
  else if (strcmp(nearest, name) == 0)
    bt_check_error(checker, use->at,
                   "`%.80s` is not in scope here: declare it above this line, in a block round it", name);
  else
    bt_check_error(checker, use->at, "unknown name `%.80s`; did you mean `%.80s`?", name, nearest);
}

void bt_check_names(bt_checker *checker) {
  const bt_ast *ast = checker->ast;
  for (uint32_t i = 0; i < ast->globals.count && checker->errors.count < BT_CHECK_MAX_ERRORS; i++) {
    const bt_ast_expression *use = ast->globals.items[i];
    if (use->kind == BT_AST_GLOBAL && meaning_of(checker->scope, use->name).kind == MEANS_NOTHING)
      report_unknown(checker, use);
  }
  for (uint32_t i = 0; i < ast->variables.count; i++)
    if (strcmp(ast->variables.items[i]->name, "_ENV") == 0)
      bt_check_error(checker, ast->variables.items[i]->at, "`_ENV` is not available: %s", advice_for("_ENV"));
}
