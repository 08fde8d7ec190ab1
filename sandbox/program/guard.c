/* The witness's judgement. Mounts guard the protected paths that were there at the start. This guards those
 * that the user has made or replaced since, so that the sweep never has to move one. */
#include "sandbox/program/steps.h"
#include "sandbox/program/witness.h"
#include "sandbox/search.h"
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

loan_answer ask_supervisor(const file_call *call, bt_message_kind kind, const char *path, int file) {
  bt_message answer;
  bool answered =
      bt_message_say(call->loans, kind, 0, path, file) && bt_message_receive(call->loans, &answer, NULL);
  return answered ? (loan_answer)answer.number : LOAN_REFUSED;
}

bool caller_is_git(const file_call *call) {
  char name[32];
  return read_about_caller(call, "comm", name, sizeof name) && strcmp(name, "git\n") == 0;
}

static int guard_protected(const file_call *call, const char *path, bt_protected_kind finding) {
  char parent[PATH_MAX];
  struct stat facts;
  bt_path_folder(parent, path);
  BT_AUTO_FD int folder = bt_open_exact(AT_FDCWD, parent, O_PATH);
  if ((lstat(path, &facts) != 0 && errno == ENOENT) || record_has(folder, path)) return 0;
  if (finding != BT_FOUND_NAMED || call->kind == CALL_LINK || !caller_is_git(call)) return -EROFS;
  switch (ask_supervisor(call, BT_MESSAGE_LEND, path, -1)) {
  case LOAN_GRANTED: return 0;
  case LOAN_UNMOUNTED: return START_AGAIN;
  default: return -EROFS;
  }
}

static bool leads_to_absent(const request *asked, const char *path) {
  for (size_t i = asked->mount_count; i < asked->count; i++)
    if (asked->entries[i].tag == BT_ENTRY_ABSENT && bt_path_beneath(asked->entries[i].text, path))
      return true;
  return false;
}

static bool lies_in_pattern(const request *asked, const char *path) {
  char above[PATH_MAX];
  if (!asked->pattern_count) return false;
  snprintf(above, sizeof above, "%s", path);
  for (char *slash; (slash = strrchr(above, '/')); *slash = '\0')
    if (request_pattern_matches(asked, above)) return true;
  return false;
}

/* A new HEAD can make a repository of its folder. Git replaces an old one at each checkout. */
static bool is_notable(const place *at) {
  struct stat facts;
  const char *name = bt_path_name(at->path);
  if (strcasecmp(name, "HEAD") != 0) return bt_name_is_notable(name);
  return fstatat(at->folder, name, &facts, AT_SYMLINK_NOFOLLOW) != 0 || S_ISDIR(facts.st_mode);
}

/* Records a change to what would be a reference, if its folder were a repository. True if it is in a `refs`.
 */
static bool record_if_reference(const char *path) {
  static const char *const names[] = {"HEAD", "packed-refs", "refs", "objects", "commondir"};
  char repository[PATH_MAX];
  bt_path_folder(repository, path);
  for (size_t i = 0; i < BT_COUNT(names); i++)
    if (strcasecmp(bt_path_name(path), names[i]) == 0) record_references(repository);
  const char *first = strcasestr(path, "/refs/");
  for (const char *refs = first; refs; refs = strcasestr(refs + 1, "/refs/")) {
    snprintf(repository, sizeof repository, "%.*s", (int)(refs - path), path);
    record_references(repository);
  }
  return first != NULL;
}

int guard_change(const file_call *call, const place *at) {
  const request *asked = call->asked;
  const bt_entry *mount = *at->path == '/' ? request_mount_of(asked, at->path) : NULL;
  if (!is_swept(mount) && !(mount && mount->tag == BT_MOUNT_PROTECT)) return 0;
  bool protected = false;
  bt_protected_kind finding;
  for (size_t length = 0; (length = bt_protected_part(&asked->protection, at->path, length, &finding));) {
    char part[PATH_MAX];
    snprintf(part, sizeof part, "%.*s", (int)length, at->path);
    if (!bt_path_beneath(mount->text, part)) continue; /* the settings opened a folder inside it */
    int refused = guard_protected(call, part, finding);
    if (refused) return refused;
    protected = true;
  }
  bool lies_in_refs = record_if_reference(at->path);
  if (protected || lies_in_refs || is_notable(at) || steps_are_kept_at(at->path) ||
      leads_to_absent(asked, at->path) || lies_in_pattern(asked, at->path))
    record_change(*at->name ? at->folder : -1, at->path);
  return 0;
}

static bool skips_nothing(void *context, const char *path) {
  (void)context, (void)path;
  return false;
}

static bt_status note_if_users(void *found, int folder, const char *name, const char *path,
                               bt_protected_kind finding) {
  (void)name;
  if (finding != BT_FOUND_UNSEARCHABLE && record_is_new_from_outside(folder, path))
    snprintf(found, PATH_MAX, "%s", path);
  return BT_OK;
}

/* If the search fails, the move goes ahead, and the sweep then takes all that moved for the command's. */
int guard_move(const file_call *call, const place *from) {
  if (*from->path != '/' || !is_swept(request_mount_of(call->asked, from->path))) return 0;
  BT_AUTO_FD int folder = bt_open_exact(from->folder, from->name, O_PATH | O_DIRECTORY | O_NOFOLLOW);
  if (folder < 0) return 0;
  char found[PATH_MAX] = "";
  bt_protected_search search = {.protection = &call->asked->protection,
                                .skips = skips_nothing,
                                .found = note_if_users,
                                .context = found};
  bt_status_free(bt_protected_find(&search, folder, from->path));
  return *found ? guard_explain(call, found, -EBUSY) : 0;
}

bool guard_tracks(const file_call *call, const place *source, const place *target) {
  if (call->flags || strcmp(target->name, "config") != 0 || strcmp(source->name, "config.lock") != 0)
    return false;
  BT_AUTO_FD int file = openat(source->folder, source->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  return file >= 0 && ask_supervisor(call, BT_MESSAGE_TRACK, target->path, file) == LOAN_GRANTED &&
         unlinkat(source->folder, source->name, 0) == 0;
}

static bool is_hidden(const request *asked, const char *path) {
  const bt_entry *mount = request_mount_of(asked, path);
  return mount && mount->tag == BT_MOUNT_HIDE;
}

int guard_explain(const file_call *call, const char *path, int result) {
  if (result >= 0 || *path != '/') return result;
  bool refused = result == -EROFS || result == -EBUSY ||
                 ((result == -EACCES || result == -ENOENT) && is_hidden(call->asked, path));
  /* Python and Go try to write these at every run, and do well without. */
  if (refused && !strstr(path, "/__pycache__") && !strstr(path, "/go/telemetry/"))
    record_refusal(path, BT_REFUSED_WRITE);
  return result;
}

void guard_explain_hidden(const file_call *call, const given_path *given, bool writing) {
  char path[PATH_MAX];
  const bt_entry *mount = path_as_written(call, given, path) ? request_mount_of(call->asked, path) : NULL;
  if (mount && mount->tag == BT_MOUNT_TEXT && !writing) record_refusal(path, BT_REFUSED_IN_PART);
  if (!mount || mount->tag != BT_MOUNT_HIDE) return;
  /* The folders and links on the way to something that is shown lie in a hidden one too. */
  struct stat facts;
  if (stat(path, &facts) != 0 || (S_ISREG(facts.st_mode) && !(facts.st_mode & ACCESSPERMS)))
    record_refusal(path, writing ? BT_REFUSED_WRITE : BT_REFUSED_READ);
}
