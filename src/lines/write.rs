//! Writing JSON, in such a way that text from a trace cannot get out unredacted.
//!
//! Only a [`Value`] can be written, and neither `String` nor `[u8]` is one. Text is a literal of
//! this program, or is [`Printable`].

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;

use crate::model::{ItemType, Money};
use crate::redact::{self, Printable};

pub trait Value {
    fn write(&self, out: &mut Vec<u8>);
}

/// Writes its fields in the order given.
pub struct Object<'a>(&'a mut Vec<u8>);

impl Object<'_> {
    #[inline(always)]
    pub fn write(out: &mut Vec<u8>, fields: impl FnOnce(&mut Object)) {
        out.push(b'{');
        fields(&mut Object(out));
        close(out, b'}');
    }

    /// `key` is short, and needs no escaping.
    #[inline(always)]
    pub fn field(&mut self, key: &'static str, value: impl Value) {
        // The compiler makes one constant of this.
        let mut quoted = [b'"'; 32];
        quoted[1..=key.len()].copy_from_slice(key.as_bytes());
        quoted[key.len() + 2] = b':';
        self.0.extend_from_slice(&quoted[..key.len() + 3]);
        value.write(self.0);
        self.0.push(b',');
    }

    /// Leaves the key out where it does not apply.
    #[inline(always)]
    pub fn field_if(&mut self, key: &'static str, value: &Option<impl Value>) {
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

/// Implements [`Value`] for each type as the given way to write it.
macro_rules! values {
    ($($([$($generic:ident),*])? for $type:ty: |$value:ident, $out:ident| $write:expr;)*) => {$(
        impl $(<$($generic: Value),*>)? Value for $type {
            fn write(&self, $out: &mut Vec<u8>) {
                let $value = self;
                $write
            }
        }
    )*};
}

// Writing to memory cannot fail.
values! {
    [T] for &T: |inner, out| T::write(inner, out);
    [T] for Box<T>: |inner, out| T::write(inner, out);
    [T] for Arc<T>: |inner, out| T::write(inner, out);
    [T] for Vec<T>: |list, out| List(|| list.iter()).write(out);
    [K, V] for BTreeMap<K, V>: |map, out| Map(|| map.iter()).write(out);
    [T] for Option<T>: |option, out| match option {
        Some(value) => value.write(out),
        None => out.extend_from_slice(b"null"),
    };
    for u64: |number, out| _ = serde_json::to_writer(out, number);
    for crate::model::SettingValue: |value, out| _ = serde_json::to_writer(out, value);
    for i64: |number, out| _ = serde_json::to_writer(out, number);
    for i128: |number, out| match u64::try_from(*number) {
        Ok(narrow) => narrow.write(out),
        Err(_) => _ = serde_json::to_writer(out, number),
    };
    // Adding 0 turns -0 into 0.
    for f64: |number, out| _ = write!(out, "{}", number + 0.0);
    for Money: |money, out| _ = write!(out, "{money}");
    for &'static str: |literal, out| unescaped(literal.as_bytes(), out);
    for Printable: |text, out| match text.is_plain() {
        true => unescaped(text.as_bytes(), out),
        false => escaped(text.as_str(), out),
    };
    for ItemType: |kind, out| match kind {
        ItemType::Unlisted(name) => name.write(out),
        listed => unescaped(listed.as_str().as_bytes(), out),
    };
}

/// A string that needs no escaping.
#[inline]
fn unescaped(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    out.extend_from_slice(text);
    out.push(b'"');
}

/// What could disturb a terminal is escaped too, though JSON does not ask for it.
#[inline(never)]
fn escaped(mut text: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    loop {
        let (plain, rest) = text.split_at(Printable::plain_len(text));
        out.extend_from_slice(plain.as_bytes());
        let Some(character) = rest.chars().next() else { return out.push(b'"') };
        let (written, after) = rest.split_at(character.len_utf8());
        match character {
            '"' | '\\' => out.extend([b'\\', character as u8]),
            '\n' => out.extend(br"\n"),
            '\r' => out.extend(br"\r"),
            '\t' => out.extend(br"\t"),
            '\u{8}' => out.extend(br"\b"),
            '\u{c}' => out.extend(br"\f"),
            _ if redact::is_harmful(character) => {
                _ = write!(out, "\\u{:04x}", u32::from(character))
            }
            _ => out.extend_from_slice(written.as_bytes()),
        }
        text = after;
    }
}
