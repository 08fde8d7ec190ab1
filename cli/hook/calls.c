/* Gives a call of Claude Code's the name by which the policy judges it. */
#include "base/text.h"
#include "cli/hook/hook.h"
#include <limits.h>
#include <sys/stat.h>

static const struct file_tool {
  const char *name, *key; /* that holds its path */
  bool writes;
} file_tools[] = {
    {"Read", "file_path", false}, {"Grep", "path", false},
    {"Glob", "path", false},      {"LSP", "filePath", false},
    {"Edit", "file_path", true},  {"MultiEdit", "file_path", true},
    {"Write", "file_path", true}, {"NotebookEdit", "notebook_path", true},
};

/* Allowing one of these would answer for the person. */
static const char *const dialogues[] = {"AskUserQuestion", "EnterPlanMode", "ExitPlanMode"};

void hook_call_clear(hook_call *call) {
  free(call->tool);
  json_decref(call->input);
}

/* The path without links. Its last parts need not exist. False if it has "..", which Claude Code and the
 * kernel read differently, or a link that leads nowhere. */
static bool resolve(const char *path, char out[PATH_MAX]) {
  char known[PATH_MAX];
  struct stat facts;
  size_t length = strlen(path);
  if (length >= PATH_MAX || bt_wildcard_match("*/../*", path) || bt_wildcard_match("*/..", path))
    return false;
  memcpy(known, path, length + 1);
  while (!realpath(*known ? known : "/", out)) {
    char *slash = strrchr(known, '/');
    if (errno != ENOENT || !slash || lstat(known, &facts) == 0) return false;
    *slash = '\0';
  }
  const char *rest = path + strlen(known);
  if (strlen(out) + strlen(rest) >= PATH_MAX || strstr(rest, "//") || strstr(rest, "/./")) return false;
  memcpy(out + strlen(out), rest, strlen(rest) + 1);
  return true;
}

/* Claude Code keeps plans, and this session's long results and scratch files, outside the project. */
static bool is_claudes_own(const json_t *event, const char *path, bool writes) {
  const char *session = bt_json_get_text(event, "session_id"), *home = getenv("HOME");
  BT_AUTO_FREE char *plans = NULL, *results = NULL, *scratch = NULL;
  if (!home || strchr(session, '*') || !bt_succeeded(bt_format(&plans, "%s/.claude/plans/*.md", home)) ||
      !bt_succeeded(bt_format(&results, "%s/.claude/projects/*/%s/tool-results/*", home, session)) ||
      !bt_succeeded(
          bt_format(&scratch, "/tmp/claude-%u/*/%s/%s/*", getuid(), session, writes ? "scratchpad" : "*")))
    return false;
  return bt_wildcard_match(plans, path) || bt_wildcard_match(scratch, path) ||
         (!writes && bt_wildcard_match(results, path));
}

/* A file tool reaches what a shell command in the sandbox would, and within the project. */
static bt_status is_inside(const hook_places *places, const json_t *event, const struct file_tool *tool,
                           const char *given, bool *out) {
  const char *folder = bt_json_get_text(event, "cwd");
  BT_AUTO_FREE char *path = NULL;
  BT_AUTO(hook_close_sandbox) bt_sandbox *sandbox = NULL;
  char real[PATH_MAX];
  bt_file_rules *rules;
  *out = false;
  if (!given || given[0] == '~' || given[0] == ' ' || bt_wildcard_match("* ", given))
    return BT_OK; /* it would change these */
  BT_TRY(bt_path_resolve(folder ? folder : places->project, given, &path));
  if (!resolve(path, real)) return BT_OK;
  *out = is_claudes_own(event, real, tool->writes);
  if (*out || (!tool->writes && !bt_path_beneath(places->project, real))) return BT_OK;
  BT_TRY(hook_open_sandbox(places, false, &sandbox));
  BT_TRY(bt_file_rules_new(sandbox, tool->writes, &rules));
  *out = tool->writes ? bt_file_rules_may_write(rules, real) : bt_file_rules_may_read(rules, real);
  bt_file_rules_free(rules);
  return BT_OK;
}

/* Glob's pattern can lead out of the folder that it is given. */
static bt_status pattern_is_inside(const hook_places *places, const json_t *event,
                                   const struct file_tool *tool, bool *out) {
  static const char *const leaving[] = {"..*", "*/..*", "~*", "*{/*", "*,/*", "*{..*", "*,..*"};
  const char *pattern = bt_json_get_text(json_object_get(event, "tool_input"), "pattern");
  BT_AUTO_FREE char *folder = NULL;
  *out = pattern != NULL;
  for (size_t i = 0; *out && i < BT_COUNT(leaving); i++) *out = !bt_wildcard_match(leaving[i], pattern);
  if (!*out || pattern[0] != '/') return BT_OK;
  size_t length = strcspn(pattern, "*?[{");
  while (pattern[length - 1] != '/') length--;
  BT_TRY(bt_format(&folder, "%.*s", (int)length, pattern));
  return is_inside(places, event, tool, folder, out);
}

static bt_status files_are_inside(const hook_places *places, const json_t *event,
                                  const struct file_tool *tool, bool *out) {
  const json_t *input = json_object_get(event, "tool_input");
  const char *path = json_object_get(input, tool->key) ? bt_json_get_text(input, tool->key) : ".";
  BT_TRY(is_inside(places, event, tool, path, out));
  return *out && strcmp(tool->name, "Glob") == 0 ? pattern_is_inside(places, event, tool, out) : BT_OK;
}

/* No hook and no sandbox of ours is there. */
static bool runs_elsewhere(const char *name, const json_t *input) {
  return (strcmp(name, "Agent") == 0 || strcmp(name, "Task") == 0) &&
         bt_span_is(bt_json_span_at(input, "isolation"), "remote");
}

static bt_status read_shell_call(const hook_places *places, const json_t *input, hook_call *out) {
  const char *script = bt_json_get_text(input, "command");
  bool online = bt_json_get_flag(input, "dangerouslyDisableSandbox");
  json_t *line;
  if (!script) return bt_fail(BT_USAGE, "the call of Bash has no command, or one with a zero byte");
  BT_TRY(bt_json_made(json_copy((json_t *)input), &out->input));
  BT_TRY(hook_confine(places, script, online, &line));
  BT_TRY(bt_json_set(out->input, "command", line));
  json_object_del(out->input, "dangerouslyDisableSandbox");
  return bt_format(&out->tool, "%s", online ? "Bash_online" : "Bash");
}

bt_status hook_call_read(const hook_places *places, const json_t *event, hook_call *out) {
  const char *name = bt_json_get_text(event, "tool_name");
  bool inside = true;
  if (!name) return bt_fail(BT_USAGE, "the event has no tool_name");
  out->left_to_user = bt_is_among(bt_span_of(name), dialogues, BT_COUNT(dialogues)) ||
                      bt_span_is(bt_json_span_at(event, "permission_mode"), "plan");
  if (strcmp(name, "Bash") == 0) return read_shell_call(places, json_object_get(event, "tool_input"), out);
  if (runs_elsewhere(name, json_object_get(event, "tool_input")))
    return bt_format(&out->tool, "%s_remote", name);
  for (size_t i = 0; i < BT_COUNT(file_tools); i++)
    if (strcmp(name, file_tools[i].name) == 0)
      BT_TRY(files_are_inside(places, event, &file_tools[i], &inside));
  out->left_to_user |= !inside;
  return bt_format(&out->tool, "%s%s", name, inside ? "" : "_outside");
}
