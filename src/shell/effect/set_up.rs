//! What stands before a program: assignments, and programs such as `sudo` that run another.

use super::options::may_take_value;
use super::programs::is_cmdlet;
use crate::shell::bytes::{IDENTIFIER, Lexicon, is_listed};
use crate::shell::word::ShellWord;

/// Programs that run another, their options that take a value, and their operands before it.
static LAUNCHERS: [(Lexicon, &str, usize); 3] = [
    (Lexicon::of("env sudo doas nice ionice xargs stdbuf"), "-u -g -n -c -I -P --user --unset", 0),
    (Lexicon::of("time nohup exec command builtin setsid noglob caffeinate xvfb-run"), "", 0),
    (Lexicon::of("timeout gtimeout flock taskset"), "-s -k -w --signal --kill-after", 1),
];

/// The program and its arguments, without assignments and launchers.
pub fn after_set_up<'a>(mut words: &'a [ShellWord<'a>]) -> &'a [ShellWord<'a>] {
    loop {
        words = match words {
            [word, rest @ ..] if is_assignment(&word.text) => rest,
            [name, sign, rest @ ..] if name.text.starts_with(b"$") && *sign.text == *b"=" => {
                // PowerShell assigns a program's output, or a mere string.
                match rest {
                    [word, ..] if word.is_quoted => &[],
                    [word] if !is_cmdlet(&word.text) => &[],
                    _ => rest,
                }
            }
            // PowerShell prints a variable or a string that stands alone.
            [word] if word.text.starts_with(b"$") || word.is_quoted && !has_folder(word) => &[],
            [word, rest @ ..] => match launched(word.program(), rest) {
                Some(rest) => rest,
                None => return words,
            },
            [] => return words,
        };
    }
}

fn is_assignment(word: &[u8]) -> bool {
    let name = word.strip_prefix(b"$env:").or(word.strip_prefix(b"$")).unwrap_or(word);
    matches!(name[IDENTIFIER.skip(name, 0)..], [b'=', ..] | [b'+', b'=', ..])
}

fn launched<'a>(program: &[u8], mut words: &'a [ShellWord<'a>]) -> Option<&'a [ShellWord<'a>]> {
    let (_, options, operands) = LAUNCHERS.iter().find(|(names, ..)| names.has(program))?;
    while let [option, rest @ ..] = words
        && option.text.starts_with(b"-")
    {
        let has_value = is_listed(options.as_bytes(), &option.text)
            && !matches!((program, &*option.text), (b"sudo", b"-n" | b"-i") | (b"env", b"-i"));
        // `command -v git` runs nothing, and `sudo -p` is followed by free text.
        if matches!(&*option.text, b"-v" | b"-V" | b"-p") && program != b"time" {
            return None;
        }
        if !has_value && may_take_value(&option.text) {
            return None;
        }
        words = rest.get(usize::from(has_value)..)?;
    }
    words.get(*operands..).filter(|words| !words.iter().all(|word| is_assignment(&word.text)))
}

fn has_folder(word: &ShellWord) -> bool {
    matches!(*word.text, [b'/' | b'.' | b'~' | b'$', ..] | [_, b':', b'\\' | b'/', ..])
}
