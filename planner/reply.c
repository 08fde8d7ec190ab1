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

typedef struct {
  bt_span language, code;
} block;

/* Finds the next fenced block that is closed, and moves *from past it. */
static bool next_block(const char **from, block *out) {
  for (const char *at = *from; (at = strstr(at, "```"));) {
    size_t width = strspn(at, "`");
    const char *language = at + width + strspn(at + width, BLANKS);
    size_t language_length = strcspn(language, BLANKS "\n`");
    at = language + language_length;
    if (!rest_is_blank(at)) continue; /* prose that mentions a fence */
    const char *start = next_line(at), *end = closing_fence(start, width);
    if (!end) break;
    *out = (block){{language, language_length}, {start, (size_t)(end - start)}};
    *from = next_line(end);
    return true;
  }
  return false;
}

static bool is_lua(const block *found) {
  return found->language.length == 3 && strncasecmp(found->language.bytes, "lua", 3) == 0;
}

static bool is_in_lua(const char *reply, const char *place) {
  for (block each; next_block(&reply, &each) && each.code.bytes <= place;)
    if (place < each.code.bytes + each.code.length) return is_lua(&each);
  return false;
}

/* Whether the tag is in a string or a comment of a block of Lua, as in a plan that strips such tags. */
static bool is_quoted_in_code(const char *reply, const char *tag) {
  const char *line = memrchr(reply, '\n', (size_t)(tag - reply));
  line = line ? line + 1 : reply;
  size_t length = (size_t)(tag - line);
  bool may_be_quoted = memchr(line, '"', length) || memchr(line, '\'', length) ||
                       memmem(line, length, "[[", 2) || memmem(line, length, "--", 2);
  return may_be_quoted && is_in_lua(reply, tag);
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
  const char *at = bt_reply_after_thinking(reply);
  for (block each; next_block(&at, &each);) {
    if (!is_lua(&each) && (each.language.length > 0 || found_lua)) continue;
    *out = each.code;
    found = true;
    found_lua = is_lua(&each);
  }
  return found;
}
