#include "sandbox/program/sweep.h"
#include "sandbox/program/history.h"
#include "sandbox/program/loans.h"
#include "sandbox/program/record.h"
#include "sandbox/program/steps.h"
#include "sandbox/search.h"
#include <stdio.h>
#include <sys/stat.h>

typedef struct {
  request *asked;
  aside aside;
  history history;
  verifier verifier;
  time_t started;
} sweeper;

/* The review of one protected path, with all that is beneath it. */
typedef struct {
  sweeper *sweeper;
  bool git_may_write;
  const loan *lent;    /* or NULL */
  bt_buffer condemned; /* paths, each ended by a NUL */
} review;

/* An overlay's layer holds exactly what the command wrote. */
static bool is_blamed(const request *asked, int folder, const char *path) {
  const bt_entry *overlay = overlay_over(asked, path);
  if (!overlay) return record_blames(folder, path);
  char upper[2 * PATH_MAX];
  struct stat facts;
  snprintf(upper, sizeof upper, "%s/upper/%s", overlay->detail, bt_path_beneath(overlay->text, path));
  return lstat(upper, &facts) == 0 || errno != ENOENT;
}

/* Only a file in a repository's working tree can be a commit's, and most are ruled out here at no cost. */
static bool lies_in_working_tree(request *asked, const char *path) {
  char above[PATH_MAX], git[PATH_MAX];
  struct stat facts;
  snprintf(above, sizeof above, "%s", path);
  for (char *slash; (slash = strrchr(above, '/'));) {
    *slash = '\0';
    BT_AUTO_FD int folder = bt_path_join(git, above, ".git") ? open_holder_of(asked, git) : -1;
    if (folder >= 0 && fstatat(folder, ".git", &facts, AT_SYMLINK_NOFOLLOW) == 0) return true;
  }
  return false;
}

static bool file_may_stay(review *self, int folder, const char *path) {
  request *asked = self->sweeper->asked;
  if (!is_blamed(asked, folder, path)) return true;
  if (self->lent && loan_is_unchanged(self->lent, folder, bt_path_name(path), path)) return true;
  if (!self->git_may_write || request_pattern_matches(asked, path) || !lies_in_working_tree(asked, path))
    return false;
  if (strcmp(bt_path_name(path), ".gitmodules") == 0 && git_modules_are_harmless(folder, ".gitmodules"))
    return true;
  return verifier_ask(&self->sweeper->verifier, IS_CHECKED_OUT, path);
}

static bool judge(review *self, int folder, const char *path, int depth);

/* Whether anything in the folder stays. One that cannot be looked through goes whole. */
static bool judge_contents(review *self, int folder, const char *path, int depth) {
  const char *name = bt_path_name(path);
  if (depth == MAX_REVIEW_DEPTH || strlen(path) > PATH_MAX - NAME_MAX - 2) return false;
  if (faccessat(folder, name, R_OK | X_OK, AT_EACCESS) != 0) bt_folder_unlock(folder, name);
  BT_AUTO_FD int inner = bt_open_exact(folder, name, O_RDONLY | O_DIRECTORY);
  BT_AUTO(bt_listing_free) bt_listing listing = {0};
  if (inner < 0 || !bt_listing_read(&listing, inner)) return false;
  bool stays = !is_blamed(self->sweeper->asked, folder, path);
  BT_EACH_ENTRY(entry, &listing) {
    char child[PATH_MAX];
    stays |= bt_path_join(child, path, entry->d_name) && judge(self, inner, child, depth + 1);
  }
  return stays;
}

/* Whether `path`, or anything beneath it, stays. What does not is added to the condemned. */
static bool judge(review *self, int folder, const char *path, int depth) {
  const request *asked = self->sweeper->asked;
  struct stat facts;
  if (fstatat(folder, bt_path_name(path), &facts, AT_SYMLINK_NOFOLLOW) != 0) return false;
  if (depth > 0 && self->git_may_write && bt_protection_opens(&asked->protection, path)) return true;
  size_t before = self->condemned.length;
  if (S_ISDIR(facts.st_mode) ? judge_contents(self, folder, path, depth) : file_may_stay(self, folder, path))
    return true;
  bt_buffer_truncate(&self->condemned, before);
  bt_buffer_add(&self->condemned, path, strlen(path) + 1);
  return false;
}

static bool was_condemned(const review *self, const char *path) {
  for (size_t at = 0; at < self->condemned.length; at += strlen(self->condemned.bytes + at) + 1)
    if (bt_path_beneath(self->condemned.bytes + at, path)) return true;
  return false;
}

static void put_back_missing(review *self) {
  sweeper *owner = self->sweeper;
  for (const lent_file *file = self->lent->files; file; file = file->next) {
    struct stat facts;
    BT_AUTO_FD int folder = open_holder_of(owner->asked, file->path);
    if (folder >= 0 && fstatat(folder, bt_path_name(file->path), &facts, AT_SYMLINK_NOFOLLOW) == 0) continue;
    bool removed = !was_condemned(self, file->path);
    bool blamed = record_blames(-1, file->path) || record_blames(-1, self->lent->path);
    if (removed && (!blamed || verifier_ask(&owner->verifier, IS_CHECKED_AWAY, file->path))) continue;
    if (loan_put_back(owner->asked, file))
      aside_note(&owner->aside, "%s is protected, so it was put back as it was", file->path);
    else
      aside_note(&owner->aside, "%s is protected, and could not be put back: %s", file->path,
                 strerror(errno));
  }
}

static void review_path(sweeper *owner, int folder, const char *path, bool git_may_write) {
  review self = {owner, git_may_write, loan_at(path), {0}};
  judge(&self, folder, path, 0);
  if (self.condemned.state) aside_move(&owner->aside, folder, path);
  for (size_t at = 0; at < self.condemned.length; at += strlen(self.condemned.bytes + at) + 1) {
    BT_AUTO_FD int holder = open_holder_of(owner->asked, self.condemned.bytes + at);
    aside_move(&owner->aside, holder, self.condemned.bytes + at);
  }
  if (self.lent && !self.lent->went_with_holder) put_back_missing(&self);
  bt_buffer_free(&self.condemned);
}

/* Follows an absent path down. A link on the way could lead to the rest, so it goes too. */
static void check_absent(sweeper *self, const bt_entry *absent) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s%s%s", absent->text, *absent->detail ? "/" : "", absent->detail);
  for (char *end = path + strlen(absent->text);; end = strchrnul(end + 1, '/')) {
    bool is_last = !*end;
    *end = '\0';
    struct stat facts;
    BT_AUTO_FD int folder = open_holder_of(self->asked, path);
    if (folder < 0 || fstatat(folder, bt_path_name(path), &facts, AT_SYMLINK_NOFOLLOW) != 0) return;
    if (is_last || S_ISLNK(facts.st_mode)) {
      review_path(self, folder, path, false);
      return;
    }
    *end = '/';
  }
}

static bool is_judged_elsewhere(void *context, const char *path) {
  return request_mount_at(((sweeper *)context)->asked, path) || loan_at(path);
}

static bool matches_pattern(void *context, const char *path) {
  return request_pattern_matches(((sweeper *)context)->asked, path);
}

/* A link cannot be mounted on, so one that was there before is known by its pin. */
static bool is_pinned_link(const request *asked, int folder, const char *name, const char *path) {
  struct stat facts;
  return fstatat(folder, name, &facts, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(facts.st_mode) &&
         request_pin_at(asked, path);
}

/* If the command made a repository of a folder that the user had filled, then what it added goes instead. Git
 * takes even a socket for these, and the witness does not see who makes one. */
static void undo_repository(sweeper *self, int folder, const char *path) {
  static const char *const makers[] = {"HEAD", "objects", "refs"};
  char repository[PATH_MAX], maker[PATH_MAX];
  bt_path_folder(repository, path);
  for (size_t i = 0; i < BT_COUNT(makers); i++) {
    struct stat facts;
    if (!bt_path_join(maker, repository, makers[i]) ||
        fstatat(folder, makers[i], &facts, AT_SYMLINK_NOFOLLOW) != 0)
      continue;
    if (!S_ISSOCK(facts.st_mode) && !is_blamed(self->asked, folder, maker)) continue;
    aside_move(&self->aside, folder, maker);
    break;
  }
}

static void review_repository_part(sweeper *self, int folder, const char *path) {
  if (!is_blamed(self->asked, folder, path)) undo_repository(self, folder, path);
  review_path(self, folder, path, false);
}

/* Does nothing unless the file at `path` has been set aside. */
static void leave_harmless_part(sweeper *self, int folder, const char *path, const bt_buffer *part) {
  const char *name = bt_path_name(path);
  if (part->state) return;
  BT_AUTO_FD int made = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (made < 0) return;
  if (write(made, bt_buffer_string(part), part->length) == (ssize_t)part->length)
    aside_note(&self->aside, "%s was left with only the lines that cannot run a program", path);
  else
    unlinkat(folder, name, 0);
}

/* One line that could run a program must not cost a clone its remote, so the other lines are left. */
static void review_config(sweeper *self, int folder, const char *name, const char *path) {
  BT_AUTO_BUFFER bt_buffer rest = {0};
  if (git_config_is_harmless(folder, name, path, &rest)) return;
  review_repository_part(self, folder, path);
  if (strstr(bt_buffer_string(&rest), "\turl = ")) leave_harmless_part(self, folder, path, &rest);
}

static void review_steps(sweeper *self, const char *repository, const steps_file *file) {
  char folder_path[PATH_MAX], path[PATH_MAX];
  struct stat facts;
  if (!bt_path_join(folder_path, repository, file->folder) || !bt_path_join(path, folder_path, file->name))
    return;
  const bt_protection *protection = &self->asked->protection;
  if (bt_protection_opens(protection, folder_path) || bt_protection_opens(protection, path)) return;
  BT_AUTO_FD int outer = open_holder_of(self->asked, folder_path);
  if (outer < 0 || fstatat(outer, file->folder, &facts, AT_SYMLINK_NOFOLLOW) != 0) return;
  if (S_ISLNK(facts.st_mode)) review_repository_part(self, outer, folder_path);

  BT_AUTO_FD int folder = open_holder_of(self->asked, path);
  BT_AUTO_BUFFER bt_buffer rest = {0};
  if (folder < 0 || fstatat(folder, file->name, &facts, AT_SYMLINK_NOFOLLOW) != 0) return;
  if (steps_are_harmless(file, folder, &rest)) return;
  if (!is_blamed(self->asked, folder, path)) {
    undo_repository(self, outer, folder_path);
    return;
  }
  aside_move(&self->aside, folder, path);
  if (rest.length) leave_harmless_part(self, folder, path, &rest);
}

static bt_status found_repository(void *context, const char *path) {
  sweeper *self = context;
  history_add_repository(&self->history, path);
  for (size_t i = 0; i < STEPS_FILES; i++) review_steps(self, path, &steps_files[i]);
  return BT_OK;
}

static bt_status found_new(void *context, int folder, const char *name, const char *path,
                           bt_protected_kind finding) {
  sweeper *self = context;
  if (is_pinned_link(self->asked, folder, name, path)) return BT_OK;
  switch (finding) {
  case BT_FOUND_GIT_FILE: /* the repository that it names is searched in its own right */
  case BT_FOUND_GIT_LINK: break;
  case BT_FOUND_GIT_HOOKS:
    if (!git_hooks_are_harmless(folder, name)) review_repository_part(self, folder, path);
    break;
  case BT_FOUND_GIT_CONFIG: review_config(self, folder, name, path); break;
  case BT_FOUND_GIT_COMMON:
    if (!git_common_is_harmless(folder, name)) review_repository_part(self, folder, path);
    break;
  case BT_FOUND_UNSEARCHABLE: aside_move(&self->aside, folder, path); break;
  default: review_path(self, folder, path, finding == BT_FOUND_NAMED);
  }
  return BT_OK;
}

static void search_mount(sweeper *self, const bt_entry *mount) {
  bt_protected_search search = {.protection = &self->asked->protection,
                                .unlock = true,
                                .only_since = self->started,
                                .skips = is_judged_elsewhere,
                                .matches = self->asked->pattern_count ? matches_pattern : NULL,
                                .found = found_new,
                                .found_repository = found_repository,
                                .context = self};
  int root = open_root_of(self->asked, mount);
  bt_status status = root < 0 ? BT_OK : bt_protected_find(&search, root, mount->text);
  if (bt_failed(status))
    aside_note(&self->aside, "new protected paths may remain: %s", status.error->message);
  bt_status_free(status);
}

void sweep(request *asked, time_t started, int init, bool is_last, bt_message *report) {
  sweeper self = {asked, {.asked = asked, .report = report}, history_new(asked), .started = started};
  self.verifier = verifier_new(asked, init, &self.history.known, started);
  history_forgive(&self.history, &self.verifier);
  for (size_t i = asked->mount_count; i < asked->count; i++)
    if (asked->entries[i].tag == BT_ENTRY_ABSENT) check_absent(&self, &asked->entries[i]);
  for (const loan *lent = loans_all(); lent; lent = lent->next) {
    BT_AUTO_FD int folder = open_holder_of(asked, lent->path);
    review_path(&self, folder, lent->path, true);
  }
  for (size_t i = 0; i < asked->mount_count; i++)
    if (is_swept(&asked->entries[i])) search_mount(&self, &asked->entries[i]);
  history_examine(&self.history, &self.verifier, &self.aside, is_last);
  aside_finish(&self.aside);
  verifier_close(&self.verifier);
  history_free(&self.history);
}
