# shellcheck shell=bash
# The servers that the presets are checked against, with uv and the official Python SDK.
folder=$BACTRIAN_CACHE/presets
packages=(@notionhq/notion-mcp-server@2.5.2 @playwright/mcp@0.0.86 @modelcontextprotocol/server-slack@2025.4.25)
workspace=(workspace-mcp==2.2.1 mcp==2.4.1)
postgres=(postgres-mcp==0.3.0 'mcp<2')
need_python uv==0.13.15
stamp=$folder/installed-$(printf '%s\n' "${packages[@]}" "${workspace[@]}" "${postgres[@]}" | cksum | cut -d' ' -f1)
[[ -e $stamp ]] && exit 0
"$ROOT/scripts/setup" mcp
mkdir -p "$folder"

python=$(command -v python3)
if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 12))'; then
  if ! command -v micromamba >/dev/null; then
    say "the PostgreSQL server needs Python 3.12 or later, or micromamba to install it"
    exit 1
  fi
  python=$folder/python/bin/python
  [[ -x $python ]] || micromamba create --quiet --yes --prefix "$folder/python" --channel conda-forge python=3.12 >/dev/null
fi

install_into() {
  "$BACTRIAN_CACHE/venv/bin/uv" venv --quiet --clear --python "$python" "$folder/$1"
  "$BACTRIAN_CACHE/venv/bin/uv" pip install --quiet --compile-bytecode --python "$folder/$1/bin/python" "${@:2}"
}
say "installing the servers that have presets"
install_into workspace "${workspace[@]}"
install_into postgres "${postgres[@]}" --overrides <(echo 'pglast>=7.2,<8') # It pins one release of the parser.
PATH=$BACTRIAN_CACHE/mcp/node/bin:$PATH npm install --prefix "$folder" --silent --no-audit --no-fund \
  --ignore-scripts "${packages[@]}"
touch "$stamp"
