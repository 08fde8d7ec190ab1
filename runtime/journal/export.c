#include "runtime/journal/export.h"
#include "base/text.h"

#define CHUNK_BYTES 65536
#define HASH_OPENING ",\"hash\":\""
#define HASH_CLOSING "\"}"
#define HASH_LENGTH (BT_DIGEST_SIZE - 1)
#define ENDING_LENGTH (sizeof HASH_OPENING - 1 + HASH_LENGTH + sizeof HASH_CLOSING - 1)

/* `start` is the line up to its hash. */
static bt_hash hash_line(const bt_hash *previous, bt_span start) {
  return bt_hash_fields((bt_span[]){bt_span_of(previous->text), start}, 2);
}

bt_status bt_export_flush(bt_export *export) {
  BT_TRY(bt_within(bt_write_all(export->fd, bt_buffer_span(&export->pending)), "the export"));
  bt_buffer_truncate(&export->pending, 0);
  return BT_OK;
}

bt_status bt_export_line(bt_export *export, const char *type, const json_t *record) {
  json_auto_t *line = json_pack("{ss}", "type", type);
  if (!line || json_object_update(line, (json_t *)record)) return bt_out_of_memory();
  bt_buffer *out = &export->pending;
  size_t start = out->length;
  bt_json_write(out, line, BT_JSON_ESCAPED);
  BT_TRY(bt_buffer_check(out));
  bt_buffer_truncate(out, out->length - 1);
  export->last = hash_line(&export->last, (bt_span){out->bytes + start, out->length - start});
  bt_buffer_format(out, HASH_OPENING "%s" HASH_CLOSING "\n", export->last.text);
  BT_TRY(bt_buffer_check(out));
  return out->length >= CHUNK_BYTES ? bt_export_flush(export) : BT_OK;
}

typedef struct {
  bt_hash last;
  long long line_number;
  json_t *end; /* the last line, once it has been read */
} reading;

static bool has_type(bt_span line, const char *type) {
  static const char opening[] = "{\"type\":\"";
  size_t skipped = sizeof opening - 1, length = strlen(type);
  return line.length > skipped + length && !memcmp(line.bytes, opening, skipped) &&
         !memcmp(line.bytes + skipped, type, length) && line.bytes[skipped + length] == '"';
}

static bt_status check_first_line(bt_span line) {
  json_auto_t *record = NULL;
  if (!has_type(line, "audit") || !bt_succeeded(bt_json_parse(line, &record)))
    return bt_fail(BT_STATE, "this is not an audit export, or its first line is missing");
  json_int_t version = json_integer_value(json_object_get(record, "version"));
  if (version >= 1 && version <= BT_JOURNAL_VERSION) return BT_OK;
  return bt_fail(BT_STATE, "the export has format %lld, and this Bactrian reads format %d", version,
                 BT_JOURNAL_VERSION);
}

static bt_status check_line(reading *file, bt_span line) {
  if (++file->line_number == 1) line = bt_without_bom(line);
  if (line.length && line.bytes[line.length - 1] == '\r') line.length--;
  if (!line.length) return BT_OK;
  if (file->end) return bt_fail(BT_STATE, "line %lld was added after the export's end", file->line_number);
  if (!file->last.text[0]) BT_TRY(check_first_line(line));
  bt_span start = {line.bytes, line.length > ENDING_LENGTH ? line.length - ENDING_LENGTH : 0};
  file->last = hash_line(&file->last, start);
  char ending[ENDING_LENGTH + 1];
  stpcpy(stpcpy(stpcpy(ending, HASH_OPENING), file->last.text), HASH_CLOSING);
  if (!bt_span_is((bt_span){line.bytes + start.length, line.length - start.length}, ending))
    return bt_fail(BT_STATE, "line %lld was edited, or a line before it is missing", file->line_number);
  return has_type(line, "end") ? bt_as_kind(bt_json_parse(line, &file->end), BT_STATE) : BT_OK;
}

static bt_status check_lines(reading *file, int fd) {
  BT_AUTO_BUFFER bt_buffer line = {0};
  BT_AUTO_FREE char *chunk = malloc(CHUNK_BYTES);
  if (!chunk) return bt_out_of_memory();
  for (ssize_t count; (count = TEMP_FAILURE_RETRY(read(fd, chunk, CHUNK_BYTES)));) {
    if (count < 0) return bt_fail_errno(BT_USAGE, "cannot read the export");
    for (const char *at = chunk, *end = chunk + count; at < end;) {
      const char *feed = memchr(at, '\n', (size_t)(end - at));
      bt_buffer_add(&line, at, (size_t)((feed ? feed : end) - at));
      BT_TRY(bt_buffer_check(&line));
      if (!feed) break;
      BT_TRY(check_line(file, bt_buffer_span(&line)));
      bt_buffer_truncate(&line, 0);
      at = feed + 1;
    }
  }
  return line.length ? check_line(file, bt_buffer_span(&line)) : BT_OK;
}

bt_status bt_journal_verify_export(int fd, json_t **out) {
  reading file = {0};
  bt_status status = check_lines(&file, fd);
  json_auto_t *end = file.end;
  BT_TRY(status);
  if (!end)
    return bt_fail(BT_STATE, "the export is cut short: everything after line %lld is missing",
                   file.line_number);
  const char *damage = bt_json_get_text(end, "damage");
  if (damage) return bt_fail(BT_STATE, "the journal was damaged before it was exported: %s", damage);
  json_object_del(end, "type");
  *out = bt_steal(&end);
  return BT_OK;
}
