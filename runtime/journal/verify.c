#include "runtime/journal/verify.h"

void bt_note_damage(bt_buffer *damage, const char *format, ...) {
  if (damage->length) return;
  va_list arguments;
  va_start(arguments, format);
  bt_buffer_formatv(damage, format, arguments);
  va_end(arguments);
}

bt_verifier bt_verify_start(const json_t *run, bt_buffer *damage) {
  const char *id = bt_row_text(run, "run"), *status = bt_row_text(run, "status");
  bt_span report = bt_json_span(json_object_get(run, "report"));
  bool never_stopped = !strcmp(status, "running") && !report.length && !*bt_row_text(run, "seal");
  if (!never_stopped && strcmp(bt_hash_seal(id, status, report).text, bt_row_text(run, "seal")))
    bt_note_damage(damage, "the status or report of run %s was edited", id);
  bt_hash origin = bt_hash_origin(id, bt_row_text(run, "user"), bt_row_text(run, "idempotency_key"),
                                  bt_row_number(run, "created"));
  return (bt_verifier){.run = run, .damage = damage, .last = -1, .chain = origin};
}

static void note_missing(bt_verifier *verifier) {
  bt_note_damage(verifier->damage, "record %lld of run %s is missing", (long long)verifier->last + 1,
                 bt_row_text(verifier->run, "run"));
}

bt_event_row bt_event_row_of(const json_t *row) {
  return (bt_event_row){bt_row_number(row, "number"), bt_row_number(row, "time"), bt_row_text(row, "kind"),
                        bt_row_text(row, "digest"), bt_json_span(json_object_get(row, "body"))};
}

void bt_verify_event(bt_verifier *verifier, bt_event_row event) {
  if (event.number != verifier->last + 1) note_missing(verifier);
  verifier->last = event.number;
  verifier->chain = bt_hash_event(&verifier->chain, event.number, event.kind, event.time, event.body);
  if (strcmp(verifier->chain.text, event.digest))
    bt_note_damage(verifier->damage, "record %lld of run %s was edited", (long long)event.number,
                   bt_row_text(verifier->run, "run"));
}

void bt_verify_end(bt_verifier *verifier) {
  int64_t expected = bt_row_number(verifier->run, "events");
  if (verifier->last < expected) note_missing(verifier);
  if (verifier->last > expected || strcmp(verifier->chain.text, bt_row_text(verifier->run, "head")))
    bt_note_damage(verifier->damage, "the last records of run %s were edited",
                   bt_row_text(verifier->run, "run"));
}
