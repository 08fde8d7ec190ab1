/* What outlasts a run: the labels kept for places, and the user's notes. */
#ifndef BT_RUNTIME_STORE_STORE_H
#define BT_RUNTIME_STORE_STORE_H

#include "runtime/journal/journal.h"
#include "tools/tool.h"

/* One call's access to them. */
typedef struct {
  bt_journal *journal;
  bt_lease *lease; /* NULL for a call that may only read */
  const char *owner;
  bt_labels *labels;
} bt_store;

/* Joins the labels kept for `place` into *label. */
BT_MUST_CHECK bt_status bt_store_read_place(const bt_store *store, bt_place place, bt_label *label);
/* Keeps the label of something that is about to be written there. */
BT_MUST_CHECK bt_status bt_store_write_place(const bt_store *store, bt_place place, bt_label label,
                                             bt_write how);

/* That a place was *not* written tells of the writes that went elsewhere. So the label of whatever chose each
 * write is kept for the place's whole family: the computed places whose names are alike up to the first
 * colon. */
BT_MUST_CHECK bt_status bt_store_write_choice(const bt_store *store, bt_place place, bt_label label,
                                              bt_write how);
BT_MUST_CHECK bt_status bt_store_read_choices(const bt_store *store, bt_place place, bt_label *label);

/* As in bt_services. */
BT_MUST_CHECK bt_status bt_store_set_note(const bt_store *store, const char *name, const json_t *value);
BT_MUST_CHECK bt_status bt_store_get_note(const bt_store *store, const char *name, json_t **out);
BT_MUST_CHECK bt_status bt_store_list_notes(const bt_store *store, json_t **out);
#endif
