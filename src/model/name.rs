//! Ids and names as a trace has them, and the names of enumerations.

use std::hash::{Hash, Hasher};
use std::ops::Deref;

use crate::json::{Result, Scanner};
use crate::redact::{self, Printable};

/// A longer id or name is cut to this many bytes.
const MAX_NAME_BYTES: usize = 128;
/// A name of up to this many bytes needs no allocation. A UUID fits, with or without a prefix.
const SHORT_BYTES: usize = 46;

/// An id or a name from a trace. It cannot be printed until it is redacted.
#[derive(Clone)]
pub enum Name {
    Short(u8, [u8; SHORT_BYTES]),
    Long(Box<[u8]>),
}

impl Name {
    pub fn new(text: &[u8]) -> Name {
        Name::Long(text.into())
    }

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

/// An enumeration whose values have fixed names in the output.
pub trait Named: Copy + 'static {
    const ALL: &'static [Self];

    fn name(self) -> &'static str;

    fn from_name(name: &[u8]) -> Option<Self> {
        Self::ALL.iter().copied().find(|value| value.name().as_bytes() == name)
    }
}

/// Declares an enumeration together with its names.
macro_rules! named {
    ($(#[$about:meta])* $type:ident { $($(#[$note:meta])* $value:ident = $name:literal,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub enum $type {
            $($(#[$note])* #[serde(rename = $name)] $value,)*
        }

        impl crate::model::Named for $type {
            const ALL: &[Self] = &[$(Self::$value),*];

            fn name(self) -> &'static str {
                match self {
                    $(Self::$value => $name,)*
                }
            }
        }
    };
}

pub(crate) use named;
