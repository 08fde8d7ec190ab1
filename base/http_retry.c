/* How long a response asks its client to wait. */
#include "base/http.h"

#include "base/dynlib.h"
#include <ctype.h>
#include <curl/curl.h>

#define CURL_SYMBOLS(X) X(curl_getdate)
BT_DYNLIB(curl, "libcurl.so.4", CURL_SYMBOLS)

/* A count of `unit_ms`, or -1. Longer than a day is as good as a day. */
static int64_t read_wait(const char *text, int64_t unit_ms) {
  enum { DAY_MS = 24 * 60 * 60 * 1000 };
  if (!text || !isdigit((unsigned char)*text)) return -1;
  int64_t total = 0;
  for (; isdigit((unsigned char)*text); text++)
    total = total > DAY_MS ? total : total * 10 + (*text - '0') * unit_ms;
  if (*text == '.')
    for (text++; isdigit((unsigned char)*text); text++) {
      unit_ms /= 10;
      total += (*text - '0') * unit_ms;
    }
  if (*text) return -1;
  return total > DAY_MS ? DAY_MS : total;
}

int64_t bt_http_retry_after(const bt_http_response *response) {
  const char *text = bt_http_header(response, "retry-after");
  int64_t wait = read_wait(bt_http_header(response, "retry-after-ms"), 1);
  if (wait < 0) wait = read_wait(text, 1000);
  if (wait >= 0 || !text || !bt_succeeded(curl_load())) return wait;
  time_t date = curl.curl_getdate(text, NULL);
  if (date < 0) return -1;
  wait = (int64_t)date * 1000 - bt_wall_ms();
  return wait > 0 ? wait : 0;
}
