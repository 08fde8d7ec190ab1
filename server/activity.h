/* The runs that this replica is driving: their number is bounded, and each stop is counted and announced. */
#ifndef SERVER_ACTIVITY_H
#define SERVER_ACTIVITY_H

#include "runtime/frontend.h"
#include "server/service.h"

typedef enum { ADMITTED, SERVER_FULL, USER_FULL } admission;

/* Takes a place for one run of `user`'s, before anything is stored. */
admission activity_admit(service *server, const char *user, activity **out);
void activity_free(activity *place); /* Accepts NULL. */
static inline void activity_free_at(activity **place) { activity_free(*place); }

/* Calls bt_run_new, bt_run_decide or bt_run_resume. `run` is the id of one that exists, or NULL: without
 * `secrets` of their own, its arguments gain any that this replica remembers. They lose their `inputs`. */
typedef bt_error *(*run_opener)(bt_engine *engine, const char *arguments, bt_run **out);
BT_MUST_CHECK bt_status activity_open(activity *place, run_opener opener, const char *run, json_t *arguments);
const char *activity_run(const activity *place);
void activity_watch(activity *place, bt_event_callback callback, void *context); /* as bt_run_on_event */

/* Drive the run until it stops: on this thread, or on one of its own, which takes the activity. */
BT_MUST_CHECK bt_status activity_finish(activity *place, json_t **report);
void activity_detach(activity **place);

/* Tells the webhook of a run that has come to wait. `report` has its "run", and its "approval" or what it
 * "needs". */
void activity_announce(const activity *place, const json_t *report);

/* A request that only watches a run of `user`'s holds a connection, so their number is bounded too. Each that
 * is admitted must leave. */
admission watcher_admit(service *server, const char *user);
void watcher_leave(service *server, const char *user);

/* Interrupts the run if this replica is driving it, and forgets its secrets. */
void activity_cancel(service *server, const char *run);
/* Has each run put down before its next call. Set `draining` first, which does the same for later ones. */
void activity_suspend_all(service *server);
#endif
