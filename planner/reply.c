#include "planner/reply.h"

#include <strings.h>

#define BLANKS " \t\r"

static const char *next_line(const char *line) {
  line += strcspn(line, "\n");
  return line + (*line == '\n');
}

static bool rest_is_blank(const char *text) {
  text += strspn(text, BLANKS);
  return *text == '\n' || *text == '\0';
}

/* Where the block that starts at `line` ends: at a fence of `width` or more that is last on its line. Models
 * often put it straight after the code. */
static const char *closing_fence(const char *line, size_t width) {
  for (const char *at = line; (at = strchr(at, '`'));) {
    size_t run = strspn(at, "`");
    if (run >= width && rest_is_blank(at + run)) return at;
    at += run;
  }
  return NULL;
}

bool bt_reply_find_plan(const char *reply, bt_span *out) {
  bool found = false, found_lua = false;
  for (const char *at = reply; (at = strstr(at, "```"));) {
    size_t width = strspn(at, "`");
    const char *language = at + width + strspn(at + width, BLANKS);
    size_t language_length = strcspn(language, BLANKS "\n`");
    at = language + language_length;
    if (!rest_is_blank(at)) continue; /* prose that mentions a fence */
    const char *start = next_line(at), *end = closing_fence(start, width);
    if (!end) break;
    bool is_lua = language_length == 3 && strncasecmp(language, "lua", 3) == 0;
    if (is_lua || (language_length == 0 && !found_lua)) {
      *out = (bt_span){start, (size_t)(end - start)};
      found = true;
      found_lua = is_lua;
    }
    at = next_line(end);
  }
  return found;
}
