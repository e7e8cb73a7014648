//! Ids and names, as the trace has them.

use std::hash::{Hash, Hasher};
use std::ops::Deref;

use crate::json::{Result, Scanner};
use crate::redact::{self, Printable};

/// Bytes kept of an id or a name.
const MAX_NAME_BYTES: usize = 128;
/// Room for a UUID, with or without a prefix.
const SHORT_BYTES: usize = 46;

/// The head of an id or a name. It cannot be printed until it is redacted.
#[derive(Clone)]
pub enum Name {
    Short(u8, [u8; SHORT_BYTES]),
    Long(Box<[u8]>),
}

impl Name {
    pub fn read(json: &mut Scanner) -> Result<Option<Name>> {
        let mut name = None;
        Name::read_into(&mut name, json).map(|()| name)
    }

    #[inline(never)]
    pub fn read_into(slot: &mut Option<Name>, json: &mut Scanner) -> Result<()> {
        match json.quick_short_text() {
            Some(short) if short.len() <= SHORT_BYTES => {
                *slot = Some(Name::Short(short.len() as u8, short.padded()))
            }
            Some(short) => *slot = Some(Name::Long(short[..].into())),
            None => *slot = json.text(MAX_NAME_BYTES)?.map(|text| Name::Long(text.head.into())),
        }
        Ok(())
    }

    pub fn redacted(&self) -> Printable {
        redact::name(self)
    }
}

impl Deref for Name {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Name::Short(len, bytes) => &bytes[..usize::from(*len)],
            Name::Long(bytes) => bytes,
        }
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Name) -> bool {
        **self == **other
    }
}

impl Eq for Name {}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}
