//! How values and whole lines are written as JSON.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::de::IgnoredAny;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;

use super::FORMAT_VERSION;
use crate::model::{Call, ItemType, Money};
use crate::redact::{self, Printable};

/// Something that is written as the fields of a JSON object.
pub trait Object {
    fn fields<M: SerializeMap>(&self, out: &mut M) -> Result<(), M::Error>;
}

/// An object that is a whole line of output.
pub trait Line: Object {
    const KIND: &str;
}

/// Appends one line to `out`, with its line end.
pub fn write_line<L: Line>(line: &L, out: &mut Vec<u8>) {
    write_json(&Nested(Versioned(line)), out);
}

/// Appends a call that was read from `stored`, and keeps the keys that a user or a later release
/// added to that line.
pub fn write_over_stored(call: &Call, stored: &[u8], out: &mut Vec<u8>) {
    let start = out.len();
    write_line(call, out);
    let known: BTreeMap<String, IgnoredAny> =
        serde_json::from_slice(&out[start..]).unwrap_or_default();
    let mut added: serde_json::Map<_, _> = serde_json::from_slice(stored).unwrap_or_default();
    added.retain(|key, _| !known.contains_key(key));
    if !added.is_empty() {
        // The opening brace of the second object becomes the comma that joins the two.
        let joint = out.len() - "}\n".len();
        out.truncate(joint);
        write_json(&added, out);
        out[joint] = b',';
    }
}

/// Appends any value to `out` as one line of JSON. Characters that could disturb a terminal are
/// escaped, although JSON does not ask for that.
pub fn write_json(value: &impl Serialize, out: &mut Vec<u8>) {
    let start = out.len();
    // Writing to memory cannot fail.
    let _ = value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, PlainNumbers));
    if !out[start..].is_ascii() || memchr::memchr(0x7f, &out[start..]).is_some() {
        let line = out.split_off(start);
        for character in String::from_utf8_lossy(&line).chars() {
            let _ = match redact::is_harmful(character) {
                true => write!(out, "\\u{:04x}", u32::from(character)),
                false => write!(out, "{character}"),
            };
        }
    }
    out.push(b'\n');
}

/// Writes `3` and `0.0000001` where serde_json would write `3.0` and `1e-7`.
struct PlainNumbers;

impl Formatter for PlainNumbers {
    fn write_f64<W: Write + ?Sized>(&mut self, out: &mut W, number: f64) -> io::Result<()> {
        // Adding 0 turns -0 into 0.
        write!(out, "{}", number + 0.0)
    }

    /// Nearly every count fits in 64 bits, which are much quicker to write.
    fn write_i128<W: Write + ?Sized>(&mut self, out: &mut W, number: i128) -> io::Result<()> {
        match i64::try_from(number) {
            Ok(narrow) => self.write_i64(out, narrow),
            Err(_) => write!(out, "{number}"),
        }
    }
}

/// Writes an [`Object`] as the value of a field.
pub struct Nested<T>(pub T);

impl<T: Object> Serialize for Nested<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut map = out.serialize_map(None)?;
        self.0.fields(&mut map)?;
        map.end()
    }
}

impl<T: Object> Object for &T {
    fn fields<M: SerializeMap>(&self, out: &mut M) -> Result<(), M::Error> {
        T::fields(self, out)
    }
}

/// Writes the keys and values of an iterator as an object.
pub struct Map<I>(pub I);

impl<I: Iterator<Item = (K, V)> + Clone, K: Serialize, V: Serialize> Serialize for Map<I> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.clone())
    }
}

/// Writes the elements of an iterator as an array.
pub struct List<I>(pub I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for List<I> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.0.clone())
    }
}

struct Versioned<'a, L>(&'a L);

impl<L: Line> Object for Versioned<'_, L> {
    fn fields<M: SerializeMap>(&self, out: &mut M) -> Result<(), M::Error> {
        out.serialize_entry("v", &FORMAT_VERSION)?;
        out.serialize_entry("kind", L::KIND)?;
        self.0.fields(out)
    }
}

impl Serialize for Printable {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self.as_str())
    }
}

impl Serialize for ItemType {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self.as_str())
    }
}

impl Serialize for Money {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_f64(self.printed_dollars())
    }
}
