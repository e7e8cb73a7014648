#compdef ctxtrace

local -A specs=(
  --by '--by=[what one line stands for]:kind:(call request item thread)'
  --top '--top=[entries in each ranked list]:count: '
  --preview '--preview=[characters in a preview]:count: '
  --label '*--label=[add a label to every line]:KEY=VALUE: '
  --workspace '--workspace=[measure DIR/input/ and DIR/prompt/]:folder:_files -/'
  --prompt '--prompt=[measure the input text]:file:_files'
  --schema '--schema=[measure the output schema]:file:_files'
  --sessions '--sessions=[complete SDK calls from their rollouts]:folder:_files -/'
  --max '*--max=[fail if a field is over a budget]:FIELD=N: '
  --strict '--strict[fail if a line is skipped]'
  --jobs '--jobs=[files read at once]:count: '
  --out '--out=[where to append]:file:_files'
)
local command=filter flag
local -a flags arguments

if (( CURRENT > 2 )) && [[ $words[2] == (report|snapshot|run) ]]; then
  command=$words[2]
  shift words
  (( CURRENT-- ))
fi

case $command in
  report) flags=(--top --preview --label --sessions --strict --jobs) ;;
  snapshot) flags=(--top --label --workspace --prompt --schema) ;;
  run) flags=(--top --preview --label --workspace --prompt --schema --sessions --out) ;;
  *) flags=(--by --top --preview --label --workspace --prompt --schema --sessions --max --strict --jobs) ;;
esac
for flag in $flags; do arguments+=($specs[$flag]); done

if [[ $command == run ]]; then
  arguments+=('(-)1:command:_command_names -e' '*::argument:_normal')
elif [[ $command == filter ]] && (( CURRENT == 2 )); then
  arguments+=('1: : _alternative "commands:command:(report snapshot run)" "files:trace:_files"')
elif [[ $command != snapshot ]]; then
  arguments+=('*:trace:_files')
fi

_arguments -S : $arguments \
  '(- : *)'{-h,--help}'[print the help]' \
  '(- : *)'{-V,--version}'[print the version]'
