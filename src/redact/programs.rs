//! Secrets among a command's arguments: after `--password`, or where a known program takes one.

use super::Span;
use super::layer::Layer;
use super::names::{self, Secret};
use super::{shapes, values};
use crate::shell::ShellWord;
use crate::shell::bytes::{Filter, LETTER, Lexicon, NAME, is_listed, listed};
use Rule::{FirstFlag, Flags, Glued, LastAfter, Login, LoginOperand, Operands, Setting};

/// A word, and where in it a value starts.
type Place<'a> = (&'a ShellWord<'a>, usize);

#[derive(Clone, Copy)]
enum Rule {
    /// `-p x`, `-px` and, for the last of a bundle, `-vp x`.
    Flags(&'static str),
    /// The same, once: a later `-p` belongs to the program being run.
    FirstFlag(&'static str),
    /// `-px` only, since `-p x` prompts and `x` is something else.
    Glued(&'static str),
    /// Flags that take a user, the given separator and a password.
    Login(&'static str, u8),
    /// The same with no flag before it.
    LoginOperand(u8),
    /// The last word, given this letter among the short options.
    LastAfter(u8),
    /// The words that are not options, after this many.
    Operands(usize),
    /// A secret name, then its value.
    Setting,
}

/// Programs, the subcommands of which one must follow (if any), and where the secret is.
/// A program counts wherever it stands in a command, so `sudo` and `docker exec` need no rule.
#[rustfmt::skip]
const RULES: &[(&str, &str, Rule)] = &[
    ("mysql mysqldump mysqladmin mysqlimport mysqlshow mysqlcheck mysqlpump mysqlbinlog mysqlsh \
      mariadb mariadb-dump mariadb-admin 7z 7za 7zr 7zz rar unrar", "", Glued("-p -hp")),
    ("mysqladmin mariadb-admin", "password", Operands(0)),
    ("sshpass", "", FirstFlag("-p")),
    ("docker podman buildah skopeo nerdctl crane oras helm az oc cf", "login", Flags("-p")),
    ("mongo mongosh mongodump mongorestore mongoexport mongoimport mongostat cqlsh cypher-shell \
      twine useradd usermod rabbitmqadmin ncftp ncftpput psexec", "", Flags("-p")),
    ("redis-cli valkey-cli keydb-cli redis-benchmark", "", Flags("-a")),
    ("redis-cli valkey-cli keydb-cli", "auth", Operands(0)),
    ("sqlcmd osql isql bcp zip unzip ipmitool mosquitto_pub mosquitto_sub", "", Flags("-P")),
    ("ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd", "", Flags("-w")),
    ("ldappasswd", "", Flags("-s -a")),
    ("ssh-keygen", "", Flags("-N -P")),
    ("openssl", "", Flags("-k -K -hmac")),
    ("openssl", "passwd", Operands(0)),
    ("security", "add-generic-password add-internet-password", Flags("-w")),
    ("security", "unlock-keychain create-keychain import set-key-partition-list", Flags("-p -P")),
    ("snmpget snmpwalk snmpset", "", Flags("-c -A -X")),
    ("dotnet nuget", "push", Flags("-k")),
    ("cmdkey schtasks signtool", "", Flags("/p /P /rp /RP")),
    ("curl", "", Login("-b", b'=')),
    ("curl", "", Login("-u -U -E --user --proxy-user --cert", b':')),
    ("http https xh lftp", "", Login("-a", b':')),
    ("lftp", "", Login("-u", b',')),
    ("smbclient rpcclient smbget", "", Login("-U --user", b'%')),
    ("gh", "secret", Flags("-b --body")),
    ("aws az", "secretsmanager put-parameter secret", Flags("--value")),
    ("vault bao", "login unseal", Operands(0)),
    ("ngrok", "authtoken add-authtoken", Operands(0)),
    ("rabbitmqctl", "add_user change_password authenticate_user", Operands(1)),
    ("net", "user use", Operands(1)),
    ("pulumi", "--secret", Operands(1)),
    ("sqlplus sqlldr expdp impdp rman", "", LoginOperand(b'/')),
    ("mc", "set", Operands(2)),
    ("htpasswd", "", LastAfter(b'b')),
    ("wpa_passphrase", "", Operands(1)),
    ("ConvertTo-SecureString", "", Operands(0)),
    ("set setx setenv config:set Set-Variable Set-Item New-Item", "", Setting),
    ("git composer jq", "config --arg", Setting),
];

static PROGRAMS: Filter = {
    assert!(RULES.len() <= u64::BITS as usize, "`find` keeps one bit for each rule");
    let (mut filter, mut row) = (Filter::EMPTY, 0);
    while row < RULES.len() {
        filter = filter.with(RULES[row].0);
        row += 1;
    }
    filter
};

/// To these, `--password` is text to look for.
pub static SEARCHERS: Lexicon = Lexicon::of("rg grep egrep fgrep ag ack Select-String findstr");
/// What follows a flag in a sentence: "add a --token option".
static FILLERS: Lexicon = Lexicon::of("flag option argument and or is to for in on when support");
static SLASH_FLAGS: Lexicon = Lexicon::of("/password /pass /pwd");
/// A flag that starts with one of these takes no value: `--no-auth`, `--ask-pass`.
static SWITCHES: Lexicon = Lexicon::of("no ask with use skip show prompt require enable disable");

pub fn find(layer: &Layer, words: &[ShellWord], hidden: &mut Vec<Span>) {
    let mut applied = 0u64;
    let is_search = || words.iter().take(2).any(|word| SEARCHERS.has(word.program()));
    for (index, word) in words.iter().enumerate() {
        let rest = &words[index + 1..];
        let Some(next) = rest.first() else { break };
        if word.text.starts_with(b"-") || SLASH_FLAGS.has(&word.text) {
            let is_prose = !layer.is_script && FILLERS.has(&next.text);
            if is_secret_flag(&word.text[1..], next) && !is_prose && !is_search() {
                hidden.extend(layer.value_in(next, 0));
            }
            continue;
        }
        let program = word.program();
        if !PROGRAMS.may_have(program) {
            continue;
        }
        for (row, &(programs, subcommands, rule)) in RULES.iter().enumerate() {
            // A rule has already seen every word that a second mention would show it.
            let is_new = applied & 1 << row == 0;
            if is_new && is_listed(programs.as_bytes(), program) {
                applied |= 1 << row;
                rule.apply(layer, after_subcommand(rest, subcommands), hidden);
            }
        }
    }
}

fn is_secret_flag(flag: &[u8], next: &ShellWord) -> bool {
    if flag.len() < 3 || NAME.prefix(flag) != flag {
        return false;
    }
    let verb = LETTER.prefix(&flag[LETTER.seek(flag, 0)..]);
    let is_secret = match names::mentions(flag) {
        Some(Secret::Doubtful) => values::is_key_like(&next.text),
        secret => secret.is_some() && !SWITCHES.has(verb),
    };
    is_secret && !is_next_option(next) && !values::is_harmless(&next.text)
}

fn after_subcommand<'a>(words: &'a [ShellWord<'a>], subcommands: &str) -> &'a [ShellWord<'a>] {
    if subcommands.is_empty() {
        return words;
    }
    let found = words.iter().position(|word| is_listed(subcommands.as_bytes(), &word.text));
    found.map_or(&[], |index| &words[index + 1..])
}

impl Rule {
    fn apply<'a>(self, layer: &Layer, words: &'a [ShellWord<'a>], hidden: &mut Vec<Span>) {
        let hide = |(word, from): Place| hidden.extend(layer.value_in(word, from));
        let whole = |word| (word, 0);
        let operands = words.iter().filter(|word| !is_any_option(word)).map(whole);
        match self {
            Flags(flags) => flag_values(words, flags).for_each(hide),
            FirstFlag(flags) => flag_values(words, flags).take(1).for_each(hide),
            Glued(flags) => words.iter().filter_map(|word| glued_value(word, flags)).for_each(hide),
            Login(flags, mark) => {
                flag_values(words, flags).map(|at| password(at, mark)).for_each(hide)
            }
            LoginOperand(mark) => operands.take(1).map(|at| password(at, mark)).for_each(hide),
            LastAfter(letter) => {
                let is_on =
                    words.iter().any(|word| word.is_option() && word.text.contains(&letter));
                words.last().into_iter().filter(|_| is_on).map(whole).for_each(hide);
            }
            Operands(skipped) => operands.skip(skipped).for_each(hide),
            Setting => setting_value(words).map(whole).for_each(hide),
        }
    }
}

/// The password in a login such as `user:password`. An API key may stand in for the user.
fn password((word, from): Place, separator: u8) -> Place {
    let login = &word.text[from..];
    let user = login.split(|&byte| byte == separator).next().unwrap_or(login);
    let user_is_key = user.len() + 1 == login.len() || shapes::looks_generated(user);
    (word, if user_is_key { from } else { from + user.len() + 1 })
}

/// The words that follow a secret name. `cmd` reads even `set NAME=two words` as one value.
fn setting_value<'a>(words: &'a [ShellWord<'a>]) -> impl Iterator<Item = &'a ShellWord<'a>> {
    let mut words = words.iter().skip_while(|word| is_any_option(word));
    let name = words.next().and_then(|word| word.text.split(|&byte| byte == b'=').next());
    let is_secret = name.and_then(names::mentions).is_some_and(|secret| secret != Secret::Doubtful);
    let value = words.skip_while(|word| is_listed(b"-Value --", &word.text));
    value.take_while(move |word| {
        is_secret && !is_next_option(word) && !values::is_harmless(&word.text)
    })
}

fn glued_value<'a>(word: &'a ShellWord<'a>, flags: &str) -> Option<Place<'a>> {
    let flag = listed(flags.as_bytes()).find(|flag| word.text.starts_with(flag))?;
    let value = &word.text[flag.len()..];
    // As in `docker run --name mysql -p3306:3306`.
    let maps_port =
        value.contains(&b':') && value.iter().all(|byte| b"0123456789:.".contains(byte));
    (!maps_port).then_some((word, flag.len()))
}

fn flag_values<'a>(words: &'a [ShellWord<'a>], flags: &'a str) -> impl Iterator<Item = Place<'a>> {
    words.iter().enumerate().filter_map(move |(index, word)| {
        let end = listed(flags.as_bytes()).find_map(|flag| flag_end(&word.text, flag))?;
        match word.text[end..] {
            [] | [b'='] => Some((words.get(index + 1)?, 0)),
            [first, ..] => Some((word, end + usize::from(first == b'='))),
        }
    })
}

fn flag_end(word: &[u8], flag: &[u8]) -> Option<usize> {
    /// Switches that are commonly bundled ahead of a flag with a value, as in `-sSu`.
    const BUNDLED: &[u8] = b"sSfLkviIgGqrxjnoeZOJ46#";
    match (flag, word) {
        (&[b'-', letter], [b'-', letters @ ..]) => {
            let at = letters.iter().position(|&byte| byte == letter || !BUNDLED.contains(&byte))?;
            // Only the `-k` in `-kx` takes the rest of its word; that of `-keyout` does not.
            let is_long_option = letter == b'k' && letters.len() > 1;
            (letters[at] == letter && !is_long_option).then_some(at + 2)
        }
        _ => matches!(word.strip_prefix(flag)?, [] | [b'=' | b':', ..]).then_some(flag.len()),
    }
}

/// With a dash, or with a slash as on Windows.
fn is_any_option(word: &ShellWord) -> bool {
    let name_end = LETTER.skip(&word.text, 1);
    let has_slash = word.text.starts_with(b"/")
        && name_end < 8
        && matches!(word.text[name_end..], [] | [b':', ..]);
    has_slash || word.is_option()
}

/// Where a value is due, `-abcdefgh` is more likely that value than an option.
fn is_next_option(word: &ShellWord) -> bool {
    word.is_option() && (word.text.starts_with(b"--") || word.text.len() < 7)
}
