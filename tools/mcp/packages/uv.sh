#!/bin/sh
# The steps that fetch Python packages, as fetch.c describes them. They run in a sandbox.
set -eu
step=$1
shift
export UV_CACHE_DIR="$FOLDER/.cache" UV_PYTHON_DOWNLOADS=never UV_NO_PROGRESS=1 UV_LINK_MODE=copy
if [ -n "$REGISTRY" ]; then export UV_DEFAULT_INDEX="$REGISTRY"; fi
if [ -n "$PYTHON" ]; then export UV_PYTHON="$PYTHON"; fi

# As `uv run` does: a script that lists its own needs has no project, and anything else has the nearest one.
if [ -n "$SCRIPT" ] && grep -q '^# /// script' "$SCRIPT"; then PROJECT=; else SCRIPT=; fi
if [ -n "$PROJECT" ]; then
  PROJECT=$(cd "$PROJECT" && pwd)
  while [ -n "$PROJECT" ] && [ ! -f "$PROJECT/pyproject.toml" ]; do PROJECT=${PROJECT%/*}; done
fi
if [ -n "$PROJECT" ]; then cd "$PROJECT"; fi

case $step in
  resolve)
    pins=$FOLDER/pins.txt wanted=$FOLDER/wanted.in
    cat >"$pins" # uv keeps to the versions that are already here, where it can
    printf '%s\n' "$@" >"$wanted"
    first=$(printf %s "${1:-}" | sed 's/[^A-Za-z0-9._-].*//' | tr '[:upper:]_.' '[:lower:]--')
    set -- "$wanted"
    if [ -n "$SCRIPT" ]; then
      set -- "$@" "$SCRIPT"
    elif [ -n "$PROJECT" ] && [ -f uv.lock ]; then
      uv export --quiet --frozen --no-dev --no-emit-project --no-hashes >>"$wanted"
    elif [ -n "$PROJECT" ]; then
      set -- "$@" pyproject.toml
    fi
    uv pip compile --quiet --generate-hashes --no-header --no-annotate --output-file "$pins" "$@" >&2
    echo
    named=$(sed -n "s/^$first==\([^ ]*\).*/$first \1/p" "$pins")
    echo "${named:-what it needs} (packages in all: $(grep -c '^[^ ]' "$pins" || true))"
    cat "$pins"
    ;;
  install)
    cat >"$FOLDER/pins.txt"
    uv venv --quiet "$FOLDER/venv" >&2
    python=$FOLDER/venv/bin/python
    uv pip sync --quiet --python "$python" --allow-empty-requirements --compile-bytecode "$FOLDER/pins.txt" >&2
    if [ -n "$PROJECT" ] && grep -q '^\[build-system\]' pyproject.toml; then
      uv pip install --quiet --python "$python" --no-deps --editable . >&2
    fi
    rm -rf "$UV_CACHE_DIR"
    ;;
  build) ;;
esac
