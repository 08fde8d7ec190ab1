#include "cli/options.h"
#include "base/text.h"
#include <stdio.h>

typedef struct {
  const char *name, *value, *help; /* `value` is NULL for a switch */
  bool repeats;
} flag;

static const flag flags[] = {
    {"config", "FILE", "the configuration (default: bactrian.lua here, once trusted)", false},
    {"state", "DIR|URL", "the journal: a folder or postgresql:// URL (default: under $XDG_STATE_HOME)",
     false},
    {"json", NULL, "print JSON", false},
    {"input", "NAME=JSON|NAME=@FILE", "data for the plan, which reads it as input.NAME", true},
    {"trusted-input", "NAME=JSON|NAME=@FILE", "an input that you vouch for, such as a ticket's id", true},
    {"instructions", "TEXT|@FILE", "standing instructions for the planner and the reader", false},
    {"requester", "NAME", "the outsider who made the request: it reaches only what is theirs", false},
    {"user", "NAME", "whose runs, handles and stores these are", false},
    {"continue", "RUN", "carry on the conversation of that run", false},
    {"timezone", "ZONE", "the user's, such as Europe/Berlin (default: the configuration's, or this host's)",
     false},
    {"secret", "NAME", "give the run's tools the variable of that name", true},
    {"refuse", "N[,N...]", "refuse these calls of the batch, and accept the rest", true},
    {"done", NULL, "the call in doubt did have its effect: carry on without repeating it", false},
    {"grant", NULL, "also give the agent the grants that the accepted calls offer", false},
    {"result", "JSON|@FILE", "with --done, what the call gave", false},
    {"set", "N.PARAMETER=JSON", "correct that argument of call N", true},
    {"reason", "TEXT", "why; the plan or agent is told it with a refusal", false},
    {"search", "WORDS", "only runs whose user, tools or deciders have these words", false},
    {"by", "NAME", "who decided (default: your login name)", false},
    {"status", "STATUS", "only runs with this status", false},
    {"tool", "NAME", "only runs that called this tool, or asked to", false},
    {"patience", "SECONDS",
     "wait this long for a model's rate limit or outage (default: 600 at a terminal, else 0)", false},
    {"full", NULL, "with --json, give large reports whole too", false},
    {"limit", "N", "at most this many (default: 50; 0 for all)", false},
    {"before", "RUN", "only runs older than that one", false},
    {"graph", NULL, "print the run's data flow as SVG", false},
    {"verify", NULL, "check the journal, or an exported FILE, for an edited or missing record", false},
    {"days", "N", "keep the runs that ended in the last N days", false},
    {"listen", "HOST:PORT", "the address to listen on", false},
    {"no-token", NULL, "on loopback, serve without BACTRIAN_MCP_TOKEN", false},
    {"wait", "SECONDS", "the longest that the caller is kept waiting (default: 45)", false},
    {"from", "FILE", "start from the servers in this .mcp.json", false},
    {"update", NULL, "fetch the newest packages that MCP servers' commands allow", false},
    {"learn", NULL, "call the tools that only read, and propose `returns` types", false},
    {"sample", "TOOL=JSON", "arguments for --learn to call that tool with", true},
    {"kernel", "DEB|DIR", "a Debian kernel package, or a folder with boot/ and lib/modules/", false},
    {"install", NULL, "add the hook to this project's settings for Claude Code", false},
    {"uninstall", NULL, "take it out again", false},
    {"global", NULL, "use your own settings, for every project", false},
    {"allow-domain", "HOST", "with --install, a host that every shell command may reach", true},
    {"project", "DIR", "the project's folder (default: the current one)", false},
    {"run", "COMMAND", "run a shell command as the hook has Claude Code do", false},
    {"online", NULL, "with --run, give it the network and your git credentials", false},
    {"help", NULL, "show this help", false},
};

static bool is_accepted(const char *accepted, const char *name) {
  size_t length = strlen(name);
  for (const char *at = accepted; (at = strstr(at, name)); at += length)
    if ((at == accepted || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0')) return true;
  return strcmp(name, "help") == 0;
}

static bt_status find_flag(const char *word, const char *accepted, const flag **out) {
  char name[64];
  word += strspn(word, "-");
  snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), strcmp(word, "h") == 0 ? "help" : word);
  bt_nearest nearest = {.wanted = strcmp(word, "h") == 0 ? "help" : name};
  for (*out = flags; *out < flags + BT_COUNT(flags); ++*out) {
    if (!is_accepted(accepted, (*out)->name)) continue;
    if (strcmp((*out)->name, nearest.wanted) == 0) return BT_OK;
    bt_nearest_offer(&nearest, (*out)->name);
  }
  return nearest.best ? bt_fail(BT_USAGE, "unknown flag --%s; did you mean --%s?", name, nearest.best)
                      : bt_fail(BT_USAGE, "unknown flag --%s; --help lists the flags", name);
}

static bt_status keep(const flag *given, const char *value, cli_options *out) {
  if (!given->repeats)
    return bt_json_set(out->flags, given->name, value ? json_string_nocheck(value) : json_true());
  if (!cli_has(out, given->name)) BT_TRY(bt_json_set(out->flags, given->name, json_array()));
  return bt_json_append(json_object_get(out->flags, given->name), json_string_nocheck(value));
}

bt_status cli_options_parse(int argc, char **argv, const char *accepted, cli_options *out) {
  BT_TRY(bt_json_made(json_object(), &out->flags));
  BT_TRY(bt_json_made(json_array(), &out->operands));
  bool flags_ended = false;
  for (int i = 0; i < argc; i++) {
    const char *word = argv[i];
    /* A request may begin with a dash, as a list does; a flag's name has no space in it. */
    if (flags_ended || word[0] != '-' || word[1] == '\0' || word[strcspn(word, "= ")] == ' ') {
      BT_TRY(bt_json_append(out->operands, json_string_nocheck(word)));
      continue;
    }
    if ((flags_ended = strcmp(word, "--") == 0)) continue;
    const flag *given;
    BT_TRY(find_flag(word, accepted, &given));
    const char *value = strchr(word, '=')              ? strchr(word, '=') + 1
                        : given->value && i + 1 < argc ? argv[++i]
                                                       : NULL;
    if (given->value && !value) return bt_fail(BT_USAGE, "--%s needs a value: %s", given->name, given->value);
    if (!given->value && value) return bt_fail(BT_USAGE, "--%s takes no value", given->name);
    BT_TRY(keep(given, value, out));
  }
  return BT_OK;
}

void cli_options_clear(cli_options *options) {
  json_decref(options->flags);
  json_decref(options->operands);
}

void cli_options_describe(const char *accepted) {
  for (const flag *each = flags; each < flags + BT_COUNT(flags); each++)
    if (is_accepted(accepted, each->name))
      printf("  --%s %-*s %s\n", each->name, 27 - (int)strlen(each->name), each->value ? each->value : "",
             each->help);
}

bt_status cli_number(const cli_options *options, const char *name, double *out) {
  const char *text = cli_value(options, name);
  char *end;
  if (!text) return BT_OK;
  *out = strtod(text, &end);
  return end > text && !*end && *out >= 0 && *out < 1e9
             ? BT_OK
             : bt_fail(BT_USAGE, "--%s takes a number, not '%s'", name, text);
}
