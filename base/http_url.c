/* Takes a URL apart, by the parser that will also send to it. */
#include "base/http.h"

#include "base/dynlib.h"
#include <curl/curl.h>

#define CURL_SYMBOLS(X) X(curl_free) X(curl_url) X(curl_url_cleanup) X(curl_url_get) X(curl_url_set)
BT_DYNLIB(curl, "libcurl.so.4", CURL_SYMBOLS)

static bt_status read_url(CURLU *parser, const char *base, const char *url, json_t *parts) {
  static const struct {
    const char *name;
    CURLUPart part;
    unsigned flags;
  } wanted[] = {{"scheme", CURLUPART_SCHEME, 0},
                {"host", CURLUPART_HOST, 0},
                {"port", CURLUPART_PORT, CURLU_DEFAULT_PORT},
                {"user", CURLUPART_USER, 0},
                {"url", CURLUPART_URL, 0}};
  bool valid = (!base || curl.curl_url_set(parser, CURLUPART_URL, base, 0) == CURLUE_OK) &&
               curl.curl_url_set(parser, CURLUPART_URL, url, 0) == CURLUE_OK;
  for (size_t i = 0; valid && i < BT_COUNT(wanted); i++) {
    char *text = NULL;
    if (curl.curl_url_get(parser, wanted[i].part, &text, wanted[i].flags) != CURLUE_OK) continue;
    json_t *value = wanted[i].part == CURLUPART_PORT ? json_integer(strtol(text, NULL, 10))
                                                     : bt_json_string(bt_span_of(text));
    curl.curl_free(text);
    BT_TRY(bt_json_set(parts, wanted[i].name, value));
  }
  bt_span scheme = bt_json_span_at(parts, "scheme");
  valid = valid && (bt_span_is(scheme, "http") || bt_span_is(scheme, "https")) &&
          bt_json_get_text(parts, "host") && bt_json_get_text(parts, "url");
  return valid ? BT_OK : bt_fail(BT_USAGE, "the URL is not a valid http:// or https:// one");
}

bt_status bt_http_url_parse(const char *base, const char *url, json_t **out) {
  *out = NULL;
  BT_TRY(curl_load());
  json_auto_t *parts = json_object();
  CURLU *parser = parts ? curl.curl_url() : NULL;
  if (!parser) return bt_out_of_memory();
  bt_status status = read_url(parser, base, url, parts);
  curl.curl_url_cleanup(parser);
  if (!bt_failed(status)) *out = bt_steal(&parts);
  return status;
}
