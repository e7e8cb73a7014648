//! Recognises the kinds of word that are safe to show as an argument of any program.

use super::text::{self, Setting};
use super::{names, shapes};
use crate::shell::bytes::{ByteSet, IDENTIFIER, LETTER, Lexicon, NAME, Span};
use crate::shell::bytes::{flips, listed, tail};
use crate::shell::{self, Kind};

/// Common words that are safe to show: shell keywords, subcommands, and the things that subcommands
/// work on.
static COMMON_WORDS: Lexicon<512> = Lexicon::of(
    "do done if then else elif fi for foreach in while until case esac try catch finally function \
     return add alias all api app apply attach auth backup branch build cache call cancel check \
     checkout checks clean clear clone close cluster comment commit compile compose compute config \
     configure connect container context convert copy coverage create database debug delete \
     deploy deployment describe destroy dev diff disable doctor down download dump edit enable \
     eval events exec export fetch fix format generate get help history image images import info \
     init inspect install issue job json key lint list load lock log login logout logs main merge \
     migrate migration namespace network new node nodes open package patch ping plan pod pods post \
     pr preview project prune ps publish pull push put query release reload remote remove rename \
     render repo report request reset restart restore resume review rollback rollout run scan \
     script search secret secrets send serve server service services setup show sign start stats \
     status stop submit switch sync tag task tests tidy token uninstall unlock up update upgrade \
     upload use user validate venv verify version view volume watch workflow workspace write yaml \
     curl python python3 ssh psql mysql",
);
/// A word that ends in one of these extensions is taken for a file.
static EXTENSIONS: Lexicon<256> = Lexicon::of(
    "c cc cpp h hpp cs csproj sln go mod sum java jar kt kts gradle swift rs py ipynb rb php pl \
     lua js jsx mjs cjs ts tsx vue svelte dart ex exs zig sol sh bash ps1 bat exe dll so wasm \
     html css scss md mdx rst txt tex pdf docx xlsx csv tsv json jsonl yaml yml toml xml ini cfg \
     conf env lock log out sql db sqlite proto tf nix patch diff png jpg jpeg gif svg webp mp3 \
     mp4 mov wav zip tar gz tgz xz zst whl bin pem crt pub",
);
/// A word that starts with one of these folders is taken for a path.
static FOLDERS: Lexicon = Lexicon::of(
    "src lib bin app apps cmd pkg internal crates packages test tests spec docs scripts tools \
     examples config build dist out target public assets data tmp vendor node_modules venv",
);
static CONSTANTS: Lexicon = Lexicon::of("true false null none nil undefined yes no on off $null");
/// These are the formats and options of `printf` and `echo`.
static FORMATS: Lexicon = Lexicon::of(r"%s %s\n \n -n -e -ne");

static SEPARATOR: ByteSet = ByteSet::of(b"/\\");
static IN_PATH: ByteSet = ByteSet::alphanumeric_and(b"_-./\\*");
static IN_NUMBER: ByteSet = ByteSet::of(b"0123456789.:smhkMG");
static IN_RULER: ByteSet = ByteSet::of(b"-=_*. \n");
static IN_SED_ADDRESS: ByteSet = ByteSet::of(b"0123456789,$;+pq= ");

/// The words of a command that come before the word being judged.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    /// The first word of the command.
    pub first: &'a [u8],
    pub previous: &'a [u8],
    pub previous_is_hidden: bool,
}

/// Adds the part of `word` that is not known to be harmless to `hidden`. `expands` says whether a
/// `$` in the word starts a variable.
pub fn find_unknown(word: &[u8], context: Context, expands: bool, hidden: &mut Vec<Span>) {
    let is_option = word.starts_with(b"-");
    let name = if is_option { option_name(word, context) } else { assigned_name(word) };
    let (start, is_harmless) = match &word[name.len()..] {
        [] => return,
        [b'=', value @ ..] if names::is_secret(name) => {
            (name.len() + 1, is_pointer(value, expands))
        }
        [b'=', value @ ..] if !name.is_empty() => {
            (name.len() + 1, is_plain_value(value, expands) || is_option && COMMON_WORDS.has(value))
        }
        // A short option may be joined to its value, as in `-psecret` and `-I/usr/include`.
        _ if is_option && LETTER.has(word[1]) => (2, is_pointer(&word[2..], expands)),
        // A small number is shown, unless it follows a secret's name or another group of digits.
        // Card numbers and recovery codes are written as several such groups.
        _ if is_small_number(word) => {
            let is_next_group = context.previous.len() > 3 && is_small_number(context.previous);
            (0, !is_next_group && !names::is_secret(context.previous))
        }
        _ => (0, is_plain_value(word, expands) || is_subcommand(word, context)),
    };
    if !is_harmless {
        text::hide_all_but_host(word, start, hidden);
    }
}

/// Reports whether `word` is a subcommand, a keyword or the name of a program.
fn is_subcommand(word: &[u8], context: Context) -> bool {
    // A short lower-case first argument, such as `sync`, is taken for a subcommand, since few
    // passwords are so short and plain.
    let is_short = word.len() < 6 && word.iter().all(u8::is_ascii_lowercase);
    // Even a common word may be the value of `-p`, or the next word of a passphrase.
    let may_be_value = context.previous_is_hidden || matches!(context.previous, [b'-', _]);
    context.previous == context.first && is_short
        || !may_be_value && (COMMON_WORDS.has(word) || shell::kind_of(word) != Kind::Unknown)
}

/// Returns the name of the option that `word` starts with. It is empty if `word` might be a short
/// option with a value joined to it, or a secret that starts with a dash.
fn option_name<'a>(word: &'a [u8], context: Context) -> &'a [u8] {
    let name = NAME.prefix(word);
    let is_name = match name {
        [b'-', b'-', ..] => flips(name) <= 2 && !shapes::is_like_password(name, false),
        _ if shell::is_cmdlet(context.first) => LETTER.spans(&name[1..]),
        _ => name.len() < 5 || COMMON_WORDS.has(&name[1..]),
    };
    if is_name { name } else { b"" }
}

/// Returns the name that `word` assigns to, which is empty if it is not an assignment.
fn assigned_name(word: &[u8]) -> &[u8] {
    let sigil = listed(b"$env: $").find(|sigil| word.starts_with(sigil)).map_or(0, <[u8]>::len);
    let name = &word[..NAME.skip(word, sigil)];
    let is_capitals = !name[sigil..].iter().any(u8::is_ascii_lowercase);
    // Base64 can end in `=` or `==`, and must not be mistaken for a name that is assigned to.
    let is_assignment = match word[name.len()..] {
        [b'='] => is_capitals,
        [b'=', next, ..] => next != b'=' && (is_capitals || !name.iter().any(u8::is_ascii_digit)),
        _ => false,
    };
    if is_assignment && flips(name) <= 2 { name } else { b"" }
}

/// Reports whether `word` holds no text of its own: it is punctuation, a format or a variable.
pub fn says_nothing(word: &[u8], expands: bool) -> bool {
    word.len() <= 3 && word.iter().all(u8::is_ascii_punctuation)
        || IN_RULER.spans(word)
        || FORMATS.has(word)
        || expands && after_variable(word).is_some_and(<[u8]>::is_empty)
}

/// Reports whether `value` is a path, a small number, a boolean or a variable.
pub fn is_plain_value(value: &[u8], expands: bool) -> bool {
    is_small_number(value)
        || is_pointer(value, expands)
        || is_path(value) && !shapes::has_generated_part(value)
}

/// Reports whether `value` can be shown even after a secret's name. Such a value is empty, is a
/// boolean, or only says where the secret is kept: in a variable, or in a file with a full path.
pub fn is_pointer(value: &[u8], expands: bool) -> bool {
    let is_plain_path = |path: &[u8]| IN_PATH.spans(path) && !shapes::has_generated_part(path);
    match after_variable(value).filter(|_| expands) {
        Some(rest) => matches!(rest, [] | [b'/' | b'\\', ..]) && is_plain_path(rest),
        None => {
            value.is_empty() || CONSTANTS.has(value) || after_root(value).is_some_and(is_plain_path)
        }
    }
}

/// Returns what follows the variable that `word` starts with.
fn after_variable(word: &[u8]) -> Option<&[u8]> {
    let (name, rest) = match word {
        [b'$', b'?' | b'@' | b'$' | b'!', rest @ ..] => return Some(rest),
        [b'$', b'{', rest @ ..] => {
            let name = IDENTIFIER.prefix(rest);
            (name, rest[name.len()..].strip_prefix(b"}")?)
        }
        [b'$', rest @ ..] => {
            let rest = rest.strip_prefix(b"env:").unwrap_or(rest);
            rest.split_at(IDENTIFIER.skip(rest, 0))
        }
        _ => return None,
    };
    // A name that looks like a password, such as `$ecr3tW0rd`, is not accepted as a variable. It is
    // more likely a password that its author forgot to quote.
    (!name.is_empty() && !shapes::is_like_password(name, false)).then_some(rest)
}

/// Returns what follows the root of a full path, or of one that starts with `./` or `~/`.
fn after_root(path: &[u8]) -> Option<&[u8]> {
    match path {
        [b'.' | b'~', b'/' | b'\\', ..] | [b'.', b'.', b'/' | b'\\', ..] => Some(&path[1..]),
        [drive, b':', b'/' | b'\\', ..] if LETTER.has(*drive) => Some(&path[2..]),
        // A slash followed by one long name is not accepted, because it could be base64.
        [b'/', rest @ ..] if rest.len() < 10 || SEPARATOR.is_in(rest) || rest.contains(&b'.') => {
            Some(rest)
        }
        _ => None,
    }
}

/// Reports whether `word` is written as a path. A slash alone is not enough, because logins such as
/// `scott/tiger`, base64 and addresses such as `example.com/key` have slashes too.
pub fn is_path(word: &[u8]) -> bool {
    if let Some(rest) = after_root(word) {
        return IN_PATH.spans(rest);
    }
    let first = &word[..SEPARATOR.seek(word, 0)];
    let has_extension = |name: &[u8]| {
        name.iter()
            .rposition(|&byte| byte == b'.')
            .is_some_and(|at| EXTENSIONS.has(&name[at + 1..]))
    };
    let is_host = first.len() < word.len() && tail(first, 1).contains(&b'.');
    IN_PATH.spans(word)
        && !is_host
        && (matches!(word, [b'.', b'a'..=b'z', ..])
            || first.len() + 1 == word.len()
            || FOLDERS.has(first)
            || has_extension(word))
}

/// Reports whether `word` is a number such as a port, a count or a time: `8080`, `0.5`, `30s`.
pub fn is_small_number(word: &[u8]) -> bool {
    word.len() <= 5 && word.first().is_some_and(u8::is_ascii_digit) && IN_NUMBER.spans(word)
}

/// Reports whether a script only selects from its input, as `jq`'s `.a.b` and `sed`'s `1,5p` and
/// `/^fn/,/^}/p` do. Such a script holds no text that is written anywhere.
pub fn is_selector(script: &[u8]) -> bool {
    let only_selects = match script {
        [b'.', ..] => !script.iter().any(|byte| b"\"=".contains(byte)),
        // In a `sed` script, the text between two slashes is a pattern, and is skipped. All the
        // rest must be addresses or commands that only print or quit.
        _ => script.split(|&byte| byte == b'/').step_by(2).all(|it| IN_SED_ADDRESS.spans(it)),
    };
    only_selects && text::first_password(script, Setting::Argument).is_none()
}
