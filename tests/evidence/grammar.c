#include "tests/evidence/grammar.h"
#include "base/system.h"
#include "tests/evidence/must.h"

#define MAX_NAMES 128
#define MAX_CHOICES 256
#define MAX_VARIABLES 512
#define MAX_DEPTH 40
#define FULL_DEPTH 11    /* past this depth, */
#define FULL_LENGTH 2500 /* or this length, only the dotted choices are made */

typedef enum { TEXT, RULE, USE, NEED, NEW, MARK, HIDE, AGAIN, OPEN, CLOSE } part_kind;

typedef struct {
  part_kind kind;
  int name;
  bt_span text;
} part;

typedef struct {
  unsigned weight;
  bool dotted;
  unsigned __int128 needs; /* a bit for each kind */
  part *parts;
  size_t count;
} choice;

struct grammar {
  bt_buffer text;
  int name_count;
  struct {
    bt_span name;
    choice choices[MAX_CHOICES];
    int count;
  } rules[MAX_NAMES]; /* Kinds of variable share these names. */
};

typedef struct {
  int kind, number; /* a number of -1 hides the kind */
} variable;

typedef struct {
  const grammar *rules;
  uint64_t random;
  bt_buffer *out;
  variable scope[MAX_VARIABLES];
  int visible, made;
} writer;

uint32_t random_below(uint64_t *state, uint32_t bound) {
  uint64_t mixed = *state += 0x9e3779b97f4a7c15U;
  mixed = (mixed ^ mixed >> 31) * 0xd6e8feb86659fd93U;
  mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93U;
  return (uint32_t)((mixed >> 32) * bound >> 32);
}

static int name_number(grammar *rules, bt_span name) {
  for (int i = 0; i < rules->name_count; i++)
    if (rules->rules[i].name.length == name.length &&
        !memcmp(rules->rules[i].name.bytes, name.bytes, name.length))
      return i;
  insist(rules->name_count < MAX_NAMES, "too many names in the grammar");
  rules->rules[rules->name_count].name = name;
  return rules->name_count++;
}

static bt_span take_word(const char **at) {
  bt_span word = {*at, strspn(*at, "abcdefghijklmnopqrstuvwxyz_")};
  *at += word.length;
  return word;
}

/* Reads what follows a dollar sign. */
static part read_directive(grammar *rules, const char **at) {
  static const char *const verbs[] = {
      [USE] = "use", [NEED] = "need", [NEW] = "new", [MARK] = "mark", [HIDE] = "hide"};
  bt_span word = take_word(at);
  if (!word.length) {
    char sign = *(*at)++;
    if (sign == '{' || sign == '}') return (part){.kind = sign == '{' ? OPEN : CLOSE};
    if (sign >= '1' && sign <= '9') return (part){AGAIN, .name = sign - '1'};
    return (part){TEXT, .text = {"$", sign == '$'}};
  }
  for (size_t kind = 0; kind < BT_COUNT(verbs); kind++) {
    if (!verbs[kind] || !bt_span_is(word, verbs[kind])) continue;
    ++*at;
    return (part){(part_kind)kind, .name = name_number(rules, take_word(at))};
  }
  return (part){RULE, .name = name_number(rules, word)};
}

static const char *read_choice(grammar *rules, const char *at, choice *out) {
  char *past;
  out->weight = (unsigned)strtoul(at, &past, 10);
  out->dotted = *past == '.';
  at = past + out->dotted;
  at += strspn(at, " ");
  for (bool opened = false; *at != '\n' || at[1] == ' ';) {
    part next = {TEXT, .text = {at, 1 + strcspn(at + 1, "$\n")}};
    if (*at == '$')
      at++, next = read_directive(rules, &at);
    else
      at += next.text.length;
    opened |= next.kind == OPEN;
    if ((next.kind == USE || next.kind == NEED) && !opened) out->needs |= (unsigned __int128)1 << next.name;
    part *grown = realloc(out->parts, (out->count + 1) * sizeof next);
    insist(grown, "out of memory");
    out->parts = grown;
    out->parts[out->count++] = next;
  }
  return at;
}

grammar *grammar_load(const char *folder, const char *const *names) {
  grammar *rules = calloc(1, sizeof *rules);
  insist(rules, "out of memory");
  for (; *names; names++) {
    BT_AUTO_FREE char *path = NULL;
    must(bt_format(&path, "%s/%s.txt", folder, *names));
    must(bt_file_read(path, &rules->text));
  }
  int rule = name_number(rules, bt_span_of("plan"));
  for (const char *at = bt_buffer_string(&rules->text); *at; at = strchr(at, '\n') + 1) {
    if (*at == '[') {
      at++;
      rule = name_number(rules, take_word(&at));
    } else if (*at != '#' && *at != '\n') {
      insist(rules->rules[rule].count < MAX_CHOICES, "too many choices in a rule");
      at = read_choice(rules, at, &rules->rules[rule].choices[rules->rules[rule].count++]);
    }
  }
  return rules;
}

void grammar_free(grammar *rules) {
  for (int i = 0; i < rules->name_count; i++)
    for (int j = 0; j < rules->rules[i].count; j++) free(rules->rules[i].choices[j].parts);
  bt_buffer_free(&rules->text);
  free(rules);
}

static const choice *choose(writer *to, int rule, int depth) {
  unsigned __int128 present = 0;
  for (int i = 0; i < to->visible; i++) {
    unsigned __int128 bit = (unsigned __int128)1 << to->scope[i].kind;
    present = to->scope[i].number < 0 ? present & ~bit : present | bit;
  }
  bool full = (int)random_below(&to->random, FULL_DEPTH - 3) + 3 < depth || to->out->length > FULL_LENGTH;
  const choice *choices = to->rules->rules[rule].choices;
  for (int attempt = 0; attempt < 2; attempt++, full = false) {
    unsigned totals[MAX_CHOICES], total = 0;
    for (int i = 0; i < to->rules->rules[rule].count; i++)
      totals[i] = total +=
          (full && !choices[i].dotted) || (choices[i].needs & ~present) ? 0 : choices[i].weight;
    uint32_t drawn = random_below(&to->random, total);
    for (int i = 0; i < to->rules->rules[rule].count; i++)
      if (drawn < totals[i]) return &choices[i];
  }
  bt_span name = to->rules->rules[rule].name;
  must(bt_fail(BT_USAGE, "no choice can be made for $%.*s", (int)name.length, name.bytes));
  return NULL;
}

/* Favours recent variables, so that values pass from one statement to the next. */
static variable pick_variable(writer *to, int kind) {
  variable found = {kind, 0};
  for (int i = 0; i < to->visible; i++)
    if (to->scope[i].kind == kind &&
        (found.number <= 0 || to->scope[i].number < 0 || random_below(&to->random, 2)))
      found = to->scope[i];
  return found;
}

static void declare(writer *to, variable fresh) {
  insist(to->visible < MAX_VARIABLES, "too many variables in a plan");
  to->scope[to->visible++] = fresh;
}

static void write_variable(writer *to, variable named) {
  bt_span kind = to->rules->rules[named.kind].name;
  bt_buffer_format(to->out, "%.*s%d", (int)kind.length, kind.bytes, named.number);
}

static void expand(writer *to, int rule, int depth) {
  insist(depth < MAX_DEPTH, "a rule of the grammar needs a dotted choice");
  const choice *chosen = choose(to, rule, depth);
  variable named[32], fresh[32];
  int named_count = 0, fresh_count = 0, opened[8], open_count = 0;
  for (const part *at = chosen->parts; at < chosen->parts + chosen->count; at++) {
    switch (at->kind) {
    case TEXT: bt_buffer_add(to->out, at->text.bytes, at->text.length); break;
    case RULE: expand(to, at->name, depth + 1); break;
    case USE: write_variable(to, named[named_count++] = pick_variable(to, at->name)); break;
    case NEW:
      write_variable(to, named[named_count++] = fresh[fresh_count++] = (variable){at->name, ++to->made});
      break;
    case AGAIN: write_variable(to, named[at->name]); break;
    case MARK: declare(to, (variable){at->name, ++to->made}); break;
    case HIDE: declare(to, (variable){at->name, -1}); break;
    case NEED: break;
    case OPEN:
      opened[open_count++] = to->visible;
      while (fresh_count) declare(to, fresh[--fresh_count]);
      break;
    case CLOSE: to->visible = opened[--open_count]; break;
    }
  }
  while (fresh_count) declare(to, fresh[--fresh_count]);
}

void grammar_write(const grammar *rules, uint64_t seed, bt_buffer *out) {
  writer to = {.rules = rules, .random = seed * 0x2545f4914f6cdd1dU, .out = out};
  bt_buffer_truncate(out, 0);
  expand(&to, 0, 0);
  bt_buffer_char(out, '\n');
  must(bt_buffer_check(out));
}
