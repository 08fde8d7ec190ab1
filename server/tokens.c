#include "server/tokens.h"
#include "base/text.h"

static const struct {
  const char *variable, *name;
  unsigned scopes;
} built_in[] = {
    {"BACTRIAN_TOKEN", "client", SCOPE_RUNS | SCOPE_METRICS},
    {"BACTRIAN_APPROVER_TOKEN", "approver", SCOPE_APPROVALS | SCOPE_METRICS},
    {"BACTRIAN_SANDBOX_TOKEN", "sandbox", SCOPE_SANDBOXES},
};

static const char *const scope_names[] = {"runs", "approvals", "sandboxes", "metrics"}; /* by bit */

static const bt_key token_keys[] = {
    {"name", BT_IS_TEXT | BT_IS_REQUIRED},
    {"token", BT_IS_TEXT},
    {"sha256", BT_IS_TEXT},
    {"scopes", BT_IS_TEXTS},
    {"user", BT_IS_TEXT},
    {"person", BT_IS_TEXT},
    {"person_header", BT_IS_TEXT},
    {"tools", BT_IS_TEXTS},
    {"revoked", BT_IS_FLAG},
    {0},
};

/* A token read from a file often ends in a line feed, which no header can carry. */
static bt_status hash_token(const char *token, char digest[BT_DIGEST_SIZE]) {
  bt_span text = bt_span_of(token);
  while (text.length && strchr(" \t\r\n", text.bytes[text.length - 1])) text.length--;
  if (!text.length) return bt_fail(BT_CONFIG, "the token is empty");
  bt_digest(text, digest);
  return BT_OK;
}

/* The environment's tokens, which have no entry, are shared. */
static const char *person_of(const json_t *entry) {
  static const char *const keys[] = {"person", "user", "name"};
  for (size_t i = 0; i < BT_COUNT(keys); i++)
    if (bt_json_get_text(entry, keys[i])) return bt_json_get_text(entry, keys[i]);
  return NULL;
}

static bt_status add_grant(json_t *grants, const char *digest, const char *name, unsigned scopes,
                           const json_t *entry) {
  for (bt_walk other = {.object = grants}; bt_walk_next(&other);) {
    const char *other_name = bt_json_get_text(other.value, "name");
    if (!strcmp(other_name, name)) return bt_fail(BT_CONFIG, "another token has this name");
    if (!strcmp(other.key.bytes, digest))
      return bt_fail(BT_CONFIG, "it is the same as the %s token, and must differ", other_name);
  }
  return bt_json_set(grants, digest,
                     json_pack("{ss ss* ss* si sO* sO*}", "name", name, "person", person_of(entry),
                               "person_header", bt_json_get_text(entry, "person_header"), "scopes",
                               (int)scopes, "user", json_object_get(entry, "user"), "tools",
                               json_object_get(entry, "tools")));
}

static bt_status read_scopes(const json_t *names, unsigned *out) {
  *out = json_is_array(names) ? 0 : SCOPE_RUNS;
  for (bt_walk each = {.list = names}; bt_walk_next(&each);) {
    bt_span name = bt_json_span(each.value);
    size_t bit = 0;
    while (bit < BT_COUNT(scope_names) && !bt_span_is(name, scope_names[bit])) bit++;
    if (bit == BT_COUNT(scope_names))
      return bt_fail(BT_CONFIG, "there is no scope \"%s\"; use runs, approvals, sandboxes or metrics",
                     name.bytes);
    *out |= 1U << bit;
  }
  return BT_OK;
}

static bt_status add_configured(json_t *grants, const json_t *entry) {
  BT_TRY(bt_json_check_keys(entry, token_keys, BT_CONFIG));
  if (bt_json_get_flag(entry, "revoked")) return BT_OK;
  const char *name = bt_json_get_text(entry, "name"), *token = bt_json_get_text(entry, "token");
  const char *hashed = bt_json_get_text(entry, "sha256");
  if (!name || !*name || strchr(name, '/')) return bt_fail(BT_CONFIG, "a name cannot be empty or hold a /");
  if (!token == !hashed)
    return bt_fail(BT_CONFIG, "give either `token` or its `sha256`; is its variable set?");
  if (hashed && (strlen(hashed) != BT_DIGEST_SIZE - 1 || hashed[strspn(hashed, "0123456789abcdef")]))
    return bt_fail(BT_CONFIG, "`sha256` must be 64 hexadecimal digits, in lower case");
  if (json_object_get(entry, "user") && !bt_json_get_text(entry, "user"))
    return bt_fail(BT_CONFIG, "`user` must be a name");
  if (json_object_get(entry, "person") && json_object_get(entry, "person_header"))
    return bt_fail(BT_CONFIG, "give either `person` or `person_header`");
  unsigned scopes;
  BT_TRY(read_scopes(json_object_get(entry, "scopes"), &scopes));
  if (json_object_get(entry, "tools") && scopes != SCOPE_RUNS)
    return bt_fail(BT_CONFIG, "`tools` goes only with the scope \"runs\"");
  char digest[BT_DIGEST_SIZE];
  if (token) BT_TRY(hash_token(token, digest));
  return add_grant(grants, token ? digest : hashed, name, scopes, entry);
}

bt_status tokens_load(token_table *tokens, const json_t *configured) {
  json_auto_t *grants = NULL;
  BT_TRY(bt_json_made(json_object(), &grants));
  for (size_t i = 0; i < BT_COUNT(built_in); i++) {
    const char *token = getenv(built_in[i].variable);
    if (!token || !*token) continue;
    char digest[BT_DIGEST_SIZE];
    BT_TRY(bt_within(hash_token(token, digest), "%s", built_in[i].variable));
    BT_TRY(bt_within(add_grant(grants, digest, built_in[i].name, built_in[i].scopes, NULL), "%s",
                     built_in[i].variable));
  }
  for (bt_walk each = {.list = configured}; bt_walk_next(&each);)
    BT_TRY(bt_within(add_configured(grants, each.value), "serve: token %zu", each.index + 1));
  pthread_mutex_lock(&tokens->lock);
  json_t *old = tokens->grants;
  tokens->grants = grants;
  grants = old;
  pthread_mutex_unlock(&tokens->lock);
  return BT_OK;
}

/* The look-up's timing depends on the token's hash, which says nothing of the token. */
bool tokens_find(token_table *tokens, const char *token, caller *out) {
  char digest[BT_DIGEST_SIZE];
  if (!token || !bt_succeeded(hash_token(token, digest))) return false;
  pthread_mutex_lock(&tokens->lock);
  json_t *grant = json_deep_copy(json_object_get(tokens->grants, digest));
  pthread_mutex_unlock(&tokens->lock);
  *out = (caller){.grant = grant,
                  .name = bt_json_get_text(grant, "name"),
                  .scopes = (unsigned)json_integer_value(json_object_get(grant, "scopes")),
                  .user = bt_json_get_text(grant, "user"),
                  .tools = json_object_get(grant, "tools"),
                  .person = bt_json_get_text(grant, "person"),
                  .person_header = bt_json_get_text(grant, "person_header")};
  return grant != NULL;
}

static bool has_text(const json_t *object, const char *key, const char *text) {
  return bt_span_is(bt_json_span_at(object, key), text);
}

/* Another token's run may hold the results of tools that this one is denied. */
bool caller_sees(const caller *who, const json_t *report) {
  if (who->user && !has_text(report, "user", who->user)) return false;
  return !who->tools || has_text(json_object_get(report, "tag"), "token", who->name);
}

bool caller_may_use(const caller *who, const char *tool_pattern) {
  for (bt_walk each = {.list = who->tools}; bt_walk_next(&each);)
    if (bt_wildcard_match(json_string_value(each.value), tool_pattern)) return true;
  return !who->tools;
}
