#include "tools/content/program/package.h"

#include "tools/content/program/parser.h"
#include <zip.h>

#define MAX_UNPACKED ((size_t)512 << 20) /* bytes of all the parts that are read */
#define XML_OPTIONS (XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING | XML_PARSE_NOCDATA)

static zip_t *archive;

void package_open(bt_span bytes) {
  zip_source_t *source = parser_need(zip_source_buffer_create(bytes.bytes, bytes.length, 0, NULL));
  archive = zip_open_from_source(source, ZIP_RDONLY, NULL);
  if (!archive) parser_fail("it is a damaged ZIP archive or office document, not text");
}

bool package_has(const char *path) { return path && zip_name_locate(archive, path, ZIP_FL_NOCASE) >= 0; }

static _Noreturn void damaged(const char *path) {
  parser_fail("its part %.100s is missing or damaged", path);
}

static zip_file_t *open_part(const char *path) {
  zip_file_t *file = zip_fopen(archive, path, ZIP_FL_NOCASE);
  if (!file) damaged(path);
  return file;
}

static int unpack(void *file, char *bytes, int room) {
  static size_t unpacked;
  zip_int64_t count = zip_fread(file, bytes, (zip_uint64_t)room);
  if (count > 0 && (unpacked += (size_t)count) > MAX_UNPACKED)
    parser_fail("it unpacks to over %zu MiB", MAX_UNPACKED >> 20);
  return (int)count;
}

static int close_part(void *file) { return zip_fclose(file); }

xmlNode *package_read(const char *path) {
  if (!package_has(path)) return NULL;
  xmlDoc *document = xmlReadIO(unpack, close_part, open_part(path), NULL, NULL, XML_OPTIONS);
  if (!document || document->intSubset) damaged(path);
  return xmlDocGetRootElement(document);
}

void package_each(const char *path, const char *name, void (*visit)(xmlNode *element)) {
  xmlTextReader *reader =
      parser_need(xmlReaderForIO(unpack, close_part, open_part(path), NULL, NULL, XML_OPTIONS));
  int result = xmlTextReaderRead(reader);
  while (result == 1) {
    int type = xmlTextReaderNodeType(reader);
    if (type == XML_READER_TYPE_DOCUMENT_TYPE) damaged(path);
    if (type != XML_READER_TYPE_ELEMENT || !xml_is(xmlTextReaderCurrentNode(reader), name)) {
      result = xmlTextReaderRead(reader);
      continue;
    }
    xmlNode *element = xmlTextReaderExpand(reader);
    if (!element) damaged(path);
    visit(element);
    result = xmlTextReaderNext(reader);
  }
  if (result < 0) damaged(path);
  xmlFreeTextReader(reader);
}

static int folder_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (int)(slash - path) + 1 : 0;
}

package_part package_part_at(const char *path) {
  BT_AUTO_BUFFER bt_buffer relations = {0};
  bt_buffer_format(&relations, "%.*s_rels/%s.rels", folder_length(path), path, path + folder_length(path));
  return (package_part){path, package_read(bt_buffer_string(&relations))};
}

const char *package_target(package_part part, const xmlNode *relation) {
  const char *target = xml_attribute(relation, "Target");
  if (!target || xml_attribute_is(relation, "TargetMode", "External")) return target;
  if (target[0] == '/') return target + 1;
  bt_buffer path = {0};
  bt_buffer_add(&path, part.path, (size_t)folder_length(part.path));
  for (; strncmp(target, "../", 3) == 0 && path.length > 0; target += 3) {
    bt_buffer_truncate(&path, path.length - 1);
    bt_buffer_truncate(&path, (size_t)folder_length(path.bytes));
  }
  bt_buffer_text(&path, target);
  return parser_need(path.bytes);
}

const char *package_target_by_id(package_part part, const char *id) {
  XML_EACH(relation, part.relations, "Relationship") {
    if (id && xml_attribute_is(relation, "Id", id)) return package_target(part, relation);
  }
  return NULL;
}

bool package_relation_is(const xmlNode *relation, const char *type) {
  const char *whole = xml_attribute(relation, "Type");
  return whole && strcmp(whole + folder_length(whole), type) == 0;
}

const char *package_target_by_type(package_part part, const char *type) {
  XML_EACH(relation, part.relations, "Relationship") {
    if (package_relation_is(relation, type)) return package_target(part, relation);
  }
  return NULL;
}

/* A prefix that was never declared stays in the name. */
static bool has_local_name(const xmlChar *whole, const char *name) {
  const char *colon = strchr((const char *)whole, ':');
  return strcmp(colon ? colon + 1 : (const char *)whole, name) == 0;
}

bool xml_is(const xmlNode *node, const char *name) {
  return node && node->type == XML_ELEMENT_NODE && has_local_name(node->name, name);
}

static xmlNode *find_from(xmlNode *node, const char *name) {
  while (node && !xml_is(node, name)) node = node->next;
  return node;
}

xmlNode *xml_first(const xmlNode *parent, const char *name) {
  return find_from(parent ? parent->children : NULL, name);
}

xmlNode *xml_next(const xmlNode *sibling, const char *name) {
  return find_from(sibling ? sibling->next : NULL, name);
}

static const char *content_of(const xmlNode *text) {
  return text && text->type == XML_TEXT_NODE && text->content ? (const char *)text->content : "";
}

/* A slide has both `id` and `r:id`, and the one with a prefix is the one wanted. */
const char *xml_attribute(const xmlNode *node, const char *name) {
  const char *value = NULL;
  for (const xmlAttr *attribute = node ? node->properties : NULL; attribute; attribute = attribute->next)
    if (has_local_name(attribute->name, name) && (!value || attribute->ns))
      value = content_of(attribute->children);
  return value;
}

bool xml_attribute_is(const xmlNode *node, const char *name, const char *value) {
  const char *found = xml_attribute(node, name);
  return found && strcmp(found, value) == 0;
}

bool xml_is_on(const xmlNode *flag) {
  return flag && !xml_attribute_is(flag, "val", "0") && !xml_attribute_is(flag, "val", "false") &&
         !xml_attribute_is(flag, "val", "off");
}

long xml_number(const xmlNode *node, const char *name, long fallback) {
  const char *text = xml_attribute(node, name);
  long number = text ? strtol(text, NULL, 10) : fallback;
  return number >= INT32_MIN && number <= INT32_MAX ? number : fallback;
}

const char *xml_text(const xmlNode *node) { return content_of(node ? node->children : NULL); }
