//! Works out which lines of its input a program prints, from its arguments.

use std::ops::RangeInclusive;

use super::bytes::{DIGIT, is_listed};
use super::word::ShellWord;

/// The line number that stands for the end of a file, whose length is unknown.
const END: u64 = u64::MAX;

#[derive(Clone, Copy, PartialEq)]
pub enum Lines {
    /// The first and the last line, counted from 1.
    Between(u64, u64),
    /// A stretch whose place in the file is not known, such as the last ten lines.
    UnknownPart,
    /// Matches, counts or anything else that is not a stretch of the input.
    Other,
}

impl Lines {
    pub const ALL: Self = Self::Between(1, END);

    fn between(first: u64, last: u64) -> Self {
        if (1..=last).contains(&first) { Self::Between(first, last) } else { Self::Other }
    }

    /// Returns what is left of these lines when they are piped to a program that prints `next`.
    pub fn then(self, next: Self) -> Self {
        match (self, next) {
            (Self::Other, _) | (_, Self::Other) => Self::Other,
            (Self::Between(start, end), Self::Between(first, last)) => {
                let in_file = |line: u64| line.saturating_add(start - 1);
                Self::between(in_file(first), in_file(last).min(end))
            }
            _ => Self::UnknownPart,
        }
    }

    /// Returns the smallest stretch that covers both these lines and `other` of the same file.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Other, _) | (_, Self::Other) => Self::Other,
            (Self::Between(a, b), Self::Between(c, d)) => Self::Between(a.min(c), b.max(d)),
            _ => Self::UnknownPart,
        }
    }

    pub fn range(self) -> Option<RangeInclusive<u64>> {
        match self {
            Self::Between(first, last) => Some(first..=last),
            Self::UnknownPart => Some(1..=END),
            Self::Other => None,
        }
    }
}

pub fn of_head(arguments: &[ShellWord]) -> Lines {
    match count(arguments).and_then(number) {
        Some(last) => Lines::between(1, last),
        None if arguments.iter().any(|word| word.text.starts_with(b"-")) => Lines::UnknownPart,
        None => Lines::Between(1, 10),
    }
}

pub fn of_tail(arguments: &[ShellWord]) -> Lines {
    let first = count(arguments).and_then(|count| number(count.strip_prefix(b"+")?));
    first.map_or(Lines::UnknownPart, |first| Lines::between(first.max(1), END))
}

/// Returns the count of lines given to `head` or `tail`: the `5` in `-n 5`, `-n5`, `-5` or
/// `--lines=5`.
fn count<'a>(arguments: &'a [ShellWord]) -> Option<&'a [u8]> {
    value_of(arguments, "-n --lines").or_else(|| {
        let prefixes = [&b"--lines="[..], b"-n", b"-"];
        let option = arguments.iter().find(|word| word.text.starts_with(b"-"))?;
        prefixes.iter().find_map(|prefix| option.text.strip_prefix(*prefix))
    })
}

/// Returns the lines that `sed` prints. Only two kinds of script are understood: those that print
/// ranges, such as `-n '1,5p;9p'`, and those that stop early, such as `30q`.
pub fn of_sed(arguments: &[ShellWord]) -> Lines {
    let is_silent = arguments.iter().any(|word| matches!(&*word.text, b"-n" | b"-ne" | b"--quiet"));
    let Some(at) = arguments.iter().position(|word| !word.text.starts_with(b"-")) else {
        return Lines::Other;
    };
    let more = arguments[at..].windows(2).filter(|pair| *pair[0].text == *b"-e");
    let scripts = [&arguments[at]].into_iter().chain(more.map(|pair| &pair[1]));
    let commands = scripts.flat_map(|script| script.text.split(|&byte| byte == b';'));
    let printed = commands.filter_map(|command| match (command.trim_ascii(), is_silent) {
        ([], _) | ([.., b'q'], true) => None,
        ([address @ .., b'p'], true) => Some(of_sed_address(address)),
        ([last @ .., b'q'], false) => number(last).map(|last| Lines::between(1, last)),
        _ => Some(Lines::Other),
    });
    printed.reduce(Lines::and).unwrap_or(Lines::Other)
}

fn of_sed_address(address: &[u8]) -> Lines {
    let (first, rest) = address.split_at(DIGIT.skip(address, 0));
    let last = match rest {
        [] => number(first),
        b",$" => Some(END),
        [b',', b'+', more @ ..] => number(more).and_then(|more| more.checked_add(number(first)?)),
        [b',', last @ ..] => number(last),
        _ => None,
    };
    match number(first).zip(last) {
        Some((first, last)) => Lines::between(first, last),
        None if address.contains(&b',') && !address.starts_with(b"s") => Lines::UnknownPart,
        None => Lines::Other,
    }
}

/// Returns the lines that PowerShell's `Get-Content` or `Select-Object` prints.
pub fn of_cmdlet(arguments: &[ShellWord]) -> Lines {
    let skipped = value_of(arguments, "-Skip").map_or(Some(0), number);
    let taken = value_of(arguments, "-First -TotalCount -Head").map_or(Some(END), number);
    match (skipped, taken, value_of(arguments, "-Last -Tail -Index")) {
        (Some(skipped), Some(taken), None) => {
            Lines::between(skipped.saturating_add(1), skipped.saturating_add(taken))
        }
        _ => Lines::UnknownPart,
    }
}

fn value_of<'a>(arguments: &'a [ShellWord], options: &str) -> Option<&'a [u8]> {
    let pair = arguments.windows(2).find(|pair| is_listed(options.as_bytes(), &pair[0].text))?;
    Some(&pair[1].text)
}

fn number(digits: &[u8]) -> Option<u64> {
    str::from_utf8(digits).ok().filter(|_| DIGIT.spans(digits))?.parse().ok()
}
