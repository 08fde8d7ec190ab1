# shellcheck shell=bash
# The agent frameworks and clients that the endpoints and the guard are tested with, and Claude Code.
# They have an environment of their own, so that their versions are these whatever else is installed.
folder=$BACTRIAN_CACHE/frameworks
python_packages=(
  openai==3.76.1
  anthropic==2.25.0
  openai-agents==0.30.0
  langchain==1.7.1
  langchain-openai==1.8.11
  langchain-anthropic==1.9.3
  'pydantic-ai-slim[openai,anthropic]==2.85.0'
)
node_packages=(
  ai@7.1.5
  @ai-sdk/openai@4.0.133
  @ai-sdk/anthropic@4.0.119
  zod@4.6.7
  @anthropic-ai/claude-code@2.1.358
)
need_packages iproute2 util-linux
need_python uv==0.13.15
stamp=$folder/installed-$(printf '%s\n' "${python_packages[@]}" "${node_packages[@]}" | cksum | cut -d' ' -f1)
[[ -e $stamp ]] && exit 0
"$ROOT/scripts/setup" mcp # for its Node.js
mkdir -p "$folder"

say "installing the agent frameworks"
uv=$BACTRIAN_CACHE/venv/bin/uv
"$uv" venv --quiet --clear --python "$BACTRIAN_CACHE/venv/bin/python" "$folder/venv"
"$uv" pip install --quiet --compile-bytecode --python "$folder/venv/bin/python" "${python_packages[@]}"
export PATH=$BACTRIAN_CACHE/mcp/node/bin:$PATH
npm install --prefix "$folder" --silent --no-audit --no-fund --ignore-scripts "${node_packages[@]}"
# This is the one install script that is needed: it puts Claude Code's program for this platform in place.
node "$folder/node_modules/@anthropic-ai/claude-code/install.cjs"
touch "$stamp"
