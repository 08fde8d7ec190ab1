/* `files`: read, list, search, write and edit under given roots.
 *
 * Anyone may have written a file, or named one, so all that is read is untrusted unless the configuration
 * says otherwise. Even then it bears the labels of what was written there. */
#include "tools/builtin/builtin.h"
#include "tools/builtin/family.h"
#include "tools/builtin/file_text.h"
#include "tools/builtin/file_walk.h"

#define READING_MEMBERS 3 /* the first of `members`, which are all that `read_only` gives */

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

#define WALK_ERRORS "'errors': ['not_found', 'forbidden', 'too_large']"

static const bt_family_member members[] = {
    {"read",
     "Gives the text of a file, also of a PDF, Word, Excel or mail file; an image or a scan comes as media. "
     "`part` names an attachment or a sheet. Every path must be within: ",
     "{'params': {'path': 'string', 'from_line': 'integer?', 'to_line': 'integer?', " BT_READING_PARAMS "},"
     " 'returns': 'content', 'effect': 'read',"
     " 'errors': ['not_found', 'forbidden', 'too_large', 'not_text']}",
     {.invoke = bt_files_read, .isolates = true, .run_ended = end_run, .free_state = free_files}},
    {"list",
     "Lists a folder, or without `path` all the roots. `name` is a glob such as *.md or src/**/*.py. "
     "`ignored` includes what .gitignore lists",
     "{'params': {'path': 'string?', 'name': 'string?', 'recursive': 'boolean?', 'ignored': 'boolean?'},"
     " 'returns': [{'path': 'string', 'type': {'$oneof': ['file', 'folder', 'link', 'other']},"
     " 'size': 'integer'}], 'effect': 'read', " WALK_ERRORS "}",
     {.invoke = bt_files_list, .isolates = true}},
    {"search",
     "Finds the lines that hold exactly `text`, or the regular expression `pattern` (PCRE), in the files "
     "under `path` that match the glob `name`",
     "{'params': {'text': 'string?', 'pattern': 'string?', 'ignore_case': 'boolean?', 'path': 'string?',"
     " 'name': 'string?', 'ignored': 'boolean?'}, 'effect': 'read', " WALK_ERRORS ","
     " 'returns': [{'path': 'string', 'line': 'integer', 'text': 'string'}]}",
     {.invoke = bt_files_search, .isolates = true}},
    {"write",
     "Creates or replaces a file, and makes its folders",
     "{'params': {'path': 'string', 'content': 'content', 'encoding': 'string?'},"
     " 'effect': 'write', 'free': ['content'], 'errors': ['forbidden', 'too_large', 'not_text']}",
     {.invoke = bt_files_write, .isolates = true}},
    {"edit",
     "Replaces the exact text `old`, which must occur once unless `all` is set. Gives the count",
     "{'params': {'path': 'string', 'old': 'string', 'new': 'string', 'all': 'boolean?',"
     " 'encoding': 'string?'}, 'returns': 'integer', 'effect': 'write', 'free': ['old', 'new'],"
     " 'errors': ['not_found', 'forbidden', 'too_large', 'not_text', 'no_match', 'many_matches']}",
     {.invoke = bt_files_edit, .isolates = true}},
};

static bt_status set_up(bt_files *files, const bt_tool_site *site, const json_t *spec) {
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
  for (bt_walk root = {.list = files->roots.real}; bt_walk_next(&root);)
    bt_buffer_format(&where, "%s%s", root.index ? ", " : "",
                     bt_roots_shown(&files->roots, json_string_value(root.value)));

  /* What others can read there, they can also read when it is written there. */
  bool shared = json_is_string(readers) || json_array_size(readers) > 0;
  const char *writing_audience = shared ? "public" : "user";
  if (audience) writing_audience = json_string_value(audience);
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
  for (size_t index = 0; index < count; index++) tools[index]->contract.stores = true;
  return BT_OK;
}

/* One root, or a list of them, stands for a table with only `roots`. */
static json_t *spelt_out(const json_t *given) {
  if (json_is_string(given)) return json_pack("{s[O]}", "roots", given);
  if (json_array_size(given) > 0) return json_pack("{sO}", "roots", given);
  return bt_json_share(given);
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
  json_auto_t *spec = spelt_out(given);
  BT_TRY(bt_json_check_keys(spec, keys, BT_CONFIG));
  if (bt_json_get_text(spec, "name")) name = bt_json_get_text(spec, "name");
  bt_files *files = calloc(1, sizeof *files);
  if (!files) return bt_out_of_memory();
  bt_status status = set_up(files, &registry->site, spec);
  if (!bt_failed(status)) return add_tools(registry, name, spec, files);
  free_files(files);
  return status;
}
