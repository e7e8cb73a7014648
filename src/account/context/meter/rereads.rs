//! Which reads print lines of a file that the context holds already.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use crate::account::items::Description;
use crate::redact::Printable;

/// Files remembered, and reads of each. A read beyond them is not held against a later one.
const MAX_FILES: usize = 2048;
const MAX_READS: usize = 32;

#[derive(Default)]
pub struct Rereads(HashMap<Printable, Vec<RangeInclusive<u64>>>);

impl Rereads {
    /// True if `description` is a reread. Output that continues an earlier one, or that of a
    /// command that failed, is no fresh read.
    pub fn note(&mut self, description: &Description, is_fresh_read: bool) -> bool {
        description.changed.iter().for_each(|path| _ = self.0.remove(path));
        let (Some(path), Some(lines), true) =
            (&description.path, description.lines_read.clone(), is_fresh_read)
        else {
            return false;
        };
        if self.0.len() == MAX_FILES && !self.0.contains_key(path) {
            return false;
        }
        let reads = self.0.entry(path.clone()).or_default();
        // Pages such as 1-200 and 200-400 share a line, and no more.
        let overlaps = |read: &RangeInclusive<u64>| {
            *read == lines || (read.start() < lines.end() && lines.start() < read.end())
        };
        let is_reread = reads.iter().any(overlaps);
        if reads.len() < MAX_READS {
            reads.push(lines);
        }
        is_reread
    }
}
