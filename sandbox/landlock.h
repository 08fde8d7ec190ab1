/* Landlock's interface. The kernel at run time may be newer or older than the headers at build time, so the
 * numbers are given here, and the version is asked for at each start. */
#ifndef BT_SANDBOX_LANDLOCK_H
#define BT_SANDBOX_LANDLOCK_H

#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The version that brought each thing. */
enum {
  BT_LANDLOCK_ABI_REFER = 2,    /* Linux 5.19 */
  BT_LANDLOCK_ABI_TRUNCATE = 3, /* Linux 6.2 */
  BT_LANDLOCK_ABI_SCOPES = 6,   /* Linux 6.12 */
  BT_LANDLOCK_ABI_SOCKETS = 9,  /* Linux 7.1 */
};

#define BT_LANDLOCK_EXECUTE (1ULL << 0)
#define BT_LANDLOCK_WRITE_FILE (1ULL << 1)
#define BT_LANDLOCK_READ_FILE (1ULL << 2)
#define BT_LANDLOCK_READ_FOLDER (1ULL << 3)
#define BT_LANDLOCK_REMOVE (1ULL << 4 | 1ULL << 5)
#define BT_LANDLOCK_MAKE_DEVICES (1ULL << 6 | 1ULL << 11)
#define BT_LANDLOCK_MAKE_OTHERS (1ULL << 7 | 1ULL << 8 | 1ULL << 9 | 1ULL << 10 | 1ULL << 12)
#define BT_LANDLOCK_REFER (1ULL << 13) /* to move or link between folders */
#define BT_LANDLOCK_TRUNCATE (1ULL << 14)
#define BT_LANDLOCK_REACH_SOCKET (1ULL << 16) /* a Unix socket that was made outside the domain */

#define BT_LANDLOCK_READING (BT_LANDLOCK_EXECUTE | BT_LANDLOCK_READ_FILE | BT_LANDLOCK_READ_FOLDER)
#define BT_LANDLOCK_WRITING                                                                                  \
  (BT_LANDLOCK_WRITE_FILE | BT_LANDLOCK_REMOVE | BT_LANDLOCK_MAKE_OTHERS | BT_LANDLOCK_REFER |               \
   BT_LANDLOCK_TRUNCATE)
#define BT_LANDLOCK_ON_FILES                                                                                 \
  (BT_LANDLOCK_EXECUTE | BT_LANDLOCK_WRITE_FILE | BT_LANDLOCK_READ_FILE | BT_LANDLOCK_TRUNCATE |             \
   BT_LANDLOCK_REACH_SOCKET)

#define BT_LANDLOCK_SCOPE_ABSTRACT_SOCKETS (1ULL << 0)
#define BT_LANDLOCK_SCOPE_SIGNALS (1ULL << 1)
#define BT_LANDLOCK_BENEATH 1
#define BT_LANDLOCK_ASK_VERSION 1

typedef struct {
  uint64_t files, network, scopes;
} bt_landlock_ruleset;

typedef struct __attribute__((packed)) {
  uint64_t rights;
  int32_t target;
} bt_landlock_rule;

/* 0 where there is no Landlock. */
static inline int bt_landlock_abi(void) {
  long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, BT_LANDLOCK_ASK_VERSION);
  return abi < 0 ? 0 : (int)abi;
}
#endif
