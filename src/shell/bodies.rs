//! Finds the "bodies" in a command, which hold the content of files: here-documents, PowerShell
//! here-strings and patches.
//!
//! Quoting is ignored here, so a body is found however deeply its command is nested.

use super::bytes::{BLANK, ByteSet, Span, byte_at, byte_before, search, tail};

static MAY_OPEN_BODY: ByteSet = ByteSet::of(b"<@*\n");
static DELIMITER_END: ByteSet = ByteSet::of(b" \t\r\n;&|()<>");

const PATCH_OPENERS: [&[u8]; 3] = [b"*** Begin Patch", b"*** Add File: ", b"*** Update File: "];
const PATCH_CLOSER: &[u8] = b"\n*** End Patch";

/// A here-document that has been announced by `<<`, and whose body starts on the next line.
struct HereDocument {
    delimiter: Vec<u8>,
    /// Whether tabs may precede the delimiter, as they may after `<<-`.
    allows_tabs: bool,
}

/// Returns the bodies in `text`, in order. A body that is never closed runs to the end.
///
/// The body of a here-document includes the line break before it and its closing delimiter.
pub fn bodies(text: &[u8]) -> Vec<Span> {
    let mut bodies = Vec::new();
    let mut announced = Vec::new();
    // A here-document needs a line break, and a patch starts with `*** Begin Patch`. Most commands
    // have neither byte, so the search can be skipped.
    let may_have_body = memchr::memchr2(b'\n', b'*', text).is_some();
    let mut at = if may_have_body { 0 } else { text.len() };
    while at < text.len() {
        let mut take = |start: usize, end: Option<usize>| {
            let end = end.unwrap_or(text.len());
            bodies.push(start.min(end)..end);
            end
        };
        at = match text[at..] {
            [b'<', b'<', next, ..] if announces_document(byte_before(text, at), next) => {
                let allows_tabs = next == b'-';
                let start = BLANK.skip(text, at + 2 + usize::from(allows_tabs));
                let end = DELIMITER_END.seek(text, start);
                let mut delimiter = text[start..end].to_vec();
                delimiter.retain(|byte| !b"'\"\\".contains(byte));
                if !delimiter.is_empty() {
                    announced.push(HereDocument { delimiter, allows_tabs });
                }
                end
            }
            [b'\n', ..] if !announced.is_empty() => {
                take(at, announced.drain(..).try_fold(at, |from, it| it.end(text, from + 1)))
            }
            [b'@', quote @ (b'\'' | b'"'), b'\r' | b'\n', ..] if byte_before(text, at) != b'$' => {
                take(at + 3, search(text, at, &[b'\n', quote, b'@']))
            }
            [b'*', ..] if opens_patch(&text[at..]) => {
                take(at, search(text, at, PATCH_CLOSER).map(|at| at + PATCH_CLOSER.len()))
            }
            _ => at + 1,
        };
        at = MAY_OPEN_BODY.seek(text, at);
    }
    bodies
}

/// Tells a here-document's `<<` from `<<<` and from the shift in `n<<2`, by the bytes around it.
fn announces_document(before: u8, after: u8) -> bool {
    before != b'<' && after != b'<' && (before == b' ' || !after.is_ascii_digit())
}

impl HereDocument {
    /// Returns the end of the first line, from `start` on, that holds only the delimiter.
    fn end(&self, text: &[u8], mut start: usize) -> Option<usize> {
        for line in tail(text, start).split(|&byte| byte == b'\n') {
            let indent = line.iter().take_while(|&&byte| self.allows_tabs && byte == b'\t').count();
            if matches!(line[indent..].strip_prefix(&*self.delimiter), Some(b"" | b"\r")) {
                return Some(start + line.len());
            }
            start += line.len() + 1;
        }
        None
    }
}

/// Reports whether `text` starts with a patch. An opener that is directly followed by a quote or
/// `|` does not count, because it is a pattern that the command searches for.
fn opens_patch(text: &[u8]) -> bool {
    let opens =
        |opener| text.strip_prefix(opener).is_some_and(|rest| !b"'\"|".contains(&byte_at(rest, 0)));
    PATCH_OPENERS.into_iter().any(opens)
}
