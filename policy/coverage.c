#include "policy/coverage.h"
#include "base/text.h"
#include <strings.h>

#define MAX_PATH_BYTES 4096
#define MAX_RECOGNISED_LIST 1000 /* strings, each of which is compared with every other */

bool bt_values_are_equal(const json_t *a, const json_t *b) {
  if (json_is_number(a) && json_is_number(b) && json_typeof(a) != json_typeof(b)) {
    json_int_t whole = json_integer_value(json_is_integer(a) ? a : b), exact = (json_int_t)1 << 53;
    return whole >= -exact && whole <= exact && json_number_value(a) == json_number_value(b);
  }
  if (!json_is_array(a) || !json_is_array(b)) return json_equal(a, b);
  for (bt_walk element = {.of = a}; bt_walk_next(&element);)
    if (!bt_values_are_equal(element.value, json_array_get(b, element.index))) return false;
  return json_array_size(a) == json_array_size(b);
}

/* Whether one of the first `count` elements of `list` equals `value`. */
static bool is_among(const json_t *value, const json_t *list, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (bt_values_are_equal(value, json_array_get(list, i))) return true;
  return false;
}

static bool is_recognised_string(const json_t *recognised, const json_t *value) {
  return json_is_string(value) &&
         json_object_getn(recognised, json_string_value(value), json_string_length(value));
}

/* As for a plan's lists of chosen values, repeats or single letters could spell anything. An empty list is
 * not recognised either: a tool may take it to mean everyone. */
bool bt_is_recognised(const json_t *recognised, const json_t *value) {
  if (!json_is_array(value)) return is_recognised_string(recognised, value);
  if (json_array_size(value) == 0 || json_array_size(value) > MAX_RECOGNISED_LIST) return false;
  size_t letters = 0;
  for (bt_walk element = {.of = value}; bt_walk_next(&element);) {
    if (!is_recognised_string(recognised, element.value) || is_among(element.value, value, element.index))
      return false;
    if (bt_is_letter(bt_json_span(element.value))) letters++;
  }
  return letters <= 1;
}

/* An empty list is none of them: a tool may take it to mean everyone. */
static bool is_one_of(const json_t *value, const json_t *options) {
  if (!json_is_array(value)) return is_among(value, options, json_array_size(options));
  for (bt_walk element = {.of = value}; bt_walk_next(&element);)
    if (!is_among(element.value, options, json_array_size(options)) ||
        is_among(element.value, value, element.index))
      return false;
  return json_array_size(value) > 0;
}

/* ---- Hosts ---- */

static bool skip_prefix(bt_span *text, const char *prefix) {
  size_t length = strlen(prefix);
  if (text->length < length || strncasecmp(text->bytes, prefix, length) != 0) return false;
  *text = (bt_span){text->bytes + length, text->length - length};
  return true;
}

static bool is_authority_letter(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || (byte >= '0' && byte <= '9') ||
         (byte && strchr(".-_:[]", byte));
}

/* Parsers disagree about user names, backslashes and control characters, so a URL with any is on no host. */
bt_span bt_url_authority(bt_span url) {
  const bt_span none = {"", 0};
  for (size_t i = 0; i < url.length; i++)
    if ((unsigned char)url.bytes[i] < ' ' || url.bytes[i] == '\x7f' || url.bytes[i] == '\\') return none;
  bool has_scheme = skip_prefix(&url, "https://") || skip_prefix(&url, "http://");
  if (!has_scheme && memmem(url.bytes, url.length, "//", 2)) return none;
  size_t length = 0;
  while (length < url.length && is_authority_letter(url.bytes[length])) length++;
  return length == url.length || strchr("/?#", url.bytes[length]) ? (bt_span){url.bytes, length} : none;
}

bool bt_url_is_on_host(bt_span url, const char *host) {
  bt_span rest = bt_url_authority(url);
  if (!*host || !skip_prefix(&rest, host)) return false;
  if (rest.length == 0) return true;
  const char *colon = strrchr(host, ':');
  if ((colon && !strchr(colon, ']')) || !skip_prefix(&rest, ":") || rest.length == 0) return false;
  for (size_t i = 0; i < rest.length; i++)
    if (rest.bytes[i] < '0' || rest.bytes[i] > '9') return false;
  return true;
}

bool bt_argument_is_destination(const bt_contract *contract, const bt_walk *argument) {
  bt_span text = bt_json_span(argument->value);
  bool has_scheme = skip_prefix(&text, "https://") || skip_prefix(&text, "http://");
  return bt_parameter_is_for_url(contract, argument->key.bytes) ||
         (has_scheme && !bt_json_has_text(contract->free, argument->key.bytes));
}

/* ---- Folders ---- */

/* Writes the path with "." and ".." resolved, and a slash after each part. A ".." that leads out of a
 * relative path's start is kept. */
static bool resolve_path(bt_span path, char out[static MAX_PATH_BYTES + 2]) {
  if (path.length == 0 || path.length > MAX_PATH_BYTES || strlen(path.bytes) != path.length) return false;
  size_t length = 0;
  if (path.bytes[0] == '/') out[length++] = '/';
  size_t start = length;
  for (const char *at = path.bytes; *at;) {
    bt_span part = {at, strcspn(at, "/")};
    at += part.length;
    if (*at == '/') at++;
    if (part.length == 0 || bt_span_is(part, ".")) continue;
    bool goes_up = bt_span_is(part, "..");
    if (goes_up && length > start) {
      for (length--; length > start && out[length - 1] != '/';) length--;
      continue;
    }
    memcpy(out + length, part.bytes, part.length);
    length += part.length;
    out[length++] = '/';
    if (goes_up) start = length;
  }
  out[length] = '\0';
  return true;
}

/* A backslash, a tilde, a scheme or an escaped dot may lead elsewhere in a tool that gives them a meaning. */
static bool is_under(bt_span path, bt_span folder) {
  char inner[MAX_PATH_BYTES + 2], outer[MAX_PATH_BYTES + 2];
  if (!resolve_path(path, inner) || !resolve_path(folder, outer)) return false;
  if (strchr(path.bytes, '\\') || strcasestr(path.bytes, "%2e") || strcasestr(path.bytes, "%2f"))
    return false;
  if (strstr(path.bytes, ":/") && !strstr(folder.bytes, ":/")) return false;
  if ((inner[0] == '/') != (outer[0] == '/') || (path.bytes[0] == '~') != (folder.bytes[0] == '~'))
    return false;
  return strncmp(inner, outer, strlen(outer)) == 0 && strncmp(inner + strlen(outer), "../", 3) != 0;
}

/* ---- Coverage ---- */

static bool is_in_range(const bt_bound *bound, const json_t *value) {
  return json_is_number(value) && json_number_value(value) >= bound->min &&
         json_number_value(value) <= bound->max;
}

static bool is_in_place(const bt_bound *bound, const json_t *value) {
  if (!json_is_string(value)) return false;
  if (bound->kind == BT_BOUND_HOST)
    return bt_url_is_on_host(bt_json_span(value), json_string_value(bound->value));
  return is_under(bt_json_span(value), bt_json_span(bound->value));
}

static bool are_in_place(const bt_bound *bound, const json_t *value) {
  if (!json_is_array(value)) return is_in_place(bound, value);
  for (bt_walk element = {.of = value}; bt_walk_next(&element);)
    if (!is_in_place(bound, element.value)) return false;
  return json_array_size(value) > 0;
}

static bool holds(const bt_bound *bound, const bt_agent_call *call) {
  const json_t *written = json_object_get(call->written, bound->parameter);
  const json_t *value = json_object_get(call->args, bound->parameter);
  if (!value || json_is_null(value)) return false;
  switch (bound->kind) {
  case BT_BOUND_EXACT:
    return bt_values_are_equal(written, bound->value) ||
           (json_array_size(written) == 1 && bt_values_are_equal(json_array_get(written, 0), bound->value));
  case BT_BOUND_ONE_OF: return is_one_of(written, bound->value);
  case BT_BOUND_RECOGNISED: return bt_is_recognised(call->recognised, written);
  case BT_BOUND_HOST:
  case BT_BOUND_UNDER: return are_in_place(bound, value);
  case BT_BOUND_RANGE: return is_in_range(bound, value);
  case BT_BOUND_ANY: return true;
  }
  return false;
}

bool bt_grant_covers(const bt_grant *grant, int64_t spent, const bt_agent_call *call) {
  if (grant->contract != call->contract || (spent >= grant->times && BT_GRANT_RULE(USES))) return false;
  for (size_t i = 0; i < grant->bound_count; i++)
    if (!holds(&grant->bounds[i], call) && BT_GRANT_RULE(BOUNDS)) return false;
  for (bt_walk argument = {.of = call->args}; bt_walk_next(&argument);)
    if (bt_parameter_needs_bound(call->contract, argument.key.bytes) &&
        !bt_grant_bound(grant, argument.key.bytes) && BT_GRANT_RULE(OPTIONAL_BOUNDED))
      return false;
  for (bt_walk name = {.of = call->hidden_used}; bt_walk_next(&name);)
    if (!bt_json_has_text(grant->reveals, json_string_value(name.value)) && BT_GRANT_RULE(REVEALS))
      return false;
  return true;
}
