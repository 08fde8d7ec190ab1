/* A host, from a pattern, a URL or SOCKS5, has one spelling, and libcurl can read it in only one way. */
#include "sandbox/proxy/wire.h"

static void check_spelling(const bt_host *host) {
  bt_host again;
  if (strspn(host->name, "abcdefghijklmnopqrstuvwxyz0123456789-_.[:]") != strlen(host->name)) abort();
  if (!bt_host_parse(bt_span_of(host->name), &again) || strcmp(again.name, host->name) != 0) abort();
  if (again.is_address != host->is_address || !bt_address_equal(again.address, host->address)) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  bt_span text = {(const char *)data, size};
  bt_host host;
  bt_host_pattern pattern;
  if (bt_host_parse(text, &host)) check_spelling(&host);
  if (bt_succeeded(bt_socks_parse(text, &host))) check_spelling(&host);
  if (bt_host_pattern_parse(text, &pattern) && pattern.form != BT_PATTERN_ANY) check_spelling(&pattern.host);
  BT_AUTO_FREE char *ended = strndup(size ? text.bytes : "", size);
  bt_address_range range;
  if (bt_address_range_parse(ended, &range) && !bt_address_within(range.base, range)) abort();
  return 0;
}
