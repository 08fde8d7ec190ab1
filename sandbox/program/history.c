#include "sandbox/program/history.h"
#include "sandbox/program/ledger.h"
#include "sandbox/program/loans.h"
#include "sandbox/program/record.h"
#include <stdio.h>
#include <sys/stat.h>

/* A larger protected file is not compared with the user's own. */
#define MAX_COMPARED_BYTES ((size_t)16 << 20)

/* What the earlier sweeps of a kept sandbox found. */
static commit_set examined_earlier;
static bt_buffer users_versions; /* each ended by a NUL */

static bool list_has(const bt_buffer *list, const char *text) {
  for (size_t at = 0; at < list->length; at += strlen(list->bytes + at) + 1)
    if (strcmp(list->bytes + at, text) == 0) return true;
  return false;
}

static void list_add(bt_buffer *list, const char *text) { bt_buffer_add(list, text, strlen(text) + 1); }

/* ---- Which commits are new, and whose they are ---- */

typedef struct {
  request *asked;
  const char *repository;
  commit_set *known;
  bool was_there;
  commit_set commands, users;
} new_commits;

static void new_commits_free(new_commits *self) {
  commit_set_free(&self->commands);
  commit_set_free(&self->users);
}

/* Git gives a reference a new file at each change. Once the command has moved a reference, the user's
 * branches may be built on its commits, and only what the user fetches is surely not. */
static bool is_users_doing(const new_commits *self, int folder, const char *path) {
  if (record_blames(folder, path) || (self->was_there && record_is_older(folder, path))) return false;
  return !record_has_moved_references(self->repository) ||
         bt_path_beneath("refs/remotes", bt_path_beneath(self->repository, path));
}

static bt_status found_reference(void *context, bt_span commit, int folder, const char *path) {
  new_commits *self = context;
  if (commit_set_has(self->known, commit)) return BT_OK;
  commit_set_add(is_users_doing(self, folder, path) ? &self->users : &self->commands, commit);
  return BT_OK;
}

static new_commits list_new_commits(request *asked, const char *repository, commit_set *known) {
  new_commits self = {asked, repository, known,
                      .was_there = request_entry_at(asked, BT_ENTRY_REPOSITORY, repository) != NULL};
  char head[PATH_MAX];
  BT_AUTO_FD int folder = bt_path_join(head, repository, "HEAD") ? open_holder_of(asked, head) : -1;
  if (folder >= 0) bt_status_free(bt_references_list(folder, repository, found_reference, &self));
  return self;
}

static commit_set commits_at_start(const request *asked) {
  commit_set commits = {0};
  for (size_t i = asked->mount_count; i < asked->count; i++)
    if (asked->entries[i].tag == BT_ENTRY_COMMIT)
      commit_set_add(&commits, bt_span_of(asked->entries[i].text));
  return commits;
}

bool history_has_changed(request *asked) {
  BT_AUTO(commit_set_free) commit_set known = commits_at_start(asked);
  for (size_t i = asked->mount_count; i < asked->count; i++) {
    if (asked->entries[i].tag != BT_ENTRY_REPOSITORY) continue;
    BT_AUTO(new_commits_free) new_commits found = list_new_commits(asked, asked->entries[i].text, &known);
    if (found.commands.count) return true;
  }
  return false;
}

bool history_may_need_sweep(const request *asked) {
  return record_calls_for_sweep() || request_text(asked, BT_ENTRY_REPOSITORY);
}

history history_new(request *asked) {
  history self = {.asked = asked, .at_start = commits_at_start(asked), .known = commits_at_start(asked)};
  ledger_recall(asked, &self.known, &self.deferred);
  for (size_t i = asked->mount_count; i < asked->count; i++)
    if (asked->entries[i].tag == BT_ENTRY_REPOSITORY) list_add(&self.repositories, asked->entries[i].text);
  return self;
}

void history_add_repository(history *self, const char *path) {
  if (!list_has(&self->repositories, path)) list_add(&self->repositories, path);
}

void history_free(history *self) {
  commit_set_free(&self->at_start);
  commit_set_free(&self->known);
  bt_buffer_free(&self->deferred);
  bt_buffer_free(&self->repositories);
}

/* ---- The user's own versions ---- */

/* A file as a commit has it. */
typedef struct {
  const char *commit, *mode, *hash, *path;
} change;

static bool is_protected_by_name(const char *project, const char *path) {
  bt_protection by_name = {true, project, (const char *const[]){NULL}};
  bt_protected_kind finding;
  return bt_protected_part(&by_name, path, 0, &finding) != 0;
}

static bool is_same_file(verifier *git, mode_t mode, const bt_buffer *content, const change *given) {
  BT_AUTO_BUFFER bt_buffer hashes = {0};
  return S_ISLNK(mode) == (strcmp(given->mode, "120000") == 0) &&
         verifier_hash(git, bt_buffer_span(content), &hashes) && list_has(&hashes, given->hash);
}

/* Whether the working tree that has its .git at `marker` has that version in place, or had until git was lent
 * it. The sweep is over, so what stands at a protected path is the user's, or is there by the user's leave.
 */
static bool is_in_working_tree(request *asked, verifier *git, const char *marker, const change *given) {
  char top[PATH_MAX], path[PATH_MAX];
  bt_path_folder(top, marker);
  if (strcmp(bt_path_name(marker), ".git") != 0 || !bt_path_join(path, top, given->path) ||
      !is_protected_by_name(asked->protection.project, path))
    return false;
  for (const loan *lent = loans_all(); lent; lent = lent->next)
    for (const lent_file *file = lent->files; file; file = file->next)
      if (strcmp(file->path, path) == 0 && is_same_file(git, file->mode, &file->content, given)) return true;

  const bt_entry *mount = request_mount_of(asked, path);
  bool is_shown = is_swept(mount) || (mount && mount->tag == BT_MOUNT_PROTECT);
  BT_AUTO_FD int folder = is_shown ? open_holder_of(asked, path) : -1;
  BT_AUTO_BUFFER bt_buffer content = {.ceiling = MAX_COMPARED_BYTES};
  struct stat facts;
  return folder >= 0 && fstatat(folder, bt_path_name(path), &facts, AT_SYMLINK_NOFOLLOW) == 0 &&
         read_content(folder, bt_path_name(path), facts.st_mode, &content) &&
         is_same_file(git, facts.st_mode, &content, given);
}

/* A linked worktree or a submodule has a file as its .git, and that has a mount. */
static bool is_in_any_working_tree(history *self, verifier *git, const change *given) {
  const bt_buffer *repositories = &self->repositories;
  for (size_t at = 0; at < repositories->length; at += strlen(repositories->bytes + at) + 1)
    if (is_in_working_tree(self->asked, git, repositories->bytes + at, given)) return true;
  for (size_t i = 0; i < self->asked->mount_count; i++)
    if (is_in_working_tree(self->asked, git, self->asked->entries[i].text, given)) return true;
  return false;
}

static void forgive_file(history *self, verifier *git, const lent_file *file) {
  BT_AUTO_BUFFER bt_buffer hashes = {0};
  if (!ledger_may_list(self->asked, bt_path_name(file->path)) ||
      !verifier_hash(git, bt_buffer_span(&file->content), &hashes))
    return;
  for (size_t at = 0; at < hashes.length; at += strlen(hashes.bytes + at) + 1) {
    /* Its path within a commit is one of the endings of its own. */
    for (const char *slash = file->path; slash; slash = strchr(slash + 1, '/')) {
      char version[2 * PATH_MAX];
      snprintf(version, sizeof version, "%s %s", hashes.bytes + at, slash + 1);
      if (ledger_distrusts(self->asked, version)) ledger_forgive(self->asked, version);
    }
  }
}

void history_forgive(history *self, verifier *git) {
  for (const loan *lent = loans_all(); lent; lent = lent->next)
    for (const lent_file *file = lent->files; file; file = file->next) forgive_file(self, git, file);
}

/* ---- Examining ---- */

typedef struct {
  history *history;
  verifier *git;
  aside *notes;
  const char *repository;
  bt_buffer versions, reported_paths;
} examination;

static void examination_free(examination *self) {
  bt_buffer_free(&self->versions);
  bt_buffer_free(&self->reported_paths);
}

/* Any file may come to be protected, as the target of a link, so the ledger takes the others too. */
static void examine_change(examination *self, const change *given) {
  char version[2 * PATH_MAX], from_root[PATH_MAX];
  bool is_file_or_link = strncmp(given->mode, "100", 3) == 0 || strcmp(given->mode, "120000") == 0;
  if (!is_file_or_link || !bt_path_join(from_root, "/", given->path)) return;
  snprintf(version, sizeof version, "%s %s", given->hash, given->path);
  if (!is_protected_by_name("/", from_root)) {
    list_add(&self->versions, version);
    return;
  }
  if (list_has(&users_versions, version)) return;
  if (is_in_any_working_tree(self->history, self->git, given)) {
    list_add(&users_versions, version);
    return;
  }
  if (verifier_holds(self->git, given->mode, version) || ledger_distrusts(self->history->asked, version))
    return;
  list_add(&self->versions, version);
  bool is_judged_by_its_text = strcmp(bt_path_name(given->path), ".gitmodules") == 0;
  if (is_judged_by_its_text || list_has(&self->reported_paths, given->path)) return;
  list_add(&self->reported_paths, given->path);
  aside_note(self->notes,
             "the new commit %.12s in %s changes %s, which is protected: no sandbox will check that version "
             "out, so review it before you do",
             given->commit, self->repository, given->path);
}

/* A colon for each parent; the parents' modes and the commit's; their hashes likewise; and a status. */
static bool read_change(char *summary, change *out) {
  size_t parents = strspn(summary, ":"), index = 0;
  char *rest = NULL;
  for (char *word = strtok_r(summary, " ", &rest); word; word = strtok_r(NULL, " ", &rest), index++) {
    if (index == parents) out->mode = word;
    if (index == 2 * parents + 1) out->hash = word;
  }
  return index == 2 * parents + 3;
}

static bool examine_changes(examination *self, bt_buffer *changes) {
  change given = {.commit = ""};
  for (size_t at = 0; at < changes->length;) {
    char *text = changes->bytes + at;
    at += strlen(text) + 1;
    if (*text != ':') {
      given.commit = text;
      continue;
    }
    if (at >= changes->length || !read_change(text, &given)) return false;
    given.path = changes->bytes + at;
    at += strlen(given.path) + 1;
    examine_change(self, &given);
  }
  return !self->versions.state && ledger_distrust(self->history->asked, bt_buffer_span(&self->versions));
}

static bool lacks_any(commit_set *set, const commit_set *wanted) {
  for (size_t i = 0; i < wanted->count; i++)
    if (!commit_set_has(set, bt_span_of(wanted->ids[i].digits))) return true;
  return false;
}

static void examine_repository(examination *self, bool is_last) {
  history *owner = self->history;
  BT_AUTO(new_commits_free)
  new_commits found = list_new_commits(owner->asked, self->repository, &owner->known);
  if (found.commands.count == 0 || (!is_last && !lacks_any(&examined_earlier, &found.commands))) return;
  BT_AUTO_BUFFER bt_buffer note = {0}, changes = {0};
  bool is_news = lacks_any(&owner->at_start, &found.commands);
  bool is_noted = !is_news || ledger_defer(owner->asked, &found.commands, &owner->known, &note);
  if (verifier_list_changes(self->git, self->repository, &found.commands, &found.users, &changes) &&
      examine_changes(self, &changes)) {
    ledger_drop_notes(&note);
    commit_set_add_all(&examined_earlier, &found.commands);
    return;
  }
  if (!is_noted)
    aside_note(self->notes,
               "the state folder has no record of the new commits in %s, so a later sandbox will trust them",
               self->repository);
  else if (is_news && self->git->has_answered)
    aside_note(
        self->notes,
        "the new commits in %s could not be examined, so no sandbox will check protected files out from them",
        self->repository);
}

static bool were_all_examined(history *self) {
  for (size_t i = 0; i < self->at_start.count; i++) {
    bt_span commit = bt_span_of(self->at_start.ids[i].digits);
    if (!commit_set_has(&self->known, commit) && !commit_set_has(&examined_earlier, commit)) return false;
  }
  return true;
}

void history_examine(history *self, verifier *git, aside *notes, bool is_last) {
  const bt_buffer *repositories = &self->repositories;
  for (size_t at = 0; at < repositories->length; at += strlen(repositories->bytes + at) + 1) {
    BT_AUTO(examination_free) examination each = {self, git, notes, .repository = repositories->bytes + at};
    examine_repository(&each, is_last);
  }
  if (is_last && were_all_examined(self)) ledger_drop_notes(&self->deferred);
}
