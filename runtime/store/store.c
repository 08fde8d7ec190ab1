#include "runtime/store/store.h"

static bt_status check_may_write(const bt_store *store) {
  return store->lease ? BT_OK : bt_fail(BT_STATE, "a tool that was declared a read tried to write");
}

static const char *owner_of(const bt_store *store, bt_place place) {
  return place.shared ? NULL : store->owner;
}

static bt_status read_among(const bt_store *store, bt_place place, bt_label *label) {
  json_auto_t *rows = NULL;
  BT_TRY(bt_journal_labels_by_place(store->journal, owner_of(store, place), place.name, &rows));
  for (bt_walk row = {.of = rows}; bt_walk_next(&row);) {
    json_auto_t *kept = NULL;
    if (!place.among(place.context, bt_json_span(json_object_get(row.value, "place")).bytes)) continue;
    BT_TRY(
        bt_as_kind(bt_json_parse_stored(bt_json_span(json_object_get(row.value, "label")), &kept), BT_STATE));
    *label = bt_label_join(store->labels, *label, bt_label_from_json(store->labels, kept, "a store"));
  }
  return BT_OK;
}

bt_status bt_store_read_place(const bt_store *store, bt_place place, bt_label *label) {
  json_auto_t *kept = NULL;
  if (place.among) return read_among(store, place, label);
  BT_TRY(bt_journal_labels(store->journal, owner_of(store, place), place.name, place.prefix, &kept));
  for (bt_walk each = {.of = kept}; bt_walk_next(&each);)
    *label = bt_label_join(store->labels, *label, bt_label_from_json(store->labels, each.value, "a store"));
  return BT_OK;
}

/* A place may join up what is written to it, so an outsider who has chosen twice could be spelling out text.
 */
static bt_status distrust_second_choice(const bt_store *store, bt_place place, bt_label *label) {
  if (bt_label_trust(*label) != BT_CHOSEN) return BT_OK;
  bt_label before = BT_LITERAL;
  BT_TRY(bt_store_read_place(store, (bt_place){.name = place.name, .shared = place.shared}, &before));
  if (bt_label_trust(before) != BT_TRUSTED) *label = bt_label_lowered(*label, BT_UNTRUSTED);
  return BT_OK;
}

static bt_status keep(const bt_store *store, bt_place place, bt_label label, bt_write how) {
  json_auto_t *json = NULL;
  BT_TRY(check_may_write(store));
  BT_TRY(bt_labels_check(store->labels));
  BT_TRY(bt_label_to_json(store->labels, label, NULL, &json));
  return bt_journal_label_add(store->lease, owner_of(store, place), place.name, json, how);
}

bt_status bt_store_write_place(const bt_store *store, bt_place place, bt_label label, bt_write how) {
  BT_TRY(distrust_second_choice(store, place, &label));
  return keep(store, place, label, how);
}

/* A tool that named such a place itself could only add to its labels. */
static bt_status family_of(bt_place place, char **out) {
  const char *colon = strchr(place.name, ':');
  return bt_format(out, "(family) %.*s", colon ? (int)(colon - place.name) : 0, place.name);
}

bt_status bt_store_write_choice(const bt_store *store, bt_place place, bt_label label, bt_write how) {
  BT_AUTO_FREE char *family = NULL;
  if (!place.computed || (bt_label_trust(label) == BT_TRUSTED && bt_label_is_public(store->labels, label)))
    return BT_OK;
  BT_TRY(family_of(place, &family));
  return keep(store, (bt_place){.name = family, .shared = place.shared}, label, how);
}

bt_status bt_store_read_choices(const bt_store *store, bt_place place, bt_label *label) {
  BT_AUTO_FREE char *family = NULL;
  if (!place.computed) return BT_OK;
  BT_TRY(family_of(place, &family));
  return bt_store_read_place(store, (bt_place){.name = family, .shared = place.shared}, label);
}

bt_status bt_store_set_note(const bt_store *store, const char *name, const json_t *value) {
  BT_TRY(check_may_write(store));
  return bt_journal_note_set(store->lease, store->owner, name, value);
}

bt_status bt_store_get_note(const bt_store *store, const char *name, json_t **out) {
  return bt_journal_note_get(store->journal, store->owner, name, out);
}

bt_status bt_store_list_notes(const bt_store *store, json_t **out) {
  return bt_journal_note_list(store->journal, store->owner, out);
}
