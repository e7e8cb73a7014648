//! Two runs side by side.

use super::columns::width;
use super::document::{Block, Document, Fact, List, Row, Table};
use super::figures::{dollars, exact, short, signed_percent};
use super::material::PageOptions;
use super::names;
use crate::model::{Difference, Gap, Key, Money};
use crate::sum::{self, Totals};

/// An estimate moves this much when nothing has changed.
const NOISE_PERCENT: f64 = 1.0;
const HEADINGS: [&str; 7] =
    ["", "old input", "new input", "change", "old cost", "new cost", "change"];

/// `total` is the difference of the two `runs`. Each further comparison is shown whole if it was
/// asked for, and otherwise as far as it tells something.
pub fn diff(
    titles: [&str; 2],
    runs: [&Totals; 2],
    total: &Difference,
    comparisons: &[(Vec<Key>, Vec<Difference>)],
    is_asked_for: bool,
    page: &PageOptions,
) -> Document {
    let whole = runs.iter().filter_map(|run| run.figures.cost).max().unwrap_or_default();
    let mut rows = vec![Row { stands_out: true, ..row("Total".into(), total, whole) }];
    for (keys, differences) in comparisons {
        let all =
            if is_asked_for { differences.iter().collect() } else { telling(keys, differences) };
        let is_of_items = keys.iter().any(Key::is_of_items);
        let (shown, rest) =
            all.split_at(if is_asked_for { all.len() } else { page.top.min(all.len()) });
        if !shown.is_empty() {
            let names: Vec<_> = keys.iter().map(|key| key.name().to_string()).collect();
            let estimated = if is_of_items { " (estimated)" } else { "" };
            let heading = format!("By {}{estimated}", names.join(", "));
            rows.push(Row { stands_out: true, ..Row::new(heading, []) });
            rows.extend(shown.iter().map(|it| row(name(it), it, whole)));
            rows.last_mut().into_iter().for_each(|last| last.note = remainder(rest));
        }
    }
    let [old, new] = titles.map(|title| names::brief(title, 45));
    let blocks =
        vec![Block::Table(Table::new(HEADINGS, rows)), Block::Facts(facts(runs, total, page))];
    Document { title: format!("OLD {old}, NEW {new}"), blocks }
}

fn name(difference: &Difference) -> String {
    difference.values.iter().map(|it| names::value(it, "(none)")).collect::<Vec<_>>().join(", ")
}

/// How many more moved, and which of them appeared or went.
fn remainder(rest: &[&Difference]) -> Option<String> {
    let list = |word| {
        let named = rest.iter().filter(|it| fate(it) == Some(word));
        let list = List::new(word, named.map(|it| names::brief(&name(it), 20)).collect());
        let fitting = [3, 2].into_iter().map(|most| list.text(most)).find(|it| width(it) <= 32);
        (!list.entries.is_empty()).then(|| format!("; {word}: {}", fitting.unwrap_or(list.text(1))))
    };
    let lists: String = ["new", "gone"].into_iter().filter_map(list).collect();
    (!rest.is_empty()).then(|| format!("and {} more{lists}", rest.len()))
}

fn fate(difference: &Difference) -> Option<&'static str> {
    match (difference.old, difference.new) {
        (None, Some(_)) if difference.is_comparable => Some("new"),
        (Some(_), None) if difference.is_comparable => Some("gone"),
        _ => None,
    }
}

/// A label that tells the calls of a run apart, and the items that moved.
fn telling<'a>(keys: &[Key], all: &'a [Difference]) -> Vec<&'a Difference> {
    if keys.iter().any(Key::is_of_items) {
        let has_moved = |it: &&Difference| {
            it.change(Difference::INPUT).is_none_or(|it| it.abs() >= NOISE_PERCENT)
        };
        let is_named = |it: &&Difference| it.values[0].is_some() || keys != [Key::Path];
        return all
            .iter()
            .filter(|it| it.is_comparable)
            .filter(has_moved)
            .filter(is_named)
            .collect();
    }
    // A label's table lacks the calls before the first that had it, so its `None` is no true sum.
    let named: Vec<_> = all.iter().filter(|it| it.values[0].is_some()).collect();
    let is_telling = named.len() > 1 && named.iter().any(|it| it.old.is_some() && it.new.is_some());
    if is_telling { named } else { Vec::new() }
}

fn row(name: String, difference: &Difference, whole: Money) -> Row {
    let [old, new] = difference.sides();
    let change = |percent: Option<f64>| {
        fate(difference).map(String::from).or(percent.map(|it| signed_percent(it / 100.0)))
    };
    let cost = |cost: Option<Money>| cost.map(|cost| dollars(cost, whole));
    let tokens =
        [old.input.map(short), new.input.map(short), change(difference.change(Difference::INPUT))];
    let is_priced =
        [difference.old, difference.new].iter().flatten().any(|side| side.cost.is_some());
    let money = [cost(old.cost), cost(new.cost), change(difference.change(Difference::COST))];
    Row::new(name, tokens.into_iter().chain(money.map(|cell| cell.filter(|_| is_priced))))
}

fn facts(runs: [&Totals; 2], total: &Difference, page: &PageOptions) -> Vec<Fact> {
    let [old, new] = total.sides().map(|side| side.output.map_or("unknown".into(), exact));
    let change =
        total.change(Difference::OUTPUT).map(|it| format!(" ({})", signed_percent(it / 100.0)));
    let mut facts = vec![("Output", format!("old {old}, new {new}{}", change.unwrap_or_default()))];
    let mut note = |text: String| facts.push(("Note", text));
    for (name, run) in ["OLD", "NEW"].into_iter().zip(runs) {
        let figures = &run.figures;
        if run.is_empty() && !run.gaps.has(Gap::NoTime) {
            let selected = if page.is_selective { " that are selected" } else { "" };
            note(format!("{name} has no calls{selected}."));
        }
        let hinders = |gap: Gap| {
            gap.affects_total()
                || (gap >= Gap::NoCategories && !sum::can_compare(&Key::Origin, runs))
        };
        for gap in run.gaps.describe(hinders) {
            note(format!("In {name}, {gap}."));
        }
        if figures.unpriced_tokens > 0 && figures.cost.is_some() {
            note(format!(
                "{name}'s cost leaves out {} unpriced tokens.",
                short(figures.unpriced_tokens)
            ));
        }
    }
    facts
}
