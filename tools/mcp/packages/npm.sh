#!/bin/sh
# The steps that fetch an npm package, as fetch.c describes them. They run in a sandbox.
set -eu
step=$1
shift
export npm_config_cache="$FOLDER/.cache" npm_config_update_notifier=false npm_config_audit=false \
  npm_config_fund=false npm_config_loglevel=error npm_config_fetch_retries=1 \
  npm_config_fetch_retry_mintimeout=1000 npm_config_omit_lockfile_registry_resolved=true
if [ -n "$REGISTRY" ]; then export npm_config_registry="$REGISTRY"; fi
cd "$FOLDER"

case $step in
  resolve)
    echo '{"name": "server"}' >package.json
    npm install --package-lock-only --save-exact --ignore-scripts -- "$@" >&2
    # npx runs a package's only program, or else the one that is named after it.
    # shellcheck disable=SC2016
    node -e '
      const { packages } = require("./package-lock.json");
      const names = Object.keys(packages[""].dependencies);
      const programs = packages[`node_modules/${names[0]}`].bin ?? {};
      const alike = new Set(Object.values(programs)).size === 1;
      const own = names[0].split("/").pop();
      console.log(own in programs ? own : alike ? Object.keys(programs)[0] : "");
      const named = names.map((name) => `${name} ${packages[`node_modules/${name}`].version}`);
      console.log(`${named.join(", ")} (packages in all: ${Object.keys(packages).length - 1})`);'
    cat package-lock.json
    ;;
  install)
    cat >package-lock.json
    manifest=$(node -p 'JSON.stringify(require("./package-lock.json").packages[""])')
    printf '%s\n' "$manifest" >package.json
    npm ci --ignore-scripts >&2
    rm -rf .cache
    ;;
  build) npm rebuild >&2 ;;
esac
