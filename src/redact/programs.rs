//! Secrets among a command's arguments: after `--password`, or where a known program takes one.

use super::Span;
use super::bytes::{Filter, LETTER, Lexicon, NAME, is_listed, listed};
use super::layer::Layer;
use super::names::{self, Secret};
use super::shell::Word;
use super::{shapes, values};
use Rule::{FirstFlag, Flags, Glued, Login, Operands, Setting};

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
    ("curl", "", Flags("-b")),
    ("curl", "", Login("-u -U --user --proxy-user", b':')),
    ("http https xh lftp", "", Login("-a", b':')),
    ("lftp", "", Login("-u", b',')),
    ("smbclient rpcclient smbget", "", Login("-U --user", b'%')),
    ("gh", "secret", Flags("-b --body")),
    ("aws az", "secretsmanager put-parameter secret", Flags("--value")),
    ("vault bao cargo", "login unseal", Operands(0)),
    ("ngrok", "authtoken add-authtoken", Operands(0)),
    ("rabbitmqctl", "add_user change_password authenticate_user", Operands(1)),
    ("net", "user", Operands(1)),
    ("mc", "set", Operands(2)),
    ("htpasswd", "-b -bc -cb -bB -Bb -bm -bcB -cbB -Bbc -bBc -Bcb -cBb", Operands(2)),
    ("htpasswd", "-nb -bn -nbB -Bbn -bnB -nBb -Bnb -bBn -nbm", Operands(1)),
    ("wpa_passphrase", "", Operands(1)),
    ("ConvertTo-SecureString", "", Operands(0)),
    ("set setx setenv config:set Set-Variable Set-Item", "", Setting),
    ("git composer", "config", Setting),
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
/// A flag that starts with one of these takes no value: `--no-auth`, `--ask-pass`.
static SWITCHES: Lexicon = Lexicon::of("no ask with use skip show prompt require enable disable");

pub fn find(layer: &Layer, words: &[Word], hidden: &mut Vec<Span>) {
    let mut applied = 0u64;
    let is_search = || words.iter().take(2).any(|word| SEARCHERS.has(word.program()));
    for (index, word) in words.iter().enumerate() {
        let rest = &words[index + 1..];
        let Some(next) = rest.first() else { break };
        if word.text.starts_with(b"-") {
            if is_secret_flag(&word.text, next) && !is_search() {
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

fn is_secret_flag(flag: &[u8], next: &Word) -> bool {
    if flag.len() < 4 || NAME.prefix(flag) != flag {
        return false;
    }
    let verb = LETTER.prefix(&flag[LETTER.seek(flag, 0)..]);
    let is_secret = match names::mentions(flag) {
        Some(Secret::Doubtful) => values::is_key_like(&next.text),
        secret => secret.is_some() && !SWITCHES.has(verb),
    };
    is_secret && !next.is_option() && !values::is_harmless(&next.text)
}

fn after_subcommand<'a>(words: &'a [Word<'a>], subcommands: &str) -> &'a [Word<'a>] {
    if subcommands.is_empty() {
        return words;
    }
    let found = words.iter().position(|word| is_listed(subcommands.as_bytes(), &word.text));
    found.map_or(&[], |index| &words[index + 1..])
}

impl Rule {
    fn apply(self, layer: &Layer, words: &[Word], hidden: &mut Vec<Span>) {
        let mut hide = |(word, from)| hidden.extend(layer.value_in(word, from));
        let mut operands = words.iter().filter(|word| !word.is_option() && !is_slash_option(word));
        match self {
            Flags(flags) => flag_values(words, flags).for_each(hide),
            FirstFlag(flags) => flag_values(words, flags).take(1).for_each(hide),
            Glued(flags) => {
                for flag in listed(flags.as_bytes()) {
                    let glued = words.iter().filter(|word| word.text.starts_with(flag));
                    glued
                        .filter(|word| !is_port_mapping(word))
                        .for_each(|word| hide((word, flag.len())));
                }
            }
            Login(flags, separator) => {
                for (word, from) in flag_values(words, flags) {
                    let login = &word.text[from..];
                    let user = login.split(|&byte| byte == separator).next().unwrap_or(login);
                    let user_is_key =
                        user.len() + 1 == login.len() || shapes::looks_generated(user);
                    hide((word, if user_is_key { from } else { from + user.len() + 1 }));
                }
            }
            Operands(skipped) => operands.skip(skipped).for_each(|word| hide((word, 0))),
            Setting => {
                let name = operands.next().map_or(&[][..], |word| &word.text);
                // `cmd` reads `set NAME=two words` as one assignment.
                let is_assigned = name.contains(&b'=');
                let name = name.split(|&byte| byte == b'=').next().unwrap_or(name);
                if names::mentions(name).is_some_and(|secret| secret != Secret::Doubtful) {
                    let values =
                        operands.take_while(|word| !is_assigned || !word.text.contains(&b'='));
                    values
                        .filter(|word| !values::is_harmless(&word.text))
                        .for_each(|word| hide((word, 0)));
                }
            }
        }
    }
}

/// Each word that holds the value of one of `flags`, and where in it the value starts.
fn flag_values<'a>(
    words: &'a [Word<'a>],
    flags: &'a str,
) -> impl Iterator<Item = (&'a Word<'a>, usize)> {
    words.iter().enumerate().filter_map(move |(index, word)| {
        let end = listed(flags.as_bytes()).find_map(|flag| flag_end(&word.text, flag))?;
        match word.text.get(end) {
            None => Some((words.get(index + 1)?, 0)),
            Some(&byte) => Some((word, end + usize::from(byte == b'='))),
        }
    })
}

fn flag_end(word: &[u8], flag: &[u8]) -> Option<usize> {
    /// Switches that are commonly bundled ahead of a flag with a value, as in `-sSu`.
    const BUNDLED: &[u8] = b"sSfLkviIgGqrxjnoeZ";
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

fn is_slash_option(word: &Word) -> bool {
    matches!(&*word.text, [b'/', name @ ..] if name.len() < 7 && LETTER.prefix(name) == name)
}

/// As in `docker run --name mysql -p3306:3306`.
fn is_port_mapping(word: &Word) -> bool {
    word.text.contains(&b':') && word.text[2..].iter().all(|byte| b"0123456789:.".contains(byte))
}
