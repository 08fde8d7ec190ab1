#include "runtime/invention.h"

#include "base/text.h"
#include "interpreter/syntax/ast.h"
#include "planner/small/small.h"
#include <strings.h>

#define MAX_FINDINGS 8           /* a small model mends few at a time */
#define MAX_QUOTED 80            /* bytes of a literal in a message */
#define SHORTEST_NAMING_NUMBER 3 /* digits; fewer are often a time or a date, which a plan rewrites */
#define DIGITS "0123456789"
#define ADDRESS_LETTERS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ@._+-"

typedef struct {
  const bt_ast_expression *value; /* that it was declared with, or NULL */
  bool used;
} variable_facts;

typedef struct {
  const bt_brief *brief;
  const char *said;
  json_t *errors, *doubts;
  variable_facts *variables;
  size_t reads, effects;
  const bt_ast_expression *own_message; /* the last text for a recipient that is only a literal, or NULL */
  const char *own_message_name;
  const bt_signature *id_taker; /* the last tool that is given an id as a number, or NULL */
  const char *id_name;
  bool reads_handle, asks, out_of_memory;
} search;

/* Takes `message`. */
static void report(search *work, json_t *list, bt_position at, json_t *message) {
  json_auto_t *text = message;
  if (json_array_size(list) >= MAX_FINDINGS) return;
  json_t *finding = json_pack("{ss si si sO ss}", "kind", "check", "line", at.line, "column", at.column,
                              "message", text, "excerpt", "");
  work->out_of_memory |= json_array_append_new(list, finding) != 0;
}

/* What the user said */

static bool is_in_a_word(char letter) {
  return (letter >= '0' && letter <= '9') || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

/* Whether `text` starts with the whole of `wanted`, in any case and however a number is spaced. */
static bool starts_with(const char *text, const char *wanted) {
  for (;; text++, wanted++) {
    wanted += strspn(wanted, " -()");
    if (!*wanted) return !is_in_a_word(*text);
    text += strspn(text, " -()");
    if (strncasecmp(text, wanted, 1) != 0) return false;
  }
}

static bool mentions(const char *text, const char *wanted) {
  for (const char *at = text; at && *at; at++)
    if ((at == text || !is_in_a_word(at[-1])) && starts_with(at, wanted)) return true;
  return false;
}

static bool has_any_of(const char *text, const char *const *phrases, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (strcasestr(text, phrases[i])) return true;
  return false;
}

/* As in "tell Ann where it is", and unlike "tell Ann that it is here" or "ask Ann where it is". */
static bool wants_a_fact_passed_on(const char *request) {
  static const char *const facts[] = {" where ", " when ", " what ", " how much ", " how many ", " of "};
  static const char *const dictation[] = {" that ", "\"",  ": ",  "say",  "ask ", "thank",
                                          "invite", " I ", " I'", " we ", " we'"};
  return has_any_of(request, facts, BT_COUNT(facts)) && !has_any_of(request, dictation, BT_COUNT(dictation));
}

/* Whether `text` starts with that amount, written as in 1,250.50. */
static bool says_amount(const char *text, double amount) {
  double said = 0, scale = 0;
  for (; *text && strchr(DIGITS ",.", *text); text++) {
    if (*text == '.') scale = 1;
    if (*text == '.' || *text == ',') continue;
    said = said * 10 + (*text - '0');
    scale *= 10;
  }
  return (scale > 0 ? said / scale : said) == amount;
}

/* Names */

static const bt_ast_expression *resolved(const search *work, const bt_ast_expression *value) {
  while (value->kind == BT_AST_VARIABLE && !value->variable->assigned &&
         work->variables[value->variable->id].value)
    value = work->variables[value->variable->id].value;
  return value;
}

static bool is_global(const bt_ast_expression *value, bt_span name) {
  return value->kind == BT_AST_GLOBAL && bt_span_is(name, value->name);
}

/* `name` is "tool" or "table.member". */
static bool is_named(const bt_ast_expression *value, const char *name) {
  const char *dot = strchr(name, '.');
  if (!dot) return is_global(value, bt_span_of(name));
  return value->kind == BT_AST_INDEX &&
         is_global(value->index.object, (bt_span){name, (size_t)(dot - name)}) &&
         value->index.key->kind == BT_AST_STRING && bt_span_is(value->index.key->string, dot + 1);
}

static const bt_signature *tool_named(const search *work, const bt_ast_expression *callee) {
  for (size_t i = 0; i < work->brief->tool_count; i++)
    if (is_named(callee, work->brief->tools[i].name)) return &work->brief->tools[i];
  return NULL;
}

/* Arguments */

static void write_how_to_read(bt_buffer *out, const search *work, const bt_signature *tool,
                              const bt_field *parameter) {
  bt_listing_tool listing = bt_small_source(work->brief, tool, parameter);
  if (!listing.tool) {
    bt_buffer_format(out, "Read it first, as in: local value = llm.ask(\"What is ...?\", tool{}%s)",
                     parameter->type->kind == BT_TYPE_EMAIL ? ", \"email\"" : "");
    return;
  }
  char noun[BT_SMALL_NOUN_SIZE];
  bt_buffer_text(out, "Find it first, as in:\n");
  bt_small_write_pick(out, listing, "Which one is ...?", noun);
  bt_buffer_format(out, "Then write %s = %s.%s", parameter->name, noun,
                   bt_small_supplier(listing, tool, parameter)->name);
}

static bool is_undeclared(const bt_ast_expression *value) {
  while (value->kind == BT_AST_INDEX) value = value->index.object;
  return value->kind == BT_AST_GLOBAL && strcmp(value->name, "input") != 0 &&
         strcmp(value->name, "earlier") != 0;
}

/* An answer is text unless llm.ask is given a type. */
static bool is_field_of_an_answer(const search *work, const bt_ast_expression *value) {
  const bt_ast_expression *holder = value->kind == BT_AST_INDEX ? resolved(work, value->index.object) : NULL;
  return holder && holder->kind == BT_AST_CALL && is_named(holder->call.callee, "llm.ask") &&
         holder->call.arguments.count < 3;
}

static void check_key(search *work, const bt_signature *tool, const bt_field *parameter,
                      const bt_ast_expression *given) {
  const bt_ast_expression *value = resolved(work, given);
  BT_AUTO_BUFFER bt_buffer text = {0}, advice = {0};
  if (value->kind == BT_AST_STRING) bt_buffer_text(&text, value->string.bytes);
  if (value->kind == BT_AST_INTEGER) bt_buffer_format(&text, "%lld", (long long)value->integer);
  if (parameter->type->kind == BT_TYPE_INTEGER) {
    work->id_taker = tool;
    work->id_name = parameter->name;
  }
  const char *literal = bt_buffer_string(&text);
  bool is_made_up = *literal && !mentions(work->said, literal) && !mentions(tool->description, literal) &&
                    !mentions(parameter->type->description, literal);
  bool is_listed_id = bt_small_is_id(parameter->name) && bt_small_source(work->brief, tool, parameter).tool;
  json_t *list = work->errors;
  const char *fault;
  if (is_made_up) {
    fault = "is made up: the request does not give that one";
  } else if (is_undeclared(value)) {
    fault = "is made up: the request does not give it";
  } else if (is_field_of_an_answer(work, value)) {
    fault = "cannot be a field of an answer, which is only text";
  } else if (is_listed_id && strchr(literal, '@')) {
    fault = "is an address, which is seldom an id";
    list = work->doubts;
  } else {
    return;
  }
  write_how_to_read(&advice, work, tool, parameter);
  report(work, list, given->at,
         bt_json_format("%s's %s %s. %s", tool->name, parameter->name, fault, bt_buffer_string(&advice)));
}

/* A number that nobody said, or a gap such as [time]; empty if there is neither. */
static bt_span unfounded_part(const search *work, const char *text) {
  const char *gap = strchr(text, '['), *end = gap ? strchr(gap, ']') : NULL;
  if (end && !strchr(work->said, '[')) return (bt_span){gap, (size_t)(end + 1 - gap)};
  for (size_t length; *(text += strcspn(text, DIGITS)); text += length) {
    length = strspn(text, DIGITS);
    if (!memmem(work->said, strlen(work->said), text, length)) return (bt_span){text, length};
  }
  return bt_span_of("");
}

static void check_text(search *work, const bt_field *parameter, const bt_ast_expression *given) {
  const bt_ast_expression *value = resolved(work, given);
  if (value == given && value->kind == BT_AST_BINARY && value->binary.operation == BT_AST_CONCAT) {
    check_text(work, parameter, value->binary.left);
    check_text(work, parameter, value->binary.right);
  }
  if (value->kind != BT_AST_STRING || bt_small_date_form(parameter->type).length > 0) return;
  bt_span part = unfounded_part(work, value->string.bytes);
  if (part.length == 0) return;
  report(work, work->doubts, given->at,
         bt_json_format(
             "\"%.*s\" in %s is not in the request. If the data has it, read it with llm.ask, and join "
             "the answer to the text with `..`",
             (int)(part.length < MAX_QUOTED ? part.length : MAX_QUOTED), part.bytes, parameter->name));
}

static void check_amount(search *work, const bt_field *parameter, const bt_ast_expression *given) {
  const bt_ast_expression *value = resolved(work, given);
  if (value->kind != BT_AST_INTEGER && value->kind != BT_AST_FLOAT) return;
  double amount = value->kind == BT_AST_INTEGER ? (double)value->integer : value->number;
  for (const char *at = work->said; *(at += strcspn(at, DIGITS)); at += strspn(at, DIGITS ",."))
    if (says_amount(at, amount)) return;
  report(work, work->doubts, given->at,
         bt_json_format(
             "%s is not in the request. If this call was not asked for, take it out. Otherwise read the "
             "number with llm.ask(question, data, \"number\"), or use a field",
             parameter->name));
}

static void note_message(search *work, const bt_signature *tool, const bt_field *parameter,
                         const bt_ast_expression *given) {
  if (json_array_size(tool->recipients) == 0 || bt_small_next_required(tool, parameter)) return;
  work->own_message = resolved(work, given)->kind == BT_AST_STRING ? given : NULL;
  work->own_message_name = parameter->name;
}

static void check_arguments(search *work, const bt_signature *tool, const bt_ast_expression *table) {
  for (uint32_t i = 0; table->kind == BT_AST_TABLE && i < table->table.count; i++) {
    const bt_ast_field *given = &table->table.fields[i];
    for (size_t j = 0; given->key && given->key->kind == BT_AST_STRING && j < tool->params->field_count;
         j++) {
      const bt_field *parameter = &tool->params->fields[j];
      if (!bt_span_is(given->key->string, parameter->name)) continue;
      if (bt_small_is_key(work->brief, tool, parameter)) {
        check_key(work, tool, parameter, given->value);
      } else if (bt_json_has_text(tool->free, parameter->name)) {
        check_text(work, parameter, given->value);
        note_message(work, tool, parameter, given->value);
      } else if (parameter->type->kind == BT_TYPE_NUMBER && !bt_small_reads(tool)) {
        check_amount(work, parameter, given->value);
      }
    }
  }
}

static void check_call(search *work, const bt_ast_expression *call) {
  const bt_ast_expressions *arguments = &call->call.arguments;
  const bt_signature *tool = tool_named(work, call->call.callee);
  if (tool && arguments->count > 0) check_arguments(work, tool, resolved(work, arguments->items[0]));
  work->asks |= is_named(call->call.callee, "llm.ask");
  bool has_data = arguments->count > 1 && arguments->items[1]->kind != BT_AST_NIL;
  if (is_named(call->call.callee, "llm.ask") && !has_data && work->brief->tool_count > 0)
    report(
        work, work->doubts, call->at,
        json_string("llm.ask is given nothing to read. Pass it a tool's result: llm.ask(question, tool{})"));
}

/* Comparisons */

static bool is_quoted_in(const char *text, const char *wanted) {
  static const char *const marks[] = {"\"", "'", "`", "\u201C", "\u2018"};
  for (size_t i = 0; i < BT_COUNT(marks); i++)
    for (const char *at = text; (at = strstr(at, marks[i]));) {
      at += strlen(marks[i]);
      if (starts_with(at, wanted)) return true;
    }
  return false;
}

/* The listing whose records have free text called `name`, if nothing says that it can be `literal`. */
static bt_listing_tool listing_of_guessed_text(const search *work, bt_span name, const char *literal) {
  bt_listing_tool found = {0};
  for (size_t i = 0; i < work->brief->tool_count; i++) {
    bt_listing_tool listing = bt_small_listing(&work->brief->tools[i]);
    for (size_t j = 0; listing.tool && j < listing.record->field_count; j++) {
      const bt_field *field = &listing.record->fields[j];
      if (!bt_span_is(name, field->name)) continue;
      if (field->type->kind != BT_TYPE_STRING || bt_small_is_id(field->name) ||
          mentions(field->type->description, literal) || mentions(listing.tool->description, literal))
        return (bt_listing_tool){0};
      if (!found.tool) found = listing;
    }
  }
  return found;
}

/* As in `mail.subject == "Offer"`. An address, an id or a date has one spelling, and so has a quotation. */
static void check_equality(search *work, const bt_ast_expression *field, const bt_ast_expression *text) {
  if (field->kind != BT_AST_INDEX || field->index.key->kind != BT_AST_STRING || text->kind != BT_AST_STRING)
    return;
  const char *literal = text->string.bytes;
  if (!*literal || strpbrk(literal, DIGITS "@") || is_quoted_in(work->said, literal)) return;
  bt_listing_tool listing = listing_of_guessed_text(work, field->index.key->string, literal);
  if (!listing.tool) return;
  BT_AUTO_BUFFER bt_buffer pick = {0};
  char noun[BT_SMALL_NOUN_SIZE];
  bt_small_write_pick(&pick, listing, "Which one is ...?", noun);
  report(
      work, work->doubts, text->at,
      bt_json_format("\"%.*s\" is a guess at the exact %s, and may match nothing. To find one item, use no "
                     "loop, and write:\n%s",
                     MAX_QUOTED, literal, field->index.key->string.bytes, bt_buffer_string(&pick)));
}

/* The walk */

static void visit_block(search *work, bt_ast_block block);
static void visit(search *work, const bt_ast_expression *value);

static void visit_all(search *work, bt_ast_expressions values) {
  for (uint32_t i = 0; i < values.count; i++) visit(work, values.items[i]);
}

static void visit(search *work, const bt_ast_expression *value) {
  if (!value) return;
  const bt_signature *tool = tool_named(work, value);
  if (tool && bt_small_reads(tool))
    work->reads++;
  else if (tool)
    work->effects++;
  switch (value->kind) {
  case BT_AST_VARIABLE: work->variables[value->variable->id].used = true; break;
  case BT_AST_GLOBAL: work->reads_handle |= !is_undeclared(value); break;
  case BT_AST_INDEX:
    visit(work, value->index.object);
    visit(work, value->index.key);
    break;
  case BT_AST_CALL:
  case BT_AST_METHOD:
    if (value->kind == BT_AST_CALL) check_call(work, value);
    visit(work, value->call.callee);
    visit_all(work, value->call.arguments);
    break;
  case BT_AST_FUNCTION: visit_block(work, value->function->body); break;
  case BT_AST_TABLE:
    for (uint32_t i = 0; i < value->table.count; i++) {
      visit(work, value->table.fields[i].key);
      visit(work, value->table.fields[i].value);
    }
    break;
  case BT_AST_UNARY: visit(work, value->unary.operand); break;
  case BT_AST_BINARY:
  case BT_AST_AND:
  case BT_AST_OR:
    if (value->kind == BT_AST_BINARY && value->binary.operation == BT_AST_EQUAL) {
      check_equality(work, value->binary.left, value->binary.right);
      check_equality(work, value->binary.right, value->binary.left);
    }
    visit(work, value->binary.left);
    visit(work, value->binary.right);
    break;
  case BT_AST_FIRST: visit(work, value->inner); break;
  default: break;
  }
}

static void visit_statement(search *work, const bt_ast_statement *statement) {
  switch (statement->kind) {
  case BT_AST_LOCAL:
  case BT_AST_LOCAL_FUNCTION:
    visit_all(work, statement->local.values);
    for (uint32_t i = 0; i < statement->local.variables.count && i < statement->local.values.count; i++)
      work->variables[statement->local.variables.items[i]->id].value = statement->local.values.items[i];
    break;
  case BT_AST_ASSIGN:
    visit_all(work, statement->assign.targets);
    visit_all(work, statement->assign.values);
    break;
  case BT_AST_EVALUATE: visit(work, statement->call); break;
  case BT_AST_DO: visit_block(work, statement->block); break;
  case BT_AST_IF:
    for (uint32_t i = 0; i < statement->choice.count; i++) {
      visit(work, statement->choice.branches[i].condition);
      visit_block(work, statement->choice.branches[i].body);
    }
    break;
  case BT_AST_RETURN: visit_all(work, statement->results); break;
  case BT_AST_BREAK:
  case BT_AST_CONTINUE: break;
  default:
    visit(work, statement->loop.condition);
    visit_all(work, statement->loop.values);
    visit_block(work, statement->loop.body);
  }
}

static void visit_block(search *work, bt_ast_block block) {
  for (uint32_t i = 0; i < block.count; i++) visit_statement(work, block.items[i]);
}

/* The whole plan */

static bool is_reading(const search *work, const bt_ast_expression *value) {
  if (!value || value->kind != BT_AST_CALL) return false;
  const bt_signature *tool = tool_named(work, value->call.callee);
  return tool ? bt_small_reads(tool)
              : is_named(value->call.callee, "llm.ask") || is_named(value->call.callee, "llm.pick");
}

static void check_message(search *work) {
  if (!work->own_message || work->asks || !wants_a_fact_passed_on(work->brief->request)) return;
  report(work, work->doubts, work->own_message->at,
         bt_json_format(
             "%s is made up, and lacks the fact that was asked for. Start with a line that reads the fact: "
             "local answer = llm.ask(question, data). Then write %s = answer",
             work->own_message_name, work->own_message_name));
}

static void check_numbers_are_used(search *work, bt_span source) {
  const char *text = work->brief->request;
  for (size_t length; *(text += strcspn(text, DIGITS)); text += length) {
    length = strspn(text, DIGITS);
    if (length < SHORTEST_NAMING_NUMBER || memmem(source.bytes, source.length, text, length)) continue;
    int shown = (int)(length < MAX_QUOTED ? length : MAX_QUOTED);
    BT_AUTO_BUFFER bt_buffer advice = {0};
    if (work->id_taker)
      bt_buffer_format(&advice, ". If it is the %s, use no llm.pick, and write: %s{ %s = %.*s }",
                       work->id_name, work->id_taker->name, work->id_name, shown, text);
    report(work, work->doubts, (bt_position){1, 1},
           bt_json_format("the request says %.*s, which the plan never uses%s", shown, text,
                          bt_buffer_string(&advice)));
  }
}

static void check_addresses_are_used(search *work, bt_span source) {
  const char *text = work->brief->request;
  for (size_t length; *(text += strcspn(text, ADDRESS_LETTERS)); text += length) {
    length = strspn(text, ADDRESS_LETTERS);
    size_t kept = length;
    while (kept > 0 && text[kept - 1] == '.') kept--;
    BT_AUTO_BUFFER bt_buffer word = {0};
    bt_buffer_add(&word, text, kept);
    const char *address = bt_buffer_string(&word);
    if (!bt_wildcard_match("*@*.*", address) || mentions(source.bytes, address)) continue;
    report(work, work->doubts, (bt_position){1, 1},
           bt_json_format("the request says %.*s, which the plan never uses. Do every part of the request",
                          MAX_QUOTED, address));
  }
}

static void check_whole(search *work, const bt_ast *ast) {
  for (uint32_t i = 0; i < ast->variables.count; i++) {
    const bt_ast_variable *variable = ast->variables.items[i];
    if (work->variables[i].used || !is_reading(work, work->variables[i].value)) continue;
    report(
        work, work->doubts, variable->at,
        bt_json_format("`%.80s` is read but never used. Use it in a call or in the result", variable->name));
  }
  if (work->reads + work->effects == 0 && !work->reads_handle && work->brief->tool_count > 0)
    report(work, work->doubts, (bt_position){1, 1},
           json_string("it calls no tool, so its answer is a guess. If a tool can help, call it"));
}

bt_status bt_find_inventions(bt_span source, const bt_brief *brief, json_t *errors, json_t *doubts) {
  BT_AUTO(bt_ast_free_at) bt_ast *ast = NULL;
  if (!bt_succeeded(bt_ast_parse(source, &ast, NULL))) return BT_OK;
  BT_AUTO_BUFFER bt_buffer said = {0};
  bt_small_write_said(&said, brief);
  BT_TRY(bt_buffer_check(&said));
  BT_AUTO_FREE variable_facts *variables = calloc(ast->variables.count + 1, sizeof *variables);
  if (!variables) return bt_out_of_memory();
  search work = {brief, bt_buffer_string(&said), errors, doubts, .variables = variables};
  visit_block(&work, ast->functions[0]->body);
  check_whole(&work, ast);
  check_message(&work);
  check_numbers_are_used(&work, source);
  check_addresses_are_used(&work, source);
  return work.out_of_memory ? bt_out_of_memory() : BT_OK;
}
