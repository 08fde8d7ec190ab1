# shellcheck shell=bash
# The database; and the browser, fonts, proxy and accessibility checker that the approval page is tested with.
need_packages postgresql chromium fonts-dejavu-core fonts-noto-color-emoji nginx-light strace time
need_python playwright
command -v npm >/dev/null || need_packages nodejs npm
if [[ ! -f $BACTRIAN_CACHE/axe/node_modules/axe-core/axe.min.js ]]; then
  say "installing axe-core"
  mkdir -p "$BACTRIAN_CACHE/axe"
  npm install --silent --prefix "$BACTRIAN_CACHE/axe" --no-audit --no-fund --ignore-scripts axe-core@4.10.3
fi
