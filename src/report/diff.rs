//! Two runs side by side.

use super::document::{Block, Document, Row, Table};
use super::figures::{count, dollars, exact, short, signed_percent};
use super::names;
use super::view::Occasion;
use crate::model::{Difference, Key};
use crate::sum::{Detail, Totals};

const HEADINGS: [&str; 7] =
    ["", "old input", "new input", "change", "old cost", "new cost", "change"];

/// `total` is the difference of the two `runs`. Each further comparison is shown whole if it was
/// asked for, and otherwise as far as it tells something.
pub fn diff(
    runs: [&Totals; 2],
    total: &Difference,
    comparisons: &[(Vec<Key>, Vec<Difference>)],
    is_asked_for: bool,
    occasion: &Occasion,
) -> Document {
    let mut rows = vec![Row { stands_out: true, ..row("Total".into(), total) }];
    for (keys, differences) in comparisons {
        let shown: Vec<_> =
            if is_asked_for { differences.iter().collect() } else { telling(keys, differences) };
        let limit = if is_asked_for { usize::MAX } else { occasion.top };
        let names: Vec<_> = keys.iter().map(|key| key.name().to_string()).collect();
        let estimated = if keys.iter().any(Key::is_of_items) { " (estimated)" } else { "" };
        if !shown.is_empty() {
            rows.push(Row {
                stands_out: true,
                ..Row::new(format!("By {}{estimated}", names.join(", ")), [])
            });
        }
        let name = |it: &Difference| {
            it.values.iter().map(|it| names::value(it, "(none)")).collect::<Vec<_>>().join(" ")
        };
        rows.extend(shown.iter().take(limit).map(|it| row(name(it), it)));
        rows.extend(
            (shown.len() > limit)
                .then(|| Row::new(format!("and {} more", shown.len() - limit), [])),
        );
    }
    let blocks =
        vec![Block::Table(Table::new(HEADINGS, rows)), Block::Facts(facts(runs, total, occasion))];
    Document { title: occasion.title.clone(), blocks }
}

/// A label that tells the calls of a run apart, and the items that moved.
fn telling<'a>(keys: &[Key], all: &'a [Difference]) -> Vec<&'a Difference> {
    if keys.iter().any(Key::is_of_items) {
        let has_moved = |it: &&Difference| it.old.map(|it| it.input) != it.new.map(|it| it.input);
        let is_named = |it: &&Difference| it.values[0].is_some() || keys != [Key::Path];
        return all
            .iter()
            .filter(|it| it.is_comparable)
            .filter(has_moved)
            .filter(is_named)
            .collect();
    }
    let is_telling = all.len() > 1 && all.iter().any(|it| it.old.is_some() && it.new.is_some());
    all.iter().filter(|_| is_telling).collect()
}

fn row(name: String, difference: &Difference) -> Row {
    let [old, new] = difference.sides();
    let change = |percent: Option<f64>| match (difference.old, difference.new) {
        (None, Some(_)) if difference.is_comparable => Some("new".into()),
        (Some(_), None) if difference.is_comparable => Some("gone".into()),
        _ => percent.map(|percent| signed_percent(percent / 100.0)),
    };
    let tokens = [old.input.map(short), new.input.map(short), change(difference.input_change())];
    let is_priced =
        [difference.old, difference.new].iter().flatten().any(|side| side.cost.is_some());
    let money = [old.cost.map(dollars), new.cost.map(dollars), change(difference.cost_change())];
    Row::new(name, tokens.into_iter().chain(money.map(|cell| cell.filter(|_| is_priced))))
}

fn facts(runs: [&Totals; 2], total: &Difference, occasion: &Occasion) -> Vec<(String, String)> {
    let [old, new] = total.sides().map(|side| side.output.map_or("unknown".into(), exact));
    let change = total.output_change().map(|it| format!(" ({})", signed_percent(it / 100.0)));
    let mut facts =
        vec![("Output".into(), format!("{old} tokens, then {new}{}", change.unwrap_or_default()))];
    let mut note = |text: String| facts.push(("Note".into(), text));
    for (name, run) in ["OLD", "NEW"].into_iter().zip(runs) {
        let figures = &run.figures;
        if figures.calls_without_usage > 0 {
            note(format!(
                "{name} has {} with no usage, so its sums are too low.",
                count(figures.calls_without_usage, "call")
            ));
        } else if figures.input.is_none() {
            note(format!("{name} has no calls."));
        }
        if run.is_damaged {
            note(format!("{name} has damaged lines, so its sums may be too low."));
        }
        if figures.unpriced_tokens > 0 && figures.cost.is_some() {
            note(format!(
                "{name}'s cost leaves out {} unpriced tokens.",
                short(figures.unpriced_tokens)
            ));
        }
    }
    let missing = match runs[0].detail.min(runs[1].detail) {
        Detail::Sums => "categories, origins and files",
        Detail::Categories => "origins and files",
        Detail::Items => return facts,
    };
    note(match occasion.has_sessions {
        true => {
            format!("Some calls match no rollout under --sessions, so {missing} are not compared.")
        }
        false => format!("Add --sessions ~/.codex/sessions to compare {missing} too."),
    });
    facts
}
