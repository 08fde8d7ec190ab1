/* Finds addresses that imitate familiar ones. It only adds warnings; no verdict rests on it. */
#include "base/dynlib.h"
#include "base/text.h"
#include "policy/briefing.h"
#include <unicode/uspoof.h>

#define MAX_ADDRESS 320
#define MAX_USED 200    /* addresses of one call that are compared */
#define MAX_KNOWN 10000 /* familiar addresses that a run keeps */
#define SKELETON_SIZE (MAX_ADDRESS * 4)

#define ICU_SYMBOLS(X) X(uspoof_open) X(uspoof_close) X(uspoof_getSkeletonUTF8)
BT_DYNLIB(icu, "libicui18n.so." U_ICU_VERSION_SHORT, ICU_SYMBOLS)

bool bt_ends_address(char byte) { return (unsigned char)byte <= ' ' || strchr("\"'<>()[]{},;=\\", byte); }

static bt_status collect_word(bt_span word, json_t *found) {
  const char *scheme_end = memmem(word.bytes, word.length, "://", 3);
  if (scheme_end) {
    const char *host = scheme_end + 3, *end = host;
    while (end < word.bytes + word.length && !strchr("/?#", *end)) end++;
    word = (bt_span){host, (size_t)(end - host)};
  } else if (!memchr(word.bytes, '@', word.length)) {
    return BT_OK;
  }
  while (word.length && strchr(".:!?", word.bytes[word.length - 1])) word.length--;
  if (word.length < 3 || word.length > MAX_ADDRESS || json_object_size(found) >= MAX_KNOWN) return BT_OK;
  return json_object_setn_new_nocheck(found, word.bytes, word.length, json_boolean(scheme_end))
             ? bt_out_of_memory()
             : BT_OK;
}

bt_status bt_addresses_collect(const json_t *value, json_t *found) {
  bt_span text = bt_json_span(value);
  for (size_t start = 0, end; start < text.length; start = end + 1) {
    for (end = start; end < text.length && !bt_ends_address(text.bytes[end]);) end++;
    BT_TRY(collect_word((bt_span){text.bytes + start, end - start}, found));
  }
  for (bt_walk part = {.of = value}; bt_walk_next(&part);) BT_TRY(bt_addresses_collect(part.value, found));
  return BT_OK;
}

static const char *domain_of(const char *address) {
  const char *sign = strrchr(address, '@');
  return sign ? sign + 1 : address;
}

/* What the text looks like: two that a reader could confuse have the same skeleton. Without ICU, the text. */
static const char *skeleton_of(USpoofChecker *checker, const char *text, char out[SKELETON_SIZE]) {
  UErrorCode error = U_ZERO_ERROR;
  if (checker) icu.uspoof_getSkeletonUTF8(checker, 0, text, -1, out, SKELETON_SIZE, &error);
  return checker && error == U_ZERO_ERROR ? out : text;
}

static bool resembles(USpoofChecker *checker, const char *text, const char *familiar) {
  char first[SKELETON_SIZE], second[SKELETON_SIZE];
  if (strcasecmp(text, familiar) == 0) return false;
  bt_nearest nearest = {.wanted = text};
  bt_nearest_offer(&nearest, familiar);
  size_t length = strlen(familiar);
  bool continues = strncasecmp(text, familiar, length) == 0 && (text[length] == '.' || text[length] == '-');
  return continues || (nearest.best && nearest.distance == 1) ||
         strcasecmp(skeleton_of(checker, text, first), skeleton_of(checker, familiar, second)) == 0;
}

static const char *imitated(USpoofChecker *checker, const char *address, const json_t *known) {
  const char *near_domain = NULL;
  bool familiar_domain = false;
  for (bt_walk familiar = {.of = known}; bt_walk_next(&familiar);) {
    const char *domain = domain_of(familiar.key.bytes);
    if (resembles(checker, address, familiar.key.bytes)) return familiar.key.bytes;
    familiar_domain |= strcasecmp(domain_of(address), domain) == 0;
    if (!near_domain && resembles(checker, domain_of(address), domain)) near_domain = domain;
  }
  return familiar_domain ? NULL : near_domain;
}

static bt_status warn(USpoofChecker *checker, const bt_walk *used, const json_t *known, json_t *warnings) {
  const char *address = used->key.bytes,
             *original = json_object_get(known, address) ? NULL : imitated(checker, address, known);
  bool beyond_ascii = false;
  for (const char *at = address; *at; at++) beyond_ascii |= (unsigned char)*at >= 0x80;
  if (original)
    BT_TRY(bt_json_append(warnings, bt_json_format("%s looks like %s, and is not", address, original)));
  if (beyond_ascii || strcasestr(address, "xn--"))
    BT_TRY(bt_json_append(warnings,
                          bt_json_format("%s has letters outside ASCII, which can imitate others", address)));
  if (json_is_true(used->value) && strchr(address, '@'))
    BT_TRY(bt_json_append(warnings,
                          bt_json_format("the link to %s really leads to %s", address, domain_of(address))));
  return BT_OK;
}

bt_status bt_addresses_compare(const json_t *used, const json_t *known, json_t *warnings) {
  if (json_object_size(used) == 0) return BT_OK;
  UErrorCode error = U_ZERO_ERROR;
  USpoofChecker *checker = bt_succeeded(icu_load()) ? icu.uspoof_open(&error) : NULL;
  bt_status status =
      checker ? BT_OK
              : bt_json_append(warnings,
                               json_string("look-alike letters were not checked: install ICU (libicu)"));
  for (bt_walk address = {.of = used};
       !bt_failed(status) && bt_walk_next(&address) && address.index < MAX_USED;)
    status = warn(checker, &address, known, warnings);
  if (!bt_failed(status) && json_object_size(used) > MAX_USED)
    status = bt_json_append(
        warnings, bt_json_format("only the first %d addresses were checked for look-alikes", MAX_USED));
  if (checker) icu.uspoof_close(checker);
  return status;
}
