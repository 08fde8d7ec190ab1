/* An office document is a ZIP archive of XML parts that name each other. libzip and libxml2 read them.
 *
 * Elements and attributes are matched by their local names, which suits both editions of the standard. No
 * entity is expanded, and a part with a DTD is refused. */
#ifndef BT_TOOLS_CONTENT_PROGRAM_PACKAGE_H
#define BT_TOOLS_CONTENT_PROGRAM_PACKAGE_H

#include "base/buffer.h"
#include <libxml/xmlreader.h>

void package_open(bt_span archive);
bool package_has(const char *path);
/* The root of a part; NULL if `path` is NULL or there is no such part. */
xmlNode *package_read(const char *path);
/* Calls `visit` with each element called `name`, holding only one at a time, for the parts that are large. */
void package_each(const char *path, const char *name, void (*visit)(xmlNode *element));

/* What a part refers to. */
typedef struct {
  const char *path;
  xmlNode *relations; /* or NULL */
} package_part;

/* "" stands for the package itself. */
package_part package_part_at(const char *path);
/* The path or URL that one of its relations leads to, or NULL. */
const char *package_target(package_part part, const xmlNode *relation);
const char *package_target_by_id(package_part part, const char *id);
/* `type` is the last word of the relation's type, such as "styles". */
bool package_relation_is(const xmlNode *relation, const char *type);
const char *package_target_by_type(package_part part, const char *type);

/* All of these accept a NULL node. */
bool xml_is(const xmlNode *node, const char *name);
xmlNode *xml_first(const xmlNode *parent, const char *name);
xmlNode *xml_next(const xmlNode *sibling, const char *name);
const char *xml_attribute(const xmlNode *node, const char *name); /* or NULL */
bool xml_attribute_is(const xmlNode *node, const char *name, const char *value);
/* For a flag such as <strike/>, which is on unless it is NULL or its `val` turns it off. */
bool xml_is_on(const xmlNode *flag);
long xml_number(const xmlNode *node, const char *name, long fallback);
const char *xml_text(const xmlNode *node); /* never NULL */
#define XML_EACH(node, parent, name)                                                                         \
  for (xmlNode * (node) = xml_first(parent, name); (node); (node) = xml_next(node, name))

/* The printers of each kind of document. `sheet` is the one that is wanted, or NULL. */
void word_print(package_part document, xmlNode *root);
void slides_print(package_part presentation, xmlNode *root);
void workbook_print(package_part workbook, xmlNode *root, const char *sheet);
#endif
