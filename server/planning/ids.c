#include "server/planning/ids.h"
#include "server/service.h"
#include <stdio.h>

#define CALL_PREFIX "call_"
#define HEX "0123456789abcdef"
#define ANSWER_DIGEST "000000000000"

static const char kind_letters[] = {
    [REPLY_UNKNOWN] = '?', [REPLY_CALLS] = 'c', [REPLY_NOTICE] = 'n', [REPLY_ANSWER] = 'a'};

static reply_id with_run(bt_span run, reply_kind kind, const char *digest) {
  reply_id reply = {.kind = kind};
  if (!run.length || run.length > ID_MAX_RUN || strspn(run.bytes, HEX) < run.length) return (reply_id){0};
  memcpy(reply.run, run.bytes, run.length);
  memcpy(reply.digest, digest, ID_DIGITS);
  return reply;
}

reply_id reply_id_new(const char *run, reply_kind kind, bt_span content) {
  char digest[BT_DIGEST_SIZE];
  bt_digest(content, digest);
  return with_run(bt_span_of(run), kind, digest);
}

/* What follows "PREFIXRUN_", or NULL. */
static const char *split(const char *id, const char *prefix, bt_span *run) {
  if (strncmp(id, prefix, strlen(prefix))) return NULL;
  *run = (bt_span){id + strlen(prefix), strspn(id + strlen(prefix), HEX)};
  return run->bytes[run->length] == '_' ? run->bytes + run->length + 1 : NULL;
}

static bool is_digest(const char *text) { return strspn(text, HEX) == ID_DIGITS && !text[ID_DIGITS]; }

reply_id reply_id_of_call(const char *id) {
  bt_span run;
  const char *digest = split(id, CALL_PREFIX, &run);
  if (!digest || !is_digest(digest)) return (reply_id){0};
  return with_run(run, strcmp(digest, ANSWER_DIGEST) ? REPLY_CALLS : REPLY_ANSWER, digest);
}

reply_id reply_id_of_notice(bt_span text) {
  if (strncmp(text.bytes, NOTICE_START, strlen(NOTICE_START))) return (reply_id){0};
  const char *run = text.bytes + strlen(NOTICE_START);
  char digest[BT_DIGEST_SIZE];
  while (strchr(" \t\r\n", text.bytes[text.length - 1])) text.length--;
  bt_digest(text, digest);
  return with_run((bt_span){run, strcspn(run, ",")}, REPLY_NOTICE, digest);
}

reply_id reply_id_read(const char *id, const char *prefix) {
  bt_span run;
  const char *rest = split(id, prefix, &run);
  const char *letter = rest ? memchr(kind_letters, *rest, sizeof kind_letters) : NULL;
  if (!letter || !is_digest(rest + 1)) return (reply_id){0};
  return with_run(run, (reply_kind)(letter - kind_letters), rest + 1);
}

void reply_id_write(const reply_id *reply, const char *prefix, char out[ID_SIZE]) {
  snprintf(out, ID_SIZE, "%.8s%s_%c%s", prefix, reply->run, kind_letters[reply->kind], reply->digest);
}

void call_id_write(const json_t *report, const json_t *call, char out[ID_SIZE]) {
  const json_t *first = json_object_get(report, "pending");
  char keys[2 * ID_SIZE], digest[BT_DIGEST_SIZE];
  snprintf(keys, sizeof keys, "%s%s", bt_json_text_at(call, "key"),
           call == first ? "" : bt_json_text_at(first, "key"));
  bt_digest(bt_span_of(keys), digest);
  snprintf(out, ID_SIZE, CALL_PREFIX "%.*s_%.*s", ID_MAX_RUN, bt_json_text_at(report, "run"), ID_DIGITS,
           digest);
}

void answer_call_id_write(const char *run, char out[ID_SIZE]) {
  snprintf(out, ID_SIZE, CALL_PREFIX "%.*s_" ANSWER_DIGEST, ID_MAX_RUN, run);
}

bool has_call_id(bt_span text) {
  const char *end = text.bytes + text.length;
  for (const char *at = text.bytes; (at = memmem(at, (size_t)(end - at), CALL_PREFIX, strlen(CALL_PREFIX)));
       at++) {
    bt_span run;
    const char *digest = split(at, CALL_PREFIX, &run);
    if (digest && run.length >= ID_DIGITS && strspn(digest, HEX) == ID_DIGITS) return true;
  }
  return false;
}
