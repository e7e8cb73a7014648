//! What to change, ranked by what it would have saved.
//!
//! Each row gives a step to take, the most that the step could save, and its drawback.

use std::cmp::Reverse;

use super::document::{Row, Table};
use super::figures::{percent, ratio};
use super::{PageOptions, Report, names};
use crate::bounded::Sum;
use crate::model::{Amount, MissCause, Money, Named, Remedy, Saving};
use crate::redact;

/// A saving below this share of the bill is not shown, unless the user asked for it.
const NOTABLE_SHARE: f64 = 0.005;
/// The advice keeps this many rows when the other lists are cut to fit the page.
const MIN_ROWS: usize = 3;
const NAME_COLUMNS: usize = 20;

struct Advice<'a> {
    saving: &'a Saving,
    amount: Amount,
    step: String,
    /// How to take the step, and what its drawback is. The note must fit on one line of the page.
    note: String,
}

impl Report<'_> {
    pub(super) fn advice(&self) -> Table {
        let total = self.total();
        // An amount that has no price is measured by its tokens.
        let share = |amount: &Amount| match (amount.cost, total.cost) {
            (Some(cost), Some(all)) => (all > Money::ZERO).then(|| cost.dollars() / all.dollars()),
            _ => ratio(amount.input, total.input?),
        };
        let mut all: Vec<_> = self.survey.savings.iter().flat_map(advice).collect();
        all.retain(|it| it.saving.is_asked_for || share(&it.amount) >= Some(NOTABLE_SHARE));
        all.sort_by_key(|it| Reverse(it.amount.size()));

        let mut rows = Vec::new();
        let mut has_setting = false;
        for (rank, Advice { saving, amount, step, note }) in all.into_iter().enumerate() {
            if saving.is_asked_for || rank < self.rows.max(self.page.top.min(MIN_ROWS)) {
                has_setting |= saving.value.is_some();
                let saved = self.amount(&amount.figures());
                let cells = [Some(saved), share(&amount).map(percent)];
                rows.push(Row { note: Some(note), ..Row::new(step, cells) });
            }
        }
        let caveat = if self.survey.totals.gaps.lacks_requests() {
            "Each is an upper bound, for the calls whose requests are recorded. They do not add up."
        } else {
            "Each is an upper bound: it assumes that the agent would do the same work. They do not add up."
        };
        Table::new(["What to change", "saves up to", "share"], rows)
            .note_if(has_setting, how_to_keep_a_setting(self.page))
            .note_if(true, caveat)
    }
}

/// Returns the note on how to make a `-c` setting permanent. The note says to put it on the first
/// line, because a line at the end of `config.toml` falls in the file's last TOML table, where
/// Codex ignores or refuses it. It says to delete the old line, because Codex refuses a repeated
/// key.
fn how_to_keep_a_setting(page: &PageOptions) -> String {
    let file = match &page.codex_home {
        Some(home) => redact::tilde(&home.join("config.toml").to_string_lossy()).into_owned(),
        None => "$CODEX_HOME/config.toml".into(),
    };
    format!("To keep a -c setting, make it the first line of {file}, and delete any old one.")
}

/// Returns the advice for one saving: a single row, or for cache misses a row for each cause.
fn advice(saving: &Saving) -> Vec<Advice<'_>> {
    let amount = saving.amount;
    let above_all = |lead: &str| {
        let Some(largest) = &saving.largest else { return String::new() };
        let name = match saving.remedy {
            Remedy::Rereading => names::last_name(largest),
            _ => largest.as_str(),
        };
        format!(", above all {lead}{}", names::brief(name, NAME_COLUMNS))
    };
    let note = match saving.remedy {
        // Avoiding a cache miss saves money but no tokens, so a cause with no price is left out.
        Remedy::CacheMisses => {
            let priced = saving.by_cause.iter().filter(|(_, amount)| amount.cost.is_some());
            return priced.map(|&(cause, amount)| against_misses(saving, cause, amount)).collect();
        }
        Remedy::Model | Remedy::ServiceTier if amount.cost.is_none() => {
            "The saving is unknown, because no request has a price."
        }
        _ if saving.share.is_some_and(|share| share <= 0.0) => {
            "Do not set this: it would have saved nothing, or cost more."
        }
        Remedy::OutputLimit => &format!(
            "Cuts long results{}. The agent may have to fetch them again.",
            above_all("of ")
        ),
        Remedy::CompactionLimit => {
            "Compacts long threads sooner. The agent then forgets details, and reads files again."
        }
        Remedy::DocLimit => {
            "Cuts the project's AGENTS.md. The agent never sees the rest, so put what matters first."
        }
        Remedy::ServiceTier => "The model is the same, but its answers come more slowly.",
        Remedy::Model => "That model may do the work less well, or need more tokens for it.",
        Remedy::Polling => {
            r#"Start AGENTS.md with "Never poll slow work: use one long wait." A hang is then seen later."#
        }
        Remedy::Rereading => {
            r#"Start AGENTS.md with "Reread lines only after they change." The agent may miss your edits."#
        }
    };
    let step = match &saving.value {
        Some(value) => format!("codex -c {}={value}", saving.remedy.name()),
        None if saving.remedy == Remedy::Polling => format!("Stop polling{}", above_all("for ")),
        None => format!("Stop reading files twice{}", above_all("")),
    };
    vec![Advice { saving, amount, step, note: note.into() }]
}

fn against_misses(saving: &Saving, cause: MissCause, amount: Amount) -> Advice<'_> {
    let (when, note) = match cause {
        MissCause::Idle => (
            "after a pause",
            "After a long pause, type /new in place of going on. You must explain the task again.",
        ),
        MissCause::ModelChanged => (
            "on a change of model",
            "Type /new before you change the model. You must explain the task again.",
        ),
        MissCause::EffortChanged => (
            "on a change of effort",
            "Type /new before you change the reasoning effort. You must explain the task again.",
        ),
        MissCause::ServiceTierChanged => (
            "on a change of tier",
            "Type /new before you change the service tier. You must explain the task again.",
        ),
        MissCause::Compaction => (
            "after a compaction",
            "Type /new for each task, so that threads compact less. Earlier tasks are then forgotten.",
        ),
        MissCause::ReasoningDropped => (
            "at a new prompt",
            "Write fewer, fuller prompts, as this model drops its reasoning at each. You steer less often.",
        ),
        MissCause::Unknown => (
            "of unknown cause",
            "Type /new for each task, which only makes these smaller. Earlier tasks are then forgotten.",
        ),
    };
    Advice { saving, amount, step: format!("Avoid cache misses {when}"), note: note.into() }
}
