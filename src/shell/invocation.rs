//! Finds the program and its subcommands among the words of a command.
//!
//! In `A=1 sudo -n cargo +nightly test x`, the set-up is `A=1 sudo -n`, the program is `cargo` and
//! its subcommand is `test`. These names are printed as the command's origin, so a word that might
//! be a payload or a secret is never accepted as a name.

use super::bytes::{ByteSet, IDENTIFIER, Lexicon, byte_at, flips, is_listed, search};
use super::programs::{Kind, kind_of, look_up};
use super::word::ShellWord;

const MAX_NAME_LEN: usize = 40;
/// The most subcommands in a name. Three are enough for `uv run python -m pytest`.
const MAX_SUBCOMMANDS: usize = 3;

static PROGRAM_NAME: ByteSet = ByteSet::alphanumeric_and(b"_-.+");
static SUBCOMMAND_NAME: ByteSet = ByteSet::alphanumeric_and(b"_-.:");
static CAPITALISED_PROGRAMS: Lexicon = Lexicon::of("R Rscript MSBuild Xvfb");

/// These options of launchers and of programs that read files take no value.
static SWITCHES: Lexicon = Lexicon::of(
    "--foreground --preserve-status --no-run-if-empty --null --preserve-env --non-interactive \
     --ignore-environment --auto-servernum --number --bytes --words --lines --append \
     -Raw -Append -Force -NoNewline -Wait",
);
/// These options may precede a subcommand, and take no value.
static LEADING_SWITCHES: Lexicon = Lexicon::of(
    "--no-pager --no-optional-locks -q --quiet -s --silent -y --yes -r --offline --locked \
     --frozen --no-sync --no-project --no-daemon --",
);
/// These options may precede a subcommand, and take a value.
static LEADING_OPTIONS: Lexicon = Lexicon::of(
    "-C -f -n --git-dir --work-tree --prefix --dir --cwd --filter --directory --project --with \
     --python --extra --group --from --namespace --context --repo --workspace",
);

/// Returns the program and its arguments, without the assignments and launchers before them.
pub fn after_set_up<'a>(mut words: &'a [ShellWord<'a>]) -> &'a [ShellWord<'a>] {
    loop {
        words = match words {
            [word, rest @ ..] if is_assignment(&word.text) => rest,
            [name, sign, rest @ ..] if name.text.starts_with(b"$") && *sign.text == *b"=" => {
                // In PowerShell's `$name = …`, the right side is either a command or a plain value.
                // A plain value runs no program.
                match rest {
                    [word, ..] if word.is_quoted => &[],
                    [word] if !is_cmdlet(&word.text) => &[],
                    _ => rest,
                }
            }
            // A variable or a string that stands alone is not a program: PowerShell just prints it.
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

fn has_folder(word: &ShellWord) -> bool {
    matches!(*word.text, [b'/' | b'.' | b'~' | b'$', ..] | [_, b':', b'\\' | b'/', ..])
}

/// Returns the command that `program` runs, if `program` is a launcher such as `sudo`.
fn launched<'a>(program: &[u8], mut words: &'a [ShellWord<'a>]) -> Option<&'a [ShellWord<'a>]> {
    let launcher = look_up(program);
    let Kind::Launcher(operands) = launcher.kind else { return None };
    while let [option, rest @ ..] = words
        && option.text.starts_with(b"-")
    {
        let has_value = is_listed(launcher.value_options.as_bytes(), &option.text)
            && !matches!((program, &*option.text), (b"sudo", b"-n" | b"-i") | (b"env", b"-i"));
        // With these options the next word is not a program to run: `command -v git` only looks
        // `git` up, and `sudo -p` is followed by the text of a prompt.
        if matches!(&*option.text, b"-v" | b"-V" | b"-p") && program != b"time" {
            return None;
        }
        if !has_value && may_take_value(&option.text) {
            return None;
        }
        words = rest.get(usize::from(has_value)..)?;
    }
    words.get(operands..).filter(|words| !words.iter().all(|word| is_assignment(&word.text)))
}

/// Reports whether an unknown `option` might take the next word as its value, as `--password` does.
/// That word could be a secret, so callers do not take it for a program or a file.
pub fn may_take_value(option: &[u8]) -> bool {
    let is_spelled_out =
        option.iter().all(|byte| byte.is_ascii_alphabetic() || b"-_".contains(byte));
    option.len() > "-oL".len() && is_spelled_out && !SWITCHES.has(option)
}

/// Returns the program's name with its subcommands, such as `git diff` or `python -m pytest`.
pub fn full_name(program: &ShellWord, arguments: &[ShellWord]) -> Option<Vec<u8>> {
    let mut name = program_name(program)?.to_vec();
    for index in subcommands(&name, arguments) {
        let is_module = index > 0 && *arguments[index - 1].text == *b"-m";
        name.extend_from_slice(if is_module { b" -m " } else { b" " });
        name.extend_from_slice(&arguments[index].text);
    }
    Some(name)
}

/// Returns the name of the program that `word` runs, or `None` if it does not read as a program.
pub fn program_name<'a>(word: &'a ShellWord) -> Option<&'a [u8]> {
    let name = word.program();
    let name = name.strip_suffix(b".cmd").unwrap_or(name);
    let is_file = name.len() < word.text.len();
    let is_spelled_right = match byte_at(name, 0) {
        b'a'..=b'z' => is_file || !name.iter().any(u8::is_ascii_uppercase),
        b'A'..=b'Z' => is_file || is_cmdlet(name) || CAPITALISED_PROGRAMS.has(name),
        _ => name == b"7z",
    };
    let is_text = if is_file { search(&word.text, 0, b"//").is_some() } else { word.is_quoted };
    (is_spelled_right && !is_text && reads_as_name(name, &PROGRAM_NAME)).then_some(name)
}

/// Returns the positions of the subcommands among the arguments of `program`.
pub fn subcommands(program: &[u8], arguments: &[ShellWord]) -> Vec<usize> {
    let has_subcommands = |kind| {
        matches!(kind, Kind::Git | Kind::Builds | Kind::Toolchain | Kind::Runner | Kind::Service)
    };
    let mut found = Vec::new();
    let mut last = program;
    let mut parent = Kind::Unknown;
    let mut next = 0;
    while next < arguments.len() && found.len() < MAX_SUBCOMMANDS {
        let kind = kind_of(last);
        let is_python = last.starts_with(b"python") || last == b"py";
        let runs_next = parent == Kind::Runner && is_listed(b"run exec dlx", last);
        if is_python && *arguments[next].text == *b"-m" {
            next += 1;
        } else if runs_next || has_subcommands(kind) && !has_subcommands(parent) {
            next = after_leading_options(arguments, next);
        } else {
            break;
        }
        let Some(word) = arguments.get(next).filter(|word| is_subcommand(&word.text)) else {
            break;
        };
        found.push(next);
        parent = kind;
        last = &word.text;
        next += 1;
    }
    found
}

/// Returns the index after the known options that start at `index`. An unknown option is not
/// skipped, since the word after it might be its value and not a subcommand.
fn after_leading_options(words: &[ShellWord], mut index: usize) -> usize {
    while let Some(option) = words.get(index) {
        index += match &*option.text {
            [b'+', ..] | [b'-', b'j', b'0'..=b'9', ..] => 1,
            text if text.contains(&b'=') || LEADING_SWITCHES.has(text) => 1,
            text if LEADING_OPTIONS.has(text) => 2,
            _ => break,
        };
    }
    index
}

/// Reports whether `name` is written like PowerShell's `Get-ChildItem`.
pub fn is_cmdlet(name: &[u8]) -> bool {
    byte_at(name, 0).is_ascii_uppercase()
        && name.contains(&b'-')
        && name.iter().all(|&byte| byte.is_ascii_alphabetic() || byte == b'-')
}

fn is_subcommand(word: &[u8]) -> bool {
    byte_at(word, 0).is_ascii_lowercase() && reads_as_name(word, &SUBCOMMAND_NAME)
}

/// Reports whether `name` is short and regular enough to be a name, and not a random secret.
fn reads_as_name(name: &[u8], alphabet: &ByteSet) -> bool {
    let digits = || name.iter().filter(|byte| byte.is_ascii_digit()).count();
    name.len() <= MAX_NAME_LEN
        && alphabet.spans(name)
        && (name.len() < 5 || flips(name) <= 2 && digits() <= 3)
}
