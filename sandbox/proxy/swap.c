#include "sandbox/proxy/swap.h"

#include "base/text.h"
#include <sodium.h>
#include <strings.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
/* A longer first word of a header could be a credential itself. */
#define MAX_SCHEME 12
/* A shorter credential would turn up in ordinary responses by chance. */
#define MIN_SWAPPED_BACK 8

static bool is_for(const json_t *secret, const bt_host *host) {
  return bt_host_find(host, json_object_get(secret, "hosts"));
}

bool bt_swap_guards(const json_t *secrets, const bt_host *host) {
  for (bt_walk secret = {.list = secrets}; bt_walk_next(&secret);)
    if (is_for(secret.value, host)) return true;
  return false;
}

/* The real credential, if `text` is exactly a stand-in for this host. */
static const char *find_real(const bt_swap *swap, bt_span text) {
  for (bt_walk secret = {.list = swap->secrets}; bt_walk_next(&secret);)
    if (is_for(secret.value, swap->host) && bt_span_is(text, bt_json_get_text(secret.value, "standIn")))
      return bt_json_get_text(secret.value, "real");
  return NULL;
}

static bt_status other_credential(void) {
  return bt_fail(BT_REJECTED,
                 "it bears a credential other than the stand-in that `credentials` gives this host");
}

static bt_status add_real(const bt_swap *swap, bt_span stand_in, bt_buffer *out) {
  const char *real = find_real(swap, stand_in);
  if (!real) return other_credential();
  if (!swap->may_inject)
    return bt_fail(BT_REJECTED,
                   "a credential goes over plain HTTP only with credentials.allowPlaintextInject");
  if (strpbrk(real, "\r\n"))
    return bt_fail(BT_REJECTED, "the credential has several lines; choose the part to send with `extract`");
  bt_buffer_text(out, real);
  return bt_buffer_check(out);
}

static bt_status remember(bt_swap *swap, bt_span stand_in, const char *real) {
  if (!swap->encoded) BT_TRY(bt_json_made(json_array(), &swap->encoded));
  return bt_json_append(swap->encoded,
                        json_pack("{s:s%,s:s}", "standIn", stand_in.bytes, stand_in.length, "real", real));
}

/* USER:STAND-IN, or STAND-IN: followed by one of the fillers that services ask for. */
static bt_status swap_login(const bt_swap *swap, const char *login, bt_buffer *out) {
  const char *colon = strchr(login, ':');
  if (!colon) return other_credential();
  bt_span user = {login, (size_t)(colon - login)}, password = bt_span_of(colon + 1);
  if (find_real(swap, user))
    BT_TRY(add_real(swap, user, out));
  else
    bt_buffer_add(out, user.bytes, user.length);
  bt_buffer_char(out, ':');
  bool filler = password.length <= 1 || bt_span_is(password, "x-oauth-basic");
  if (!filler || !find_real(swap, user)) return add_real(swap, password, out);
  bt_buffer_text(out, password.bytes);
  return bt_buffer_check(out);
}

static bt_status swap_basic(bt_swap *swap, bt_span encoded, bt_buffer *out) {
  const int variant = sodium_base64_VARIANT_ORIGINAL;
  BT_AUTO_FREE char *login = calloc(1, encoded.length + 1);
  if (!login) return bt_out_of_memory();
  if (sodium_base642bin((uint8_t *)login, encoded.length, encoded.bytes, encoded.length, NULL, NULL, NULL,
                        variant))
    return other_credential();
  BT_AUTO_BUFFER bt_buffer swapped = {0};
  BT_TRY(swap_login(swap, login, &swapped));
  size_t size = sodium_base64_encoded_len(swapped.length, variant);
  BT_AUTO_FREE char *text = malloc(size);
  if (!text) return bt_out_of_memory();
  bt_buffer_text(out, sodium_bin2base64(text, size, (uint8_t *)swapped.bytes, swapped.length, variant));
  return remember(swap, encoded, text);
}

static bt_status swap_cookies(const bt_swap *swap, const char *cookies, bt_buffer *out) {
  bt_span name, value;
  for (const char *joint = ""; bt_pair_next(&cookies, "; ", &name, &value); joint = "; ") {
    bt_buffer_format(out, "%s%.*s=", joint, (int)name.length, name.bytes);
    BT_TRY(add_real(swap, value, out));
  }
  return BT_OK;
}

static bool is_credential_field(const char *name) {
  static const char *const harmless[] = {"idempotency", "continuation", "session-id", "page-token"};
  static const char *const words[] = {"auth",       "cookie",    "key",     "token", "secret",
                                      "credential", "signature", "session", "passw", "jwt"};
  if (!strcasestr(name, "auth"))
    for (size_t i = 0; i < BT_COUNT(harmless); i++)
      if (strcasestr(name, harmless[i])) return false;
  for (size_t i = 0; i < BT_COUNT(words); i++)
    if (strcasestr(name, words[i])) return true;
  return false;
}

/* credential = [scheme " "] stand-in | "Basic " base64(login) | cookies */
static bt_status swap_credential(bt_swap *swap, bt_request_field field, bt_buffer *out) {
  if (find_real(swap, bt_span_of(field.value))) return add_real(swap, bt_span_of(field.value), out);
  if (strcasecmp(field.name, "Cookie") == 0) return swap_cookies(swap, field.value, out);
  size_t scheme = strspn(field.value, LETTERS "-");
  if (scheme > MAX_SCHEME || field.value[scheme] != ' ') return other_credential();
  bt_buffer_add(out, field.value, scheme + 1);
  bt_span rest = bt_span_of(field.value + scheme + 1);
  if (strncasecmp(field.value, "Basic ", scheme + 1) == 0 && !find_real(swap, rest))
    return swap_basic(swap, rest, out);
  return add_real(swap, rest, out);
}

bt_status bt_swap_field(bt_swap *swap, bt_request_field field, bt_buffer *value) {
  if (*field.value && is_credential_field(field.name) && bt_swap_guards(swap->secrets, swap->host))
    BT_TRY(bt_within(swap_credential(swap, field, value), "its header %.60s", field.name));
  else
    bt_buffer_text(value, field.value);
  return bt_buffer_check(value);
}

/* Whole names and endings, since many a parameter (pageToken, sort_key) has such a word and is no credential.
 */
static bool is_credential_parameter(bt_span name) {
  static const char *const patterns[] = {
      "key",          "token",         "auth",           "sig",          "jwt",     "*apikey",   "*apitoken",
      "*accesstoken", "*authtoken",    "*accesskey*",    "privatetoken", "*secret", "*password", "*signature",
      "*credential",  "authorization", "subscriptionkey"};
  BT_AUTO_BUFFER bt_buffer decoded = {0};
  BT_AUTO_BUFFER bt_buffer letters = {0};
  bt_percent_decode(&decoded, name);
  for (size_t i = 0; i < decoded.length; i++)
    if (decoded.bytes[i] && strchr(LETTERS, decoded.bytes[i]))
      bt_buffer_char(&letters, decoded.bytes[i] | 0x20);
  for (size_t i = 0; i < BT_COUNT(patterns); i++)
    if (bt_wildcard_match(patterns[i], bt_buffer_string(&letters))) return true;
  return decoded.state || letters.state;
}

static bt_status swap_parameter(bt_swap *swap, bt_span stand_in, bt_buffer *out) {
  BT_AUTO_BUFFER bt_buffer real = {0};
  BT_TRY(add_real(swap, stand_in, &real));
  size_t start = out->length;
  for (size_t i = 0; i < real.length; i++)
    bt_buffer_format(out, strchr(LETTERS "0123456789-._~", real.bytes[i]) ? "%c" : "%%%02X",
                     (uint8_t)real.bytes[i]);
  BT_TRY(bt_buffer_check(out));
  return remember(swap, stand_in, bt_buffer_string(out) + start);
}

bt_status bt_swap_target(bt_swap *swap, const char *target, bt_buffer *out) {
  const char *query = bt_swap_guards(swap->secrets, swap->host) ? strchrnul(target, '?') : "";
  bt_span name, value;
  while (bt_pair_next(&query, "?&;", &name, &value)) {
    if (value.length == 0 || !is_credential_parameter(name)) continue;
    bt_buffer_add(out, target, (size_t)(value.bytes - target));
    BT_TRY(bt_within(swap_parameter(swap, value, out), "its query"));
    target = query;
  }
  bt_buffer_text(out, target);
  return bt_buffer_check(out);
}

static bt_span real_of(const json_t *secret) { return bt_json_span(json_object_get(secret, "real")); }

/* The first of `secrets` whose real form starts `text`. One of several lines is never sent, so cannot come
 * back. */
static const json_t *find_at_start(const json_t *secrets, bt_span text) {
  for (bt_walk secret = {.list = secrets}; bt_walk_next(&secret);) {
    bt_span real = real_of(secret.value);
    if (real.length >= MIN_SWAPPED_BACK && real.length <= text.length &&
        memcmp(real.bytes, text.bytes, real.length) == 0 && !strchr(real.bytes, '\n'))
      return secret.value;
  }
  return NULL;
}

/* Marks the bytes that a credential starts with, and raises *longest. */
static void survey(const json_t *secrets, bool starts[256], size_t *longest) {
  for (bt_walk secret = {.list = secrets}; bt_walk_next(&secret);) {
    starts[(uint8_t)real_of(secret.value).bytes[0]] = true;
    if (real_of(secret.value).length > *longest) *longest = real_of(secret.value).length;
  }
}

/* How much of `text` can be sent before more comes. It must not depend on whether the end looks like the
 * start of a credential: a command that has the host echo its guesses would learn one byte at a time. A line
 * is always sent whole, so that a stream of events is not delayed. */
static size_t decidable_length(bt_span text, size_t longest) {
  size_t length = text.length;
  while (length > 0 && text.length - length + 1 < longest && text.bytes[length - 1] != '\n') length--;
  return length;
}

void bt_swap_back(bt_swap *swap, bt_span piece, bool last, bt_buffer *out) {
  if (!bt_swap_guards(swap->secrets, swap->host)) {
    bt_buffer_add(out, piece.bytes, piece.length);
    return;
  }
  bool starts[256] = {0};
  size_t longest = 0, copied = 0, at = 0;
  survey(swap->secrets, starts, &longest);
  survey(swap->encoded, starts, &longest);
  bt_buffer_add(&swap->unsent, piece.bytes, piece.length);
  if (swap->unsent.state) out->state = swap->unsent.state;
  bt_span text = bt_buffer_span(&swap->unsent);
  for (size_t end = last ? text.length : decidable_length(text, longest); at < end; at++) {
    if (!starts[(uint8_t)text.bytes[at]]) continue;
    bt_span rest = {text.bytes + at, text.length - at};
    const json_t *secret = find_at_start(swap->encoded, rest);
    if (!secret && !(secret = find_at_start(swap->secrets, rest))) continue;
    bt_buffer_add(out, text.bytes + copied, at - copied);
    bt_buffer_text(out, bt_json_get_text(secret, "standIn"));
    copied = at + real_of(secret).length;
    at = copied - 1;
  }
  bt_buffer_add(out, text.bytes + copied, at - copied);
  bt_buffer_drop_front(&swap->unsent, at);
}

void bt_swap_free(bt_swap *swap) {
  json_decref(swap->encoded);
  bt_buffer_free(&swap->unsent);
}
