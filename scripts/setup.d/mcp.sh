# shellcheck shell=bash
# The official MCP servers, SDKs and conformance suite, and the Node.js 22 that the suite needs.
folder=$BACTRIAN_CACHE/mcp
packages=(
  @modelcontextprotocol/server-filesystem@2026.8.31
  @modelcontextprotocol/server-memory@2026.8.31
  @modelcontextprotocol/server-everything@2026.8.31
  @modelcontextprotocol/sdk@1.32.3
  @modelcontextprotocol/client@2.6.0
  @modelcontextprotocol/server@2.6.0
  @modelcontextprotocol/conformance@0.1.16
)
stamp=$folder/installed-$(printf '%s\n' "${packages[@]}" | cksum | cut -d' ' -f1)
[[ -e $stamp ]] && exit 0
mkdir -p "$folder"

if [[ ! -x $folder/node/bin/node ]]; then
  if node -e 'process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)' 2>/dev/null; then
    mkdir -p "$folder/node/bin"
    ln -sf "$(command -v node)" "$(command -v npm)" "$folder/node/bin/"
  elif command -v micromamba >/dev/null; then
    say "installing Node.js 22"
    micromamba create --quiet --yes --prefix "$folder/node" --channel conda-forge 'nodejs=22' >/dev/null
  else
    say "the MCP tests need Node.js 22 or later, or micromamba to install it"
    exit 1
  fi
fi

say "installing the official MCP packages"
PATH=$folder/node/bin:$PATH npm install --prefix "$folder" --silent --no-audit --no-fund --ignore-scripts \
  "${packages[@]}"
touch "$stamp"
