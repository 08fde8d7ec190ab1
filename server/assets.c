/* The files that are built into the server: the approval page and the API's description. */
#include "server/routes.h"

BT_EMBED(page_html, "server/page/index.html")
BT_EMBED(page_css, "server/page/style.css")
BT_EMBED(page_main, "server/page/main.js")
BT_EMBED(page_view, "server/page/view.js")
BT_EMBED(openapi_json, "server/openapi.json")

static const struct {
  const char *name, *type;
  bt_span (*content)(void);
} files[] = {
    {"", "text/html; charset=utf-8", page_html},
    {"style.css", "text/css; charset=utf-8", page_css},
    {"main.js", "text/javascript; charset=utf-8", page_main},
    {"view.js", "text/javascript; charset=utf-8", page_view},
};

/* Trusted Types with no policy makes the browser refuse any string as markup. */
static const char policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

bt_status route_page(exchange *call) {
  for (size_t i = 0; i < BT_COUNT(files); i++) {
    if (strcmp(files[i].name, call->id)) continue;
    http_reply(call->request, 200, files[i].type, files[i].content());
    http_reply_header(call->request, "Content-Security-Policy", policy);
    http_reply_header(call->request, "X-Frame-Options", "DENY");
    http_reply_header(call->request, "Cross-Origin-Opener-Policy", "same-origin");
    http_reply_header(call->request, "Cross-Origin-Resource-Policy", "same-origin");
    http_reply_header(call->request, "Referrer-Policy", "same-origin");
    return BT_OK;
  }
  return bt_fail(BT_MISSING, "there is no such file");
}

bt_status route_openapi(exchange *call) {
  http_reply(call->request, 200, "application/json", openapi_json());
  return BT_OK;
}
