#include "sandbox/proxy/stand_ins.h"

#include "base/dynlib.h"
#include "base/text.h"
#include <sys/stat.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define PCRE_SYMBOLS(X)                                                                                      \
  X(pcre2_compile_8)                                                                                         \
  X(pcre2_code_free_8)                                                                                       \
  X(pcre2_match_8) X(pcre2_match_data_create_8) X(pcre2_match_data_free_8) X(pcre2_get_ovector_pointer_8)
BT_DYNLIB(pcre, "libpcre2-8.so.0", PCRE_SYMBOLS)

#define PREFIX "stand-in-"
#define RANDOM_DIGITS 32
#define MAX_FILE ((size_t)1 << 20)

typedef struct {
  const bt_sandbox *sandbox;
  json_t *secrets, *notes;
} masking;

static bt_status compile(const char *pattern, pcre2_code **out) {
  BT_TRY(pcre_load());
  int code;
  size_t offset;
  *out =
      pcre.pcre2_compile_8((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, PCRE2_MULTILINE, &code, &offset, NULL);
  if (*out) return BT_OK;
  return bt_at_key(bt_fail(BT_CONFIG, "extract is no regular expression: see its character %zu", offset),
                   "extract");
}

bt_status bt_stand_ins_check_extract(const json_t *entry) {
  const char *pattern = bt_json_get_text(entry, "extract");
  pcre2_code *code;
  if (!pattern) return BT_OK;
  BT_TRY(compile(pattern, &code));
  pcre.pcre2_code_free_8(code);
  return BT_OK;
}

/* Appends the first group of each match, or the whole match where there is no group. */
static bt_status add_matches(const pcre2_code *code, pcre2_match_data *match, bt_span text, json_t *parts) {
  for (size_t at = 0; at < text.length;) {
    int groups =
        pcre.pcre2_match_8(code, (PCRE2_SPTR)text.bytes, text.length, at, PCRE2_NOTEMPTY, match, NULL);
    if (groups == PCRE2_ERROR_NOMATCH) break;
    if (groups < 0) return bt_fail(BT_CONFIG, "extract takes too long to match");
    const size_t *bounds = pcre.pcre2_get_ovector_pointer_8(match), *part = bounds + (groups == 1 ? 0 : 2);
    if (part[0] < part[1])
      BT_TRY(bt_json_append(parts, json_stringn(text.bytes + part[0], part[1] - part[0])));
    at = bounds[1];
  }
  return BT_OK;
}

static bt_status find_secret_parts(const json_t *entry, bt_span text, json_t *parts) {
  const char *pattern = bt_json_get_text(entry, "extract");
  if (!pattern) {
    text = bt_without_bom(text);
    while (text.length > 0 && strchr(" \t\r\n", text.bytes[text.length - 1])) text.length--;
    return text.length ? bt_json_append(parts, json_stringn(text.bytes, text.length)) : BT_OK;
  }
  pcre2_code *code;
  BT_TRY(compile(pattern, &code));
  pcre2_match_data *match = pcre.pcre2_match_data_create_8(2, NULL);
  bt_status status = match ? add_matches(code, match, text, parts) : bt_out_of_memory();
  pcre.pcre2_match_data_free_8(match);
  pcre.pcre2_code_free_8(code);
  return status;
}

static bt_status add_secret(const masking *work, const json_t *entry, json_t *real) {
  char stand_in[sizeof PREFIX + RANDOM_DIGITS] = PREFIX;
  BT_TRY(bt_random_hex(stand_in + strlen(PREFIX), RANDOM_DIGITS + 1));
  json_t *hosts = json_object_get(entry, "injectHosts");
  if (!json_is_array(hosts)) hosts = json_object_get(work->sandbox->network, "allowedDomains");
  return bt_json_append(work->secrets,
                        json_pack("{s:s,s:O,s:O}", "standIn", stand_in, "real", real, "hosts", hosts));
}

/* Copies `text`, replacing every occurrence of the secrets from `first` on. The longest goes first. */
static void replace_secrets(const json_t *secrets, size_t first, bt_span text, bt_buffer *out) {
  for (size_t at = 0; at < text.length;) {
    const char *stand_in = NULL;
    size_t length = 0;
    for (size_t i = first; i < json_array_size(secrets); i++) {
      bt_span real = bt_json_span(json_object_get(json_array_get(secrets, i), "real"));
      if (real.length <= length || strncmp(text.bytes + at, real.bytes, real.length) != 0) continue;
      stand_in = bt_json_get_text(json_array_get(secrets, i), "standIn");
      length = real.length;
    }
    if (stand_in)
      bt_buffer_text(out, stand_in);
    else
      bt_buffer_char(out, text.bytes[at]);
    at += stand_in ? length : 1;
  }
}

/* Sets `name` in `shown` to `text`, which ends with a NUL, with stand-ins for its secrets. */
static bt_status mask(const masking *work, const json_t *entry, const char *name, bt_span text,
                      json_t *shown) {
  if (!bt_utf8_valid(text) || strlen(text.bytes) != text.length)
    return bt_fail(BT_CONFIG, "it is not text, so it cannot be masked; use the mode \"deny\"");
  json_auto_t *parts = NULL;
  BT_TRY(bt_json_made(json_array(), &parts));
  BT_TRY(find_secret_parts(entry, text, parts));
  if (json_array_size(parts) == 0) {
    bt_span otherwise = bt_json_span(json_object_get(entry, "onExtractNoMatch"));
    if (bt_span_is(otherwise, "error")) return bt_fail(BT_CONFIG, "extract matches nothing");
    if (bt_span_is(otherwise, "deny")) return BT_OK;
    return bt_json_append(work->notes, bt_json_format("found nothing to mask in %s, so it was hidden", name));
  }
  size_t first = json_array_size(work->secrets);
  for (bt_walk part = {.list = parts}; bt_walk_next(&part);) BT_TRY(add_secret(work, entry, part.value));
  BT_AUTO_BUFFER bt_buffer masked = {0};
  replace_secrets(work->secrets, first, text, &masked);
  BT_TRY(bt_buffer_check(&masked));
  return bt_json_set(shown, name, json_stringn(masked.bytes, masked.length));
}

static bt_status mask_file(const masking *work, const json_t *entry, const char *name, json_t *files) {
  BT_AUTO_FREE char *path = NULL;
  BT_TRY(bt_path_resolve(work->sandbox->folder, name, &path));
  struct stat file;
  if (stat(path, &file) != 0 || !S_ISREG(file.st_mode)) return BT_OK;
  BT_AUTO_BUFFER bt_buffer text = {.ceiling = MAX_FILE};
  BT_TRY(bt_file_read(path, &text));
  return mask(work, entry, path, bt_buffer_span(&text), files);
}

static bt_status mask_variable(const masking *work, const json_t *entry, const char *name,
                               json_t *environment) {
  const char *value = bt_json_get_text(work->sandbox->variables, name);
  if (!value) value = getenv(name);
  json_object_del(environment, name);
  return value ? mask(work, entry, name, bt_span_of(value), environment) : BT_OK;
}

static const char *masked_name(const json_t *entry, const char *key) {
  return bt_span_is(bt_json_span(json_object_get(entry, "mode")), "mask") ? bt_json_get_text(entry, key)
                                                                          : NULL;
}

bt_status bt_stand_ins_make(const bt_sandbox *sandbox, json_t *environment, json_t *files, json_t *secrets,
                            json_t *notes) {
  masking work = {sandbox, secrets, notes};
  const char *name;
  for (bt_walk entry = {.list = json_object_get(sandbox->credentials, "files")}; bt_walk_next(&entry);)
    if ((name = masked_name(entry.value, "path")))
      BT_TRY(bt_within(mask_file(&work, entry.value, name, files), "credentials.files: %s", name));
  for (bt_walk entry = {.list = json_object_get(sandbox->credentials, "envVars")}; bt_walk_next(&entry);)
    if ((name = masked_name(entry.value, "name")))
      BT_TRY(
          bt_within(mask_variable(&work, entry.value, name, environment), "credentials.envVars: %s", name));
  return BT_OK;
}
