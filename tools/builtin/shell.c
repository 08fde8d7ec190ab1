/* `shell`: a command in the sandbox. No command is judged by its text. What differs is where it runs:
 *
 *   trusted      in the run's kept sandbox, which can write the shell's folder and reach no network
 *   untrusted    on an overlay; applying its diff is a further call, which a person approves
 *   wider        with a network or other writes, in a sandbox of its own, once a person approves the command
 *
 * A folder or variables that an untrusted command left (a PATH, say) make the later commands untrusted too.
 * A wider command starts from only what trusted commands spelt out (shell_plain.h).
 */
#include "base/media.h"
#include "base/text.h"
#include "sandbox/isolation/pool.h"
#include "sandbox/isolation/strength.h"
#include "tools/builtin/builtin.h"
#include "tools/builtin/family.h"
#include "tools/builtin/file_labels.h"
#include "tools/builtin/roots.h"
#include "tools/builtin/shell_layers.h"
#include "tools/builtin/shell_plain.h"
#include "tools/builtin/shell_state.h"
#include "tools/content/content.h"
#include "tools/grants.h"

#define DEFAULT_SECONDS 120
#define MAX_SECONDS 86400

typedef struct {
  bt_tool_site site;
  char *folder;
  json_t *settings;
  bt_sandbox *sandbox;
  bt_pool *pool;
  bool wide, networked;                  /* as configured, for every command */
  bt_contract with_writes, with_network; /* they borrow from the tool's own */
} shell;

/* One command on its way. */
typedef struct {
  const shell *shell;
  const bt_tool_input *call;
  json_t *argv;
  json_t *seen; /* {"code", "ending"} */
  bt_buffer output, errors;
  json_t *notes; /* what the sandbox blocked or set aside, or NULL */
  const char *isolation;
  bool released; /* to a sandbox in which it can change something */
} command;

static bt_status release(void *context) {
  command *command = context;
  const bt_services *services = &command->call->services;
  BT_TRY(services->confirm(services->run));
  command->released = true;
  return BT_OK;
}

static void free_command(command *command) {
  json_decref(command->argv);
  json_decref(command->seen);
  json_decref(command->notes);
  bt_buffer_free(&command->output);
  bt_buffer_free(&command->errors);
}

static bool wants(const json_t *args, const char *name) {
  return json_array_size(json_object_get(args, name)) > 0;
}

static const bt_contract *contract_for(const bt_tool *tool, const json_t *args) {
  const shell *shell = tool->state;
  if (shell->networked || wants(args, "network")) return &shell->with_network;
  return shell->wide || wants(args, "write") ? &shell->with_writes : &tool->contract;
}

/* What a path or glob in allowWrite covers: its longest leading part that exists, without links. */
static bt_status tree_of(const char *pattern, char **out) {
  BT_AUTO_FREE char *path = strdup(pattern);
  if (!path) return bt_out_of_memory();
  while (!(*out = realpath(*path ? path : "/", NULL))) {
    if (!strrchr(path, '/')) return bt_fail_errno(BT_TOOL, "%s", pattern);
    *strrchr(path, '/') = 0;
  }
  return BT_OK;
}

static bt_status label_writes(const bt_tool_input *call, const bt_sandbox *sandbox) {
  BT_TRY(bt_labels_read_tree(call, NULL));
  for (bt_walk pattern = {.list = bt_sandbox_writable(sandbox)}; bt_walk_next(&pattern);) {
    BT_AUTO_FREE char *tree = NULL;
    BT_TRY(tree_of(json_string_value(pattern.value), &tree));
    BT_TRY(bt_labels_write_tree(call, tree));
  }
  return BT_OK;
}

static bt_status run_kept(command *command) {
  const shell *shell = command->shell;
  const bt_tool_input *call = command->call;
  bt_claim claim = {.owner = call->run,
                    .settings = shell->settings,
                    .context = &shell->site.sandbox,
                    .at_least = call->isolation,
                    .last_check = {release, command}};
  json_auto_t *action = json_pack("{ss ss sO sO*}", "action", "run", "encoding", "base64", "argv",
                                  command->argv, "input", json_object_get(call->args, "input"));
  if (!action) return bt_out_of_memory();
  BT_TRY(label_writes(call, shell->sandbox));
  BT_TRY(bt_pool_act(shell->pool, &claim, action, call->deadline, &command->seen));
  command->notes = bt_json_share(json_object_get(command->seen, "notes"));
  command->isolation = bt_isolation_name(bt_json_get_text(command->seen, "isolation"));
  BT_TRY(bt_base64_decode(bt_json_span_at(command->seen, "stdout"), &command->output));
  BT_TRY(bt_base64_decode(bt_json_span_at(command->seen, "stderr"), &command->errors));
  for (bt_walk note = {.of = command->notes}; bt_walk_next(&note);)
    bt_buffer_format(&command->errors, "bactrian: %s\n", json_string_value(note.value));
  return bt_buffer_check(&command->errors);
}

/* In a sandbox that ends with the command. */
static bt_status run_once(command *command, const json_t *settings, const bt_overlay *overlay) {
  static const char *const endings[] = {[BT_END_EXITED] = "exited",
                                        [BT_END_SIGNALLED] = "signalled",
                                        [BT_END_TIME] = "time",
                                        [BT_END_OUTPUT] = "output",
                                        [BT_END_MEMORY] = "memory"};
  const bt_tool_input *call = command->call;
  json_auto_t *raised = NULL;
  BT_AUTO_FREE const char **argv = NULL;
  BT_AUTO(bt_sandbox_free_at) bt_sandbox *sandbox = NULL;
  BT_AUTO(bt_capture_free) bt_capture capture = {0};
  BT_TRY(bt_isolation_raise(settings, call->isolation, &raised));
  BT_TRY(bt_as_kind(bt_sandbox_new(raised, &command->shell->site.sandbox, &sandbox), BT_TOOL));
  BT_TRY(bt_text_list(command->argv, &argv));
  if (!overlay) BT_TRY(label_writes(call, sandbox));
  command->isolation = bt_isolation_name(bt_sandbox_isolation(sandbox));
  bt_command launch = {.argv = argv, .overlay = overlay};
  if (!overlay) launch.last_check = (bt_last_check){release, command};
  bt_status status =
      bt_sandbox_run(sandbox, &launch, bt_json_span_at(call->args, "input"), 0, call->deadline, &capture);
  command->notes = bt_steal(&capture.notes);
  BT_TRY(status);
  command->output = capture.output;
  command->errors = capture.errors;
  capture.output = capture.errors = (bt_buffer){0};
  return bt_json_made(json_pack("{si ss}", "code", capture.exit.code, "ending", endings[capture.exit.ending]),
                      &command->seen);
}

static bt_status run_wider(command *command) {
  const json_t *args = command->call->args;
  json_auto_t *settings = NULL;
  json_auto_t *grants =
      json_pack("{s{sO*} s{sO*}}", "network", "allowedDomains", json_object_get(args, "network"),
                "filesystem", "allowWrite", json_object_get(args, "write"));
  if (!grants) return bt_out_of_memory();
  BT_TRY(bt_grants_unite(command->shell->settings, grants, &settings));
  return run_once(command, settings, NULL);
}

static bt_status run_on_overlay(const bt_tool *tool, command *command, json_t **follow_up) {
  const shell *shell = command->shell;
  char layer[BT_LAYER_NAME_SIZE];
  bt_overlay *overlay = NULL;
  json_auto_t *diff = NULL;
  BT_TRY(bt_as_kind(bt_layer_new(&shell->site, command->call->run, layer, &overlay), BT_TOOL));
  bt_status status = run_once(command, shell->settings, overlay);
  if (!bt_failed(status)) status = bt_as_kind(bt_overlay_diff(overlay, &diff), BT_TOOL);
  bool changed = json_array_size(json_object_get(diff, "changes")) > 0;
  if (!changed) bt_status_free(bt_overlay_drop(overlay));
  bt_overlay_free(overlay);
  if (bt_failed(status) || !changed) return status;
  /* The layer is named with the digest of its changes, so an approval covers those and no others. */
  return bt_json_made(json_pack("{so s{sO so}}", "tool", bt_json_format("%s.apply", tool->contract.name),
                                "args", "diff", json_object_get(diff, "diff"), "layer",
                                bt_json_format("%s:%s", layer, bt_json_get_text(diff, "digest"))),
                      follow_up);
}

static bool was_stopped(const json_t *seen) {
  bt_span ending = bt_json_span_at(seen, "ending");
  return bt_span_is(ending, "time") || bt_span_is(ending, "output") || bt_span_is(ending, "memory");
}

/* The command has had its effect, so what is not text gives a warning in place of an error. */
static bt_status decode(const bt_buffer *bytes, const char *name, json_t **warnings, json_t **out) {
  bt_content_source source = {.name = name, .warnings = warnings};
  BT_AUTO(bt_decoded_free) bt_decoded decoded = {0};
  BT_TRY(bt_buffer_check(bytes));
  if (bt_succeeded(bt_content_decode(bt_buffer_span(bytes), &source, &decoded)))
    return bt_json_made(bt_json_string(decoded.text), out);
  BT_TRY(bt_json_made(bt_json_string(bt_buffer_span(bytes)), out));
  if (bt_span_compare(bt_json_span(*out), bt_buffer_span(bytes)) == 0) return BT_OK;
  return bt_content_warn(&source,
                         "could not be read as text, and has U+FFFD for each byte that is not UTF-8");
}

/* Gives the result, and in *state what the command left, if anything. */
static bt_status conclude(const command *command, const char *mark, bt_span left_out, json_t **state,
                          bt_tool_outcome *out) {
  BT_AUTO_BUFFER bt_buffer errors = {0};
  json_auto_t *output_text = NULL, *error_text = NULL;
  const json_t *seen = command->seen;
  BT_TRY(bt_shell_read_state(bt_buffer_span(&command->errors), command->shell->folder, mark, &errors, state));
  if (was_stopped(seen))
    bt_buffer_format(&errors, "bactrian: the command was stopped at its limit on %s\n",
                     bt_json_get_text(seen, "ending"));
  bt_buffer_add(&errors, left_out.bytes, left_out.length);
  BT_TRY(decode(&command->output, "the command's output", &out->warnings, &output_text));
  BT_TRY(decode(&errors, "the command's standard error", &out->warnings, &error_text));
  return bt_json_made(json_pack("{sI sO sO}", "code", json_integer_value(json_object_get(seen, "code")),
                                "stdout", output_text, "stderr", error_text),
                      &out->value);
}

/* What carries over from one command to the next. Each is a state, borrowed from the memo, or NULL. */
typedef struct {
  const json_t *state;
  const json_t *sound; /* once an untrusted command has changed the state: the state before that */
  const json_t *plain; /* the part that trusted commands spelt out */
} history;

static bt_status remember(const shell *shell, const bt_tool_input *call, history past, bool wider,
                          json_t *left, json_t **memo) {
  json_auto_t *first = json_object(), *merged = NULL, *plain = NULL;
  if (!left) return BT_OK;
  if (!first) return bt_out_of_memory();
  if (wider && past.sound) past.state = bt_steal(&past.sound);
  if (!past.state) past.state = first;
  if (wider) BT_TRY(bt_shell_carry_changes(past.state, past.plain, left, &merged));
  json_t *after = wider ? merged : left;
  if (call->trust != BT_UNTRUSTED && !past.sound)
    BT_TRY(bt_shell_plain_part(bt_json_get_text(call->args, "command"), shell->folder, past.plain, left,
                               &plain));
  else if (!past.sound && !json_equal(past.state, after))
    past.sound = past.state;
  json_t *made =
      json_pack("{sO sO* sO*}", "state", after, "sound", past.sound, "plain", plain ? plain : past.plain);
  json_decref(bt_steal(memo));
  return bt_json_made(made, memo);
}

static bt_status run_where_due(const bt_tool *tool, command *command, bool wider, bool untrusted,
                               bt_tool_outcome *out) {
  const shell *shell = command->shell;
  bool writes = bt_sandbox_can_write(shell->sandbox);
  bt_status status;
  if (wider)
    status = run_wider(command);
  else if (!untrusted)
    status = run_kept(command);
  else if (writes)
    status = run_on_overlay(tool, command, &out->follow_up);
  else
    status = run_once(command, shell->settings, NULL);
  out->isolation = command->isolation;
  if (json_array_size(command->notes)) out->warnings = bt_json_share(command->notes);
  BT_TRY(status);
  BT_TRY(bt_labels_read_tree(command->call, NULL));
  /* What it did in the shell's folder, the plan can look at. What it did beyond, nobody can tell. */
  if (wider && was_stopped(command->seen))
    return bt_fail(BT_TOOL, "the command was stopped at its limit on %s, and may have had its effect",
                   bt_json_get_text(command->seen, "ending"));
  return BT_OK;
}

static bt_status run_command(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out) {
  const shell *shell = tool->state;
  BT_AUTO(free_command) command command = {.shell = shell, .call = call};
  BT_AUTO_BUFFER bt_buffer left_out = {0};
  json_auto_t *state = NULL;
  const char *text;
  char mark[33];
  out->memo = bt_json_share(call->memo);
  BT_TRY(bt_family_text(call, "command", "", &text));
  if (strlen(text) > BT_SHELL_MAX_ARGUMENT)
    return bt_fail(BT_TOOL, "a command is at most %d bytes: pass data as `input`", BT_SHELL_MAX_ARGUMENT);

  bool wider = contract_for(tool, call->args) != &tool->contract;
  history past = {json_object_get(call->memo, "state"), json_object_get(call->memo, "sound"),
                  json_object_get(call->memo, "plain")};
  if (wider) bt_shell_note_left_out(past.state, past.plain, &left_out);
  BT_TRY(bt_random_hex(mark, sizeof mark));
  BT_TRY(bt_shell_argv(text, shell->folder, wider ? past.plain : past.state, mark, &command.argv));
  bt_status status = run_where_due(tool, &command, wider, call->trust == BT_UNTRUSTED || past.sound, out);
  if (!bt_failed(status)) status = conclude(&command, mark, bt_buffer_span(&left_out), &state, out);
  if (!bt_failed(status)) status = remember(shell, call, past, wider, state, &out->memo);
  out->in_doubt = bt_failed(status) && command.released && (wider || bt_sandbox_can_write(shell->sandbox));
  return status;
}

static bt_status apply(const bt_tool *tool, const bt_tool_input *call, bt_tool_outcome *out) {
  const shell *shell = tool->state;
  const char *named = bt_json_text_at(call->args, "layer"), *colon = strchrnul(named, ':');
  BT_AUTO_FREE char *layer = NULL;
  out->value = json_null();
  BT_TRY(bt_format(&layer, "%.*s", (int)(colon - named), named));
  BT_TRY(label_writes(call, shell->sandbox));
  BT_TRY(call->services.confirm(call->services.run));
  return bt_layer_apply(&shell->site, call->run, layer, *colon ? colon + 1 : "");
}

static void end_run(const bt_tool *tool, const char *run) {
  const shell *shell = tool->state;
  bt_pool_release(shell->pool, run);
  bt_layers_drop(&shell->site, run);
}

static void free_shell(void *state) {
  shell *shell = state;
  bt_pool_free(shell->pool);
  bt_sandbox_free(shell->sandbox);
  json_decref(shell->settings);
  free(shell->folder);
  free(shell);
}

static const bt_family_member members[] = {
    {NULL,
     "Runs a shell command, with `input` on its standard input. The folder and variables carry over to "
     "the next one. It has no network and writes only in its first folder: `network` lists hosts and "
     "`write` lists other paths, and either needs a person's approval. It starts in: ",
     "{'params': {'command': 'string', 'input': 'string?', 'network': {'$optional': ['string']},"
     " 'write': {'$optional': ['string']}}, 'effect': 'write', 'free': ['command', 'input'],"
     " 'returns': {'code': 'integer', 'stdout': 'string', 'stderr': 'string'}}",
     {.invoke = run_command,
      .isolates = true,
      .contract_for = contract_for,
      .run_ended = end_run,
      .free_state = free_shell}},
    {"apply",
     "Makes the changes that an untrusted command made on its overlay",
     "{'params': {'diff': 'string', 'layer': 'string'}, 'free': ['layer'],"
     " 'effect': 'irreversible'}",
     {.invoke = apply, .isolates = true}},
};

static bt_status measure_width(shell *shell) {
  shell->networked = bt_sandbox_has_network(shell->sandbox);
  for (bt_walk pattern = {.list = bt_sandbox_writable(shell->sandbox)}; bt_walk_next(&pattern);) {
    BT_AUTO_FREE char *tree = NULL;
    BT_TRY(tree_of(json_string_value(pattern.value), &tree));
    shell->wide |= !bt_path_is_within(tree, shell->folder);
  }
  return BT_OK;
}

static bt_status set_up(shell *shell, const json_t *spec) {
  BT_AUTO(bt_roots_free) bt_roots roots = {0};
  const char *folder = bt_json_get_text(spec, "folder");
  json_auto_t *paths = json_pack("[s]", folder ? folder : "."), *given = NULL;
  double seconds;
  BT_TRY(bt_family_number(spec, "timeout", DEFAULT_SECONDS, MAX_SECONDS, &seconds));
  BT_TRY(bt_at_key(bt_roots_make(shell->site.folder, paths, &roots), "folder"));
  BT_TRY(bt_format(&shell->folder, "%s", bt_json_span(json_array_get(roots.real, 0)).bytes));
  BT_TRY(bt_grants_of(spec, &given));
  json_auto_t *own =
      json_pack("{s{sO*} s{sf}}", "filesystem", "allowWrite",
                bt_json_get_flag(spec, "read_only") ? NULL : roots.real, "limits", "seconds", seconds);
  if (!own) return bt_out_of_memory();
  BT_TRY(bt_grants_unite(given, own, &shell->settings));
  json_t *filesystem = json_object_get(shell->settings, "filesystem");
  if (json_is_object(filesystem) && !json_object_get(filesystem, "caches"))
    BT_TRY(bt_json_set(filesystem, "caches", json_true()));
  BT_TRY(bt_sandbox_new(shell->settings, &shell->site.sandbox, &shell->sandbox));
  BT_TRY(measure_width(shell));
  return bt_pool_new((bt_pool_options){0}, &shell->pool);
}

bt_status bt_shell_declare(bt_registry *registry, const char *name, const json_t *spec) {
  static const bt_key keys[] = {{"folder", BT_IS_TEXT},
                                {"read_only", BT_IS_FLAG},
                                {"timeout", BT_IS_NUMBER},
                                {"sandbox", BT_IS_OBJECT},
                                {"isolation", BT_IS_TEXT | BT_IS_OBJECT},
                                {0}};
  bt_tool *tools[BT_COUNT(members)];
  BT_TRY(bt_json_check_keys(spec, keys, BT_CONFIG));
  shell *shell = calloc(1, sizeof *shell);
  if (!shell) return bt_out_of_memory();
  shell->site = registry->site;
  bt_status status = set_up(shell, spec);
  if (!bt_failed(status)) status = bt_registry_warn_of_sandbox(registry, name, shell->sandbox);
  if (bt_failed(status)) free_shell(shell);
  BT_TRY(status);
  const char *where = bt_json_get_text(spec, "folder");
  BT_TRY(bt_family_add(
      registry, &(bt_family){name, members, BT_COUNT(members), shell, .where = where ? where : "."}, tools));
  tools[0]->contract.stores = true;
  tools[1]->internal = true;
  shell->with_writes = tools[0]->contract;
  shell->with_writes.effect = BT_EFFECT_IRREVERSIBLE;
  shell->with_writes.free = NULL;
  shell->with_network = shell->with_writes;
  shell->with_network.audience = BT_AUDIENCE_PUBLIC;
  return BT_OK;
}
