# shellcheck shell=bash
# Ubuntu 22.04's versions of jansson and libcurl, and clang, for `make test-oldest`. Nothing of the system's is replaced.
prefix=$BACTRIAN_CACHE/oldest
need_packages clang
[[ -e $prefix/installed ]] && exit 0
if ! installer=$(type -P micromamba mamba conda | head -n 1) && [[ -z $installer ]]; then
  say "install micromamba, and libcurl 7.81 will be taken from conda-forge"
  exit 1
fi

say "installing libcurl 7.81 from conda-forge into $prefix"
rm -rf "$prefix"
"$installer" create --yes --quiet --prefix "$prefix/conda" --override-channels --channel conda-forge \
  libcurl=7.81 'openssl=3' >&2
mkdir -p "$prefix"/{include,lib/pkgconfig,apt/lists/partial}
cp -r "$prefix/conda/include/curl" "$prefix/include"
cp -P "$prefix"/conda/lib/libcurl.so* "$prefix/lib"

# It comes from the release that has it, at the mirror that this machine already uses.
case $(sed -n 's/^ID=//p' /etc/os-release) in
  ubuntu) origin=Ubuntu release=jammy keys=ubuntu ;;
  *) origin=Debian release=bullseye keys=debian ;;
esac
say "taking jansson 2.13 from $origin $release"
# shellcheck disable=SC2016 # apt expands it
mirror=$(apt-get indextargets --format '$(REPO_URI)' "Label: $origin" | sed -n 1p)
cd "$prefix/apt" || exit
echo "deb [signed-by=/usr/share/keyrings/$keys-archive-keyring.gpg] $mirror $release main" >sources.list
apt=(apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null -o Dir::Cache="$PWD"
  -o Dir::State::Lists="$PWD/lists" -o Dir::State::Status=/dev/null -o APT::Sandbox::User="$(id -un)")
"${apt[@]}" update
"${apt[@]}" download libjansson4 libjansson-dev
for package in *.deb; do dpkg-deb --extract "$package" .; done
cp usr/include/* "$prefix/include"
cp -P usr/lib/*/libjansson.* "$prefix/lib"

describe() {
  printf '%s\n' "Name: $1" "Description: $1" "Version: $2" "Cflags: -I$prefix/include" "Libs: -L$prefix/lib -l$3" \
    >"$prefix/lib/pkgconfig/$1.pc"
}
describe jansson "$(sed -n 's/^Version: //p' usr/lib/*/pkgconfig/jansson.pc)" jansson
describe libcurl "$(sed -n 's/^Version: //p' "$prefix/conda/lib/pkgconfig/libcurl.pc")" curl
rm -r "$prefix/apt" "$prefix/conda"
touch "$prefix/installed"
