#include "tools/mcp/import.h"

#include "base/text.h"
#include "tools/mcp/names.h"
#include "tools/mcp/presets/presets.h"

/* VS Code prompts for ${input:api-key}. Here it comes from API_KEY, a name that a shell can set. */
static void write_prompted(bt_buffer *out, bt_span name) {
  bt_buffer_text(out, "(env \"");
  for (size_t at = 0; at < name.length; at++) {
    char letter = name.bytes[at];
    if (letter >= 'a' && letter <= 'z') letter = (char)(letter - 'a' + 'A');
    bool is_plain = (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9');
    bt_buffer_char(out, (char)(is_plain ? letter : '_'));
  }
  bt_buffer_text(out, "\" or \"\")");
}

/* `inside` is NAME or NAME:-default. */
static void write_lookup(bt_buffer *out, bt_span inside) {
  bt_buffer_text(out, "(env ");
  bt_mcp_write_quoted(out, bt_take_until(&inside, ":-"));
  bt_buffer_text(out, " or ");
  bt_mcp_write_quoted(out, inside);
  bt_buffer_char(out, ')');
}

/* Such as ${fileDirname} or ${config:python.path}. From the environment, it would be empty without a word. */
static bool only_the_editor_knows(bt_span inside) {
  static const char *const names[] = {"columnNumber",
                                      "defaultBuildTask",
                                      "execPath",
                                      "file",
                                      "fileBasename",
                                      "fileBasenameNoExtension",
                                      "fileDirname",
                                      "fileDirnameBasename",
                                      "fileExtname",
                                      "fileWorkspaceFolder",
                                      "lineNumber",
                                      "relativeFile",
                                      "relativeFileDirname",
                                      "selectedText",
                                      "workspaceFolderBasename",
                                      "workspaceRootFolderName"};
  const char *colon = memchr(inside.bytes, ':', inside.length);
  if (colon) return colon != memmem(inside.bytes, inside.length, ":-", 2);
  return bt_is_among(inside, names, BT_COUNT(names));
}

/* `whole` is "${...}". */
static void write_variable(bt_buffer *out, bt_span whole) {
  static const char *const folders[] = {"workspaceFolder", "workspaceRoot", "cwd"};
  bt_span inside = {whole.bytes + 2, whole.length - 3};
  if (bt_span_starts_with(inside, "env:")) {
    write_lookup(out, (bt_span){inside.bytes + 4, inside.length - 4});
  } else if (bt_span_starts_with(inside, "input:")) {
    write_prompted(out, (bt_span){inside.bytes + 6, inside.length - 6});
  } else if (bt_span_is(inside, "userHome")) {
    write_lookup(out, bt_span_of("HOME"));
  } else if (bt_is_among(inside, folders, BT_COUNT(folders))) {
    bt_buffer_text(out, "\".\"");
  } else if (bt_span_is(inside, "/") || bt_span_is(inside, "pathSeparator")) {
    bt_buffer_text(out, "\"/\"");
  } else if (only_the_editor_knows(inside)) {
    bt_mcp_write_quoted(out, whole);
    bt_buffer_text(out, " --[[ Only the editor knows this: write its value here. ]]");
  } else {
    write_lookup(out, inside);
  }
}

/* A Lua expression for a value in which variables are expanded. */
static void write_value(bt_buffer *out, const json_t *value) {
  BT_AUTO_BUFFER bt_buffer written = {0};
  if (!json_is_string(value)) bt_json_write(&written, value, 0);
  bt_span text = json_is_string(value) ? bt_json_span(value) : bt_buffer_span(&written);
  const char *at = text.bytes, *end = text.bytes + text.length;
  do {
    const char *open = memmem(at, (size_t)(end - at), "${", 2);
    const char *close = open ? memchr(open, '}', (size_t)(end - open)) : NULL;
    if (at != text.bytes) bt_buffer_text(out, " .. ");
    if (close && open == at) {
      write_variable(out, (bt_span){open, (size_t)(close + 1 - open)});
      at = close + 1;
    } else {
      bt_mcp_write_quoted(out, (bt_span){at, (size_t)((close ? open : end) - at)});
      at = close ? open : end;
    }
  } while (at < end);
}

static void write_map(bt_buffer *out, const char *key, const json_t *map) {
  if (json_object_size(map) == 0) return;
  bt_buffer_format(out, "  %s = {\n", key);
  for (bt_walk field = {.object = map}; bt_walk_next(&field);) {
    if (json_is_null(field.value)) continue; /* VS Code's way to unset a variable */
    bt_buffer_text(out, "    ");
    bt_mcp_write_key(out, field.key.bytes);
    bt_buffer_text(out, " = ");
    write_value(out, field.value);
    bt_buffer_text(out, ",\n");
  }
  bt_buffer_text(out, "  },\n");
}

static void write_command(bt_buffer *out, const json_t *server, const bt_preset *preset) {
  const char *program = bt_json_get_text(server, "command");
  if (strcmp(program, "npx") == 0 || strcmp(program, "uvx") == 0 || strcmp(program, "uv") == 0)
    bt_buffer_text(out,
                   "  -- `bactrian trust` fetches its packages and pins them. A run downloads nothing.\n");
  if (strcmp(program, "docker") == 0)
    bt_buffer_text(out, "  -- Docker is out of the sandbox's reach: name the server's own program here.\n");
  bt_buffer_text(out, "  command = { ");
  write_value(out, json_object_get(server, "command"));
  for (bt_walk argument = {.list = json_object_get(server, "args")}; bt_walk_next(&argument);) {
    bt_buffer_text(out, ", ");
    write_value(out, argument.value);
  }
  bt_buffer_text(out, " },\n");
  if (bt_json_get_text(server, "cwd")) {
    bt_buffer_text(out, "  cwd = ");
    write_value(out, json_object_get(server, "cwd"));
    bt_buffer_text(out, ",\n");
  }
  write_map(out, "env", json_object_get(server, "env"));
  bt_buffer_format(out,
                   "  -- It can write no file and reach no host until you grant that:\n"
                   "  -- sandbox = { filesystem = { allowWrite = { \"data\" } },\n"
                   "  --             network = { allowedDomains = { %s } } },\n",
                   preset && preset->hosts ? preset->hosts : "\"api.example.com\"");
}

const char *bt_mcp_suggestion(const json_t *definition) {
  const json_t *hints = json_object_get(definition, "annotations");
  bool open_world = bt_json_get_flag(hints, "openWorldHint");
  if (bt_json_get_flag(hints, "readOnlyHint"))
    return open_world ? "{ effect = \"read\", audience = \"public\" }" : "{ effect = \"read\" }";
  if (json_is_false(json_object_get(hints, "destructiveHint")))
    return open_world ? "{ effect = \"write\", audience = \"public\" }" : "{ effect = \"write\" }";
  return "{ effect = \"irreversible\" }";
}

static void write_suggestions(bt_buffer *out, const json_t *tools) {
  bt_buffer_text(out, "  -- A tool asks before every call until its effect is declared here.\n");
  if (!tools) {
    bt_buffer_text(out, "  -- `bactrian trust` lists the tools, with what the server's hints suggest.\n"
                        "  tools = {},\n");
    return;
  }
  bt_buffer_text(out,
                 "  -- These are the server's own claims: uncomment those that you believe.\n  tools = {\n");
  for (bt_walk definition = {.object = tools}; bt_walk_next(&definition);) {
    bt_buffer_text(out, "    -- ");
    bt_mcp_write_key(out, definition.key.bytes);
    bt_buffer_format(out, " = %s,\n", bt_mcp_suggestion(definition.value));
  }
  bt_buffer_text(out, "  },\n");
}

static const json_t *url_of(const json_t *server) {
  static const char *const keys[] = {"httpUrl", "url", "serverUrl"};
  for (size_t index = 0; index < BT_COUNT(keys); index++)
    if (bt_json_get_text(server, keys[index])) return json_object_get(server, keys[index]);
  return NULL;
}

static void write_omissions(bt_buffer *out, const json_t *server) {
  static const char *const known[] = {"type", "command", "args",      "env",      "httpUrl",
                                      "url",  "headers", "serverUrl", "disabled", "cwd"};
  for (bt_walk field = {.object = server}; bt_walk_next(&field);) {
    if (bt_is_among(field.key, known, BT_COUNT(known))) continue;
    bt_buffer_text(out, "  -- Not carried over: ");
    bt_mcp_write_key(out, field.key.bytes);
    bt_buffer_char(out, '\n');
  }
}

static const bt_preset *preset_for(const json_t *server) {
  const bt_preset *found = bt_preset_suggested_by(json_string_value(url_of(server)));
  if (!found) found = bt_preset_suggested_by(bt_json_get_text(server, "command"));
  for (bt_walk word = {.of = json_object_get(server, "args")}; !found && bt_walk_next(&word);)
    found = bt_preset_suggested_by(json_string_value(word.value));
  return found;
}

static bt_status write_server(bt_buffer *out, const char *name, const json_t *server, const json_t *tools) {
  const json_t *arguments = json_object_get(server, "args");
  if (bt_json_get_flag(server, "disabled")) {
    bt_buffer_text(out, "\n-- Left out, as it was disabled: ");
    bt_mcp_write_key(out, name);
    bt_buffer_char(out, '\n');
    return BT_OK;
  }
  if (!bt_json_get_text(server, "command") && !url_of(server))
    return bt_fail(BT_USAGE, "the server \"%s\" has neither a `command` nor a `url`", name);
  if (arguments && !json_is_array(arguments))
    return bt_fail(BT_USAGE, "the `args` of the server \"%s\" must be a list", name);

  bt_buffer_text(out, "\nmcp ");
  bt_mcp_write_quoted(out, bt_span_of(name));
  bt_buffer_text(out, " {\n");
  const bt_preset *preset = preset_for(server);
  if (preset)
    bt_buffer_format(out,
                     "  -- This looks like a server whose tools have ready policies. If it is, uncomment:\n"
                     "  -- preset = \"%s\",\n",
                     preset->name);
  if (bt_json_get_text(server, "command")) {
    write_command(out, server, preset);
  } else {
    if (bt_span_is(bt_json_span_at(server, "type"), "sse"))
      bt_buffer_text(
          out, "  -- This was an HTTP+SSE address: use the server's Streamable HTTP one, often /mcp.\n");
    bt_buffer_text(out, "  url = ");
    write_value(out, url_of(server));
    bt_buffer_text(out, ",\n");
    write_map(out, "headers", json_object_get(server, "headers"));
  }
  write_omissions(out, server);
  write_suggestions(out, tools);
  bt_buffer_text(out, "}\n");
  return BT_OK;
}

/* The length of the comment that starts `text`, or 0. One that is never closed is left for the parser. */
static size_t comment_length(const char *text) {
  if (bt_starts_with(text, "//")) return strcspn(text, "\r\n");
  const char *end = bt_starts_with(text, "/*") ? strstr(text + 2, "*/") : NULL;
  return end ? (size_t)(end + 2 - text) : 0;
}

/* Editors allow comments and trailing commas. They become spaces, so that an error keeps its line. */
static void blank_comments_and_last_commas(char *text) {
  char *comma = NULL;
  bool in_string = false;
  for (char *at = text; *at; at++) {
    size_t comment = in_string ? 0 : comment_length(at);
    for (size_t i = 0; i < comment; i++)
      if (at[i] != '\n') at[i] = ' ';
    if (strchr(" \t\r\n", *at)) continue;
    if (!in_string && *at == '/') return;
    if (comma && (*at == '}' || *at == ']')) *comma = ' ';
    comma = !in_string && *at == ',' ? at : NULL;
    if (*at == '"') in_string = !in_string;
    if (*at == '\\' && at[1]) at++;
  }
}

bt_status bt_mcp_import(bt_span text, const json_t *tools, bt_buffer *out) {
  BT_AUTO_BUFFER bt_buffer plain = {0};
  json_auto_t *document = NULL;
  bt_buffer_add(&plain, text.bytes, text.length);
  BT_TRY(bt_buffer_check(&plain));
  if (plain.bytes) blank_comments_and_last_commas(plain.bytes);
  BT_TRY(bt_json_parse(bt_buffer_span(&plain), &document));
  json_t *servers =
      json_object_get(document, json_object_get(document, "servers") ? "servers" : "mcpServers");
  if (json_object_size(servers) == 0) return bt_fail(BT_USAGE, "it lists no servers under `mcpServers`");
  for (bt_walk server = {.object = servers}; bt_walk_next(&server);)
    BT_TRY(write_server(out, server.key.bytes, server.value, json_object_get(tools, server.key.bytes)));
  return bt_buffer_check(out);
}
