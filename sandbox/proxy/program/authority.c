#include "sandbox/proxy/program/authority.h"

#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#define DAY (24L * 60 * 60)

static EVP_PKEY *authority_key, *host_key;
static X509 *authority;
static SSL_CTX *context;

static bool extend(X509 *certificate, X509 *issuer, int name, const char *value) {
  X509V3_CTX scope = {0};
  X509V3_set_ctx(&scope, issuer, certificate, NULL, NULL, 0);
  X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, &scope, name, value);
  bool added = extension && X509_add_ext(certificate, extension, -1);
  X509_EXTENSION_free(extension);
  return added;
}

static bool describe(X509 *certificate, EVP_PKEY *key, const char *name, X509 *issuer) {
  uint64_t serial;

  return RAND_bytes((uint8_t *)&serial, sizeof serial) == 1 &&
         X509_set_version(certificate, X509_VERSION_3) &&
         ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial | 1) &&
         X509_gmtime_adj(X509_getm_notBefore(certificate), -DAY) &&
         X509_gmtime_adj(X509_getm_notAfter(certificate), 365 * DAY) && X509_set_pubkey(certificate, key) &&
         X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "O", MBSTRING_ASC,
                                    (const uint8_t *)name, -1, -1, 0) &&
         X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) &&
         extend(certificate, issuer, NID_subject_key_identifier, "hash") &&
         extend(certificate, issuer, NID_authority_key_identifier, "keyid:always");
}

bt_status authority_make(bt_buffer *pem) {
  authority_key = EVP_EC_gen("P-256");
  host_key = EVP_EC_gen("P-256");
  authority = X509_new();
  context = SSL_CTX_new(TLS_server_method());
  BIO *text = BIO_new(BIO_s_mem());
  bool made = authority_key && host_key && authority && context && text &&
              describe(authority, authority_key, "Bactrian sandbox authority", authority) &&
              extend(authority, authority, NID_basic_constraints, "critical,CA:TRUE,pathlen:0") &&
              extend(authority, authority, NID_key_usage, "critical,keyCertSign") &&
              X509_sign(authority, authority_key, EVP_sha256()) && PEM_write_bio_X509(text, authority);
  char *bytes = NULL;
  size_t length = made ? (size_t)BIO_get_mem_data(text, &bytes) : 0;
  if (made) bt_buffer_add(pem, bytes, length);
  BIO_free(text);
  return made ? bt_buffer_check(pem) : bt_fail(BT_TOOL, "cannot make a certificate authority");
}

static bool certify(X509 *certificate, const bt_host *host) {
  char address[INET6_ADDRSTRLEN], name[sizeof "DNS:" + BT_HOST_MAX];
  bt_address_write(host->address, address);
  if (host->is_address)
    snprintf(name, sizeof name, "IP:%s", address);
  else
    snprintf(name, sizeof name, "DNS:%s", host->name);
  return describe(certificate, host_key, "Bactrian sandbox", authority) &&
         extend(certificate, authority, NID_subject_alt_name, name) &&
         extend(certificate, authority, NID_ext_key_usage, "serverAuth") &&
         X509_sign(certificate, authority_key, EVP_sha256());
}

bt_status authority_accept(client *from, const bt_host *host) {
  X509 *certificate = X509_new();
  SSL *tls = SSL_new(context);
  bool accepted = certificate && tls && certify(certificate, host) && SSL_use_certificate(tls, certificate) &&
                  SSL_use_PrivateKey(tls, host_key) && SSL_set_num_tickets(tls, 0) &&
                  SSL_set_fd(tls, from->socket) && SSL_accept(tls) == 1;
  X509_free(certificate);
  if (accepted) {
    from->tls = tls;
    return BT_OK;
  }
  SSL_free(tls);
  return bt_fail(BT_REJECTED,
                 "its requests must be read, and the program did not trust the authority in $SSL_CERT_FILE");
}
