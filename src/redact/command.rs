//! Rewrites a shell script word by word, keeping only what is known to be harmless.
//!
//! Each word gets a [`Rule`] from its place and its program. For example:
//!
//! ```text
//! command  TOKEN=abc        cargo test auth::login | deploy --to   prod       ./out
//! rule     Strict           Text  Text Text          Text   Strict Strict     Strict
//! preview  TOKEN=[redacted] cargo test auth::login | deploy --to   [redacted] ./out
//! ```

use super::harmless::{self, Context};
use super::text::{self, Setting};
use super::{MARKER, names, replace};
use crate::shell::bytes::{ByteSet, Lexicon, Span, is_listed, search};
use crate::shell::{self, Command, Kind, Pieces, Redirection, ShellWord};

/// The deepest nesting of substitutions that is redacted word by word. A deeper substitution is
/// hidden whole.
const MAX_DEPTH: usize = 8;

static NEEDS_QUOTES: ByteSet = ByteSet::of(b" \t\r\n;&|()<>'\"`\\#");

/// The subcommands of `git` whose arguments are usually safe to show: names, files and messages.
/// Those that take a setting or a script, such as `config` and `filter-branch`, are left out.
static EVERYDAY_GIT: Lexicon = Lexicon::of(
    "add am apply blame branch cat-file check-ignore checkout cherry cherry-pick clean clone \
     commit describe diff diff-tree fetch for-each-ref grep init log ls-files ls-remote ls-tree \
     merge merge-base mv pull push rebase reflog remote reset restore rev-list rev-parse revert rm \
     shortlog show show-ref stash status switch symbolic-ref tag worktree",
);
/// The subcommands of tools such as `cargo` and `npm` whose arguments are usually safe to show: the
/// names of tests, files and packages.
static EVERYDAY_TASKS: Lexicon = Lexicon::of(
    "test nextest bench build check clippy vet lint fmt format typecheck doc list mod get add \
     install tree env",
);
/// Options that are followed by another command, as in `find -exec`. That command could be
/// anything, so the words after such an option get the strict rule.
static RUNS_COMMAND: Lexicon = Lexicon::of("-exec -execdir -ok --exec --exec-batch");

/// How much of a word may be shown.
#[derive(Clone, Copy, PartialEq)]
enum Rule {
    /// The word is shown, except for what the checks in [`text`] find.
    Text(Setting),
    /// The word is shown only if it is of a harmless kind, such as an option's name or a path.
    Strict,
    /// The word is the script of `sed` or `jq`. It is shown only if it merely selects from the
    /// input, as `1,5p` does, since any other script may contain text to be written.
    Script,
    /// The word is data, such as an argument of `echo`. It is shown only if it has no text of its
    /// own, being just punctuation, a format or a variable.
    Content,
}

/// Returns the redacted `script`, and whether its end was left out.
///
/// Redaction stops at the end of a command once `enough` bytes have been written. `is_shortened`
/// says that the script is a preview that was cut, in which an unclosed quote is expected.
pub fn redact(script: &[u8], enough: usize, is_shortened: bool) -> (Vec<u8>, bool) {
    let mut writer = Writer { out: Vec::with_capacity(script.len()), enough, is_shortened };
    let is_whole = writer.script(script.trim_ascii(), 0);
    (writer.out, !is_whole)
}

/// Builds the redacted script in `out`. The other fields are the arguments of [`redact`].
struct Writer {
    out: Vec<u8>,
    enough: usize,
    is_shortened: bool,
}

impl Writer {
    /// Writes the commands of `script`, and returns whether it wrote them all.
    fn script(&mut self, script: &[u8], depth: usize) -> bool {
        let mut pieces = Pieces::new(script, 0);
        let mut done = 0;
        // Whether the cursor is inside parentheses that hold values and not commands, as in
        // `keys=(a b)` and `login(a)`.
        let mut in_list = false;
        while let Some(command) = Command::read(&mut pieces) {
            if depth == 0 && self.out.len() > self.enough {
                return false;
            }
            let is_unclosed = pieces.is_in_quotes() && !self.is_shortened;
            let last = command.words.last();
            let first = command.words.first().map_or(&[][..], |word| &word.text);
            let mut context = Context { first, ..Context::default() };
            for (word, mut rule) in rules(&command, in_list) {
                self.operators(&script[done..word.span.start]);
                done = word.span.end;
                if is_unclosed && done == script.len() {
                    rule = Rule::Strict;
                }
                let changed = redacted(word, rule, context);
                match &changed {
                    Some(text) => self.changed_word(text),
                    None => self.whole_word(script, &word.span, &command.substitutions, depth),
                }
                // A lone `=` does not count as the previous word, so that the value in PowerShell's
                // `$pin = 1234` is judged by the name `$pin`.
                if *word.text != *b"=" {
                    context.previous = &word.text;
                    context.previous_is_hidden = changed.as_deref() == Some(MARKER);
                }
            }
            // The preview is one line, so a line break that ends a command becomes a semicolon.
            if command.terminator == b'\n'
                && last.is_some_and(|word| !is_listed(b"do then else {", &word.text))
            {
                self.out.push(b';');
            }
            let opens_list = command.terminator == b'(' && done + 1 == pieces.at && last.is_some();
            in_list = opens_list || in_list && command.terminator != b')';
            self.operators(&script[done..pieces.at]);
            done = pieces.at;
        }
        true
    }

    /// Writes what stands between two words, without any comment or line continuation.
    fn operators(&mut self, gap: &[u8]) {
        for &byte in gap {
            match byte {
                b'#' => return self.out.push(b' '),
                b'\\' | b'`' => {}
                _ => self.out.push(byte),
            }
        }
    }

    /// Writes a word as it was spelled, except that the scripts in its substitutions are redacted.
    fn whole_word(&mut self, script: &[u8], word: &Span, substitutions: &[Span], depth: usize) {
        let mut done = word.start;
        for substitution in substitutions.iter().filter(|span| word.contains(&span.start)) {
            let inner = shell::inside(script, substitution);
            self.out.extend_from_slice(&script[done..inner.start]);
            done = inner.end;
            if depth < MAX_DEPTH {
                self.script(script[inner].trim_ascii(), depth + 1);
            } else {
                self.out.extend_from_slice(MARKER);
            }
        }
        self.out.extend_from_slice(&script[done..word.end]);
    }

    /// Writes a word that is partly or wholly redacted. Consecutive hidden words share one marker.
    fn changed_word(&mut self, text: &[u8]) {
        // In a word's text, `$?` is the placeholder for a substitution. Printing it would mislead,
        // so such a word is hidden whole.
        if text == MARKER || search(text, 0, b"$?").is_some() {
            let before = self.out.trim_ascii_end();
            let start = before.strip_suffix(MARKER);
            if start.is_some_and(|start| matches!(start, [] | [.., b' '])) {
                self.out.truncate(before.len());
            } else {
                self.out.extend_from_slice(MARKER);
            }
        } else if NEEDS_QUOTES.is_in(text) {
            shell::quote(text, &mut self.out);
        } else {
            self.out.extend_from_slice(text);
        }
    }
}

/// Pairs each word of `command` with the [`Rule`] that decides whether a preview may show it. The
/// words are in the order in which they were written.
fn rules<'a>(command: &'a Command, in_list: bool) -> Vec<(&'a ShellWord<'a>, Rule)> {
    let words = &command.words;
    let mut rules: Vec<_> = words.iter().map(|word| (word, Rule::Strict)).collect();
    if let [program, arguments @ ..] = shell::after_set_up(shell::after_keywords(words))
        && let Some(name) = shell::program_name(program).filter(|_| !in_list)
    {
        let subcommands = shell::subcommands(name, arguments);
        let last = subcommands.last().map(|&index| &*arguments[index].text);
        let mut rule = rule_for_arguments(name, last, arguments);
        let start = words.len() - arguments.len();
        rules[start - 1].1 = Rule::Text(Setting::Name);
        let takes_script = rule == Rule::Script;
        for (index, word) in arguments.iter().enumerate() {
            let is_operand = word.text.first().is_some_and(|&byte| byte != b'-');
            rules[start + index].1 = match rule {
                _ if subcommands.contains(&index) => Rule::Text(Setting::Name),
                _ if takes_script && *words[start + index - 1].text == *b"-e" => Rule::Script,
                Rule::Script if !is_operand => Rule::Strict,
                _ => rule,
            };
            rule = match rule {
                // The words after a script such as `1,5p` are files, and can be shown. The words
                // after any other script might be values for it, so they get the strict rule.
                Rule::Script if matches!(*word.text, [b'0'..=b'9' | b'/', .., b'p']) => {
                    Rule::Text(Setting::Argument)
                }
                Rule::Script if is_operand => Rule::Strict,
                Rule::Text(_) if RUNS_COMMAND.has(&word.text) => Rule::Strict,
                Rule::Text(_) if *word.text == *b"-x" && is_listed(b"fd git", name) => Rule::Strict,
                _ => rule,
            };
        }
    }
    for (redirection, word) in &command.redirections {
        let is_content = *redirection == Redirection::HereString;
        rules.push((word, if is_content { Rule::Content } else { Rule::Text(Setting::Argument) }));
    }
    rules.sort_unstable_by_key(|(word, _)| word.span.start);
    rules
}

/// Returns the rule for a program's arguments. An everyday program, such as `ls` or `cargo test`,
/// gets a lenient rule, and an unknown program gets the strict rule.
fn rule_for_arguments(program: &[u8], subcommand: Option<&[u8]>, arguments: &[ShellWord]) -> Rule {
    // The task of `npm run test:unit` is `test`.
    let task = subcommand.and_then(|it| it.split(|&byte| byte == b':').next()).unwrap_or_default();
    let searches_history = |word: &ShellWord| {
        matches!(*word.text, [b'-', b'S' | b'G', ..]) || word.text.starts_with(b"--grep")
    };
    let setting = match shell::kind_of(program) {
        Kind::Echoes => return Rule::Content,
        Kind::Filters => return Rule::Script,
        Kind::Searches => Setting::Search,
        Kind::Git if task == b"grep" || arguments.iter().any(searches_history) => Setting::Search,
        Kind::Git if EVERYDAY_GIT.has(task) => Setting::Git,
        Kind::Reads | Kind::Lists | Kind::Creates | Kind::Moves | Kind::EntersFolder => {
            Setting::Argument
        }
        Kind::Tests | Kind::Checks | Kind::Builds => Setting::Argument,
        Kind::Toolchain | Kind::Runner if EVERYDAY_TASKS.has(task) => Setting::Argument,
        // These are commands such as `npx jest` and `python -m pytest`.
        _ if matches!(shell::kind_of(task), Kind::Tests | Kind::Checks) => Setting::Argument,
        _ => return Rule::Strict,
    };
    Rule::Text(setting)
}

/// Returns the text to show in place of `word`, or `None` if the word can stay as it is.
fn redacted(word: &ShellWord, rule: Rule, context: Context) -> Option<Vec<u8>> {
    let text = &*word.text;
    let expands = !word.has_literal_dollar;
    let is_secret =
        names::is_value_of_option(context.previous, text) && !harmless::is_pointer(text, expands);
    let mut hidden = Vec::new();
    match rule {
        _ if is_secret => return Some(MARKER.into()),
        Rule::Text(setting) => text::find(text, setting, expands, &mut hidden),
        Rule::Script if harmless::is_selector(text) => {}
        _ if harmless::says_nothing(text, expands) => {}
        Rule::Strict => harmless::find_unknown(text, context, expands, &mut hidden),
        Rule::Script | Rule::Content => return Some(MARKER.into()),
    }
    // A marker left by an earlier pass is treated as a newly hidden word, so that it merges with
    // any markers next to it.
    if hidden.is_empty() && text != MARKER {
        return None;
    }
    let shown = replace(text.into(), hidden, MARKER);
    (*shown != *text || text == MARKER).then(|| shown.into_owned())
}
