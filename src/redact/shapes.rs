//! Secrets that show what they are wherever they stand: vendor tokens, keys, long random runs.

use crate::shell::bytes::{
    ByteSet, NAME, Span, byte_before, flips, is_escape_letter, listed, search,
};

/// The shortest body after a vendor's prefix.
const MIN_BODY: usize = 12;
const MIN_TOKEN: usize = MIN_BODY + b"sk-".len();
/// The shortest run that is hidden for looking random alone.
pub const MIN_OPAQUE: usize = 32;
/// Whether a body looks random is decided on this many bytes, which keeps the search linear.
const SAMPLE: usize = 64;

/// Prefixes that nothing but a token has. A JWT starts with `eyJ`, which encodes `{"`.
const SURE_PREFIXES: &[u8] = b"ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- glptt- \
    glcbt- gloas- glsa_ AKIA ABSK AIza GOCSPX- ya29. xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- \
    xapp- sk_live_ sk_test_ rk_live_ rk_test_ whsec_ sk-proj- sk-svcacct- sk-admin- sk-ant- gsk_ \
    dop_v1_ doo_v1_ dor_v1_ hvs. hvb. hvr. tskey- AGE-SECRET-KEY- shpat_ shpss_ shpca_ dckr_pat_ \
    lin_api_ sntrys_ sntryu_ pplx- nvapi- PMAK- ATATT eyJ";
/// Prefixes that also start ordinary names, such as `sk-learn` and `hf_hub`.
const COMMON_PREFIXES: &[u8] = b"sk- sk_ hf_ npm_ pypi- SG. ASIA xai- r8_ sbp_ ntn_ pul- rubygems_";

/// For each first byte of a prefix, a bit for each second and third byte that can follow it.
static PREFIX_STARTS: [u64; 256] =
    with_starts(with_starts([0; 256], SURE_PREFIXES), COMMON_PREFIXES);

static BASE64: ByteSet = ByteSet::alphanumeric_and(b"+/_-");
static DOTTED_BASE64: ByteSet = ByteSet::alphanumeric_and(b"+/_-=.");
static LABEL_END: ByteSet = ByteSet::of(b"-\n");
static PADDING: ByteSet = ByteSet::of(b"=");

const fn start_bit(second: u8, third: u8) -> u64 {
    1 << ((second as u32 * 7 + third as u32) % 64)
}

const fn with_starts(mut starts: [u64; 256], prefixes: &[u8]) -> [u64; 256] {
    let mut at = 0;
    while at < prefixes.len() {
        if at == 0 || prefixes[at - 1] == b' ' {
            starts[prefixes[at] as usize] |= start_bit(prefixes[at + 1], prefixes[at + 2]);
        }
        at += 1;
    }
    starts
}

/// Vendor tokens, JWTs and private key blocks.
pub fn find_known(text: &[u8], hidden: &mut Vec<Span>) {
    let (mut at, mut key_end) = (0, 0);
    while let Some(head) = text.get(at..at + MIN_TOKEN) {
        if may_start_token(head)
            && let Some(token) = vendor_token(text, at)
        {
            at = token.end;
            hidden.push(token);
            continue;
        }
        // The search goes on through a key's opening line, which stays in view.
        if head.starts_with(b"-BE")
            && at >= key_end
            && let Some(key) = private_key(text, at)
        {
            key_end = key.end;
            hidden.push(key);
        }
        at += 1;
    }
}

#[inline]
pub fn may_start_token(text: &[u8]) -> bool {
    text.len() >= MIN_TOKEN
        && PREFIX_STARTS[usize::from(text[0])] & start_bit(text[1], text[2]) != 0
}

fn vendor_token(text: &[u8], at: usize) -> Option<Span> {
    let follows_escape =
        is_escape_letter(text, at.wrapping_sub(1)) || matches!(text[..at], [.., b'%', _, _]);
    if byte_before(text, at).is_ascii_alphanumeric() && !follows_escape {
        return None;
    }
    let is_base64 = text[at..].starts_with(b"ABSK") || text[at..].starts_with(b"eyJ");
    let alphabet = if is_base64 { &DOTTED_BASE64 } else { &NAME };
    let sample = alphabet.prefix(&text[at..text.len().min(at + SAMPLE)]);
    if sample.len() < MIN_TOKEN {
        return None;
    }
    let body = |prefixes| listed(prefixes).find_map(|prefix| sample.strip_prefix(prefix));
    let is_unbroken =
        |body: &[u8]| body.split(|byte| b"-_.".contains(byte)).any(|part| part.len() >= 16);
    let is_unworded = |byte: &u8| byte.is_ascii_uppercase() || byte.is_ascii_digit();
    let is_token = match body(SURE_PREFIXES) {
        Some(body) => body.len() >= MIN_BODY && (is_unbroken(body) || body.iter().any(is_unworded)),
        None => body(COMMON_PREFIXES)
            .is_some_and(|body| body.len() >= MIN_BODY && (is_unbroken(body) || flips(body) >= 4)),
    };
    is_token.then(|| at..alphabet.skip(text, at))
}

/// From the end of a `-----BEGIN … PRIVATE KEY-----` line to the closing line, or else the end.
fn private_key(text: &[u8], at: usize) -> Option<Span> {
    let label_end = LABEL_END.seek(text, at + 1);
    search(&text[..label_end], at, b"PRIVATE KEY")?;
    let start =
        label_end + text[label_end..].iter().take(5).take_while(|&&byte| byte == b'-').count();
    Some(start..search(text, start, b"-----END").unwrap_or(text.len()))
}

/// The last resort: long runs of hexadecimal digits, or of mixed case that do not read as words.
pub fn find_opaque(text: &[u8], hidden: &mut Vec<Span>) {
    let mut end = 0;
    while end + MIN_OPAQUE <= text.len() {
        let mut start = BASE64.seek(text, end);
        end = BASE64.skip(text, start);
        if end - start >= MIN_OPAQUE {
            find_hexadecimal(&text[..end], start, hidden);
        }
        if end - start < MIN_OPAQUE
            || matches!(text[start..], [b's', b'h', b'a', _, _, _, b'-', ..])
        {
            continue;
        }
        let parts = text[start..end].split_inclusive(|&byte| byte == b'/');
        if is_opaque(&text[start..end]) {
            let is_directory = |part: &&[u8]| {
                part.ends_with(b"/")
                    && (part.len() < 4 || part[..part.len() - 1].iter().all(u8::is_ascii_lowercase))
            };
            start += parts.take_while(is_directory).map(<[u8]>::len).sum::<usize>();
            hidden.push(start..PADDING.skip(text, end));
            continue;
        }
        for part in parts {
            let name = part.strip_suffix(b"/").unwrap_or(part);
            hidden.extend(is_opaque(name).then_some(start..start + name.len()));
            start += part.len();
        }
    }
}

/// Git's hashes and SHA-256 digests have 40 or 64 digits. Other lengths are more often keys.
fn find_hexadecimal(text: &[u8], mut at: usize, hidden: &mut Vec<Span>) {
    for part in text[at..].split(|byte| !byte.is_ascii_alphanumeric()) {
        let is_key_sized = part.len() >= MIN_OPAQUE && !matches!(part.len(), 40 | 64);
        if is_key_sized && part.iter().all(u8::is_ascii_hexdigit) && flips(part) > 0 {
            hidden.push(at..at + part.len());
        }
        at += part.len() + 1;
    }
}

fn is_opaque(run: &[u8]) -> bool {
    let parts = run.split(|byte| !byte.is_ascii_alphanumeric());
    let noise: usize = parts.filter(|part| is_noise(part)).map(<[u8]>::len).sum();
    run.len() >= MIN_OPAQUE && (noise >= MIN_OPAQUE || noise >= 20 && noise * 2 >= run.len())
}

/// Whether letters and digits mix cases without spelling words, as `parseUtf8Input` does.
fn is_noise(part: &[u8]) -> bool {
    if !part.iter().any(u8::is_ascii_uppercase) || !part.iter().any(u8::is_ascii_lowercase) {
        return false;
    }
    let starts_word =
        |at: usize| part[at].is_ascii_lowercase() && !part[at - 1].is_ascii_lowercase();
    let is_capitalised = |at| matches!(part[at - 1..], [b'A'..=b'Z', _, b'a'..=b'z', ..]);
    let is_camel_case = (1..part.len()).filter(|&at| starts_word(at)).all(is_capitalised);
    let tenths_allowed = if is_camel_case { 6 } else { -2 };
    oddness(part) * 10 > tenths_allowed * part.len() as isize
}

/// Roughly the log odds that `part` is random, from its letters and its changes of case. English
/// scores about -2 a byte and random text about +2.
fn oddness(part: &[u8]) -> isize {
    let rarity = |byte: &u8| match byte.to_ascii_lowercase() {
        b'e' | b't' | b'a' | b'o' | b'i' | b'n' | b's' | b'r' => -2,
        b'c' | b'd' | b'l' | b'm' | b'p' | b'u' => 0,
        b'j' | b'q' | b'x' | b'z' => 7,
        _ => 2,
    };
    let change = |pair: &[u8]| match pair {
        [b'a'..=b'z', b'a'..=b'z'] => -3,
        [b'A'..=b'Z', b'A'..=b'Z'] | [b'0'..=b'9', b'0'..=b'9'] => 0,
        _ => 2,
    };
    part.iter().map(rarity).chain(part.windows(2).map(change)).sum()
}

/// Whether a word that might be a name or a secret is more like a secret.
pub fn looks_generated(word: &[u8]) -> bool {
    let has_digit = word.iter().any(u8::is_ascii_digit);
    word.len() >= 8 && flips(word) >= if has_digit { 3 } else { 5 }
}

/// Whether `word` is made as people make passwords: `Autumn24`, `fig!tree`, `letmein99`.
pub fn is_like_password(word: &[u8]) -> bool {
    static IN_PASSWORD: ByteSet = ByteSet::alphanumeric_and(b"!@#$%^*+?_-");
    let count = |class: fn(&u8) -> bool| word.iter().filter(|byte| class(byte)).count();
    if !(8..64).contains(&word.len()) || IN_PASSWORD.skip(word, 0) < word.len() {
        return false;
    }
    let is_long_run = word.len() > 8 && count(u8::is_ascii_alphanumeric) == word.len();
    let is_mixed =
        count(u8::is_ascii_digit) > 0 && (is_long_run || count(u8::is_ascii_uppercase) > 0);
    let is_hash = count(u8::is_ascii_hexdigit) == word.len() || word.starts_with(b"sha");
    let is_name = count(u8::is_ascii_lowercase) == 0 || count(|byte| b"-_".contains(byte)) > 1;
    word[0].is_ascii_alphanumeric() && (is_mixed || word.contains(&b'!')) && !is_hash && !is_name
}
