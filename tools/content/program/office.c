/* The text of a Word, Excel or PowerPoint document.    usage: PROGRAM [SHEET] <DOCUMENT */
#include "tools/content/program/package.h"
#include "tools/content/program/parser.h"

static const char *find_main_part(void) {
  static const char *const usual[] = {"word/document.xml", "xl/workbook.xml", "ppt/presentation.xml"};
  const char *path = package_target_by_type(package_part_at(""), "officeDocument");
  for (size_t i = 0; i < BT_COUNT(usual) && !package_has(path); i++) path = usual[i];
  if (package_has(path)) return path;
  parser_fail("it is %s, not text", package_has("content.xml") ? "an OpenDocument file" : "a ZIP archive");
}

int main(int count, char **words) {
  const char *sheet = count > 1 ? words[1] : NULL;
  package_open(parser_input());
  package_part main_part = package_part_at(find_main_part());
  xmlNode *root = package_read(main_part.path);
  if (xml_is(root, "workbook"))
    workbook_print(main_part, root, sheet);
  else if (sheet)
    parser_fail("it is not a workbook, so it has no sheets");
  else if (xml_is(root, "presentation"))
    slides_print(main_part, root);
  else
    word_print(main_part, root);
  return EXIT_SUCCESS;
}
