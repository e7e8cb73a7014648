//! The fields of the lines that sum over all the inputs: groups, differences, savings and windows.

use super::write::{Line, List, Map, Nested, Object, Value, entries};
use crate::model::{Difference, Figures, Group, Key, Measure, Saving, Window, time};

/// A group or a difference, paired with the grouping keys that give names to its values.
pub struct Keyed<'a, T>(pub &'a [Key], pub &'a T);

impl Line for Keyed<'_, Group> {
    const KIND: &'static str = "group";
}

impl Object for Keyed<'_, Group> {
    fn fields(&self, out: &mut Vec<u8>) {
        let Keyed(keys, Group { values, figures }) = self;
        entries!(out,
            "group" => Map(keys.iter().map(Key::name).zip(values)),
            "cost_usd" => figures.cost,
            "input_tokens" => figures.input,
            "cached_input_tokens" => figures.cached,
            "uncached_input_tokens" => figures.uncached,
            "output_tokens" => figures.output,
            "requests" => figures.requests,
            "items" => figures.items,
            "calls" => figures.calls,
            "failed_calls" => figures.failed_calls,
            "unpriced_tokens" => figures.unpriced_tokens,
            "calls_without_usage" => figures.calls_without_usage,
        );
    }
}

impl Line for Keyed<'_, Difference> {
    const KIND: &'static str = "diff";
}

impl Object for Keyed<'_, Difference> {
    fn fields(&self, out: &mut Vec<u8>) {
        const MEASURES: [(&str, Measure); 4] = [
            ("input_tokens", Difference::INPUT),
            ("uncached_input_tokens", Difference::UNCACHED),
            ("output_tokens", Difference::OUTPUT),
            ("cost_usd", Difference::COST),
        ];
        let Keyed(keys, difference) = self;
        let [old, new] = difference.sides();
        let change = MEASURES.map(|(name, measure)| (name, difference.change(measure)));
        let per_call = MEASURES
            .map(|(name, measure)| (name, difference.change(Difference::per_call(measure))));
        entries!(out,
            "group" => Map(keys.iter().map(Key::name).zip(&difference.values)),
            "old" => Nested(old),
            "new" => Nested(new),
            "change" => Map(change.into_iter()),
            "change_per_call" => Map(per_call.into_iter()),
        );
    }
}

/// Writes the `old` or the `new` side of a `diff` line.
impl Object for Figures {
    fn fields(&self, out: &mut Vec<u8>) {
        entries!(out,
            "input_tokens" => self.input,
            "uncached_input_tokens" => self.uncached,
            "output_tokens" => self.output,
            "cost_usd" => self.cost,
            "calls" => self.calls,
            "failed_calls" => self.failed_calls,
        );
    }
}

impl Line for Saving {
    const KIND: &str = "saving";
}

impl Object for Saving {
    fn fields(&self, out: &mut Vec<u8>) {
        entries!(out,
            "change" => self.remedy,
            "value" => self.value,
            "input_tokens" => self.amount.input,
            "cost_usd" => self.amount.cost,
            "share" => self.share.map(|share| (share * 1e6).round() / 1e6),
            "largest" => self.largest,
        );
    }
}

impl Line for Window {
    const KIND: &str = "window";
}

impl Object for Window {
    fn fields(&self, out: &mut Vec<u8>) {
        entries!(out,
            "limit" => self.limit,
            "window_minutes" => self.window_minutes,
            "plan" => self.plan,
            "resets_at" => self.resets_at,
            "first_percent" => self.first_percent,
            "used_percent" => self.used_percent,
            "full_at" => self.full_at.map(time::written),
            "requests" => self.requests,
            "cost_usd" => self.cost,
            "usd_per_percent" => self.cost_per_percent,
            "unseen_percent" => self.unseen_percent,
            "tasks" => List(self.tasks.iter()),
        );
    }
}
