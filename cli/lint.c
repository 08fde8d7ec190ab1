/* `bactrian lint`. */
#include "cli/commands.h"
#include "cli/render.h"

static const char *joined(const json_t *names, bt_buffer *out) {
  for (bt_walk name = {.of = names}; bt_walk_next(&name);) {
    bt_span text = bt_json_span(name.value);
    bt_buffer_format(out, "%s%s", name.index ? ", " : "", bt_span_is(text, "*") ? "any data" : text.bytes);
  }
  return bt_buffer_string(out);
}

static void print_flows(const json_t *flows) {
  cli_line(stdout, json_array_size(flows) ? "Data that can reach someone else unasked:"
                                          : "No data can reach anyone but the user unasked.");
  for (bt_walk flow = {.of = flows}; bt_walk_next(&flow);) {
    BT_AUTO_BUFFER bt_buffer from = {0};
    BT_AUTO_BUFFER bt_buffer through = {0};
    cli_line(stdout, "  from %s", joined(json_object_get(flow.value, "from"), &from));
    cli_line(stdout, "    through %s", joined(json_object_get(flow.value, "through"), &through));
    cli_line(stdout, "    to %s", bt_json_text_at(flow.value, "to"));
  }
}

static void print_free(const json_t *tools) {
  if (json_array_size(tools)) cli_line(stdout, "Parameters that an outsider's text can fill unasked:");
  for (bt_walk tool = {.of = tools}; bt_walk_next(&tool);) {
    BT_AUTO_BUFFER bt_buffer names = {0};
    cli_line(stdout, "  %s: %s", bt_json_text_at(tool.value, "tool"),
             joined(json_object_get(tool.value, "parameters"), &names));
  }
}

static void print_finding(const json_t *finding) {
  const char *place = bt_json_text_at(finding, "place"), *kind = bt_json_text_at(finding, "finding");
  putchar('\n');
  cli_line(stdout, "%s%s%s: %s", place, *place ? ": " : "", kind, bt_json_text_at(finding, "message"));
  cli_line(stdout, "  To mend it: %s", bt_json_text_at(finding, "mend"));
  cli_line(stdout, "  If it is meant: acknowledge { finding = \"%s\", tool = \"%s\", why = \"...\" }", kind,
           bt_json_text_at(finding, "tool"));
}

bt_status cli_lint(const cli_options *options, int *code) {
  BT_AUTO(cli_close) bt_engine *engine = NULL;
  json_auto_t *answer = NULL;
  if (!cli_has_config(options))
    return bt_fail(BT_USAGE, "there is no bactrian.lua here; name a configuration with --config");
  BT_TRY(cli_open(options, CLI_TRUSTED_CONFIG, &engine));
  BT_TRY(cli_call(engine, "lint", json_object(), &answer));
  const json_t *findings = json_object_get(answer, "findings");
  size_t count = json_array_size(findings);
  *code = count ? CLI_FAILED : CLI_DONE;
  if (cli_has(options, "json")) {
    cli_json(stdout, answer);
    return BT_OK;
  }
  cli_render_warnings(stderr, json_object_get(answer, "warnings"));
  print_flows(json_object_get(answer, "flows"));
  print_free(json_object_get(answer, "free"));
  for (bt_walk finding = {.of = findings}; bt_walk_next(&finding);) print_finding(finding.value);
  putchar('\n');
  cli_line(stdout, "%zu finding%s, and %zu acknowledged.", count, count == 1 ? "" : "s",
           json_array_size(json_object_get(answer, "acknowledged")));
  return BT_OK;
}
