/* The least that a C host does: `host OPTIONS JOB` prints the report. */
#include "bactrian.h"
#include <stdio.h>

int main(int argc, char **argv) {
  bt_engine *engine = NULL;
  bt_run *run = NULL;
  char *report = NULL;
  if (argc != 3) return 2;
  bt_error *error = bt_engine_new(argv[1], &engine);
  if (!error) error = bt_run_new(engine, argv[2], &run);
  if (!error) error = bt_run_wait(run, &report);
  puts(error ? bt_error_message(error) : report);
  int code = error != NULL;
  bt_error_free(error);
  bt_free(report);
  bt_run_free(run);
  bt_engine_free(engine);
  return code;
}
