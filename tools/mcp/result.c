#include "tools/mcp/result.h"

#include "tools/mcp/blocks.h"
#include "tools/mcp/message.h"

#define TEXT_FIELD "_text" /* holds the text that came beside a record */

/* NULL unless `text` is JSON. */
static json_t *parsed(const json_t *text) {
  json_t *value = NULL;
  return bt_succeeded(bt_json_parse(bt_json_span(text), &value)) ? value : NULL;
}

/* ---- Failures ---- */

static bool holds_code(const json_t *object, const json_t *code) {
  const json_t *error = json_object_get(object, "error");
  return json_equal(code, json_object_get(object, "code")) || json_equal(code, error) ||
         json_equal(code, json_object_get(error, "code"));
}

/* As in "ENOENT: no such file", after what the official SDKs put before an exception's text. */
static bool opens_with_code(const char *text, bt_span code) {
  const char *colon = strstr(text, ": ");
  bool prefixed = strncmp(text, "Error: ", 7) == 0 || strncmp(text, "Error executing tool ", 21) == 0;
  if (prefixed && colon) text = colon + 2;
  return strncmp(text, code.bytes, code.length) == 0 && (text[code.length] == ':' || !text[code.length]);
}

static const char *code_of(const json_t *result, const json_t *text, const json_t *codes) {
  json_auto_t *document = codes ? parsed(text) : NULL;
  for (bt_walk code = {.of = codes}; bt_walk_next(&code);)
    if (holds_code(json_object_get(result, "structuredContent"), code.value) ||
        holds_code(json_object_get(result, "_meta"), code.value) || holds_code(document, code.value) ||
        opens_with_code(bt_json_span(text).bytes, bt_json_span(code.value)))
      return json_string_value(code.value);
  return NULL;
}

static bool is_failure(const json_t *result, const json_t *failures) {
  const json_t *flag = json_object_get(result, "isError");
  bt_span text = bt_json_span(json_object_get(json_array_get(json_object_get(result, "content"), 0), "text"));
  for (bt_walk start = {.of = failures}; bt_walk_next(&start);)
    if (strncmp(text.bytes, json_string_value(start.value), json_string_length(start.value)) == 0)
      return true;
  return flag && !json_is_false(flag) && !json_is_null(flag);
}

bt_status bt_mcp_result_check(const json_t *result, const json_t *failures, const json_t *codes,
                              bt_deadline deadline) {
  const json_t *structured = json_object_get(result, "structuredContent");
  if (!is_failure(result, failures)) return BT_OK;

  BT_AUTO(bt_mcp_blocks_free) bt_mcp_blocks blocks = {0};
  json_auto_t *warnings = NULL, *text = NULL;
  BT_AUTO_FREE char *written = NULL;
  BT_TRY(bt_mcp_blocks_read(json_object_get(result, "content"), deadline, &warnings, &blocks));
  BT_TRY(bt_mcp_join(blocks.texts, &text));
  const char *why = bt_json_span(text).bytes;
  if (!*why && json_is_object(structured)) BT_TRY(bt_json_text(structured, 0, &written));
  if (!*why) why = written ? written : "the tool failed, and did not say why";
  return bt_with_code(bt_fail(BT_TOOL, "%.*s", BT_MCP_MAX_ERROR_TEXT, why), code_of(result, text, codes));
}

/* ---- Shapes ---- */

/* Whether the type describes this value, and not merely an object with none of its fields. */
static bool describes(const bt_type *type, const json_t *value) {
  json_auto_t *conformed = NULL;
  if (!value || type->kind == BT_TYPE_ANY ||
      !bt_succeeded(bt_type_conform(type, value, BT_EXTRAS_DROPPED, &conformed)))
    return false;
  return json_object_size(conformed) > 0 || json_object_size(value) == 0;
}

/* The Python SDK wraps whatever is not an object, as {"result": VALUE}. */
static const json_t *unwrapped(const json_t *structured) {
  return json_object_size(structured) == 1 ? json_object_iter_value(json_object_iter((json_t *)structured))
                                           : NULL;
}

static bool spells(const json_t *text, const json_t *value) {
  if (!value) return false;
  if (json_equal(text, value)) return true;
  json_auto_t *document = parsed(text);
  return json_equal(document, value);
}

/* The blocks' text that is not just `value` written out. A list may have a block for each element. */
static bt_status text_beside(const json_t *value, const json_t *texts, json_t **out) {
  json_auto_t *rest = json_array();
  const json_t *inner = unwrapped(value), *list = json_is_array(value) ? value : inner;
  for (bt_walk text = {.of = texts}; bt_walk_next(&text);) {
    bool repeats = json_string_length(text.value) == 0 || spells(text.value, inner) ||
                   spells(text.value, value) || spells(text.value, json_array_get(list, text.index));
    if (!repeats) BT_TRY(bt_json_append(rest, json_incref(text.value)));
  }
  return bt_mcp_join(rest, out);
}

/* Text that the configuration never saw must not come under a `trusted = true` that was meant for a record.
 */
static bool has_room_for_text(const bt_contract *contract, const json_t *widened) {
  json_auto_t *conformed = NULL;
  if (contract->trusted || contract->trusted_computed) return false;
  return !contract->returns ||
         (bt_succeeded(bt_type_conform(contract->returns, widened, BT_EXTRAS_DROPPED, &conformed)) &&
          json_object_get(conformed, TEXT_FIELD));
}

/* Gives `value`, with whatever else the blocks say. */
static bt_status give_with_text(const json_t *value, const json_t *texts, const bt_mcp_reading *reading,
                                json_t **out) {
  json_auto_t *rest = NULL, *widened = NULL;
  BT_TRY(text_beside(value, texts, &rest));
  if (json_string_length(rest) == 0) return bt_json_made(bt_json_share(value), out);
  if (json_is_object(value) && !json_object_get(value, TEXT_FIELD)) {
    BT_TRY(bt_json_made(json_copy((json_t *)value), &widened));
    BT_TRY(bt_json_set(widened, TEXT_FIELD, json_incref(rest)));
    if (has_room_for_text(reading->contract, widened)) return bt_json_made(bt_steal(&widened), out);
  }
  BT_TRY(bt_mcp_warn(reading->warnings,
                     bt_json_format("%s also gave text that its result has no room for; with returns = "
                                    "\"content\" a plan gets all of it",
                                    reading->contract->name)));
  return bt_json_made(bt_json_share(value), out);
}

/* The SDKs give a list as one block for each element, and so an empty one as no block. NULL if it is not. */
static json_t *as_elements(const bt_type *element, const json_t *texts) {
  json_auto_t *list = json_array();
  for (bt_walk text = {.of = texts}; bt_walk_next(&text);) {
    bool is_text = describes(element, text.value);
    json_auto_t *value = is_text ? json_incref(text.value) : parsed(text.value);
    if (!value && element->kind == BT_TYPE_ANY) value = json_incref(text.value);
    if (element->kind != BT_TYPE_ANY && !describes(element, value)) return NULL;
    if (json_array_append(list, value) != 0) return NULL;
  }
  return bt_steal(&list);
}

/* The value of the one block that is JSON of the type, among blocks of prose. NULL if there is not just one.
 */
static json_t *sole_document(const bt_type *type, const json_t *texts) {
  json_auto_t *found = NULL;
  for (bt_walk text = {.of = texts}; bt_walk_next(&text);) {
    json_auto_t *value = parsed(text.value);
    if (!describes(type, value)) continue;
    if (found) return NULL;
    found = bt_steal(&value);
  }
  return bt_steal(&found);
}

/* Tries each way in which a value of the type can have been sent, when it is not the structured content. */
static bt_status read_as_type(const json_t *structured, const bt_mcp_blocks *blocks,
                              const bt_mcp_reading *reading, json_t **out) {
  const bt_type *type = reading->contract->returns;
  json_auto_t *text = NULL, *document = NULL, *other = NULL;
  BT_TRY(bt_mcp_join(blocks->texts, &text));
  bool silent = json_string_length(text) == 0;
  if (describes(type, text) && !(silent && structured)) return bt_json_made(bt_steal(&text), out);
  document = parsed(text);
  if (describes(type, document)) return bt_json_made(bt_steal(&document), out);
  if (describes(type, unwrapped(structured)))
    return give_with_text(unwrapped(structured), blocks->texts, reading, out);
  if (silent && structured) return bt_json_made(bt_json_share(structured), out);
  if (type->kind == BT_TYPE_LIST && (other = as_elements(type->element, blocks->texts)))
    return bt_json_made(bt_steal(&other), out);
  if (!document && (other = sole_document(type, blocks->texts)))
    return give_with_text(other, blocks->texts, reading, out);
  if (type->kind == BT_TYPE_ANY) return bt_json_made(bt_steal(document ? &document : &text), out);
  if (silent && type->optional) return bt_json_made(json_null(), out);
  /* Whatever parses is refused later, with the place where it departs from the type. */
  return bt_as_kind(
      bt_within(bt_json_parse(bt_json_span(text), out), "`returns` needs JSON, and the server's text is not"),
      BT_TOOL);
}

json_t *bt_mcp_content_type(void) {
  return json_pack("{ss s[{ss ss}] ss}", "text", "string", "media", "media_type", "string", "base64",
                   "string", "data", "any?");
}

static bt_status read_as_content(const json_t *structured, const bt_mcp_blocks *blocks, json_t **out) {
  json_t *text = NULL;
  BT_TRY(bt_mcp_join(blocks->texts, &text));
  return bt_json_made(json_pack("{so sO sO*}", "text", text, "media", blocks->media, "data", structured),
                      out);
}

bt_status bt_mcp_result_value(const json_t *result, const bt_mcp_reading *reading, json_t **out) {
  const json_t *structured = json_object_get(result, "structuredContent");
  const bt_type *type = reading->contract->returns;
  BT_AUTO(bt_mcp_blocks_free) bt_mcp_blocks blocks = {0};
  if (json_is_null(structured)) structured = NULL;
  BT_TRY(
      bt_mcp_blocks_read(json_object_get(result, "content"), reading->deadline, reading->warnings, &blocks));
  if (reading->form == BT_MCP_AS_CONTENT) return read_as_content(structured, &blocks, out);
  if (structured && (reading->form == BT_MCP_AS_PUBLISHED || describes(type, structured)))
    return give_with_text(structured, blocks.texts, reading, out);

  const json_t *media = json_array_get(blocks.media, 0);
  if (media && json_array_size(blocks.texts) == 1 &&
      (!type || type->kind == BT_TYPE_ANY || describes(type, media)))
    return bt_json_made(bt_json_share(media), out);
  if (media)
    BT_TRY(bt_mcp_warn(reading->warnings,
                       bt_json_format("%s gave media, of which the plan got only a description; with returns "
                                      "= \"content\" it gets the media too",
                                      reading->contract->name)));
  return type ? read_as_type(structured, &blocks, reading, out) : bt_mcp_join(blocks.texts, out);
}
