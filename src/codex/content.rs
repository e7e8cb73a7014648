//! The content of messages and tool results: a string, or an array of parts.

use crate::json::{Result, Scanner, Text};
use crate::model::event::Volume;

/// One part, with whatever the caller learned from the head of its text.
pub struct Part<T> {
    /// As compact JSON.
    pub bytes: u64,
    pub text_bytes: u64,
    /// An image or a sound, whose bytes say nothing of its tokens.
    pub is_media: bool,
    pub learned: Option<T>,
}

impl<T> Part<T> {
    pub fn volume(&self) -> Volume {
        Volume { text_bytes: self.text_bytes, parts: 1, images: self.is_media.into() }
    }
}

/// Hands each part to `take`, having shown `inspect` the first `head_bytes` of its text.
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
        let (mut text_bytes, mut learned, mut is_media) = (0, None, false);
        let ((), bytes) = json.sized(|json| {
            let mut members = json.object();
            while let Some(key) = members.next_of(&[b"type", b"text"], json)? {
                match key {
                    b"text" => (text_bytes, learned) = read_text(json)?,
                    b"root" => {
                        (text_bytes, learned) = json
                            .member(b"text", |json| read_text(json).map(Some))?
                            .unwrap_or((0, None))
                    }
                    b"type" => {
                        let mut kind = None;
                        json.short_text_into(&mut kind)?;
                        is_media = matches!(kind.as_deref(), Some(b"input_image" | b"input_audio"));
                    }
                    _ => json.skip()?,
                }
            }
            Ok(())
        })?;
        take(Part { bytes, text_bytes, is_media, learned });
    }
    Ok(())
}

/// The decoded length of all the parts' text.
pub fn text_bytes(json: &mut Scanner) -> Result<u64> {
    let mut total = 0;
    each_part(json, 0, |_| (), |part| total += part.text_bytes)?;
    Ok(total)
}
