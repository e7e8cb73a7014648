//! Applies this run's options to a call that was read from one of ctxtrace's own lines.

use super::Settings;
use super::items::redact_again;
use crate::model::Call;

/// The limits that `--top` and `--preview` put on a line that ctxtrace wrote earlier. Without those
/// flags, the line keeps all its list entries and its whole previews.
#[derive(Clone, Copy, Default)]
pub struct StoredOptions {
    pub top: Option<usize>,
    pub preview_chars: Option<usize>,
}

impl StoredOptions {
    pub fn apply(self, call: &mut Call, settings: &Settings) {
        // A stored cost is never recalculated. A missing cost is filled in only if the prices may
        // be new: the line has no `cost_usd` field at all, or the user gave a file of prices.
        let line = call.stored_line.as_deref().unwrap_or_default();
        let writer_had_prices = memchr::memmem::find(line, br#""cost_usd""#).is_some();
        if call.spend.cost.is_none() && (!writer_had_prices || settings.prices.has_file()) {
            call.spend.cost = settings.prices.cost_from_sums(call);
        }
        call.scope.labels = settings.snapshot.labels_under(&call.scope.labels);

        let mut no_context = Vec::new();
        let costliest = call.context.as_mut().map_or(&mut no_context, |context| &mut context.top);
        if let Some(top) = self.top {
            costliest.truncate(top);
            call.tally.largest.truncate(top);
        }
        if !settings.shows_paths {
            call.scope.project = None;
            call.scope.repository = None;
            call.scope.branch = None;
            for entry in costliest.iter_mut() {
                entry.path = None;
            }
        }
        // Previews are redacted again, because the release of ctxtrace that wrote the line may have
        // shown text that this release hides.
        let max_chars = self.preview_chars.unwrap_or(usize::MAX);
        let listed =
            call.pending.iter_mut().map(|tool| &mut tool.item).chain(&mut call.tally.largest);
        for item in listed.chain(costliest.iter_mut().map(|entry| &mut entry.item)) {
            let preview = item.preview.take().filter(|_| settings.preview_chars > 0);
            item.preview = preview.map(|preview| redact_again(&item.kind, &preview, max_chars));
        }
    }
}
