# shellcheck shell=bash
# What the sandbox's benchmark compares with: bubblewrap, and srt with the programs that it runs.
need_packages bubblewrap socat ripgrep
command -v npm >/dev/null || need_packages nodejs npm
if [[ ! -x $BACTRIAN_CACHE/srt/node_modules/.bin/srt ]]; then
  say "installing srt"
  mkdir -p "$BACTRIAN_CACHE/srt"
  npm install --silent --prefix "$BACTRIAN_CACHE/srt" @anthropic-ai/sandbox-runtime@0.0.78
fi
