//! Secrets in addresses: `user:password@host` and webhook paths. Queries are ordinary pairs.

use super::layer::Layer;
use super::{Span, shapes, values};
use crate::shell::bytes::{ByteSet, LETTER, Lexicon, NAME, byte_at, flips, search};

static ADDRESS_END: ByteSet = ByteSet::of(b" \t\r\n\"");
static HOST_END: ByteSet = ByteSet::of(b"/?#");
static PATH_END: ByteSet = ByteSet::of(b" \t\r\n\"'?;&|)");
static BOT_TOKEN_END: ByteSet = ByteSet::of(b" \t\r\n\"'/");

/// A webhook's address up to its last dot and from there on, and the path segments that may show.
const WEBHOOKS: [(&str, &str, usize); 8] = [
    ("hooks.slack", ".com/services/", 2),
    ("hooks.slack", ".com/workflows/", 2),
    ("hooks.slack", ".com/triggers/", 2),
    ("discord", ".com/api/webhooks/", 1),
    ("discordapp", ".com/api/webhooks/", 1),
    ("webhook.office", ".com/webhookb2/", 0),
    ("api.telegram", ".org/bot", 0),
    ("api.telegram", ".org/file/bot", 0),
];

/// In `mailto:a@b` and `npm:a@latest`, these are no users.
static NOT_USERS: Lexicon = Lexicon::of("mailto npm jsr workspace file github author from to");

pub fn find(layer: &Layer, hidden: &mut Vec<Span>) {
    let text = layer.text;
    let is_reference = |span: &Span| layer.expands && values::is_reference(&text[span.clone()]);
    let mut hide = |span: Option<Span>| hidden.extend(span.filter(|span| !is_reference(span)));
    let mut end = 0;
    while let Some(colon) = search(text, end, b":") {
        let has_scheme = text[colon..].starts_with(b"://");
        let user_len = text[end..colon].iter().rev().take_while(|&&byte| NAME.has(byte)).count();
        let start = if has_scheme { colon + 3 } else { colon - user_len };
        end = address_end(text, colon + 1);
        let address = &text[start..end];
        let login = if has_scheme { userinfo(address) } else { bare_login(address) };
        hide(login.map(|span| start + span.start..start + span.end));
    }
    let mut end = 0;
    while let Some(dot) = search(text, end, b".") {
        let secret = webhook_secret(text, dot);
        end = secret.as_ref().map_or(dot + 1, |secret| secret.end);
        hide(secret);
    }
}

/// The secret of the webhook whose host has its last dot at `dot`.
fn webhook_secret(text: &[u8], dot: usize) -> Option<Span> {
    let (before, after) = text.split_at(dot);
    if byte_at(after, 4) != b'/' {
        return None;
    }
    let (_, path, public_segments) = WEBHOOKS.iter().find(|(host, path, _)| {
        before.ends_with(host.as_bytes()) && after.starts_with(path.as_bytes())
    })?;
    let mut start = dot + path.len();
    for _ in 0..*public_segments {
        let end = NAME.skip(text, start);
        start = if byte_at(text, end) == b'/' { end + 1 } else { start };
    }
    let ends = if path.ends_with("bot") { &BOT_TOKEN_END } else { &PATH_END };
    Some(start..ends.seek(text, start))
}

/// An address also ends where the next begins, as in a list of proxies.
fn address_end(text: &[u8], from: usize) -> usize {
    let is_end = |&at: &usize| ADDRESS_END.has(text[at]) || text[at..].starts_with(b"://");
    (from..text.len()).find(is_end).unwrap_or(text.len())
}

fn userinfo(address: &[u8]) -> Option<Span> {
    let at = host_mark(address)?;
    let authority = &address[..HOST_END.seek(address, 0)];
    let Some(colon) = authority[..at.min(authority.len())].iter().position(|&byte| byte == b':')
    else {
        let user = &address[..at];
        let is_name = user.len() < 12 && flips(user) < 3;
        return (at < authority.len() && !is_name).then_some(0..at);
    };
    let port = &authority[colon + 1..];
    let is_port = port.len() <= 5 && !port.is_empty() && port.iter().all(u8::is_ascii_digit)
        || port.starts_with(b"$")
        || address.starts_with(b"[");
    if at > authority.len() && is_port {
        return None;
    }
    let user_is_token = colon + 1 == at || shapes::looks_generated(&address[..colon]);
    Some(if user_is_token { 0..at } else { colon + 1..at })
}

/// The `@` before the host: the first that a dotted host and a path follow, or else the last.
fn host_mark(address: &[u8]) -> Option<usize> {
    let leads_to_path = |&at: &usize| {
        let host = NAME.prefix(&address[at + 1..]);
        let is_host = host.contains(&b'.') && !host.iter().any(u8::is_ascii_uppercase);
        is_host && is_port_or_path(&address[at + 1 + host.len()..])
    };
    memchr::memchr_iter(b'@', address).find(leads_to_path).or(memchr::memrchr(b'@', address))
}

fn is_port_or_path(text: &[u8]) -> bool {
    let digits = text.iter().skip(1).take_while(|byte| byte.is_ascii_digit()).count();
    let has_port = text.starts_with(b":") && (1..=5).contains(&digits);
    byte_at(text, if has_port { 1 + digits } else { 0 }) == b'/'
}

/// `user:password@host` with no scheme, as database drivers and proxies take it.
fn bare_login(address: &[u8]) -> Option<Span> {
    let at = memchr::memrchr(b'@', address)?;
    let user = NAME.prefix(address);
    let (password, host) = (&address[user.len() + 1..at], &address[at + 1..]);
    let is_driver = host.starts_with(b"tcp(") || host.starts_with(b"unix(") || user == b"jdbc";
    let is_digest = host.starts_with(b"sha256:");
    let is_host = NAME.has(byte_at(host, 0)) && (LETTER.has(host[0]) || host.contains(&b':'));
    let is_login = is_host
        && !is_digest
        && !password.contains(&b'/')
        && !user.is_empty()
        && !NOT_USERS.has(user);
    (is_driver || is_login).then_some(user.len() + 1..at)
}
