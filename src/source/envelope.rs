//! The top level of a record: a rollout's envelope around a payload, or some other format.

use super::rollout::{self, Decoded, Undecided};
use super::unenveloped::{Company, Unenveloped};
use crate::json::{Result, Scanner, Word};
use crate::model::Refusal;
use crate::model::event::{Record, SdkEvent, Stamp};
use crate::redact::{self, Printable};

pub enum Recognised {
    Typed,
    /// It has no `type`, and goes by this name.
    Untyped(&'static str),
    /// Other programs write records of this shape too.
    Inconclusive,
}

pub type Verdict = std::result::Result<Recognised, Refusal>;

#[derive(Default)]
pub struct Reader {
    company: Company,
    /// The `type` of the record read last, and its payload's.
    outer: Option<Word>,
    inner: Option<Word>,
}

impl Reader {
    /// Reads one object, and hands it to `take` or says why not.
    #[inline]
    pub fn read(&mut self, json: &mut Scanner, take: &mut dyn FnMut(Record)) -> Result<Verdict> {
        (self.outer, self.inner) = (None, None);
        let start = json.compact_offset();
        let mut stamp = Stamp { line: json.line(), at: None, ordinal: None };
        let mut payload: Option<Decoded> = None;
        let mut early_payload: Option<Box<Undecided>> = None;
        let mut rest: Option<Box<Unenveloped>> = None;
        let mut members = json.object();
        while let Some(key) =
            members.next_of(&[b"timestamp", b"type", b"payload", b"ordinal"], json)?
        {
            match (key, &self.outer) {
                (b"timestamp", _) => json.word_into(&mut stamp.at)?,
                (b"type", _) if payload.is_none() => json.word_into(&mut self.outer)?,
                (b"ordinal", _) => stamp.ordinal = json.number()?.whole(),
                (b"payload", Some(outer)) => {
                    rollout::decode(outer, &mut self.inner, stamp.line, json, &mut payload)?
                }
                (b"payload", None) => early_payload = Some(Undecided::read(json)?),
                _ if payload.is_some() && key != b"items" => json.skip()?,
                _ => rest.get_or_insert_default().read_member(key, json, self.company, take)?,
            }
        }
        if let (Some(early), Some(outer), None) = (early_payload, &self.outer, &payload) {
            self.inner = early.kind();
            payload = Some(early.decide(outer, stamp.line));
        }
        Ok(match (payload, &self.outer) {
            (Some(event), Some(outer)) if !rest.as_ref().is_some_and(|rest| rest.is_turn()) => {
                if stamp.at.is_none() && !rollout::knows(outer) {
                    return Ok(Err(Refusal::Foreign));
                }
                self.company = Company::Other;
                event.map(|event| take(Record::Rollout(stamp, event))).map(|()| Recognised::Typed)
            }
            _ => self.unenveloped(rest, stamp, json.compact_offset() - start, take),
        })
    }

    #[inline(never)]
    fn unenveloped(
        &mut self,
        rest: Option<Box<Unenveloped>>,
        stamp: Stamp,
        bytes: u64,
        take: &mut dyn FnMut(Record),
    ) -> Verdict {
        let rest = rest.unwrap_or_default();
        self.inner = rest.message_type();
        let record = rest.decide(self.outer, stamp, bytes, &mut self.company)?;
        let recognised = match &record {
            None => Recognised::Inconclusive,
            Some(Record::Sdk(SdkEvent::Turn(_))) => Recognised::Untyped("turn"),
            Some(Record::Snapshot(_)) => Recognised::Untyped("snapshot"),
            Some(Record::Stored(..)) => Recognised::Untyped("call"),
            Some(_) => Recognised::Typed,
        };
        record.into_iter().for_each(take);
        Ok(recognised)
    }

    pub fn last_type(&self) -> Printable {
        match (self.outer, self.inner) {
            (Some(outer), Some(inner)) => redact::name(&[&outer[..], b"/", &inner].concat()),
            (Some(only), None) | (None, Some(only)) => redact::name(&only),
            (None, None) => redact::given("untyped"),
        }
    }
}
