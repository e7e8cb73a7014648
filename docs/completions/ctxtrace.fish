# fish completion for ctxtrace

# Whether the command being typed is one of these. Only the first argument can name one.
function __ctxtrace_in
    set -l words (commandline -opc)
    contains -- -- $words; and return 1
    set -l command filter
    contains -- "$words[2]" report snapshot run; and set command $words[2]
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

complete -c ctxtrace -n __ctxtrace_at_start -a report -d 'Lay the facts out for a person'
complete -c ctxtrace -n __ctxtrace_at_start -a snapshot -d 'Describe a call about to be made'
complete -c ctxtrace -n __ctxtrace_at_start -a run -d 'Run Codex, and append its line'
complete -c ctxtrace -n '__ctxtrace_in snapshot run' -f
complete -c ctxtrace -a '(__ctxtrace_wrapped_command)'

complete -c ctxtrace -n '__ctxtrace_in filter' -l by -xa 'call request item thread' -d 'What one line stands for'
complete -c ctxtrace -n '__ctxtrace_in filter report snapshot run' -l top -x -d 'Entries in each ranked list'
complete -c ctxtrace -n '__ctxtrace_in filter report run' -l preview -x -d 'Characters in a preview'
complete -c ctxtrace -n '__ctxtrace_in filter report snapshot run' -l label -x -d 'Add KEY=VALUE to every line'
complete -c ctxtrace -n '__ctxtrace_in filter snapshot run' -l workspace -xa '(__fish_complete_directories)' -d 'Measure DIR/input/ and DIR/prompt/'
complete -c ctxtrace -n '__ctxtrace_in filter snapshot run' -l prompt -rF -d 'Measure the input text'
complete -c ctxtrace -n '__ctxtrace_in filter snapshot run' -l schema -rF -d 'Measure the output schema'
complete -c ctxtrace -n '__ctxtrace_in filter report run' -l sessions -xa '(__fish_complete_directories)' -d 'Complete SDK calls from their rollouts'
complete -c ctxtrace -n '__ctxtrace_in filter' -l max -x -d 'Fail if FIELD is over N'
complete -c ctxtrace -n '__ctxtrace_in filter report' -l strict -d 'Fail if a line is skipped'
complete -c ctxtrace -n '__ctxtrace_in filter report' -l jobs -x -d 'Files read at once'
complete -c ctxtrace -n '__ctxtrace_in run' -l out -rF -d 'Where to append'
complete -c ctxtrace -n '__ctxtrace_in filter report snapshot run' -l help -s h -d 'Print the help'
complete -c ctxtrace -n '__ctxtrace_in filter report snapshot run' -l version -s V -d 'Print the version'
