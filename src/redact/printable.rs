//! The one type of text from a trace that the writers accept.

/// Text that has been through the redactor. Only the redactor can make one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Printable(Box<str>);

impl Printable {
    pub(super) fn new(text: &str) -> Printable {
        Printable(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}
