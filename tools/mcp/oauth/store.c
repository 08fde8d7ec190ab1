#include "tools/mcp/oauth/store.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>

#define LOGIN_VERSION 1
#define MAX_LOGIN_BYTES (1u << 20)
#define LOCK_POLL_MS 10

#define FIELD(name)                                                                                          \
  { #name, offsetof(bt_login, name) }
static const struct {
  const char *name;
  size_t offset;
} strings[] = {FIELD(resource),      FIELD(issuer),        FIELD(token_endpoint), FIELD(revocation_endpoint),
               FIELD(client_id),     FIELD(client_secret), FIELD(client_method),  FIELD(access_token),
               FIELD(refresh_token), FIELD(scope),         FIELD(scope_needed)};

static char **string_at(const bt_login *login, size_t index) {
  return (char **)((char *)login + strings[index].offset);
}

void bt_login_clear(bt_login *login) {
  for (size_t index = 0; index < BT_COUNT(strings); index++) free(*string_at(login, index));
  *login = (bt_login){0};
}

bt_status bt_login_set(char **field, const char *text) {
  char *copy = text ? strdup(text) : NULL; /* first, since `text` may be the field itself */
  free(*field);
  *field = copy;
  return copy || !text ? BT_OK : bt_out_of_memory();
}

bt_status bt_login_encode(const bt_login *login, json_t **out) {
  json_auto_t *record =
      json_pack("{si sI}", "version", LOGIN_VERSION, "renew_ms", (json_int_t)login->renew_ms);
  for (size_t index = 0; index < BT_COUNT(strings); index++) {
    const char *text = *string_at(login, index);
    BT_TRY(bt_json_set(record, strings[index].name, text ? bt_json_string(bt_span_of(text)) : json_null()));
  }
  return bt_json_made(bt_steal(&record), out);
}

bt_status bt_login_decode(const json_t *record, bt_login *out) {
  if (json_integer_value(json_object_get(record, "version")) != LOGIN_VERSION)
    return bt_fail(BT_TOOL, "its version is not %d", LOGIN_VERSION);
  for (size_t index = 0; index < BT_COUNT(strings); index++) {
    const char *name = strings[index].name, *text = bt_json_get_text(record, name);
    if (!text && !json_is_null(json_object_get(record, name))) return bt_fail(BT_TOOL, "it has no %s", name);
    BT_TRY(bt_login_set(string_at(out, index), text));
  }
  out->renew_ms = json_integer_value(json_object_get(record, "renew_ms"));
  return BT_OK;
}

/* The name covers all that decides whose token it is, so a change to any of it finds no login. */
static bt_status path_of(const bt_oauth_account *account, const char *ending, char **out) {
  char name[BT_DIGEST_SIZE];
  BT_AUTO_FREE char *text = NULL;
  const json_t *settings = account->settings;
  json_auto_t *parts = json_pack("[s o O? O? O? O?]", account->url,
                                 bt_json_string(bt_span_of(account->user ? account->user : "")),
                                 json_object_get(settings, "client_id"), json_object_get(settings, "grant"),
                                 json_object_get(settings, "issuer"), json_object_get(settings, "identity"));
  if (!parts) return bt_out_of_memory();
  BT_TRY(bt_json_text(parts, BT_JSON_SORTED, &text));
  bt_digest(bt_span_of(text), name);
  return bt_format(out, "%s/%s%s", account->folder, name, ending);
}

static bt_status read_login(const char *path, bt_login *out) {
  BT_AUTO_BUFFER bt_buffer text = {.ceiling = MAX_LOGIN_BYTES};
  json_auto_t *record = NULL;
  BT_TRY(bt_file_read(path, &text));
  BT_TRY(bt_json_parse(bt_buffer_span(&text), &record));
  return bt_login_decode(record, out);
}

bt_status bt_login_load(const bt_oauth_account *account, bt_login *out) {
  BT_AUTO_FREE char *path = NULL;
  bt_login_clear(out);
  BT_TRY(path_of(account, ".json", &path));
  if (access(path, F_OK) != 0) return BT_OK;
  return bt_as_kind(bt_within(read_login(path, out),
                              "the login in %s cannot be used (run `bactrian login %s`)", path,
                              account->server),
                    BT_TOOL);
}

bt_status bt_login_lock(const bt_oauth_account *account, bt_deadline deadline, int *fd) {
  BT_AUTO_FREE char *path = NULL;
  BT_TRY(bt_as_kind(bt_folder_make(account->folder), BT_TOOL));
  BT_TRY(path_of(account, ".lock", &path));
  *fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (*fd < 0) return bt_fail_errno(BT_TOOL, "cannot open %s", path);
  while (flock(*fd, LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK && errno != EINTR) return bt_fail_errno(BT_TOOL, "cannot lock %s", path);
    BT_TRY(bt_deadline_check(deadline));
    poll(NULL, 0, LOCK_POLL_MS);
  }
  return BT_OK;
}

bt_status bt_login_save(const bt_oauth_account *account, const bt_login *login) {
  BT_AUTO_FREE char *path = NULL;
  BT_AUTO_FREE char *text = NULL;
  json_auto_t *record = NULL;
  BT_TRY(path_of(account, ".json", &path));
  BT_TRY(bt_login_encode(login, &record));
  BT_TRY(bt_json_text(record, BT_JSON_PRETTY, &text));
  return bt_as_kind(bt_file_replace(path, bt_span_of(text), 0600), BT_TOOL);
}

bt_status bt_login_remove(const bt_oauth_account *account) {
  BT_AUTO_FREE char *path = NULL;
  BT_TRY(path_of(account, ".json", &path));
  return unlink(path) == 0 || errno == ENOENT ? BT_OK : bt_fail_errno(BT_TOOL, "cannot remove %s", path);
}
