//! The trait, types and macro that all decoders of rollout payloads share.

use super::Payload;
use crate::codex::excerpt;
use crate::json::{Members, Result, Scanner, ShortText, match_bytes};
use crate::model::event::{Item, Volume};
use crate::model::{ItemType, Name, Refusal};

pub type Decoded = std::result::Result<Payload, Refusal>;

/// Decodes one kind of payload. Keys can come in any order, so a decoder collects their values
/// first, and builds its result when the object ends.
///
/// If a payload's `type` is not its first key, the right decoder is not yet known, and each key is
/// offered to all decoders until one reads it. So no two decoders may read the same key: a key that
/// several need belongs in [`Common`].
pub trait Decoder: Default {
    /// Reads the value of `key` and returns true, or returns false if this decoder does not use the
    /// key.
    fn read_member(&mut self, key: &[u8], json: &mut Scanner) -> Result<bool>;

    /// Reads the remaining members of the object into this decoder or `common`, and skips unknown
    /// keys.
    fn read_rest(&mut self, rest: Members, common: &mut Common, json: &mut Scanner) -> Result<()>;

    /// Builds the payload from the values that were read. `kind` is the payload's own `type`.
    fn finish(&mut self, kind: &[u8], common: &mut Common, place: Place) -> Decoded;
}

/// Where a payload is in the input, and how large it is.
#[derive(Clone, Copy)]
pub struct Place {
    pub line: u64,
    /// The payload's length as compact JSON.
    pub bytes: u64,
}

impl Place {
    #[inline(always)]
    pub fn item(self, kind: ItemType, id: Option<Name>) -> Item {
        Item { kind, id, line: self.line, bytes: self.bytes, ..Item::default() }
    }
}

/// The values of the keys that several kinds of record share.
#[derive(Default)]
pub struct Common {
    /// The payload's `type`, when it was not the first key and so was read along with the others.
    pub kind: Option<ShortText>,
    pub id: Option<Name>,
    pub call_id: Option<Name>,
    pub name: Option<Name>,
    pub thread_id: Option<Name>,
    pub turn_id: Option<Name>,
    pub root_turn_id: Option<Name>,
    pub model: Option<Name>,
    pub folder: Option<Vec<u8>>,
    pub message_bytes: Option<u64>,
    pub tools_bytes: Option<u64>,
}

impl Common {
    #[inline(always)]
    pub fn read_member(&mut self, key: &[u8], json: &mut Scanner) -> Result<bool> {
        match_bytes! { match key {
            b"type" => self.kind = json.short_text()?,
            b"id" => Name::read_into(&mut self.id, json)?,
            b"call_id" => Name::read_into(&mut self.call_id, json)?,
            b"name" => Name::read_into(&mut self.name, json)?,
            b"thread_id" | b"threadId" => Name::read_into(&mut self.thread_id, json)?,
            b"turn_id" => Name::read_into(&mut self.turn_id, json)?,
            b"root_turn_id" => Name::read_into(&mut self.root_turn_id, json)?,
            b"model" => Name::read_into(&mut self.model, json)?,
            b"cwd" => self.folder = excerpt::read_path(json)?,
            b"message" => self.message_bytes = json.text_bytes()?,
            b"tools" => self.tools_bytes = json.size_unless_null()?,
            _ => return Ok(false),
        }}
        Ok(true)
    }

    pub fn tool_definitions(&self) -> Volume {
        Volume { text_bytes: self.tools_bytes.unwrap_or(0), parts: 1, images: 0 }
    }
}

/// Implements [`Decoder`]. The first closure says how to read each key, and the second makes the
/// [`Payload`] from the type of the record, its common keys and its place. The keys after `usually`
/// are for speed alone, as [`crate::json::each_member`] explains.
macro_rules! decoder {
    (
        $type:ident $(usually [$($usual:literal),*])?:
        |$it:ident, $json:ident| { $($($key:literal)|+ => $read:expr,)* }
        |$kind:pat_param, $common:pat_param, $place:pat_param| $finish:expr
    ) => {
        #[allow(unused_variables, unreachable_code, reason = "some have no key of their own")]
        impl super::decoder::Decoder for $type {
            #[inline(always)]
            fn read_member(
                &mut self,
                key: &[u8],
                $json: &mut crate::json::Scanner,
            ) -> crate::json::Result<bool> {
                let $it = self;
                crate::json::match_bytes! { match key {
                    $($($key)|+ => $read,)*
                    _ => return Ok(false),
                }}
                Ok(true)
            }

            #[inline(always)]
            fn read_rest(
                &mut self,
                rest: crate::json::Members,
                common: &mut super::Common,
                json: &mut crate::json::Scanner,
            ) -> crate::json::Result<()> {
                crate::json::each_member!(json, rest, [$($($usual),*)?], |key| {
                    if !self.read_member(key, json)? && !common.read_member(key, json)? {
                        json.skip()?;
                    }
                });
                Ok(())
            }

            #[inline(always)]
            fn finish(
                &mut self,
                $kind: &[u8],
                $common: &mut super::Common,
                $place: super::decoder::Place,
            ) -> super::Decoded {
                let $it = self;
                Ok($finish)
            }
        }
    };
}

pub(super) use decoder;
