//! One of ctxtrace's own call lines, as the options of this run would have it.

use super::Settings;
use super::items::redact_again;
use crate::model::{Call, Snapshot};
use crate::redact::Printable;

pub fn adapt(call: &mut Call, has_cost_key: bool, settings: &Settings) {
    (call.is_stored, call.has_stored_cost) = (true, call.cost.is_some());
    // A line keeps its cost. One that has none may get it from prices that its writer lacked.
    if call.cost.is_none() && (!has_cost_key || settings.prices.has_file()) {
        call.cost = settings.prices.cost_from_sums(call);
    }
    if !settings.snapshot.labels.is_empty() {
        let own = Snapshot { labels: call.scope.labels.clone(), ..Snapshot::default() };
        call.scope.labels = own.or(&settings.snapshot).labels;
    }
    let mut none = Vec::new();
    let costliest = call.context.as_mut().map_or(&mut none, |context| &mut context.top);
    if let Some(top) = settings.stored_top {
        costliest.truncate(top);
        call.tally.largest.truncate(top);
    }
    if !settings.shows_paths {
        call.scope.project = None;
        costliest.iter_mut().for_each(|entry| entry.path = None);
    }
    let listed = call.pending.iter_mut().map(|tool| &mut tool.item).chain(&mut call.tally.largest);
    for item in listed.chain(costliest.iter_mut().map(|entry| &mut entry.item)) {
        let chars = settings.stored_preview_chars.unwrap_or(usize::MAX);
        item.preview = match item.preview.take() {
            _ if settings.preview_chars == 0 => None,
            Some(preview) if settings.redacts_stored => {
                Some(redact_again(&item.kind, &preview, chars))
            }
            preview => Printable::join(preview.as_slice(), "", chars),
        };
    }
}
