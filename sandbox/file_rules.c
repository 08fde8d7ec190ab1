#include "sandbox/file_rules.h"
#include "sandbox/search.h"
#include <stdio.h>
#include <sys/stat.h>

/* Some seconds of searching, at each start and again at each end. */
#define MAX_SEARCHED_NAMES 10000000

static const char *text_at(const json_t *list, size_t index) {
  return json_string_value(json_array_get(list, index));
}

/* Where the glob in `path` starts, or NULL. The settings' folder and home are plain, however they are spelt.
 */
static const char *glob_start(const bt_sandbox *sandbox, const char *path) {
  const char *rest = bt_path_beneath(sandbox->folder, path);
  if (!rest && sandbox->home) rest = bt_path_beneath(sandbox->home, path);
  const char *wildcard = strpbrk(rest ? rest : path, "*?[");
  return wildcard ? (const char *)memrchr(path, '/', (size_t)(wildcard - path)) + 1 : NULL;
}

const char *bt_sandbox_entry_over(const bt_sandbox *sandbox, const json_t *list, const char *path) {
  for (bt_walk each = {.list = list}; bt_walk_next(&each);) {
    const char *entry = json_string_value(each.value), *start = glob_start(sandbox, entry);
    BT_AUTO_FREE char *base = strndup(entry, start ? (size_t)(start - entry - 1) : PATH_MAX);
    if (!base) return entry;
    BT_AUTO_FREE char *real = realpath(base, NULL);
    const char *rest = bt_path_beneath(base, path);
    if (!rest && real) rest = bt_path_beneath(real, path);
    if (rest && (!start || bt_glob_covers(start, rest))) return entry;
  }
  return NULL;
}

bool bt_sandbox_may_show(const bt_sandbox *sandbox, const char *path) {
  struct stat facts;
  return lstat(path, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_nlink == 1 &&
         !bt_sandbox_entry_over(sandbox, sandbox->deny_read, path) &&
         !bt_sandbox_entry_over(sandbox, sandbox->credential_files, path) &&
         !bt_sandbox_entry_over(sandbox, sandbox->hidden, path);
}

typedef struct {
  bt_file_rules *self;
  unsigned rules;
  bt_status (*apply)(bt_file_rules *self, const char *path, unsigned rules);
} list_use;

static bt_status found_by_glob(void *context, const char *path) {
  const list_use *use = context;
  return use->apply(use->self, path, use->rules & ~(unsigned)BT_NAMED_WRITE);
}

static bt_status note_pattern(bt_file_rules *self, const char *base, const char *pattern) {
  bt_resolved end;
  BT_TRY(bt_resolve(base, NULL, NULL, &end));
  char folder[PATH_MAX];
  bool partly = end.outcome == BT_PATH_MISSING && end.rest[0];
  if (partly && !bt_path_join(folder, end.path, end.rest)) return BT_OK;
  json_t *pair = json_array();
  BT_TRY(bt_json_append(self->patterns, pair));
  BT_TRY(bt_json_append(pair, json_string_nocheck(partly ? folder : end.path)));
  return bt_json_append(pair, json_string_nocheck(pattern));
}

/* Expands the glob at `first`, with all the later ones that start in the same folder, in one walk. */
static bt_status expand_together(list_use *use, const json_t *list, size_t first, bool *done, bt_glob *globs,
                                 size_t *count) {
  const char *path = text_at(list, first);
  size_t length = (size_t)(glob_start(use->self->sandbox, path) - path);
  char base[PATH_MAX];
  snprintf(base, sizeof base, "%.*s", (int)(length > 1 ? length - 1 : 1), path);
  for (size_t i = first; i < json_array_size(list); i++) {
    const char *other = text_at(list, i);
    if (done[i] || strncmp(other, path, length) != 0 ||
        glob_start(use->self->sandbox, other) != other + length)
      continue;
    done[i] = true;
    BT_TRY(bt_glob_new(other + length, &globs[(*count)++]));
    if (use->rules & BT_DENY_WRITE) BT_TRY(note_pattern(use->self, base, other + length));
  }
  bt_glob_search search = {globs, *count, use->rules & (BT_DENY_READ | BT_DENY_WRITE | BT_SEAL),
                           found_by_glob, use};
  if (search.fail_closed) BT_TRY(bt_view_deny(&use->self->view, base, BT_PINNED, NULL));
  return bt_glob_expand(&search, base);
}

static bt_status apply_list(list_use use, const json_t *list) {
  size_t size = json_array_size(list);
  BT_AUTO_FREE bool *done = calloc(size + 1, sizeof *done);
  BT_AUTO_FREE bt_glob *globs = NULL;
  if (!done) return bt_out_of_memory();
  for (size_t i = 0; i < size; i++) {
    if (done[i]) continue;
    if (!glob_start(use.self->sandbox, text_at(list, i))) {
      BT_TRY(use.apply(use.self, text_at(list, i), use.rules));
      continue;
    }
    if (!globs && !(globs = calloc(size, sizeof *globs))) return bt_out_of_memory();
    size_t count = 0;
    bt_status status = expand_together(&use, list, i, done, globs, &count);
    while (count) bt_glob_free(&globs[--count]);
    BT_TRY(status);
  }
  return BT_OK;
}

static bt_status deny(bt_file_rules *self, const char *path, unsigned rules) {
  return bt_view_deny(&self->view, path, rules, NULL);
}

static bt_status deny_literally(bt_file_rules *self, const json_t *list, unsigned rules) {
  for (bt_walk each = {.list = list}; bt_walk_next(&each);)
    BT_TRY(deny(self, json_string_value(each.value), rules));
  return BT_OK;
}

static bt_status note_root(bt_file_rules *self, const char *path, unsigned rules) {
  (void)rules;
  bt_resolved end;
  BT_TRY(bt_resolve(path, NULL, NULL, &end));
  return bt_json_append(self->roots, json_string_nocheck(end.path));
}

typedef struct {
  const bt_file_rules *self;
  bool writing, distrusted;
} link_check;

/* A link in a place that commands write to may have been left there by one, to widen the next one's rules. */
static bt_status check_link(void *context, const char *path, const char *target, bool is_last) {
  link_check *check = context;
  if (!target) return BT_OK;
  const char *folder = check->self->sandbox->folder;
  check->distrusted |= (check->writing && is_last) || (folder[1] && bt_path_beneath(folder, path));
  for (bt_walk each = {.list = check->self->roots}; bt_walk_next(&each);)
    check->distrusted |= bt_path_beneath(json_string_value(each.value), path) != NULL;
  return BT_OK;
}

static bool belongs_to_kernel(const char *path) {
  const char *shared = bt_path_beneath("/dev/shm", path);
  return bt_path_beneath("/proc", path) || (bt_path_beneath("/dev", path) && !(shared && *shared));
}

#define LEADS_ELSEWHERE "a symbolic link leads it elsewhere; name the target"

static bt_status skip_with_note(bt_file_rules *self, const char *key, const char *path, const char *reason) {
  return bt_json_append(self->notes, bt_json_format("%s: %s is skipped, as %s", key, path, reason));
}

static bool lies_in_another_root(const bt_file_rules *self, const char *path) {
  for (bt_walk each = {.list = self->roots}; bt_walk_next(&each);) {
    const char *rest = bt_path_beneath(json_string_value(each.value), path);
    if (rest && *rest) return true;
  }
  return false;
}

/* A path that is yet to be made can be written only as part of a folder above it. Its name still counts. */
static bt_status grant_missing(bt_file_rules *self, const char *path, const bt_resolved *end) {
  if (!lies_in_another_root(self, end->path))
    return skip_with_note(self, "allowWrite", path, "it does not exist");
  char whole[PATH_MAX];
  if (*end->rest && !bt_path_join(whole, end->path, end->rest)) return BT_OK;
  return bt_json_append(self->opened, json_string_nocheck(*end->rest ? whole : end->path));
}

static bool is_own_device(const char *path) {
  static const char *const own[] = {"/dev/null",    "/dev/zero",   "/dev/full", "/dev/random",
                                    "/dev/urandom", "/dev/tty",    "/dev/shm",  "/dev/pts",
                                    "/dev/stdout",  "/dev/stderr", "/dev/ptmx"};
  for (size_t i = 0; i < BT_COUNT(own); i++)
    if (strcmp(path, own[i]) == 0) return true;
  return false;
}

static bt_status note_idle_denials(bt_file_rules *self, const char *key, const json_t *list) {
  for (bt_walk each = {.list = list}; bt_walk_next(&each);) {
    const char *path = json_string_value(each.value);
    if (is_own_device(path) || strcmp(path, "/dev") == 0 || strcmp(path, "/proc") == 0)
      BT_TRY(skip_with_note(self, key, path, "the sandbox has one of its own"));
  }
  return BT_OK;
}

static bt_status note_kernel_path(bt_file_rules *self, const char *path) {
  if (is_own_device(path)) return BT_OK;
  return skip_with_note(
      self, "allowWrite", path,
      "the sandbox has a /dev and a /proc of its own; name a device in filesystem.allowDevices");
}

/* Only its exact name opens a protected path, and nothing opens one of ours. */
static bool stays_protected(const bt_file_rules *self, const char *path, bool named) {
  const bt_sandbox *sandbox = self->sandbox;
  bt_protection protection = {sandbox->allow_git_config, sandbox->folder, (const char *const[]){NULL}};
  bt_protected_kind finding;
  size_t length = bt_path_beneath(sandbox->folder, path) ? strlen(sandbox->folder) : 0;
  while ((length = bt_protected_part(&protection, path, length > 1 ? length : 0, &finding)))
    if (!named || finding == BT_FOUND_OURS) return true;
  return bt_sandbox_entry_over(sandbox, sandbox->protected, path) != NULL;
}

static bt_status grant(bt_file_rules *self, const char *path, unsigned rules) {
  link_check check = {self, rules & (BT_ALLOW_WRITE | BT_NAMED_WRITE), false};
  bool named = rules & BT_NAMED_WRITE;
  bt_resolved end;
  if (belongs_to_kernel(path)) return check.writing ? note_kernel_path(self, path) : BT_OK;
  BT_TRY(bt_resolve(path, check_link, &check, &end));
  if (end.outcome == BT_PATH_MISSING && named && !check.distrusted) return grant_missing(self, path, &end);
  if (end.outcome != BT_PATH_EXISTS || belongs_to_kernel(end.path)) return BT_OK;
  if (check.distrusted)
    return skip_with_note(self, check.writing ? "allowWrite" : "allowRead", path, LEADS_ELSEWHERE);
  if (check.writing && self->folders_only && !end.is_folder && !lies_in_another_root(self, end.path))
    return skip_with_note(self, "allowWrite", path, "an overlay needs a folder");
  if (check.writing && stays_protected(self, end.path, named))
    return skip_with_note(self, "allowWrite", path,
                          named ? "it is always protected" : "it is protected, and a glob does not open it");
  if (named) BT_TRY(bt_json_append(self->opened, json_string_nocheck(end.path)));
  if (check.writing) BT_TRY(bt_json_append(self->granted, json_string_nocheck(end.path)));
  BT_TRY(bt_view_grant(&self->view, path, rules, &end));
  return (rules & BT_ALLOW_WRITE) && end.is_folder ? bt_git_allow_worktree(&self->view, end.path) : BT_OK;
}

/* A block device is a way round every file rule, so only character devices pass. */
static bt_status pass_device(bt_file_rules *self, const char *path, unsigned rules) {
  link_check check = {self, false, false};
  bt_resolved end;
  struct stat facts;
  BT_TRY(bt_resolve(path, check_link, &check, &end));
  if (check.distrusted) return skip_with_note(self, "allowDevices", path, LEADS_ELSEWHERE);
  if (end.outcome != BT_PATH_EXISTS || stat(end.path, &facts) != 0)
    return skip_with_note(self, "allowDevices", path, "it does not exist");
  if (!S_ISCHR(facts.st_mode))
    return skip_with_note(self, "allowDevices", path,
                          end.is_folder ? "it is a folder; end it with /*" : "it is not a character device");
  BT_TRY(bt_view_grant(&self->view, path, rules, &end));
  return bt_view_mark(&self->view, end.path, 0, BT_MOUNT_DEVICE, end.path);
}

static bt_status note_socket(bt_file_rules *self, const char *path, unsigned rules) {
  (void)rules;
  link_check check = {self, false, false};
  bt_resolved end;
  BT_TRY(bt_resolve(path, check_link, &check, &end));
  if (check.distrusted) return skip_with_note(self, "allowUnixSockets", path, LEADS_ELSEWHERE);
  if (end.outcome != BT_PATH_EXISTS)
    return skip_with_note(self, "allowUnixSockets", path, "it does not exist");
  return bt_json_append(self->sockets, json_string_nocheck(end.path));
}

/* A glob opens what it matches at the start, and not a file that the command would make. */
static bt_status note_idle_globs(bt_file_rules *self) {
  for (bt_walk entry = {.of = self->sandbox->allow_write}; bt_walk_next(&entry);) {
    const char *path = json_string_value(entry.value);
    if (!glob_start(self->sandbox, path) || lies_in_another_root(self, path)) continue;
    json_auto_t *alone = json_pack("[o]", json_deep_copy(entry.value));
    bool matched = false;
    for (size_t i = 0; !matched && i < json_array_size(self->roots); i++)
      matched = bt_sandbox_entry_over(self->sandbox, alone, text_at(self->roots, i));
    if (!matched) BT_TRY(skip_with_note(self, "allowWrite", path, "nothing matches it yet; name the folder"));
  }
  return BT_OK;
}

static bt_status mark_writes(bt_file_rules *self) {
  const bt_sandbox *sandbox = self->sandbox;
  BT_TRY(apply_list((list_use){self, BT_ALLOW_WRITE | BT_NAMED_WRITE, grant}, sandbox->allow_write));
  BT_TRY(note_idle_globs(self));
  if (!self->view.has_writes) return BT_OK;
  BT_TRY(bt_view_mark(&self->view, "/sys", BT_DENY_WRITE, BT_ENTRY_NONE, NULL));
  BT_TRY(deny_literally(self, sandbox->protected, BT_DENY_WRITE));
  for (bt_walk each = {.list = sandbox->guarded}; bt_walk_next(&each);)
    if (!bt_json_has_text(sandbox->allow_write, json_string_value(each.value)))
      BT_TRY(deny(self, json_string_value(each.value), BT_GUARD));
  BT_TRY(deny_literally(self, sandbox->ignore_files, BT_DENY_WRITE));
  return apply_list((list_use){self, BT_DENY_WRITE, deny}, sandbox->deny_write);
}

static bt_status mark_ignored(bt_file_rules *self) {
  char path[PATH_MAX];
  if (bt_path_join(path, self->sandbox->folder, BT_IGNORE_FILE))
    BT_TRY(bt_ignore_file_apply(&self->view, path, false));
  for (bt_walk each = {.list = self->sandbox->ignore_files}; bt_walk_next(&each);)
    BT_TRY(bt_ignore_file_apply(&self->view, json_string_value(each.value), true));
  return BT_OK;
}

bt_status bt_file_rules_mark(bt_file_rules *rules, bool with_writes) {
  const bt_sandbox *sandbox = rules->sandbox;
  BT_TRY(bt_json_made(json_array(), &rules->patterns));
  BT_TRY(bt_json_made(json_array(), &rules->roots));
  BT_TRY(bt_json_made(json_array(), &rules->granted));
  BT_TRY(bt_json_made(json_array(), &rules->notes));
  BT_TRY(bt_json_made(json_array(), &rules->sockets));
  BT_TRY(bt_json_made(json_array(), &rules->opened));
  BT_TRY(bt_json_made(json_array(), &rules->repositories));
  BT_TRY(bt_json_made(json_object(), &rules->commits));
  BT_TRY(apply_list((list_use){rules, 0, note_root}, sandbox->allow_write));
  if (with_writes)
    BT_TRY(mark_writes(rules));
  else
    BT_TRY(apply_list((list_use){rules, BT_NAMED_WRITE, grant}, sandbox->allow_write));
  BT_TRY(apply_list((list_use){rules, BT_ALLOW_READ, grant}, sandbox->allow_read));
  BT_TRY(apply_list((list_use){rules, BT_DENY_READ, deny}, sandbox->deny_read));
  BT_TRY(deny_literally(rules, sandbox->credential_paths, BT_DENY_READ));
  BT_TRY(deny_literally(rules, sandbox->hidden, BT_SEAL));
  BT_TRY(apply_list((list_use){rules, BT_SEAL, deny}, sandbox->credential_files));
  BT_TRY(mark_ignored(rules));
  BT_TRY(note_idle_denials(rules, "denyRead", sandbox->deny_read));
  BT_TRY(note_idle_denials(rules, "denyWrite", sandbox->deny_write));
  BT_TRY(apply_list((list_use){rules, 0, note_socket}, sandbox->unix_sockets));
  BT_TRY(apply_list((list_use){rules, 0, pass_device}, sandbox->devices));
  if (!(rules->opened_list = calloc(json_array_size(rules->opened) + 1, sizeof(char *))))
    return bt_out_of_memory();
  for (bt_walk each = {.list = rules->opened}; bt_walk_next(&each);)
    rules->opened_list[each.index] = json_string_value(each.value);
  rules->protection = (bt_protection){sandbox->allow_git_config, sandbox->folder, rules->opened_list};
  return bt_view_mark(&rules->view, "/proc", 0, BT_MOUNT_PROC, NULL);
}

static bool has_own_rule(void *context, const char *path) {
  const bt_file_view *view = &((bt_file_rules *)context)->view;
  return bt_mount_at(view->entries, view->mount_count, path) != NULL;
}

static bt_status protect_found(void *context, int folder, const char *name, const char *path,
                               bt_protected_kind finding) {
  (void)folder, (void)name;
  bt_file_view *view = &((bt_file_rules *)context)->view;
  char holder[PATH_MAX];
  snprintf(holder, sizeof holder, "%.*s", (int)bt_protected_holder(path, finding), path);
  switch (finding) {
  case BT_FOUND_NAMED: return bt_view_protect(view, path, BT_GUARD_FOR_GIT, holder);
  case BT_FOUND_GIT_CONFIG:
    BT_TRY(bt_git_protect_named(view, path));
    return bt_view_protect(view, path, BT_GUARD_FOR_GIT, holder);
  case BT_FOUND_GIT_LINK: return bt_view_protect(view, path, BT_PINNED, holder);
  case BT_FOUND_GIT_COMMON:
    BT_TRY(bt_git_keep_distant_worktree(view, holder));
    return bt_view_protect(view, path, BT_GUARD, holder);
  case BT_FOUND_GIT_FILE:
  case BT_FOUND_GIT_HOOKS: return bt_view_protect(view, path, BT_GUARD, holder);
  default: return bt_view_deny(view, path, BT_DENY_WRITE, NULL);
  }
}

static bt_status note_repository(void *context, const char *path) {
  bt_file_rules *rules = context;
  BT_TRY(bt_json_append(rules->repositories, json_string_nocheck(path)));
  return bt_git_list_commits(path, rules->commits);
}

/* The index lies in the state folder, where no command can write. Without one the search is only slower. */
static bool find_index(const bt_sandbox *sandbox, const char *root, char out[PATH_MAX]) {
  char digest[BT_DIGEST_SIZE];
  bt_digest(bt_span_of(root), digest);
  return sandbox->state && snprintf(out, PATH_MAX, "%s/indexes/%.32s", sandbox->state, digest) < PATH_MAX;
}

/* An index has a checksum, so it need not wait for the disk as bt_file_replace does. */
static void store_index(bt_folder_index *index, const char *path) {
  char folder[PATH_MAX], draft[PATH_MAX];
  bt_span stored = bt_folder_index_finish(index);
  bt_path_folder(folder, path);
  if (!stored.length || !bt_succeeded(bt_folder_make(folder)) || !bt_path_join(draft, folder, "XXXXXX"))
    return;
  BT_AUTO_FD int file = mkostemp(draft, O_CLOEXEC);
  if (file >= 0 && (!bt_succeeded(bt_write_all(file, stored)) || rename(draft, path) != 0)) unlink(draft);
}

static bt_status search_root(bt_file_rules *rules, const char *path) {
  BT_AUTO_FD int root = bt_open_exact(AT_FDCWD, path, O_PATH);
  if (root < 0) return bt_fail_errno(BT_TOOL, "cannot open %s", path);
  BT_AUTO(bt_folder_index_free) bt_folder_index index = {0};
  char index_path[PATH_MAX];
  bool indexed = find_index(rules->sandbox, path, index_path);
  if (indexed) bt_folder_index_open(&index, root, index_path);
  bt_protected_search search = {.protection = &rules->protection,
                                .uses_threads = true,
                                .most_names = MAX_SEARCHED_NAMES,
                                .index = indexed ? &index : NULL,
                                .skips = has_own_rule,
                                .found = protect_found,
                                .found_repository = note_repository,
                                .context = rules};
  BT_TRY(bt_within(bt_protected_find(&search, root, path), "allowWrite %s", path));
  if (indexed) store_index(&index, index_path);
  return BT_OK;
}

static bool denies_inside_writable(const bt_file_rules *rules) {
  const bt_file_view *view = &rules->view;
  for (size_t i = 0; i < view->mount_count; i++) {
    if (view->entries[i].tag != BT_MOUNT_WRITABLE) continue;
    for (size_t j = i + 1;
         j < view->mount_count && bt_path_beneath(view->entries[i].text, view->entries[j].text); j++)
      if (view->entries[j].tag != BT_MOUNT_PROTECT || json_array_size(rules->sandbox->deny_write))
        return true;
  }
  return false;
}

bt_status bt_file_rules_settle(bt_file_rules *rules) {
  bt_file_view *view = &rules->view;
  BT_TRY(bt_view_settle(view));
  rules->denies_inside_writable = denies_inside_writable(rules);
  json_auto_t *searched = json_object();
  /* A folder that is opened inside a protected one becomes a mount only once that has been found. */
  for (;;) {
    size_t marks_before = view->mark_count;
    for (size_t i = 0; i < view->mount_count; i++) {
      const char *path = view->entries[i].text;
      if (view->entries[i].tag != BT_MOUNT_WRITABLE || json_object_get(searched, path)) continue;
      if (json_object_set_nocheck(searched, path, json_true()) != 0) return bt_out_of_memory();
      BT_TRY(search_root(rules, path));
    }
    if (view->mark_count == marks_before) return BT_OK;
    BT_TRY(bt_view_settle(view));
  }
}

void bt_file_rules_clear(bt_file_rules *rules) {
  bt_view_free(&rules->view);
  json_decref(bt_steal(&rules->patterns));
  json_decref(bt_steal(&rules->roots));
  json_decref(bt_steal(&rules->granted));
  json_decref(bt_steal(&rules->notes));
  json_decref(bt_steal(&rules->sockets));
  json_decref(bt_steal(&rules->opened));
  json_decref(bt_steal(&rules->repositories));
  json_decref(bt_steal(&rules->commits));
  free(bt_steal(&rules->opened_list));
}

static bt_status take_snapshot(bt_file_rules *rules, bool for_writing) {
  BT_TRY(bt_file_rules_mark(rules, for_writing));
  BT_TRY(bt_view_add_devices(&rules->view, false));
  bt_resolved end;
  BT_TRY(bt_view_grant(&rules->view, rules->sandbox->folder, BT_START, &end));
  return bt_file_rules_settle(rules);
}

bt_status bt_file_rules_new(const bt_sandbox *sandbox, bool for_writing, bt_file_rules **out) {
  if (!(*out = calloc(1, sizeof **out))) return bt_out_of_memory();
  (*out)->sandbox = sandbox;
  bt_status status = take_snapshot(*out, for_writing);
  if (bt_failed(status)) bt_file_rules_free(bt_steal(out));
  return status;
}

void bt_file_rules_free(bt_file_rules *rules) {
  if (rules) bt_file_rules_clear(rules);
  free(rules);
}

bool bt_file_rules_may_read(const bt_file_rules *rules, const char *path) {
  const bt_entry *mount = bt_mount_of(rules->view.entries, rules->view.mount_count, path);
  return !mount || mount->tag == BT_MOUNT_SHOW || mount->tag == BT_MOUNT_PROTECT ||
         mount->tag == BT_MOUNT_WRITABLE;
}

static bool lies_in_absent(const bt_file_view *view, const char *path) {
  for (size_t i = view->mount_count; i < view->count; i++) {
    const bt_entry *entry = &view->entries[i];
    const char *rest = entry->tag == BT_ENTRY_ABSENT ? bt_path_beneath(entry->text, path) : NULL;
    if (rest && (!*entry->detail || bt_path_beneath(entry->detail, rest))) return true;
  }
  return false;
}

static bool lies_in_pattern(const json_t *pair, const char *path) {
  const char *rest = bt_path_beneath(text_at(pair, 0), path);
  return rest && bt_glob_covers(text_at(pair, 1), rest);
}

/* Nothing sweeps up after the caller, so it may not make any part of what git would take for a repository. */
static bool could_start_repository(const char *rest) {
  static const char *const names[] = {".git", "HEAD", "commondir"};
  for (const char *name = rest; *name;) {
    size_t length = strcspn(name, "/");
    for (size_t i = 0; i < BT_COUNT(names); i++)
      if (length == strlen(names[i]) && strncasecmp(name, names[i], length) == 0) return true;
    name += length + strspn(name + length, "/");
  }
  return false;
}

bool bt_file_rules_may_write(const bt_file_rules *rules, const char *path) {
  const bt_entry *mount = bt_mount_of(rules->view.entries, rules->view.mount_count, path);
  if (!mount || mount->tag != BT_MOUNT_WRITABLE || strlen(path) >= PATH_MAX) return false;
  for (bt_walk each = {.list = rules->patterns}; bt_walk_next(&each);)
    if (lies_in_pattern(each.value, path)) return false;
  bt_protected_kind finding;
  return !lies_in_absent(&rules->view, path) &&
         !bt_protected_part(&rules->protection, path, mount->text[1] ? strlen(mount->text) : 0, &finding) &&
         !could_start_repository(bt_path_beneath(mount->text, path));
}
