/* From a pattern's text to its items, and the cache of recent ones. */
#include "interpreter/pattern/pattern.h"

/* Longer patterns share one slot, so that the cache cannot fill the heap. */
#define LONG_PATTERN 256

typedef struct {
  const char *at, *end;
  bt_pattern *pattern;
} reader;

/* A word at a time: its bits from that of `first` to that of `last`. */
static void add_range(bt_byte_set *set, unsigned first, unsigned last) {
  for (unsigned word = first / 64; first <= last && word <= last / 64; word++) {
    uint64_t from_first = word == first / 64 ? UINT64_MAX << first % 64 : UINT64_MAX;
    uint64_t to_last = word == last / 64 ? UINT64_MAX >> (63 - last % 64) : UINT64_MAX;
    set->words[word] |= from_first & to_last;
  }
}

static void add_byte(bt_byte_set *set, char byte) {
  add_range(set, (unsigned char)byte, (unsigned char)byte);
}

/* Pairs of bytes, each a range; NULL for a byte that names no class. */
static bt_span class_ranges(char letter) {
  switch (letter) {
  case 'a': return bt_span_of("azAZ");
  case 'c': return (bt_span){"\0\x1f\x7f\x7f", 4};
  case 'd': return bt_span_of("09");
  case 'g': return bt_span_of("!~");
  case 'l': return bt_span_of("az");
  case 'p': return bt_span_of("!/:@[`{~");
  case 's': return bt_span_of("\t\r  ");
  case 'u': return bt_span_of("AZ");
  case 'w': return bt_span_of("azAZ09");
  case 'x': return bt_span_of("afAF09");
  case 'z': return (bt_span){"\0\0", 2};
  default: return (bt_span){NULL, 0};
  }
}

/* Adds what `%letter` stands for. */
static void add_escape(bt_byte_set *set, char letter) {
  bool complement = letter >= 'A' && letter <= 'Z';
  bt_span ranges = class_ranges(complement ? (char)(letter + 'a' - 'A') : letter);
  if (!ranges.bytes) return add_byte(set, letter);
  bt_byte_set class = {0};
  for (size_t i = 0; i < ranges.length; i += 2)
    add_range(&class, (unsigned char)ranges.bytes[i], (unsigned char)ranges.bytes[i + 1]);
  for (int i = 0; i < 4; i++) set->words[i] |= complement ? ~class.words[i] : class.words[i];
}

static void fault(bt_pattern_item *item, const char *message) {
  item->kind = BT_ITEM_FAULT;
  item->text = message;
}

/* set ::= '[' ['^'] member {member} ']', where the first member may be ']' */
static void read_set(reader *in, bt_pattern_item *item) {
  bool complement = in->end - in->at > 1 && in->at[1] == '^';
  const char *at = in->at + (complement ? 2 : 1), *close = at;
  while (close < in->end && (close == at || *close != ']'))
    close += *close == '%' && in->end - close > 1 ? 2 : 1;
  if (close >= in->end) return fault(item, "malformed pattern (missing ']')");
  while (at < close) {
    if (*at == '%') {
      add_escape(&item->set, at[1]);
      at += 2;
    } else if (close - at > 2 && at[1] == '-') {
      add_range(&item->set, (unsigned char)at[0], (unsigned char)at[2]);
      at += 3;
    } else {
      add_byte(&item->set, *at++);
    }
  }
  for (int i = 0; complement && i < 4; i++) item->set.words[i] = ~item->set.words[i];
  in->at = close + 1;
}

static bool is_quantifier(char byte) { return byte == '*' || byte == '+' || byte == '-' || byte == '?'; }

static bool is_special(char byte) {
  return is_quantifier(byte) || byte == '^' || byte == '$' || byte == '.' || byte == '(' || byte == '[' ||
         byte == '%';
}

bool bt_pattern_is_plain(bt_span text) {
  for (size_t i = 0; i < text.length; i++)
    if (is_special(text.bytes[i])) return false;
  return true;
}

/* single ::= ('.' | '%' byte | set | byte) [quantifier] */
static void read_single(reader *in, bt_pattern_item *item) {
  item->kind = BT_ITEM_ONE;
  if (*in->at == '[') {
    read_set(in, item);
  } else if (*in->at == '%') {
    if (in->end - in->at < 2) return fault(item, "malformed pattern (ends with '%')");
    add_escape(&item->set, in->at[1]);
    in->at += 2;
  } else {
    if (*in->at == '.') add_range(&item->set, 0, 255);
    add_byte(&item->set, *in->at++);
  }
  if (item->kind == BT_ITEM_FAULT || in->at == in->end || !is_quantifier(*in->at)) return;
  char quantifier = *in->at++;
  switch (quantifier) {
  case '?': item->kind = BT_ITEM_OPTIONAL; break;
  case '-': item->kind = BT_ITEM_SHORTEST; break;
  default: item->kind = BT_ITEM_LONGEST;
  }
  item->least = quantifier == '+';
}

/* A run of two or more bytes that stand for themselves. */
static bool read_text(reader *in, bt_pattern_item *item) {
  const char *past = in->at;
  while (past < in->end && !is_special(*past) && *past != ')') past++;
  if (past < in->end && is_quantifier(*past) && past > in->at) past--; /* that byte is an item of its own */
  if (past - in->at < 2) return false;
  *item = (bt_pattern_item){BT_ITEM_TEXT, .text = in->at, .length = (size_t)(past - in->at)};
  add_byte(&item->set, *in->at);
  in->at += item->length;
  return true;
}

static void read_open(reader *in, bt_pattern_item *item) {
  bt_pattern *pattern = in->pattern;
  if (pattern->capture_count == BT_PATTERN_MAX_CAPTURES) return fault(item, "too many captures");
  bool position = in->end - in->at > 1 && in->at[1] == ')';
  *item = (bt_pattern_item){BT_ITEM_OPEN, .capture = (unsigned char)pattern->capture_count++};
  pattern->capture_kinds[item->capture] = position ? BT_CAPTURE_POSITION : BT_CAPTURE_UNFINISHED;
  in->at += position ? 2 : 1;
}

static void read_close(reader *in, bt_pattern_item *item) {
  int open = in->pattern->capture_count - 1;
  while (open >= 0 && in->pattern->capture_kinds[open] != BT_CAPTURE_UNFINISHED) open--;
  if (open < 0) return fault(item, "invalid pattern capture");
  in->pattern->capture_kinds[open] = BT_CAPTURE_TEXT;
  *item = (bt_pattern_item){BT_ITEM_CLOSE, .capture = (unsigned char)open};
  in->at++;
}

static void read_repeat(reader *in, bt_pattern_item *item) {
  int capture = in->at[1] - '1';
  if (capture < 0 || capture >= in->pattern->capture_count ||
      in->pattern->capture_kinds[capture] == BT_CAPTURE_UNFINISHED) {
    fault(item, "invalid capture index %");
    item->capture = (unsigned char)in->at[1];
    return;
  }
  *item = (bt_pattern_item){BT_ITEM_REPEAT, .capture = (unsigned char)capture};
  in->at += 2;
}

static void read_balanced(reader *in, bt_pattern_item *item) {
  if (in->end - in->at < 4) return fault(item, "malformed pattern (missing arguments to '%b')");
  *item = (bt_pattern_item){BT_ITEM_BALANCED, .text = in->at + 2};
  add_byte(&item->set, in->at[2]);
  in->at += 4;
}

static void read_frontier(reader *in, bt_pattern_item *item) {
  in->at += 2;
  if (in->at == in->end || *in->at != '[') return fault(item, "missing '[' after '%f' in pattern");
  item->kind = BT_ITEM_FRONTIER;
  read_set(in, item);
}

/* item ::= '(' | ')' | '$' at the end | '%b' byte byte | '%f' set | '%' digit | text | single */
static void read_end(reader *in, bt_pattern_item *item) {
  item->kind = BT_ITEM_END;
  in->at++;
}

static void read_item(reader *in, bt_pattern_item *item) {
  *item = (bt_pattern_item){.kind = BT_ITEM_DONE};
  if (in->at == in->end) return;
  bool last = in->end - in->at == 1;
  char escaped = *in->at == '%' && !last ? in->at[1] : '\0';
  if (*in->at == '(')
    read_open(in, item);
  else if (*in->at == ')')
    read_close(in, item);
  else if (*in->at == '$' && last)
    read_end(in, item);
  else if (escaped == 'b')
    read_balanced(in, item);
  else if (escaped == 'f')
    read_frontier(in, item);
  else if (escaped >= '0' && escaped <= '9')
    read_repeat(in, item);
  else if (!read_text(in, item))
    read_single(in, item);
}

static bool is_last(const bt_pattern_item *item) {
  return item->kind == BT_ITEM_DONE || item->kind == BT_ITEM_FAULT;
}

static const bt_pattern_item *past_captures(const bt_pattern_item *item) {
  while (item->kind == BT_ITEM_OPEN || item->kind == BT_ITEM_CLOSE) item++;
  return item;
}

static bool needs_a_byte(const bt_pattern_item *item) {
  return item->kind == BT_ITEM_ONE || item->kind == BT_ITEM_TEXT || item->kind == BT_ITEM_BALANCED ||
         (item->kind == BT_ITEM_LONGEST && item->least);
}

static short only_stop(const bt_byte_set *set) {
  short stop = 256;
  for (int i = 0; i < 4; i++) {
    uint64_t missing = ~set->words[i];
    if (!missing) continue;
    if (stop != 256 || (missing & (missing - 1))) return -1;
    stop = (short)(i * 64 + __builtin_ctzll(missing));
  }
  return stop;
}

/* Notes what must follow a repeated item, so that hopeless places are never tried. */
static void look_ahead(bt_pattern_item *item) {
  const bt_pattern_item *next = past_captures(item + 1);
  item->stop = only_stop(&item->set);
  item->final = next->kind == BT_ITEM_DONE || next->kind == BT_ITEM_END;
  if (!needs_a_byte(next)) return;
  item->ahead = (int)(next - item);
  uint64_t shared = 0;
  for (int i = 0; i < 4; i++) shared |= item->set.words[i] & next->set.words[i];
  item->final = !shared;
}

static size_t count_items(bt_span text) {
  bt_pattern scratch = {0};
  reader in = {text.bytes, text.bytes + text.length, &scratch};
  bt_pattern_item item;
  size_t count = 0;
  do {
    read_item(&in, &item);
    count++;
  } while (!is_last(&item));
  return count;
}

static bt_pattern *compile(bt_heap *heap, bt_span text) {
  size_t count = count_items(text), size = sizeof(bt_pattern) + count * sizeof(bt_pattern_item) + text.length;
  bt_pattern *pattern = bt_heap_allocate(heap, size);
  if (!pattern) return NULL;
  char *copy = memcpy(pattern->items + count, text.bytes, text.length);
  *pattern = (bt_pattern){.size = size, .text = {copy, text.length}};
  reader in = {copy, copy + text.length, pattern};
  for (size_t i = 0; i < count; i++) read_item(&in, &pattern->items[i]);
  for (bt_pattern_item *item = pattern->items; !is_last(item); item++)
    if (item->kind == BT_ITEM_LONGEST || item->kind == BT_ITEM_SHORTEST || item->kind == BT_ITEM_OPTIONAL)
      look_ahead(item);
  const bt_pattern_item *first = past_captures(pattern->items);
  pattern->first = needs_a_byte(first) ? &first->set : NULL;
  return pattern;
}

static void release(bt_heap *heap, bt_pattern **slot) {
  if (*slot) bt_heap_free(heap, *slot, (*slot)->size);
  *slot = NULL;
}

const bt_pattern *bt_pattern_get(bt_pattern_cache *cache, bt_heap *heap, bt_span text) {
  size_t hash = text.length;
  for (size_t i = 0; i < text.length; i += 1 + text.length / 4)
    hash = hash * 31 + (unsigned char)text.bytes[i];
  bt_pattern **slot = &cache->slots[text.length > LONG_PATTERN ? 0 : hash % BT_PATTERN_CACHE_SIZE];
  if (*slot && (*slot)->text.length == text.length &&
      memcmp((*slot)->text.bytes, text.bytes, text.length) == 0)
    return *slot;
  release(heap, slot);
  return *slot = compile(heap, text);
}

void bt_pattern_cache_free(bt_pattern_cache *cache, bt_heap *heap) {
  for (size_t i = 0; i < BT_PATTERN_CACHE_SIZE; i++) release(heap, &cache->slots[i]);
}
