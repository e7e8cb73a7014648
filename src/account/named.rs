//! Enumerations whose values have fixed names in the output.

pub trait Named: Copy + PartialEq + 'static {
    /// Every value, with its name.
    const NAMES: &'static [(Self, &'static str)];

    fn name(self) -> &'static str {
        Self::NAMES.iter().find(|&&(value, _)| value == self).map_or("", |&(_, name)| name)
    }

    fn from_name(name: &[u8]) -> Option<Self> {
        Self::NAMES.iter().find(|(_, known)| known.as_bytes() == name).map(|&(value, _)| value)
    }
}
