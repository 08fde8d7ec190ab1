#include "tools/mcp/packages/launch.h"

#include "base/text.h"

typedef enum {
  IGNORED, /* it changes nothing once the packages are installed */
  OFFLINE, /* nothing is to be downloaded, so the command runs as it is */
  SOURCE,  /* the package that has the program */
  EXTRA,   /* a further package */
  REGISTRY,
  PYTHON,
  DIRECTORY,
  PROJECT,
  NO_PROJECT,
  SCRIPT,
  MODULE,
} meaning;

typedef struct {
  const char *name;
  meaning meaning;
  bool has_value;
} option;

static const option npx_options[] = {
    {"-y", IGNORED, false},
    {"--yes", IGNORED, false},
    {"-q", IGNORED, false},
    {"--quiet", IGNORED, false},
    {"--silent", IGNORED, false},
    {"--prefer-online", IGNORED, false},
    {"--prefer-offline", IGNORED, false},
    {"--loglevel", IGNORED, true},
    {"--no", OFFLINE, false},
    {"--no-install", OFFLINE, false},
    {"--offline", OFFLINE, false},
    {"-p", SOURCE, true},
    {"--package", SOURCE, true},
    {"--registry", REGISTRY, true},
    {0},
};

static const option uv_options[] = {
    {"-q", IGNORED, false},
    {"--quiet", IGNORED, false},
    {"--no-cache", IGNORED, false},
    {"--refresh", IGNORED, false},
    {"--isolated", IGNORED, false},
    {"--frozen", IGNORED, false},
    {"--locked", IGNORED, false},
    {"--no-dev", IGNORED, false},
    {"--no-progress", IGNORED, false},
    {"--native-tls", IGNORED, false},
    {"--offline", OFFLINE, false},
    {"--no-sync", OFFLINE, false},
    {"--active", OFFLINE, false},
    {"--from", SOURCE, true},
    {"--with", EXTRA, true},
    {"-w", EXTRA, true},
    {"--index-url", REGISTRY, true},
    {"--default-index", REGISTRY, true},
    {"-i", REGISTRY, true},
    {"--python", PYTHON, true},
    {"-p", PYTHON, true},
    {"--directory", DIRECTORY, true},
    {"--project", PROJECT, true},
    {"--no-project", NO_PROJECT, false},
    {"--script", SCRIPT, false},
    {"-s", SCRIPT, false},
    {"--module", MODULE, false},
    {"-m", MODULE, false},
    {0},
};

typedef struct {
  const json_t *command;
  size_t at;
  bt_package_launch *launch;
  bool offline, has_source, is_script, is_module;
} reader;

static const char *word_at(const reader *from) {
  return json_string_value(json_array_get(from->command, from->at));
}

static bool take_word(reader *from, const char *wanted) {
  bool found = word_at(from) && strcmp(word_at(from), wanted) == 0;
  from->at += found;
  return found;
}

static bt_status add_text(json_t *list, const char *text) { return bt_json_append(list, json_string(text)); }

/* uv writes a version as NAME@1.2 or NAME@latest, and pip as NAME==1.2 or NAME. */
static json_t *requirement_for(const char *package) {
  const char *at = strchr(package, '@');
  if (!at || strchr(package, ':') || strchr(package, ' ')) return json_string(package);
  int length = (int)(at - package);
  return strcmp(at, "@latest") == 0 ? bt_json_format("%.*s", length, package)
                                    : bt_json_format("%.*s==%s", length, package, at + 1);
}

static bt_status add_source(reader *from, const char *package) {
  json_t *packages = from->launch->packages;
  from->has_source = true;
  if (from->launch->launcher == BT_LAUNCH_NPX) return add_text(packages, package);
  return json_array_insert_new(packages, 0, requirement_for(package)) == 0 ? BT_OK : bt_out_of_memory();
}

/* A comma parts two packages, unless it is among one's extras or between two bounds. */
static bt_status add_extras(json_t *packages, const char *list) {
  int depth = 0;
  for (const char *at = list;; at++) {
    depth += (*at == '[') - (*at == ']');
    if (*at && (*at != ',' || depth > 0 || strchr("<>=!~", at[1]))) continue;
    BT_TRY(bt_json_append(packages, bt_json_string((bt_span){list, (size_t)(at - list)})));
    if (!*at) return BT_OK;
    list = at + 1;
  }
}

static bt_status apply(reader *from, meaning what, const char *value) {
  bt_package_launch *launch = from->launch;
  switch (what) {
  case IGNORED: break;
  case OFFLINE: from->offline = true; break;
  case SOURCE: return add_source(from, value);
  case EXTRA: return add_extras(launch->packages, value);
  case REGISTRY: launch->registry = value; break;
  case PYTHON: launch->python = value; break;
  case DIRECTORY: launch->directory = value; break;
  case PROJECT: launch->project = value; break;
  case NO_PROJECT: launch->no_project = true; break;
  case SCRIPT: from->is_script = true; break;
  case MODULE: from->is_module = true; break;
  }
  return BT_OK;
}

static bt_status read_options(reader *from, const option *known) {
  for (const char *word; (word = word_at(from)) && word[0] == '-' && !take_word(from, "--");) {
    bt_span name = {word, strcspn(word, "=")};
    const char *value = word[name.length] ? word + name.length + 1 : NULL;
    const option *found = known;
    while (found->name && !bt_span_is(name, found->name)) found++;
    if (!found->name)
      return bt_fail(BT_CONFIG, "the option %.*s of %s is not one that can be pinned", (int)name.length, word,
                     from->launch->tool);
    from->at++;
    if (found->has_value && !value) {
      value = word_at(from);
      from->at++;
    }
    if (found->has_value && !value) return bt_fail(BT_CONFIG, "%s has no value", word);
    BT_TRY(apply(from, found->meaning, value ? value : ""));
  }
  return BT_OK;
}

/* The first word that is no option: a package, a program or a script. */
static bt_status read_target(reader *from, const char *target) {
  bt_package_launch *launch = from->launch;
  if (launch->launcher == BT_LAUNCH_UV_RUN) {
    bool is_script = !from->is_module && (from->is_script || bt_wildcard_match("*.py", target));
    if (is_script) launch->script = target;
    if (is_script || from->is_module) BT_TRY(add_text(launch->words, "python"));
    if (from->is_module) BT_TRY(add_text(launch->words, "-m"));
    return add_text(launch->words, target);
  }
  if (from->has_source) return add_text(launch->words, target);
  launch->needs_program = launch->launcher == BT_LAUNCH_NPX;
  if (!launch->needs_program)
    BT_TRY(bt_json_append(launch->words, bt_json_string((bt_span){target, strcspn(target, "[@=<>!~ ")})));
  return add_source(from, target);
}

/* uv's own options may come before its verb. */
static bt_status read_launcher(reader *from) {
  bt_package_launch *launch = from->launch;
  const char *slash = strrchr(launch->tool, '/'), *name = slash ? slash + 1 : launch->tool;
  if (strcmp(name, "npx") == 0) launch->launcher = BT_LAUNCH_NPX;
  if (strcmp(name, "uvx") == 0) launch->launcher = BT_LAUNCH_UVX;
  if (strcmp(name, "uv") != 0) return BT_OK;
  BT_TRY(read_options(from, uv_options));
  if (take_word(from, "run"))
    launch->launcher = BT_LAUNCH_UV_RUN;
  else if (take_word(from, "tool") && take_word(from, "run"))
    launch->launcher = BT_LAUNCH_UVX;
  return BT_OK;
}

bt_status bt_launch_read(const json_t *command, bt_package_launch *out) {
  reader from = {.command = command, .at = 1, .launch = out};
  out->tool = json_string_value(json_array_get(command, 0));
  if (!out->tool) return BT_OK;
  BT_TRY(bt_json_made(json_array(), &out->packages));
  BT_TRY(bt_json_made(json_array(), &out->words));
  BT_TRY(read_launcher(&from));
  if (out->launcher == BT_LAUNCH_PLAIN) return BT_OK;
  BT_TRY(read_options(&from, out->launcher == BT_LAUNCH_NPX ? npx_options : uv_options));
  if (!word_at(&from)) return bt_fail(BT_CONFIG, "%s is given nothing to run", out->tool);
  BT_TRY(read_target(&from, word_at(&from)));
  for (from.at++; word_at(&from); from.at++) BT_TRY(add_text(out->words, word_at(&from)));
  if (from.offline) out->launcher = BT_LAUNCH_PLAIN;
  return BT_OK;
}

void bt_launch_free(bt_package_launch *launch) {
  json_decref(launch->packages);
  json_decref(launch->words);
}
