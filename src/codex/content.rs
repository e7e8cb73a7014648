//! The content of messages, tool results and errors. It is measured, and never kept.

use crate::json::{Result, Scanner, Text, each_member};
use crate::model::event::{CallEnd, Volume};
use crate::model::{Name, digest};

/// This much of an error message tells it from the others. The rest may hold a request id.
const MESSAGE_START_BYTES: usize = 24;

/// One part of some content, with whatever the caller learned from the start of its text.
pub struct Part<T> {
    /// The part's length as compact JSON.
    pub bytes: u64,
    pub text_bytes: u64,
    /// The part is an image or a sound, whose bytes say nothing of its tokens.
    pub is_media: bool,
    pub learned: Option<T>,
}

impl<T> Part<T> {
    pub fn volume(&self) -> Volume {
        Volume { text_bytes: self.text_bytes, parts: 1, images: self.is_media.into() }
    }
}

/// Reads content that is a string or an array of parts. For each part, this shows `inspect` the
/// first `head_bytes` of its text, and then passes the part to `take`.
pub fn each_part<T>(
    json: &mut Scanner,
    head_bytes: usize,
    inspect: impl Fn(Text) -> T,
    mut take: impl FnMut(Part<T>),
) -> Result<()> {
    let read_text = |json: &mut Scanner| -> Result<_> {
        Ok(json.text(head_bytes)?.map_or((0, None), |text| (text.bytes, Some(inspect(text)))))
    };
    if json.peek()? == b'"' {
        let ((text_bytes, learned), bytes) = json.sized(read_text)?;
        take(Part { bytes, text_bytes, is_media: false, learned });
        return Ok(());
    }
    let mut elements = json.array();
    while elements.next(json)? {
        let mut text = (0, None);
        let mut is_media = false;
        let ((), bytes) =
            json.sized(|json| {
                each_member!(json, [b"type", b"text"], |key| match key {
                    b"text" => text = read_text(json)?,
                    b"root" =>
                        text = json
                            .member(b"text", |json| read_text(json).map(Some))?
                            .unwrap_or((0, None)),
                    b"type" => {
                        let kind = json.short_text()?;
                        is_media = matches!(kind.as_deref(), Some(b"input_image" | b"input_audio"));
                    }
                    _ => json.skip()?,
                });
                Ok(())
            })?;
        take(Part { bytes, text_bytes: text.0, is_media, learned: text.1 });
    }
    Ok(())
}

/// Returns the decoded length of all the parts' text.
pub fn text_bytes(json: &mut Scanner) -> Result<u64> {
    let mut total = 0;
    each_part(json, 0, |_| (), |part| total += part.text_bytes)?;
    Ok(total)
}

/// Why a turn failed.
#[derive(Default)]
pub struct Failure {
    /// Codex's code for the error, in snake case.
    pub code: Option<Name>,
    /// A digest of the start of the message.
    pub digest: Option<u64>,
}

impl Failure {
    pub fn note_in(self, end: &mut CallEnd) {
        end.error = self.code;
        end.links.error_digest = self.digest;
    }

    /// Returns `None` for `null`.
    pub fn read(json: &mut Scanner) -> Result<Option<Failure>> {
        let has_failed = json.peek()? != b'n';
        let mut failure = Failure::default();
        each_member!(json, |key| match key {
            b"message" => {
                failure.digest = json.text(MESSAGE_START_BYTES)?.map(|it| digest(it.head))
            }
            b"codex_error_info" | b"codexErrorInfo" => failure.code = read_code(json)?,
            _ => json.skip()?,
        });
        Ok(has_failed.then_some(failure))
    }
}

/// A code with details, such as an HTTP status, is the only key of an object.
fn read_code(json: &mut Scanner) -> Result<Option<Name>> {
    let mut code = None;
    if json.peek()? == b'"' {
        code = json.short_text()?.map(|text| snake_case(&text));
    } else {
        each_member!(json, |key| {
            code = Some(snake_case(key));
            json.skip()?
        });
    }
    // Anything but a plain word would be a message, which must not be printed.
    let is_word = |code: &Vec<u8>| code.iter().all(|it| it.is_ascii_lowercase() || *it == b'_');
    Ok(code.filter(is_word).map(|code| Name::new(&code)))
}

/// The app server writes in camel case what a rollout writes in snake case.
pub fn snake_case(written: &[u8]) -> Vec<u8> {
    let mut name = Vec::with_capacity(written.len() + 4);
    for &letter in written {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push(b'_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}
