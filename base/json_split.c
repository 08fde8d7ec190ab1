#include "base/json_split.h"
#include "base/json_plain.h"
#include "base/list.h"

typedef struct {
  const char *at, *end;
} scanner;

static void skip_space(scanner *in) {
  while (in->at < in->end && bt_json_is_space(*in->at)) in->at++;
}

static bool accept(scanner *in, char wanted) {
  skip_space(in);
  if (in->at == in->end || *in->at != wanted) return false;
  in->at++;
  return true;
}

/* With the opening quote already read. A quote after an odd number of backslashes is part of the string. */
static bool skip_string(scanner *in) {
  for (const char *quote; (quote = memchr(in->at, '"', (size_t)(in->end - in->at)));) {
    const char *backslashes = quote;
    while (backslashes > in->at && backslashes[-1] == '\\') backslashes--;
    in->at = quote + 1;
    if ((quote - backslashes) % 2 == 0) return true;
  }
  return false;
}

/* Takes all up to the comma, colon or bracket that ends a value. */
static bool take_value(scanner *in, bt_span *out) {
  skip_space(in);
  const char *start = in->at, *last = in->at;
  for (size_t depth = 0; in->at < in->end;) {
    char byte = *in->at;
    bool closes = byte == ']' || byte == '}';
    if (depth == 0 && (closes || byte == ',' || byte == ':')) break;
    in->at++;
    if (byte == '"' && !skip_string(in)) return false;
    if (byte == '[' || byte == '{') depth++;
    if (closes) depth--;
    if (!bt_json_is_space(byte)) last = in->at;
  }
  *out = (bt_span){start, (size_t)(last - start)};
  return out->length > 0;
}

bt_span bt_json_first_value(bt_span text) {
  bt_span value;
  return take_value(&(scanner){text.bytes, text.bytes + text.length}, &value) ? value : (bt_span){0};
}

static bt_status malformed(char opening) {
  return bt_fail(BT_USAGE, "it is not a JSON %s", opening == '[' ? "list" : "object");
}

bt_status bt_json_split(bt_span text, char opening, size_t most, bt_json_parts *out) {
  scanner in = {text.bytes, text.bytes + text.length};
  char closing = opening == '[' ? ']' : '}';
  *out = (bt_json_parts){0};
  if (!accept(&in, opening)) return malformed(opening);
  while (!accept(&in, closing)) {
    bt_json_part part = {0};
    if (out->count > 0 && !accept(&in, ',')) return malformed(opening);
    if (opening == '{' && !(take_value(&in, &part.key) && accept(&in, ':'))) return malformed(opening);
    if (!take_value(&in, &part.value)) return malformed(opening);
    if (out->count == most) return bt_fail(BT_LIMIT, "it has more than %zu parts", most);
    BT_TRY(BT_MAKE_ROOM(out->parts, out->count));
    out->parts[out->count++] = part;
  }
  skip_space(&in);
  return in.at == in.end ? BT_OK : malformed(opening);
}
