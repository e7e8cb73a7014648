//! Secrets in addresses: `user:password@host` and webhook paths. Queries are ordinary pairs.

use super::layer::{Layer, is_reference};
use super::shapes;
use super::values::is_small_number;
use crate::shell::bytes::{ByteSet, LETTER, Lexicon, NAME, Span, byte_at, flips, listed, search};

static ADDRESS_END: ByteSet = ByteSet::of(b" \t\r\n\"");
static HOST_END: ByteSet = ByteSet::of(b"/?#");
static PATH_END: ByteSet = ByteSet::of(b" \t\r\n\"'?;&|)");

/// What precedes the secret in a webhook's address.
const WEBHOOKS: &[u8] = b"/services/T /workflows/T /triggers/ /api/webhooks/ /webhookb2/ /hooks/catch/ .org/bot .org/file/bot";

/// In `mailto:a@b` and `npm:a@latest`, these are no users.
static NOT_USERS: Lexicon = Lexicon::of("mailto npm jsr workspace file github author from to");

pub fn find(layer: &Layer, hidden: &mut Vec<Span>) {
    let text = layer.text;
    let mut end = 0;
    while let Some(colon) = search(text, end, b":") {
        let has_scheme = text[colon..].starts_with(b"://");
        let user_len = text[end..colon].iter().rev().take_while(|&&byte| NAME.has(byte)).count();
        let start = if has_scheme { colon + 3 } else { colon - user_len };
        end = address_end(text, colon + 1);
        let address = &text[start..end];
        let login = if has_scheme { userinfo(address) } else { bare_login(address) };
        let secrets =
            login.into_iter().chain(has_scheme.then(|| webhook_secret(address)).flatten());
        let secrets = secrets.map(|span| start + span.start..start + span.end);
        hidden.extend(secrets.filter(|span| !(layer.expands && is_reference(&text[span.clone()]))));
    }
}

/// The rest of the path, in an address that is a webhook's.
fn webhook_secret(address: &[u8]) -> Option<Span> {
    let start = listed(WEBHOOKS).find_map(|mark| Some(search(address, 0, mark)? + mark.len()))?;
    Some(start..PATH_END.seek(address, start))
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
    let is_port = !port.is_empty() && is_small_number(port)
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
        is_host && matches!(address[at + 1 + host.len()..], [b'/', ..] | [b':', b'0'..=b'9', ..])
    };
    memchr::memchr_iter(b'@', address).find(leads_to_path).or(memchr::memrchr(b'@', address))
}

/// `user:password@host` with no scheme, as database drivers and proxies take it.
fn bare_login(address: &[u8]) -> Option<Span> {
    let at = memchr::memrchr(b'@', address)?;
    let user = NAME.prefix(address);
    let (password, host) = (&address[user.len() + 1..at], &address[at + 1..]);
    let is_driver = host.starts_with(b"tcp(") || host.starts_with(b"unix(") || user == b"jdbc";
    let is_digest = host.starts_with(b"sha256:");
    // `a:b@1.2.3` ends in a version, `a:b@10.0.0.2` in a host.
    let is_numeric_host = host.contains(&b':') || host.split(|&byte| byte == b'.').count() == 4;
    let is_host = NAME.has(byte_at(host, 0)) && (LETTER.has(host[0]) || is_numeric_host);
    let is_login = is_host
        && !is_digest
        && !password.contains(&b'/')
        && !user.is_empty()
        && !NOT_USERS.has(user);
    (is_driver || is_login).then_some(user.len() + 1..at)
}
