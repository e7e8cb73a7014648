//! Reading back what [`super::write`] wrote. A line may have been edited since, so its text passes
//! the redactor again, and its figures are held to sizes whose sums cannot wrap.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::json::{Result, Scanner, ShortText};
use crate::model::{ByCategory, Category, ItemType, Money, Named, Tokens};
use crate::redact::{self, Printable};

/// Entries read of any list or map: as many as `--top` allows.
pub const MAX_ENTRIES: usize = 1000;
/// Bytes read of a preview or a path, and of a label.
const MAX_TEXT_BYTES: usize = 4096;
const MAX_LABEL_BYTES: usize = 1024;
const MAX_TOKENS: u128 = 1 << 80;
const MAX_DOLLARS: f64 = 1e15;

pub trait Parse: Sized {
    /// `None` for `null`, and for a value of another type.
    fn parse(json: &mut Scanner) -> Result<Option<Self>>;

    /// What cannot be read leaves `self` as it is.
    fn replace_from(&mut self, json: &mut Scanner) -> Result<()> {
        Self::parse(json).map(|value| value.into_iter().for_each(|value| *self = value))
    }
}

/// Implements [`Parse`] for each type as the given way to read it.
macro_rules! parsers {
    ($($([$generic:ident])? for $type:ty: |$json:ident| $read:expr;)*) => {$(
        impl $(<$generic: Parse>)? Parse for $type {
            fn parse($json: &mut Scanner) -> Result<Option<Self>> {
                Ok($read)
            }
        }
    )*};
}

parsers! {
    [T] for Option<T>: |json| Some(T::parse(json)?);
    [T] for Box<T>: |json| T::parse(json)?.map(Box::new);
    [T] for Arc<T>: |json| T::parse(json)?.map(Arc::new);
    [T] for Vec<T>: |json| Some(json.list(MAX_ENTRIES, T::parse)?.into_iter().flatten().collect());
    for u64: |json| json.number()?.whole();
    for i64: |json| json.number()?.whole();
    for Tokens: |json| json.number()?.whole().filter(|it: &Tokens| it.unsigned_abs() < MAX_TOKENS);
    for Money: |json| json.decimal()?.filter(|it| it.abs() < MAX_DOLLARS).map(Money::from_dollars);
    for Printable: |json| text(json, MAX_TEXT_BYTES)?;
    for ItemType: |json| json.short_text()?.map(|name| item_type(&name));
    for BTreeMap<Printable, Printable>: |json| {
        let labels = json.entries(MAX_ENTRIES, MAX_LABEL_BYTES, |json| text(json, MAX_LABEL_BYTES))?;
        let label = |(key, value): (Vec<u8>, Option<_>)| Some((redact::label(&key), value?));
        Some(labels.into_iter().filter_map(label).collect())
    };
    for ByCategory: |json| {
        let mut sums = ByCategory::default();
        for (name, tokens) in json.entries(MAX_ENTRIES, ShortText::MAX_BYTES, Tokens::parse)? {
            sums[Category::from_name(&name).unwrap_or_default()] += tokens.unwrap_or(0);
        }
        Some(sums)
    };
}

fn text(json: &mut Scanner, max_bytes: usize) -> Result<Option<Printable>> {
    Ok(json.text(max_bytes)?.map(|text| redact::label(text.head)))
}

pub fn item_type(name: &[u8]) -> ItemType {
    ItemType::listed(name).unwrap_or_else(|| ItemType::Unlisted(redact::name(name).into()))
}
