/* Likely mistakes in what tools declare. What a parameter or a field is for can only be guessed, from its
 * name and its type. */
#include "base/text.h"
#include "runtime/lint/lint.h"
#include <strings.h>

#define WORDS(list) list, BT_COUNT(list)
#define STEM_SIZE 80

/* Whole names that say "send it to", and last words that say "this is an address". */
static const char *const recipient_names[] = {"to",     "cc",        "bcc",       "replyto",
                                              "sendto", "sharewith", "forwardto", "copyto"};
static const char *const recipient_words[] = {"recipient", "attendee", "participant",
                                              "invitee",   "guest",    "webhook"};
static const char *const address_words[] = {"email", "phone", "url", "channel"};
/* Last words that say only what form it has. */
static const char *const form_words[] = {"list",    "addresses", "address", "addr",
                                         "numbers", "number",    "ids",     "id"};

static bool is_one_of(const char *name, const char *const *words, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (strcasecmp(name, words[i]) == 0) return true;
  return false;
}

/* Whether `name` ends with one of the words, or with its plural. */
static bool ends_with_one_of(const char *name, const char *const *words, size_t count) {
  size_t length = strlen(name);
  if (length && name[length - 1] == 's') length--;
  for (size_t i = 0; i < count; i++) {
    size_t wanted = strlen(words[i]);
    if (length >= wanted && strncasecmp(name + length - wanted, words[i], wanted) == 0) return true;
  }
  return false;
}

/* The name without its separators and its form: "cc" for cc_list and ccAddresses. An email_id is a message's.
 */
static const char *stem_of(const char *name, char stem[static STEM_SIZE]) {
  size_t length = 0;
  for (; *name && length + 1 < STEM_SIZE; name++)
    if (*name != '_' && *name != '-') stem[length++] = *name;
  stem[length] = '\0';
  for (size_t i = 0; i < BT_COUNT(form_words) && !strcasestr(stem, "emailid"); i++) {
    size_t size = strlen(form_words[i]);
    if (length <= size || strcasecmp(stem + length - size, form_words[i]) != 0) continue;
    length -= size;
    stem[length] = '\0';
  }
  return stem;
}

static bool can_be(const bt_type *type, bt_type_kind kind) {
  for (size_t i = 0; type->kind == BT_TYPE_UNION && i < type->field_count; i++)
    if (can_be(type->fields[i].type, kind)) return true;
  return type->kind == kind || (type->kind == BT_TYPE_LIST && can_be(type->element, kind));
}

static bool names_recipients(const bt_field *field) {
  static const bt_type_kind never[] = {BT_TYPE_BOOLEAN, BT_TYPE_INTEGER,  BT_TYPE_NUMBER,
                                       BT_TYPE_DATE,    BT_TYPE_DATETIME, BT_TYPE_ONEOF};
  for (size_t i = 0; i < BT_COUNT(never); i++)
    if (field->type->kind == never[i]) return false;
  char space[STEM_SIZE];
  const char *stem = stem_of(field->name, space);
  return is_one_of(stem, WORDS(recipient_names)) || ends_with_one_of(stem, WORDS(recipient_words));
}

static bool is_address(const bt_field *field) {
  char space[STEM_SIZE];
  return names_recipients(field) || can_be(field->type, BT_TYPE_EMAIL) || can_be(field->type, BT_TYPE_URL) ||
         (can_be(field->type, BT_TYPE_STRING) &&
          ends_with_one_of(stem_of(field->name, space), WORDS(address_words)));
}

static bool holds_address(const bt_field *field) {
  const bt_type *type = field->type;
  while (type->kind == BT_TYPE_LIST) type = type->element;
  for (size_t i = 0; i < type->field_count; i++)
    if (holds_address(&type->fields[i])) return true;
  return is_address(field);
}

/* ---- Who sees the arguments ---- */

/* An address given to a private read is only looked up, though a URL is fetched. Where the audience is stated
 * to be the user, an address is taken as data unless its name says otherwise. */
static bool may_reach_someone(const bt_tool *tool, const bt_field *parameter) {
  const bt_contract *contract = &tool->contract;
  if (contract->audience == BT_AUDIENCE_PARAMETERS) return holds_address(parameter);
  if (contract->audience != BT_AUDIENCE_USER) return false;
  bool stated = json_object_get(tool->spec, "audience");
  if (contract->effect == BT_EFFECT_READ)
    return !stated && (can_be(parameter->type, BT_TYPE_URL) || strcasecmp(parameter->name, "url") == 0);
  return stated ? names_recipients(parameter) : holds_address(parameter);
}

static json_t *audience_mend(const bt_contract *contract, const bt_field *parameter) {
  if (bt_is_private_read(contract->effect, contract->audience))
    return json_string("write audience = \"public\"");
  BT_AUTO_BUFFER bt_buffer listed = {0};
  for (bt_walk name = {.of = contract->recipients}; bt_walk_next(&name);)
    bt_buffer_format(&listed, "\"%s\", ", json_string_value(name.value));
  return bt_json_format("write audience = { %s\"%s\" }", bt_buffer_string(&listed), parameter->name);
}

static bt_status check_recipients(bt_lint *lint, const bt_tool *tool) {
  const bt_contract *contract = &tool->contract;
  for (size_t i = 0; i < contract->params->field_count; i++) {
    const bt_field *parameter = &contract->params->fields[i];
    if (bt_json_has_text(contract->recipients, parameter->name) ||
        bt_json_has_text(contract->discloses, parameter->name) || !may_reach_someone(tool, parameter))
      continue;
    BT_TRY(bt_lint_report(
        lint, (bt_finding){BT_UNLISTED_RECIPIENT, contract->name, NULL,
                           bt_json_format(
                               "the parameter %s of %s looks like an address and is not in its audience, so "
                               "private data could go there unchecked",
                               parameter->name, contract->name),
                           audience_mend(contract, parameter)}));
  }
  return BT_OK;
}

static bt_status check_audience(bt_lint *lint, const bt_tool *tool) {
  const char *name = tool->contract.name;
  bool unconfined = !tool->kind || bt_tool_is_hosted(tool);
  if (!tool->audience_assumed && (!unconfined || json_object_get(tool->spec, "audience"))) return BT_OK;
  /* With no arguments and no effect, there is nothing for anyone to see. */
  if (tool->contract.effect == BT_EFFECT_READ && bt_lint_knows_parameters(tool) &&
      tool->contract.params->field_count == 0 && !tool->contract.params->element)
    return BT_OK;
  return bt_lint_report(
      lint,
      (bt_finding){
          BT_NO_AUDIENCE, name, NULL,
          bt_json_format(unconfined ? "%s runs outside any sandbox and states no audience, so it is "
                                      "taken to show its arguments to nobody"
                                    : "%s is remote and states no audience, so it is taken to show its "
                                      "arguments to everyone",
                         name),
          json_string("write audience = \"user\", \"public\", or the parameters that name its recipients")});
}

/* ---- What is trusted ---- */

static bool has_field(const bt_type *type, const char *name) {
  if (!type) return false;
  for (size_t i = 0; i < type->field_count; i++)
    if (strcmp(type->fields[i].name, name) == 0 || has_field(type->fields[i].type, name)) return true;
  return has_field(type->element, name);
}

static const char *last_step(const char *path, char separator) {
  return strrchr(path, separator) ? strrchr(path, separator) + 1 : path;
}

/* As save_note and get_notes do, or keep{ name } and recall{ name }. */
static bool seem_a_pair(const bt_lint *lint, const bt_tool *reader, const bt_tool *writer) {
  const char *noun = last_step(last_step(writer->contract.name, '.'), '_');
  if (noun != last_step(writer->contract.name, '.') && *noun &&
      ends_with_one_of(reader->contract.name, &noun, 1))
    return true;
  const bt_type *params = reader->contract.params;
  for (size_t i = 0; i < params->field_count; i++)
    if (bt_type_field(writer->contract.params, params->fields[i].name) &&
        !bt_lint_is_free(lint, writer, params->fields[i].name))
      return true;
  return false;
}

static bool trusts_what_is_written(const bt_lint *lint, const bt_tool *reader, const bt_tool *writer,
                                   const char *parameter) {
  const bt_contract *contract = &reader->contract;
  for (bt_walk path = {.of = contract->trusted_paths}; bt_walk_next(&path);)
    if (strcmp(last_step(json_string_value(path.value), '.'), parameter) == 0) return true;
  if (!contract->trusted) return false;
  const bt_type *type = contract->returns;
  while (type && type->kind == BT_TYPE_LIST) type = type->element;
  if (type && type->kind == BT_TYPE_RECORD) return has_field(type, parameter);
  return seem_a_pair(lint, reader, writer);
}

static bool share_a_store(const bt_tool *reader, const bt_tool *writer) {
  const json_t *read = json_object_get(reader->spec, "store"),
               *written = json_object_get(writer->spec, "store");
  if (json_is_string(read) && json_is_string(written)) return json_equal(read, written);
  return reader->contract.stores && writer->contract.stores;
}

/* The built-in tools keep their labels themselves, and no other tool writes a note. */
static bool keeps_its_own(const bt_tool *tool) {
  return tool->contract.stores && !json_object_get(tool->spec, "store");
}

static bt_status check_stores(bt_lint *lint, const bt_tool *reader, const bt_tool *writer) {
  if (writer->contract.effect == BT_EFFECT_READ || keeps_its_own(writer) || share_a_store(reader, writer))
    return BT_OK;
  json_auto_t *parameters = writer->contract.free ? json_deep_copy(writer->contract.free) : json_array();
  for (size_t i = 0; i < writer->contract.params->field_count; i++)
    BT_TRY(bt_json_append(parameters, json_string(writer->contract.params->fields[i].name)));
  for (bt_walk each = {.of = parameters}; bt_walk_next(&each);) {
    const char *parameter = json_string_value(each.value), *read = reader->contract.name,
               *write = writer->contract.name;
    if (!trusts_what_is_written(lint, reader, writer, parameter) || !bt_lint_is_free(lint, writer, parameter))
      continue;
    return bt_lint_report(
        lint,
        (bt_finding){
            BT_MISSING_STORE, read, NULL,
            bt_json_format("an outsider's text can be written through the free parameter %s of %s, and %s "
                           "seems to give it back as trusted",
                           parameter, write, read),
            bt_json_format("give %s and %s the same `store`, or take that out of `trusted`", write, read)});
  }
  return BT_OK;
}

/* ---- What a named recipient is given ---- */

/* The field at `path`, if the way to it leads through records alone. */
static const bt_field *field_at(const bt_type *type, const char *path) {
  for (size_t i = 0; type->kind == BT_TYPE_RECORD && i < type->field_count; i++) {
    const bt_field *field = &type->fields[i];
    size_t length = strlen(field->name);
    if (strcmp(path, field->name) == 0) return field;
    if (strncmp(path, field->name, length) == 0 && path[length] == '.')
      return field_at(field->type, path + length + 1);
  }
  return NULL;
}

/* Whether an address in its result is fully trusted, and so counts as named. A path through a list gives one
 * that is only chosen. */
static bool gives_trusted_address(const bt_contract *contract) {
  if (!contract->returns) return false;
  for (bt_walk path = {.of = contract->trusted_paths}; bt_walk_next(&path);) {
    const bt_field *field = field_at(contract->returns, json_string_value(path.value));
    if (field && holds_address(field)) return true;
  }
  return contract->trusted && holds_address(&(bt_field){contract->name, contract->returns});
}

/* A tool that sends to the recipients whom a plan names, with no rule that watches what naming releases. */
static const bt_tool *find_sender(const bt_lint *lint) {
  for (size_t i = 0; i < lint->tool_count; i++) {
    const bt_tool *tool = lint->tools[i];
    bool open = tool->contract.audience == BT_AUDIENCE_PARAMETERS && bt_lint_may_run_unasked(lint, tool);
    for (const bt_lint_rule *rule = lint->rules; open && rule < lint->rules + lint->rule_count; rule++)
      open = rule->word == BT_LINT_ALLOW || !rule->sees_release || !bt_lint_is_about(rule, tool);
    if (open) return tool;
  }
  return NULL;
}

static bt_status check_naming(bt_lint *lint) {
  const bt_tool *sender = find_sender(lint), *directory = NULL;
  for (size_t i = 0; !directory && i < lint->tool_count; i++)
    if (gives_trusted_address(&lint->tools[i]->contract)) directory = lint->tools[i];
  for (size_t i = 0; sender && directory && i < lint->tool_count; i++) {
    const bt_contract *source = &lint->tools[i]->contract;
    if (source->readers != BT_READERS_COMPUTED || source->strict) continue;
    BT_TRY(bt_lint_report(
        lint, (bt_finding){
                  BT_TRUSTED_RECIPIENT, source->name, NULL,
                  bt_json_format("an address from %s is trusted and so counts as named: %s would send one "
                                 "person's data from %s to another, unasked",
                                 directory->contract.name, sender->contract.name, source->name),
                  bt_json_format("write strict = true in %s, so that its readers are final", source->name)}));
  }
  return BT_OK;
}

bt_status bt_lint_check_tools(bt_lint *lint) {
  for (size_t i = 0; i < lint->tool_count; i++) {
    const bt_tool *tool = lint->tools[i];
    BT_TRY(check_recipients(lint, tool));
    BT_TRY(check_audience(lint, tool));
    bool trusts = (tool->contract.trusted || tool->contract.trusted_paths) && !keeps_its_own(tool);
    for (size_t writer = 0; trusts && writer < lint->tool_count; writer++)
      BT_TRY(check_stores(lint, tool, lint->tools[writer]));
  }
  return check_naming(lint);
}
