#include "planner/reply.h"

#include "model/thinking.h"
#include <strings.h>

#define BLANKS " \t\r"
#define MAX_THINKING_TAGS 256 /* each may cost one reading of the reply */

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

/* Whether the tag is in a string or a comment of a block of code, as in a plan that strips such tags. */
static bool is_quoted_in_code(const char *reply, const char *tag) {
  bool in_block = false;
  for (const char *at = reply; (at = memmem(at, (size_t)(tag - at), "```", 3)); at += strspn(at, "`"))
    in_block = !in_block;
  const char *line = memrchr(reply, '\n', (size_t)(tag - reply));
  line = line ? line + 1 : reply;
  size_t length = (size_t)(tag - line);
  return in_block && (memchr(line, '"', length) || memchr(line, '\'', length) ||
                      memmem(line, length, "[[", 2) || memmem(line, length, "--", 2));
}

const char *bt_reply_after_thinking(const char *reply) {
  const char *end = reply + strlen(reply);
  bool thinking = false;
  bt_thinking_tag tag = bt_thinking_tag_find(reply, end);
  for (int seen = 0; tag.start; tag = bt_thinking_tag_find(tag.end, end)) {
    if (++seen > MAX_THINKING_TAGS) return end;
    if (!thinking && is_quoted_in_code(reply, tag.start)) continue;
    thinking = !tag.closes;
    reply = tag.end;
  }
  return thinking ? end : reply + strspn(reply, BLANKS "\n");
}

bool bt_reply_find_plan(const char *reply, bt_span *out) {
  bool found = false, found_lua = false;
  for (const char *at = bt_reply_after_thinking(reply); (at = strstr(at, "```"));) {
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
