//! What tells who the user is: the name of a home folder, and e-mail addresses.

use crate::shell::bytes::{ByteSet, NAME, Span, byte_at, byte_before, is_escape_letter, is_listed};

/// How far before an address `ssh` is looked for.
const MAX_OPTIONS_LEN: usize = 100;

static SEPARATOR: ByteSet = ByteSet::of(b"/\\");
static FOLDER_END: ByteSet = ByteSet::of(b"/\\ \t\r\n\"'`:;,&|()<>[]{}$%*?");
static LOCAL_PART: ByteSet = ByteSet::alphanumeric_and(b"._+-");

pub fn home_folders(text: &[u8]) -> Vec<Span> {
    let mut homes: Vec<Span> = Vec::new();
    for at in memchr::memchr2_iter(b'/', b'\\', text) {
        if matches!(byte_at(text, at + 1), b'U' | b'u' | b'h' | b'r') {
            let done = homes.last().map_or(0, |home| home.end);
            homes.extend(home_at(text, at).filter(|home| home.start >= done));
        }
    }
    homes
}

/// The home folder whose `/Users`, `/home` or `/root` starts at `at`.
fn home_at(text: &[u8], at: usize) -> Option<Span> {
    let end = FOLDER_END.seek(text, at + 1);
    let before = text[..at].strip_suffix(b"\\").unwrap_or(&text[..at]);
    let start = match (before, &text[at..end]) {
        (_, b"/root") => return starts_path(text, at).then_some(at..end),
        ([.., b'/', b'v', b'a', b'r'], b"/home") => before.len() - 4,
        (_, b"/home") => at,
        (_, [_, name @ ..]) if !name.eq_ignore_ascii_case(b"Users") => return None,
        ([.., b'/', b'm', b'n', b't', b'/', _], _) => before.len() - 6,
        ([.., b'/', b'c'], b"/Users") => before.len() - 2,
        ([.., drive, b':'], _)
            if drive.is_ascii_alphabetic() && starts_path(text, before.len() - 2) =>
        {
            before.len() - 2
        }
        (_, b"/Users") => at,
        _ => return None,
    };
    let name = SEPARATOR.skip(text, end);
    let mut end = FOLDER_END.seek(text, name);
    // On Windows a name may have two words.
    if text[start] != b'/' && matches!(text[end..], [b' ', b'A'..=b'Z', b'a'..=b'z', ..]) {
        end = FOLDER_END.seek(text, end + 1);
    }
    let is_user = name < end && !is_listed(b"Shared Public ..", &text[name..end]);
    (is_user && starts_path(text, start)).then_some(start..end)
}

/// Not so in `app/home/page` or `$(pwd)/root`, but so in `-I/home/al` and `file:///home/al`.
fn starts_path(text: &[u8], at: usize) -> bool {
    let before = byte_before(text, at);
    before.is_ascii() && !NAME.has(before) && !b")}]*~".contains(&before)
        || matches!(text[..at], [.., b' ', b'-', _] | [.., b':', b'-'])
        || is_escape_letter(text, at.wrapping_sub(1))
}

pub fn email_addresses(text: &[u8]) -> Vec<Span> {
    memchr::memchr_iter(b'@', text).filter_map(|at| address_at(text, at)).collect()
}

fn address_at(text: &[u8], at: usize) -> Option<Span> {
    let start = at - text[..at].iter().rev().take_while(|&&byte| LOCAL_PART.has(byte)).count();
    let mut domain = NAME.prefix(&text[at + 1..]);
    domain = domain.strip_suffix(b".").unwrap_or(domain);
    let (name, ending) = domain.split_at(domain.iter().rposition(|&byte| byte == b'.')?);
    let end = at + 1 + domain.len();
    // `icon@2x.png` and `tool@v1.2.beta`.
    let is_version =
        matches!(name, [b'1'..=b'4', b'x'] | [b'v', b'0'..=b'9', ..] | [b'0'..=b'9', b'.', ..]);
    let is_address =
        start < at && !is_version && ending.get(1..3)?.iter().all(u8::is_ascii_alphabetic);
    // `git@host:repo`, `ssh://al@host/repo`, `$USER@host` and `ssh al@host` name machines.
    let is_login = || {
        let mut words =
            text[start.saturating_sub(MAX_OPTIONS_LEN)..start].rsplit(|&byte| byte == b' ');
        let is_remote = words.find(|word| {
            matches!(*word, b"ssh" | b"sftp") || word.iter().any(|byte| b"@'\";&|".contains(byte))
        });
        text[start..at] == *b"git"
            || matches!(is_remote, Some(b"ssh" | b"sftp"))
            || byte_before(text, start) == b'$'
            || text[..start].ends_with(b"://") && byte_at(text, end) == b'/'
            || matches!(text[end..], [b':', next, ..] if NAME.has(next) || b"/~".contains(&next))
    };
    (is_address && !is_login()).then_some(start..end)
}
