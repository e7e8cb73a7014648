//! Measures the content of messages, tool results and errors, without keeping their text.

use crate::json::{Result, Scanner, Text, each_member};
use crate::model::event::{CallEnd, Volume};
use crate::model::{Name, digest};

/// How many bytes of an error message are hashed to recognise the same error again. The rest is
/// left out because it may hold a request id, which differs every time.
const MESSAGE_START_BYTES: usize = 24;

/// One part of a message or a tool result. `learned` is what the `inspect` function of
/// [`each_part`] returned for the start of the part's text.
pub struct Part<T> {
    /// The part's length as compact JSON.
    pub bytes: u64,
    pub text_bytes: u64,
    /// Whether the part is an image or audio, whose tokens cannot be estimated from its size.
    pub is_media: bool,
    pub learned: Option<T>,
}

impl<T> Part<T> {
    pub fn volume(&self) -> Volume {
        Volume { text_bytes: self.text_bytes, parts: 1, images: self.is_media.into() }
    }
}

/// Reads content that is a string or an array of parts. For each part, calls `inspect` with the
/// first `head_bytes` of the text, and then passes the measured part to `take`.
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

    /// Reads an `error` value. Returns `None` if the value is `null`, which means that nothing
    /// failed.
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

/// Reads an error code. Codex writes it as a string or, if the error has details such as an HTTP
/// status, as the only key of an object.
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
    // Accept only a plain word. Anything else could be message text, which must not be printed.
    let is_word = |code: &Vec<u8>| code.iter().all(|it| it.is_ascii_lowercase() || *it == b'_');
    Ok(code.filter(is_word).map(|code| Name::new(&code)))
}

/// Converts a name from camel case to snake case, so that the app server's names match those in
/// rollouts.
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
