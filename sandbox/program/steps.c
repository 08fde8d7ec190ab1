/* An unfinished rebase or cherry-pick keeps its remaining steps in the repository, and the user's git carries
 * them out at `--continue`. A step can run a command, and a merge strategy is the name of a program. As in
 * harmless.c, a line that is not recognised exactly counts as harmful. */
#include "sandbox/program/steps.h"
#include "sandbox/git_config.h"
#include <strings.h>

static bool is_one_of(const char *const *words, size_t count, bt_span word) {
  for (size_t i = 0; i < count; i++)
    if (bt_span_is(word, words[i])) return true;
  return false;
}

static bt_span first_word(const char *line) {
  line += strspn(line, " \t");
  return (bt_span){line, strcspn(line, " \t")};
}

static bool is_harmless_step(const char *line) {
  static const char *const commands[] = {"pick",  "p", "reword",     "r", "edit",  "e", "squash", "s",
                                         "fixup", "f", "drop",       "d", "label", "l", "reset",  "t",
                                         "merge", "m", "update-ref", "u", "break", "b", "revert", "noop"};
  bt_span word = first_word(line);
  return word.length == 0 || word.bytes[0] == '#' || is_one_of(commands, BT_COUNT(commands), word);
}

static bool is_built_in_strategy(const char *name) {
  static const char *const strategies[] = {"ort", "recursive", "resolve", "octopus", "ours", "subtree"};
  return is_one_of(strategies, BT_COUNT(strategies), bt_span_of(name));
}

/* The file is in the format of git's configuration, where a key has no other spelling but for its case. */
static bool is_harmless_option(const char *line) {
  if (!strcasestr(line, "strategy")) return true;
  char value[PATH_MAX];
  bt_span key = first_word(line);
  const char *rest = key.bytes + key.length;
  if (strncmp(rest, " =", 2) != 0 || !bt_git_value_read(rest + 2, value)) return false;
  return bt_span_is(key, "strategy-option") || (bt_span_is(key, "strategy") && is_built_in_strategy(value));
}

const steps_file steps_files[STEPS_FILES] = {
    {"rebase-merge", "git-rebase-todo", is_harmless_step},
    {"rebase-merge", "strategy", is_built_in_strategy},
    {"sequencer", "opts", is_harmless_option},
};

bool steps_are_kept_at(const char *path) {
  char folder[PATH_MAX];
  const char *name = bt_path_name(path);
  bt_path_folder(folder, path);
  for (const steps_file *file = steps_files; file < steps_files + STEPS_FILES; file++) {
    if (strcasecmp(name, file->folder) == 0) return true;
    if (strcasecmp(name, file->name) == 0 && strcasecmp(bt_path_name(folder), file->folder) == 0) return true;
  }
  return false;
}

bool steps_are_harmless(const steps_file *file, int folder, bt_buffer *harmless_part) {
  enum { MAX_BYTES = 16 << 20 }; /* some 200,000 steps */
  BT_AUTO_FREE char *text = allocate(MAX_BYTES, 1);
  if (!read_unshared(folder, file->name, text, MAX_BYTES)) return false;
  bool whole = true;
  char *rest = NULL;
  for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    if (file->is_harmless(line))
      bt_buffer_format(harmless_part, "%s\n", line);
    else
      whole = false;
  }
  return whole;
}
