# shellcheck shell=bash
# Bash completion for bactrian. The commands and flags come from its own help, so they cannot drift.
_bactrian() {
  local program=${COMP_WORDS[0]} current=${COMP_WORDS[COMP_CWORD]} words=
  if ((COMP_CWORD == 1)); then
    words="$("$program" --help | sed -n 's/^  \([a-z]\{1,\}\) .*/\1/p') --help --version"
  elif [[ $current == -* ]]; then
    words=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -o -- '--[a-z][a-z-]*' | sort -u)
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _bactrian bactrian
