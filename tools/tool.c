/* Makes a tool's contract from its keys. */
#include "base/text.h"
#include "tools/registry.h"

#define MAX_NAME 128

static const bt_key tool_keys[] = {
    {"description", BT_IS_TEXT},
    {"params", BT_IS_OBJECT},
    {"returns", BT_IS_TEXT | BT_IS_LIST | BT_IS_OBJECT},
    {"command", BT_IS_TEXTS | BT_IS_FUNCTION},
    {"run", BT_IS_FUNCTION},
    {"effect", BT_IS_TEXT},
    {"audience", BT_IS_TEXT | BT_IS_TEXTS | BT_IS_FUNCTION},
    {"discloses", BT_IS_TEXTS},
    {"free", BT_IS_TEXTS},
    {"trusted", BT_IS_FLAG | BT_IS_TEXTS | BT_IS_FUNCTION},
    {"strict", BT_IS_FLAG},
    {"releases", BT_IS_OBJECT},
    {"owner", BT_IS_FUNCTION},
    {"complete", BT_IS_FUNCTION},
    {"lookup", BT_IS_FLAG},
    {"readers", BT_IS_TEXT | BT_IS_TEXTS | BT_IS_FUNCTION},
    {"same_readers", BT_IS_FLAG},
    {"store", BT_IS_FUNCTION | BT_IS_TEXT},
    {"sandbox", BT_IS_OBJECT},
    {"isolation", BT_IS_TEXT | BT_IS_OBJECT},
    {"secrets", BT_IS_TEXTS},
    {"errors", BT_IS_TEXTS},
    {"names", BT_IS_FLAG},
    {"idempotent", BT_IS_FLAG},
    {"once", BT_IS_FUNCTION},
    {"concurrent", BT_IS_FLAG},
    {0},
};

/* A tool of one of these names would hide what every plan relies on, or pass for another source. */
static const char *const reserved[] = {
    "assert", "date",   "describe", "earlier", "error",    "input",    "ipairs", "json",  "llm",
    "map",    "math",   "next",     "oneof",   "optional", "os",       "pairs",  "pcall", "print",
    "schema", "select", "string",   "table",   "tonumber", "tostring", "type",   "user",  "utf8"};

bool bt_tool_name_is_free(bt_span name) {
  return bt_is_identifier(name) && !bt_is_among(name, reserved, BT_COUNT(reserved));
}

static bt_status check_name(const char *name) {
  bt_span first = {name, strcspn(name, ".")};
  if (strlen(name) > MAX_NAME) return bt_fail(BT_CONFIG, "a name has at most %d bytes", MAX_NAME);
  if (!bt_is_identifier(first) ||
      (name[first.length] && !bt_is_identifier(bt_span_of(name + first.length + 1))))
    return bt_fail(BT_CONFIG, "a name must be a Lua identifier, such as send_mail, or two joined by a dot");
  if (!bt_tool_name_is_free(first))
    return bt_fail(BT_CONFIG, "plans already use the name '%.*s'; choose another", (int)first.length, name);
  return BT_OK;
}

static bt_status read_types(const json_t *spec, bt_contract *contract) {
  json_auto_t *none = json_array(), *process = json_pack("{s:s,s:s,s:s}", "code", "integer", "stdout",
                                                         "string", "stderr", "string");
  const json_t *params = json_object_get(spec, "params"), *returns = json_object_get(spec, "returns");
  BT_TRY(bt_at_key(
      bt_within(bt_type_parse(params && !json_is_null(params) ? params : none, &contract->params), "params"),
      "params"));
  /* A schema that lists no properties reads as a map, which is a record that has only undeclared fields. */
  if (contract->params->kind == BT_TYPE_MAP || contract->params->kind == BT_TYPE_ANY)
    contract->params->kind = BT_TYPE_RECORD;
  if (contract->params->kind != BT_TYPE_RECORD)
    return bt_at_key(bt_fail(BT_CONFIG, "'params' must be a record, such as { to = \"email\" }"), "params");
  if (!returns || json_is_null(returns)) return BT_OK;
  if (bt_span_is(bt_json_span(returns), "process")) returns = process;
  return bt_at_key(bt_within(bt_type_parse(returns, &contract->returns), "returns"), "returns");
}

static bt_status no_such_field(const char *key, const char *name, const char *what, const bt_type *record) {
  bt_nearest nearest = {.wanted = name};
  for (size_t i = 0; i < record->field_count; i++) bt_nearest_offer(&nearest, record->fields[i].name);
  return bt_at_key(nearest.best ? bt_fail(BT_CONFIG, "'%s' names '%s', which is not %s; did you mean '%s'?",
                                          key, name, what, nearest.best)
                                : bt_fail(BT_CONFIG, "'%s' names '%s', which is not %s", key, name, what),
                   key);
}

/* A mistyped name here would leave a parameter unchecked, so it is an error. */
static bt_status read_parameter_list(const json_t *spec, const char *key, const bt_type *params,
                                     json_t **out) {
  const json_t *list = json_object_get(spec, key);
  if (!list || json_is_null(list)) return BT_OK;
  BT_TRY(bt_json_made(json_is_string(list) ? json_pack("[O]", list) : bt_json_share(list), out));
  for (bt_walk name = {.of = *out}; params && bt_walk_next(&name);)
    if (!bt_type_field(params, json_string_value(name.value)))
      return no_such_field(key, json_string_value(name.value), "a parameter", params);
  return BT_OK;
}

static bt_status check_trusted_path(const bt_type *type, const char *path) {
  BT_AUTO_FREE char *steps = strdup(path);
  char *rest = steps;
  if (!steps) return bt_out_of_memory();
  for (const char *name; type && (name = strsep(&rest, "."));) {
    while (type->kind == BT_TYPE_LIST) type = type->element;
    if (type->kind == BT_TYPE_ANY || type->kind == BT_TYPE_UNION) break;
    const bt_type *field = bt_type_field(type, name);
    if (!field && !bt_type_invites_others(type))
      return no_such_field("trusted", name, "a field of the result", type);
    type = field ? field : type->element;
  }
  return BT_OK;
}

static bt_status read_effect(const char *effect, bt_effect *out) {
  static const bt_effect declarable[] = {BT_EFFECT_READ, BT_EFFECT_WRITE, BT_EFFECT_IRREVERSIBLE};
  *out = BT_EFFECT_UNDECLARED;
  if (!effect) return BT_OK;
  for (size_t i = 0; i < BT_COUNT(declarable); i++) {
    if (strcmp(effect, bt_effect_name(declarable[i])) != 0) continue;
    *out = declarable[i];
    return BT_OK;
  }
  return bt_at_key(
      bt_fail(BT_CONFIG, "'effect' is \"read\", \"write\" or \"irreversible\", not \"%s\"", effect),
      "effect");
}

static bt_status read_free(const json_t *spec, const bt_type *params, json_t **out) {
  const json_t *names = json_object_get(spec, "free");
  if (!params || json_array_size(names) != 1 || !bt_json_has_text(names, "*"))
    return read_parameter_list(spec, "free", params, out);
  BT_TRY(bt_json_made(json_array(), out));
  for (size_t i = 0; i < params->field_count; i++)
    BT_TRY(bt_json_append(*out, json_string(params->fields[i].name)));
  return BT_OK;
}

/* `params` is NULL while they are not known. */
static bt_status read_arguments_policy(const json_t *spec, const bt_type *params, bt_contract *contract) {
  BT_TRY(read_free(spec, params, &contract->free));
  BT_TRY(read_parameter_list(spec, "discloses", params, &contract->discloses));
  const json_t *audience = json_object_get(spec, "audience");
  if (!audience || json_is_null(audience) || bt_span_is(bt_json_span(audience), "user")) return BT_OK;
  if (bt_json_is_function(audience)) {
    contract->audience = BT_AUDIENCE_COMPUTED;
  } else if (bt_span_is(bt_json_span(audience), "public")) {
    contract->audience = BT_AUDIENCE_PUBLIC;
  } else {
    contract->audience = BT_AUDIENCE_PARAMETERS;
    BT_TRY(read_parameter_list(spec, "audience", params, &contract->recipients));
  }
  return BT_OK;
}

static bt_status read_result_policy(const json_t *spec, bt_contract *contract) {
  const json_t *trusted = json_object_get(spec, "trusted"), *readers = json_object_get(spec, "readers");
  contract->trusted = json_is_true(trusted);
  contract->lookup = bt_json_get_flag(spec, "lookup");
  contract->stores = json_object_get(spec, "store") && !json_is_null(json_object_get(spec, "store"));
  contract->same_readers = bt_json_get_flag(spec, "same_readers");
  contract->strict = bt_json_get_flag(spec, "strict");
  contract->trusted_computed = bt_json_is_function(trusted);
  if (json_is_array(trusted)) contract->trusted_paths = bt_json_share(trusted);
  for (bt_walk path = {.of = contract->trusted_paths}; bt_walk_next(&path);) {
    if (json_string_length(path.value) == 0)
      return bt_at_key(bt_fail(BT_CONFIG, "'trusted' has an empty path"), "trusted");
    BT_TRY(check_trusted_path(contract->returns, json_string_value(path.value)));
  }
  if (bt_json_is_function(readers)) {
    contract->readers = BT_READERS_COMPUTED;
  } else if (json_is_array(readers)) {
    contract->readers = BT_READERS_LISTED;
    contract->reader_names = bt_json_share(readers);
  } else if (bt_span_is(bt_json_span(readers), "public")) {
    contract->readers = BT_READERS_PUBLIC;
  } else if (json_is_string(readers) && !bt_span_is(bt_json_span(readers), "user")) {
    return bt_at_key(bt_fail(BT_CONFIG, "'readers' is \"public\", a list of names or a function"), "readers");
  }
  return BT_OK;
}

/* A redactor that says nothing else of its readers has those that it releases to. */
static bt_status read_releases(const json_t *spec, bt_contract *contract) {
  static const bt_key keys[] = {{"from", BT_IS_TEXT | BT_IS_TEXTS | BT_IS_REQUIRED},
                                {"to", BT_IS_TEXT | BT_IS_TEXTS | BT_IS_REQUIRED},
                                {0}};
  const json_t *releases = json_object_get(spec, "releases");
  if (!releases || json_is_null(releases)) return BT_OK;
  BT_TRY(bt_json_check_keys(releases, keys, BT_CONFIG));
  BT_TRY(read_parameter_list(releases, "from", NULL, &contract->releases_from));
  BT_TRY(read_parameter_list(releases, "to", NULL, &contract->releases_to));
  bool public = bt_json_has_text(contract->releases_to, "public");
  if (public) {
    json_decref(bt_steal(&contract->releases_to));
    BT_TRY(bt_json_made(json_string("public"), &contract->releases_to));
  }
  if (json_object_get(spec, "readers")) return BT_OK;
  contract->readers = public ? BT_READERS_PUBLIC : BT_READERS_LISTED;
  if (!public) contract->reader_names = json_incref(contract->releases_to);
  return BT_OK;
}

static bt_status read_contract(const char *name, bt_tool *tool) {
  bt_contract *contract = &tool->contract;
  const char *description = bt_json_get_text(tool->spec, "description");
  BT_TRY(check_name(name));
  BT_TRY(bt_json_check_keys(tool->spec, tool_keys, BT_CONFIG));
  BT_TRY(bt_format(&contract->name, "%s", name));
  BT_TRY(bt_format(&contract->description, "%s", description ? description : ""));
  BT_TRY(read_types(tool->spec, contract));
  BT_TRY(read_effect(bt_json_get_text(tool->spec, "effect"), &contract->effect));
  contract->names = bt_json_get_flag(tool->spec, "names");
  contract->idempotent = bt_json_get_flag(tool->spec, "idempotent");
  BT_TRY(read_parameter_list(tool->spec, "errors", NULL, &contract->errors));
  bool params_known = tool->kind || json_object_get(tool->spec, "params");
  BT_TRY(read_arguments_policy(tool->spec, params_known ? contract->params : NULL, contract));
  BT_TRY(read_result_policy(tool->spec, contract));
  return bt_at_key(bt_within(read_releases(tool->spec, contract), "releases"), "releases");
}

bt_status bt_tool_new(const char *name, const json_t *spec, const bt_tool_kind *kind, void *state,
                      bt_tool **out) {
  bt_tool *tool = *out = calloc(1, sizeof *tool);
  if (!tool) {
    if (kind && kind->free_state) kind->free_state(state);
    return bt_out_of_memory();
  }
  *tool = (bt_tool){.spec = bt_json_share(spec), .kind = kind, .state = state};
  bt_status status = read_contract(name, tool);
  if (bt_failed(status)) bt_tool_free(bt_steal(out));
  return bt_as_kind(status, BT_CONFIG);
}

void bt_tool_free(bt_tool *tool) {
  if (!tool) return;
  if (tool->kind && tool->kind->free_state) tool->kind->free_state(tool->state);
  bt_contract *contract = &tool->contract;
  json_t *held[] = {tool->spec,
                    contract->recipients,
                    contract->discloses,
                    contract->free,
                    contract->trusted_paths,
                    contract->reader_names,
                    contract->errors,
                    contract->releases_from,
                    contract->releases_to,
                    contract->public_sources};
  for (size_t i = 0; i < BT_COUNT(held); i++) json_decref(held[i]);
  bt_type_free(contract->params);
  bt_type_free(contract->returns);
  free(contract->name);
  free(contract->description);
  free(tool);
}

bt_status bt_tool_spec_under(const json_t *spec, const bt_tool *declared, json_t **out) {
  json_auto_t *merged = json_is_object(spec) ? json_copy((json_t *)spec) : json_object();
  /* Such a tool's keys hold only for the way in which we run it, as a shell's do for its overlay. */
  if (declared && declared->kind && declared->kind->contract_for) declared = NULL;
  if (declared && json_is_object(declared->spec) &&
      json_object_update_new(merged, json_deep_copy(declared->spec)))
    return bt_out_of_memory();
  static const char *const bodies[] = {"command", "run", "sandbox", "isolation"};
  for (size_t i = 0; i < BT_COUNT(bodies); i++) json_object_del(merged, bodies[i]);
  return bt_json_made(bt_steal(&merged), out);
}
