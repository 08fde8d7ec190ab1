/* Resolves a schema's references once, when it is opened.
 *
 * `links` is an object that serves as several tables, told apart by how a key starts:
 *
 *   "URI", "URI#anchor"   the subschema of that name          "*URI#anchor"   the same, for a dynamic anchor
 *   "@NODE"               the URI of the resource it starts    "$ref@NODE"     [URI, fragment] that it gives
 */
#include "base/schema/checking.h"
#include "base/text.h"
#include <ctype.h>
#include <stdio.h>

#define ROOT_URI "schema:/root" /* of a document that has no $id */
#define NODE_KEY_SIZE 48
#define MAX_URI 2000

static const char *const reference_keywords[] = {"$ref", "$dynamicRef", "$recursiveRef"};

static const char *node_key(char key[NODE_KEY_SIZE], const char *table, const json_t *node) {
  snprintf(key, NODE_KEY_SIZE, "%s@%p", table, (const void *)node);
  return key;
}

/* Appends `path` to a URI that ends in a slash, resolving "." and "..". The first `kept` bytes stay. */
static void add_path(bt_buffer *uri, size_t kept, bt_span path) {
  for (const char *at = path.bytes, *end = at + path.length; at < end;) {
    const char *slash = memchr(at, '/', (size_t)(end - at)), *next = slash ? slash + 1 : end;
    bt_span segment = {at, (size_t)((slash ? slash : end) - at)};
    if (bt_span_is(segment, "..") && uri->length > kept + 1) {
      const char *last = memrchr(uri->bytes + kept, '/', uri->length - kept - 1);
      bt_buffer_truncate(uri, last ? (size_t)(last - uri->bytes) + 1 : kept);
    } else if (!bt_span_is(segment, ".") && !bt_span_is(segment, "..")) {
      bt_buffer_add(uri, at, (size_t)(next - at));
    }
    at = next;
  }
}

/* `reference` against `base`, as in RFC 3986, without its fragment. */
static bt_status resolve(const char *base, const char *reference, char **out) {
  bt_buffer uri = {.ceiling = MAX_URI};
  bt_span own = {reference, strcspn(reference, "#")};
  size_t scheme = strcspn(base, ":") + (strchr(base, ':') != NULL), origin = scheme;
  if (strncmp(base + scheme, "//", 2) == 0) origin += 2 + strcspn(base + scheme + 2, "/");
  if (own.length == 0) {
    bt_buffer_text(&uri, base);
  } else if (reference[strcspn(reference, ":/?#")] == ':') {
    bt_buffer_add(&uri, own.bytes, own.length);
  } else if (reference[0] == '/') {
    bt_buffer_add(&uri, base, reference[1] == '/' ? scheme : origin);
    bt_buffer_add(&uri, own.bytes, own.length);
  } else {
    const char *slash = strrchr(base + origin, '/');
    bt_buffer_add(&uri, base, slash ? (size_t)(slash - base) : origin);
    bt_buffer_char(&uri, '/');
    add_path(&uri, origin, own);
  }
  return bt_as_kind(bt_within(bt_buffer_take(&uri, out), "a schema's $id or $ref"), BT_USAGE);
}

/* Takes `value`. */
static bt_status add_link(bt_schema *schema, const char *key, json_t *value) {
  if (!schema->links) schema->links = json_object();
  return json_object_set_new_nocheck(schema->links, key, value) == 0 ? BT_OK : bt_out_of_memory();
}

static bt_status add_anchor(bt_schema *schema, const json_t *node, const char *uri, const char *name,
                            bool dynamic) {
  BT_AUTO_FREE char *key = NULL;
  if (!name) return BT_OK;
  BT_TRY(bt_format(&key, "*%s#%s", uri, name));
  if (dynamic) BT_TRY(add_link(schema, key, bt_json_share(node)));
  return add_link(schema, key + 1, bt_json_share(node));
}

static bt_status add_references(bt_schema *schema, const json_t *node, const char *base) {
  for (size_t i = 0; i < BT_COUNT(reference_keywords); i++) {
    char key[NODE_KEY_SIZE];
    BT_AUTO_FREE char *uri = NULL;
    const char *reference = bt_json_get_text(node, reference_keywords[i]);
    if (!reference) continue;
    const char *mark = strchr(reference, '#');
    BT_TRY(resolve(base, reference, &uri));
    BT_TRY(add_link(schema, node_key(key, reference_keywords[i], node),
                    json_pack("[ss]", uri, mark ? mark + 1 : "")));
  }
  return BT_OK;
}

static bt_status add_resource(bt_schema *schema, const json_t *node, const char *uri) {
  char key[NODE_KEY_SIZE];
  BT_TRY(add_link(schema, uri, bt_json_share(node)));
  return add_link(schema, node_key(key, "", node), json_string(uri));
}

static bt_status index_node(bt_schema *schema, const json_t *node, const char *base) {
  static const char *const data[] = {"const", "enum", "default", "examples", "required"};
  static const char *const maps[] = {"properties", "patternProperties", "dependentSchemas",
                                     "$defs",      "definitions",       "dependencies"};
  BT_AUTO_FREE char *own = NULL;
  if (!json_is_object(node) && !json_is_array(node)) return BT_OK;
  const char *id = bt_json_get_text(node, "$id");
  if (schema->reference_is_alone && json_object_get(node, "$ref")) id = NULL;
  if (id && id[0] != '#') {
    BT_TRY(resolve(base, id, &own));
    base = own;
    BT_TRY(add_resource(schema, node, base));
  }
  const char *mark = id ? strchr(id, '#') : NULL;
  if (mark && mark[1]) BT_TRY(add_anchor(schema, node, base, mark + 1, false));
  BT_TRY(add_anchor(schema, node, base, bt_json_get_text(node, "$anchor"), false));
  BT_TRY(add_anchor(schema, node, base, bt_json_get_text(node, "$dynamicAnchor"), true));
  if (bt_json_get_flag(node, "$recursiveAnchor")) BT_TRY(add_anchor(schema, node, base, "", true));
  BT_TRY(add_references(schema, node, base));
  for (bt_walk part = {.of = node}; bt_walk_next(&part);) {
    if (part.key.bytes && bt_is_among(part.key, data, BT_COUNT(data))) continue;
    if (!part.key.bytes || !bt_is_among(part.key, maps, BT_COUNT(maps))) {
      BT_TRY(index_node(schema, part.value, base));
      continue;
    }
    for (bt_walk entry = {.of = part.value}; bt_walk_next(&entry);)
      BT_TRY(index_node(schema, entry.value, base));
  }
  return BT_OK;
}

bt_status bt_schema_open(const json_t *document, bt_schema *out) {
  const char *dialect = bt_json_get_text(document, "$schema");
  *out = (bt_schema){bt_json_share(document), NULL, dialect && strstr(dialect, "/draft-0")};
  BT_TRY(index_node(out, document, ROOT_URI));
  return out->links && !bt_schema_resource(out, document) ? add_resource(out, document, ROOT_URI) : BT_OK;
}

void bt_schema_free(bt_schema *schema) {
  json_decref(bt_steal(&schema->document));
  json_decref(bt_steal(&schema->links));
}

const char *bt_schema_resource(const bt_schema *schema, const json_t *node) {
  char key[NODE_KEY_SIZE];
  if (!schema->links || (node != schema->document && !json_object_get(node, "$id"))) return NULL;
  return json_string_value(json_object_get(schema->links, node_key(key, "", node)));
}

/* Reads one step of a JSON Pointer in a URI into `name`, and gives what follows it. */
static const char *take_step(const char *at, char name[MAX_URI]) {
  size_t length = 0;
  for (; *at && *at != '/' && length < MAX_URI - 1; at++) {
    char byte = *at;
    if (byte == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
      byte = (char)strtol((char[]){at[1], at[2], 0}, NULL, 16);
      at += 2;
    } else if (byte == '~' && (at[1] == '0' || at[1] == '1')) {
      byte = *++at == '0' ? '~' : '/';
    }
    name[length++] = byte;
  }
  name[length] = 0;
  return at;
}

static bt_schema_reference follow_pointer(const bt_schema *schema, const char *uri, const char *pointer) {
  bt_schema_reference found = {json_object_get(schema->links, uri), uri};
  while (found.target && *pointer) {
    char name[MAX_URI];
    pointer = take_step(pointer + 1, name);
    found.target = json_is_array(found.target) ? json_array_get(found.target, strtoul(name, NULL, 10))
                                               : json_object_get(found.target, name);
    if (bt_schema_resource(schema, found.target)) found.uri = bt_schema_resource(schema, found.target);
  }
  return found;
}

static const json_t *find_anchor(const bt_schema *schema, const char *table, const char *uri,
                                 const char *name) {
  char key[2 * MAX_URI];
  snprintf(key, sizeof key, "%s%s#%s", table, uri, name);
  return json_object_get(schema->links, key);
}

bt_schema_reference bt_schema_follow(const bt_schema *schema, const json_t *node, const char *keyword,
                                     const bt_resource_trail *trail) {
  char key[NODE_KEY_SIZE];
  const json_t *link = json_object_get(schema->links, node_key(key, keyword, node));
  const char *uri = json_string_value(json_array_get(link, 0)),
             *fragment = json_string_value(json_array_get(link, 1));
  if (!uri || !fragment) return (bt_schema_reference){0};
  bt_schema_reference found = !*fragment || *fragment == '/'
                                  ? follow_pointer(schema, uri, fragment)
                                  : (bt_schema_reference){find_anchor(schema, "", uri, fragment), uri};
  if (strcmp(keyword, "$ref") == 0 || !find_anchor(schema, "*", uri, fragment)) return found;
  for (; trail; trail = trail->outer) { /* The outermost resource that has the anchor wins. */
    const json_t *anchored = find_anchor(schema, "*", trail->uri, fragment);
    if (anchored) found = (bt_schema_reference){anchored, trail->uri};
  }
  return found;
}

const json_t *bt_schema_target(const bt_schema *schema, const json_t *node) {
  return json_object_get(node, "$ref") ? bt_schema_follow(schema, node, "$ref", NULL).target : NULL;
}
