/* Parses a command's flags, and describes them for its help. */
#ifndef BT_CLI_OPTIONS_H
#define BT_CLI_OPTIONS_H

#include "base/json.h"

typedef struct {
  const char *name;  /* its letter, if it has no long form */
  const char *value; /* what the help calls it; NULL for a switch */
  const char *help;
  bool repeats;
  char letter; /* its short form, or 0 */
} cli_flag;

typedef struct {
  const cli_flag *flags; /* ends with {0} */
  const char *accepted;  /* the names of those that this command takes, with spaces between; NULL for all */
  bool abbreviates;      /* the start of a name will do, if it fits only one */
  bool wraps_command;    /* flags end at the first operand, so that a command there keeps all of its own */
} cli_syntax;

/* The flags of every command but `sandbox`. They are in flags.c. */
extern const cli_flag cli_engine_flags[];

typedef struct {
  json_t *flags;    /* by name: true, its value, or for one that repeats a list of values */
  json_t *operands; /* strings */
} cli_options;

BT_MUST_CHECK bt_status cli_options_parse(int argc, char **argv, const cli_syntax *syntax, cli_options *out);
void cli_options_clear(cli_options *options);
/* Prints a line of help for each flag. */
void cli_options_describe(const cli_syntax *syntax);

/* A flag's value as it was typed, or NULL. */
static inline const char *cli_value(const cli_options *options, const char *name) {
  return json_string_value(json_object_get(options->flags, name));
}
static inline bool cli_has(const cli_options *options, const char *name) {
  return json_object_get(options->flags, name);
}
static inline const char *cli_operand(const cli_options *options, size_t index) {
  return json_string_value(json_array_get(options->operands, index));
}
/* A flag's value as a number that is not negative; *out is unchanged if the flag is absent. */
BT_MUST_CHECK bt_status cli_number(const cli_options *options, const char *name, double *out);
#endif
