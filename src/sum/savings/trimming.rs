//! The two settings that cut a text, for every request that sent it.

use super::Saved;
use crate::model::{Charge, Tokens};

/// Codex counts four bytes to a token.
const BYTES_PER_TOKEN: f64 = 4.0;
const SLACK: f64 = 1.2;
/// The header of a result, and the note that it has been cut.
const FRAMING_TOKENS: f64 = 40.0;
/// A result that has been cut to the limit already can seem a tenth too long.
const MOST_KEPT: f64 = 0.9;

/// `tool_output_token_limit`.
pub fn output(charge: &Charge, limit: u64) -> Option<Saved> {
    let text = charge.trimmable?;
    let limit = limit as f64 * if text.has_slack { SLACK } else { 1.0 } + FRAMING_TOKENS;
    // A rollout may hold more bytes than were sent, so the limit in tokens is a floor.
    let by_bytes = limit * BYTES_PER_TOKEN / f64::from(text.bytes);
    let kept = by_bytes.max(limit / f64::from(text.tokens));
    keeping(charge, kept).filter(|_| kept < MOST_KEPT)
}

/// `project_doc_max_bytes`.
pub fn doc(charge: &Charge, limit: u64) -> Option<Saved> {
    keeping(charge, limit as f64 / f64::from(charge.trimmable?.bytes))
}

fn keeping(charge: &Charge, kept: f64) -> Option<Saved> {
    (kept < 1.0).then(|| Saved {
        input: (charge.input as f64 * (1.0 - kept)).round() as Tokens,
        cost: charge.cost.map(|cost| cost.scaled(1.0 - kept)),
        part: charge.origin.clone(),
    })
}
