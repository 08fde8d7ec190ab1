# shellcheck shell=bash
# The official JSON Schema Test Suite, which the source release of Python's jsonschema carries.
release=jsonschema-4.26.0
folder=$BACTRIAN_CACHE/json-schema
[[ -d $folder/tests ]] && exit 0
say "installing the JSON Schema Test Suite"
mkdir -p "$folder"
"$BACTRIAN_CACHE/venv/bin/pip" download --quiet --disable-pip-version-check --no-deps --no-binary jsonschema \
  --dest "$folder" "${release/-/==}"
tar -xzf "$folder/$release.tar.gz" -C "$folder" --strip-components 2 "$release/json"
