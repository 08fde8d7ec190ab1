/* The files in which a repository keeps the steps of an unfinished rebase or cherry-pick. Git must be free to
 * write them, so they are not read-only. The sweep takes out the lines that would run a program. */
#ifndef BT_SANDBOX_PROGRAM_STEPS_H
#define BT_SANDBOX_PROGRAM_STEPS_H

#include "sandbox/program/launcher.h"

typedef struct {
  const char *folder, *name; /* in the repository */
  bool (*is_harmless)(const char *line);
} steps_file;

enum { STEPS_FILES = 3 };
extern const steps_file steps_files[STEPS_FILES];

/* Whether `path` is named as one of those files, or as its folder. */
bool steps_are_kept_at(const char *path);
/* `folder` is the file's own. Writes the lines that are harmless, and says whether all were. */
bool steps_are_harmless(const steps_file *file, int folder, bt_buffer *harmless_part);
#endif
