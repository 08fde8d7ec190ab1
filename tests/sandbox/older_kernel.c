/* Preloaded into bactrian by tests: answers the question for Landlock's version with $OLDER_LANDLOCK. */
#include "sandbox/landlock.h"
#include <dlfcn.h>
#include <stdarg.h>

__attribute__((visibility("default"))) long syscall(long number, ...) {
  long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
  long given[6];
  va_list arguments;
  va_start(arguments, number);
  for (int i = 0; i < 6; i++) given[i] = va_arg(arguments, long);
  va_end(arguments);
  long result = real(number, given[0], given[1], given[2], given[3], given[4], given[5]);
  const char *older = getenv("OLDER_LANDLOCK");
  if (number != SYS_landlock_create_ruleset || (int)given[2] != BT_LANDLOCK_ASK_VERSION || !older)
    return result;
  long version = strtol(older, NULL, 10);
  return version < result ? version : result;
}
