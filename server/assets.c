/* The files that are built into the server: the approval page and the API's description. */
#include "base/embed.h"
#include "server/routes.h"

BT_EMBED(page_html, "server/page/index.html")
BT_EMBED(page_css, "server/page/style.css")
BT_EMBED(page_main, "server/page/main.js")
BT_EMBED(page_api, "server/page/api.js")
BT_EMBED(page_call, "server/page/call.js")
BT_EMBED(page_desk, "server/page/desk.js")
BT_EMBED(page_diff, "server/page/diff.js")
BT_EMBED(page_draft, "server/page/draft.js")
BT_EMBED(page_evidence, "server/page/evidence.js")
BT_EMBED(page_notices, "server/page/notices.js")
BT_EMBED(page_queue, "server/page/queue.js")
BT_EMBED(page_report, "server/page/report.js")
BT_EMBED(page_run, "server/page/run.js")
BT_EMBED(page_sending, "server/page/sending.js")
BT_EMBED(page_text, "server/page/text.js")
BT_EMBED(openapi_json, "server/openapi.json")

#define SCRIPT "text/javascript; charset=utf-8"

static const struct {
  const char *name, *type;
  bt_span (*content)(void);
} files[] = {
    {"", "text/html; charset=utf-8", page_html},
    {"style.css", "text/css; charset=utf-8", page_css},
    {"main.js", SCRIPT, page_main},
    {"api.js", SCRIPT, page_api},
    {"call.js", SCRIPT, page_call},
    {"desk.js", SCRIPT, page_desk},
    {"diff.js", SCRIPT, page_diff},
    {"draft.js", SCRIPT, page_draft},
    {"evidence.js", SCRIPT, page_evidence},
    {"notices.js", SCRIPT, page_notices},
    {"queue.js", SCRIPT, page_queue},
    {"report.js", SCRIPT, page_report},
    {"run.js", SCRIPT, page_run},
    {"sending.js", SCRIPT, page_sending},
    {"text.js", SCRIPT, page_text},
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
