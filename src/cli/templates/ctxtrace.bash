# bash completion for ctxtrace

_ctxtrace() {
  local command=filter flags flag='' word=${COMP_WORDS[COMP_CWORD]} index
  ((COMP_CWORD == 1)) || command=${COMP_WORDS[1]}
# GENERATED

  for ((index = 1; index < COMP_CWORD; index++)); do
    case ${COMP_WORDS[index]} in
      --)
        if [[ $command == run ]] && ((index + 1 == COMP_CWORD)); then
          _ctxtrace_offer -c
        else
          _ctxtrace_offer -f
        fi
        return
        ;;
      # Bash splits a word at each equals sign.
      =) ;;
      *) flag=${COMP_WORDS[index]} ;;
    esac
  done
  [[ $word != = ]] || word=

  case $flag in
# GENERATED
    *)
      if [[ $word == -* || $command == snapshot || $command == hook || $command == run ]]; then
        _ctxtrace_offer -W "$flags --help --version"
      elif ((COMP_CWORD == 1)); then
        _ctxtrace_offer -f -W "$commands"
      else
        _ctxtrace_offer -f
      fi
      ;;
  esac
}

# Offers what compgen finds for the caller's $word. The bash of macOS has no mapfile.
_ctxtrace_offer() {
  local match
  while IFS= read -r match; do COMPREPLY+=("$match"); done < <(compgen "$@" -- "$word")
}

complete -o filenames -F _ctxtrace ctxtrace
