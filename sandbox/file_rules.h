/* Turns the settings' lists, the ignore files and the protected names into marks on a view. */
#ifndef BT_SANDBOX_FILE_RULES_H
#define BT_SANDBOX_FILE_RULES_H

#include "sandbox/glob.h"
#include "sandbox/protected.h"
#include "sandbox/view.h"

/* Start from {.sandbox = ...}, which must outlive it. */
struct bt_file_rules {
  const bt_sandbox *sandbox;
  bool folders_only; /* for an overlay, which cannot lie on a single file */
  bt_file_view view;
  json_t *patterns;         /* denyWrite's globs, each [its folder without links, the rest] */
  json_t *roots;            /* where allowWrite leads */
  json_t *granted;          /* those of them that were not skipped */
  json_t *opened;           /* where the paths lead that it names exactly */
  const char **opened_list; /* the same, for `protection` */
  bt_protection protection;
  json_t *repositories;        /* the paths of those that are writable */
  json_t *commits;             /* an object whose keys are what the repositories' branches and tags name */
  json_t *sockets;             /* where allowUnixSockets leads */
  bool denies_inside_writable; /* by a setting or by hiding, as opposed to by a protected name */
  json_t *notes;               /* sentences about entries that were skipped */
};

/* Marks all that the settings call for. The caller may then add marks of its own. */
BT_MUST_CHECK bt_status bt_file_rules_mark(bt_file_rules *rules, bool with_writes);
/* Searches what is writable for protected paths, and settles the view. */
BT_MUST_CHECK bt_status bt_file_rules_settle(bt_file_rules *rules);
void bt_file_rules_clear(bt_file_rules *rules);

/* ignore.c: hides what the ignore file at `path` lists. One that is missing fails if it is `required`. */
BT_MUST_CHECK bt_status bt_ignore_file_apply(bt_file_view *view, const char *path, bool required);

/* git.c: if `root` is a linked worktree, lets git write what a commit there needs. */
BT_MUST_CHECK bt_status bt_git_allow_worktree(bt_file_view *view, const char *root);
/* git.c: `own` is a worktree's folder in its repository. Keeps that whole if the worktree is not writable. */
BT_MUST_CHECK bt_status bt_git_keep_distant_worktree(bt_file_view *view, const char *own);
/* git.c: adds to `commits` what the references of `repository` name. */
BT_MUST_CHECK bt_status bt_git_list_commits(const char *repository, json_t *commits);
/* git.c: protects the hooks folder and the further files that the configuration at `path` names. */
BT_MUST_CHECK bt_status bt_git_protect_named(bt_file_view *view, const char *path);
#endif
