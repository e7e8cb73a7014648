#compdef ctxtrace

# GENERATED
local command=filter flag
local -a arguments

if (( CURRENT > 2 )) && (( $subcommands[(Ie)$words[2]] )); then
  command=$words[2]
  shift words
  (( CURRENT-- ))
fi

for flag in ${=taken[$command]}; do arguments+=($specs[$flag]); done

if [[ $command == run ]]; then
  arguments+=('(-)1:command:_command_names -e' '*::argument:_normal')
elif [[ $command == filter ]] && (( CURRENT == 2 )); then
  arguments+=('1: : _alternative "commands:command:($subcommands)" "files:trace:_files"')
elif [[ $command != snapshot && $command != hook ]]; then
  arguments+=('*:trace:_files')
fi

_arguments -S : $arguments \
  '(- : *)'{-h,--help}'[print the help]' \
  '(- : *)'{-V,--version}'[print the version]'
