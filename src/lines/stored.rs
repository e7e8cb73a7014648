//! A record that may prove to be one of ctxtrace's own lines.

use super::kinds::FORMAT_VERSION;
use super::objects::Members;
use super::read::Parse;
use crate::json::{Result, Scanner, ShortText};
use crate::model::{Call, Snapshot};

/// A snapshot's fields are among a call's, so both are read as one.
#[derive(Default)]
pub struct StoredLine {
    version: Option<u64>,
    kind: Option<ShortText>,
    pub call: Call,
    /// If not, it was written by a release that had no prices.
    pub has_cost_key: bool,
}

impl StoredLine {
    pub fn read_member(&mut self, key: &[u8], json: &mut Scanner) -> Result<()> {
        self.has_cost_key |= key == b"cost_usd";
        match key {
            b"v" => self.version = json.number()?.whole(),
            b"kind" => self.kind = json.short_text()?,
            _ if self.call.read_member(key, json)? => {}
            _ => json.skip()?,
        }
        Ok(())
    }

    /// `None` unless it is a line of a format that this release reads.
    pub fn kind(&self) -> Option<&[u8]> {
        self.kind.as_deref().filter(|_| self.version == Some(FORMAT_VERSION))
    }

    pub fn into_snapshot(self) -> Snapshot {
        let Call { scope, recorded_at, input_text_bytes, output_schema_bytes, workspace, .. } =
            self.call;
        Snapshot {
            labels: scope.labels,
            recorded_at,
            input_text_bytes,
            output_schema_bytes,
            workspace,
        }
    }
}

pub fn read_call(line: &[u8]) -> Option<Call> {
    Call::parse(&mut Scanner::new(line)).ok().flatten()
}
