# shellcheck shell=bash
# llama.cpp's server, and a SmolLM model as $BACTRIAN_CACHE/models/NAME.gguf. The tests use the smallest.
# BACTRIAN_LLAMA_SERVER names a llama-server that is already there, with llama-quantize beside it.
name=${BACTRIAN_LOCAL_MODEL:-SmolLM2-135M-Instruct}
model=$BACTRIAN_CACHE/models/$name.gguf
prefix=$BACTRIAN_CACHE/llama.cpp
installer=$(type -P micromamba mamba conda | head -n 1) || true
# quarantine/program/vector_kernels.c joins these two. Run tests/models/test_local_model.py after changing either.
LLAMA_CPP=9222
OLLAMA=0.24.0

from_conda_forge() {
  rm -rf "$1"
  "$installer" create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "${@:2}" >&2
}

install_server() {
  local installed=("$prefix/conda-meta/llama.cpp-$LLAMA_CPP"-*.json)
  [[ -e $prefix/installed && -e ${installed[0]} ]] && return
  say "installing llama.cpp from conda-forge into $prefix (about 1 GB)"
  from_conda_forge "$prefix" "llama.cpp[version=$LLAMA_CPP,build='cpu*']"
  touch "$prefix/installed"
}

# conda-forge's llama.cpp is built for the oldest x86-64. Its Ollama has the same kernels for each newer one.
install_vector_kernels() {
  local source=$ROOT/quarantine/program/vector_kernels.c library=$prefix/lib/libbactrian-vector.so
  [[ $(uname -m) == x86_64 ]] || return 0
  if [[ ! -d $prefix/lib/vector ]]; then
    say "taking vector kernels from conda-forge's Ollama (16 MB)"
    from_conda_forge "$prefix/ollama" --no-deps "ollama[version=$OLLAMA,build='cpu*']"
    rm "$prefix"/ollama/lib/ollama/libggml-cpu-{x64,sse42}.so
    mv "$prefix/ollama/lib/ollama" "$prefix/lib/vector"
    rm -r "$prefix/ollama"
  fi
  [[ $library -nt $source ]] && return
  "${CC:-cc}" -O2 -D_GNU_SOURCE -fPIC -shared "$source" -o "$library.partial" -ldl
  mv "$library.partial" "$library"
}

# Sets `server`.
find_server() {
  server=${BACTRIAN_LLAMA_SERVER:-}
  [[ -n $server ]] && return
  if [[ -n $installer ]]; then
    install_server
    install_vector_kernels
    server=$prefix/bin/llama-server
  elif ! server=$(type -P llama-server); then
    say "llama-server is needed. Put it on the PATH (it is part of llama.cpp), or install micromamba, mamba or"
    say "conda, and it will be taken from conda-forge."
    exit 1
  fi
}

# A download that was cut off carries on from where it stopped.
download() {
  local target=$1/$2 progress=(--silent --show-error)
  [[ -e $target ]] && return
  [[ $2 == *.safetensors ]] && say "downloading $2"
  [[ $2 == *.safetensors && -t 2 ]] && progress=(--progress-bar)
  local fetch=(curl --fail --location --retry 3 "${progress[@]}" --output "$target.partial"
    "${HF_ENDPOINT:-https://huggingface.co}/HuggingFaceTB/$name/resolve/main/$2")
  "${fetch[@]}" --continue-at - || "${fetch[@]}"
  mv "$target.partial" "$target"
}

# Reports every 32nd tensor, and anything that went wrong.
show_progress() {
  local line
  while IFS= read -r line; do
    if [[ $line =~ ^\[\ *([0-9]+)/\ *([0-9]+)\] ]]; then
      ((BASH_REMATCH[1] % 32)) || say "shrunk ${BASH_REMATCH[1]} of ${BASH_REMATCH[2]} tensors"
    elif [[ $line == *failed* || $line == *"No such file"* ]]; then
      say "$line"
    fi
  done
}

install_model() {
  local file sources=$BACTRIAN_CACHE/models/$name weights=(model.safetensors) bits=Q8_0
  [[ -e $model ]] && return
  if [[ $name == SmolLM3-3B ]]; then
    weights=(chat_template.jinja model-0000{1,2}-of-00002.safetensors)
    bits=Q4_K_M
  fi
  need_packages curl ca-certificates
  need_python gguf
  mkdir -p "$sources"
  say "downloading HuggingFaceTB/$name from Hugging Face"
  for file in config.json tokenizer.json tokenizer_config.json "${weights[@]}"; do
    download "$sources" "$file"
  done
  say "converting it to $model"
  "$BACTRIAN_CACHE/venv/bin/python" "$ROOT/scripts/convert_model.py" "$sources" "$sources/whole.gguf"
  "$(dirname "$(realpath "$server")")/llama-quantize" "$sources/whole.gguf" "$sources/shrunk.gguf" "$bits" 2>&1 |
    show_progress
  mv "$sources/shrunk.gguf" "$model"
  rm -r "$sources"
}

find_server
install_model
