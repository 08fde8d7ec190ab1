#include "sandbox/view.h"
#include "base/list.h"
#include "sandbox/backend.h"

struct bt_mark {
  char *path, *detail; /* one allocation */
  unsigned rules;
  bt_entry_tag tag;
  size_t holder; /* the length of the leading part of `path` with which it may be removed, or 0 */
};

bt_status bt_view_mark(bt_file_view *view, const char *path, unsigned rules, bt_entry_tag tag,
                       const char *detail) {
  BT_TRY(BT_MAKE_ROOM(view->marks, view->mark_count));
  if (!detail) detail = "";
  char *copy = malloc(strlen(path) + strlen(detail) + 2);
  if (!copy) return bt_out_of_memory();
  char *detail_copy = stpcpy(copy, path) + 1;
  memcpy(detail_copy, detail, strlen(detail) + 1);
  view->marks[view->mark_count++] = (bt_mark){copy, detail_copy, rules, tag, 0};
  if (rules & BT_ALLOW_WRITE) view->has_writes = true;
  return BT_OK;
}

typedef struct {
  bt_file_view *view;
  const char *lendable; /* or NULL */
} pinning;

static bt_status pin_step(void *context, const char *path, const char *target, bool is_last) {
  (void)is_last;
  const pinning *self = context;
  bool for_git = target && self->lendable && strcmp(path, self->lendable) == 0;
  return bt_view_mark(self->view, path, for_git ? BT_PINNED_FOR_GIT : BT_PINNED, BT_ENTRY_NONE, NULL);
}

bt_status bt_view_deny(bt_file_view *view, const char *path, unsigned rules, const char *text) {
  if (!view->has_writes &&
      (!(rules & (BT_DENY_READ | BT_SEAL)) || (access(path, F_OK) != 0 && errno == ENOENT)))
    return BT_OK;
  bt_resolved end;
  pinning pins = {view, rules == BT_GUARD_FOR_GIT ? path : NULL};
  BT_TRY(bt_resolve(path, view->has_writes ? pin_step : NULL, &pins, &end));
  switch (end.outcome) {
  case BT_PATH_EXISTS: return bt_view_mark(view, end.path, rules, text ? BT_MOUNT_TEXT : BT_ENTRY_NONE, text);
  /* The command might unlock the folder, and we cannot see in, so the rule covers all of it. */
  case BT_PATH_LOCKED: return bt_view_mark(view, end.path, rules, BT_ENTRY_NONE, NULL);
  case BT_PATH_MISSING:
    if (rules == BT_PINNED) return BT_OK;
    for (size_t length = strlen(end.rest); length && end.rest[length - 1] == '/';) end.rest[--length] = '\0';
    return bt_view_mark(view, end.path, 0, BT_ENTRY_ABSENT, strstr(end.rest, "../") ? "" : end.rest);
  default: return BT_OK; /* the pins keep it broken */
  }
}

/* The length of the innermost folder that is, or holds, each of the two. 0 for the root. */
static size_t shared_folder(const char *left, const char *right) {
  size_t shared = 0;
  for (size_t at = 0;; at++) {
    bool both_end_a_name = (!left[at] || left[at] == '/') && (!right[at] || right[at] == '/');
    if (both_end_a_name) shared = at;
    if (!left[at] || left[at] != right[at]) return shared;
  }
}

bt_status bt_view_protect(bt_file_view *view, const char *path, unsigned rules, const char *holder) {
  size_t first = view->mark_count;
  BT_TRY(bt_view_deny(view, path, rules, NULL));
  for (bt_mark *mark = view->marks + first; mark < view->marks + view->mark_count; mark++)
    mark->holder = shared_folder(mark->path, holder);
  return BT_OK;
}

static bt_status link_step(void *view, const char *path, const char *target, bool is_last) {
  (void)is_last;
  return target ? bt_view_mark(view, path, 0, BT_MOUNT_LINK, target) : BT_OK;
}

bt_status bt_view_grant(bt_file_view *view, const char *path, unsigned rules, bt_resolved *out) {
  BT_TRY(bt_resolve(path, link_step, view, out));
  return out->outcome == BT_PATH_EXISTS ? bt_view_mark(view, out->path, rules, BT_ENTRY_NONE, NULL) : BT_OK;
}

bool bt_view_denies_reading(const bt_file_view *view, const char *path) {
  for (const bt_mark *mark = view->marks; mark < view->marks + view->mark_count; mark++)
    if ((mark->rules & (BT_DENY_READ | BT_SEAL)) && bt_path_beneath(mark->path, path)) return true;
  return false;
}

bt_status bt_view_add_devices(bt_file_view *view, bool whole) {
  static const bt_entry devices[] = {
      {BT_MOUNT_HIDE, "/dev", ""},
      {BT_MOUNT_DEVICE, "/dev/null", "/dev/null"},
      {BT_MOUNT_DEVICE, "/dev/zero", "/dev/zero"},
      {BT_MOUNT_DEVICE, "/dev/urandom", "/dev/urandom"},
      {BT_ENTRY_NONE, "", ""}, /* the jail has only those above */
      {BT_MOUNT_DEVICE, "/dev/random", "/dev/random"},
      {BT_MOUNT_DEVICE, "/dev/full", "/dev/full"},
      {BT_MOUNT_DEVICE, "/dev/tty", "/dev/tty"},
      {BT_MOUNT_TERMINALS, "/dev/pts", ""},
      {BT_MOUNT_LINK, "/dev/ptmx", "pts/ptmx"},
      {BT_MOUNT_LINK, "/dev/fd", "/proc/self/fd"},
      {BT_MOUNT_LINK, "/dev/stdin", "/proc/self/fd/0"},
      {BT_MOUNT_LINK, "/dev/stdout", "/proc/self/fd/1"},
      {BT_MOUNT_LINK, "/dev/stderr", "/proc/self/fd/2"},
      {BT_MOUNT_SCRATCH, "/dev/shm", ""},
      {BT_MOUNT_FOLDER, BT_SANDBOX_TMPDIR, ""},
  };
  for (size_t i = 0; i < BT_COUNT(devices) && (whole || devices[i].tag); i++)
    if (devices[i].tag) BT_TRY(bt_view_mark(view, devices[i].text, 0, devices[i].tag, devices[i].detail));
  return BT_OK;
}

/* What holds at a path, and beneath it until the next mark. */
typedef struct {
  const char *path;
  bool covered; /* inside one of the sandbox's own folders, so that nothing of the host's is there */
  bool hidden, sealed, allowed, denied, guarded, runtime;
} standing;

typedef enum { COVERED, HIDDEN, READABLE, WRITABLE, RUNTIME } access_level;

static bool is_out_of_sight(access_level level) { return level == COVERED || level == HIDDEN; }

static access_level access_of(const standing *at) {
  if (at->covered) return COVERED;
  if (at->hidden || at->sealed) return HIDDEN;
  if (at->runtime) return RUNTIME;
  return at->allowed && !at->denied && !at->guarded ? WRITABLE : READABLE;
}

/* The precedence. A narrower rule beats a wider one, except that nothing undoes denyWrite or a seal. */
static standing apply_rules(standing at, unsigned rules) {
  if (rules & (BT_ALLOW_READ | BT_ALLOW_WRITE | BT_START)) at.covered = false;
  if (rules & BT_NAMED_WRITE) at.hidden = false;
  if (rules & BT_DENY_READ) at.hidden = true;
  if (rules & BT_ALLOW_READ) at.hidden = false;
  if ((rules & BT_DENY_READ) && at.hidden) at.allowed = false;
  if (rules & BT_ALLOW_WRITE) at.allowed = true;
  if (rules & BT_DENY_WRITE) at.denied = true;
  if (rules & (BT_GUARD | BT_GUARD_FOR_GIT)) at.guarded = true;
  if (rules & (BT_NAMED_WRITE | BT_UNGUARD)) at.guarded = false;
  if (rules & BT_SEAL) at.sealed = true;
  if ((rules & BT_RUNTIME_WRITE) || ((rules & BT_RUNTIME_READ) && is_out_of_sight(access_of(&at))))
    return (standing){.runtime = rules & BT_RUNTIME_WRITE};
  return at;
}

static bt_entry_tag mount_between(access_level above, access_level here) {
  if (above == here) return BT_ENTRY_NONE;
  switch (here) {
  case HIDDEN: return BT_MOUNT_HIDE;
  case READABLE: return is_out_of_sight(above) ? BT_MOUNT_SHOW : BT_MOUNT_PROTECT;
  case WRITABLE: return BT_MOUNT_WRITABLE;
  case RUNTIME: return BT_MOUNT_RUNTIME;
  default: return BT_ENTRY_NONE;
  }
}

typedef struct {
  bt_file_view *view;
  bt_entry *guards; /* the entries that are not mounts */
  size_t guard_count, pin_count;
} settling;

/* Lending takes the mount away, so it must be for the protection alone, with no other rule beneath. */
static bool may_lend(const bt_file_view *view, const standing *here, unsigned rules, const bt_mark *end) {
  bool has_inner = end < view->marks + view->mark_count && bt_path_beneath(end[-1].path, end->path);
  return (rules & BT_GUARD_FOR_GIT) && !(rules & BT_GUARD) && !here->denied && !has_inner;
}

/* A path may be removed only if each of its marks allows that. */
static void settle_removal(settling *self, const bt_mark *first, const bt_mark *end) {
  size_t holder = first->holder;
  for (const bt_mark *mark = first; mark < end; mark++)
    if (mark->holder < holder) holder = mark->holder;
  if (holder)
    self->guards[self->guard_count++] = (bt_entry){BT_ENTRY_REMOVABLE, first->path, first->path + holder};
}

/* Settles one path, which has the marks from `first` up to `end`. */
static standing settle_path(settling *self, const standing *above, const bt_mark *first, const bt_mark *end) {
  access_level outer = access_of(above);
  unsigned rules = 0;
  bt_entry mount = {BT_ENTRY_NONE, first->path, ""};
  for (const bt_mark *mark = first; mark < end; mark++) {
    rules |= mark->rules;
    bool needs_stage = mark->tag == BT_MOUNT_LINK || mark->tag == BT_MOUNT_FOLDER;
    if (bt_entry_is_mount(mark->tag) && !mount.tag && (!needs_stage || is_out_of_sight(outer)))
      mount = (bt_entry){mark->tag, mark->path, mark->detail};
    if (mark->tag == BT_ENTRY_ABSENT && outer == WRITABLE)
      self->guards[self->guard_count++] = (bt_entry){BT_ENTRY_ABSENT, mark->path, mark->detail};
  }
  standing here = apply_rules(*above, rules);
  if (mount.tag == BT_MOUNT_PROC && (rules & BT_DENY_READ)) mount.tag = BT_MOUNT_HIDE;
  if (mount.tag == BT_MOUNT_PROC) here = (standing){.denied = true};
  if (mount.tag == BT_MOUNT_HIDE || mount.tag == BT_MOUNT_SCRATCH) {
    here.covered = true;
    here.allowed = false;
  }
  if (!mount.tag) mount.tag = mount_between(outer, access_of(&here));
  if (mount.tag == BT_MOUNT_PROTECT && may_lend(self->view, &here, rules, end)) mount.detail = BT_LENDABLE;
  if (!mount.tag && (rules & BT_START) && outer == HIDDEN) mount.tag = BT_MOUNT_FOLDER;

  if (mount.tag) {
    self->view->entries[self->view->mount_count++] = mount;
  } else if ((rules & (BT_PINNED | BT_PINNED_FOR_GIT)) && outer == WRITABLE) {
    self->guards[self->guard_count++] =
        (bt_entry){BT_ENTRY_PIN, first->path, rules & BT_PINNED ? "" : BT_LENDABLE};
    self->pin_count++;
  }
  if (outer == WRITABLE) settle_removal(self, first, end);
  here.path = first->path;
  return here;
}

static int compare_marks(const void *left, const void *right) {
  const bt_mark *a = left, *b = right;
  int order = bt_path_compare(a->path, b->path);
  return order ? order : (int)a->tag - (int)b->tag;
}

bt_status bt_view_settle(bt_file_view *view) {
  free(view->entries);
  view->count = view->mount_count = 0;
  size_t most_entries = 2 * view->mark_count + 1;
  view->entries = calloc(most_entries, sizeof *view->entries);
  BT_AUTO_FREE bt_entry *guards = calloc(most_entries, sizeof *guards);
  BT_AUTO_FREE standing *stack = calloc(view->mark_count + 1, sizeof *stack);
  if (!view->entries || !guards || !stack) return bt_out_of_memory();
  if (view->mark_count) qsort(view->marks, view->mark_count, sizeof *view->marks, compare_marks);

  settling self = {view, guards, 0, 0};
  size_t depth = 0;
  for (size_t first = 0, end = 0; first < view->mark_count; first = end) {
    const char *path = view->marks[first].path;
    while (end < view->mark_count && strcmp(view->marks[end].path, path) == 0) end++;
    while (depth > 0 && !bt_path_beneath(stack[depth].path, path)) depth--;
    stack[depth + 1] = settle_path(&self, &stack[depth], view->marks + first, view->marks + end);
    depth++;
  }
  if (view->mount_count + self.pin_count > BT_VIEW_MAX_MOUNTS)
    return bt_fail(BT_TOOL,
                   "the file rules cover %zu separate paths, and the limit is %d; deny a folder that holds "
                   "many of them, or allow writes to less",
                   view->mount_count + self.pin_count, BT_VIEW_MAX_MOUNTS);
  memcpy(view->entries + view->mount_count, guards, self.guard_count * sizeof *guards);
  view->count = view->mount_count + self.guard_count;
  return BT_OK;
}

void bt_view_write(const bt_file_view *view, bt_buffer *entries) {
  for (size_t i = 0; i < view->count; i++)
    bt_entry_add(entries, view->entries[i].tag, view->entries[i].text, view->entries[i].detail);
}

void bt_view_free(bt_file_view *view) {
  for (size_t i = 0; i < view->mark_count; i++) free(view->marks[i].path);
  free(view->marks);
  free(view->entries);
  *view = (bt_file_view){0};
}
