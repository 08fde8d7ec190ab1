/* The command line's flags. Each command lists those that it takes. */
#ifndef BT_CLI_OPTIONS_H
#define BT_CLI_OPTIONS_H

#include "base/json.h"

typedef struct {
  json_t *flags;    /* by name: true, its value, or for one that repeats a list of values */
  json_t *operands; /* strings */
} cli_options;

/* `accepted` is the names of flags, with a space between them. */
BT_MUST_CHECK bt_status cli_options_parse(int argc, char **argv, const char *accepted, cli_options *out);
void cli_options_clear(cli_options *options);
/* Prints a line of help for each of those flags. */
void cli_options_describe(const char *accepted);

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
