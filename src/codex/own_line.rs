//! ctxtrace's own lines, read back: a snapshot ahead of a call, and a call line for the report.

use super::usage::Reported;
use super::{Item, ItemType, Name, Size, Subject, Tokens, Usage};
use crate::json::{Result, Scanner, Word};
use crate::redact;
use crate::snapshot::{File, Folder, Given, Snapshot, Workspace};

/// Entries read of any list or map: as many as `--top` allows.
const MAX_ENTRIES: usize = 1000;
/// Bytes read of a label or a path.
const MAX_GIVEN_BYTES: usize = 1024;

/// The fields of a line that no Codex record has.
#[derive(Default)]
pub struct OwnLine {
    pub kind: Option<Word>,
    pub version: Option<u64>,
    pub snapshot: Snapshot,
    pub call: u64,
    pub source: Option<Word>,
    pub file: Option<Given>,
    pub started_at: Option<Word>,
    pub ended_at: Option<Word>,
    pub usage_basis: Option<Word>,
    pub sdk_usage: Option<Usage>,
    pub requests: Option<u64>,
    pub top_items: Vec<Listed>,
    pub pending: Vec<Listed>,
    pub context: Option<OwnContext>,
    pub misses: u64,
    pub missed_tokens: Tokens,
}

#[derive(Default)]
pub struct OwnContext {
    pub file: Option<Given>,
    pub window_tokens: Option<u64>,
    pub first_tokens: Tokens,
    pub peak_tokens: Tokens,
    pub compactions: u64,
    pub held: Vec<(Word, Tokens)>,
    pub carried: Vec<(Word, Tokens)>,
    pub top: Vec<Listed>,
}

/// An entry of `top_items`, `pending_tool_calls` or `context.top`.
pub struct Listed {
    pub item: Item,
    pub since: Option<Word>,
    pub category: Option<Word>,
    pub tokens: Tokens,
    pub times_sent: u64,
}

impl OwnLine {
    /// Reads the value of `key` if it is one of these fields.
    pub(super) fn read_member(&mut self, key: &[u8], json: &mut Scanner) -> Result<bool> {
        let snapshot = &mut self.snapshot;
        match key {
            b"kind" => self.kind = json.word()?,
            b"v" => self.version = json.number()?.whole(),
            b"labels" => {
                let labels = json.entries(MAX_ENTRIES, MAX_GIVEN_BYTES, given)?.into_iter();
                snapshot.labels =
                    labels.filter_map(|(key, value)| Some((Given::lossy(&key), value?))).collect();
            }
            b"recorded_at" => snapshot.recorded_at = json.word()?,
            b"input_text_bytes" => snapshot.input_text_bytes = json.number()?.whole(),
            b"output_schema_bytes" => snapshot.output_schema_bytes = json.number()?.whole(),
            b"workspace" => snapshot.workspace = workspace(json)?,
            b"call" => self.call = count(json)?,
            b"source" => self.source = json.word()?,
            b"file" => self.file = given(json)?,
            b"ended_at" => self.ended_at = json.word()?,
            b"usage_basis" => self.usage_basis = json.word()?,
            b"requests" => self.requests = json.number()?.whole::<u32>().map(u64::from),
            b"sdk_usage" => {
                let mut reported = Reported::default();
                reported.read(json)?;
                self.sdk_usage = reported.get();
            }
            b"top_items" => self.top_items = json.list(MAX_ENTRIES, listed)?,
            b"pending_tool_calls" => self.pending = json.list(MAX_ENTRIES, listed)?,
            b"context" => self.context = context(json)?,
            b"cache" => {
                let mut members = json.object();
                while let Some(key) = members.next(json)? {
                    match key {
                        b"misses" => self.misses = count(json)?,
                        b"missed_tokens" => self.missed_tokens = tokens(json)?,
                        _ => json.skip()?,
                    }
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

/// Each figure is read into a narrower type than holds it, so that no sum of them can wrap.
fn count(json: &mut Scanner) -> Result<u64> {
    Ok(json.number()?.whole::<u32>().map_or(0, u64::from))
}

fn tokens(json: &mut Scanner) -> Result<Tokens> {
    Ok(json.number()?.whole::<i64>().map_or(0, Tokens::from))
}

fn bytes(json: &mut Scanner) -> Result<u64> {
    Ok(json.number()?.whole().unwrap_or(0))
}

fn given(json: &mut Scanner) -> Result<Option<Given>> {
    Ok(json.text(MAX_GIVEN_BYTES)?.map(|text| Given::lossy(text.head)))
}

fn item_type(name: &[u8]) -> ItemType {
    ItemType::listed(name).unwrap_or_else(|| ItemType::Unlisted(redact::name(name)))
}

fn workspace(json: &mut Scanner) -> Result<Option<Workspace>> {
    json.fields(Workspace { input: None, prompt: None }, |workspace, key, json| {
        match key {
            b"input" => workspace.input = folder(json)?,
            b"prompt" => workspace.prompt = folder(json)?,
            _ => json.skip()?,
        }
        Ok(())
    })
}

fn folder(json: &mut Scanner) -> Result<Option<Folder>> {
    json.fields(Folder::default(), |folder, key, json| {
        match key {
            b"files" => folder.files = bytes(json)?,
            b"bytes" => folder.bytes = bytes(json)?,
            b"largest" => {
                folder.largest = json.list(MAX_ENTRIES, file)?.into_iter().flatten().collect()
            }
            _ => json.skip()?,
        }
        Ok(())
    })
}

fn file(json: &mut Scanner) -> Result<Option<File>> {
    json.fields(File::default(), |file, key, json| {
        match key {
            b"path" => file.path = given(json)?.unwrap_or_default(),
            b"bytes" => file.bytes = bytes(json)?,
            _ => json.skip()?,
        }
        Ok(())
    })
}

fn context(json: &mut Scanner) -> Result<Option<OwnContext>> {
    let by_category = |json: &mut Scanner| -> Result<_> {
        let entries = json.entries(MAX_ENTRIES, Word::MAX_BYTES, tokens)?.into_iter();
        Ok(entries.map(|(name, tokens)| (Word::new(&name), tokens)).collect())
    };
    json.fields(OwnContext::default(), |context, key, json| {
        match key {
            b"file" => context.file = given(json)?,
            b"window_tokens" => context.window_tokens = json.number()?.whole(),
            b"first_tokens" => context.first_tokens = tokens(json)?,
            b"peak_tokens" => context.peak_tokens = tokens(json)?,
            b"compactions" => context.compactions = count(json)?,
            b"held_tokens" => context.held = by_category(json)?,
            b"carried_tokens" => context.carried = by_category(json)?,
            b"top" => context.top = json.list(MAX_ENTRIES, listed)?,
            _ => json.skip()?,
        }
        Ok(())
    })
}

/// The line may have been edited, so its previews go through the redactor again.
fn listed(json: &mut Scanner) -> Result<Listed> {
    let item = Item::new(ItemType::Other, None, Size::default());
    let mut entry = Listed { item, since: None, category: None, tokens: 0, times_sent: 0 };
    json.fields((), |(), key, json| {
        let item = &mut entry.item;
        match key {
            b"type" => item.kind = json.word()?.map_or(ItemType::Other, |name| item_type(&name)),
            b"name" => item.name = Name::read(json)?,
            b"line" => item.size.line = bytes(json)?,
            b"bytes" => item.size.bytes = bytes(json)?,
            b"preview" => item.subject = json.text(MAX_GIVEN_BYTES)?.map(Subject::command),
            b"since" => entry.since = json.word()?,
            b"category" => entry.category = json.word()?,
            b"tokens" => entry.tokens = tokens(json)?,
            b"times_sent" => entry.times_sent = count(json)?,
            _ => json.skip()?,
        }
        Ok(())
    })?;
    Ok(entry)
}
