#include "sandbox/proxy/clients.h"

#include "base/embed.h"
#include "sandbox/backend.h"
#include "sandbox/proxy/host.h"
#include "sandbox/proxy/proxy.h"

BT_EMBED(bt_node_preload, "sandbox/proxy/fetch.cjs")

#define PRELOAD_PATH BT_SANDBOX_GIFTS "/fetch.cjs"
#define AUTHORITIES_PATH BT_SANDBOX_GIFTS "/authorities.pem"
#define TEXT(number) #number
#define TEXT_OF(macro) TEXT(macro)
#define PORT TEXT_OF(BT_PROXY_PORT)
#define URL "http://127.0.0.1:" PORT
#define SOCKS_URL "socks5h://127.0.0.1:" PORT
#define OWN_LOOPBACK "localhost,127.0.0.1,::1"

static const char *const proxy_variables[][2] = {
    {"HTTP_PROXY", URL},
    {"http_proxy", URL},
    {"HTTPS_PROXY", URL},
    {"https_proxy", URL},
    {"ALL_PROXY", URL},
    {"all_proxy", URL},
    {"GRPC_PROXY", URL},
    {"grpc_proxy", URL},
    {"FTP_PROXY", SOCKS_URL},
    {"ftp_proxy", SOCKS_URL},
    {"RSYNC_PROXY", "127.0.0.1:" PORT},
    {"NODE_USE_ENV_PROXY", "1"},
};

static const char *const trust_variables[] = {
    "SSL_CERT_FILE",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "PIP_CERT",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
    "AWS_CA_BUNDLE",
    "DENO_CERT",
    "CARGO_HTTP_CAINFO",
    "NIX_SSL_CERT_FILE",
    "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE",
};

/* Whether the pattern names the host's own loopback; *port is 0 for any. */
static bool is_loopback(const json_t *pattern, uint16_t *port) {
  bt_host host;
  if (!bt_host_parse(bt_json_span(pattern), &host)) return false;
  *port = host.port;
  return !strcmp(host.name, "127.0.0.1") || !strcmp(host.name, "localhost") || !strcmp(host.name, "[::1]");
}

size_t bt_proxy_ports(const bt_sandbox *sandbox, uint16_t out[BT_PROXY_MAX_PORTS]) {
  size_t count = 0, index;
  const json_t *pattern;
  if (bt_proxy_wanted(sandbox)) out[count++] = BT_PROXY_PORT;
  json_array_foreach (json_object_get(sandbox->network, "allowedDomains"), index, pattern) {
    uint16_t port;
    if (!is_loopback(pattern, &port) || !port || count == BT_PROXY_MAX_PORTS) continue;
    size_t at = 0;
    while (at < count && out[at] != port) at++;
    if (at == count) out[count++] = port;
  }
  return count;
}

static bool allows_loopback(const bt_sandbox *sandbox) {
  size_t index;
  const json_t *pattern;
  uint16_t port;
  json_array_foreach (json_object_get(sandbox->network, "allowedDomains"), index, pattern)
    if (is_loopback(pattern, &port)) return true;
  return false;
}

static bt_status add_options(json_t *environment, const char *name, const char *options) {
  const char *before = bt_json_get_text(environment, name);
  return bt_json_set(environment, name,
                     bt_json_format("%s%s%s", before ? before : "", before ? " " : "", options));
}

bt_status bt_clients_point(const bt_sandbox *sandbox, json_t *environment, json_t *files) {
  for (size_t i = 0; i < BT_COUNT(proxy_variables); i++)
    BT_TRY(bt_json_set(environment, proxy_variables[i][0], json_string(proxy_variables[i][1])));
  /* Unless the settings speak of it, "localhost" is the sandbox's own, where its own servers are. */
  const char *direct = allows_loopback(sandbox) ? "" : OWN_LOOPBACK;
  BT_TRY(bt_json_set(environment, "NO_PROXY", json_string(direct)));
  BT_TRY(bt_json_set(environment, "no_proxy", json_string(direct)));
  BT_TRY(add_options(environment, "JAVA_TOOL_OPTIONS",
                     "-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=" PORT
                     " -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=" PORT));
  BT_TRY(add_options(environment, "NODE_OPTIONS", "--require " PRELOAD_PATH));
  return bt_json_set(files, PRELOAD_PATH, bt_json_string(bt_node_preload()));
}

static bt_status add_file(const char *path, bt_buffer *out) {
  BT_AUTO_BUFFER bt_buffer text = {0};
  BT_TRY(bt_file_read(path, &text));
  /* Only certificates: the command will read these, and such a file may hold its private key too. */
  static const char opening[] = "-----BEGIN CERTIFICATE-----", closing[] = "-----END CERTIFICATE-----";
  const char *start = bt_buffer_string(&text), *end;
  size_t before = out->length;
  for (; (start = strstr(start, opening)) && (end = strstr(start, closing)); start = end)
    bt_buffer_format(out, "%.*s%s\n", (int)(end - start), start, closing);
  BT_TRY(bt_buffer_check(out));
  return out->length > before ? BT_OK : bt_fail(BT_CONFIG, "%s holds no PEM certificate", path);
}

bt_status bt_clients_read_authorities(const bt_sandbox *sandbox, bt_buffer *out) {
  const char *const bundles[] = {getenv("SSL_CERT_FILE"), "/etc/ssl/certs/ca-certificates.crt",
                                 "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
                                 "/etc/ssl/cert.pem"};
  for (size_t i = 0; i < BT_COUNT(bundles) && out->length == 0; i++)
    if (bundles[i] && access(bundles[i], R_OK) == 0) BT_TRY(add_file(bundles[i], out));
  size_t index;
  const json_t *name;
  json_array_foreach (json_object_get(json_object_get(sandbox->network, "tlsTerminate"), "extraCaCertPaths"),
                      index, name) {
    BT_AUTO_FREE char *path = NULL;
    BT_TRY(bt_path_resolve(sandbox->folder, json_string_value(name), &path));
    BT_TRY(bt_within(add_file(path, out), "network.tlsTerminate.extraCaCertPaths"));
  }
  return BT_OK;
}

bt_status bt_clients_trust(bt_span authorities, json_t *environment, json_t *files) {
  for (size_t i = 0; i < BT_COUNT(trust_variables); i++)
    BT_TRY(bt_json_set(environment, trust_variables[i], json_string(AUTHORITIES_PATH)));
  return bt_json_set(files, AUTHORITIES_PATH, bt_json_string(authorities));
}
