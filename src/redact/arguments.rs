//! Secrets among a command's arguments. A program is trusted only if it is listed here.

use super::layer::{Kind, Layer};
use super::names::{self, Secret};
use super::values::{self, is_small_number};
use super::{personal, shapes};
use crate::shell::bytes::{ByteSet, LETTER, Lexicon, NAME, Span, byte_at, flips};
use crate::shell::bytes::{is_listed, listed, tail};
use crate::shell::{Command, ShellWord};

static SET_UP: Lexicon = Lexicon::of("env sudo time xargs do then if");
pub static SEARCHERS: Lexicon = Lexicon::of("rg grep egrep fgrep ag ack Select-String findstr");
/// Programs and subcommands whose arguments are names: of files, branches, tests and packages.
static EVERYDAY: Lexicon = Lexicon::of(
    "sed git nl cat ls cd find head tail wc mkdir cp mv rm touch diff tree fd tar which gofmt \
     pytest jest vitest tsc Get-Content Get-ChildItem",
);
static EVERYDAY_SUBCOMMANDS: Lexicon =
    Lexicon::of("test build check clippy pytest jest vitest describe logs pr issue");

/// The short options that take a secret. Any other program's `-p` and `-P` are taken to do so.
#[rustfmt::skip]
static SHORT_OPTIONS: [(Lexicon, &str); 9] = [
    (Lexicon::of("cargo mkdir cp ssh scp rsync ps lsof tmux patch docker-compose compose"), ""),
    (Lexicon::of("curl"), "-b"),
    (Lexicon::of("sshpass"), "-p"),
    (Lexicon::of("redis-cli valkey-cli redis-benchmark"), "-a"),
    (Lexicon::of("ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami"), "-w"),
    (Lexicon::of("ssh-keygen"), "-N -P"),
    (Lexicon::of("openssl nuget"), "-k -K"),
    (Lexicon::of("snmpget snmpwalk snmpset"), "-c -A -X"),
    (Lexicon::of("mysql mysqldump mysqladmin mariadb mariadb-dump 7z 7za rar unrar"), GLUED_ONLY),
];
/// `-px` gives a password, while `-p x` asks for one.
const GLUED_ONLY: &str = "-pVALUE";
/// Options whose value may be `user:password`.
static LOGIN_OPTIONS: Lexicon = Lexicon::of("-u -a -E --user --proxy-user --cert");
static SLASH_OPTIONS: Lexicon = Lexicon::of("/p /rp /password /pass /pwd");
/// An option that starts with one of these takes no value: `--no-auth`, `--ask-pass`.
static SWITCHES: Lexicon = Lexicon::of("no ask with use skip show prompt require enable disable");
/// Subcommands and the small words of a sentence, which stay even after a secret word.
static FILLERS: Lexicon = Lexicon::of(
    "set get put add create update delete list show status generic flag option argument and or \
     is to for in on not when support token login logout",
);
static PART_END: ByteSet = ByteSet::of(b"=:,&>");

/// What the arguments among `words` are.
pub fn kind(layer: &Layer, words: &[ShellWord]) -> Kind {
    let is_set_up = |word: &&ShellWord| word.text.contains(&b'=') || SET_UP.has(&word.text);
    let mut names = words.iter().skip_while(is_set_up).map(ShellWord::program);
    let (program, subcommand) = (names.next().unwrap_or(b""), names.next().unwrap_or(b""));
    let is_everyday = (EVERYDAY.has(program) || EVERYDAY_SUBCOMMANDS.has(subcommand))
        && !words.iter().any(|word| matches!(&*word.text, b"config" | b"-exec" | b"--exec"));
    match layer.kind {
        Kind::Script if SEARCHERS.has(program) || subcommand == b"grep" => Kind::Pattern,
        Kind::Script if is_everyday => Kind::Prose,
        Kind::Pattern | Kind::Prose => layer.kind,
        _ => Kind::Data,
    }
}

/// Follows the commands of one text in order.
#[derive(Default)]
pub struct Arguments {
    /// Whether a secret word has been seen. Outside a script, that lasts to the end of the text.
    is_after_secret: bool,
    /// Whether these are the arguments of a method, as in `[Net.Client]::new('a')`.
    is_in_call: bool,
}

impl Arguments {
    pub fn advance(
        &mut self,
        layer: &Layer,
        command: &Command,
        kind: Kind,
        hidden: &mut Vec<Span>,
    ) {
        let words = command.words.as_slice();
        if kind == Kind::Pattern {
            return;
        }
        if words.first().is_some_and(|word| word.program() == b"sed") {
            hidden.extend(words.iter().filter_map(secret_replacement));
        }
        // An everyday program's argument, such as `auth`, only names something.
        let is_trusted = kind == Kind::Prose && layer.is_script();
        let mut row = None;
        for (index, word) in words.iter().enumerate() {
            let next = words.get(index + 1);
            let is_option = word.text.starts_with(b"-") || SLASH_OPTIONS.has(&word.text);
            if is_option && let Some(next) = next.filter(|next| takes_secret(word, next)) {
                hidden.extend(layer.value_in(next, 0));
            }
            let previous = index.checked_sub(1).map_or(&[][..], |index| &words[index].text);
            if is_trusted {
                find_password_like(word, previous.eq_ignore_ascii_case(b"-p"), hidden);
                continue;
            }
            if is_option && kind == Kind::Data {
                let value = short_option(word, next).and_then(|short| short_value(row, short));
                let value = value.or_else(|| login(word, next));
                hidden.extend(value.and_then(|(word, from)| layer.value_in(word, from)));
            } else if let program = word.program()
                && let Some(known) = SHORT_OPTIONS.iter().find(|row| row.0.has(program))
            {
                // A program counts wherever it stands, so `docker exec` needs no rule.
                row = Some(known.1);
            }
            let is_literal = layer.is_script()
                || word.is_quoted
                || kind == Kind::Data && is_listed(b"bearer password", previous);
            let is_open = self.is_after_secret && is_literal;
            if is_open || self.is_in_call && word.is_quoted {
                hidden.extend(literal_start(layer, word).and_then(|at| layer.value_in(word, at)));
            }
            if kind == Kind::Data || self.is_after_secret {
                let is_operand = index > 0 || !layer.is_script();
                find_password_like(word, is_operand, hidden);
            }
            let is_run = index < 2 && layer.is_script();
            let name = script_name(word).filter(|_| is_run).unwrap_or(&word.text);
            // A password often follows an e-mail address. To `ssh`, which has a row, that is a host.
            self.is_after_secret |= names::announces(name) && !is_listed(b"get delete", previous)
                || layer.is_script()
                    && row.is_none()
                    && !personal::email_addresses(name).is_empty();
        }
        let opens_call = command.terminator == b'(';
        let is_method = |word: &ShellWord| word.text.iter().any(|byte| b".:".contains(byte));
        self.is_in_call = opens_call && layer.is_script() && words.last().is_some_and(is_method);
        self.is_after_secret &= opens_call || !layer.is_script();
    }
}

/// The `login` of `scripts/login.sh`, which stands where a subcommand would.
fn script_name<'a>(word: &'a ShellWord) -> Option<&'a [u8]> {
    let program = word.program();
    let (name, extension) = program.split_at(program.iter().rposition(|&byte| byte == b'.')?);
    listed(b".sh .py .js .mjs .ts .rb .php .ps1").any(|it| it == extension).then_some(name)
}

/// A word, and where in it a value starts.
type Place<'a> = (&'a ShellWord<'a>, usize);

/// The secret of a short option, given the program's row of `SHORT_OPTIONS` if it has one.
fn short_value<'a>(row: Option<&str>, (letter, place): (u8, Place<'a>)) -> Option<Place<'a>> {
    let (value, is_glued) = (tail(&place.0.text, place.1), place.1 > 0);
    let is_port = value.split(|byte| b":.,-".contains(byte)).all(is_small_number);
    let is_secret = match row {
        Some(GLUED_ONLY) => is_glued && letter == b'p' && !(is_port && value.contains(&b':')),
        // Gradle's `-Pname=x` is a pair. `-keyout`, `-print` and `-Path` are long options.
        None if is_glued && value_start(value) > 0 => false,
        None if is_glued && flips(value) == 0 && place.0.is_option() => false,
        _ if is_glued && letter == b'k' => false,
        Some(options) => listed(options.as_bytes()).any(|option| option == [b'-', letter]),
        None => b"pP".contains(&letter) && !is_port && !is_name(place.0, place.1),
    };
    is_secret.then_some(place)
}

/// The letter and the value of `-u x`, `-ux` or `-sSu x`.
fn short_option<'a>(word: &'a ShellWord, next: Option<&'a ShellWord>) -> Option<(u8, Place<'a>)> {
    /// Switches that are commonly bundled ahead of an option with a value.
    static BUNDLED: ByteSet = ByteSet::of(b"sSfLkviIgGqrxjnoeZOJ46#");
    let at = BUNDLED.skip(&word.text, 1).min(word.text.len() - 1);
    let place = if at + 1 < word.text.len() { (word, at + 1) } else { (next?, 0) };
    word.text.starts_with(b"-").then_some((word.text[at], place))
}

/// The password in `-u user:password`. An API key may stand in for the user.
fn login<'a>(option: &'a ShellWord, next: Option<&'a ShellWord>) -> Option<Place<'a>> {
    let name = NAME.prefix(&option.text);
    let (word, from) = match short_option(option, next) {
        Some((b'u' | b'U', place)) => place,
        _ if !LOGIN_OPTIONS.has(name) => return None,
        _ if name.len() < option.text.len() => (option, name.len() + 1),
        _ => (next?, 0),
    };
    let login = tail(&word.text, from);
    let (user, rest) = login.split_at(login.iter().position(|byte| b":%,".contains(byte))?);
    let is_ids = is_small_number(user) && is_small_number(&rest[1..]);
    let user_is_key = rest.len() == 1 || shapes::looks_generated(user);
    let is_login = !is_ids && !rest.starts_with(b"://") && !user.starts_with(b"+");
    is_login.then_some((word, if user_is_key { from } else { from + user.len() + 1 }))
}

/// Whether `option` is like `--password`, and `next` is its value.
fn takes_secret(option: &ShellWord, next: &ShellWord) -> bool {
    let name = &option.text[1..];
    let verb = LETTER.prefix(&name[LETTER.seek(name, 0)..]);
    let is_secret = option.text[0] == b'/'
        || name.len() > 1
            && NAME.prefix(name) == name
            && match names::mentions(name) {
                Some(Secret::Doubtful) => values::is_key_like(&next.text),
                secret => secret.is_some() && !SWITCHES.has(verb),
            };
    // Where a value is due, `-abcdefgh` is more likely that value than an option.
    let is_option = || next.is_option() && (next.text.starts_with(b"--") || next.text.len() < 7);
    is_secret && !is_option() && !FILLERS.has(&next.text) && !values::is_harmless(&next.text)
}

/// Past the `name=` that `word` starts with, if any. The padding of base64 assigns nothing.
fn value_start(word: &[u8]) -> usize {
    let name = NAME.prefix(word);
    if matches!(word[name.len()..], [b'=', _, _, ..]) && flips(name) < 3 {
        name.len() + 1
    } else {
        0
    }
}

/// Where the literal value in `word` starts, if it has one.
fn literal_start(layer: &Layer, word: &ShellWord) -> Option<usize> {
    let start = value_start(&word.text);
    let end = (!word.text.is_empty()).then(|| word.source_of(0..word.text.len()).end)?;
    let is_key = matches!(layer.text[..end], [.., b'"' | b'\'', b':']);
    let is_mark = !word.text.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
    (!is_key && !is_mark && !is_name(word, start)).then_some(start)
}

/// Whether `word`, from its byte `from` on, is an option, a subcommand, a file or an address.
fn is_name(word: &ShellWord, from: usize) -> bool {
    let value = tail(&word.text, from);
    let extension = value.rsplit(|&byte| byte == b'.').next().unwrap_or_default();
    let is_dotted = (1..value.len().min(9)).contains(&extension.len())
        && extension.iter().all(u8::is_ascii_lowercase);
    let is_file = is_dotted && flips(value) < 3 && !value.contains(&b' ');
    from == 0 && word.is_option() && value.len() < 24
        || is_file
        || value.windows(3).any(|part| part == b"://")
        || FILLERS.has(value)
        || values::is_harmless(value)
}

/// Words such as `hunter2024`, and values such as that of `a=Autumn24`, whoever takes them.
fn find_password_like(word: &ShellWord, is_operand: bool, hidden: &mut Vec<Span>) {
    let (text, mut start) = (&*word.text, 0);
    while start < text.len() {
        let end = PART_END.seek(text, start);
        let is_value = (is_operand || start > 0) && byte_at(text, end) != b'=';
        if is_value && shapes::is_like_password(&text[start..end]) {
            hidden.push(word.source_of(start..end));
        }
        start = end + 1;
    }
}

/// The `b` of sed's `s/a/b/`, if `a` is about a secret or `b` looks like one.
fn secret_replacement(word: &ShellWord) -> Option<Span> {
    let [b's', mark @ (b'/' | b'|' | b'#' | b'@' | b','), rest @ ..] = &*word.text else {
        return None;
    };
    let (start, end) = (memchr::memchr(*mark, rest)? + 1, memchr::memrchr(*mark, rest)?);
    let new = rest.get(start..end).filter(|new| !new.is_empty())?;
    let is_secret = names::mentions(&rest[..start]).is_some() && !new.contains(&b'=')
        || new.split(|&byte| PART_END.has(byte)).any(shapes::is_like_password);
    is_secret.then(|| word.source_of(start + 2..end + 2))
}
