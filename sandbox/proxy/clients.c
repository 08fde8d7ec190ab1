#include "sandbox/proxy/clients.h"

#include "base/embed.h"
#include "sandbox/backend.h"
#include "sandbox/proxy/host.h"
#include "sandbox/proxy/keystore.h"
#include "sandbox/proxy/proxy.h"

BT_EMBED(bt_node_preload, "sandbox/proxy/fetch.cjs")
BT_EMBED(bt_ssh_connector, "sandbox/proxy/connect.bash")

#define PRELOAD_PATH BT_SANDBOX_GIFTS "/fetch.cjs"
#define AUTHORITIES_PATH BT_SANDBOX_GIFTS "/authorities.pem"
/* It starts with a dot, so that the files which a glob finds there are all text. */
#define KEYSTORE_PATH BT_SANDBOX_GIFTS "/.authorities.jks"
#define CONNECT_PATH BT_SANDBOX_GIFTS "/connect.bash"
#define SSH_PATH BT_SANDBOX_GIFTS "/ssh_config"
#define HOSTS_PATH BT_SANDBOX_GIFTS "/known_hosts"
#define MAX_KNOWN_HOSTS ((size_t)8 << 20)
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
  return bt_host_is_loopback(&host);
}

size_t bt_proxy_ports(const bt_sandbox *sandbox, uint16_t out[BT_PROXY_MAX_PORTS]) {
  size_t count = 0;
  if (bt_proxy_wanted(sandbox)) out[count++] = BT_PROXY_PORT;
  for (bt_walk pattern = {.list = json_object_get(sandbox->network, "allowedDomains")};
       bt_walk_next(&pattern);) {
    uint16_t port;
    if (!is_loopback(pattern.value, &port) || !port || count == BT_PROXY_MAX_PORTS) continue;
    size_t at = 0;
    while (at < count && out[at] != port) at++;
    if (at == count) out[count++] = port;
  }
  return count;
}

static bool allows_loopback(const bt_sandbox *sandbox) {
  uint16_t port;
  for (bt_walk pattern = {.list = json_object_get(sandbox->network, "allowedDomains")};
       bt_walk_next(&pattern);)
    if (is_loopback(pattern.value, &port)) return true;
  return false;
}

/* ssh takes the first value that it meets, so the user's own configuration, where that can be read, comes
 * after the way out and before the rest. */
static const char ssh_configuration[] =
    "ProxyCommand bash " CONNECT_PATH " %h %p " PORT "\n"
    "Include ~/.ssh/config\n"
    "Host *\n"
    "UserKnownHostsFile " BT_SANDBOX_TMPDIR "/known_hosts " HOSTS_PATH "\n";

/* ~/.ssh is hidden, so ssh gets a copy of the hosts' public keys, and nothing else from there. */
static bt_status point_ssh(const bt_sandbox *sandbox, json_t *environment, json_t *files) {
  BT_AUTO_FREE char *path = NULL;
  BT_AUTO_BUFFER bt_buffer hosts = {.ceiling = MAX_KNOWN_HOSTS};
  if (json_object_get(environment, "GIT_SSH_COMMAND")) return BT_OK;
  BT_TRY(bt_format(&path, "%s/.ssh/known_hosts", sandbox->home ? sandbox->home : ""));
  if (bt_sandbox_may_show(sandbox, path) && bt_succeeded(bt_file_read(path, &hosts)))
    BT_TRY(bt_json_set(files, HOSTS_PATH, bt_json_string(bt_buffer_span(&hosts))));
  BT_TRY(bt_json_set(files, CONNECT_PATH, bt_json_string(bt_ssh_connector())));
  BT_TRY(bt_json_set(files, SSH_PATH, json_string(ssh_configuration)));
  return bt_json_set(environment, "GIT_SSH_COMMAND", json_string("ssh -F " SSH_PATH));
}

bt_status bt_clients_point(const bt_sandbox *sandbox, json_t *environment, json_t *files) {
  for (size_t i = 0; i < BT_COUNT(proxy_variables); i++)
    BT_TRY(bt_json_set(environment, proxy_variables[i][0], json_string(proxy_variables[i][1])));
  /* If the settings allow the host's loopback, the proxy tells that from the sandbox's own. The proxy itself
   * is always dialled directly, or Node would send it what axios had already addressed to it. */
  const char *direct = allows_loopback(sandbox) || sandbox->watch_network ? "127.0.0.1:" PORT : OWN_LOOPBACK;
  BT_TRY(bt_json_set(environment, "NO_PROXY", json_string(direct)));
  BT_TRY(bt_json_set(environment, "no_proxy", json_string(direct)));
  BT_TRY(
      bt_environment_extend(environment, "JAVA_TOOL_OPTIONS",
                            "-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=" PORT
                            " -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=" PORT
                            " -Daether.connector.http.useSystemProperties=true")); /* the last is for Maven */
  BT_TRY(point_ssh(sandbox, environment, files));
  BT_TRY(bt_environment_extend(environment, "NODE_OPTIONS", "--require " PRELOAD_PATH));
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
  const char *const bundles[] = {getenv("SSL_CERT_FILE"), bt_system_authorities()};
  for (size_t i = 0; i < BT_COUNT(bundles) && out->length == 0; i++)
    if (bundles[i] && access(bundles[i], R_OK) == 0) BT_TRY(add_file(bundles[i], out));
  for (bt_walk name = {.list = json_object_get(json_object_get(sandbox->network, "tlsTerminate"),
                                               "extraCaCertPaths")};
       bt_walk_next(&name);) {
    BT_AUTO_FREE char *path = NULL;
    BT_TRY(bt_path_resolve(sandbox->folder, json_string_value(name.value), &path));
    BT_TRY(bt_within(add_file(path, out), "network.tlsTerminate.extraCaCertPaths"));
  }
  return BT_OK;
}

bt_status bt_clients_trust(bt_span authorities, json_t *environment, json_t *files) {
  for (size_t i = 0; i < BT_COUNT(trust_variables); i++)
    BT_TRY(bt_json_set(environment, trust_variables[i], json_string(AUTHORITIES_PATH)));
  BT_AUTO_BUFFER bt_buffer keystore = {0};
  BT_TRY(bt_keystore_write(authorities.bytes, &keystore));
  BT_TRY(bt_json_set(files, KEYSTORE_PATH, json_stringn_nocheck(keystore.bytes, keystore.length)));
  BT_TRY(
      bt_environment_extend(environment, "JAVA_TOOL_OPTIONS",
                            "-Djavax.net.ssl.trustStoreType=JKS -Djavax.net.ssl.trustStore=" KEYSTORE_PATH));
  return bt_json_set(files, AUTHORITIES_PATH, bt_json_string(authorities));
}
