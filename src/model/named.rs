//! Enumerations whose values have fixed names in the output.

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
        pub enum $type {
            $($(#[$note])* $value,)*
        }

        impl super::named::Named for $type {
            const ALL: &[Self] = &[$(Self::$value),*];

            fn name(self) -> &'static str {
                match self {
                    $(Self::$value => $name,)*
                }
            }
        }
    };
}

pub(super) use named;
