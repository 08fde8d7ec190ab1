#!/bin/sh
# Leaves `kernel`, `release` and `modules/` in the folder $1. $2 is a Debian kernel package, or a folder that has
# boot/ and lib/modules/. If it is empty, Debian's current kernel is downloaded. Its cloud kernel lacks 9p.
set -eu
cd "$1"
source=$2
fail() { echo "$*" >&2 && exit 1; }
# In the likely order of loading. One that is built in, or that this version does not have, is skipped.
modules='virtio_ring virtio virtio_mmio virtio_console netfs fscache 9pnet 9pnet_virtio 9p'

if [ -z "$source" ]; then
  package=$(apt-cache depends linux-image-amd64 | sed -n 's/^ *Depends: \(linux-image-.*\)/\1/p')
  [ -n "$package" ] || fail "apt does not know linux-image-amd64: run apt-get update, or give a kernel with --kernel"
  apt-get -qq download "$package"
  source=$(echo ./linux-image-*.deb)
fi
[ -e "$source" ] || fail "there is no $source"
if [ ! -d "$source" ]; then
  mkdir tree
  dpkg-deb --fsys-tarfile "$source" | tar -x -C tree --wildcards '*/vmlinuz-*' '*/virtio*.ko*' '*/9p*.ko*' '*fs*.ko*' \
    '*/modules.builtin' || fail "$source is not a Debian kernel package with 9p"
  source=tree
fi

image=$(find "$source/boot/" -name 'vmlinuz-*' | sort -V | tail -n 1)
[ -n "$image" ] || fail "there is no boot/vmlinuz-* in $source"
release=${image##*/vmlinuz-}
printf %s "$release" >release
folder=$source/lib/modules/$release
[ -d "$folder" ] || folder=$source/usr/lib/modules/$release

# Unpacked here, the kernel boots seconds sooner. The boot header says where its packed form starts.
sectors=$(od -An -tu1 -j497 -N1 "$image")
offset=$(od -An -tu4 -j584 -N4 "$image")
tail -c +$(((sectors + 1) * 512 + offset + 1)) "$image" | xz -dc --single-stream >kernel 2>/dev/null || cp "$image" kernel

mkdir modules
number=10
for name in $modules; do
  number=$((number + 1))
  file=$(find "$folder/" -name "$name.ko*" | head -n 1)
  case $file in
  *.ko) cp "$file" "modules/$number-$name" ;;
  *.xz) xz -dc "$file" >"modules/$number-$name" ;;
  *.zst) zstd -qdc "$file" >"modules/$number-$name" ;;
  *) [ "$name" != 9p ] || grep -q '/9p\.ko' "$folder/modules.builtin" || fail "the kernel $release has no 9p file system" ;;
  esac
done
rm -rf tree ./*.deb
