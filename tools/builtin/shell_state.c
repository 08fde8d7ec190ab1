#include "tools/builtin/shell_state.h"

#include "base/text.h"

/* Arguments: the inner script, the mark, then the inner script's own. The state goes through a file so that
 * no redirection of the command's can send it elsewhere. Half the mark names the file, and so the state
 * never holds the whole of it. */
static const char outer_script[] =
    "script=$1 mark=$2 file=${TMPDIR:-/tmp}/.state-${2#????????????????}; shift 2\n"
    "shell=sh; command -v bash >/dev/null && shell=bash\n"
    "\"$shell\" -c \"$script\" \"$shell\" \"$file\" \"$@\"; code=$?\n"
    "{ printf %s \"$mark\"; cat \"$file\"; rm -f \"$file\"; printf %s \"$mark\"; } >&2 2>/dev/null\n"
    "exit $code";

/* Arguments: the file, the command, its folder, the first folder, then a letter and an assignment for each
 * variable. A dump is records that end with NUL: the folder, each exported variable, "=" before each of the
 * shell's own, and an empty one. It is on one line so that errors give the command's own line numbers. */
static const char inner_script[] =
    "bactrian_file=$1 bactrian_command=$2; "
    "bactrian_list() { for bactrian_name in $(compgen \"$1\"); do "
    "case $bactrian_name in _ | bactrian_* | BASH_* | *[!A-Za-z0-9_]*) continue;; esac; "
    "eval \"printf '%s%s=%s\\\\0' '$2' $bactrian_name \\\"\\$$bactrian_name\\\"\"; done; }; "
    "bactrian_dump() { printf '%s\\0' \"$PWD\"; "
    "if command -v compgen >/dev/null; then bactrian_list -e ''; bactrian_list -v =; "
    "else /usr/bin/env -0 || return 0; fi; printf '\\0'; } >>\"$bactrian_file\" 2>/dev/null; "
    "cd \"$4\" || exit 125; bactrian_dump; bactrian_folder=$3; shift 4; "
    "for bactrian_each do case $bactrian_each in "
    "x*) export \"${bactrian_each#?}\";; u*) unset \"${bactrian_each#?}\";; "
    "l*) bactrian_each=${bactrian_each#?}; eval \"${bactrian_each%%=*}=\\${bactrian_each#*=}\";; esac; done; "
    "trap '{ set +euxf; unset IFS; bactrian_dump; } 2>/dev/null' EXIT; "
    "cd \"$bactrian_folder\" 2>/dev/null || "
    "{ echo \"$bactrian_folder is gone, so the command did not run; the next starts in $PWD\" >&2; exit 125; "
    "}; "
    "set --; eval \"$bactrian_command\"";

static bt_status add_assignments(json_t *argv, const json_t *variables, char letter) {
  for (bt_walk field = {.object = variables}; bt_walk_next(&field);)
    BT_TRY(bt_json_append(
        argv, json_is_string(field.value)
                  ? bt_json_format("%c%s=%s", letter, field.key.bytes, json_string_value(field.value))
                  : bt_json_format("u%s", field.key.bytes)));
  return BT_OK;
}

bt_status bt_shell_argv(const char *command, const char *home, const json_t *state, const char *mark,
                        json_t **out) {
  const char *folder = bt_json_get_text(state, "folder");
  json_auto_t *argv = json_pack("[sss sss sss]", "/bin/sh", "-c", outer_script, "sh", inner_script, mark,
                                command, folder ? folder : home, home);
  if (!argv) return bt_fail(BT_TOOL, "the shell's folder has a name that is not UTF-8");
  BT_TRY(add_assignments(argv, json_object_get(state, "exported"), 'x'));
  BT_TRY(add_assignments(argv, json_object_get(state, "local"), 'l'));
  return bt_json_made(bt_steal(&argv), out);
}

/* Whether it is a name that a shell can assign, and not one that the shell or the script keeps itself. */
static bool is_carried(const char *name) {
  static const char *const own[] = {"_", "PWD", "OLDPWD", "SHLVL", "PIPESTATUS", "FUNCNAME"};
  static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
  if (bt_is_among(bt_span_of(name), own, BT_COUNT(own))) return false;
  return *name > '9' && !name[strspn(name, letters)] && strncmp(name, "bactrian_", 9) != 0 &&
         strncmp(name, "BASH_", 5) != 0;
}

static bool next_record(bt_span *rest, bt_span *record) {
  const char *end = memchr(rest->bytes, 0, rest->length);
  if (!end) return false;
  *record = (bt_span){rest->bytes, (size_t)(end - rest->bytes)};
  *rest = (bt_span){end + 1, rest->length - record->length - 1};
  return true;
}

static bt_status add_variable(json_t *dump, bt_span record) {
  bool local = record.bytes[0] == '=';
  const char *start = local ? record.bytes + 1 : record.bytes, *equals = strchr(start, '=');
  if (!equals) return BT_OK;
  BT_AUTO_FREE char *name = strndup(start, (size_t)(equals - start));
  if (!name) return bt_out_of_memory();
  if (!is_carried(name)) return BT_OK;
  return bt_json_set(json_object_get(dump, local ? "local" : "exported"), name,
                     bt_json_string(bt_span_of(equals + 1)));
}

/* *out stays NULL for a dump that is not whole. */
static bt_status read_dump(bt_span *rest, json_t **out) {
  bt_span record;
  if (!next_record(rest, &record)) return BT_OK;
  json_auto_t *dump = json_pack("{so s{} s{}}", "folder", bt_json_string(record), "exported", "local");
  if (!dump) return bt_out_of_memory();
  while (next_record(rest, &record)) {
    if (record.length == 0) return bt_json_made(bt_steal(&dump), out);
    BT_TRY(add_variable(dump, record));
  }
  return BT_OK;
}

typedef struct {
  json_t *state;
  size_t bytes;
  bt_buffer *notes;
} keeper;

static bt_status keep(keeper *keeper, const char *part, const char *name, json_t *value) {
  size_t size = strlen(name) + json_string_length(value) + 16;
  if (size > BT_SHELL_MAX_ARGUMENT || keeper->bytes + size > BT_SHELL_MAX_STATE) {
    bt_buffer_format(keeper->notes, "bactrian: the variable %.100s is too large to keep\n", name);
    return BT_OK;
  }
  keeper->bytes += size;
  if (!json_object_get(keeper->state, part)) BT_TRY(bt_json_set(keeper->state, part, json_object()));
  return bt_json_set(json_object_get(keeper->state, part), name, json_incref(value));
}

static bt_status keep_changes(keeper *keeper, const json_t *before, const json_t *after) {
  json_t *exported = json_object_get(after, "exported"), *inherited = json_object_get(before, "exported");
  for (bt_walk field = {.object = exported}; bt_walk_next(&field);)
    if (!json_equal(field.value, json_object_get(inherited, field.key.bytes)))
      BT_TRY(keep(keeper, "exported", field.key.bytes, field.value));
  for (bt_walk field = {.object = inherited}; bt_walk_next(&field);)
    if (!json_object_get(exported, field.key.bytes))
      BT_TRY(keep(keeper, "exported", field.key.bytes, json_null()));
  for (bt_walk field = {.object = json_object_get(after, "local")}; bt_walk_next(&field);)
    if (!json_object_get(exported, field.key.bytes) &&
        !json_object_get(json_object_get(before, "local"), field.key.bytes))
      BT_TRY(keep(keeper, "local", field.key.bytes, field.value));
  return BT_OK;
}

bt_status bt_shell_read_state(bt_span errors, const char *home, const char *mark, bt_buffer *own,
                              json_t **state) {
  size_t length = strlen(mark);
  const char *end = errors.bytes + errors.length, *open = memmem(errors.bytes, errors.length, mark, length);
  const char *close = open ? memmem(open + length, (size_t)(end - open) - length, mark, length) : NULL;
  bt_buffer_add(own, errors.bytes, (size_t)((open ? open : end) - errors.bytes));
  if (!close) return BT_OK;
  bt_buffer_add(own, close + length, (size_t)(end - close) - length);

  bt_span dumps = {open + length, (size_t)(close - open) - length};
  json_auto_t *before = NULL, *after = NULL, *kept = json_object();
  BT_TRY(read_dump(&dumps, &before));
  BT_TRY(read_dump(&dumps, &after));
  if (!before || !after) return BT_OK;
  bt_span folder = bt_json_span_at(after, "folder");
  if (folder.bytes[0] == '/' && folder.length < BT_SHELL_MAX_ARGUMENT && !bt_span_is(folder, home))
    BT_TRY(bt_json_set(kept, "folder", bt_json_string(folder)));
  BT_TRY(keep_changes(&(keeper){kept, 0, own}, before, after));
  return bt_json_made(bt_steal(&kept), state);
}
