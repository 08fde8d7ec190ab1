/* `files`: read, list, search, write and edit under given roots.
 *
 * Anyone may have written a file, or named one, so all that is read is untrusted unless the configuration
 * says otherwise. Even then it bears the labels of what was written there. */
#include "base/text.h"
#include "tools/builtin/builtin.h"
#include "tools/builtin/family.h"
#include "tools/builtin/file_access.h"
#include "tools/builtin/file_labels.h"

#define READING_MEMBERS 3

static bt_status load_text(const bt_files_call *use, char **real, bt_buffer *content) {
  const char *path;
  BT_TRY(bt_family_text(use->call, "path", "", &path));
  BT_TRY(bt_files_locate(use, path, real));
  BT_TRY(bt_files_load(use, *real, content));
  BT_TRY(bt_labels_read_path(use->call, *real)); /* again, for a command that wrote it meanwhile */
  if (memchr(bt_buffer_string(content), 0, content->length)) return bt_fail(BT_TOOL, "%s is not text", path);
  return BT_OK;
}

static bt_status read_file(const bt_tool *tool, const bt_call *call, bt_tool_outcome *out) {
  BT_AUTO_FREE char *real = NULL;
  BT_AUTO_BUFFER bt_buffer content = {0};
  BT_AUTO(bt_files_end) bt_files_call use = {0};
  BT_TRY(bt_files_begin(tool, call, &use, out));
  BT_TRY(load_text(&use, &real, &content));
  return bt_json_made(bt_json_string(bt_without_bom(bt_buffer_span(&content))), &out->value);
}

static bt_status write_file(const bt_tool *tool, const bt_call *call, bt_tool_outcome *out) {
  BT_AUTO_FREE char *real = NULL;
  const char *path;
  BT_AUTO(bt_files_end) bt_files_call use = {0};
  BT_TRY(bt_files_begin(tool, call, &use, out));
  out->value = json_null();
  BT_TRY(bt_family_text(call, "path", "", &path));
  BT_TRY(bt_files_locate(&use, path, &real));
  return bt_files_store(&use, real, bt_json_span(json_object_get(call->args, "content")));
}

/* Appends `text` with the file's own line endings. */
static void add_with_endings(bt_buffer *out, bt_span text, bool crlf) {
  for (size_t at = 0; at < text.length; at++) {
    if (crlf && text.bytes[at] == '\n' && (at == 0 || text.bytes[at - 1] != '\r')) bt_buffer_char(out, '\r');
    bt_buffer_char(out, text.bytes[at]);
  }
}

static bool has_only_crlf(bt_span text) {
  const char *end = text.bytes + text.length, *feed = memchr(text.bytes, '\n', text.length);
  if (!feed) return false;
  for (; feed; feed = memchr(feed + 1, '\n', (size_t)(end - feed - 1)))
    if (feed == text.bytes || feed[-1] != '\r') return false;
  return true;
}

static bt_status replace(bt_span content, const json_t *args, bt_buffer *out, json_int_t *count) {
  BT_AUTO_BUFFER bt_buffer old = {0};
  BT_AUTO_BUFFER bt_buffer new = {0};
  bool crlf = has_only_crlf(content);
  add_with_endings(&old, bt_json_span(json_object_get(args, "old")), crlf);
  add_with_endings(&new, bt_json_span(json_object_get(args, "new")), crlf);
  BT_TRY(bt_buffer_check(&old));
  BT_TRY(bt_buffer_check(&new));
  if (old.length == 0) return bt_fail(BT_TOOL, "`old` is empty");

  const char *rest = content.bytes, *end = content.bytes + content.length, *found;
  for (; (found = memmem(rest, (size_t)(end - rest), old.bytes, old.length)); rest = found + old.length) {
    bt_buffer_add(out, rest, (size_t)(found - rest));
    bt_buffer_add(out, bt_buffer_string(&new), new.length);
    ++*count;
  }
  bt_buffer_add(out, rest, (size_t)(end - rest));
  if (*count == 0) return bt_fail(BT_TOOL, "`old` is not in the file");
  if (*count > 1 && !bt_json_get_flag(args, "all"))
    return bt_fail(BT_TOOL, "`old` is in the file %lld times: give more of its context, or all = true",
                   *count);
  return bt_as_kind(bt_buffer_check(out), BT_TOOL);
}

static bt_status edit_file(const bt_tool *tool, const bt_call *call, bt_tool_outcome *out) {
  BT_AUTO_FREE char *real = NULL;
  BT_AUTO_BUFFER bt_buffer content = {0};
  BT_AUTO_BUFFER bt_buffer edited = {.ceiling = BT_FILES_MAX_SIZE + 1};
  json_int_t count = 0;
  BT_AUTO(bt_files_end) bt_files_call use = {0};
  BT_TRY(bt_files_begin(tool, call, &use, out));
  BT_TRY(load_text(&use, &real, &content));
  BT_TRY(replace(bt_buffer_span(&content), call->args, &edited, &count));
  BT_TRY(bt_files_store(&use, real, bt_buffer_span(&edited)));
  return bt_json_made(json_integer(count), &out->value);
}

static void end_run(const bt_tool *tool, const char *run) {
  bt_pool_release(((const bt_files *)tool->state)->pool, run);
}

static void free_files(void *state) {
  bt_files *files = state;
  bt_pool_free(files->pool);
  bt_sandbox_free(files->sandbox);
  bt_roots_free(&files->roots);
  json_decref(files->settings);
  free(files);
}

static const bt_member members[] = {
    {"read",
     "Gives the text of a file. Every path must be within: ",
     "{'params': {'path': 'string'}, 'returns': 'string', 'effect': 'read'}",
     {.invoke = read_file, .isolates = true, .run_ended = end_run, .free_state = free_files}},
    {"list",
     "Lists a folder, or without `path` all the roots. `name` is a pattern such as *.md",
     "{'params': {'path': 'string?', 'name': 'string?', 'recursive': 'boolean?'}, 'effect': 'read',"
     " 'returns': [{'path': 'string', 'type': {'$oneof': ['file', 'folder', 'link', 'other']},"
     " 'size': 'integer'}]}",
     {.invoke = bt_files_list, .isolates = true}},
    {"search",
     "Finds the lines that hold exactly `text`, in the files under `path` whose names match `name`",
     "{'params': {'text': 'string', 'path': 'string?', 'name': 'string?'}, 'effect': 'read',"
     " 'returns': [{'path': 'string', 'line': 'integer', 'text': 'string'}]}",
     {.invoke = bt_files_search, .isolates = true}},
    {"write",
     "Creates or replaces a file, and makes its folders",
     "{'params': {'path': 'string', 'content': 'string'}, 'effect': 'write', 'free': ['content']}",
     {.invoke = write_file, .isolates = true}},
    {"edit",
     "Replaces the exact text `old`, which must occur once unless `all` is set. Gives the count",
     "{'params': {'path': 'string', 'old': 'string', 'new': 'string', 'all': 'boolean?'},"
     " 'returns': 'integer', 'effect': 'write', 'free': ['old', 'new']}",
     {.invoke = edit_file, .isolates = true}},
};

static bt_status set_up(bt_files *files, const bt_site *site, const json_t *spec) {
  json_auto_t *roots = json_array_size(json_object_get(spec, "roots")) > 0
                           ? bt_json_share(json_object_get(spec, "roots"))
                           : json_pack("[s]", ".");
  json_auto_t *given = NULL, *grants = NULL;
  BT_TRY(bt_at_key(bt_roots_make(site->folder, roots, &files->roots), "roots"));
  BT_TRY(bt_grants_of(spec, &given));
  if (!bt_json_get_flag(spec, "read_only") &&
      !json_object_get(json_object_get(given, "filesystem"), "allowWrite"))
    BT_TRY(bt_json_made(json_pack("{s{sO}}", "filesystem", "allowWrite", files->roots.real), &grants));
  BT_TRY(bt_grants_unite(given, grants, &files->settings));
  files->context = &site->sandbox;
  BT_TRY(bt_sandbox_new(files->settings, &site->sandbox, &files->sandbox));
  return bt_pool_new((bt_pool_options){0}, &files->pool);
}

static bt_status add_tools(bt_registry *registry, const char *name, const json_t *spec, bt_files *files) {
  const json_t *readers = json_object_get(spec, "readers"), *audience = json_object_get(spec, "audience");
  BT_AUTO_BUFFER bt_buffer where = {0};
  bt_tool *tools[BT_COUNT(members)];
  size_t index;
  json_t *root;
  json_array_foreach (files->roots.real, index, root)
    bt_buffer_format(&where, "%s%s", index ? ", " : "",
                     bt_roots_shown(&files->roots, json_string_value(root)));

  /* What others can read there, they can also read when it is written there. */
  bool shared = json_is_string(readers) || json_array_size(readers) > 0;
  const char *writing_audience = audience ? json_string_value(audience) : shared ? "public" : "user";
  json_auto_t *reading =
      json_pack("{sO* sO*}", "readers", readers, "trusted", json_object_get(spec, "trusted"));
  json_auto_t *writing = json_pack("{ss}", "audience", writing_audience);
  if (!reading || !writing) {
    free_files(files);
    return bt_out_of_memory();
  }
  size_t count = bt_json_get_flag(spec, "read_only") ? READING_MEMBERS : BT_COUNT(members);
  BT_TRY(bt_family_add(registry,
                       &(bt_family){name, members, count, files, bt_buffer_string(&where), reading, writing},
                       tools));
  for (index = 0; index < count; index++) tools[index]->contract.stores = true;
  return BT_OK;
}

bt_status bt_files_declare(bt_registry *registry, const char *name, const json_t *given) {
  static const bt_key keys[] = {{"roots", BT_IS_TEXTS},
                                {"name", BT_IS_TEXT},
                                {"read_only", BT_IS_FLAG},
                                {"trusted", BT_IS_FLAG},
                                {"readers", BT_IS_TEXT | BT_IS_TEXTS},
                                {"audience", BT_IS_TEXT},
                                {"sandbox", BT_IS_OBJECT},
                                {"isolation", BT_IS_TEXT | BT_IS_OBJECT},
                                {0}};
  json_auto_t *spec = json_is_string(given)        ? json_pack("{s[O]}", "roots", given)
                      : json_array_size(given) > 0 ? json_pack("{sO}", "roots", given)
                                                   : bt_json_share(given);
  BT_TRY(bt_json_check_keys(spec, keys, BT_CONFIG));
  if (bt_json_get_text(spec, "name")) name = bt_json_get_text(spec, "name");
  bt_files *files = calloc(1, sizeof *files);
  if (!files) return bt_out_of_memory();
  bt_status status = set_up(files, &registry->site, spec);
  if (bt_failed(status)) free_files(files);
  return bt_failed(status) ? status : add_tools(registry, name, spec, files);
}
