# Answers the questions in verifier.h. The arguments are the folders that the command could write.
# A question is a letter and a subject, a NUL, a length, a NUL, and that many attached bytes. An answer is y or
# n, a length in ten digits, and that many bytes.
#
# A trusted commit is one that was known at the start, one that a remote names, or an ancestor of either.
# The command could have put any content under any object's name. So its repository is used only to find a
# commit, through `view`. The proof is then copied to `clean`, which names each object by its true hash.
export PATH=/usr/local/bin:/usr/bin:/bin LC_ALL=C GIT_LITERAL_PATHSPECS=1 GIT_TERMINAL_PROMPT=0
writable=("$@")
scratch=$(mktemp -d /dev/shm/verifier.XXXXXXXX) || exit
trap 'rm -rf "$scratch"' EXIT
attached=$scratch/attached said=$scratch/said
declare -A remote_tips

view() { git --git-dir="$scratch/view" "$@"; }
clean() { git --git-dir="$scratch/clean" "$@"; }
common_folder() { (cd "$1" && realpath -e "$(git rev-parse --git-common-dir)"); }

# Of the names on standard input, the commits that the repository has.
present() {
  grep -oE '^[0-9a-f]{40,64}' | sed 's/$/^{commit}/' | view cat-file --batch-check='%(objectname)' |
    grep -xE '[0-9a-f]+' | sort -u
}

# Starts `view` and `clean` afresh, for the repository at `common`, whose hashes are of the kind $1.
open_repository() {
  local each
  top='' asked_remotes='' copied_history=''
  rm -rf "${scratch:?}/view" "${scratch:?}/clean"
  for each in view clean; do
    git init -q --bare --template= --object-format="$1" "$scratch/$each" || return
    [[ -f $common/shallow ]] && cp "$common/shallow" "$scratch/$each"
  done
  printf '%s\n' "$common/objects" >"$scratch/view/objects/info/alternates"
  tips=$(present <<<"$known")
  return 0
}

# Sets `top` to the working tree that holds the path, and `name` to the rest of it.
enter() {
  local folder=${1%/*} format
  until [[ -e $folder/.git ]]; do
    [[ $folder ]] || return
    folder=${folder%/*}
  done
  name=${1#"$folder"/}
  [[ $folder == "$top" ]] && return
  top=''
  common=$(common_folder "$folder") && format=$(git -C "$folder" rev-parse --show-object-format) &&
    open_repository "$format" && top=$folder
}

is_out_of_reach() {
  local each
  for each in "${writable[@]}"; do
    [[ $1/ == "${each%/}"/* || $each/ == "$1"/* ]] && return 1
  done
  return 0
}

list_remote() {
  local folder
  case $1 in
  /* | file:///*)
    folder=$(common_folder "${1#file://}") && is_out_of_reach "$folder" &&
      GIT_ALLOW_PROTOCOL="file" view ls-remote "$folder"
    ;;
  # ssh reads files in the home folder, which is passed on only if the command could not write there.
  *) GIT_ALLOW_PROTOCOL=http:https${HOME:+:ssh} timeout 20 git --git-dir="$scratch/view" ls-remote -- "$1" ;;
  esac </dev/null
}

trust_remotes() {
  local url
  [[ $asked_remotes ]] && return 1
  asked_remotes=1 copied_history=''
  [[ ${remote_tips[$common]+asked} ]] || remote_tips[$common]=$(
    git config --file "$common/config" --get-regexp '^remote\..*\.url$' | head -8 |
      while read -r _ url; do list_remote "$url"; done
  )
  tips=$(printf '%s\n' "$tips" "${remote_tips[$common]}" | present)
}

# The first commit on standard input that has an object at `name` whose hash matches $1.
first_holder() {
  local commits commit
  commits=$(cat)
  paste -d' ' <(echo "$commits") <(
    for commit in $commits; do printf '%s:%s\n' "$commit" "$name"; done |
      view cat-file --batch-check='%(objectname)'
  ) | grep -m1 -xE "[0-9a-f]+ $1" | cut -d' ' -f1 | grep .
}

copy_objects() { view pack-objects -q --window=0 --stdout | clean index-pack --stdin >/dev/null; }

# Whether a trusted commit has an entry at `name` whose mode matches $1, and its hash $2. Says which version.
is_held() {
  local commit folder=$name
  [[ $tips ]] || return
  if ! commit=$(first_holder "$2" <<<"$tips"); then
    commit=$(printf '%s\n--\n%s\n' "$tips" "$name" | view rev-list --full-history --stdin | first_holder "$2") ||
      return
    [[ $copied_history ]] || view rev-list --stdin <<<"$tips" | copy_objects
    copied_history=1
    clean rev-list --stdin <<<"$tips" | grep -qx "$commit" || return
  fi
  {
    printf '%s\n%s:\n' "$commit" "$commit"
    while [[ $folder == */* ]]; do
      folder=${folder%/*}
      printf '%s:%s\n' "$commit" "$folder"
    done
  } | view cat-file --batch-check='%(objectname)' | copy_objects
  [[ $(clean ls-tree "$commit" -- "$name") =~ ^$1\ blob\ $2$'\t' ]] && printf '%s %s\0' "$2" "$name" >>"$said"
}

# Whether merging the three versions, ours, the base and theirs, gives the hash $1, and trusted commits hold them.
merges_to() {
  local wanted=$1 version
  shift
  for version; do
    view cat-file blob "$version" >"$scratch/$version" &&
      [[ $(clean hash-object --no-filters --stdin <"$scratch/$version") == "$version" ]] || return
  done
  clean merge-file -p "${@/#/$scratch/}" >"$scratch/merged" &&
    [[ $(clean hash-object --no-filters --stdin <"$scratch/merged") == "$wanted" ]] || return
  for version; do is_held '100...' "$version" || return; done
}

# Whether the hash $1 is that of a clean merge, between two of the eight newest versions on branches.
is_merged() {
  local commit version other base
  local -A holders=()
  [[ $tips ]] || return
  for commit in $(view rev-list --no-walk --stdin <<<"$tips" | head -64); do
    version=$(view rev-parse -q --verify "$commit:$name") || continue
    [[ ${holders[$version]} ]] && continue
    for other in "${!holders[@]}"; do
      base=$(view merge-base "$commit" "${holders[$other]}") &&
        base=$(view rev-parse -q --verify "$base:$name") &&
        merges_to "$1" "$version" "$base" "$other" && return
    done
    holders[$version]=$commit
    ((${#holders[@]} < 8)) || break
  done
  return 1
}

is_held_or_merged() { is_held '100...' "$1" || is_merged "$1"; }

is_trusted() { "$@" || { trust_remotes && "$@"; }; }

# Git may end every line with CR LF as it checks a file out.
is_held_with_crlf() {
  local hash
  sed -z 's/\r\n/\n/g' <"$1" >"$scratch/plain" && ! cmp -s "$scratch/plain" "$1" &&
    sed -z 's/\n/\r\n/g' <"$scratch/plain" | cmp -s - "$1" &&
    hash=$(clean hash-object --no-filters --stdin <"$scratch/plain") && is_held_or_merged "$hash"
}

is_content_held() { is_held_or_merged "$2" || is_held_with_crlf "$1"; }

# A file with a second name could be changed through that, by a later command.
is_file_checked_out() {
  local hash
  [[ -f $1 && ! -L $1 && $1 != *$'\n'* && $(stat -c %h "$1") == 1 ]] && enter "$1" &&
    hash=$(clean hash-object --no-filters --stdin <"$1") && is_trusted is_content_held "$1" "$hash"
}

# What a link leads to is obeyed in its place, so that must be a commit's too.
is_link_checked_out() {
  local hash text target each
  enter "$1" && hash=$(readlink -n "$1" | clean hash-object --stdin) && is_trusted is_held 120000 "$hash" ||
    return
  text=$(readlink "$1") target=$(realpath -e "$1") || return
  [[ $target == "$top"/* && $target == "$(realpath -s "${1%/*}/$text")" ]] || return
  find "$target" ! -type d -print0 >"$scratch/files" || return
  while IFS= read -rd '' each; do is_file_checked_out "$each" || return; done <"$scratch/files"
}

base_lacks_name() {
  local base
  # shellcheck disable=SC2086 # one word for each commit
  base=$(view merge-base "$(git -C "$top" rev-parse --verify HEAD)" $tips) &&
    ! view cat-file -e "$base:$name"
}

# With either line ending, and for either kind of hash.
say_hashes() {
  local file size sum
  sed -z 's/\r\n/\n/g' <"$attached" >"$scratch/plain"
  for file in "$attached" "$scratch/plain"; do
    size=$(stat -c %s "$file")
    for sum in sha1sum sha256sum; do
      sum=$(printf 'blob %s\0' "$size" | cat - "$file" | $sum) || return
      printf '%s\0' "${sum%% *}"
    done
    cmp -s "$attached" "$scratch/plain" && break
  done >>"$said"
  return 0
}

# Each word, on a line of its own, after the text $1.
lines() { (($# < 2)) || printf "$1%s\n" "${@:2}"; }

# Runs the rest with `clean` taking the commits in $1 to have no parents.
cut_at() {
  # shellcheck disable=SC2086 # one word for each commit
  lines '' $1 >"$scratch/cut"
  GIT_SHALLOW_FILE=$scratch/cut "${@:2}"
}

# Whether each of the commits in $1 is trusted. Only the history since their common ancestor is copied.
# shellcheck disable=SC2086 # one word for each commit
are_trusted() {
  local doubted floor between
  doubted=$(lines '' $1 | grep -vxFf <(lines '' $tips)) || return 0
  floor=$(view merge-base --octopus $doubted)
  between=$({ lines '' $tips && lines ^ $floor; } | view rev-list --boundary --stdin) &&
    lines '' ${between//-/} | copy_objects || return
  floor=$(sed -n 's/^-//p' <<<"$between" && cat "$scratch/view/shallow" 2>/dev/null)
  between=$(lines '' $tips | cut_at "$floor" clean rev-list --ignore-missing --stdin) &&
    ! grep -qvxFf <(echo "$between") <<<"$doubted"
}

# The commits that the references in $1 lead to, by their true hashes. Fails if an object is missing.
# shellcheck disable=SC2086 # one word for each
peel() {
  local peeled
  lines '' $1 | view rev-list --objects --no-walk --filter=tree:0 --stdin | cut -d' ' -f1 | copy_objects &&
    peeled=$(printf '%s^{}\n' $1 | clean cat-file --batch-check='%(objecttype) %(objectname)') &&
    [[ $peeled != *missing* ]] && sed -n 's/^commit //p' <<<"$peeled"
}

# A commit is fetched only by a clone or a fetch, and each of those leaves a mark. A push leaves neither.
has_fetched() {
  [[ $(find "$common" -maxdepth 3 -name objects -prune -o \( -name FETCH_HEAD -o -name packed-refs \) \
    -newermt "@$started" -print -quit) || ! $tips ]]
}

# Says what the command's commits change. `view` proposes where its commits end and the trusted ones begin.
# Both sides of that are then proved in `clean`, which fails on any object that was forged or left out.
# shellcheck disable=SC2086 # one word for each commit
list_changes() {
  local -
  local left range own inherited format=sha1
  set -o pipefail
  common=$1
  [[ -f $1/commondir ]] && { common=$(cd "$1" && realpath -e "$(<commondir)") || return; }
  left=$(sed '/^--/,$d' "$attached")
  [[ $left =~ ^[0-9a-f]{64} ]] && format=sha256
  open_repository $format
  has_fetched && trust_remotes
  tips=$({ echo "$tips" && sed '1,/^--/d' "$attached" | present; } | grep .)
  left=$(peel "$left") || return
  [[ $left ]] || return 0
  range=$({ lines '' $left && lines ^ $tips; } | view rev-list --boundary --stdin) || return
  own=$(grep -v '^-' <<<"$range")
  inherited=$(
    sed -n 's/^-//p' <<<"$range"
    grep -vxFf <(echo "$own") <<<"$left"
  )
  are_trusted "$inherited" || return
  [[ $own ]] || return 0
  {
    lines '' $own $inherited
    printf '%s^{tree}\n' $own $inherited | view cat-file --batch-check='%(objectname)'
    view diff-tree --stdin -r -t -m --root --raw --no-abbrev <<<"$own" |
      sed -nE 'h; s/^:040000 [0-7]+ (\w+) .*/\1/p; g; s/^:[0-7]+ 040000 \w+ (\w+) .*/\1/p'
  } | copy_objects || return
  { lines '' $left && lines ^ $inherited; } | cut_at "$inherited" clean rev-list --stdin |
    cut_at "$inherited" clean diff-tree --stdin -z -r -c --root --raw --no-abbrev >>"$said"
}

# The subject is a mode, a hash and a path.
is_version_held() {
  local mode=${1%% *} hash=${1#* }
  name=${hash#* } hash=${hash%% *}
  if [[ $mode == 120000 ]]; then is_held 120000 "$hash"; else is_held_or_merged "$hash"; fi
}

is_checked_away() {
  enter "$1" && is_trusted is_held '[0-9]+' '[0-9a-f]+' && is_trusted base_lacks_name && : >"$said"
}

answer() {
  [[ $2 != *$'\n'* ]] || return
  case $1 in
  k) started=$2 known=$(<"$attached") ;;
  i) say_hashes ;;
  l) list_changes "$2" ;;
  h) is_version_held "$2" ;;
  a) is_checked_away "$2" ;;
  o) if [[ -L $2 ]]; then is_link_checked_out "$2"; else is_file_checked_out "$2"; fi ;;
  *) return 1 ;;
  esac
}

while IFS= read -rd '' question && IFS= read -rd '' length; do
  : >"$said"
  if ((length > 0)); then head -c "$length"; fi >"$attached" || exit
  verdict=y
  answer "${question:0:1}" "${question:1}" </dev/null >/dev/null || verdict=n
  if [[ -s $said ]]; then
    printf '%s%010d' $verdict "$(stat -c %s "$said")" && cat "$said"
  else
    printf '%s%010d' $verdict 0
  fi
done
