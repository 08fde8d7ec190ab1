/* Answers one of Claude Code's hook events.
 *
 * Claude Code lets a call through if its hook fails in any way but with status 2, or takes too long. So every
 * failure here has that status, and the hook keeps its own time. */
#include "base/text.h"
#include "cli/hook/hook.h"
#include "cli/terminal.h"
#include <signal.h>

#define MAX_EVENT_BYTES ((size_t)64 << 20)
#define TOKEN "claude-code" /* keeps these sessions apart from a server's, in a journal that they share */

typedef struct {
  hook_places places;
  bt_engine *engine;
  json_t *event;
  bool fresh; /* the session begins with this event */
} hook;

static void hook_clear(hook *self) {
  hook_places_clear(&self->places);
  bt_engine_free(self->engine);
  json_decref(self->event);
}

/* Takes `arguments`. `out` may be NULL. */
static bt_status ask_guard(hook *self, const char *operation, json_t *arguments, json_t **out) {
  json_auto_t *taken = arguments, *ignored = NULL;
  if (!taken || json_object_update_new(taken, json_pack("{ss ss sb}", "token", TOKEN, "session",
                                                        bt_json_text_at(self->event, "session_id"), "joined",
                                                        !self->fresh)))
    return bt_out_of_memory();
  return cli_call(self->engine, operation, bt_steal(&taken), out ? out : &ignored);
}

/* Takes `event`. */
static bt_status show(hook *self, json_t *event) {
  return ask_guard(self, "guard_show", json_pack("{s[o]}", "events", event), NULL);
}

/* A session that is resumed or forked under a name that the guard does not know has a past that it did not
 * see. */
static bt_status start_session(hook *self) {
  const char *source = bt_json_text_at(self->event, "source");
  self->fresh = strcmp(source, "startup") == 0 || strcmp(source, "clear") == 0;
  return show(self, json_pack("{ss ss}", "kind", "system", "text", ""));
}

/* It is not said to be typed, since Claude Code also submits what background tasks report. */
static bt_status submit_prompt(hook *self) {
  return show(self, json_pack("{ss so}", "kind", "user", "text",
                              bt_json_string(bt_json_span_at(self->event, "prompt"))));
}

/* ---- Before a call ---- */

static void write_question(const hook *self, const hook_call *call, const json_t *verdict, bt_buffer *out) {
  const char *command = bt_json_get_text(json_object_get(self->event, "tool_input"), "command");
  const json_t *asked = json_object_get(verdict, "call");
  bool names_approvers = json_object_get(asked, "approvers");
  if (json_object_get(asked, "summary")) bt_buffer_text(out, "Accepting also allows this: ");
  bt_buffer_format(out, "%s.", bt_json_text_at(verdict, "why"));
  if (call->input) bt_buffer_format(out, " The command is: %.2000s", command);
  bt_buffer_format(
      out,
      " (`bactrian show %s` has the evidence, and `bactrian approve %s%s` lets the same call through once.)",
      bt_json_text_at(verdict, "run"), bt_json_text_at(verdict, "approval"),
      names_approvers ? " --by NAME" : "");
}

static bt_status print_decision(const hook *self, const hook_call *call, const json_t *verdict) {
  BT_AUTO_BUFFER bt_buffer why = {0};
  BT_AUTO_BUFFER bt_buffer shown = {0};
  const char *decision = bt_json_text_at(verdict, "verdict");
  bt_buffer_text(&why, "Bactrian: ");
  if (strcmp(decision, "ask") == 0) write_question(self, call, verdict, &why);
  if (strcmp(decision, "deny") == 0) bt_buffer_text(&why, bt_json_text_at(verdict, "why"));
  if (json_array_size(json_object_get(json_object_get(verdict, "call"), "approvers"))) {
    decision = "deny"; /* whoever sits at this prompt cannot stand for the approvers that a rule names */
    bt_buffer_text(&why,
                   " It waits for named approvers. Make the same call again once they have accepted it.");
  }
  bool allowed = strcmp(decision, "allow") == 0;
  bt_escape(&shown, bt_buffer_span(&why), false);
  json_auto_t *answer = json_pack(
      "{s{ss ss* so* sO*}}", "hookSpecificOutput", "hookEventName", "PreToolUse", "permissionDecision",
      allowed && call->left_to_user ? NULL : decision, "permissionDecisionReason",
      allowed ? NULL : bt_json_string(bt_buffer_span(&shown)), "updatedInput", call->input);
  if (!answer) return bt_out_of_memory();
  cli_json(stdout, answer);
  return fflush(stdout) == 0 ? BT_OK : bt_fail_errno(BT_USAGE, "cannot write the decision");
}

/* A person who corrects a call may change its path or its command, so those are read again. */
static bt_status take_correction(hook *self, json_t *args, hook_call *call) {
  BT_AUTO(hook_call_clear) hook_call judged = *call;
  *call = (hook_call){0};
  BT_TRY(bt_json_set(self->event, "tool_input", json_incref(args)));
  BT_TRY(hook_call_read(&self->places, self->event, call));
  if (strcmp(call->tool, judged.tool) != 0)
    return bt_fail(BT_USAGE, "the corrected call is one of %s", call->tool);
  if (!call->input) call->input = json_incref(args);
  return BT_OK;
}

static bt_status before_call(hook *self) {
  BT_AUTO(hook_call_clear) hook_call call = {0};
  json_auto_t *verdicts = NULL;
  BT_TRY(hook_call_read(&self->places, self->event, &call));
  BT_TRY(ask_guard(self, "guard_judge",
                   json_pack("{s[{ss ss sO?}] sb}", "calls", "id",
                             bt_json_text_at(self->event, "tool_use_id"), "tool", call.tool, "args",
                             json_object_get(self->event, "tool_input"), "blind", true),
                   &verdicts));
  const json_t *verdict = json_array_get(verdicts, 0);
  if (json_object_get(verdict, "args"))
    BT_TRY(take_correction(self, json_object_get(verdict, "args"), &call));
  return print_decision(self, &call, verdict);
}

/* ---- After one ---- */

/* If the call was held, it has run because the person accepted it. A built-in tool's failure is as much the
 * project's as its result. */
static bt_status after_call(hook *self) {
  const char *id = bt_json_text_at(self->event, "tool_use_id");
  json_t *error = json_object_get(self->event, "error"),
         *response = json_object_get(self->event, "tool_response");
  bool is_built_in = !bt_wildcard_match("mcp__*", bt_json_text_at(self->event, "tool_name"));
  BT_TRY(ask_guard(
      self, "guard_decide",
      json_pack("{ss sb sb ss}", "call", id, "approve", true, "grants", true, "by", "Claude Code's prompt"),
      NULL));
  json_t *only_text =
      json_array_size(response) == 1 ? json_object_get(json_array_get(response, 0), "text") : NULL;
  json_t *content = only_text ? only_text : response;
  if (error) content = is_built_in ? NULL : error;
  /* Such as TaskList, which gives back what the agent wrote. With no argument to bear the agent's label, its
   * strings would be recognised. */
  if (is_built_in && json_object_size(json_object_get(self->event, "tool_input")) == 0) content = NULL;
  return show(self, json_pack("{ss ss sb sO*}", "kind", "result", "call", id, "failed", error != NULL,
                              json_is_string(content) ? "text" : "value", content));
}

static const struct {
  const char *name;
  bt_status (*answer)(hook *self);
} events[] = {
    {"SessionStart", start_session}, {"UserPromptSubmit", submit_prompt}, {"PreToolUse", before_call},
    {"PostToolUse", after_call},     {"PostToolUseFailure", after_call},
};

const char *hook_event_name(size_t index) { return index < BT_COUNT(events) ? events[index].name : NULL; }

static void overrun(int signal) {
  static const char message[] = "bactrian: the hook ran out of time, so the call is blocked\n";
  (void)signal;
  ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
  (void)written;
  _exit(CLI_REFUSED);
}

static bt_status read_event(json_t **out) {
  BT_AUTO_BUFFER bt_buffer text = {.ceiling = MAX_EVENT_BYTES};
  if (isatty(STDIN_FILENO))
    return bt_fail(BT_USAGE, "Claude Code calls this command; `bactrian hook --install` sets that up");
  BT_TRY(bt_read_all(STDIN_FILENO, &text));
  BT_TRY(bt_within(bt_json_parse(bt_buffer_span(&text), out), "the event"));
  return bt_json_get_text(*out, "session_id") ? BT_OK : bt_fail(BT_USAGE, "the event has no session_id");
}

static bt_status answer(const cli_options *options) {
  BT_AUTO(hook_clear) hook self = {0};
  double seconds = HOOK_SECONDS;
  BT_TRY(cli_number(options, "wait", &seconds));
  signal(SIGALRM, overrun);
  alarm(seconds < 1 ? 1 : (unsigned)seconds);
  BT_TRY(read_event(&self.event));
  const char *project = getenv("CLAUDE_PROJECT_DIR");
  BT_TRY(hook_places_find(options, project ? project : bt_json_get_text(self.event, "cwd"), &self.places));
  json_t *settings = json_pack("{ss ss*}", "config", self.places.policy, "state", self.places.state);
  BT_TRY(cli_engine_new(settings, &self.engine));
  for (size_t i = 0; i < BT_COUNT(events); i++)
    if (strcmp(events[i].name, bt_json_text_at(self.event, "hook_event_name")) == 0)
      return events[i].answer(&self);
  return bt_fail(BT_USAGE, "the hook takes no event called '%.80s'",
                 bt_json_text_at(self.event, "hook_event_name"));
}

bt_status cli_hook(const cli_options *options, int *code) {
  if (cli_has(options, "install") || cli_has(options, "uninstall")) return hook_install(options, code);
  if (cli_has(options, "run")) return hook_run(options, code);
  bt_status status = answer(options);
  if (bt_failed(status)) cli_complain("%s", status.error->message);
  *code = bt_succeeded(status) ? CLI_DONE : CLI_REFUSED;
  return BT_OK;
}
