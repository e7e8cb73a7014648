//! Two runs, or two selections, side by side.

use super::document::{Block, Document, Row, Table};
use super::figures::{dollars, exact, short, signed_percent};
use super::{PageOptions, names};
use crate::model::{Difference, Figures, Gap, Key, Measure, Money};
use crate::sum::{self, Totals};

/// An estimated figure can change by this many percent when nothing has really changed, so smaller
/// changes are not shown.
const NOISE_PERCENT: f64 = 1.0;
const HEADINGS: [&str; 8] =
    ["", "old input", "new input", "change", "old cost", "new cost", "change", "per call"];

/// Builds the page that compares two runs. If the user gave keys to group by (`asked_for`), every
/// group is shown. If not, the page shows the groups that `telling` finds worth a row.
pub fn diff(
    titles: &[String; 2],
    runs: [&Totals; 2],
    asked_for: &[Key],
    page: &PageOptions,
) -> Document {
    let total = &sum::compare(&[], runs)[0];
    let whole = runs.iter().filter_map(|run| run.figures.cost).max();
    let mut rows = vec![Row { stands_out: true, ..row("Total".into(), total, whole) }];
    let mut has_gap = total.has_gap();
    let mut tables: Vec<_> =
        runs[0].tables.iter().map(|table| &table.keys).filter(|keys| !keys.is_empty()).collect();
    // Show the tables by label before those by category, origin and path.
    tables.sort_by_key(|keys| keys[0].is_of_items());
    for keys in tables {
        let differences = sum::compare(keys, runs);
        let mut shown: Vec<_> = differences.iter().collect();
        let mut rest = Vec::new();
        if asked_for.is_empty() {
            shown = telling(&keys[0], &differences, runs);
            rest = shown.split_off(page.top.min(shown.len()));
        }
        if shown.is_empty() {
            continue;
        }
        let names: Vec<_> = keys.iter().map(|key| key.name().to_string()).collect();
        let estimated = if keys.iter().any(Key::is_of_items) { " (estimated)" } else { "" };
        rows.push(Row {
            stands_out: true,
            ..Row::new(format!("By {}{estimated}", names.join(", ")), [])
        });
        has_gap |= shown.iter().any(|it| it.has_gap());
        rows.extend(shown.iter().map(|it| row(name(it), it, whole)));
        if let Some(last) = rows.last_mut() {
            last.note = remainder(&rest);
        }
    }
    let table = Table::new(HEADINGS, rows)
        .note_if(has_gap, "? marks a change that a gap may have distorted. A gate on it fails.");
    let [old, new] = titles.each_ref().map(|title| names::brief(title, 45));
    Document::new(format!("OLD {old}, NEW {new}"), [table.into(), facts(runs, total, page)])
}

fn name(difference: &Difference) -> String {
    difference.values.iter().map(names::value).collect::<Vec<_>>().join(", ")
}

/// Returns a note on the groups that did not fit in the table: how many there are, and which of
/// them are new or gone.
fn remainder(rest: &[&Difference]) -> Option<String> {
    let mut text = format!("and {} more", rest.len());
    for word in ["new", "gone"] {
        let groups: Vec<_> = rest.iter().filter(|it| new_or_gone(it) == Some(word)).collect();
        if let Some(first) = groups.first() {
            text += &format!(
                "; {word}: {}",
                names::list([names::brief(&name(first), 18)], groups.len())
            );
        }
    }
    (!rest.is_empty()).then_some(text)
}

fn new_or_gone(difference: &Difference) -> Option<&'static str> {
    match (difference.old, difference.new) {
        (None, Some(_)) => Some("new"),
        (Some(_), None) => Some("gone"),
        _ => None,
    }
}

/// Returns the groups of `key` that are worth a row. For an item key, those are the groups whose
/// input changed. For a label, they are all its values, provided that there are several and the two
/// runs have at least one in common.
fn telling<'a>(key: &Key, all: &'a [Difference], runs: [&Totals; 2]) -> Vec<&'a Difference> {
    // Leave out the group with no value. For a label its sum is incomplete, and for a path it only
    // gathers the tokens that came from no file.
    let mut named: Vec<_> = all.iter().filter(|it| it.values[0].is_some()).collect();
    let is_in_both = |difference: &Difference| new_or_gone(difference).is_none();
    if key.is_of_items() {
        // If one run cannot trace its tokens to items, the other run's items would wrongly show as
        // new or gone.
        let knows_items =
            !runs.iter().any(|run| run.gaps.has(Gap::NoCategories) || run.gaps.has(Gap::NoItems));
        let has_moved = |change: f64| change.abs() >= NOISE_PERCENT;
        named.retain(|it| it.is_comparable || knows_items || is_in_both(it));
        named.retain(|it| it.apparent_change(Difference::INPUT).is_none_or(has_moved));
    } else if named.len() < 2 || !named.iter().any(|it| is_in_both(it)) {
        named.clear();
    }
    named
}

/// Formats the change in a figure as a percentage, `new` or `gone`. A `?` is added if either run
/// may be missing usage.
fn change(difference: &Difference, measure: impl Fn(&Figures) -> Option<f64>) -> Option<String> {
    let percent = difference.apparent_change(measure).map(|it| signed_percent(it / 100.0));
    let text = new_or_gone(difference).map(String::from).or(percent)?;
    Some(if difference.has_gap() { text + "?" } else { text })
}

fn change_per_call(difference: &Difference, measure: Measure) -> Option<String> {
    difference.old?.calls.and(difference.new?.calls)?;
    change(difference, Difference::per_call(measure))
}

/// Builds the row for one group. `whole` is the total cost of the costlier run, which sets the
/// number of decimals. The last column is the change in cost per call, or in input per call if
/// nothing has a price.
fn row(name: String, difference: &Difference, whole: Option<Money>) -> Row {
    let [old, new] = difference.sides();
    let cost = |side: Figures| Some(dollars(side.cost?, whole?));
    let per_call =
        change_per_call(difference, if whole.is_some() { priced } else { Difference::INPUT });
    let is_unpriced = !difference.has_gap() && old.unpriced_tokens + new.unpriced_tokens > 0;
    let marked =
        |change: String| if is_unpriced && whole.is_some() { change + "?" } else { change };
    let cells = [
        old.input.map(short),
        new.input.map(short),
        change(difference, Difference::INPUT),
        cost(old),
        cost(new),
        whole.and(change(difference, priced)).map(marked),
        Some(per_call.map(marked).unwrap_or_default()),
    ];
    Row::new(name, cells)
}

/// Returns a group's cost in dollars. Unlike [`Difference::COST`], it does so even if some of the
/// group's tokens have no price.
fn priced(side: &Figures) -> Option<f64> {
    side.cost.map(Money::dollars)
}

fn facts(runs: [&Totals; 2], total: &Difference, page: &PageOptions) -> Block {
    let compared = |figures: [Option<i128>; 2], comment: Option<String>| {
        figures[0].or(figures[1])?;
        let [old, new] = figures.map(|figure| figure.map_or("unknown".into(), exact));
        Some(format!(
            "old {old}, new {new}{}",
            comment.map(|it| format!(" ({it})")).unwrap_or_default()
        ))
    };
    let sides = total.sides();
    let per_call =
        change_per_call(total, Difference::INPUT).map(|it| format!("input per call {it}"));
    let mut facts = vec![
        ("Calls", compared(sides.map(|side| side.calls.map(Into::into)), per_call)),
        ("Output", compared(sides.map(|side| side.output), change(total, Difference::OUTPUT))),
    ];
    let mut note = |text: String| facts.push(("Note", Some(text)));
    for (name, run) in ["OLD", "NEW"].into_iter().zip(runs) {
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
        if run.figures.unpriced_tokens > 0 && run.figures.cost.is_some() {
            let tokens = short(run.figures.unpriced_tokens);
            note(format!("{name}'s cost leaves out {tokens} unpriced tokens. A gate on it fails."));
        }
    }
    Block::facts(facts)
}
