/* llm.agent: finds the mistakes in its grants, and previews them. */
#include "interpreter/check/checker.h"
#include "taint/grant.h"

static bt_maybe field_of(bt_checker *checker, bt_maybe tables, const char *name) {
  bt_span key = bt_span_of(name);
  return bt_check_read(checker, bt_maybe_only(tables, BT_MAY_TABLE),
                       bt_maybe_of(BT_MAY_STRING, checker->literal), &key);
}

static bool is_given(bt_maybe value) { return value.kinds & ~BT_MAY_NIL; }

/* What is known of one grant's terms. A value that is worked out is stood in for. */
typedef struct {
  json_t *json;
  bool exact; /* nothing was stood in for */
} terms;

static json_t *constant_or(bt_checker *checker, bt_maybe value, terms *known, json_t *stand_in) {
  json_t *constant = NULL;
  if (bt_check_constant(checker, value, &constant) != BT_CONSTANT_KNOWN) {
    known->exact = false;
    json_decref(constant);
    return stand_in;
  }
  json_decref(stand_in);
  return constant;
}

static json_t *stand_in_for(bt_span key) {
  if (bt_span_is(key, "one_of") || bt_span_is(key, "reveals")) return json_pack("[s]", "computed");
  if (bt_span_is(key, "min")) return json_real(-1e300);
  if (bt_span_is(key, "max")) return json_real(1e300);
  if (bt_span_is(key, "times")) return json_integer(1);
  return bt_span_is(key, "any") || bt_span_is(key, "recognised") ? json_true() : json_string("computed");
}

/* `depth` counts the tables that are looked into: the grant, its `args`, and a bound. */
static json_t *describe(bt_checker *checker, bt_maybe value, bt_span key, int depth, terms *known) {
  const bt_thing *table = bt_maybe_sole(value);
  if (depth == 0 || !table || table->kind != BT_THING_TABLE || !table->members || table->written)
    return constant_or(checker, value, known, bt_span_is(key, "args") ? json_object() : stand_in_for(key));
  json_t *object = json_object();
  for (const bt_member *member = table->members; member && bt_check_spend(checker, 1);
       member = member->next) {
    if (!is_given(member->value) || (key.length == 0 && bt_span_is(member->name, "tool"))) continue;
    json_object_setn_new(object, member->name.bytes, member->name.length,
                         describe(checker, member->value, member->name, depth - 1, known));
  }
  return object;
}

typedef struct {
  bt_buffer wide; /* the wide grants, in words */
  bool may_be_wide;
} findings;

static void check_grant(bt_checker *checker, bt_position at, bt_maybe grant, size_t tool, findings *found) {
  const bt_contract *contract = checker->scope->tools[tool];
  terms known = {.exact = true};
  json_auto_t *json = describe(checker, grant, bt_span_of(""), 3, &known);
  BT_AUTO(bt_grant_clear) bt_grant read = {0};
  bt_status status =
      json_is_object(json) ? bt_grant_read(contract, &(bt_labelled){.json = json}, NULL, &read) : BT_OK;
  if (bt_failed(status) && !checker->dead) bt_check_error(checker, at, "%s", status.error->message);
  if (!bt_succeeded(status)) return;
  BT_AUTO_BUFFER bt_buffer words = {0};
  if (known.exact && read.contract)
    bt_grant_explain(&read, NULL, &words);
  else
    bt_buffer_format(&words, "The agent may call %s within bounds that the plan works out.", contract->name);
  if (read.contract && bt_grant_is_wide(&read)) {
    bt_buffer_format(&found->wide, "%s%s", found->wide.length ? " " : "", bt_buffer_string(&words));
  } else {
    found->may_be_wide |= !known.exact;
  }
  bt_preview_granted(checker, at, tool, bt_buffer_string(&words));
}

static void check_grants(bt_checker *checker, bt_position at, bt_maybe list, findings *found) {
  bt_maybe grants = bt_check_items(checker, bt_maybe_only(list, BT_MAY_TABLE));
  for (uint32_t i = 0; i < bt_maybe_count(grants) && bt_check_spend(checker, 1); i++) {
    bt_maybe grant = bt_maybe_thing(checker, grants.things->items[i]),
             tools = field_of(checker, grant, "tool");
    if (bt_check_never(checker, tools, BT_MAY_FUNCTION))
      bt_check_error(checker, at,
                     "each grant names its tool without quotes, as in { tool = archive, times = 1 }");
    for (uint32_t t = 0; t < bt_maybe_count(tools); t++)
      if (tools.things->items[t]->kind == BT_THING_TOOL)
        check_grant(checker, at, grant, tools.things->items[t]->tool, found);
  }
}

static void check_keys(bt_checker *checker, bt_position at, bt_maybe options) {
  static const char *const keys[] = {"tools", "grants", "data", "hidden", "returns", "steps"};
  const bt_thing *table = bt_maybe_sole(options);
  for (const bt_member *member = table ? table->members : NULL; member; member = member->next)
    if (member->born_with && !bt_is_among(member->name, keys, BT_COUNT(keys)))
      bt_check_error(
          checker, at,
          "llm.agent has no key '%.*s': its keys are tools, grants, data, hidden, returns and steps",
          (int)member->name.length, member->name.bytes);
}

void bt_check_agent(bt_checker *checker, const bt_checked_call *call) {
  bt_position at = call->at->at;
  bt_maybe options = bt_list_at(call->arguments, 1);
  findings found = {0};
  check_keys(checker, at, options);
  check_grants(checker, at, field_of(checker, options, "grants"), &found);
  if (found.wide.length || found.may_be_wide)
    bt_check_record(
        checker, &checker->calls, at,
        json_pack("{s:s, s:i, s:s, s:o, s:b}", "tool", "grant", "line", at.line, "preview",
                  found.wide.length ? "will ask" : "may ask", "why",
                  bt_json_string(found.wide.length
                                     ? bt_buffer_span(&found.wide)
                                     : bt_span_of("a grant asks if an outsider wrote part of it")),
                  "avoidable", false));
  bt_buffer_free(&found.wide);
}
