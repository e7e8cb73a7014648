//! How values and whole lines are written as JSON.
//!
//! A call's line has some 150 fields, and serde would check every key for characters to escape. So
//! the usual values write themselves, and serde writes only the rare ones.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;

use jiff::Timestamp;
use jiff::fmt::StdIoWrite;
use jiff::fmt::temporal::DateTimePrinter;
use serde::de::IgnoredAny;
use serde::{Serialize, Serializer};
use serde_json::ser::{CompactFormatter, Formatter};

use super::FORMAT_VERSION;
use crate::model::{
    Call, Category, Delegated, ItemType, MissCause, Money, Named, Remedy, Role, SettingValue,
    Source, Status, TaskShare, UsageBasis, Workspace,
};
use crate::redact::{self, PLAIN, Printable};

/// Something that is written as one JSON value.
pub trait Value {
    fn write(&self, out: &mut Vec<u8>);
}

/// Something that is written as the fields of a JSON object, each with a comma in front.
pub trait Object {
    fn fields(&self, out: &mut Vec<u8>);
}

/// An object that is a whole line of output.
pub trait Line: Object {
    const KIND: &str;
}

/// Appends `,"key":value` to `out` for each `key => value`. An entry written as
/// `key if_known => value` is left out when the value is `None`.
macro_rules! entries {
    ($out:ident, $($key:literal $($if_known:ident)? => $value:expr),* $(,)?) => {
        $(entries!(@one $out, $key $($if_known)?, $value);)*
    };
    (@one $out:ident, $key:literal if_known, $value:expr) => {
        if let Some(value) = &$value {
            entries!(@one $out, $key, value);
        }
    };
    (@one $out:ident, $key:literal, $value:expr) => {
        $out.extend_from_slice(concat!(",\"", $key, "\":").as_bytes());
        Value::write(&$value, $out);
    };
}

pub(super) use entries;

/// Appends one line to `out`, with its line end.
pub fn write_line<L: Line>(line: &L, out: &mut Vec<u8>) {
    enclose(*b"{}", out, |out| {
        entries!(out, "v" => FORMAT_VERSION, "kind" => L::KIND);
        line.fields(out);
    });
    out.push(b'\n');
}

/// Appends the line for a call that was read back from the line `stored`. Keys of `stored` that
/// this release does not write, such as those a user added, are kept.
pub fn write_over_stored(call: &Call, stored: &[u8], out: &mut Vec<u8>) {
    let start = out.len();
    write_line(call, out);
    let known: BTreeMap<String, IgnoredAny> =
        serde_json::from_slice(&out[start..]).unwrap_or_default();
    let mut added: serde_json::Map<_, _> = serde_json::from_slice(stored).unwrap_or_default();
    added.retain(|key, _| !known.contains_key(key));
    if !added.is_empty() {
        // Merge the two objects: remove the line's closing brace, append the extra keys as a second
        // object, and replace that object's opening brace with a comma.
        let joint = out.len() - "}\n".len();
        out.truncate(joint);
        write_json(&added, out);
        out[joint] = b',';
    }
}

/// Appends any value to `out` as one line of JSON.
pub fn write_json(value: &impl Serialize, out: &mut Vec<u8>) {
    serialize(value, out);
    out.push(b'\n');
}

fn serialize(value: &impl Serialize, out: &mut Vec<u8>) {
    // Writing to memory cannot fail.
    let _ = value.serialize(&mut serde_json::Serializer::with_formatter(out, Style));
}

/// Writes a JSON object or array. `write` appends entries that each start with a comma. This
/// function replaces the first comma with `opener` (or appends `opener` if there were no entries),
/// and then appends `closer`.
#[inline]
fn enclose([opener, closer]: [u8; 2], out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    write(out);
    match out.get_mut(start) {
        Some(first_comma) => *first_comma = opener,
        None => out.push(opener),
    }
    out.push(closer);
}

/// Writes a string that is known to need no escape.
#[inline]
fn write_plain(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    out.extend_from_slice(text);
    out.push(b'"');
}

#[inline(never)]
fn write_escaped(text: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    let _ = Style.write_string_fragment(out, text);
    out.push(b'"');
}

/// A JSON formatter that differs from serde_json's default in how it writes floats and escapes
/// text.
struct Style;

impl Formatter for Style {
    /// Writes `3` and `0.0000001` where serde_json would write `3.0` and `1e-7`.
    fn write_f64<W: Write + ?Sized>(&mut self, out: &mut W, number: f64) -> io::Result<()> {
        let whole = number as i32;
        if f64::from(whole) == number {
            self.write_i32(out, whole)
        } else {
            write!(out, "{number}")
        }
    }

    /// Writes part of a string. Besides what JSON requires, escapes characters that could disturb a
    /// terminal.
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        mut text: &str,
    ) -> io::Result<()> {
        loop {
            let (plain, rest) = text.split_at(PLAIN.skip(text.as_bytes(), 0));
            out.write_all(plain.as_bytes())?;
            let Some(character) = rest.chars().next() else { return Ok(()) };
            let (written, rest) = rest.split_at(character.len_utf8());
            match character {
                '"' | '\\' => out.write_all(&[b'\\', character as u8]),
                _ if redact::is_harmful(character) => write!(out, "\\u{:04x}", character as u32),
                _ => out.write_all(written.as_bytes()),
            }?;
            text = rest;
        }
    }
}

/// Implements [`Value`] from a table. Each row lists some types, and the code that writes them.
macro_rules! values {
    ($($($type:ty),+ => |$value:ident, $out:ident| $write:expr;)*) => {
        $($(impl Value for $type {
            fn write(&self, $out: &mut Vec<u8>) {
                let $value = self;
                let _ = $write;
            }
        })+)*
    };
}

values! {
    u64 => |number, out| CompactFormatter.write_u64(out, *number);
    i64 => |number, out| CompactFormatter.write_i64(out, *number);
    // Nearly every count fits in 64 bits, which are much quicker to write.
    i128 => |number, out| match u64::try_from(*number) {
        Ok(narrow) => narrow.write(out),
        Err(_) => serialize(number, out),
    };
    // A static string is one of the program's own words, never trace text, so it needs no escaping.
    &'static str => |word, out| write_plain(word.as_bytes(), out);
    Category, MissCause, Remedy, Role, Source, Status, UsageBasis => |it, out| it.name().write(out);
    Timestamp => |at, out| {
        out.push(b'"');
        let _ = DateTimePrinter::new().print_timestamp(at, StdIoWrite(&mut *out));
        out.push(b'"');
    };
    Printable => |text, out| match text.as_plain() {
        Some(plain) => write_plain(plain, out),
        None => write_escaped(text.as_str(), out),
    };
    ItemType => |kind, out| match kind {
        ItemType::Unlisted(name) => name.write(out),
        listed => write_plain(listed.as_str().as_bytes(), out),
    };
    f64, Money, SettingValue, TaskShare, Arc<Workspace>, Box<Delegated>
        => |value, out| serialize(value, out);
}

impl<T: Value> Value for &T {
    fn write(&self, out: &mut Vec<u8>) {
        T::write(self, out);
    }
}

impl<T: Value> Value for Option<T> {
    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        match self {
            Some(value) => value.write(out),
            None => out.extend_from_slice(b"null"),
        }
    }
}

impl<T: Object> Object for &T {
    fn fields(&self, out: &mut Vec<u8>) {
        T::fields(self, out);
    }
}

/// Writes an [`Object`] as the value of a field.
pub struct Nested<T>(pub T);

impl<T: Object> Value for Nested<T> {
    fn write(&self, out: &mut Vec<u8>) {
        enclose(*b"{}", out, |out| self.0.fields(out));
    }
}

/// Writes the keys and values of an iterator as an object.
pub struct Map<I>(pub I);

impl<I: Iterator<Item = (K, V)> + Clone, K: Value, V: Value> Value for Map<I> {
    fn write(&self, out: &mut Vec<u8>) {
        enclose(*b"{}", out, |out| {
            for (key, value) in self.0.clone() {
                out.push(b',');
                key.write(out);
                out.push(b':');
                value.write(out);
            }
        });
    }
}

/// Writes the elements of an iterator as an array.
pub struct List<I>(pub I);

impl<I: Iterator<Item: Value> + Clone> Value for List<I> {
    fn write(&self, out: &mut Vec<u8>) {
        enclose(*b"[]", out, |out| {
            for element in self.0.clone() {
                out.push(b',');
                element.write(out);
            }
        });
    }
}

impl Serialize for Printable {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self.as_str())
    }
}

impl Serialize for Money {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_f64(self.printed_dollars())
    }
}
