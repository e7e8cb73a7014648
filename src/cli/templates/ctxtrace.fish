# fish completion for ctxtrace

# Whether the command being typed is one of these. Only the first argument can name one.
function __ctxtrace_in
    set -l words (commandline -opc)
    contains -- -- $words; and return 1
    set -l command filter
    contains -- "$words[2]" $__ctxtrace_commands; and set command $words[2]
    contains -- $command $argv
end

function __ctxtrace_at_start
    test (count (commandline -opc)) -eq 1
end

function __ctxtrace_wrapped_command
    set -l words (commandline -opc)
    test "$words[2]" = run; and set -l dashes (contains -i -- -- $words); or return
    set -e words[1..$dashes]
    complete -C (string join ' ' -- (string escape -- $words) (commandline -ct))
end

complete -c ctxtrace -n '__ctxtrace_in snapshot run hook' -f
complete -c ctxtrace -a '(__ctxtrace_wrapped_command)'
complete -c ctxtrace -n '__ctxtrace_in filter $__ctxtrace_commands' -l help -s h -d 'Print the help'
complete -c ctxtrace -n '__ctxtrace_in filter $__ctxtrace_commands' -l version -s V -d 'Print the version'

# GENERATED
