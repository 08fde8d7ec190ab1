#include "tools/mcp/oauth/wire.h"

#include <ctype.h>
#include <sodium.h>
#include <strings.h>

void bt_form_escape(bt_buffer *out, const char *text) {
  static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~";
  for (; *text; text++) {
    if (strchr(plain, *text))
      bt_buffer_char(out, *text);
    else
      bt_buffer_format(out, "%%%02X", (unsigned char)*text);
  }
}

void bt_form_add(bt_buffer *form, const char *name, const char *value) {
  if (!value || !*value) return;
  bt_buffer_format(form, "%s%s=", form->length > 0 ? "&" : "", name);
  bt_form_escape(form, value);
}

void bt_base64url_add(bt_buffer *out, const void *bytes, size_t length) {
  enum { GROUP = 48 }; /* a multiple of three, so that the pieces join up */
  char encoded[sodium_base64_ENCODED_LEN(GROUP, sodium_base64_VARIANT_URLSAFE_NO_PADDING)];
  for (size_t at = 0; at < length; at += GROUP)
    bt_buffer_text(out, sodium_bin2base64(encoded, sizeof encoded, (const unsigned char *)bytes + at,
                                          length - at < GROUP ? length - at : GROUP,
                                          sodium_base64_VARIANT_URLSAFE_NO_PADDING));
}

static bool has_word(const char *words, bt_span word) {
  while (*(words += strspn(words, " "))) {
    bt_span each = {words, strcspn(words, " ")};
    if (bt_span_compare(each, word) == 0) return true;
    words += each.length;
  }
  return false;
}

void bt_scope_add(bt_buffer *scope, const char *more) {
  while (more && *(more += strspn(more, " "))) {
    bt_span word = {more, strcspn(more, " ")};
    more += word.length;
    if (has_word(bt_buffer_string(scope), word)) continue;
    if (scope->length > 0) bt_buffer_char(scope, ' ');
    bt_buffer_add(scope, word.bytes, word.length);
  }
}

/* Reads a token or a quoted string, and gives what follows it. */
static const char *read_value(const char *at, bt_buffer *value) {
  if (*at != '"') {
    size_t length = strcspn(at, ", \t");
    bt_buffer_add(value, at, length);
    return at + length;
  }
  for (at++; *at && *at != '"'; at++) {
    if (*at == '\\' && at[1]) at++;
    bt_buffer_char(value, *at);
  }
  return *at ? at + 1 : at;
}

/* challenge = scheme [ name "=" value *( "," name "=" value ) ], and a header may list several. libcurl does
 * not give out the parameters of a challenge. */
bt_status bt_oauth_challenge(const char *header, json_t **out) {
  json_auto_t *parameters = json_object();
  bool in_bearer = false;
  for (const char *at = header ? header : ""; *(at += strspn(at, ", \t"));) {
    BT_AUTO_BUFFER bt_buffer name = {0};
    BT_AUTO_BUFFER bt_buffer value = {0};
    for (; *at && !strchr("=, \t", *at); at++) bt_buffer_char(&name, (char)tolower((unsigned char)*at));
    at += strspn(at, " \t");
    if (*at != '=') {
      in_bearer = strcmp(bt_buffer_string(&name), "bearer") == 0;
      continue;
    }
    at = read_value(at + 1 + strspn(at + 1, " \t"), &value);
    BT_TRY(bt_buffer_check(&value));
    if (in_bearer)
      BT_TRY(bt_json_set(parameters, bt_buffer_string(&name), bt_json_string(bt_buffer_span(&value))));
  }
  return bt_json_made(bt_steal(&parameters), out);
}

bt_status bt_oauth_send(const bt_oauth_account *account, const char *url, const json_t *headers, bt_span body,
                        bt_oauth_answer *out) {
  BT_AUTO(bt_http_response_free) bt_http_response response = {0};
  json_auto_t *all = json_pack("{ss}", "Accept", "application/json"), *document = NULL;
  if (!all || (headers && json_object_update(all, (json_t *)headers) != 0)) return bt_out_of_memory();
  bt_http_request request = {.url = url,
                             .headers = all,
                             .body = body,
                             .proxy = account->proxy,
                             .max_body = BT_OAUTH_MAX_BODY,
                             .deadline = bt_deadline_within((bt_deadline){0}, BT_OAUTH_REQUEST_MS),
                             .failure = BT_TOOL};
  BT_TRY(bt_as_kind(bt_http_send(NULL, &request, &response), BT_TOOL));
  out->code = response.code;
  if (bt_succeeded(bt_json_parse(bt_buffer_span(&response.body), &document)) && json_is_object(document))
    out->body = bt_steal(&document);
  const char *location = bt_http_header(&response, "location");
  return location ? bt_format(&out->location, "%s", location) : BT_OK;
}

void bt_oauth_answer_free(bt_oauth_answer *answer) {
  json_decref(answer->body);
  free(answer->location);
  *answer = (bt_oauth_answer){0};
}

bt_status bt_oauth_refusal(const char *what, const json_t *error, int code) {
  const char *name = bt_json_get_text(error, "error");
  const char *description = bt_json_get_text(error, "error_description");
  if (!name) return bt_fail(BT_TOOL, "the authorisation server answered %s with HTTP %d", what, code);
  return bt_with_code(bt_fail(BT_TOOL, "the authorisation server refused %s: %.100s%s%.300s", what, name,
                              description ? ": " : "", description ? description : ""),
                      name);
}
