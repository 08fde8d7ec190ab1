#include "interpreter/library/names.h"
#include "base/text.h"

const bt_library_name bt_library_names[] = {
    {NULL, "_VERSION", NULL, "s"},
    {NULL, "assert", "v*", "v*"},
    {NULL, "error", "VI", ""},
    {NULL, "ipairs", "v", "fvi"},
    {NULL, "next", "tV", "VV"},
    {NULL, "pairs", "t", "ftV"},
    {NULL, "print", "*", ""},
    {NULL, "rawequal", "vv", "b"},
    {NULL, "rawget", "tv", "V"},
    {NULL, "rawlen", "v", "i"},
    {NULL, "rawset", "tvv", "t"},
    {NULL, "select", "v*", "*"},
    {NULL, "tonumber", "vI", "N"},
    {NULL, "tostring", "v", "s"},
    {NULL, "type", "v", "s"},
    {"string", "byte", "sII", "*"},
    {"string", "char", "*", "s"},
    {"string", "find", "ssIV", "I*"},
    {"string", "format", "s*", "s"},
    {"string", "gmatch", "ssI", "f"},
    {"string", "gsub", "ssvI", "si"},
    {"string", "len", "s", "i"},
    {"string", "lower", "s", "s"},
    {"string", "match", "ssI", "V*"},
    {"string", "pack", "s*", "s"},
    {"string", "packsize", "s", "i"},
    {"string", "rep", "siS", "s"},
    {"string", "reverse", "s", "s"},
    {"string", "sub", "siI", "s"},
    {"string", "unpack", "ssI", "v*"},
    {"string", "upper", "s", "s"},
    {"table", "concat", "tSII", "s"},
    {"table", "insert", "tvV", ""},
    {"table", "move", "tiiiT", "t"},
    {"table", "pack", "*", "t"},
    {"table", "remove", "tI", "V"},
    {"table", "sort", "tF", ""},
    {"table", "unpack", "tII", "*"},
    {"math", "abs", "n", "n"},
    {"math", "acos", "n", "n"},
    {"math", "asin", "n", "n"},
    {"math", "atan", "nN", "n"},
    {"math", "ceil", "n", "n"},
    {"math", "cos", "n", "n"},
    {"math", "deg", "n", "n"},
    {"math", "exp", "n", "n"},
    {"math", "floor", "n", "n"},
    {"math", "fmod", "nn", "n"},
    {"math", "huge", NULL, "n"},
    {"math", "log", "nN", "n"},
    {"math", "log10", "n", "n"},
    {"math", "max", "v*", "v"},
    {"math", "maxinteger", NULL, "i"},
    {"math", "min", "v*", "v"},
    {"math", "mininteger", NULL, "i"},
    {"math", "modf", "n", "nn"},
    {"math", "pi", NULL, "n"},
    {"math", "pow", "nn", "n"},
    {"math", "rad", "n", "n"},
    {"math", "random", "II", "n"},
    {"math", "randomseed", "NI", "ii"},
    {"math", "sin", "n", "n"},
    {"math", "sqrt", "n", "n"},
    {"math", "tan", "n", "n"},
    {"math", "tointeger", "v", "I"},
    {"math", "type", "v", "S"},
    {"math", "ult", "ii", "b"},
    {"utf8", "char", "*", "s"},
    {"utf8", "charpattern", NULL, "s"},
    {"utf8", "codepoint", "sIIV", "*"},
    {"utf8", "codes", "sV", "fsi"},
    {"utf8", "fold", "s", "s"},
    {"utf8", "len", "sIIV", "II"},
    {"utf8", "lower", "s", "s"},
    {"utf8", "offset", "siI", "I"},
    {"utf8", "upper", "s", "s"},
    {"os", "date", "SI", "v"},
    {"os", "time", "T", "i"},
    {"json", "decode", "s", "V"},
    {"json", "encode", "v", "s"},
    {"json", "null", NULL, "V"},
    {"json", "object", "t", "t"},
    {"csv", "decode", "sT", "t"},
    {"csv", "encode", "tT", "s"},
    {"date", "add", "vvS", "s"},
    {"date", "diff", "vvS", "n"},
    {"date", "format", "vS", "s"},
    {"date", "in_zone", "vs", "s"},
    {"date", "now", "", "s"},
    {"date", "parse", "s", "TS"},
    {0},
};

#define NO_METATABLES "plans have no metatables: use plain tables, and functions that take them as arguments"
#define NO_LOADING "a plan is one piece of code: define functions in it, and read data with json.decode"
#define NO_SYSTEM "plans reach files, programs and the environment only through tools: call one of those"
#define NO_GLOBALS "plans have no table of globals: name the variable, or keep values in a table of your own"

/* A NULL name stands for every other name in that table. */
static const struct {
  const char *table, *name, *advice;
} absent[] = {
    {"", "setmetatable", NO_METATABLES},
    {"", "getmetatable", NO_METATABLES},
    {"", "coroutine", "plans have no coroutines: use a loop, or a closure that keeps its place"},
    {"", "load", NO_LOADING},
    {"", "loadstring", NO_LOADING},
    {"", "loadfile", NO_LOADING},
    {"", "dofile", NO_LOADING},
    {"", "package", NO_LOADING},
    {"", "require",
     "there is nothing to require: string, table, math, utf8, json, csv and date are already there"},
    {"", "io", "use print for output, and a tool to read or write a file"},
    {"", "debug", "plans cannot inspect themselves: use print"},
    {"", "_G", NO_GLOBALS},
    {"", "_ENV", NO_GLOBALS},
    {"", "xpcall", "write pcall(tool, arguments), and test its first result"},
    {"", "collectgarbage", "garbage is collected unasked: leave the call out"},
    {"", "warn", "use print"},
    {"", "unpack", "write table.unpack"},
    {"string", "dump", NO_LOADING},
    {"string", "split", "write: for part in text:gmatch(\"[^,]+\") do ... end"},
    {"string", "trim", "write text:match(\"^%s*(.-)%s*$\")"},
    {"string", "strip", "write text:match(\"^%s*(.-)%s*$\")"},
    {"string", "contains", "write text:find(part, 1, true)"},
    {"string", "startswith", "write text:sub(1, #start) == start"},
    {"string", "endswith", "write text:sub(-#ending) == ending"},
    {"string", "replace", "write text:gsub(pattern, replacement)"},
    {"table", "getn", "write #list"},
    {"table", "contains", "loop over ipairs(list) and compare"},
    {"table", "keys", "loop over pairs(record)"},
    {"math", "round", "write math.floor(number + 0.5)"},
    {"os", "clock", "use os.time() or date.now()"},
    {"os", "difftime", "subtract the two times, or use date.diff"},
    {"os", "exit", "write return, or error(message)"},
    {"os", "setlocale", "results do not depend on a locale: leave the call out"},
    {"os", NULL, NO_SYSTEM},
};

const bt_library_name *bt_library_find(bt_span table, bt_span name) {
  for (const bt_library_name *entry = bt_library_names; entry->name; entry++)
    if (bt_span_is(name, entry->name) && bt_span_is(table, entry->table ? entry->table : "")) return entry;
  return NULL;
}

bool bt_library_has_table(bt_span name) {
  for (const bt_library_name *entry = bt_library_names; entry->name; entry++)
    if (entry->table && bt_span_is(name, entry->table)) return true;
  return false;
}

bool bt_library_gives_way(const char *name) {
  static const char *const names[] = {"call_each", "csv"};
  return bt_is_among(bt_span_of(name), names, BT_COUNT(names));
}

bool bt_library_can_be_caught(const bt_library_name *entry) {
  static const char *const writers[] = {"print",  "rawset",     "insert", "move",   "remove", "sort",
                                        "random", "randomseed", "time",   "object", "pcall",  "call_each"};
  return !bt_is_among(bt_span_of(entry->name), writers, BT_COUNT(writers));
}

const char *bt_library_advice(bt_span table, bt_span name) {
  if (bt_library_find(table, name)) return NULL;
  for (size_t i = 0; i < BT_COUNT(absent); i++)
    if (bt_span_is(table, absent[i].table) && (!absent[i].name || bt_span_is(name, absent[i].name)))
      return absent[i].advice;
  return NULL;
}
