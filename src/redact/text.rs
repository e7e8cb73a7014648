//! Finds secrets in text that is shown by default: a web search, a path, or an argument of an
//! everyday program such as `ls` or `git diff`.
//!
//! The checks find the value after a secret's name, the login and the path of a URL, and words that
//! look like passwords. Each check adds the spans that it finds to `hidden`.

use super::harmless::{self, is_small_number};
use super::names::{self, Secret};
use super::shapes;
use crate::shell::bytes::{BLANK, ByteSet, LETTER, Lexicon, NAME, Span};
use crate::shell::bytes::{byte_at, byte_before, flips, is_listed, search};

/// These words come between a header's name and its value, as in `Authorization: Bearer x`.
static SCHEMES: Lexicon = Lexicon::of("bearer basic token digest oauth apikey api-key key bot");
/// Words that often follow a secret's name without being its value, as in the source code `token:
/// string` and the image tag `auth:latest`.
static NOT_VALUES: Lexicon =
    Lexicon::of("str string option optional bool int self this main master latest");
/// Prefixes that make text look like `user:password@host` when it is not a login, as in
/// `mailto:a@b` and `npm:a@latest`.
static NOT_USERS: Lexicon = Lexicon::of("mailto npm jsr workspace file github author from to");

static JOINT: ByteSet = ByteSet::of(b"=:> ,%");
static CLOSER: ByteSet = ByteSet::of(b"\\`'\"]");
static OPENER: ByteSet = ByteSet::of(b" \t\\`'\"");
static IN_SCHEME: ByteSet = ByteSet::alphanumeric_and(b"+:");
static IN_HOST: ByteSet = ByteSet::alphanumeric_and(b"_-.:");
static HOST_END: ByteSet = ByteSet::of(b"/?# \t\r\n");
/// Every word that looks like a password has at least one of these bytes, so text without them can
/// skip that check.
static MAY_BE_PASSWORD: ByteSet = ByteSet::of(b"!@#$%&0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
static IN_PASSWORD: ByteSet = ByteSet::alphanumeric_and(b"!@#$%&*+_-");

/// The kind of place that a text comes from, which decides the checks that apply to it.
#[derive(Clone, Copy, PartialEq)]
pub enum Setting {
    /// The text is a path or the name of a program or a tool. Such names often look like passwords,
    /// so that check is skipped unless the text has a URL.
    Name,
    /// The text is an argument of an everyday program.
    Argument,
    /// The text is an argument of `git`, where hexadecimal digits are a commit.
    Git,
    /// The text is an argument of a search program such as `rg`, and may be its pattern.
    Search,
    /// The text is a web search.
    Query,
}

/// Runs all the checks that apply in `setting`. `expands` says whether a `$` starts a variable.
pub fn find(text: &[u8], setting: Setting, expands: bool, hidden: &mut Vec<Span>) {
    // Most arguments are paths or short words, in which no check can find anything.
    let has_joint = JOINT.is_in(text);
    let is_file = || match setting {
        Setting::Name => true,
        Setting::Search => harmless::is_plain_value(text, expands),
        _ => !has_joint && text.contains(&b'/'),
    };
    if has_joint {
        find_named_value(text, setting, expands, hidden);
    } else if !MAY_BE_PASSWORD.is_in(text) || is_file() {
        return;
    }
    let url = search(text, 0, b"://");
    match url {
        Some(at) if !matches!(setting, Setting::Name | Setting::Search) => {
            hide_all_but_host(text, at - IN_SCHEME.suffix(&text[..at]).len(), hidden);
        }
        _ => hidden.extend(login(text, url)),
    }
    if (url.is_some() || setting != Setting::Name)
        && let Some(word) = first_password(text, setting)
    {
        // The password may extend beyond the run of bytes that matched. So the hidden span starts
        // at the previous separator, and runs to the end of the argument, or of the word in a
        // query.
        let start = text[..word].iter().rposition(|byte| b" |=(".contains(byte));
        let end = if setting == Setting::Query { BLANK.seek(text, word) } else { text.len() };
        hidden.push(if url.is_some() { word } else { start.map_or(0, |at| at + 1) }..end);
    }
}

/// Hides `text` from `start` on. If a URL starts there, its scheme and its host stay visible.
pub fn hide_all_but_host(text: &[u8], start: usize, hidden: &mut Vec<Span>) {
    let scheme = IN_SCHEME.prefix(&text[start..]);
    let after_scheme = start + scheme.len() + 2;
    if !text[start + scheme.len()..].starts_with(b"//") || !scheme.ends_with(b":") {
        return hidden.push(start..text.len());
    }
    let host_start = memchr::memrchr(b'@', &text[after_scheme..]).map(|at| after_scheme + at + 1);
    // Only an `@` before the first `/`, `?` or `#` is taken for the end of a login. A later `@` may
    // be part of the path, so the text after it must not be shown as the host.
    let has_later_at = host_start.is_some_and(|at| at > HOST_END.seek(text, after_scheme));
    let host_start = host_start.filter(|_| !has_later_at);
    let host_start = host_start.unwrap_or(after_scheme);
    let host = IN_HOST.prefix(&text[host_start..]);
    let mut parts = host.split(|&byte| byte == b':');
    let is_host = parts.next().is_some_and(|name| !shapes::has_generated_part(name))
        && !host.iter().any(u8::is_ascii_uppercase)
        // Ahead of a later `@`, what reads as a port may be the start of a password with a slash.
        && parts.all(|port| is_small_number(port) && !has_later_at);
    if !is_host {
        return hidden.push(after_scheme..text.len());
    }
    hidden.push(after_scheme..host_start.saturating_sub(1));
    let host_end = host_start + host.len();
    hidden.push(host_end + usize::from(byte_at(text, host_end) == b'/')..text.len());
}

/// Returns the secret in `user:password@host` or in `scheme://token@host`. `url` is where `://` is.
fn login(text: &[u8], url: Option<usize>) -> Option<Span> {
    let at = memchr::memrchr(b'@', text)?;
    let start = match url {
        Some(url) => url + 3,
        None => text[..at].iter().rposition(|&byte| byte == b' ').map_or(0, |space| space + 1),
    };
    let login = text.get(start..at)?;
    let Some(colon) = login.iter().position(|&byte| byte == b':') else {
        let is_name = login.len() < 12 && flips(login) < 3 || login.contains(&b'/');
        return (url.is_some() && !is_name).then_some(start..at);
    };
    let (user, password) = login.split_at(colon);
    // Without a scheme, some text of this form is not a login: `a:b/c@d` is a path, and
    // `a:b@sha256:c` is a container image.
    let is_login = url.is_some()
        || !password.contains(&b'/') && !NOT_USERS.has(user) && !text[at..].starts_with(b"@sha");
    let user_is_token = password.len() == 1 || url.is_some() && shapes::has_generated_part(user);
    is_login.then_some(if user_is_token { start..at } else { start + colon + 1..at })
}

/// Finds the first value that follows a secret's name, or that is assigned in an argument. Nothing
/// says where such a value ends, so all the rest of the text is hidden.
fn find_named_value(text: &[u8], setting: Setting, expands: bool, hidden: &mut Vec<Span>) {
    let mut end = 0;
    while end < text.len() {
        let start = NAME.seek(text, end);
        end = NAME.skip(text, start);
        let name = &text[start..end];
        let Some((joint, joint_end)) = joint_after(text, start..end) else { continue };
        let first = OPENER.skip(text, joint_end);
        let scheme = NAME.prefix(&text[first..]);
        let has_scheme =
            SCHEMES.has(scheme) && matches!(byte_at(text, first + scheme.len()), 0 | b' ');
        let value_start = if has_scheme { BLANK.skip(text, first + scheme.len()) } else { first };
        let value = &text[value_start..];
        let word = NAME.prefix(value);

        // A word such as `auth` before a colon is often just a label, with no secret after it, as
        // in `auth: fix expiry`, `test:auth:unit` and `token:8080`.
        let is_label = || {
            let is_plain = word.len() <= 8 && word.iter().all(u8::is_ascii_lowercase);
            let is_topic = name == b"auth" || name == b"token" && first > joint_end;
            !has_scheme && is_plain && is_topic || is_small_number(word)
        };
        let is_pattern = setting == Setting::Search && b"|.[(*^)".contains(&byte_at(value, 0));
        let is_secret = match (names::classify(name, joint == Joint::Colon), joint) {
            _ if is_pattern || NOT_VALUES.has(word) => false,
            (Some(Secret::Password), _) => true,
            (_, Joint::Sentence) => false,
            (Some(Secret::Token), _) => joint != Joint::Colon || !is_label(),
            (Some(Secret::Doubtful), _) if word.len() >= 12 && flips(word) >= 4 => {
                !word.contains(&b'.')
            }
            _ => {
                let is_option = matches!(name, [b'-', b'-' | b'a'..=b'z', ..]);
                matches!(setting, Setting::Argument | Setting::Git)
                    && matches!(text[end..], [b'=', next, ..] if next != b'=')
                    && !is_option
                    && !harmless::is_plain_value(value, expands)
            }
        };
        if is_secret && !harmless::is_pointer(value, expands) {
            return hidden.push(value_start..text.len());
        }
    }
}

/// The kind of separator between a name and its value. It decides how sure it is that the value
/// belongs to the name.
#[derive(Clone, Copy, PartialEq)]
enum Joint {
    /// A clear assignment, such as `a=x`, `"a": x`, `'a', 'x'`, `--a x` or `<a>x`.
    Firm,
    /// A colon, as in `a: x`. Commit topics, task names and ports are written that way too.
    Colon,
    /// Prose, such as `a is x` or `a 'x'`.
    Sentence,
}

/// Returns the kind of separator that follows `name`, and the position at which it ends.
fn joint_after(text: &[u8], name: Span) -> Option<(Joint, usize)> {
    let closed = CLOSER.skip(text, name.end);
    let is_quoted = closed > name.end;
    let at = BLANK.skip(text, closed);
    let (joint, len) = match text[at..] {
        [b':', b':', ..] | [b':', b'/', b'/', ..] => return None,
        [b':' | b'?' | b'+', b'=', ..] | [b'=', b'>' | b'=', ..] => (Joint::Firm, 2),
        [b'%', b'3', b'D' | b'd', ..] => (Joint::Firm, 3),
        [b'=', ..] => (Joint::Firm, 1),
        [b':' | b',', ..] if is_quoted => (Joint::Firm, 1),
        [b':', ..] => (Joint::Colon, 1),
        [b'>', ..] if byte_before(text, name.start) == b'<' => (Joint::Firm, 1),
        _ if at == closed => return None,
        _ if text[name.start..].starts_with(b"--") => (Joint::Firm, 0),
        [b'\'' | b'"', ..] => (Joint::Sentence, 0),
        _ => {
            let word = LETTER.prefix(&text[at..]);
            return is_listed(b"is was to", word).then_some((Joint::Sentence, at + word.len()));
        }
    };
    Some((joint, at + len))
}

/// Returns the start of the first word in `text` that looks like a password or a key.
pub fn first_password(text: &[u8], setting: Setting) -> Option<usize> {
    let mut end = 0;
    while let Some(run) = IN_PASSWORD.long_run(text, end, shapes::MIN_PASSWORD) {
        let start = run.start;
        end = run.end;
        let word = &text[start..end];
        let is_commit = || setting == Setting::Git && word.iter().all(u8::is_ascii_hexdigit);
        // A file's name is not a password. Nor is an e-mail address, which a later step hides
        // whole.
        let is_name = || {
            let is_address = word.contains(&b'@') && flips(NAME.prefix(&text[end..])) == 0;
            byte_at(text, end) == b'.'
                && (is_address || harmless::is_path(NAME.prefix(&text[start..])))
        };
        if shapes::is_like_password(word, setting == Setting::Search) && !is_commit() && !is_name()
        {
            return Some(start);
        }
    }
    None
}
