/* The command line: finds the command, parses its flags, and reports a failure. */
#include "base/text.h"
#include "base/thread.h"
#include "cli/commands.h"
#include "cli/render.h"
#include "cli/sandbox.h"

#define COMMON "config state json"
#define STARTING COMMON " input trusted-input requester user continue secret patience timezone instructions"
#define DECIDING COMMON " user by secret patience"

typedef struct {
  const char *name, *operand; /* the operand is "" for none, and in brackets if it is optional */
  const char *summary, *flags;
  cli_command *run;
  /* In place of `run`, for a command with its own flags and exit codes. */
  int (*own_main)(int argc, char **argv);
} command;

static const command commands[] = {
    {"run", "REQUEST", "plan a request, check the plan and run it", STARTING, cli_run, NULL},
    {"exec", "PLAN.lua", "run a saved plan (- for standard input)", STARTING, cli_exec, NULL},
    {"check", "PLAN.lua", "check a plan, and preview which calls would ask",
     COMMON " input trusted-input requester user continue instructions", cli_check, NULL},
    {"chat", "", "hold a conversation, with earlier results as handles", STARTING, cli_chat, NULL},
    {"runs", "", "list runs, newest first", COMMON " user status tool search limit before full", cli_runs,
     NULL},
    {"show", "RUN", "show a run's plan, calls, labels and reasons", COMMON " user graph", cli_show, NULL},
    {"approve", "APPROVAL", "accept the calls that a run waits on, and carry on",
     DECIDING " refuse set reason done result grant", cli_approve, NULL},
    {"reject", "APPROVAL", "refuse the calls that a run waits on", DECIDING " reason", cli_reject, NULL},
    {"resume", "RUN", "carry on after a crash or a pause, or renew an expired approval", DECIDING, cli_resume,
     NULL},
    {"replay", "RUN", "judge a past run under today's rules, with no effects", COMMON " user", cli_replay,
     NULL},
    {"audit", "[FILE]", "export the journal as JSON Lines chained by hash, or verify it", COMMON " verify",
     cli_audit, NULL},
    {"prune", "", "delete old runs", COMMON " days", cli_prune, NULL},
    {"sandbox", "-- COMMAND...", "run any command, confined", NULL, NULL, cli_sandbox},
    {"image", "[FOLDER]", "build the guest image for microvm isolation", "json kernel", cli_image, NULL},
    {"serve", "", "serve the HTTP API, the chat endpoint and the approval page", COMMON " listen", cli_serve,
     NULL},
    {"mcp", "", "serve MCP, so that your assistant is the planner",
     "config state user secret listen no-token wait instructions", cli_mcp, NULL},
    {"hook", "", "guard Claude Code: --install sets it up, and Claude Code then calls it",
     "config state install uninstall global allow-domain project run online wait", cli_hook, NULL},
    {"init", "", "write a first configuration", COMMON " from", cli_init, NULL},
    {"trust", "", "accept the configuration in this folder, and its MCP servers' tools",
     COMMON " user update", cli_trust, NULL},
    {"login", "SERVER", "sign in to a remote MCP server", COMMON " user", cli_login, NULL},
    {"logout", "SERVER", "forget and revoke that login", COMMON " user", cli_logout, NULL},
    {"tools", "", "list the tools' signatures", COMMON " user secret learn sample", cli_tools, NULL},
    {"lint", "", "show what can reach whom unasked, and likely mistakes", COMMON, cli_lint, NULL},
    {"doctor", "", "say what works on this host, and how to mend the rest", COMMON, cli_doctor, NULL},
};

static void print_help(FILE *stream) {
  fputs("Bactrian lets an AI agent use real tools on hostile data without being hijacked by it.\n\n"
        "usage: bactrian COMMAND [FLAGS]\n\n",
        stream);
  for (const command *each = commands; each < commands + BT_COUNT(commands); each++)
    fprintf(stream, "  %s %-*s %s\n", each->name, 21 - (int)strlen(each->name), each->operand, each->summary);
  fputs("\n`bactrian COMMAND --help` lists a command's flags, and `bactrian --version` gives the version.\n"
        "Exit codes: 0 done, 1 failed, 2 refused (nothing ran), 3 denied or rejected, 4 waiting.\n",
        stream);
}

static bt_status find_command(const char *name, const command **out) {
  bt_nearest nearest = {.wanted = name};
  for (*out = commands; *out < commands + BT_COUNT(commands); ++*out) {
    if (strcmp((*out)->name, name) == 0) return BT_OK;
    bt_nearest_offer(&nearest, (*out)->name);
  }
  if (name[0] == '-')
    return bt_fail(BT_USAGE, "flags go after the command; `bactrian --help` lists the commands");
  return nearest.best ? bt_fail(BT_USAGE, "unknown command '%s'; did you mean '%s'?", name, nearest.best)
                      : bt_fail(BT_USAGE, "unknown command '%s'; `bactrian --help` lists the commands", name);
}

static bt_status check_operands(const command *chosen, const cli_options *options) {
  bool takes_one = chosen->operand[0] != '\0', is_optional = chosen->operand[0] == '[';
  if (takes_one && !is_optional && !cli_operand(options, 0))
    return bt_fail(BT_USAGE, "%s is missing: bactrian %s %s", chosen->operand, chosen->name, chosen->operand);
  const char *extra = cli_operand(options, takes_one ? 1 : 0);
  if (!extra) return BT_OK;
  return bt_fail(BT_USAGE, "unexpected '%s'%s", extra,
                 chosen->run == cli_run ? "; put the request in quotes" : "");
}

static bt_status dispatch(int argc, char **argv, int *code) {
  const command *chosen;
  BT_TRY(find_command(argv[0], &chosen));
  if (chosen->own_main) {
    *code = chosen->own_main(argc, argv);
    return BT_OK;
  }
  BT_AUTO(cli_options_clear) cli_options options = {0};
  cli_syntax syntax = {.flags = cli_engine_flags, .accepted = chosen->flags};
  BT_TRY(cli_options_parse(argc - 1, argv + 1, &syntax, &options));
  if (cli_has(&options, "help")) {
    printf("usage: bactrian %s%s%s [FLAGS]\n\n%s\n\n", chosen->name, *chosen->operand ? " " : "",
           chosen->operand, chosen->summary);
    cli_options_describe(&syntax);
    return BT_OK;
  }
  BT_TRY(check_operands(chosen, &options));
  return chosen->run(&options, code);
}

/* Even when the flags could not be parsed, --json gets a report. */
static int refuse(bt_status failure, int argc, char **argv) {
  json_auto_t *report = bt_refusal_report(failure.error);
  bool json = false;
  for (int i = 0; i < argc && strcmp(argv[i], "--") != 0; i++) json |= strcmp(argv[i], "--json") == 0;
  if (json)
    cli_json(stdout, report);
  else
    cli_complain("%s", failure.error->message);
  bt_status_free(failure);
  return cli_code_for(report);
}

int main(int argc, char **argv) {
  const char *first = argc > 1 ? argv[1] : "";
  int code = CLI_DONE;
  if (argc < 2) {
    print_help(stderr);
    return CLI_REFUSED;
  }
  if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0) {
    print_help(stdout);
  } else if (strcmp(first, "--version") == 0) {
    printf("bactrian %s\n", bt_version());
  } else {
    bt_status status = dispatch(argc - 1, argv + 1, &code);
    if (bt_failed(status)) code = refuse(status, argc, argv);
    bt_threads_wait_for_background();
  }
  if (fflush(stdout) == 0 && !ferror(stdout)) return code;
  cli_complain("cannot write to standard output");
  return code ? code : CLI_FAILED;
}
