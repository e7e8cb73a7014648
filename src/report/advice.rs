//! What to change, ranked by what it would have saved.

use super::document::{Block, Row, Table};
use super::figures::{percent, ratio, short};
use super::material::Material;
use super::names;
use crate::model::{MissCause, Named, Remedy, Saving};

/// A smaller share is not worth a change.
const NOTABLE_SHARE: f64 = 0.005;
const NAME_COLUMNS: usize = 20;

pub fn changes(material: &Material) -> Option<Block> {
    // What has no price goes by its tokens.
    let share = |it: &Saving| it.share.or_else(|| ratio(it.input, material.total().input?));
    // With no price, a miss saves nothing that can be put beside tokens.
    let is_notable = |it: &Saving| {
        share(it) >= Some(NOTABLE_SHARE) && (it.cost.is_some() || it.remedy != Remedy::CacheMisses)
    };
    let row = |saving: &Saving| {
        let (action, how) = advice(saving);
        let tokens = Some(format!("{} tokens", short(saving.input)));
        Row {
            note: Some(how),
            ..Row::new(
                action,
                [material.dollars(saving.cost).or(tokens), share(saving).map(percent)],
            )
        }
    };
    let savings = material.survey.savings.iter().enumerate();
    let shown = savings
        .filter(|(rank, it)| it.is_asked_for || (*rank < material.page.top && is_notable(it)));
    let caveat = match !material.survey.totals.gaps.lacks_requests() {
        true => {
            "Each is an upper bound: it assumes that the agent would do the same work. They do not add up."
        }
        false => {
            "Each is an upper bound, for the calls whose requests are recorded. They do not add up."
        }
    };
    Table::new(["What to change", "saves up to", "share"], shown.map(|(_, it)| row(it)))
        .noting(Some(caveat.into()))
        .into_block()
}

/// The line to write or the habit to drop, and how.
fn advice(saving: &Saving) -> (String, String) {
    let setting = format!("{} = {}", saving.remedy.name(), saving.value.unwrap_or(0));
    let in_config = |effect: &str| {
        (setting.clone(), format!("Put that line in ~/.codex/config.toml. {effect}"))
    };
    let largest = saving.largest.as_ref();
    let above_all = |lead: &str| {
        let name = largest.map(|it| match saving.remedy {
            Remedy::Rereading => names::last_name(it),
            _ => it.as_str(),
        });
        name.map(|it| format!(", above all {lead}{}", names::brief(it, NAME_COLUMNS)))
            .unwrap_or_default()
    };
    let in_agents_md = |line: &str| format!("Add to AGENTS.md: \"{line}\"");
    match saving.remedy {
        _ if saving.share.is_some_and(|share| share <= 0.0) => {
            (setting.clone(), "Do not set this: it would have saved nothing, or cost more.".into())
        }
        Remedy::CompactionLimit => in_config("Codex then compacts a long thread sooner."),
        Remedy::OutputLimit => in_config(&format!("It cuts long results{}.", above_all("of "))),
        Remedy::DocLimit => in_config("It cuts AGENTS.md; better still, shorten the file."),
        Remedy::Polling => (
            format!("Stop polling{}", above_all("for ")),
            in_agents_md("Give a slow command or agent one long wait. Do not poll it."),
        ),
        Remedy::Rereading => (
            format!("Stop reading files twice{}", above_all("")),
            in_agents_md("Do not read lines again unless the file has changed."),
        ),
        Remedy::CacheMisses => {
            let (cause, remedy) =
                miss(largest.and_then(|name| MissCause::from_name(name.as_bytes())));
            (format!("Avoid cache misses{cause}"), remedy.into())
        }
    }
}

fn miss(cause: Option<MissCause>) -> (&'static str, &'static str) {
    match cause.unwrap_or(MissCause::Unknown) {
        MissCause::Idle => (
            ", above all after a pause",
            "After a long pause, start a new thread in place of resuming a large one.",
        ),
        MissCause::ModelChanged => {
            (", above all on a change of model", "Keep to one model within a thread.")
        }
        MissCause::EffortChanged => {
            (", above all on a change of effort", "Keep to one reasoning effort within a thread.")
        }
        MissCause::ServiceTierChanged => {
            (", above all on a change of tier", "Keep to one service tier within a thread.")
        }
        MissCause::Compaction => {
            (", above all after a compaction", "Start a new thread for each new task.")
        }
        MissCause::ReasoningDropped => (
            ", above all at a new prompt",
            "This model drops its reasoning at each prompt, so give it fewer, fuller ones.",
        ),
        MissCause::Unknown => (
            ", mostly of unknown cause",
            "Start a new thread for each new task: a miss costs less in a short one.",
        ),
    }
}
