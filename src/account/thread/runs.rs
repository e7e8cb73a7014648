//! Tracks the scope (the model, project, labels and so on) in which a thread's requests are made,
//! and divides the requests into runs.
//!
//! A run is a sequence of requests that `--group` cannot tell apart. Items are charged once for
//! each run, and not once for each request. So whatever changes the scope has to end the current
//! run.

use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;

use crate::account::{Purpose, Settings};
use crate::bounded::Recent;
use crate::json::ShortText;
use crate::model::{Labels, Name, Reading, RequestRun, Scope, Usage, is_same_reset, time};
use crate::redact::Printable;

/// The number of quota windows in which the thread's highest reading is remembered.
const MAX_WINDOWS: usize = 8;

#[derive(Default)]
pub struct RequestRuns {
    scope: Scope,
    is_counted: bool,
    purpose: Option<Arc<Purpose>>,
    /// The thread's highest quota reading in each window. Each entry keeps the reset time that the
    /// window's first reading stated.
    highest: Recent<Reading, MAX_WINDOWS>,
    /// The entries of `highest` for the quota windows that the latest response counted against.
    levels: Vec<Reading>,
    /// The current run. A change of scope sets this to `None`, so the next request starts a new
    /// run.
    current: Option<Current>,
}

struct Current {
    run: Arc<RequestRun>,
    /// The period, at most a day, that the run's requests must fall in. It is `None` if there is no
    /// calendar, or the requests have no times.
    times: Option<Range<Timestamp>>,
    /// Whether the run's requests report all the token counts that are needed to price them.
    has_counters: bool,
}

impl RequestRuns {
    pub fn new(scope: Scope) -> RequestRuns {
        RequestRuns { scope, is_counted: true, ..RequestRuns::default() }
    }

    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    pub fn set_labels(&mut self, labels: &Labels) {
        if !Arc::ptr_eq(labels, &self.scope.labels) {
            self.scope.labels = labels.clone();
            self.current = None;
        }
    }

    /// Sets the model for later requests. If `model` is `None`, the current model stays.
    pub fn switch_model(&mut self, model: Option<Name>) {
        if model.is_some() {
            self.set(|scope| &mut scope.model, model);
        }
    }

    /// Sets one field of the scope, and ends the current run if the value has changed.
    pub fn set(&mut self, field: fn(&mut Scope) -> &mut Option<Printable>, name: Option<Name>) {
        let field = field(&mut self.scope);
        if field.as_ref().map(Printable::as_bytes) != name.as_deref() {
            *field = name.map(|name| name.redacted());
            self.current = None;
        }
    }

    pub fn set_plan(&mut self, plan: Option<Printable>) {
        if plan.is_some() && plan != self.scope.plan {
            self.scope.plan = plan;
            self.current = None;
        }
    }

    /// Moves the thread to another project, and ends the current run. `is_repository` is true if
    /// the thread has no Git remote, in which case the project also serves as its repository.
    pub fn move_to(&mut self, project: Printable, is_repository: bool) {
        if is_repository {
            self.scope.repository = Some(project.clone());
        }
        self.scope.project = Some(project);
        self.current = None;
    }

    pub fn set_claim(&mut self, is_counted: bool, purpose: Option<Arc<Purpose>>) {
        if is_counted != self.is_counted || purpose != self.purpose {
            self.is_counted = is_counted;
            self.purpose = purpose;
            self.current = None;
        }
    }

    /// Records a response's quota readings, and returns the level of each window. A level is the
    /// thread's highest reading in that window so far, because readings sometimes go backwards.
    pub fn note_readings(&mut self, readings: &[Reading]) -> &[Reading] {
        if !readings.is_empty() {
            self.levels.clear();
        }
        for reading in readings {
            let is_same_window = |known: &&mut Reading| {
                known.is_of_same_meter(reading) && is_same_reset(known.resets_at, reading.resets_at)
            };
            if let Some(known) = self.highest.iter_mut().rfind(is_same_window) {
                known.used_percent = known.used_percent.max(reading.used_percent);
                self.levels.push(known.clone());
            } else {
                self.highest.push(reading.clone());
                self.levels.push(reading.clone());
            }
        }
        &self.levels
    }

    /// Returns the run to which a request of `call` belongs, starting a new run if necessary. Also
    /// returns how much of each quota window had been used at that request.
    pub fn run_of(
        &mut self,
        usage: &Usage,
        at: Option<ShortText>,
        call: u64,
        settings: &Settings,
    ) -> (&Arc<RequestRun>, Vec<Reading>) {
        let at = settings.calendar.as_ref().and_then(|_| time::parse(&at?));
        if settings.wants.windows {
            self.update_windows(at, settings.wants.runs_by_window);
        }
        let has_counters = usage.can_be_priced();
        let goes_on = |current: &Current| {
            let is_in_time = match (&current.times, at) {
                (Some(times), Some(at)) => times.contains(&at),
                (times, at) => times.is_none() && at.is_none(),
            };
            is_in_time
                && current.has_counters == has_counters
                && (current.run.call == call || !settings.wants.runs_by_call)
        };
        self.current.take_if(|current| !goes_on(current));
        let begin = || {
            let scope = scope_for(&self.scope, self.purpose.as_deref());
            let tariff = settings.prices.tariff(&scope).filter(|_| has_counters);
            let run = Arc::new(RequestRun { scope, at, call, tariff, is_counted: self.is_counted });
            let times =
                settings.calendar.as_ref().zip(at).map(|(calendar, at)| calendar.period(at));
            Current { run, times, has_counters }
        };
        (&self.current.get_or_insert_with(begin).run, self.levels.clone())
    }

    /// Sets the quota windows that a request at the time `at` counts against. They are the windows
    /// of the latest readings, except for any that have reset since. If `ends_run` is true, a
    /// change of windows starts a new run.
    fn update_windows(&mut self, at: Option<Timestamp>, ends_run: bool) {
        if let Some(at) = at {
            self.levels.retain(|level| at < level.resets_at || is_same_reset(at, level.resets_at));
        }
        let resets = self.levels.iter().map(|level| level.resets_at);
        if ends_run && !resets.clone().eq(self.scope.windows.iter().copied()) {
            self.scope.windows = resets.collect();
            self.current = None;
        }
    }
}

/// Returns the scope that the rollout `recorded`, overridden by what the application knew of the
/// call.
fn scope_for(recorded: &Scope, purpose: Option<&Purpose>) -> Scope {
    let mut scope = recorded.clone();
    if let Some(purpose) = purpose {
        if !purpose.labels.is_empty() {
            scope.labels = purpose.labels.clone();
        }
        scope.input = purpose.input.clone().or(scope.input);
        scope.task_id = purpose.task_id.clone().or(scope.task_id);
        scope.service_tier = purpose.service_tier.clone().or(scope.service_tier);
    }
    scope
}
