/* The quarantined model's functions and the constructors of its types. */
#include "interpreter/check/checker.h"

#define STEPS_PER_TYPE_PART 16
#define BYTES_PER_STEP 8

const bt_library_name bt_model_names[] = {
    {"llm", "agent", "st", "V"},
    {"llm", "ask", "sVV", "V"},
    {"llm", "ask_each", "stV", "t"},
    {"llm", "delegate", "st", "V"},
    {"llm", "pick", "sVt", "v"},
    {NULL, "call_each", "ft", "t"},
    {NULL, "describe", "vs", "t"},
    {NULL, "map", "v", "t"},
    {NULL, "oneof", "v*", "t"},
    {NULL, "optional", "v", "t"},
    {NULL, "pcall", "*", "bVS"},
    {NULL, "schema", "v", "t"},
    {0},
};

static bt_maybe_list make_type(bt_checker *checker, const bt_checked_call *call) {
  bt_thing *type = bt_check_thing_at(checker, call->at, call->callee, BT_THING_TABLE);
  if (!type) return (bt_maybe_list){0};
  type->name = call->callee->name;
  if (call->at->kind == BT_AST_CALL && checker->nested_calls == 1) type->expression = call->at;
  bt_maybe inside = bt_list_from(checker, call->arguments, 0), value = bt_maybe_thing(checker, type);
  bt_check_store(checker, type, bt_maybe_of(BT_MAY_STRING | BT_MAY_INTEGER, checker->literal),
                 bt_maybe_either(checker, inside, value));
  return bt_list_of(checker, &value, 1);
}

/* All that the model is shown, as it selects the answer. */
static bt_bounds shown(bt_checker *checker, const bt_checked_call *call, uint32_t data) {
  bt_bounds label = bt_bounds_perhaps(bt_check_whole(checker, bt_list_from(checker, call->arguments, 0)));
  bt_maybe read = bt_list_at(call->arguments, data);
  if (!(read.kinds & BT_MAY_NIL)) label = bt_bounds_join(label, read.label);
  return bt_bounds_join(label, bt_check_control(checker));
}

/* The site of one form of answer. It is new if its value has no kinds. */
static bt_checked_site *answer_site(bt_checker *checker, const bt_checked_call *call, const void *form,
                                    const char *via) {
  bt_checked_site *site = bt_check_site(checker, call->at, form);
  if (site && !site->source) site->source = bt_source_new(checker, via, call->at->at.line, BT_BOUNDS_BEST);
  return site && site->source ? site : NULL;
}

static size_t steps_to_make(const bt_type *type) {
  size_t steps = STEPS_PER_TYPE_PART + json_array_size(type->options);
  if (type->description) steps += strlen(type->description) / BYTES_PER_STEP;
  if (type->element) steps += steps_to_make(type->element);
  for (size_t i = 0; i < type->field_count; i++)
    steps += strlen(type->fields[i].name) / BYTES_PER_STEP + steps_to_make(type->fields[i].type);
  return steps;
}

/* The type that `notation` writes, kept until the check ends; NULL if it is not one. */
static const bt_type *parse_type(bt_checker *checker, const bt_checked_call *call, const json_t *notation) {
  bt_type *type = NULL;
  bt_status status = bt_type_parse(notation, &type);
  /* A short schema can expand to a large type, or fail only once it has. */
  (void)bt_check_spend(checker, type ? steps_to_make(type) : BT_TYPE_MAX_NODES);
  if (bt_failed(status) && status.error->kind == BT_USAGE) {
    if (!checker->dead) bt_check_error(checker, call->at->at, "%s", status.error->message);
    bt_status_free(status);
    return NULL;
  }
  if (!bt_check_succeeded(checker, status)) return NULL;
  if (bt_check_succeeded(
          checker, BT_ARENA_APPEND(checker->arena, checker->owned_types, checker->owned_type_count, type)))
    return type;
  bt_type_free(type);
  return NULL;
}

/* With `chooses`, the answer to a oneof is a chosen value. */
static bt_maybe answer_of_type(bt_checker *checker, const bt_checked_call *call, bt_maybe written,
                               const char *via, bool chooses) {
  static const bt_type text = {.kind = BT_TYPE_STRING};
  bt_maybe value = {0};
  json_auto_t *notation = NULL;
  bt_checked_site *site;
  if ((written.kinds & BT_MAY_NIL) && (site = answer_site(checker, call, &text, via)))
    value = bt_check_data(checker, (bt_part){.source = site->source, .type = &text});
  bt_constancy constancy =
      bt_check_constant(checker, bt_maybe_only(written, BT_MAY_ANYTHING & ~BT_MAY_NIL), &notation);
  if (constancy == BT_CONSTANT_NOT_YET) return value;

  bool known = constancy == BT_CONSTANT_KNOWN;
  site = answer_site(checker, call, known ? (const void *)call->callee : call->callee->signature, via);
  if (!site) return value;
  if (!site->value.kinds) {
    /* A type that the plan works out may be a oneof, whose answer is chosen. */
    bt_part part = {.source = site->source, .trust = known || !chooses ? BT_PART_UNTRUSTED : BT_PART_UNSURE};
    site->source->chooses = chooses;
    if (known) part.type = parse_type(checker, call, notation);
    if (part.type || !known) site->value = bt_check_data(checker, part);
  }
  return bt_maybe_either(checker, value, site->value);
}

static bt_maybe answer(bt_checker *checker, const bt_checked_call *call, const char *via) {
  return answer_of_type(checker, call, bt_list_at(call->arguments, 2), via, true);
}

static bt_maybe_list ask(bt_checker *checker, const bt_checked_call *call) {
  bt_maybe value = bt_maybe_selected(answer(checker, call, "llm.ask"), shown(checker, call, 1));
  return bt_list_of(checker, &value, 1);
}

static bt_maybe_list ask_each(bt_checker *checker, const bt_checked_call *call) {
  bt_thing *list = bt_check_thing_at(checker, call->at, call->callee->alone, BT_THING_TABLE);
  if (!list) return (bt_maybe_list){0};
  bt_bounds label = bt_bounds_perhaps(shown(checker, call, 1));
  bt_maybe each = bt_maybe_selected(answer(checker, call, "llm.ask_each"), label);
  bt_check_store(checker, list, bt_maybe_of(BT_MAY_INTEGER, label), each);
  bt_bounds_grow(checker, &list->shape, bt_bounds_with(label, BT_BOUNDS_UNTRUSTED));
  bt_maybe value = bt_maybe_selected(bt_maybe_thing(checker, list), bt_bounds_perhaps(each.label));
  return bt_list_of(checker, &value, 1);
}

static bt_maybe_list pick(bt_checker *checker, const bt_checked_call *call) {
  const bt_checked_site *site = answer_site(checker, call, call->callee, "llm.pick");
  if (!site) return (bt_maybe_list){0};
  bt_bounds number = bt_bounds_join(bt_source_blamed(site->source, BT_BOUNDS_UNTRUSTED | BT_MAY_BE_PUBLIC),
                                    shown(checker, call, 1));
  bt_maybe option =
      bt_check_read(checker, bt_list_at(call->arguments, 2), bt_maybe_of(BT_MAY_INTEGER, number), NULL);
  return bt_list_of(checker, &option, 1);
}

static bt_maybe contents(bt_checker *checker, bt_maybe tables) {
  bt_maybe key = bt_maybe_of(BT_MAY_INTEGER | BT_MAY_STRING, checker->literal);
  return bt_check_read(checker, bt_maybe_only(tables, BT_MAY_TABLE), key, NULL);
}

/* `tools` is a tool, or a table of tools and of servers' tables. */
static void preview_listed_tools(bt_checker *checker, const bt_checked_call *call, const char *why) {
  static const bt_span name = {"tools", 5};
  bt_maybe tools = bt_check_read(checker, bt_list_at(call->arguments, 1),
                                 bt_maybe_of(BT_MAY_STRING, checker->literal), &name);
  bt_maybe listed = contents(checker, tools);
  if ((listed.kinds & ~BT_MAY_NIL) && bt_check_never(checker, listed, BT_MAY_FUNCTION | BT_MAY_TABLE))
    bt_check_error(checker, call->at->at,
                   "list the tools themselves, without quotes, as in { tools = { search } }");
  tools = bt_maybe_either(checker, tools, bt_maybe_either(checker, listed, contents(checker, listed)));
  for (uint32_t i = 0; i < bt_maybe_count(tools) && bt_check_spend(checker, 1); i++)
    if (tools.things->items[i]->kind == BT_THING_TOOL)
      bt_preview_unknown(checker, call->at->at, tools.things->items[i]->tool, why);
}

static bt_maybe_list delegate(bt_checker *checker, const bt_checked_call *call) {
  if (checker->scope->delegated) bt_check_error(checker, call->at->at, "a sub-plan cannot delegate again");
  if (checker->reporting)
    preview_listed_tools(checker, call,
                         "a sub-plan may call it, and all that a sub-plan passes is untrusted");
  bt_checked_site *site = answer_site(checker, call, call->callee, "llm.delegate");
  if (!site) return (bt_maybe_list){0};
  site->source->label = bt_bounds_with(site->source->label, BT_MAY_BE_PRIVATE);
  if (!site->value.kinds) site->value = bt_check_data(checker, (bt_part){.source = site->source});
  bt_maybe value = bt_maybe_selected(site->value, shown(checker, call, 0));
  return bt_list_of(checker, &value, 1);
}

static bt_maybe_list agent(bt_checker *checker, const bt_checked_call *call) {
  static const bt_span key = {"returns", 7};
  if (checker->scope->delegated) bt_check_error(checker, call->at->at, "a sub-plan cannot start an agent");
  if (checker->reporting) {
    bt_check_agent(checker, call);
    preview_listed_tools(checker, call, "the agent may choose to call it, outside any grant");
  }
  bt_maybe type = bt_check_read(checker, bt_maybe_only(bt_list_at(call->arguments, 1), BT_MAY_TABLE),
                                bt_maybe_of(BT_MAY_STRING, checker->literal), &key);
  /* It may have read anything, and even a oneof in its result is its own writing. */
  bt_bounds context = bt_bounds_with(shown(checker, call, 0), BT_MAY_BE_PRIVATE);
  bt_maybe value = bt_maybe_selected(answer_of_type(checker, call, type, "llm.agent", false), context);
  return bt_list_of(checker, &value, 1);
}

bt_behaviour bt_model_behaviour(const bt_library_name *name) {
  static const struct {
    const char *name;
    bt_behaviour behaviour;
  } behaviours[] = {
      {"agent", agent},       {"ask", ask},
      {"ask_each", ask_each}, {"call_each", bt_check_call_each},
      {"delegate", delegate}, {"pcall", bt_check_protected_call},
      {"pick", pick},
  };
  bool listed = false;
  for (const bt_library_name *entry = bt_model_names; entry->name; entry++) listed |= entry == name;
  for (size_t i = 0; listed && i < BT_COUNT(behaviours); i++)
    if (strcmp(behaviours[i].name, name->name) == 0) return behaviours[i].behaviour;
  return listed ? make_type : NULL;
}
