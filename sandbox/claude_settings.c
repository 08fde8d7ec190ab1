#include "sandbox/claude_settings.h"
#include "sandbox/file_rules.h"
#include "sandbox/tree.h"
#include <stdio.h>

typedef struct {
  bt_sandbox *sandbox;
  char base[PATH_MAX]; /* the project that the file belongs to, or else the file's own folder */
  json_t *out;
  json_t *unenforced; /* rules that restrict a command in a way that we cannot */
  json_t *unreadable; /* what the permission rules deny reading, as whole paths */
  bool in_permissions;
} reader;

/* Keys of `sandbox` that say when Claude Code asks or steps outside. Here a command is always confined. */
static const char *const agent_keys[] = {"autoAllowBashIfSandboxed", "allowUnsandboxedCommands",
                                         "failIfUnavailable"};
/* These say which of several files count, and only one is read here. */
static const char *const managed_keys[][2] = {{"network", "allowManagedDomainsOnly"},
                                              {"filesystem", "allowManagedReadPathsOnly"}};
static const char *const path_lists[] = {"denyRead", "allowRead", "allowWrite", "denyWrite"};
/* The denials come first, since they beat the rest. */
static const char *const permission_keys[] = {"deny", "ask", "allow", "additionalDirectories"};

bool bt_is_claude_settings(const json_t *settings) {
  return json_object_get(settings, "sandbox") || json_object_get(settings, "permissions");
}

static bt_status warn(reader *self, json_t *sentence) {
  return bt_json_append(self->sandbox->warnings, sentence);
}

static bt_status warn_of_names(reader *self, const json_t *names, const char *what) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  for (bt_walk name = {.of = names}; bt_walk_next(&name);)
    bt_buffer_format(&text, "%s%s", text.length ? ", " : "", bt_json_span(name.value).bytes);
  BT_TRY(bt_buffer_check(&text));
  return text.length ? warn(self, bt_json_format("%s: %s", what, text.bytes)) : BT_OK;
}

static bool is_blank(const json_t *value) {
  return !value || json_is_null(value) || (json_is_array(value) && !json_array_size(value));
}

/* Lists are joined and sections merged. Of two other values, that of `from` wins. */
static bt_status merge(json_t *into, const char *key, const json_t *from) {
  json_t *present = json_object_get(into, key);
  json_auto_t *copy = json_deep_copy(from);
  if (!copy) return bt_out_of_memory();
  if (is_blank(present)) return bt_json_set(into, key, bt_steal(&copy));
  if (is_blank(from)) return BT_OK;
  if (json_is_array(present) && json_is_array(from))
    return json_array_extend(present, copy) == 0 ? BT_OK : bt_out_of_memory();
  if (json_is_object(present) && json_is_object(from)) {
    for (bt_walk part = {.of = from}; bt_walk_next(&part);)
      BT_TRY(merge(present, part.key.bytes, part.value));
    return BT_OK;
  }
  if (json_is_array(present) || json_is_object(present) || json_is_array(from) || json_is_object(from))
    return bt_at_key(bt_fail(BT_CONFIG, "'%s' has the wrong type", key), key);
  return bt_json_set(into, key, bt_steal(&copy));
}

/* Here a writable path reopens part of a hidden folder, but among Claude Code's rules a denial always wins.
 */
static bt_status weigh_rule(reader *self, const char *key, const char *path, bool *stands) {
  if (strcmp(key, "denyRead") == 0) return bt_sandbox_add_path(self->sandbox, self->unreadable, path);
  if (strcmp(key, "allowWrite") != 0) return BT_OK;
  json_auto_t *whole = json_array();
  BT_TRY(whole ? bt_sandbox_add_path(self->sandbox, whole, path) : bt_out_of_memory());
  const char *allowed = json_string_value(json_array_get(whole, 0));
  *stands = !allowed || !bt_sandbox_entry_over(self->sandbox, self->unreadable, allowed);
  return *stands ? BT_OK : warn(self, bt_json_format("%s stays closed, as a rule denies reading it", path));
}

/* Takes `entry`. */
static bt_status add(reader *self, const char *section, const char *key, json_t *entry) {
  json_auto_t *addition = json_pack("{s[o]}", key, entry);
  if (!addition) return bt_out_of_memory();
  bool stands = true;
  if (self->in_permissions) BT_TRY(weigh_rule(self, key, json_string_value(entry), &stands));
  return stands ? merge(self->out, section, addition) : BT_OK;
}

static void find_base(reader *self, const char *file) {
  const bt_sandbox *sandbox = self->sandbox;
  char path[PATH_MAX], folder[PATH_MAX], home[PATH_MAX];
  snprintf(self->base, sizeof self->base, "%s", sandbox->folder);
  if (!file || !bt_path_join(path, *file == '/' ? "" : sandbox->folder, file)) return;
  bt_path_folder(folder, path);
  if (!realpath(folder, self->base) || strcmp(bt_path_name(self->base), ".claude") != 0) return;
  bt_path_folder(folder, self->base);
  bool is_users = sandbox->home && realpath(sandbox->home, home) && strcmp(home, folder) == 0;
  if (!is_users) memcpy(self->base, folder, sizeof folder);
}

/* `rest` beneath the base. A denial holds beneath the current folder too, if that is another: a file that has
 * been copied or is the user's own would otherwise deny nothing that it seems to. */
static bt_status add_relative(reader *self, const char *key, const char *rest) {
  if (strcmp(self->base, self->sandbox->folder) == 0)
    return add(self, "filesystem", key, bt_json_format("./%s", rest));
  if (strncmp(key, "deny", strlen("deny")) == 0)
    BT_TRY(add(self, "filesystem", key, bt_json_format("./%s", rest)));
  return add(self, "filesystem", key, bt_json_format("%s/%s", self->base, rest));
}

static bt_status read_paths(reader *self, json_t *filesystem, const char *key) {
  const json_t *list = json_object_get(filesystem, key);
  if (!json_is_array(list)) return BT_OK; /* it is refused with the rest */
  for (bt_walk entry = {.of = list}; bt_walk_next(&entry);) {
    bt_span path = bt_json_span(entry.value);
    bool relative = path.length && strlen(path.bytes) == path.length && !strchr("/~", path.bytes[0]);
    BT_TRY(relative ? add_relative(self, key, path.bytes)
                    : add(self, "filesystem", key, json_incref(entry.value)));
  }
  json_object_del(filesystem, key);
  return BT_OK;
}

static bt_status read_sandbox(reader *self, const json_t *given) {
  if (is_blank(given)) return BT_OK;
  if (!json_is_object(given)) return bt_at_key(bt_fail(BT_CONFIG, "'sandbox' must be an object"), "sandbox");
  json_auto_t *section = json_deep_copy(given);
  if (!section) return bt_out_of_memory();
  if (json_is_false(json_object_get(section, "enabled")))
    BT_TRY(warn(self, json_string("'sandbox.enabled' is false, but a command is always confined here")));
  BT_TRY(warn_of_names(self, json_object_get(section, "excludedCommands"),
                       "'sandbox.excludedCommands' is ignored, so these are confined too"));
  json_object_del(section, "enabled");
  json_object_del(section, "excludedCommands");
  for (size_t i = 0; i < BT_COUNT(agent_keys); i++) json_object_del(section, agent_keys[i]);
  for (size_t i = 0; i < BT_COUNT(managed_keys); i++)
    json_object_del(json_object_get(section, managed_keys[i][0]), managed_keys[i][1]);
  for (size_t i = 0; i < BT_COUNT(path_lists); i++)
    BT_TRY(read_paths(self, json_object_get(section, "filesystem"), path_lists[i]));
  for (bt_walk part = {.of = section}; bt_walk_next(&part);)
    BT_TRY(merge(self->out, part.key.bytes, part.value));
  return BT_OK;
}

/* The syntax is .gitignore's, but for how it starts: "//" is the root, and "/" is the base. */
static bt_status add_pattern(reader *self, const char *key, const char *pattern) {
  if (strncmp(pattern, "//", 2) == 0) return add(self, "filesystem", key, bt_json_format("%s", pattern + 1));
  if (*pattern == '~') return add(self, "filesystem", key, bt_json_format("%s", pattern));
  if (*pattern == '/') {
    if (strncmp(key, "deny", strlen("deny")) == 0 && access(pattern, F_OK) == 0)
      BT_TRY(warn(self,
                  bt_json_format("in a permission rule, %s lies beneath %s; for the absolute path write /%s",
                                 pattern, self->base, pattern)));
    return add_relative(self, key, pattern + 1);
  }
  const char *slash = strchr(pattern, '/');
  bool at_any_depth = (!slash || !slash[1]) && strcmp(pattern, "**") != 0;
  return add(self, "filesystem", key, bt_json_format("%s%s", at_any_depth ? "**/" : "./", pattern));
}

static bool edits(bt_span tool) {
  return bt_span_is(tool, "Edit") || bt_span_is(tool, "Write") || bt_span_is(tool, "MultiEdit") ||
         bt_span_is(tool, "NotebookEdit");
}

/* A rule is Tool or Tool(specifier). Nobody can be asked here, so what would ask is denied. */
static bt_status read_rule(reader *self, const char *rule, bool allows) {
  bt_span tool = {rule, strcspn(rule, "(")};
  const char *rest = rule + tool.length;
  if (*rest && rest[strlen(rest) - 1] != ')')
    return bt_fail(BT_CONFIG, "the rule %s has no closing bracket", rule);
  BT_AUTO_FREE char *specifier = *rest ? strndup(rest + 1, strlen(rest) - 2) : strdup("");
  if (!specifier) return bt_out_of_memory();
  bool is_domain = bt_span_is(tool, "WebFetch") && strncmp(specifier, "domain:", strlen("domain:")) == 0;
  if (is_domain) {
    const char *domain = specifier + strlen("domain:");
    if (allows && strcmp(domain, "*") == 0)
      return warn(self, bt_json_format("%s is ignored: each allowed host must be named", rule));
    return add(self, "network", allows ? "allowedDomains" : "deniedDomains", bt_json_format("%s", domain));
  }
  if (*specifier == '!')
    return warn(self, bt_json_format("%s is ignored: a rule cannot be negated here", rule));
  if (*specifier && edits(tool)) return add_pattern(self, allows ? "allowWrite" : "denyWrite", specifier);
  if (allows) return BT_OK;
  if (*specifier && bt_span_is(tool, "Read")) return add_pattern(self, "denyRead", specifier);
  return bt_json_append(self->unenforced, bt_json_format("%s", rule));
}

static bt_status read_permission_list(reader *self, const json_t *permissions, const char *key) {
  const json_t *list = json_object_get(permissions, key);
  if (!is_blank(list) && !json_is_array(list)) return bt_fail(BT_CONFIG, "it must be a list of strings");
  for (bt_walk entry = {.of = list}; bt_walk_next(&entry);) {
    bt_span text = bt_json_span(entry.value);
    if (!text.length || strlen(text.bytes) != text.length)
      return bt_fail(BT_CONFIG, "it must be a list of strings");
    if (strcmp(key, "additionalDirectories") == 0)
      BT_TRY(add(self, "filesystem", "allowWrite", json_deep_copy(entry.value)));
    else
      BT_TRY(read_rule(self, text.bytes, strcmp(key, "allow") == 0));
  }
  return BT_OK;
}

static bt_status read_permissions(reader *self, const json_t *given, json_t *ignored) {
  if (is_blank(given)) return BT_OK;
  if (!json_is_object(given))
    return bt_at_key(bt_fail(BT_CONFIG, "'permissions' must be an object"), "permissions");
  json_auto_t *rest = json_copy((json_t *)given);
  if (!rest) return bt_out_of_memory();
  self->in_permissions = true;
  for (size_t i = 0; i < BT_COUNT(permission_keys); i++) {
    BT_TRY(bt_within(read_permission_list(self, given, permission_keys[i]), "permissions.%s",
                     permission_keys[i]));
    json_object_del(rest, permission_keys[i]);
  }
  for (bt_walk part = {.of = rest}; bt_walk_next(&part);)
    BT_TRY(bt_json_append(ignored, bt_json_format("permissions.%s", part.key.bytes)));
  return warn_of_names(self, self->unenforced,
                       "these rules are not enforced, as they name Claude Code's tools or a command's text");
}

bt_status bt_claude_settings_read(bt_sandbox *sandbox, const json_t *settings, const char *file,
                                  json_t **out) {
  json_auto_t *ours = json_pack("{s{s[s]}}", "filesystem", "allowWrite", "."); /* as in Claude Code */
  json_auto_t *unenforced = json_array(), *ignored = json_array(), *unreadable = json_array();
  if (!ours || !unenforced || !ignored || !unreadable) return bt_out_of_memory();
  reader self = {.sandbox = sandbox, .out = ours, .unenforced = unenforced, .unreadable = unreadable};
  find_base(&self, file);
  BT_TRY(bt_within(read_sandbox(&self, json_object_get(settings, "sandbox")), "sandbox"));
  BT_TRY(read_permissions(&self, json_object_get(settings, "permissions"), ignored));
  for (bt_walk part = {.of = settings}; bt_walk_next(&part);) {
    if (bt_span_is(part.key, "sandbox") || bt_span_is(part.key, "permissions")) continue;
    if (bt_settings_has_key(part.key.bytes))
      BT_TRY(merge(ours, part.key.bytes, part.value));
    else
      BT_TRY(bt_json_append(ignored, bt_json_string(part.key)));
  }
  BT_TRY(warn_of_names(&self, ignored, "these keys are Claude Code's own, and are ignored"));
  *out = bt_steal(&ours);
  return BT_OK;
}
