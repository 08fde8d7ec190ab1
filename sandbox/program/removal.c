#include "sandbox/program/removal.h"
#include "sandbox/program/loans.h"
#include "sandbox/program/sweep.h"
#include <stdio.h>
#include <sys/stat.h>

/* A holder is given as the length of its path, which starts that of what it holds. */
#define NEVER 0

static size_t outer_of(size_t holder, size_t other) { return other < holder ? other : holder; }

/* For the path of a mount or a pin. */
static size_t holder_in_request(const request *asked, const char *path) {
  const bt_entry *entry = request_entry_at(asked, BT_ENTRY_REMOVABLE, path);
  return entry ? strlen(path) - strlen(entry->detail) : NEVER;
}

/* By the names in `path`, which also covers what the user has made since the start. */
static size_t holder_by_names(const request *asked, const char *path, const bt_entry *root) {
  size_t holder = strlen(path);
  bt_protected_kind finding;
  for (size_t length = 0; (length = bt_protected_part(&asked->protection, path, length, &finding));) {
    char part[PATH_MAX];
    snprintf(part, sizeof part, "%.*s", (int)length, path);
    if (bt_path_beneath(root->text, part)) holder = outer_of(holder, bt_protected_holder(part, finding));
  }
  return holder;
}

/* The writable folder and the project stay, and so do their own repositories. */
static bool may_go(const request *asked, const bt_entry *root, const char *holder) {
  const char *in_root = bt_path_beneath(root->text, holder);
  const char *in_project = bt_path_beneath(asked->protection.project, holder);
  if (!in_root || !*in_root || bt_path_beneath(holder, asked->protection.project)) return false;
  return strcmp(in_root, ".git") != 0 && !(in_project && strcmp(in_project, ".git") == 0);
}

static size_t holder_of(const request *asked, const char *path, const bt_entry *root) {
  const bt_entry *mount = request_mount_of(asked, path);
  size_t holder = holder_by_names(asked, path, root);
  if (mount != root) holder = outer_of(holder, holder_in_request(asked, mount->text));
  if (request_pin_at(asked, path)) holder = outer_of(holder, holder_in_request(asked, path));
  return holder;
}

/* The outermost holder of what is in the folder. NEVER if the command has not asked to remove all of that. */
static size_t holder_of_contents(const place *at) {
  size_t holder = strlen(at->path);
  BT_AUTO_FD int folder = bt_open_exact(at->folder, at->name, O_RDONLY | O_DIRECTORY);
  BT_AUTO(bt_listing_free) bt_listing listing = {0};
  if (folder < 0 || !bt_listing_read(&listing, folder)) return NEVER;
  for (const struct dirent64 *entry = bt_listing_next(&listing, NULL); entry && holder != NEVER;
       entry = bt_listing_next(&listing, entry)) {
    char child[PATH_MAX];
    if (!bt_path_join(child, at->path, entry->d_name)) return NEVER;
    holder = outer_of(holder, record_postponed(folder, child));
  }
  return holder;
}

/* Then it is after this one path, and is better told at once that the path stays. */
static bool caller_names_it(const file_call *call) {
  char words[PATH_MAX] = "";
  return call->path.from == AT_FDCWD && read_about_caller(call, "cmdline", words, sizeof words) &&
         memmem(words, sizeof words, call->path.text, strlen(call->path.text));
}

int removal_reconsider(const file_call *call, const place *at, int refusal) {
  const request *asked = call->asked;
  const bt_entry *root = *at->path == '/' ? swept_mount_over(asked, at->path) : NULL;
  struct stat facts;
  if (!root || fstatat(at->folder, at->name, &facts, AT_SYMLINK_NOFOLLOW) != 0) return refusal;
  if (call->flags != (S_ISDIR(facts.st_mode) ? AT_REMOVEDIR : 0)) return refusal;
  size_t length = S_ISDIR(facts.st_mode) ? holder_of_contents(at) : strlen(at->path);
  if (length == NEVER) return refusal;
  length = outer_of(length, holder_of(asked, at->path, root));
  char holder[PATH_MAX];
  snprintf(holder, sizeof holder, "%.*s", (int)length, at->path);
  if (length == NEVER || !may_go(asked, root, holder)) return refusal;

  if (strcmp(holder, at->path) == 0) {
    if (!S_ISDIR(facts.st_mode) || ask_supervisor(call, BT_MESSAGE_REMOVE, holder, -1) != LOAN_GRANTED)
      return refusal;
    record_withdraw_refusals(holder);
    return 0;
  }
  if (caller_names_it(call)) return refusal;
  record_postpone(at->folder, at->path, length);
  /* If the holder stays after all, the user learns that this did too. */
  const bt_entry *mount = request_mount_of(asked, at->path);
  if (!S_ISDIR(facts.st_mode)) record_refusal(mount == root ? at->path : mount->text, BT_REFUSED_WRITE);
  return 0;
}

static bool is_rule_for_a_path(const bt_entry *entry) {
  return bt_entry_is_mount(entry->tag) || entry->tag == BT_ENTRY_PIN;
}

/* The sweep passes over a path that has a mount, so these must not outlast what they were for. */
static void forget_beneath(request *asked, const char *holder) {
  size_t kept = 0, mounts_kept = 0;
  for (size_t i = 0; i < asked->count; i++) {
    const bt_entry *entry = &asked->entries[i];
    bool is_guard = is_rule_for_a_path(entry) || entry->tag == BT_ENTRY_REMOVABLE;
    if (is_guard && bt_path_beneath(holder, entry->text)) continue;
    if (i < asked->mount_count) asked->roots[mounts_kept++] = asked->roots[i];
    asked->entries[kept++] = *entry;
  }
  asked->count = kept;
  asked->mount_count = mounts_kept;
}

/* Our way into an overlay is the command's own, and so leads into the read-only mounts. */
static void unmount_beneath(const request *asked, const char *holder) {
  for (size_t i = asked->mount_count; i-- > 0;)
    if (bt_path_beneath(holder, asked->entries[i].text)) unmount_inside(asked->entries[i].text);
}

/* bt_tree_remove moves folders, which an overlay refuses. */
static bool remove_in_place(int folder, const char *name, int depth) {
  if (unlinkat(folder, name, 0) == 0) return true;
  if (depth == BT_TREE_MAX_DEPTH || !bt_folder_unlock(folder, name)) return false;
  BT_AUTO_FD int inner = bt_open_exact(folder, name, O_RDONLY | O_DIRECTORY);
  BT_AUTO(bt_listing_free) bt_listing listing = {0};
  if (inner < 0 || !bt_listing_read(&listing, inner)) return false;
  BT_EACH_ENTRY(entry, &listing) {
    if (!remove_in_place(inner, entry->d_name, depth + 1)) return false;
  }
  return unlinkat(folder, name, AT_REMOVEDIR) == 0;
}

bool removal_carry_out(request *asked, const char *holder) {
  for (const bt_entry *entry = asked->entries; entry < asked->entries + asked->count; entry++) {
    if (!is_rule_for_a_path(entry) || !bt_path_beneath(holder, entry->text)) continue;
    if (holder_in_request(asked, entry->text) < strlen(holder)) return false;
  }
  if (overlay_over(asked, holder)) unmount_beneath(asked, holder);
  BT_AUTO_FD int folder = open_holder_of(asked, holder);
  if (folder < 0) return false;
  /* Even a failure may have taken some of the mounts away. */
  bool removed = remove_in_place(folder, bt_path_name(holder), 0);
  forget_beneath(asked, holder);
  if (removed) loans_release_beneath(holder);
  return removed;
}
