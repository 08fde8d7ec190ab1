#include "sandbox/refusals.h"
#include "sandbox/protected.h"
#include <stdio.h>
#include <sys/stat.h>

#define MAX_NOTES 10

typedef struct {
  char rule[PATH_MAX + 128], remedy[PATH_MAX + 128]; /* both stay empty if the sandbox was not the cause */
  const char *setting;                               /* in `filesystem`, or NULL */
  char value[PATH_MAX];                              /* to add to that list; empty for a flag */
  bool by_default;
} reason;

static void offer(reason *out, const char *setting, const char *value) {
  out->setting = setting;
  snprintf(out->value, sizeof out->value, "%s", value);
  if (*value)
    snprintf(out->remedy, sizeof out->remedy, "to allow it, add \"%s\" to filesystem.%s", value, setting);
  else
    snprintf(out->remedy, sizeof out->remedy, "to allow it, set filesystem.%s", setting);
}

static bool is_listed(const bt_sandbox *sandbox, const json_t *list, const char *path, const char *key,
                      reason *out) {
  const char *entry = bt_sandbox_entry_over(sandbox, list, path);
  if (!entry) return false;
  snprintf(out->rule, sizeof out->rule, "it matches \"%s\" in %s", entry, key);
  snprintf(out->remedy, sizeof out->remedy, "to allow it, remove that entry");
  return true;
}

static void say_ours(reason *out) {
  snprintf(out->rule, sizeof out->rule, "it is one of Bactrian's own files");
  snprintf(out->remedy, sizeof out->remedy, "no setting allows it");
}

static bool explain_hidden(const bt_sandbox *sandbox, const char *path, reason *out) {
  if (is_listed(sandbox, sandbox->credential_files, path, "credentials.files", out)) return true;
  if (bt_sandbox_entry_over(sandbox, sandbox->hidden, path)) {
    say_ours(out);
    out->by_default = true; /* tools look for their settings in each folder above a cache */
    return true;
  }
  if (!is_listed(sandbox, sandbox->deny_read, path, "filesystem.denyRead", out)) {
    const char *entry = bt_sandbox_entry_over(sandbox, sandbox->credential_paths, path);
    if (!entry) return false;
    snprintf(out->rule, sizeof out->rule, "%s holds credentials, and is hidden by default", entry);
    out->by_default = true;
  }
  offer(out, "allowRead", path);
  return true;
}

static void explain_device(const char *path, reason *out) {
  struct stat facts;
  if (stat(path, &facts) != 0 || !S_ISCHR(facts.st_mode)) return;
  snprintf(out->rule, sizeof out->rule, "the host's devices are hidden");
  out->by_default = true;
  offer(out, "allowDevices", path);
}

static bool explain_protected(const bt_sandbox *sandbox, const char *path, reason *out) {
  bt_protection protection = {sandbox->allow_git_config, sandbox->folder, (const char *const[]){NULL}};
  bt_protected_kind finding = BT_FOUND_NOTHING;
  char part[PATH_MAX];
  size_t length = bt_protected_part(&protection, path, 0, &finding);
  if (!length) return false;
  snprintf(part, sizeof part, "%.*s", (int)length, path);
  snprintf(out->rule, sizeof out->rule, "%s is protected, since something outside would run or obey it",
           path[length] ? part : "it");
  if (finding == BT_FOUND_OURS)
    say_ours(out);
  else if (finding == BT_FOUND_GIT_CONFIG)
    offer(out, "allowGitConfig", "");
  else
    offer(out, "allowWrite", part);
  return true;
}

/* To open one of these to a command is to let it poison what the user later builds or runs. */
static bool has_private_stand_in(const bt_sandbox *sandbox, const char *path) {
  static const char *const usual[] = {".cache/go-build", ".cache/pip", ".cache/uv",
                                      ".cache/yarn",     ".npm",       "go/pkg",
                                      ".cargo",          ".m2",        ".config/chromium-headless"};
  const char *rest = sandbox->home ? bt_path_beneath(sandbox->home, path) : NULL;
  for (size_t i = 0; rest && i < BT_COUNT(usual); i++)
    if (bt_path_beneath(usual[i], rest)) return true;
  return rest && strcmp(rest, ".cache") == 0;
}

/* The longest leading part of `path` that exists. */
static void find_existing(const char *path, char existing[PATH_MAX]) {
  char above[PATH_MAX];
  snprintf(existing, PATH_MAX, "%s", path);
  while (access(existing, F_OK) != 0 && existing[1]) {
    bt_path_folder(above, existing);
    memcpy(existing, above, PATH_MAX);
  }
}

static void explain_unwritable(const bt_sandbox *sandbox, const char *path, reason *out) {
  char existing[PATH_MAX];
  find_existing(path, existing);
  snprintf(out->rule, sizeof out->rule, "it is not in filesystem.allowWrite");
  out->by_default = true;
  if (!sandbox->caches && has_private_stand_in(sandbox, path))
    offer(out, "caches", "");
  else if (strcmp(existing, "/tmp") == 0)
    offer(out, "privateTmp", "");
  else
    offer(out, "allowWrite", existing);
}

static bool is_granted(const json_t *writable, const char *path) {
  for (bt_walk root = {.of = writable}; bt_walk_next(&root);)
    if (bt_path_beneath(json_string_value(root.value), path)) return true;
  return false;
}

/* The path is in allowWrite, and yet was not writable. A note at the start has said why. */
static void explain_skipped(const bt_sandbox *sandbox, const char *path, reason *out) {
  const char *entry = bt_sandbox_entry_over(sandbox, sandbox->allow_write, path);
  BT_AUTO_FREE char *real = realpath(entry, NULL);
  if (real && explain_protected(sandbox, path, out)) return;
  if (real) {
    snprintf(out->rule, sizeof out->rule, "\"%s\" in filesystem.allowWrite was skipped", entry);
    offer(out, "allowWrite", real);
    return;
  }
  char existing[PATH_MAX];
  find_existing(path, existing);
  snprintf(out->rule, sizeof out->rule,
           "\"%s\" in filesystem.allowWrite was skipped, as it did not exist at the start", entry);
  offer(out, "allowWrite", existing);
  snprintf(out->remedy, sizeof out->remedy,
           "to allow it, make that path first, or add \"%s\" to filesystem.allowWrite", existing);
}

static void explain_write(const bt_sandbox *sandbox, const json_t *writable, const char *path, reason *out) {
  if (is_listed(sandbox, sandbox->deny_write, path, "filesystem.denyWrite", out)) return;
  if (bt_sandbox_entry_over(sandbox, sandbox->protected, path) ||
      bt_sandbox_entry_over(sandbox, sandbox->ignore_files, path)) {
    say_ours(out);
  } else if (!bt_sandbox_entry_over(sandbox, sandbox->allow_write, path)) {
    explain_unwritable(sandbox, path, out);
  } else if (!is_granted(writable, path)) {
    explain_skipped(sandbox, path, out);
  } else if (!explain_protected(sandbox, path, out)) {
    snprintf(out->rule, sizeof out->rule, "it holds a protected or denied path, or one leads to it");
    snprintf(out->remedy, sizeof out->remedy,
             "to allow it, name each such path exactly in filesystem.allowWrite");
  }
}

static void explain(const bt_sandbox *sandbox, const json_t *writable, const char *path, bool writing,
                    reason *out) {
  if (bt_path_beneath("/proc", path) || bt_path_beneath("/sys", path) || explain_hidden(sandbox, path, out))
    return;
  if (bt_path_beneath("/dev", path)) {
    explain_device(path, out);
  } else if (writing) {
    explain_write(sandbox, writable, path, out);
  } else {
    snprintf(out->rule, sizeof out->rule, "an ignore file, or a link from a hidden path, hides it");
    offer(out, "allowRead", path);
  }
}

static bt_status describe(json_t *refusal, const reason *why) {
  BT_TRY(bt_json_set(refusal, "rule", bt_json_string(bt_span_of(why->rule))));
  if (!why->setting) return BT_OK;
  BT_TRY(bt_json_set(refusal, "setting", json_string(why->setting)));
  return bt_json_set(refusal, "value", *why->value ? bt_json_string(bt_span_of(why->value)) : json_true());
}

bt_status bt_refusals_explain(const bt_sandbox *sandbox, const json_t *writable, json_t *refusals,
                              bool failed, json_t *notes) {
  json_auto_t *said = json_array();
  /* The last come first, since those are what a command failed on. */
  for (size_t i = json_array_size(refusals), at = json_array_size(notes); i-- > 0;) {
    json_t *refusal = json_array_get(refusals, i);
    const char *path = bt_json_span(json_object_get(refusal, "path")).bytes;
    bool writing = bt_json_get_flag(refusal, "writing");
    reason why = {0};
    if (!bt_json_get_flag(refusal, "in_part")) explain(sandbox, writable, path, writing, &why);
    if (!*why.rule) continue;
    BT_TRY(describe(refusal, &why));
    json_auto_t *cause = bt_json_format("%s; %s", why.rule, why.remedy);
    if (!cause) return bt_out_of_memory();
    bool repeats = bt_json_has_text(said, json_string_value(cause));
    if ((why.by_default && !failed) || repeats || json_array_size(said) == MAX_NOTES) continue;
    BT_TRY(bt_json_append(said, json_incref(cause)));
    if (json_array_insert_new(notes, at,
                              bt_json_format("blocked %s %s: %s", writing ? "a change to" : "reading", path,
                                             json_string_value(cause))) != 0)
      return bt_out_of_memory();
  }
  return BT_OK;
}

bt_status bt_refusals_explain_logins(const json_t *refusals, const json_t *redacted, json_t *notes) {
  for (bt_walk refusal = {.of = refusals}; bt_walk_next(&refusal);) {
    const char *path = bt_json_span(json_object_get(refusal.value, "path")).bytes;
    if (!bt_json_get_flag(refusal.value, "in_part") || !bt_json_has_text(redacted, path)) continue;
    BT_TRY(bt_json_append(notes,
                          bt_json_format("%s was shown without its logins; if the command needs one, mask "
                                         "it with credentials.files, or add the file to filesystem.allowRead",
                                         path)));
  }
  return BT_OK;
}
