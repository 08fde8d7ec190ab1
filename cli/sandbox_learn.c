/* `bactrian sandbox --learn`: finds the smallest settings under which a command works.
 *
 * Invariant: a trial is given only writes, and those go to an overlay that is dropped. A host, a hidden file
 * or a device that the command wants is proposed, but never given. */
#include "cli/sandbox.h"
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#define MAX_WIDENINGS 8
/* If more folders than this changed, the current one is proposed whole. */
#define MAX_FOLDERS 8

/* A grant is [section, key, value]. */
typedef struct {
  const cli_sandbox_job *job;
  char folder[PATH_MAX];
  int code;
  json_t *wanted;  /* grants, by the last trial */
  json_t *changed; /* paths, by the same */
} learner;

static bool contains(const json_t *list, const json_t *value) {
  for (bt_walk each = {.of = list}; bt_walk_next(&each);)
    if (json_equal(each.value, value)) return true;
  return false;
}

static bt_status add_once(json_t *list, json_t *taken) {
  json_auto_t *value = taken;
  return value && contains(list, value) ? BT_OK : bt_json_append(list, bt_steal(&value));
}

/* The rest of `path`, which is empty or starts with a slash; NULL if it is not within `folder`. */
static const char *after_folder(const char *folder, const char *path) {
  if (!folder || !*folder || strncmp(path, folder, strlen(folder)) != 0) return NULL;
  const char *rest = path + strlen(folder);
  return *rest == '/' || *rest == '\0' ? rest : NULL;
}

/* As a person would write it in the settings. */
static json_t *short_path(const learner *self, const char *path) {
  const char *rest = after_folder(self->folder, path);
  if (rest) return bt_json_format(".%s", rest);
  rest = after_folder(getenv("HOME"), path);
  return rest ? bt_json_format("~%s", rest) : bt_json_format("%s", path);
}

static void cut_to_existing_folder(char *path) {
  struct stat facts;
  while (lstat(path, &facts) != 0 || !S_ISDIR(facts.st_mode)) {
    char *slash = strrchr(path, '/');
    if (!slash) return;
    if (slash == path) {
      path[1] = '\0';
      return;
    }
    *slash = '\0';
  }
}

static bt_status settings_with(const learner *self, const json_t *grants, json_t **out) {
  json_auto_t *settings = json_deep_copy(self->job->settings);
  if (!settings) return bt_out_of_memory();
  if (!json_array_size(json_object_get(settings, "env")) && !json_is_object(json_object_get(settings, "env")))
    json_object_del(settings, "env");
  for (bt_walk grant = {.of = grants}; bt_walk_next(&grant);) {
    const char *section = json_string_value(json_array_get(grant.value, 0));
    const char *key = json_string_value(json_array_get(grant.value, 1));
    json_t *value = json_array_get(grant.value, 2);
    json_auto_t *list = json_pack("[O]", value);
    BT_TRY(cli_settings_extend(settings, section, key, list));
    if (json_is_true(value)) BT_TRY(bt_json_set(json_object_get(settings, section), key, json_true()));
  }
  *out = bt_steal(&settings);
  return BT_OK;
}

static bt_status want_file(learner *self, const json_t *refusal) {
  const char *setting = bt_json_get_text(refusal, "setting"), *value = bt_json_get_text(refusal, "value");
  if (!setting) return BT_OK;
  if (!value) return add_once(self->wanted, json_pack("[ssb]", "filesystem", setting, true));
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s", value);
  if (strcmp(setting, "allowRead") == 0 && access(path, F_OK) != 0) return BT_OK;
  /* An overlay needs a folder. Inside the current one, only a protected path is refused, and that needs its
   * name. */
  if (strcmp(setting, "allowWrite") == 0 && !after_folder(self->folder, path)) cut_to_existing_folder(path);
  return add_once(self->wanted, json_pack("[sso]", "filesystem", setting, short_path(self, path)));
}

static bt_status want_host(learner *self, const char *note) {
  const char *end = strstr(note, ": it is not in network.allowedDomains"), *host = note + strlen("blocked ");
  if (!end || strncmp(note, "blocked ", strlen("blocked ")) != 0 || host + strcspn(host, " ") != end + 1)
    return BT_OK;
  return add_once(self->wanted, json_pack("[sss%]", "network", "allowedDomains", host, (size_t)(end - host)));
}

static bt_status observe(learner *self, const bt_process *process, const bt_overlay *overlay) {
  json_auto_t *diff = NULL;
  json_array_clear(self->wanted);
  json_array_clear(self->changed);
  for (bt_walk refusal = {.of = bt_process_refusals(process)}; bt_walk_next(&refusal);)
    BT_TRY(want_file(self, refusal.value));
  for (bt_walk note = {.of = bt_process_notes(process)}; bt_walk_next(&note);)
    BT_TRY(want_host(self, json_string_value(note.value)));
  BT_TRY(bt_overlay_diff(overlay, &diff));
  for (bt_walk change = {.of = json_object_get(diff, "changes")}; bt_walk_next(&change);)
    BT_TRY(bt_json_append(self->changed, json_incref(json_object_get(change.value, "path"))));
  return BT_OK;
}

static bt_status run_on(learner *self, const bt_sandbox *sandbox, const bt_overlay *overlay, bool shown) {
  bt_stream output = {shown ? BT_STREAM_DESCRIPTOR : BT_STREAM_NULL, STDERR_FILENO};
  bt_command command = {
      .argv = self->job->argv, .overlay = overlay, .streams = {{.kind = BT_STREAM_NULL}, output, output}};
  bt_process *process = NULL;
  bt_status status = cli_sandbox_run(sandbox, &command, &process, &self->code);
  if (!bt_failed(status) && (self->code == 128 + SIGINT || self->code == 128 + SIGTERM))
    status = bt_fail(BT_CANCELLED, "the command was interrupted, so nothing is proposed");
  if (!bt_failed(status)) status = observe(self, process, overlay);
  bt_process_free(process);
  return status;
}

static bt_status try_with(learner *self, const json_t *grants, bool shown) {
  json_auto_t *settings = NULL;
  BT_AUTO(cli_overlay_free) cli_overlay overlay = {0};
  bt_sandbox_context context = *self->job->context;
  context.watch_network = true;
  bt_sandbox *sandbox;
  BT_TRY(settings_with(self, grants, &settings));
  BT_TRY(cli_overlay_open(self->job->state, NULL, &overlay));
  bt_status status = bt_sandbox_new(settings, &context, &sandbox);
  if (!bt_failed(status)) status = run_on(self, sandbox, overlay.layer, shown);
  bt_sandbox_free(sandbox);
  bt_status_free(bt_overlay_drop(overlay.layer));
  return status;
}

static bool is_a_write(const json_t *grant) {
  bt_span key = bt_json_span(json_array_get(grant, 1));
  return bt_span_is(key, "allowWrite") || bt_span_is(key, "privateTmp") || bt_span_is(key, "allowGitConfig");
}

/* Gives each write that a failing command asks for, until it works or asks for no more. */
static bt_status widen(learner *self, json_t *grants) {
  for (int round = 0; round < MAX_WIDENINGS && self->code != 0; round++) {
    size_t before = json_array_size(grants);
    for (bt_walk grant = {.of = self->wanted}; bt_walk_next(&grant);)
      if (is_a_write(grant.value)) BT_TRY(add_once(grants, json_incref(grant.value)));
    if (json_array_size(grants) == before) break;
    cli_sandbox_say("trying again, with the writes that were refused");
    BT_TRY(try_with(self, grants, true));
  }
  return BT_OK;
}

/* Grants for the outermost folders, in the current one, that hold a change. */
static bt_status list_changed_folders(const learner *self, json_t *grants) {
  json_auto_t *folders = json_array();
  for (bt_walk path = {.of = self->changed};
       bt_walk_next(&path) && json_array_size(folders) <= MAX_FOLDERS;) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", json_string_value(path.value));
    const char *rest = after_folder(self->folder, folder);
    if (!rest || !*rest) continue;
    *strrchr(folder, '/') = '\0';
    cut_to_existing_folder(folder);
    bool covered = false;
    for (size_t i = json_array_size(folders); i-- > 0;) {
      const char *other = json_string_value(json_array_get(folders, i));
      if (after_folder(other, folder))
        covered = true;
      else if (after_folder(folder, other))
        json_array_remove(folders, i);
    }
    if (!covered) BT_TRY(bt_json_append(folders, json_string_nocheck(folder)));
  }
  if (json_array_size(folders) > MAX_FOLDERS)
    return add_once(grants, json_pack("[sss]", "filesystem", "allowWrite", "."));
  for (bt_walk folder = {.of = folders}; bt_walk_next(&folder);)
    BT_TRY(add_once(grants, json_pack("[sso]", "filesystem", "allowWrite",
                                      short_path(self, json_string_value(folder.value)))));
  return BT_OK;
}

/* Keeps `fewer` in place of the grants, if the command works with those too. */
static bt_status keep_if_enough(learner *self, json_t *grants, json_t *fewer) {
  if (!fewer) return bt_out_of_memory();
  BT_TRY(try_with(self, fewer, false));
  if (self->code != 0) return BT_OK;
  json_array_clear(grants);
  return json_array_extend(grants, fewer) == 0 ? BT_OK : bt_out_of_memory();
}

/* The first grant is the current folder. */
static bt_status narrow(learner *self, json_t *grants) {
  json_auto_t *folders = json_array();
  BT_TRY(list_changed_folders(self, folders));
  for (size_t i = json_array_size(grants); i-- > 1;) {
    json_auto_t *fewer = json_copy(grants);
    json_array_remove(fewer, i);
    BT_TRY(keep_if_enough(self, grants, fewer));
  }
  if (contains(folders, json_array_get(grants, 0))) return BT_OK;
  for (size_t i = 1; i < json_array_size(grants); i++)
    BT_TRY(add_once(folders, json_incref(json_array_get(grants, i))));
  return keep_if_enough(self, grants, folders);
}

static bt_status propose(const learner *self, const json_t *grants) {
  json_auto_t *settings = NULL;
  BT_AUTO_BUFFER bt_buffer text = {0};
  BT_TRY(settings_with(self, grants, &settings));
  bt_json_write(&text, settings, BT_JSON_PRETTY | BT_JSON_ESCAPED);
  bt_buffer_char(&text, '\n');
  BT_TRY(bt_buffer_check(&text));
  return bt_write_all(STDOUT_FILENO, bt_buffer_span(&text));
}

bt_status cli_sandbox_learn(const cli_sandbox_job *job, bool may_repeat, int *code) {
  json_auto_t *wanted = json_array(), *changed = json_array();
  json_auto_t *grants = json_pack("[[sss]]", "filesystem", "allowWrite", ".");
  learner self = {.job = job, .wanted = wanted, .changed = changed};
  if (!wanted || !changed || !grants) return bt_out_of_memory();
  if (!getcwd(self.folder, sizeof self.folder)) return bt_fail_errno(BT_USAGE, "there is no current folder");
  BT_TRY(try_with(&self, grants, true));
  if (may_repeat) BT_TRY(widen(&self, grants));
  *code = 0;
  if (self.code == 0) {
    if (may_repeat) BT_TRY(narrow(&self, grants));
    cli_sandbox_say("the command works with these settings; none of your files was changed");
    return propose(&self, grants);
  }
  size_t tried = json_array_size(grants);
  for (bt_walk grant = {.of = wanted}; bt_walk_next(&grant);)
    BT_TRY(add_once(grants, json_incref(grant.value)));
  if (json_array_size(grants) == tried) {
    *code = self.code;
    cli_sandbox_say("the command failed, and no setting is known that would help");
    return BT_OK;
  }
  cli_sandbox_say(
      "the command failed, and asked for more than it was given. These settings add that, untried: read "
      "them, and to go on, give them to --learn with --settings");
  return propose(&self, grants);
}
