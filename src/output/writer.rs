//! Writing JSON, in such a way that text from a trace cannot get out unredacted.
//!
//! Only a [`Value`] can be written, and neither `String` nor `[u8]` is one. Text is a literal of
//! this program, the caller's own [`Given`] words, or has been through the redactor.

use crate::account::context::{Category, MissCause};
use crate::account::{Named, Source, Status, UsageBasis};
use crate::codex::{ItemType, Name};
use crate::json::Word;
use crate::redact::{self, Printable};
use crate::snapshot::Given;

pub trait Value {
    fn write(&self, out: &mut Vec<u8>);
}

/// Writes its fields in the order given.
pub struct Object<'a>(&'a mut Vec<u8>);

impl Object<'_> {
    pub fn write(out: &mut Vec<u8>, fields: impl FnOnce(&mut Object)) {
        out.push(b'{');
        fields(&mut Object(out));
        close(out, b'}');
    }

    /// `key` needs no escaping.
    #[inline(always)]
    pub fn field(&mut self, key: &'static str, value: impl Value) {
        self.0.push(b'"');
        self.0.extend_from_slice(key.as_bytes());
        self.0.extend_from_slice(b"\":");
        value.write(self.0);
        self.0.push(b',');
    }

    /// Leaves the key out where it does not apply.
    #[inline(always)]
    pub fn field_if(&mut self, key: &'static str, value: Option<impl Value>) {
        if let Some(value) = value {
            self.field(key, value);
        }
    }
}

/// An object, from a function that writes its fields.
pub struct Fields<F: Fn(&mut Object)>(pub F);

impl<F: Fn(&mut Object)> Value for Fields<F> {
    fn write(&self, out: &mut Vec<u8>) {
        Object::write(out, &self.0);
    }
}

/// An array, from a function that gives its elements.
pub struct List<F>(pub F);

impl<F: Fn() -> I, I: Iterator<Item: Value>> Value for List<F> {
    fn write(&self, out: &mut Vec<u8>) {
        out.push(b'[');
        for element in self.0() {
            element.write(out);
            out.push(b',');
        }
        close(out, b']');
    }
}

/// An object, from a function that gives its keys and values.
pub struct Map<F>(pub F);

impl<F: Fn() -> I, I: Iterator<Item = (K, V)>, K: Value, V: Value> Value for Map<F> {
    fn write(&self, out: &mut Vec<u8>) {
        out.push(b'{');
        for (key, value) in self.0() {
            key.write(out);
            out.push(b':');
            value.write(out);
            out.push(b',');
        }
        close(out, b'}');
    }
}

/// Every entry is followed by a comma, and the bracket takes the place of the last.
fn close(out: &mut Vec<u8>, bracket: u8) {
    out.pop_if(|last| *last == b',');
    out.push(bracket);
}

impl<T: Value> Value for Option<T> {
    fn write(&self, out: &mut Vec<u8>) {
        match self {
            Some(value) => value.write(out),
            None => out.extend_from_slice(b"null"),
        }
    }
}

impl<T: Value> Value for &T {
    fn write(&self, out: &mut Vec<u8>) {
        T::write(self, out);
    }
}

/// Implements [`Value`] for each type as the given way to write it.
macro_rules! scalars {
    ($($type:ty: |$value:ident, $out:ident| $write:expr;)*) => {$(
        impl Value for $type {
            fn write(&self, $out: &mut Vec<u8>) {
                let $value = self;
                $write
            }
        }
    )*};
}

/// Any scalar that serde_json can write.
macro_rules! serialise {
    ($value:expr, $out:ident) => {
        serde_json::to_writer($out, $value).expect("a scalar is written to memory")
    };
}

scalars! {
    u64: |number, out| serialise!(number, out);
    i64: |number, out| serialise!(number, out);
    i128: |number, out| match u64::try_from(*number) {
        Ok(narrow) => narrow.write(out),
        Err(_) => serialise!(number, out),
    };
    Given: |given, out| serialise!(&given.0, out);
    Printable: |text, out| serialise!(text.as_str(), out);
    &'static str: |literal, out| unescaped(literal.as_bytes(), out);
    Source: |value, out| value.name().write(out);
    Status: |value, out| value.name().write(out);
    UsageBasis: |value, out| value.name().write(out);
    Category: |value, out| value.name().write(out);
    MissCause: |value, out| value.name().write(out);
    ItemType: |kind, out| match kind {
        ItemType::Unlisted(name) => name.write(out),
        listed => unescaped(listed.as_str().as_bytes(), out),
    };
    Name: |name, out| match redact::plain_name(name.as_bytes()) {
        Some(plain) => unescaped(plain.as_bytes(), out),
        None => name.redacted().write(out),
    };
    Word: |word, out| Name::Short(*word).write(out);
}

/// A string that needs no escaping.
fn unescaped(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    out.extend_from_slice(text);
    out.push(b'"');
}
