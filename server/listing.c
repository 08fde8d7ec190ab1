/* The route that lists, searches and counts runs. */
#include "base/text.h"
#include "server/routes.h"

#define DEFAULT_PAGE 50
#define MAX_PAGE 500

static bt_status check_status(const char *status) {
  static const char *const statuses[] = {"running", "waiting", "done", "failed", "refused", "denied"};
  if (!status || bt_is_among(bt_span_of(status), statuses, BT_COUNT(statuses))) return BT_OK;
  return bt_fail(BT_USAGE, "status must be one of: running waiting done failed refused denied");
}

static bt_status read_filter(exchange *call, json_t **out) {
  static const char *const texts[] = {"status", "tool", "search", "before", "detail"};
  static const char *const flags[] = {"asking", "asked"};
  const char *user;
  BT_TRY(exchange_user(call, http_query(call->request, "user"), &user));
  BT_TRY(check_status(http_query(call->request, "status")));
  BT_TRY(bt_json_made(json_pack("{ss*}", "user", user), out));
  for (size_t i = 0; i < BT_COUNT(texts); i++) {
    const char *text = http_query(call->request, texts[i]);
    if (text && !bt_utf8_valid(bt_span_of(text))) return bt_fail(BT_USAGE, "%s is not UTF-8", texts[i]);
    if (text) BT_TRY(bt_json_set(*out, texts[i], json_string(text)));
  }
  for (size_t i = 0; i < BT_COUNT(flags); i++) {
    bool wanted;
    BT_TRY(exchange_flag(call, flags[i], &wanted));
    BT_TRY(bt_json_set(*out, flags[i], json_boolean(wanted)));
  }
  return BT_OK;
}

/* Adds the caller's runs to `visible` until there are `wanted`, or no more. The journal knows nothing of
 * tokens, so one that sees only its own runs has to read past the others. */
static bt_status collect_runs(exchange *call, json_t *filter, size_t wanted, json_t *visible) {
  for (size_t batch = wanted;; batch = MAX_PAGE) {
    json_auto_t *found = NULL;
    BT_TRY(bt_json_set(filter, "limit", json_integer((json_int_t)batch)));
    BT_TRY(service_ask(call->server, "runs", json_incref(filter), &found));
    for (size_t i = 0; i < json_array_size(found) && json_array_size(visible) < wanted; i++)
      if (caller_sees(&call->who, json_array_get(found, i)))
        BT_TRY(bt_json_append(visible, json_incref(json_array_get(found, i))));
    if (json_array_size(found) < batch || json_array_size(visible) == wanted) return BT_OK;
    if (http_client_left(call->request)) return bt_fail(BT_USAGE, "the client has left");
    BT_TRY(
        bt_json_set(filter, "before", json_string(bt_json_text_at(json_array_get(found, batch - 1), "run"))));
  }
}

/* The count is of every page, the earlier ones too. */
static bt_status add_count(exchange *call, json_t *filter, json_t *page) {
  if (call->who.tools) return bt_fail(BT_USAGE, "count is not for a token that sees only its own runs");
  json_t *count;
  json_object_del(filter, "before");
  BT_TRY(service_ask(call->server, "count", json_incref(filter), &count));
  return bt_json_set(page, "count", count);
}

bt_status route_list_runs(exchange *call) {
  long long limit = DEFAULT_PAGE;
  bool counted;
  json_auto_t *filter = NULL, *visible = NULL, *page = NULL;
  BT_TRY(read_filter(call, &filter));
  BT_TRY(exchange_number("limit", http_query(call->request, "limit"), 1, MAX_PAGE, &limit));
  BT_TRY(exchange_flag(call, "count", &counted));
  BT_TRY(bt_json_made(json_array(), &visible));
  size_t size = (size_t)limit;
  /* One more, to learn whether there is another page. */
  BT_TRY(collect_runs(call, filter, size + 1, visible));
  bool has_more = json_array_size(visible) > size;
  if (has_more) json_array_remove(visible, size);
  const json_t *last = has_more ? json_array_get(visible, size - 1) : NULL;
  BT_TRY(bt_json_made(json_pack("{sOsO?}", "runs", visible, "next", json_object_get(last, "run")), &page));
  if (counted) BT_TRY(add_count(call, filter, page));
  http_reply_json(call->request, 200, page);
  return BT_OK;
}
