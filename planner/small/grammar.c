/* The grammar that a small planner is held to, in llama.cpp's GBNF.
 *
 * It is a small part of the language, made for one request. Records have fixed names, so each one's fields
 * are known. A tool takes its own parameters, each of its own type, and a key is either read or a word that
 * the user said. No protection rests on it: every plan is still checked.
 *
 * A model that is led where it has nothing sensible to write carries on with nonsense. So the grammar offers
 * no construct that these tools and this request cannot complete. */
#include "planner/small/small.h"

#include "base/text.h"
#include "planner/small/gbnf.h"

#define MAX_REPEATED_REQUEST 400 /* bytes; a longer one would take too long to repeat in comments */

static const char fixed_rules[] =
    "root ::= \"```lua\\n\" parts \"return \" (text | data) \"\\n```\"\n"
    "steps ::= (step \"\\n\"){0,12}\n"
    "if ::= \"if \" condition \" then\" block (\"else\" block)? \"end\"\n"
    "block ::= \"\\n\" (\" \"{2,4} simple-step \"\\n\"){1,4} \" \"{0,2}\n"
    "loop-body ::= \" do\\n\" (\"  \" (simple-step | if) \"\\n\"){1,4} \"end\"\n"
    "condition ::= \"not \"? test ((\" and \" | \" or \") \"not \"? test){0,3}\n"
    "same ::= \" == \" | \" ~= \"\n"
    "order ::= same | \" < \" | \" > \" | \" <= \" | \" >= \"\n"
    /* A model cannot know how the data words something, so it may look for a word but not for the whole text.
     */
    "has-word ::= \":lower():find(\\\"\" [^\"\\\\\\r\\nA-Z]{1,60} \"\\\", 1, true)\"\n"
    "text ::= piece (\" .. \" piece){0,8}\n"
    "piece ::= text-value | \"\\\"\" (pause letter)* pause \"\\\"\"\n"
    "pause ::= [._]? \" \"?\n"
    "ask ::= asking (\", \\\"\" (\"email\" | \"url\" | \"date\" | \"number\") \"\\\"\")? \")\"\n"
    "sum ::= term (\" \" [-+*/] \" \" term){0,3}\n"
    "asking ::= \"llm.ask(\" question \", \" (data | \"{ \" data (\", \" data){1,3} \" }\")\n"
    "table ::= \"{}\" | \"{ \" entry (\", \" entry)* \" }\"\n"
    "entry ::= ([A-Za-z_] [A-Za-z_0-9]* \" = \")? anything\n"
    "anything ::= text | sum | table | \"true\" | \"false\"\n"
    "number ::= \"-\"? [0-9]{1,19} (\".\" [0-9]{1,17})?\n"
    "question ::= \"\\\"\" ([^\"\\\\\\r\\n] | escape)+ \"\\\"\"\n"
    "string ::= \"\\\"\" ([^\"\\\\\\r\\n] | escape)* \"\\\"\"\n"
    "escape ::= \"\\\\\" [nt\"\\\\]\n";

/* The rules that grow with the tools. Each holds alternatives, every one after " | ". */
typedef enum { STEP, SIMPLE_STEP, ASK_STEP, DATA, TEXT_VALUE, TERM, TEST, OPEN_RULE_COUNT } open_rule;

static const char *const open_rules[] = {
    [STEP] = "step ::= simple-step | if",
    [SIMPLE_STEP] = "simple-step ::= ask-step",
    [ASK_STEP] = "ask-step ::= \"local answer = \" ask",
    [DATA] = "data ::= \"answer\"",
    [TEXT_VALUE] = "text-value ::= \"answer\" | ask",
    [TERM] = "term ::= number | asking \", \\\"number\\\")\"",
    [TEST] = "test ::= asking \", \\\"boolean\\\")\"",
};

typedef struct {
  const bt_brief *brief;
  const char *said;
  bt_buffer *out;
  bt_buffer open[OPEN_RULE_COUNT];
  bool has_parts, has_listing, has_amounts;
} grammar;

static void grammar_free(grammar *work) {
  for (size_t i = 0; i < OPEN_RULE_COUNT; i++) bt_buffer_free(&work->open[i]);
}

static void BT_PRINTF(3, 4) allow(grammar *work, open_rule rule, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  bt_buffer_text(&work->open[rule], " | ");
  bt_buffer_formatv(&work->open[rule], format, arguments);
  va_end(arguments);
}

static void or_options(bt_buffer *out, const bt_type *type) {
  for (bt_walk option = {.of = type->options}; bt_walk_next(&option);) bt_gbnf_or_value(out, option.value);
}

/* Fields */

/* Allows `variable.field` to be compared with each of `literals`, which are alternatives. */
static void allow_equality(grammar *work, const char *variable, const bt_field *field,
                           const bt_buffer *literals) {
  if (literals->length > 0)
    allow(work, TEST, "\"%s.%s\" same (%s)", variable, field->name, literals->bytes + strlen(" | "));
}

static void allow_tests(grammar *work, const char *variable, const bt_field *field) {
  BT_AUTO_BUFFER bt_buffer literals = {0};
  const char *name = field->name;
  switch (field->type->kind) {
  case BT_TYPE_BOOLEAN: allow(work, TEST, "\"%s.%s\" (same (\"true\" | \"false\"))?", variable, name); break;
  case BT_TYPE_INTEGER:
  case BT_TYPE_NUMBER: allow(work, TEST, "\"%s.%s\" order sum", variable, name); break;
  case BT_TYPE_ONEOF: or_options(&literals, field->type); break;
  case BT_TYPE_DATE:
  case BT_TYPE_DATETIME:
  case BT_TYPE_STRING:
  case BT_TYPE_EMAIL:
  case BT_TYPE_URL:
    allow(work, TEST, "\"%s.%s\" (has-word | \" ~= \\\"\\\"\" | \" \" [<>] \"=\"? \" \" string)", variable,
          name);
    if (bt_small_is_id(name)) bt_gbnf_or_said(&literals, work->said, BT_SAID_KEYS);
    if (bt_small_may_hold_an_address(field)) bt_gbnf_or_said(&literals, work->said, BT_SAID_ADDRESSES);
    break;
  default: break;
  }
  allow_equality(work, variable, field, &literals);
}

/* `holder` is the GBNF for a record of that type, and `variable` the name that it can be given. */
static void allow_fields(grammar *work, const char *holder, const char *variable, const bt_type *record) {
  BT_AUTO_BUFFER bt_buffer texts = {0}, numbers = {0}, others = {0};
  for (const bt_field *field = record->fields; field < record->fields + record->field_count; field++) {
    if (!bt_is_identifier(bt_span_of(field->name))) continue;
    allow_tests(work, variable, field);
    if (bt_small_is_number(field->type)) bt_buffer_format(&numbers, " | \".%s\"", field->name);
    work->has_amounts |= bt_small_is_number(field->type) && !bt_small_is_id(field->name);
    bt_buffer_format(bt_small_is_scalar(field->type) ? &texts : &others, " | \".%s\"", field->name);
  }
  if (texts.length > 0) allow(work, TEXT_VALUE, "%s (%s)", holder, texts.bytes + strlen(" | "));
  if (texts.length > 0) allow(work, DATA, "%s (%s)", holder, texts.bytes + strlen(" | "));
  if (numbers.length > 0) allow(work, TERM, "%s (%s)", holder, numbers.bytes + strlen(" | "));
  if (others.length > 0) allow(work, DATA, "%s (%s)", holder, others.bytes + strlen(" | "));
}

/* Results */

static void allow_listing(grammar *work, size_t number, bt_listing_tool listing) {
  char noun[BT_SMALL_NOUN_SIZE], plural[BT_SMALL_NOUN_SIZE + 1], holder[32];
  bt_small_name_record(listing, noun);
  (void)snprintf(plural, sizeof plural, "%ss", noun);
  (void)snprintf(holder, sizeof holder, "record-%zu", number);
  bool plural_is_free = strcmp(plural, listing.tool->name) != 0;
  bt_buffer_format(work->out, "read-%zu ::= tool-%zu", number, number);
  if (listing.within) bt_buffer_format(work->out, " \".%s\"", listing.within);
  bt_buffer_format(work->out, "\nlist-%zu ::= read-%zu", number, number);
  if (plural_is_free) bt_buffer_format(work->out, " | \"%s\"", plural);
  bt_buffer_format(work->out, "\npick-%zu ::= \"llm.pick(\" question \", nil, \" list-%zu \")\"\n", number,
                   number);
  bt_buffer_format(work->out, "%s ::= \"%s\" | pick-%zu%s\n", holder, noun, number,
                   work->has_parts ? " | name" : "");

  if (plural_is_free) allow(work, STEP, "\"local %s = \" read-%zu", plural, number);
  allow(work, SIMPLE_STEP, "\"local %s = \" pick-%zu", noun, number);
  if (work->has_parts) allow(work, SIMPLE_STEP, "\"local \" name \" = \" pick-%zu", number);
  allow(work, STEP, "\"for _, %s in ipairs(\" list-%zu \")\" loop-body", noun, number);
  allow(work, DATA, "tool-%zu | list-%zu | %s", number, number, holder);
  allow(work, TERM, "\"#\" list-%zu", number);
  allow(work, TEXT_VALUE, "\"#\" list-%zu", number);
  allow_fields(work, holder, noun, listing.record);
  work->has_listing = true;
}

static void allow_result(grammar *work, size_t number) {
  const bt_signature *tool = &work->brief->tools[number];
  const bt_type *result = tool->returns;
  bool is_typed = result && result->kind != BT_TYPE_ANY;
  if (!is_typed && tool->effect && !bt_small_reads(tool)) return;
  allow(work, SIMPLE_STEP, "\"local result = \" tool-%zu", number);
  allow(work, DATA, "\"result\" | tool-%zu", number);
  if (!is_typed || bt_small_is_scalar(result)) allow(work, TEXT_VALUE, "\"result\" | tool-%zu", number);
  if (is_typed && result->kind == BT_TYPE_RECORD) allow_fields(work, "\"result\"", "result", result);
  if (is_typed && result->kind == BT_TYPE_LIST) {
    allow(work, STEP, "\"for _, answer in ipairs(\" tool-%zu \")\" loop-body", number);
    allow(work, TEXT_VALUE, "\"llm.pick(\" question \", nil, \" tool-%zu \")\"", number);
  }
  if (!is_typed)
    allow(work, STEP, "\"for _, answer in ipairs(\" asking \", { \\\"string\\\" }))\" loop-body");
}

static void allow_tallies(grammar *work) {
  allow(work, STEP, "\"local count = 0\" | \"local found = {}\"");
  allow(work, SIMPLE_STEP, "\"count = count + 1\" | \"table.insert(found, \" text \")\"");
  allow(work, TEXT_VALUE, "\"count\" | \"table.concat(found, \" string \")\"");
  allow(work, DATA, "\"found\"");
  allow(work, TERM, "\"count\"");
  allow(work, TEST, "\"count\" order sum");
  if (!work->has_amounts) return;
  allow(work, STEP, "\"local total = 0\"");
  allow(work, SIMPLE_STEP, "\"total = total + \" sum");
  allow(work, TEXT_VALUE, "\"total\" (\" / count\")?");
  allow(work, TERM, "\"total\"");
  allow(work, TEST, "\"total\" order sum");
}

static void allow_handle(grammar *work, const bt_planner_handle *handle) {
  if (!bt_is_identifier(bt_span_of(handle->name))) return;
  allow(work, DATA, "\"%s.%s\"", handle->table, handle->name);
  allow(work, TEXT_VALUE, "\"%s.%s\"", handle->table, handle->name);
}

/* Arguments */

static void write_date(bt_buffer *out, bt_span form) {
  bt_buffer_text(out, "text-value | \"\\\"\"");
  for (size_t i = 0; i < form.length; i++)
    if (strchr("YMDHS", form.bytes[i]))
      bt_buffer_text(out, " [0-9]");
    else
      bt_buffer_format(out, " \"%c\"", form.bytes[i]);
  bt_buffer_text(out, " \"\\\"\"");
}

static void write_listed_key(const grammar *work, const bt_signature *tool, const bt_field *parameter) {
  const char *separator = "";
  for (size_t i = 0; i < work->brief->tool_count; i++) {
    const bt_field *supplier = bt_small_supplier(bt_small_listing(&work->brief->tools[i]), tool, parameter);
    if (!supplier) continue;
    bt_buffer_format(work->out, "%srecord-%zu \".%s\"", separator, i, supplier->name);
    separator = " | ";
  }
  for (size_t i = 0; i < work->brief->handle_count; i++)
    bt_buffer_format(work->out, " | \"%s.%s\"", work->brief->handles[i].table, work->brief->handles[i].name);
  bt_said_kind kind = bt_small_is_id(parameter->name) ? BT_SAID_IDS : BT_SAID_KEYS;
  bt_gbnf_or_said(work->out, work->said, parameter->type->kind == BT_TYPE_INTEGER ? BT_SAID_INTEGERS : kind);
}

static void write_argument(const grammar *work, const bt_signature *tool, const bt_field *parameter) {
  const bt_type *type = parameter->type;
  bt_buffer *out = work->out;
  if (bt_small_date_form(type).length > 0) {
    write_date(out, bt_small_date_form(type));
    return;
  }
  if (bt_small_source(work->brief, tool, parameter).tool) {
    write_listed_key(work, tool, parameter);
    return;
  }
  switch (type->kind) {
  case BT_TYPE_EMAIL:
    bt_buffer_text(out, "text-value | \"address\"");
    bt_gbnf_or_said(out, work->said, BT_SAID_ADDRESSES);
    break;
  case BT_TYPE_URL:
  case BT_TYPE_STRING:
    bt_buffer_text(out, bt_json_has_text(tool->free, parameter->name) ? "text" : "string | text");
    break;
  case BT_TYPE_INTEGER:
  case BT_TYPE_NUMBER: bt_buffer_text(out, "sum"); break;
  case BT_TYPE_BOOLEAN: bt_buffer_text(out, "\"true\" | \"false\" | test"); break;
  case BT_TYPE_ONEOF:
    bt_buffer_text(out, "text-value");
    or_options(out, type);
    break;
  case BT_TYPE_LIST:
  case BT_TYPE_MAP:
  case BT_TYPE_RECORD: bt_buffer_text(out, "table | data"); break;
  default: bt_buffer_text(out, "anything");
  }
}

static void write_parameter(const grammar *work, const bt_signature *tool, const bt_field *parameter) {
  bool plain = bt_is_identifier(bt_span_of(parameter->name));
  bt_buffer_text(work->out, plain ? " \" \" " : " \" [\\\"\" ");
  bt_gbnf_text(work->out, bt_span_of(parameter->name));
  bt_buffer_text(work->out, plain ? " \" = \" (" : " \"\\\"] = \" (");
  write_argument(work, tool, parameter);
  bt_buffer_char(work->out, ')');
}

/* The required parameters come first, in order, and then any of the others. */
static void write_call(const grammar *work, size_t number) {
  const bt_signature *tool = &work->brief->tools[number];
  const bt_field *first = tool->params->fields, *end = first + tool->params->field_count;
  bt_buffer *out = work->out;
  size_t required = 0, optional = 0;
  for (const bt_field *parameter = first; parameter < end; parameter++) {
    if (!parameter->type->optional) continue;
    if (optional++ == 0)
      bt_buffer_format(out, "option-%zu ::=", number);
    else
      bt_buffer_text(out, " |");
    write_parameter(work, tool, parameter);
  }
  bt_buffer_format(out, "%stool-%zu ::= ", optional ? "\n" : "", number);
  bt_gbnf_text(out, bt_span_of(tool->name));
  bt_buffer_text(out, " \"{\"");
  for (const bt_field *parameter = NULL; (parameter = bt_small_next_required(tool, parameter));) {
    if (required++ > 0) bt_buffer_text(out, " \",\"");
    write_parameter(work, tool, parameter);
  }
  if (optional && required) bt_buffer_format(out, " (\",\" option-%zu){0,%zu}", number, optional);
  if (optional && !required)
    bt_buffer_format(out, " (option-%zu (\",\" option-%zu){0,%zu})?", number, number, optional);
  if (tool->params->element) bt_buffer_text(out, " (\",\"? \" \" entry)*");
  bt_buffer_text(out, " \" \"? \"}\"\n");
}

/* Text that a plan writes itself has no gap such as [time] or "...", and no number that the user did not say.
 */
static void write_own_text(const grammar *work) {
  bt_buffer_text(work->out, "letter ::= [^\"\\\\\\r\\n\\[0-9. _] | escape");
  bt_gbnf_or_said(work->out, work->said, BT_SAID_DIGITS);
  bt_buffer_char(work->out, '\n');
}

static bool takes_an_address(const bt_brief *brief) {
  for (const bt_signature *tool = brief->tools; tool < brief->tools + brief->tool_count; tool++)
    for (size_t i = 0; i < tool->params->field_count; i++)
      if (tool->params->fields[i].type->kind == BT_TYPE_EMAIL) return true;
  return false;
}

/* A model will not use one name for the answers or picks of two parts, so there it may choose its own. */
static void write_parts(grammar *work) {
  bt_buffer *out = work->out;
  const char *request = work->brief->request, *rest = request;
  bool is_one_part = bt_small_next_part(&rest).length == strlen(request);
  if (is_one_part || strlen(request) > MAX_REPEATED_REQUEST || strpbrk(request, "\r\n")) {
    bt_buffer_text(out, "parts ::= steps\n");
    return;
  }
  work->has_parts = true;
  allow(work, ASK_STEP, "\"local \" name \" = \" ask");
  allow(work, TEXT_VALUE, "name");
  bt_buffer_text(out, "name ::= [a-z] [a-z_0-9]{1,30}\nparts ::=");
  for (rest = request; *rest;) {
    bt_span part = bt_small_next_part(&rest);
    bt_buffer_text(out, " \"-- \" ");
    bt_gbnf_text(out, part);
    if (bt_small_acts_on_a_record(work->brief, part)) bt_buffer_text(out, " \"\\n\" step-without-ask");
    bt_buffer_text(out, " \"\\n\" steps");
  }
  bt_buffer_char(out, '\n');
}

void bt_small_write_grammar(bt_buffer *out, const bt_brief *brief) {
  BT_AUTO_BUFFER bt_buffer said = {0};
  bt_small_write_said(&said, brief);
  BT_AUTO(grammar_free) grammar work = {.brief = brief, .said = bt_buffer_string(&said), .out = out};
  bt_buffer_text(out, fixed_rules);
  write_parts(&work);
  write_own_text(&work);
  if (takes_an_address(brief)) allow(&work, ASK_STEP, "\"local address = \" asking \", \\\"email\\\")\"");
  for (size_t i = 0; i < brief->tool_count; i++) {
    bt_listing_tool listing = bt_small_listing(&brief->tools[i]);
    write_call(&work, i);
    if (listing.tool)
      allow_listing(&work, i, listing);
    else
      allow_result(&work, i);
    if (!bt_small_reads(&brief->tools[i])) allow(&work, SIMPLE_STEP, "tool-%zu", i);
  }
  if (work.has_listing) allow_tallies(&work);
  for (size_t i = 0; i < brief->handle_count; i++) allow_handle(&work, &brief->handles[i]);
  if (brief->tool_count == 0) allow(&work, DATA, "string");
  /* A model that starts by asking about a record gets words, and then has no id. */
  bt_buffer_format(out, "step-without-ask ::= if%s%s\n", bt_buffer_string(&work.open[STEP]),
                   bt_buffer_string(&work.open[SIMPLE_STEP]));
  for (size_t i = 0; i < OPEN_RULE_COUNT; i++)
    bt_buffer_format(out, "%s%s\n", open_rules[i], bt_buffer_string(&work.open[i]));
}

void bt_small_write_choice_grammar(bt_buffer *out, const bt_brief *brief) {
  bt_buffer_text(out, "root ::= line (\"\\n\" line){0,7}\nline ::= \"search: \" [a-z ]{3,60}");
  for (size_t i = 0; i < brief->tool_count; i++) {
    const char *name = brief->tools[i].name, *dot = strchr(name, '.');
    bt_buffer_text(out, " | ");
    bt_gbnf_text(out, bt_span_of(name));
    if (!dot) continue;
    bt_buffer_text(out, " | ");
    bt_gbnf_text(out, bt_span_of(dot + 1));
  }
  bt_buffer_char(out, '\n');
}
