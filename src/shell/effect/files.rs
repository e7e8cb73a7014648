//! Which of a program's arguments are files, and where they lie.

use super::lines::{self, Lines};
use super::options::may_take_value;
use crate::shell::bytes::{ByteSet, Lexicon, is_listed, listed};
use crate::shell::word::ShellWord;

/// A longer folder counts as unknown, since each `cd` and each file copies it.
const MAX_FOLDER_LEN: usize = 1024;

/// A word with one of these is a variable, a glob, a list or no path at all.
static NOT_LITERAL: ByteSet = ByteSet::of(b"$%*?{}`,|<>\"\0\t\r\n");
static FILES_WITHOUT_EXTENSION: Lexicon =
    Lexicon::of("Makefile Dockerfile Justfile Gemfile LICENSE README .env .gitignore");
static ENTER_FOLDER: Lexicon = Lexicon::of("cd pushd Set-Location Push-Location");
static LEAVE_FOLDER: Lexicon = Lexicon::of("popd Pop-Location");
static PATH_OPTIONS: Lexicon = Lexicon::of("-Path -LiteralPath -FilePath");
/// These give the script or pattern that is otherwise the first operand.
static SCRIPT_OPTIONS: Lexicon = Lexicon::of("--regexp --expression -Pattern --files");

#[derive(Clone, Copy, PartialEq)]
enum Operands {
    Files,
    /// A script, then files.
    Script,
    /// A pattern, then files and folders.
    Pattern,
    /// Files that it writes.
    Written,
    /// A file that it writes, then the content.
    Content,
    NoFiles,
}

type LinesPrinted = fn(&[ShellWord]) -> Lines;

/// Programs, their options that take a value, their operands, and the lines that they print.
#[rustfmt::skip]
static PROGRAMS: [(Lexicon, &str, Operands, LinesPrinted); 14] = [
    (Lexicon::of("sed gsed"), "-e -f", Operands::Script, lines::of_sed),
    (Lexicon::of("rg grep egrep fgrep ag"),
     "-e -f -g -t -T -A -B -C -m -M -j --glob --iglob --type --context --after-context \
      --before-context --max-count --max-depth --max-columns --include --exclude --exclude-dir \
      --sort --regexp", Operands::Pattern, |_| Lines::Other),
    (Lexicon::of("cat less more"), "", Operands::Files, |_| Lines::ALL),
    (Lexicon::of("nl"), "-b -w -s -v -n", Operands::Files, |_| Lines::ALL),
    (Lexicon::of("head"), "-n -c --lines", Operands::Files, lines::of_head),
    (Lexicon::of("tail"), "-n -c --lines", Operands::Files, lines::of_tail),
    (Lexicon::of("Get-Content gc"), "-Encoding -TotalCount -Head -First -Tail -Last -ErrorAction",
     Operands::Files, lines::of_cmdlet),
    (Lexicon::of("Select-Object select"), "", Operands::NoFiles, lines::of_cmdlet),
    (Lexicon::of("Select-String sls"), "-Pattern -Context -Encoding -ErrorAction",
     Operands::Pattern, |_| Lines::Other),
    (Lexicon::of("awk gawk jq yq"), "-F -f -v", Operands::Script, |_| Lines::Other),
    (Lexicon::of("perl"), "-e -pe -ne", Operands::Script, |_| Lines::Other),
    (Lexicon::of("wc strings xxd hexdump"), "-n -s", Operands::Files, |_| Lines::Other),
    (Lexicon::of("tee"), "", Operands::Written, |_| Lines::Other),
    (Lexicon::of("Set-Content Add-Content Out-File"), "-Value -Encoding -InputObject",
     Operands::Content, |_| Lines::Other),
];

/// What one program does with the files among its arguments.
pub struct Access<'a> {
    /// `None` for a word that is as likely an option's value.
    pub files: Vec<Option<&'a ShellWord<'a>>>,
    /// They may be folders, or the values of options that are not known here.
    pub is_doubtful: bool,
    pub writes: bool,
    pub lines: Lines,
}

pub fn access<'a>(program: &ShellWord, arguments: &'a [ShellWord<'a>]) -> Access<'a> {
    let program = program.program();
    let Some(&(_, options, operands, lines)) = PROGRAMS.iter().find(|row| row.0.has(program))
    else {
        return Access { files: vec![], is_doubtful: false, writes: false, lines: Lines::Other };
    };
    let mut script_is_due = matches!(operands, Operands::Script | Operands::Pattern);
    let mut writes = matches!(operands, Operands::Written | Operands::Content);
    let mut is_doubtful = operands == Operands::Pattern;
    let (mut files, mut named_file) = (Vec::new(), None);
    let mut words = arguments.iter().filter(|word| !word.text.is_empty()).peekable();
    while let Some(word) = words.next() {
        match &*word.text {
            b"--" => files.extend(words.by_ref().map(Some)),
            option @ [b'-', ..] if PATH_OPTIONS.has(option) => named_file = words.next(),
            option @ [b'-', ..] => {
                writes |= operands == Operands::Script && is_in_place(option);
                // Only PowerShell's long options are read in either case.
                let has_value = match option {
                    [_, _] => listed(options.as_bytes()).any(|listed| listed == option),
                    _ => is_listed(options.as_bytes(), option),
                };
                script_is_due &= !(SCRIPT_OPTIONS.has(option)
                    || has_value && matches!(option, b"-e" | b"-f" | b"-pe" | b"-ne"));
                is_doubtful |= !has_value && (option.starts_with(b"--") || !files.is_empty());
                if has_value {
                    words.next();
                } else if may_take_value(option) {
                    files.extend(words.next_if(|next| !next.text.starts_with(b"-")).map(|_| None));
                }
            }
            _ => files.push(Some(word)),
        }
    }
    files.drain(..files.len().min(usize::from(script_is_due)));
    match operands {
        Operands::NoFiles => files.clear(),
        Operands::Content => files.truncate(usize::from(named_file.is_none())),
        _ => {}
    }
    files.extend(named_file.map(Some));
    files.retain(|file| !file.is_some_and(|file| is_device(&file.text)));
    Access { files, is_doubtful, writes, lines: lines(arguments) }
}

fn is_in_place(option: &[u8]) -> bool {
    matches!(option, [_, b'i', ..] | [_, b'E' | b'p' | b'0', .., b'i'])
        || option.starts_with(b"--in-place")
}

pub fn is_device(path: &[u8]) -> bool {
    path.starts_with(b"/dev/")
        || path.eq_ignore_ascii_case(b"$null")
        || matches!(path, b"nul" | b"NUL")
}

/// Whether a path that might be a folder's is named like a file.
pub fn is_file(path: &[u8]) -> bool {
    let name = path.rsplit(|&byte| byte == b'/' || byte == b'\\').next().unwrap_or(path);
    match name.iter().rposition(|&byte| byte == b'.') {
        Some(dot @ 1..) => name.get(dot + 1).is_some_and(u8::is_ascii_alphabetic),
        _ => FILES_WITHOUT_EXTENSION.has(name),
    }
}

/// The files that a command has used so far.
#[derive(Default)]
pub enum Files {
    #[default]
    None,
    One(Vec<u8>),
    SeveralOrUnknown,
}

impl Files {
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

/// The folders that `cd` led to, each with its count of subshells. None is one that cannot be told.
#[derive(Default)]
pub struct WorkingFolder(Vec<(usize, Option<Vec<u8>>)>);

impl WorkingFolder {
    pub fn follow(&mut self, program: &ShellWord, arguments: &[ShellWord], subshells: usize) {
        if ENTER_FOLDER.has(&program.text) {
            let target = arguments.last().filter(|word| !word.text.starts_with(b"-"));
            let folder = target.and_then(|word| self.resolve(word));
            self.0.push((subshells, folder.filter(|folder| folder.len() <= MAX_FOLDER_LEN)));
        } else if LEAVE_FOLDER.has(&program.text) {
            self.0.pop();
        }
    }

    pub fn leave_subshells(&mut self, still_open: usize) {
        while self.0.pop_if(|(subshells, _)| *subshells > still_open).is_some() {}
    }

    pub fn resolve(&self, word: &ShellWord) -> Option<Vec<u8>> {
        let path = &*word.text;
        let is_glob = !word.is_quoted && path.contains(&b'[');
        if path.is_empty() || is_glob || NOT_LITERAL.seek(path, 0) < path.len() {
            return None;
        }
        let is_rooted = matches!(path, [b'/' | b'\\' | b'~', ..] | [_, b':', ..]);
        let folder = match self.0.last() {
            Some((_, folder)) if !is_rooted => folder.as_deref()?,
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
