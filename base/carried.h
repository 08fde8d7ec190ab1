/* The libraries that a build carries with it, as the wheel does (packaging/carry.py).
 *
 * They are in a folder beside the command and the shared library. Each has BT_CARRIED_PREFIX before its usual
 * name, so that it is never taken for the copy that a host such as Python loads for itself. */
#ifndef BT_BASE_CARRIED_H
#define BT_BASE_CARRIED_H

#define BT_CARRIED_PREFIX "bactrian-"

/* The folder's real path, or NULL. Only a build with CARRY=1 looks for one, so that a folder which someone
 * puts beside an ordinary build is never loaded. */
const char *bt_carried_folder(void);
#endif
