/* What a sweep has set aside, on disk, beneath the state folder:
 *
 *   set-aside/RANDOM-NAME   each path that was moved; one that cannot go there is renamed where it is
 *   set-aside-lists/ID      BT_ASIDE_FORMAT, and for each path where it was and where it is, ended by NULs
 *
 * The launcher writes these (program/aside.c), and sandbox.h declares what reads them. */
#ifndef BT_SANDBOX_RESTORE_H
#define BT_SANDBOX_RESTORE_H

#define BT_ASIDE_FILES "set-aside"
#define BT_ASIDE_LISTS "set-aside-lists"
#define BT_ASIDE_FORMAT "bactrian set-aside 1\n"
#endif
