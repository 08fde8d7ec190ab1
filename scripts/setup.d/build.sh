# shellcheck shell=bash
# The compiler and the libraries.
need_packages gcc libc6-dev make pkg-config libjansson-dev liblua5.4-dev libsqlite3-dev libsodium-dev \
  libseccomp-dev libutf8proc-dev libcurl4-openssl-dev libpq-dev libmicrohttpd-dev libicu-dev \
  libssl-dev libpcre2-dev libuchardet-dev libgumbo-dev libgmime-3.0-dev libzip-dev libxml2-dev libfreexl-dev \
  libglib2.0-dev libzstd-dev
