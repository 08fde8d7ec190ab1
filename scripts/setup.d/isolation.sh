# shellcheck shell=bash
# The runtimes of the further kinds of isolation, a kernel for the microVM, and a compiler for WebAssembly.
need_packages runc runsc qemu-system-x86 xz-utils clang lld wasi-libc libclang-rt-dev-wasm32

install_wasmer() {
  local installer prefix=$BACTRIAN_CACHE/wasmer
  if [[ -x $prefix/bin/wasmer ]] || type -P wasmer wasmtime >/dev/null; then return; fi
  if ! installer=$(type -P micromamba mamba conda | head -n 1) && [[ -z $installer ]]; then
    say "put wasmer or wasmtime on the PATH, or install micromamba, and wasmer will be taken from conda-forge"
    exit 1
  fi
  say "installing wasmer from conda-forge into $prefix"
  rm -rf "$prefix"
  "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge wasmer >&2
}

# The package is only downloaded: it is the guest's kernel, not this machine's.
download_kernel() {
  local package folder
  [[ -e $BACTRIAN_CACHE/guest-kernel.deb ]] && return
  say "updating apt's lists, to find a kernel for the microVM"
  as_root apt-get update -qq
  package=$(apt-cache depends linux-image-amd64 | sed -n 's/^ *Depends: \(linux-image-.*\)/\1/p')
  say "downloading $package"
  folder=$(mktemp -d "$BACTRIAN_CACHE/download.XXXXXX")
  (cd "$folder" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$package")
  mv "$folder"/*.deb "$BACTRIAN_CACHE/guest-kernel.deb"
  rmdir "$folder"
}

install_wasmer
download_kernel
