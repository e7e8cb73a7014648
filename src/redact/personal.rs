//! Finds text that identifies the user: the name of a home folder, and e-mail addresses.

use crate::shell::bytes::{ByteSet, LETTER, Lexicon, NAME, Span};
use crate::shell::bytes::{byte_at, byte_before, is_escape_letter, is_listed};

/// Folders that can come before `home` or `Users` in a path, as in `/mnt/c/Users` and `/var/home`.
static MOUNTS: Lexicon = Lexicon::of(
    "mnt host host_mnt run desktop cygdrive cygwin cygwin64 msys64 var usr export System",
);
/// Folders whose next component is the name of a system or a disk, which can be anything, as in
/// `\\wsl$\Ubuntu\home` and `/Volumes/Data/Users`.
static DISK_LISTS: Lexicon = Lexicon::of("wsl.localhost wsl$ wsl Volumes");

static SEPARATOR: ByteSet = ByteSet::of(b"/\\");
static FOLDER_END: ByteSet = ByteSet::of(b"/\\ \t\r\n\"'`:;,&|()<>[]{}$%*?");
static LOCAL_PART: ByteSet = ByteSet::alphanumeric_and(b"._+-");

/// Returns the span of each home folder in `text`, from the start of its path to the user's name.
pub fn home_folders(text: &[u8]) -> Vec<Span> {
    let mut homes = Vec::new();
    let mut done = 0;
    for at in memchr::memchr2_iter(b'/', b'\\', text) {
        let start = match text[..at] {
            [.., drive, b':'] if LETTER.has(drive) && starts_path(text, at - 2) => at - 2,
            [.., b'U', b'N', b'C'] => at - 3,
            _ => at,
        };
        // A path may start with two separators only if it is a WSL share, such as `\\wsl$`. In
        // `file:///home`, the path starts at the last slash, so that `file://` is kept.
        let is_doubled = SEPARATOR.has(byte_at(text, start + 1));
        if start >= done
            && starts_path(text, start)
            && (!is_doubled || matches!(byte_at(text, start + 2), b'w' | b'W'))
            && let Some(end) = home_end(text, at, start + 2 == at)
        {
            homes.push(start..end);
            done = end;
        }
    }
    homes
}

/// Follows the path that starts at `at`, and returns the end of its home folder if it has one.
fn home_end(text: &[u8], mut at: usize, mut is_windows: bool) -> Option<usize> {
    let mut next_folder = || {
        let start = SEPARATOR.skip(text, at);
        let has_separator = start > at;
        at = FOLDER_END.seek(text, start);
        // The name of a share may end in a dollar sign.
        at += usize::from(matches!(text[at..], [b'$', b'/' | b'\\', ..]));
        (has_separator && start < at).then_some((&text[start..at], at))
    };
    let mut is_at_root = !is_windows;
    loop {
        let (folder, end) = next_folder()?;
        match folder {
            b"root" if is_at_root => return Some(end),
            b"home" | b"Users" => break,
            _ if is_windows && folder.eq_ignore_ascii_case(b"users") => break,
            _ if DISK_LISTS.has(folder) => {
                next_folder()?;
                continue;
            }
            [drive] if LETTER.has(*drive) && !is_windows => is_windows = true,
            _ if MOUNTS.has(folder) => {}
            _ => return None,
        }
        is_at_root = false;
    }
    let (_, end) = next_folder().filter(|(user, _)| !is_listed(b"Shared Public ..", user))?;
    // On Windows a user's name may have two words.
    let second_end = FOLDER_END.seek(text, (end + 1).min(text.len()));
    let goes_on = match text[end..] {
        [b' ', b'A'..=b'Z', b'a'..=b'z', ..] => true,
        [b' ', b'a'..=b'z', ..] => byte_at(text, second_end) == b'\\',
        _ => false,
    };
    Some(if is_windows && goes_on { second_end } else { end })
}

/// Reports whether a path can start at `at`. A path starts at `/home` in `-I/home/al` and
/// `file:///home/al`, but the slashes in `app/home/page` and `$(pwd)/root` are inside a path.
fn starts_path(text: &[u8], at: usize) -> bool {
    let before = byte_before(text, at);
    before.is_ascii() && !NAME.has(before) && !b")}]*~".contains(&before)
        || matches!(text[..at], [.., b' ', b'-', _] | [.., b':', b'-'])
        || is_escape_letter(text, at.wrapping_sub(1))
}

pub fn email_addresses(text: &[u8]) -> Vec<Span> {
    memchr::memchr_iter(b'@', text).filter_map(|at| address_at(text, at)).collect()
}

/// Returns the e-mail address around the `@` at `at`, if there is one.
fn address_at(text: &[u8], at: usize) -> Option<Span> {
    let start = at - LOCAL_PART.suffix(&text[..at]).len();
    let mut domain = NAME.prefix(&text[at + 1..]);
    domain = domain.strip_suffix(b".").unwrap_or(domain);
    let (name, ending) = domain.split_at(domain.iter().rposition(|&byte| byte == b'.')?);
    let end = at + 1 + domain.len();
    // Text such as `icon@2x.png` or `tool@v1.2.beta` names a version, and is not an address.
    let is_version =
        matches!(name, [b'1'..=b'4', b'x'] | [b'v', b'0'..=b'9', ..] | [b'0'..=b'9', b'.', ..]);
    // Text such as `git@host`, `al@host:repo` or `$USER@host` names a machine to log in to.
    let is_machine = text[start..at] == *b"git"
        || byte_before(text, start) == b'$'
        || text[..start].ends_with(b"://") && byte_at(text, end) == b'/'
        || matches!(text[end..], [b':', next, ..] if NAME.has(next) || b"/~".contains(&next));
    let is_address = start < at && LETTER.spans(ending.get(1..3)?);
    (is_address && !is_version && !is_machine).then_some(start..end)
}
