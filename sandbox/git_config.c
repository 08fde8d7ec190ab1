#include "sandbox/git_config.h"

/* Quotes may open and close anywhere. Outside them, # or ; starts a comment, and spaces at either end go. */
bool bt_git_value_read(const char *text, char out[PATH_MAX]) {
  size_t length = 0, without_last_spaces = 0;
  bool quoted = false;
  for (; *text; text++) {
    if (!quoted && strchr("#;", *text)) break;
    if (length == PATH_MAX - 1) return false;
    if (!quoted && strchr(" \t", *text)) {
      if (length > 0) out[length++] = ' ';
      continue;
    }
    if (*text == '\\') {
      text++;
      if (*text != '\\' && *text != '"') return false;
      out[length++] = *text;
    } else if (*text == '"') {
      quoted = !quoted;
    } else if ((unsigned char)*text < ' ') {
      return false;
    } else {
      out[length++] = *text;
    }
    without_last_spaces = length;
  }
  out[without_last_spaces] = '\0';
  return !quoted;
}
