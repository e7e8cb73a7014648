//! Works out which of a program's arguments are files, and which folder they are in.

use super::bytes::{ByteSet, Lexicon, is_listed, listed};
use super::invocation::may_take_value;
use super::lines::Lines;
use super::programs::{Operands, Program};
use super::word::{ShellWord, file_name};

/// The longest working folder that is tracked. A longer folder counts as unknown, which bounds the
/// cost of copying it for each `cd` and each file.
const MAX_FOLDER_LEN: usize = 1024;

/// A word that contains any of these bytes is not a literal path. It is a variable, a glob, a list
/// or other text.
static NOT_LITERAL: ByteSet = ByteSet::of(b"$%*?{}`,|<>\"\0\t\r\n");
static FILES_WITHOUT_EXTENSION: Lexicon =
    Lexicon::of("Makefile Dockerfile Justfile Gemfile LICENSE README .env .gitignore");
static PATH_OPTIONS: Lexicon = Lexicon::of("-Path -LiteralPath -FilePath");
/// These options supply the script or pattern that is otherwise the first operand.
static SCRIPT_OPTIONS: Lexicon = Lexicon::of("--regexp --expression -Pattern --files");

/// What one program does with the files among its arguments.
pub struct Access<'a> {
    /// The arguments that name files. An entry is `None` if its word might instead be the value of
    /// an unknown option.
    pub files: Vec<Option<&'a ShellWord<'a>>>,
    /// Whether the entries of `files` might be folders or the values of unknown options. If so,
    /// only those that are named like a file are believed.
    pub is_doubtful: bool,
    pub writes: bool,
    pub lines: Lines,
}

/// Works out which of its `arguments` a program reads or writes as files.
pub fn access<'a>(program: &Program, arguments: &'a [ShellWord<'a>]) -> Access<'a> {
    let &Program { value_options, operands, lines, .. } = program;
    if operands == Operands::Unknown {
        return Access { files: vec![], is_doubtful: false, writes: false, lines: Lines::Other };
    }
    let mut script_is_due = matches!(operands, Operands::Script | Operands::Pattern);
    let mut writes = matches!(operands, Operands::Written | Operands::Content);
    let mut is_doubtful = operands == Operands::Pattern;
    let mut files = Vec::new();
    let mut named_file = None;
    let mut words = arguments.iter().filter(|word| !word.text.is_empty()).peekable();
    while let Some(word) = words.next() {
        match &*word.text {
            b"--" => files.extend(words.by_ref().map(Some)),
            option @ [b'-', ..] if PATH_OPTIONS.has(option) => named_file = words.next(),
            option @ [b'-', ..] => {
                writes |= operands == Operands::Script && is_in_place(option);
                // One-letter options are case-sensitive. Longer ones are not, as in PowerShell.
                let has_value = match option {
                    [_, _] => listed(value_options.as_bytes()).any(|listed| listed == option),
                    _ => is_listed(value_options.as_bytes(), option),
                };
                script_is_due &= !(SCRIPT_OPTIONS.has(option)
                    || has_value && matches!(option, b"-e" | b"-f" | b"-pe" | b"-ne"));
                is_doubtful |= !has_value && (option.starts_with(b"--") || !files.is_empty());
                if has_value {
                    words.next();
                } else if may_take_value(option)
                    && words.next_if(|next| !next.text.starts_with(b"-")).is_some()
                {
                    files.push(None);
                }
            }
            _ => files.push(Some(word)),
        }
    }
    if script_is_due && !files.is_empty() {
        files.remove(0);
    }
    match operands {
        Operands::NoFiles => files.clear(),
        Operands::Content => files.truncate(usize::from(named_file.is_none())),
        _ => {}
    }
    files.extend(named_file.map(Some));
    files.retain(|file| !file.is_some_and(|file| is_device(&file.text)));
    Access { files, is_doubtful, writes, lines: lines(arguments) }
}

/// Reports whether an option of `sed` or `perl` makes it rewrite its files.
fn is_in_place(option: &[u8]) -> bool {
    matches!(option, [_, b'i', ..] | [_, b'E' | b'p' | b'0', .., b'i'])
        || option.starts_with(b"--in-place")
}

pub fn is_device(path: &[u8]) -> bool {
    path.starts_with(b"/dev/")
        || path.eq_ignore_ascii_case(b"$null")
        || matches!(path, b"nul" | b"NUL")
}

/// Guesses from its name whether `path` is a file and not a folder. A file has an extension, or a
/// well-known name such as `Makefile`.
pub fn is_file(path: &[u8]) -> bool {
    let name = file_name(path);
    match name.iter().rposition(|&byte| byte == b'.') {
        Some(dot @ 1..) => name.get(dot + 1).is_some_and(u8::is_ascii_alphabetic),
        _ => FILES_WITHOUT_EXTENSION.has(name),
    }
}

/// Tracks whether a command has used exactly one file so far, and which file that is.
#[derive(Default)]
pub enum Files {
    #[default]
    None,
    One(Vec<u8>),
    SeveralOrUnknown,
}

impl Files {
    /// Records a use of a file. `path` is `None` if the file is not known.
    pub fn add(&mut self, path: Option<Vec<u8>>) {
        match (&*self, path) {
            (Self::None, Some(path)) => *self = Self::One(path),
            (Self::One(known), Some(path)) if *known == path => {}
            _ => *self = Self::SeveralOrUnknown,
        }
    }

    pub fn only(self) -> Option<Vec<u8>> {
        if let Self::One(path) = self { Some(path) } else { None }
    }
}

/// The folders that `cd` has led to, with the current one last.
#[derive(Default)]
pub struct WorkingFolder(Vec<Visit>);

struct Visit {
    /// The folder, or `None` if the command does not spell it out.
    folder: Option<Vec<u8>>,
    /// How many subshells enclose the `cd`. The `cd` is undone when the innermost of them ends.
    subshells: usize,
}

impl WorkingFolder {
    /// Follows a `cd` or a `pushd` with these arguments.
    pub fn enter(&mut self, arguments: &[ShellWord], subshells: usize) {
        let target = arguments.last().filter(|word| !word.text.starts_with(b"-"));
        let folder = target.and_then(|word| self.resolve(word));
        self.0.push(Visit { folder: folder.filter(|it| it.len() <= MAX_FOLDER_LEN), subshells });
    }

    pub fn leave(&mut self) {
        self.0.pop();
    }

    pub fn leave_subshells(&mut self, still_open: usize) {
        while self.0.pop_if(|visit| visit.subshells > still_open).is_some() {}
    }

    /// Returns the path in `word`, joined to the current folder. Returns `None` if the path or the
    /// folder that it needs is not literal, as with a variable or a glob.
    pub fn resolve(&self, word: &ShellWord) -> Option<Vec<u8>> {
        let path = &*word.text;
        let is_glob = !word.is_quoted && path.contains(&b'[');
        if path.is_empty() || is_glob || NOT_LITERAL.is_in(path) {
            return None;
        }
        let is_rooted = matches!(path, [b'/' | b'\\' | b'~', ..] | [_, b':', ..]);
        let folder = match self.0.last() {
            Some(visit) if !is_rooted => visit.folder.as_deref()?,
            _ => return Some(path.to_vec()),
        };
        let separator: &[u8] = match folder {
            [.., b'/' | b'\\'] => b"",
            _ if folder.contains(&b'\\') => b"\\",
            _ => b"/",
        };
        let path = path.strip_prefix(b"./").or(path.strip_prefix(b".\\")).unwrap_or(path);
        Some([folder, separator, path].concat())
    }
}
