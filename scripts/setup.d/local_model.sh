# shellcheck shell=bash
# llama.cpp's server, and a SmolLM2 model as $BACTRIAN_CACHE/models/NAME.gguf. The tests use the smallest.
name=${BACTRIAN_LOCAL_MODEL:-SmolLM2-135M-Instruct}
model=$BACTRIAN_CACHE/models/$name.gguf

install_server() {
  local installer prefix=$BACTRIAN_CACHE/llama.cpp
  [[ -e $prefix/installed ]] && return
  if ! installer=$(type -P micromamba mamba conda | head -n 1) && [[ -z $installer ]]; then
    type -P llama-server >/dev/null && return
    say "llama-server is needed. Put it on the PATH (it is part of llama.cpp), or install micromamba, mamba or"
    say "conda, and it will be taken from conda-forge."
    exit 1
  fi
  say "installing llama.cpp from conda-forge into $prefix (about 1 GB)"
  rm -rf "$prefix"
  "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    'llama.cpp[version=">=9222",build="cpu*"]' >&2
  touch "$prefix/installed"
}

# A download that was cut off carries on from where it stopped.
download() {
  local target=$1/$2 progress=(--progress-bar)
  [[ -e $target ]] && return
  [[ $2 == *.safetensors && -t 2 ]] || progress=(--silent --show-error)
  local fetch=(curl --fail --location --retry 3 "${progress[@]}" --output "$target.partial"
    "${HF_ENDPOINT:-https://huggingface.co}/HuggingFaceTB/$name/resolve/main/$2")
  "${fetch[@]}" --continue-at - || "${fetch[@]}"
  mv "$target.partial" "$target"
}

install_model() {
  local file sources=$BACTRIAN_CACHE/models/$name
  [[ -e $model ]] && return
  need_packages curl ca-certificates
  need_python gguf
  mkdir -p "$sources"
  say "downloading HuggingFaceTB/$name from Hugging Face"
  for file in config.json tokenizer.json tokenizer_config.json model.safetensors; do
    download "$sources" "$file"
  done
  say "converting it to $model"
  "$BACTRIAN_CACHE/venv/bin/python" "$ROOT/scripts/convert_model.py" "$sources" "$model"
  rm -r "$sources"
}

install_server
install_model
