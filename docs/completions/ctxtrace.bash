# bash completion for ctxtrace

_ctxtrace() {
  local command=filter flags flag='' word=${COMP_WORDS[COMP_CWORD]} index
  ((COMP_CWORD == 1)) || command=${COMP_WORDS[1]}
  case $command in
    report) flags='--top --preview --label --sessions --strict --jobs' ;;
    snapshot) flags='--top --label --workspace --prompt --schema' ;;
    run) flags='--top --preview --label --workspace --prompt --schema --sessions --out' ;;
    *) flags='--by --top --preview --label --workspace --prompt --schema --sessions --max --strict --jobs' ;;
  esac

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
    --by) _ctxtrace_offer -W 'call request item thread' ;;
    --workspace | --sessions) _ctxtrace_offer -d ;;
    --prompt | --schema | --out) _ctxtrace_offer -f ;;
    --top | --preview | --label | --max | --jobs) ;;
    *)
      if [[ $word == -* || $command == snapshot || $command == run ]]; then
        _ctxtrace_offer -W "$flags --help --version"
      elif ((COMP_CWORD == 1)); then
        _ctxtrace_offer -f -W 'report snapshot run'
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
