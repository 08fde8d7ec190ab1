# shellcheck shell=bash
# The compiler and linter that typescript/package.json names.
folder=$BACTRIAN_CACHE/typescript
stamp=$folder/installed-$(cksum <"$ROOT/typescript/package.json" | cut -d' ' -f1)
[[ -e $stamp ]] && exit 0
"$ROOT/scripts/setup" mcp # for its Node.js
mkdir -p "$folder"
cp "$ROOT/typescript/package.json" "$folder/"
say "installing TypeScript and ESLint"
PATH=$BACTRIAN_CACHE/mcp/node/bin:$PATH npm install --prefix "$folder" --silent --no-audit --no-fund --ignore-scripts
touch "$stamp"
