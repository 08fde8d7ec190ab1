/* getopt_long is not used: a request may begin with a dash, and a mistyped flag gets a suggestion. */
#include "cli/options.h"

#include "base/text.h"
#include <stdio.h>

#define HELP_COLUMN 32

static bool has_long_form(const cli_flag *flag) { return strlen(flag->name) > 1; }
static const char *dashes_of(const cli_flag *flag) { return has_long_form(flag) ? "--" : "-"; }

static bool is_accepted(const cli_syntax *syntax, const cli_flag *flag) {
  const char *accepted = syntax->accepted;
  if (!accepted || strcmp(flag->name, "help") == 0) return true;
  size_t length = strlen(flag->name);
  for (const char *at = accepted; (at = strstr(at, flag->name)); at += length)
    if ((at == accepted || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0')) return true;
  return false;
}

/* The flag that a word such as -h or -sFILE gives, or NULL. */
static const cli_flag *find_by_letter(const cli_syntax *syntax, const char *word) {
  for (const cli_flag *flag = syntax->flags; flag->name; flag++)
    if (flag->letter == word[1] && (flag->value || !word[2]) && is_accepted(syntax, flag)) return flag;
  return NULL;
}

static bt_status find_by_name(const cli_syntax *syntax, const char *word, const cli_flag **out) {
  char name[64];
  word += strspn(word, "-");
  snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
  bt_nearest nearest = {.wanted = name};
  size_t completions = 0;
  for (const cli_flag *flag = syntax->flags; flag->name; flag++) {
    if (!has_long_form(flag) || !is_accepted(syntax, flag)) continue;
    bt_nearest_offer(&nearest, flag->name);
    if (strncmp(flag->name, name, strlen(name)) != 0) continue;
    *out = flag;
    if (strcmp(flag->name, name) == 0) return BT_OK;
    completions++;
  }
  if (syntax->abbreviates && completions == 1) return BT_OK;
  if (nearest.best) return bt_fail(BT_USAGE, "unknown flag --%s; did you mean --%s?", name, nearest.best);
  return bt_fail(BT_USAGE, "unknown flag --%s; --help lists the flags", name);
}

/* *value is what the word itself gives the flag, or NULL. */
static bt_status read_flag(const cli_syntax *syntax, const char *word, const cli_flag **flag,
                           const char **value) {
  *flag = find_by_letter(syntax, word);
  if (*flag) {
    *value = word[2] ? word + 2 : NULL;
    return BT_OK;
  }
  const char *equals = strchr(word, '=');
  *value = equals ? equals + 1 : NULL;
  return find_by_name(syntax, word, flag);
}

static bt_status keep(const cli_flag *flag, const char *value, cli_options *out) {
  if (flag->value && !value)
    return bt_fail(BT_USAGE, "%s%s needs a value: %s", dashes_of(flag), flag->name, flag->value);
  if (!flag->value && value) return bt_fail(BT_USAGE, "--%s takes no value", flag->name);
  if (!flag->repeats)
    return bt_json_set(out->flags, flag->name, value ? json_string_nocheck(value) : json_true());
  if (!cli_has(out, flag->name)) BT_TRY(bt_json_set(out->flags, flag->name, json_array()));
  return bt_json_append(json_object_get(out->flags, flag->name), json_string_nocheck(value));
}

static bool is_operand(const cli_syntax *syntax, const char *word) {
  if (word[0] != '-' || word[1] == '\0') return true;
  /* A request may begin with a dash, as a list does; a flag's name has no space in it. */
  return !syntax->wraps_command && word[strcspn(word, "= ")] == ' ';
}

bt_status cli_options_parse(int argc, char **argv, const cli_syntax *syntax, cli_options *out) {
  BT_TRY(bt_json_made(json_object(), &out->flags));
  BT_TRY(bt_json_made(json_array(), &out->operands));
  bool flags_ended = false;
  for (int i = 0; i < argc; i++) {
    const char *word = argv[i];
    if (flags_ended || is_operand(syntax, word)) {
      BT_TRY(bt_json_append(out->operands, json_string_nocheck(word)));
      if (syntax->wraps_command) flags_ended = true;
    } else if (strcmp(word, "--") == 0) {
      flags_ended = true;
    } else {
      const cli_flag *flag;
      const char *value;
      BT_TRY(read_flag(syntax, word, &flag, &value));
      if (flag->value && !value && i + 1 < argc) value = argv[++i];
      BT_TRY(keep(flag, value, out));
    }
  }
  return BT_OK;
}

void cli_options_clear(cli_options *options) {
  json_decref(options->flags);
  json_decref(options->operands);
}

void cli_options_describe(const cli_syntax *syntax) {
  for (const cli_flag *flag = syntax->flags; flag->name; flag++) {
    if (!is_accepted(syntax, flag)) continue;
    int width = printf(" ");
    if (flag->letter && has_long_form(flag)) width += printf(" -%c,", flag->letter);
    width += printf(" %s%s %s", dashes_of(flag), flag->name, flag->value ? flag->value : "");
    printf("%*s %s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 0, "", flag->help);
  }
}

bt_status cli_number(const cli_options *options, const char *name, double *out) {
  const char *text = cli_value(options, name);
  char *end;
  if (!text) return BT_OK;
  *out = strtod(text, &end);
  if (end > text && !*end && *out >= 0 && *out < 1e9) return BT_OK;
  return bt_fail(BT_USAGE, "--%s takes a number, not '%s'", name, text);
}
