/* The grammar that a local planner's decoding is held to, in llama.cpp's GBNF.
 *
 * It is narrower than the language. A grammar cannot know which names a plan has declared, so to keep out
 * made-up tools it lets a plan call only tools, the library, and functions whose names start with `my_`. */
#include "base/text.h"
#include "interpreter/check/checker.h"
#include "interpreter/syntax/lexer.h"

#define WORD_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789"

static const char fixed_rules[] =
    "root ::= \"```lua\\n\" line-end* (statement \";\"? line-end+)* (return line-end+)? \"```\"\n"
    "line-end ::= \" \"{0,4} (\"--\" ([^\\[\\r\\n] [^\\r\\n]*)?)? \"\\n\" [ \\t]{0,40}\n"
    "gap ::= \" \" | line-end+\n"
    "block ::= gap (statement \";\"? gap)* (return gap)?\n"
    "loop-body ::= gap (statement \";\"? gap)* ((return | \"::continue::\") gap)?\n"
    "return ::= \"return\" (\" \" values)?\n"
    "statement ::= local | assignment | call-statement | if | for | while | repeat | function | \"break\" | "
    "\"goto continue\"\n"
    "local ::= \"local \" names (equals values)? | \"local \" helper equals lambda\n"
    "assignment ::= target (comma target)* equals values\n"
    "target ::= name index*\n"
    "call-statement ::= call | name index* method\n"
    "if ::= \"if \" value gap \"then\" block (\"elseif \" value gap \"then\" block)* (\"else\" block)? "
    "\"end\"\n"
    "for ::= \"for \" (name equals value comma value (comma value)? | names \" in \" value) \" do\" "
    "loop-body "
    "\"end\"\n"
    "while ::= \"while \" value \" do\" loop-body \"end\"\n"
    "repeat ::= \"repeat\" loop-body \"until \" value\n"
    "function ::= \"local \"? \"function \" helper function-body\n"
    "lambda ::= \"function\" \" \"? function-body\n"
    "function-body ::= \"(\" names? \")\" block \"end\"\n"
    "helper ::= \"my_\" word-rest\n"
    "word-rest ::= [A-Za-z_0-9]*\n"
    "names ::= name (comma name)*\n"
    "comma ::= \",\" gap?\n"
    "equals ::= \" \"? \"=\" gap?\n"
    "values ::= value (comma value)*\n"
    "value ::= operand (operator operand)*\n"
    "operator ::= gap (\"and\" | \"or\" | \"..\" | sign) gap | sign\n"
    "sign ::= [-+*/%^<>] | \"//\" | \"==\" | \"~=\" | \"<=\" | \">=\"\n"
    "operand ::= (\"not \" | \"#\" | \"-\")? (\"nil\" | \"true\" | \"false\" | number | table | joined)\n"
    "joined ::= (string | chain) (\"..\" (string | chain))*\n"
    "chain ::= (name | call | \"(\" value \")\") (index | method)*\n"
    "index ::= \".\" name | \"[\" value \"]\"\n"
    "method ::= \":\" string-method arguments\n"
    "call ::= tool-call | (helper | library) arguments | (\"ipairs\" | \"pairs\") table | "
    "\"call_each(\" tool comma value gap? \")\" | "
    "\"pcall(\" catchable (comma value)* gap? \")\"\n"
    "arguments ::= \"(\" gap? (argument (comma argument)* gap?)? \")\"\n"
    "argument ::= value | lambda\n"
    "table ::= \"{\" gap? (field (comma field)* \",\"? gap?)? \"}\"\n"
    "field ::= ((name | \"[\" value \"]\") equals)? value\n"
    "number ::= [0-9]{1,19} (\".\" [0-9]{1,17})? (\"e\" \"-\"? [0-9]{1,3})?\n"
    "string ::= \"\\\"\" ([^\"\\\\\\r\\n] | escape)* \"\\\"\" | \"'\" ([^'\\\\\\r\\n] | escape)* \"'\" | "
    "\"[[\" ([^\\]] | \"]\" [^\\]])* \"]]\"\n"
    "escape ::= \"\\\\\" [nrt\"'\\\\]\n";

/* A field's name inside a GBNF string: after `dot` if it is a plain name, and otherwise in brackets. */
static void write_field(bt_buffer *out, const char *dot, const char *name) {
  bool plain = bt_is_plain_name(bt_span_of(name));
  bt_buffer_text(out, plain ? dot : "[\\\"");
  bt_escape_for_grammar(out, bt_span_of(name));
  if (!plain) bt_buffer_text(out, "\\\"]");
}

/* The first keyword that starts with `prefix` and then `next`, which may be the NUL that ends it. */
static const char *keyword_with(bt_span prefix, char next) {
  for (const bt_spelling *each = bt_keywords; each->text; each++) {
    const char *keyword = each->text;
    if (strncmp(keyword, prefix.bytes, prefix.length) == 0 && keyword[prefix.length] == next) return keyword;
  }
  return NULL;
}

/* Every way to go on from `prefix` to a name that is not a keyword. */
static void write_name_ending(bt_buffer *out, bt_span prefix) {
  bt_buffer_text(out, "([");
  for (const char *next = WORD_CHARACTERS; *next && (prefix.length || !bt_is_digit(*next)); next++)
    if (!keyword_with(prefix, *next)) bt_buffer_char(out, *next);
  bt_buffer_text(out, "] word-rest");
  for (const char *next = WORD_CHARACTERS; *next; next++) {
    const char *keyword = keyword_with(prefix, *next);
    if (!keyword) continue;
    bt_buffer_format(out, " | \"%c\" ", *next);
    write_name_ending(out, (bt_span){keyword, prefix.length + 1});
  }
  bt_buffer_text(out, prefix.length && !keyword_with(prefix, '\0') ? ")?" : ")");
}

/* One alternative for each table of functions, so that the sampler follows few at once. */
static void write_functions(bt_buffer *out, const bt_library_name *entry) {
  while (entry->name) {
    const char *table = entry->table ? entry->table : "", *separator = "";
    bt_buffer_text(out, " | ");
    if (*table) bt_buffer_format(out, "\"%s.\" ", table);
    bt_buffer_char(out, '(');
    for (; entry->name && strcmp(entry->table ? entry->table : "", table) == 0; entry++) {
      if (!entry->takes || strcmp(entry->name, "pcall") == 0 || strcmp(entry->name, "call_each") == 0)
        continue;
      bt_buffer_format(out, "%s\"%s\"", separator, entry->name);
      separator = " | ";
    }
    bt_buffer_char(out, ')');
  }
}

static void write_library(bt_buffer *out) {
  bt_buffer_text(out, "library ::= \"print\"");
  write_functions(out, bt_library_names);
  write_functions(out, bt_model_names);
  const char *separator = "\nstring-method ::= ";
  for (const bt_library_name *entry = bt_library_names; entry->name; entry++) {
    if (!entry->table || strcmp(entry->table, "string") != 0) continue;
    bt_buffer_format(out, "%s\"%s\"", separator, entry->name);
    separator = " | ";
  }
  bt_buffer_char(out, '\n');
}

static void write_tool(bt_buffer *out, const bt_contract *tool, size_t number) {
  size_t first = strcspn(tool->name, ".");
  bt_buffer_format(out, "tool-%zu ::= \"", number);
  bt_escape_for_grammar(out, (bt_span){tool->name, first});
  if (tool->name[first]) write_field(out, ".", tool->name + first + 1);
  bt_buffer_format(out, "\"\ntable-%zu ::= ", number);
  const bt_type *params = tool->params;
  if (bt_type_invites_others(params) || params->field_count == 0) {
    bt_buffer_text(out, bt_type_invites_others(params) ? "table\n" : "\"{\" \" \"? \"}\"\n");
    return;
  }
  bt_buffer_format(out, "\"{\" gap? (field-%zu (comma field-%zu)* \",\"? gap?)? \"}\"\nfield-%zu ::= (",
                   number, number, number);
  for (size_t i = 0; i < params->field_count; i++) {
    bt_buffer_text(out, i ? " | \"" : "\"");
    write_field(out, "", params->fields[i].name);
    bt_buffer_char(out, '"');
  }
  bt_buffer_text(out, ") equals value\n");
}

static void write_tools(bt_buffer *out, const bt_scope *scope) {
  for (size_t i = 0; i < scope->tool_count; i++) write_tool(out, scope->tools[i], i);
  bt_buffer_text(out,
                 "catchable ::= \"llm.\" (\"ask\" | \"ask_each\" | \"pick\" | \"delegate\" | \"agent\")");
  bt_buffer_text(out, " | \"json.decode\" | \"csv.decode\"");
  bt_buffer_text(out, scope->tool_count ? " | tool\ntool ::= " : "\ntool ::= \"nil\"");
  for (size_t i = 0; i < scope->tool_count; i++) bt_buffer_format(out, "%stool-%zu", i ? " | " : "", i);
  /* A rule cannot be empty, so with no tools it repeats a call that is allowed anyway. */
  bt_buffer_text(out, scope->tool_count ? "\ntool-call ::= " : "\ntool-call ::= \"print()\"");
  for (size_t i = 0; i < scope->tool_count; i++)
    bt_buffer_format(out, "%stool-%zu (\" \"? table-%zu | \"(\" (table-%zu | name)? \")\")", i ? " | " : "",
                     i, i, i);
  bt_buffer_char(out, '\n');
}

bt_status bt_plan_grammar(const bt_scope *scope, char **out) {
  BT_AUTO_BUFFER bt_buffer grammar = {0};
  bt_buffer_text(&grammar, fixed_rules);
  bt_buffer_text(&grammar, "name ::= ");
  write_name_ending(&grammar, bt_span_of(""));
  bt_buffer_char(&grammar, '\n');
  write_library(&grammar);
  write_tools(&grammar, scope);
  return bt_buffer_take(&grammar, out);
}
