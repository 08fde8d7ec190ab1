/* Does one small thing, and says how it went. It is built for this machine and for WASI, so that the same
 * tests and benchmarks run on every kind of isolation. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MEBIBYTE (1 << 20)

static char block[1 << 16];

static void copy(FILE *from, FILE *to) {
  for (size_t length; (length = fread(block, 1, sizeof block, from)) > 0;) fwrite(block, 1, length, to);
}

/* Returns the word to print. */
static const char *try_file(char action, const char *path) {
  if (action == 'd') return remove(path) == 0 ? "done" : "refused";
  FILE *file = fopen(path, action == 'r' ? "r" : "w");
  if (!file) return "refused";
  if (action == 'r') {
    copy(file, stdout);
    return fclose(file) == 0 ? "" : "refused";
  }
  return fputs("written", file) >= 0 && fclose(file) == 0 ? "done" : "refused";
}

/* Each path follows r to read it, w to write it, or d to delete it. Prints a word for each. */
static int try_files(char **paths) {
  for (; *paths; paths++) puts(try_file(**paths, *paths + 1));
  return 0;
}

static int use_memory(int mebibytes) {
  for (int i = 0; i < mebibytes; i++) {
    volatile char *bytes = malloc(MEBIBYTE);
    if (!bytes) return 1;
    for (int at = 0; at < MEBIBYTE; at += 4096) bytes[at] = 1;
  }
  return 0;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Prints the seconds that writing `count` files of `blocks` blocks took, and then reading them. */
static int time_files(const char *folder, int count, int blocks, size_t size) {
  for (int reading = 0; reading < 2; reading++) {
    double start = now();
    for (int i = 0; i < count; i++) {
      char path[4096];
      snprintf(path, sizeof path, "%s/%d", folder, i);
      FILE *file = fopen(path, reading ? "r" : "w");
      if (!file || setvbuf(file, NULL, _IONBF, 0)) return 1;
      for (int j = 0; j < blocks; j++)
        if ((reading ? fread(block, 1, size, file) : fwrite(block, 1, size, file)) != size) return 1;
      if (fclose(file)) return 1;
    }
    printf("%f\n", now() - start);
  }
  return 0;
}

static int number(const char *text) { return (int)strtol(text, NULL, 10); }

int main(int count, char **arguments) {
  const char *what = count > 1 ? arguments[1] : "";
  if (!strcmp(what, "echo"))
    for (int i = 2; i < count; i++) printf("[%s]", arguments[i]);
  if (!strcmp(what, "env"))
    for (int i = 2; i < count; i++) printf("[%s]", getenv(arguments[i]) ? getenv(arguments[i]) : "unset");
  if (!strcmp(what, "cat")) return copy(stdin, stdout), fputs("errors", stderr), number(arguments[2]);
  if (!strcmp(what, "files")) return try_files(arguments + 2);
  if (!strcmp(what, "memory")) return use_memory(number(arguments[2]));
  if (!strcmp(what, "time-files"))
    return time_files(arguments[2], number(arguments[3]), number(arguments[4]), (size_t)number(arguments[5]));
  if (!strcmp(what, "sleep")) return puts("asleep"), fflush(stdout), (int)sleep(200);
  if (!strcmp(what, "spin"))
    for (volatile int forever = 1; forever;) continue;
  if (!strcmp(what, "flood"))
    while (fwrite(block, 1, sizeof block, stdout) > 0) continue;
  return 0;
}
