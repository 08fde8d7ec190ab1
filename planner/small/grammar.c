/* The grammar that a small planner is held to, in llama.cpp's GBNF.
 *
 * It is a small part of the language, made for one request. A tool takes its own parameters, each of its own
 * type; a record has only fields that some tool gives; a field is tested in a way that suits its type; and a
 * key is either a variable or a word that the user said. No protection rests on it: every plan is still
 * checked. */
#include "planner/small/small.h"

#include "base/text.h"

#define MAX_SAID 64     /* different words of each kind that a literal may repeat */
#define MAX_FIELDS 300  /* of each kind; past it, a field may have any name */
#define MAX_CHOICES "8" /* tools that one choice may name */

static const char fixed_rules[] =
    "root ::= \"```lua\\n\" (statement \"\\n\"){0,16} \"return \" value \"\\n```\"\n"
    "block ::= \"\\n\" (indent (statement | \"break\" | \"return \" value) \"\\n\"){1,8} indent\n"
    "indent ::= \" \"{0,10}\n"
    "statement ::= \"local \"? name \" = \" value | action | if | for | "
    "\"table.insert(\" name \", \" value \")\" | "
    "\"table.sort(\" name \", function(a, b) return a\" field (\" < b\" | \" > b\") field \" end)\"\n"
    "if ::= \"if \" condition \" then\" block (\"elseif \" condition \" then\" block)? (\"else\" block)? "
    "\"end\"\n"
    "for ::= \"for \" name \", \" name \" in ipairs(\" data \") do\" block \"end\"\n"
    "condition ::= \"not \"? test ((\" and \" | \" or \") \"not \"? test)*\n"
    "test ::= field-test | \"#\"? name (order sum)? | name \" == nil\" | "
    "\"llm.ask(\" string \", \" data \", \\\"boolean\\\")\"\n"
    "same ::= \" == \" | \" ~= \"\n"
    "order ::= same | \" < \" | \" > \" | \" <= \" | \" >= \"\n"
    "value ::= operand (operator operand)*\n"
    "operator ::= \" .. \" | \" \" [-+*/] \" \"\n"
    "operand ::= string | number | \"true\" | \"false\" | \"nil\" | \"#\"? data | table | \"(\" value \")\" "
    "| "
    "library \"(\" value (\", \" value)* \")\"\n"
    "sum ::= term (\" \" [-+*/] \" \" term)*\n"
    "term ::= number | \"#\"? data | \"tonumber(\" data \")\"\n"
    "library ::= \"tostring\" | \"tonumber\" | \"table.concat\" | \"string.format\" | \"json.encode\" | "
    "\"math.\" (\"floor\" | \"max\" | \"min\")\n"
    "data ::= (name | read | pick) (field | \"[\" sum \"]\"){0,4} | ask\n"
    "ask ::= \"llm.ask(\" string \", \" (data | \"{ \" data (\", \" data)* \" }\") (\", \\\"\" answer "
    "\"\\\"\")? \")\"\n"
    "answer ::= \"number\" | \"boolean\" | \"email\" | \"url\" | \"date\"\n"
    "pick ::= \"llm.pick(\" string \", nil, \" (name | read) field? \")\"\n"
    "table ::= \"{}\" | \"{ \" entry (\", \" entry)* \" }\"\n"
    "entry ::= (name \" = \")? value\n"
    "name ::= [a-z_] [A-Za-z_0-9]{0,40}\n"
    "number ::= \"-\"? [0-9]{1,19} (\".\" [0-9]{1,17})?\n"
    "string ::= \"\\\"\" ([^\"\\\\\\r\\n] | \"\\\\\" [nt\"\\\\])* \"\\\"\"\n";

/* `text` inside a GBNF string. */
static void write_escaped(bt_buffer *out, bt_span text) {
  for (size_t i = 0; i < text.length; i++) {
    unsigned char byte = (unsigned char)text.bytes[i];
    if (byte == '"' || byte == '\\' || byte < ' ')
      bt_buffer_format(out, "\\x%02X", byte);
    else
      bt_buffer_char(out, (char)byte);
  }
}

/* Appends ` | "VALUE"`, with the value as a plan writes it. */
static void write_alternative(bt_buffer *out, const json_t *value) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  bt_json_write(&text, value, 0);
  bt_buffer_text(out, " | \"");
  write_escaped(out, bt_buffer_span(&text));
  bt_buffer_char(out, '"');
}

static void write_options(bt_buffer *out, const bt_type *type) {
  bt_buffer_text(out, "(data");
  for (bt_walk option = {.of = type->options}; bt_walk_next(&option);) write_alternative(out, option.value);
  bt_buffer_char(out, ')');
}

/* What the user said */

static bt_span trimmed(bt_span word) {
  while (word.length > 0 && strchr(".:!?'", word.bytes[word.length - 1])) word.length--;
  while (word.length > 0 && word.bytes[0] == '\'') word = (bt_span){word.bytes + 1, word.length - 1};
  if (word.length > 2 && memcmp(word.bytes + word.length - 2, "'s", 2) == 0) word.length -= 2;
  return word;
}

static bool has_any(bt_span word, const char *letters) {
  for (size_t i = 0; i < word.length; i++)
    if (strchr(letters, word.bytes[i])) return true;
  return false;
}

static void write_said_key(bt_buffer *out, bt_span word) {
  if (!has_any(word, "0123456789@#/._-")) return;
  json_auto_t *text = bt_json_string(word);
  write_alternative(out, text);
}

static void write_said_address(bt_buffer *out, bt_span word) {
  if (has_any(word, "@")) write_said_key(out, word);
}

static void write_said_integer(bt_buffer *out, bt_span word) {
  if (word.length > 1 && word.bytes[0] == '#') word = (bt_span){word.bytes + 1, word.length - 1};
  if (strspn(word.bytes, "0123456789") == word.length)
    bt_buffer_format(out, " | \"%.*s\"", (int)word.length, word.bytes);
}

/* Of a phone number such as +44 20 7946 0018 at the start of `text`; 0 if there is none. */
static size_t spaced_number_length(const char *text) {
  size_t length = strchr("+0", *text) ? strspn(text, "+0123456789 ()-") : 0;
  while (length > 0 && !strchr("0123456789", text[length - 1])) length--;
  return length;
}

/* The rule `name`: a variable, or what `write` makes of a word that the user said. */
static void write_said(bt_buffer *out, const char *name, const char *said,
                       void (*write)(bt_buffer *, bt_span)) {
  static const char breaks[] = " \t\r\n,;()<>\"`";
  bt_buffer_format(out, "%s ::= data", name);
  for (int written = 0; written < MAX_SAID && *(said += strspn(said, breaks));) {
    bt_span word = {said, strcspn(said, breaks)};
    if (spaced_number_length(said) > word.length) word.length = spaced_number_length(said);
    size_t before = out->length;
    said += word.length;
    if (trimmed(word).length > 0) write(out, trimmed(word));
    written += out->length > before;
  }
  bt_buffer_char(out, '\n');
}

/* Fields */

typedef struct {
  bt_buffer names, tests; /* alternatives, each after " | " */
  size_t count;
  bool open; /* some value has fields that are not declared */
} fields;

static void fields_free(fields *all) {
  bt_buffer_free(&all->names);
  bt_buffer_free(&all->tests);
}

static bool gives_a_value(const bt_signature *tool) {
  return bt_small_reads(tool) || !tool->effect || (tool->returns && tool->returns->kind != BT_TYPE_ANY);
}

static void write_test(bt_buffer *out, const bt_field *field) {
  bt_buffer_format(out, " | \".%s\" ", field->name);
  switch (field->type->kind) {
  case BT_TYPE_BOOLEAN: bt_buffer_text(out, "(same (\"true\" | \"false\"))?"); break;
  case BT_TYPE_INTEGER:
  case BT_TYPE_NUMBER: bt_buffer_text(out, "order sum"); break;
  case BT_TYPE_ONEOF:
    bt_buffer_text(out, "same ");
    write_options(out, field->type);
    break;
  default: bt_buffer_text(out, bt_small_is_id(field->name) ? "same said-key" : "text-test");
  }
}

static void gather(fields *all, const bt_type *type) {
  all->open |= !type || type->kind == BT_TYPE_ANY || (type->element && type->kind != BT_TYPE_LIST);
  if (!type) return;
  if (type->element) gather(all, type->element);
  for (const bt_field *field = type->fields; field < type->fields + type->field_count; field++) {
    gather(all, field->type);
    if (!field->name || !bt_is_identifier(bt_span_of(field->name))) continue;
    if (++all->count > MAX_FIELDS) {
      all->open = true;
      return;
    }
    bt_buffer_format(&all->names, " | \".%s\"", field->name);
    write_test(&all->tests, field);
  }
}

static void write_fields(bt_buffer *out, const bt_brief *brief, bool has_address) {
  BT_AUTO(fields_free) fields all = {0};
  for (size_t i = 0; i < brief->tool_count; i++)
    if (gives_a_value(&brief->tools[i])) gather(&all, brief->tools[i].returns);
  if (all.open || all.count == 0 || brief->handle_count > 0) {
    bt_buffer_text(&all.names, " | \".\" [A-Za-z_] [A-Za-z_0-9]*");
    bt_buffer_text(&all.tests, " | field (order value | text-test)?");
  }
  if (all.names.state != BT_BUFFER_SOUND || all.tests.state != BT_BUFFER_SOUND) {
    out->state = BT_BUFFER_NO_MEMORY;
    return;
  }
  bt_buffer_format(out, "field ::= %s\nfield-test ::= name (%s)\n", all.names.bytes + strlen(" | "),
                   all.tests.bytes + strlen(" | "));
  /* A model cannot know how the data words something, so it may look for a word, but not for the whole text
   * unless that is an address. */
  bt_buffer_format(out, "text-test ::= %s", has_address ? "same said-address | " : "");
  bt_buffer_text(out, "\" ~= \\\"\\\"\" | (\" <\" | \" >\") \"=\"? \" \" (string | data) | "
                      "\":lower():find(\\\"\" [^\"\\\\\\r\\nA-Z]+ \"\\\", 1, true)\"\n");
}

/* Tools */

static void write_date(bt_buffer *out, bt_span form) {
  bt_buffer_text(out, "(data | \"\\\"\"");
  for (size_t i = 0; i < form.length; i++)
    if (strchr("YMDHS", form.bytes[i]))
      bt_buffer_text(out, " [0-9]");
    else
      bt_buffer_format(out, " \"%c\"", form.bytes[i]);
  bt_buffer_text(out, " \"\\\"\")");
}

static void write_argument(bt_buffer *out, const bt_brief *brief, const bt_signature *tool,
                           const bt_field *parameter) {
  const bt_type *type = parameter->type;
  bool is_listed = bt_small_source(brief, tool, parameter).tool != NULL;
  if (bt_small_date_form(type).length > 0) {
    write_date(out, bt_small_date_form(type));
    return;
  }
  switch (type->kind) {
  case BT_TYPE_EMAIL: bt_buffer_text(out, "said-address"); break;
  case BT_TYPE_STRING: bt_buffer_text(out, is_listed ? "said-key" : "value"); break;
  case BT_TYPE_INTEGER: bt_buffer_text(out, is_listed ? "said-integer" : "sum"); break;
  case BT_TYPE_NUMBER: bt_buffer_text(out, "sum"); break;
  case BT_TYPE_BOOLEAN: bt_buffer_text(out, "(\"true\" | \"false\" | data)"); break;
  case BT_TYPE_ONEOF: write_options(out, type); break;
  case BT_TYPE_LIST:
  case BT_TYPE_MAP:
  case BT_TYPE_RECORD: bt_buffer_text(out, "(table | data)"); break;
  default: bt_buffer_text(out, "value");
  }
}

static void write_parameter(bt_buffer *out, const bt_brief *brief, const bt_signature *tool,
                            const bt_field *parameter) {
  bool plain = bt_is_identifier(bt_span_of(parameter->name));
  bt_buffer_text(out, plain ? " \" " : " \" [\\\"");
  write_escaped(out, bt_span_of(parameter->name));
  bt_buffer_text(out, plain ? " = \" " : "\\\"] = \" ");
  write_argument(out, brief, tool, parameter);
}

/* The required parameters come first, in order, and then any of the others. */
static void write_tool(bt_buffer *out, const bt_brief *brief, size_t number) {
  const bt_signature *tool = &brief->tools[number];
  const bt_field *first = tool->params->fields, *end = first + tool->params->field_count;
  size_t required = 0, optional = 0;
  for (const bt_field *parameter = first; parameter < end; parameter++) {
    if (!parameter->type->optional) continue;
    if (optional++ == 0)
      bt_buffer_format(out, "option-%zu ::=", number);
    else
      bt_buffer_text(out, " |");
    write_parameter(out, brief, tool, parameter);
  }
  bt_buffer_format(out, "%stool-%zu ::= \"", optional ? "\n" : "", number);
  write_escaped(out, bt_span_of(tool->name));
  bt_buffer_text(out, "{\"");
  for (const bt_field *parameter = first; parameter < end; parameter++) {
    if (parameter->type->optional) continue;
    if (required++ > 0) bt_buffer_text(out, " \",\"");
    write_parameter(out, brief, tool, parameter);
  }
  if (optional && required) bt_buffer_format(out, " (\",\" option-%zu)*", number);
  if (optional && !required) bt_buffer_format(out, " (option-%zu (\",\" option-%zu)*)?", number, number);
  if (tool->params->element) bt_buffer_text(out, " (\",\"? \" \" name \" = \" value)*");
  bt_buffer_text(out, " \" \"? \"}\"\n");
}

static bool has_an_effect(const bt_signature *tool) { return !bt_small_reads(tool); }

/* `otherwise` stands in where no tool fits, since a rule cannot be empty. */
static void write_tool_choice(bt_buffer *out, const char *name, const bt_brief *brief,
                              bool (*fits)(const bt_signature *), const char *otherwise) {
  size_t written = 0;
  bt_buffer_format(out, "%s ::= ", name);
  for (size_t i = 0; i < brief->tool_count; i++)
    if (fits(&brief->tools[i])) bt_buffer_format(out, "%stool-%zu", written++ ? " | " : "", i);
  bt_buffer_format(out, "%s\n", written ? "" : otherwise);
}

void bt_small_write_grammar(bt_buffer *out, const bt_brief *brief) {
  BT_AUTO_BUFFER bt_buffer said = {0};
  bt_small_write_said(&said, brief);
  bt_buffer_text(out, fixed_rules);
  write_said(out, "said-key", bt_buffer_string(&said), write_said_key);
  write_said(out, "said-address", bt_buffer_string(&said), write_said_address);
  write_said(out, "said-integer", bt_buffer_string(&said), write_said_integer);
  write_fields(out, brief, strchr(brief->request, '@') != NULL);
  for (size_t i = 0; i < brief->tool_count; i++) write_tool(out, brief, i);
  write_tool_choice(out, "read", brief, gives_a_value, "name");
  write_tool_choice(out, "action", brief, has_an_effect, "for");
}

void bt_small_write_choice_grammar(bt_buffer *out, const bt_brief *brief) {
  bt_buffer_text(out, "root ::= line (\"\\n\" line){0," MAX_CHOICES "}\nline ::= \"search: \" [a-z ]{3,60}");
  for (size_t i = 0; i < brief->tool_count; i++) {
    const char *name = brief->tools[i].name, *dot = strchr(name, '.');
    bt_buffer_format(out, " | \"%.*s\"? \"", dot ? (int)(dot + 1 - name) : 1, dot ? name : " ");
    write_escaped(out, bt_span_of(dot ? dot + 1 : name));
    bt_buffer_char(out, '"');
  }
  bt_buffer_char(out, '\n');
}
