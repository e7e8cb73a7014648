//! Finds secrets by how they look: vendors' tokens, private keys, random runs and passwords.

use super::ALPHANUMERIC;
use crate::shell::bytes::{ByteSet, DIGIT, LETTER, Lexicon, NAME, Span};
use crate::shell::bytes::{byte_at, byte_before, flips, is_escape_letter, listed, search};

/// The fewest bytes that must follow a vendor's prefix, such as `ghp_`, to make a token.
const MIN_BODY: usize = 12;
const MIN_TOKEN: usize = MIN_BODY + b"sk-".len();
/// The shortest run of bytes that is hidden only because it looks random.
pub const MIN_OPAQUE: usize = 32;
/// The shortest word that is hidden because it looks like a password.
pub const MIN_PASSWORD: usize = 6;
/// The most bytes of a possible token that are examined to decide whether it is one. The limit
/// keeps the search linear in the length of the text.
const SAMPLE: usize = 64;

/// Prefixes that only secret tokens have. A JWT starts with `eyJ`, which is `{"` in base64.
const SURE_PREFIXES: &[u8] = b"ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- glptt- \
    glcbt- gloas- glsa_ AKIA ABSK AIza GOCSPX- ya29. xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- \
    xapp- sk_live_ sk_test_ rk_live_ rk_test_ whsec_ sk-proj- sk-svcacct- sk-admin- sk-ant- gsk_ \
    dop_v1_ doo_v1_ dor_v1_ hvs. hvb. hvr. tskey- AGE-SECRET-KEY- shpat_ shpss_ shpca_ dckr_pat_ \
    lin_api_ sntrys_ sntryu_ pplx- nvapi- PMAK- ATATT eyJ";
/// Prefixes of tokens that also start ordinary names, such as `sk-learn` and `hf_hub`. What follows
/// them must look more random before it is hidden.
const COMMON_PREFIXES: &[u8] = b"sk- sk_ hf_ npm_ pypi- SG. ASIA xai- r8_ sbp_ ntn_ pul- rubygems_";

/// A table that quickly rules out text that starts with none of the prefixes. It is indexed by the
/// first byte. Each prefix sets one bit in its entry, chosen by a hash of its next two bytes.
static PREFIX_STARTS: [u64; 256] =
    with_starts(with_starts([0; 256], SURE_PREFIXES), COMMON_PREFIXES);

/// Words that are followed by a number in technical names, such as `utf8` and `sha256`. A number
/// after one of them is not a sign of a password.
static NUMBERED_WORDS: Lexicon = Lexicon::of(
    "v x u i f utf base int uint float sha md aes ed oauth http ipv python sqlite psycopg mp es \
     win arm amd rfc",
);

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

/// Finds vendors' tokens, JWTs and private key blocks.
pub fn find_known(text: &[u8], hidden: &mut Vec<Span>) {
    let mut at = 0;
    while let Some(run) = NAME.long_run(text, at, MIN_TOKEN) {
        let mut starts =
            (run.start..=run.end - MIN_TOKEN).filter(|&at| may_start_token(&text[at..]));
        let token = starts.find_map(|start| vendor_token(text, start));
        at = token.as_ref().map_or(run.end, |token| token.end);
        hidden.extend(token);
    }
    at = 0;
    while let Some(opening) = search(text, at, b"BEGIN") {
        let key = private_key(text, opening).filter(|_| byte_before(text, opening) == b'-');
        at = key.as_ref().map_or(LABEL_END.seek(text, opening), |key| key.end);
        hidden.extend(key);
    }
}

/// Quickly reports whether `text` could start with a vendor's token. There can be false positives,
/// but no false negatives.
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

/// Returns the body of a private key: from the end of its `-----BEGIN … PRIVATE KEY-----` line to
/// its closing line, or else to the end of the text.
fn private_key(text: &[u8], at: usize) -> Option<Span> {
    let label_end = LABEL_END.seek(text, at + 1);
    search(&text[..label_end], at, b"PRIVATE KEY")?;
    let start =
        label_end + text[label_end..].iter().take(5).take_while(|&&byte| byte == b'-').count();
    Some(start..search(text, start, b"-----END").unwrap_or(text.len()))
}

/// Finds long runs of hexadecimal digits, and long runs of mixed case that do not read as words.
pub fn find_opaque(text: &[u8], hidden: &mut Vec<Span>) {
    let mut end = 0;
    while let Some(run) = BASE64.long_run(text, end, MIN_OPAQUE) {
        let mut start = run.start;
        end = run.end;
        find_hexadecimal(&text[..end], start, hidden);
        // A package's checksum, such as `sha512-…`, looks random but is public, so it is shown.
        let is_checksum = matches!(text[start..], [b's', b'h', b'a', _, _, _, b'-', ..]);
        if is_checksum || !text[run].iter().any(u8::is_ascii_uppercase) {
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
            if is_opaque(name) {
                hidden.push(start..start + name.len());
            }
            start += part.len();
        }
    }
}

/// Finds hexadecimal keys. Runs of exactly 40 or 64 digits are left visible, because they are
/// usually Git hashes or SHA-256 digests.
fn find_hexadecimal(text: &[u8], mut at: usize, hidden: &mut Vec<Span>) {
    while let Some(run) = ALPHANUMERIC.long_run(text, at, MIN_OPAQUE) {
        at = run.end;
        let part = &text[run.clone()];
        if !matches!(part.len(), 40 | 64)
            && part.iter().all(u8::is_ascii_hexdigit)
            && flips(part) > 0
        {
            hidden.push(run);
        }
    }
}

fn is_opaque(run: &[u8]) -> bool {
    let parts = run.split(|byte| !byte.is_ascii_alphanumeric());
    let noise = parts.filter(|part| is_noise(part)).map(<[u8]>::len);
    run.len() >= MIN_OPAQUE && noise.sum::<usize>() >= run.len().div_ceil(2).clamp(20, MIN_OPAQUE)
}

/// Reports whether `part` mixes cases at random. A name such as `parseUtf8Input` does not.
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

/// Scores how random `part` looks, from how rare its letters are in English and how often its case
/// changes. English scores about -2 for each byte, and random text about +2.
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

/// Reports whether any part of a path or a host looks like a key and not like a name.
pub fn has_generated_part(path: &[u8]) -> bool {
    let has_digit = |part: &[u8]| DIGIT.is_in(part);
    path.split(|byte| b"/\\.".contains(byte))
        .any(|part| part.len() >= 8 && (has_digit(part) && flips(part) >= 4 || is_noise(part)))
}

/// Reports whether `word` looks like a password or a key, such as `hunter2`, `fig!tree` or
/// `xQzKwPvB`.
///
/// A number that touches no letter, as in `Blue-Falcon-42`, is common in the names of branches and
/// tickets. Such a number counts only in a long word with no lower case, like a licence key, or if
/// the caller sets `is_suspect` because secrets are common where the word stands.
pub fn is_like_password(word: &[u8], is_suspect: bool) -> bool {
    if word.len() < MIN_PASSWORD {
        return false;
    }
    // A word needs two letters here, so that numbers such as `-n1000` and `12000p` are shown.
    let has_letters = word.iter().filter(|&&byte| LETTER.has(byte)).nth(1).is_some();
    let is_licence_key = word.len() > 13 && !word.iter().any(u8::is_ascii_lowercase);
    let mut end = 0;
    while let start = DIGIT.seek(word, end)
        && start < word.len()
    {
        end = DIGIT.skip(word, start);
        let letters = LETTER.suffix(&word[..start]);
        let last_word = &letters[letters.iter().rposition(u8::is_ascii_uppercase).unwrap_or(0)..];
        let is_technical = NUMBERED_WORDS.has(letters) || NUMBERED_WORDS.has(last_word);
        let is_joined = !letters.is_empty() || LETTER.has(byte_at(word, end));
        if !is_technical
            && (is_joined && has_letters || (is_suspect || is_licence_key) && end - start > 1)
        {
            return true;
        }
    }
    // A symbol inside the word suggests a password. A final symbol is ignored if the word starts
    // with a small letter, so that `println!` is shown.
    let inner = &word[1..word.len() - usize::from(word[0].is_ascii_lowercase())];
    let has_symbol = inner.iter().any(|byte| b"!@#$%&".contains(byte));
    has_symbol || word.len() >= 10 && is_noise(word)
}
