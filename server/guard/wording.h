/* What the guard tells an agent of its calls. Each function gives a string, or NULL when out of memory. */
#ifndef SERVER_GUARD_WORDING_H
#define SERVER_GUARD_WORDING_H

#include "base/json.h"

/* In place of a call's result. `verdict` is NULL for a call that was not reached. `page` is the approval
 * page's URL. */
json_t *wording_not_made(const json_t *verdict, const char *page);
/* For the user, if the agent keeps to calls that cannot be made. */
json_t *wording_stopped(const json_t *call, const json_t *verdict, const char *page);
json_t *wording_approved(const json_t *calls);
#endif
