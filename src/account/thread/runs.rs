//! The scope in which a thread's requests are made, and the runs that they fall into.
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
    /// The thread's highest reading in each window, with the reset that its first reading stated.
    highest: Recent<Reading, MAX_WINDOWS>,
    /// Those of them that the latest response counted against.
    levels: Vec<Reading>,
    /// `None` once the scope has changed.
    current: Option<Current>,
}

struct Current {
    run: Arc<RequestRun>,
    times: Option<Range<Timestamp>>,
    /// The run's requests report all the counters that a price depends on.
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

    /// A record that names no model leaves the model as it was.
    pub fn switch_model(&mut self, model: Option<Name>) {
        if model.is_some() {
            self.set(|scope| &mut scope.model, model);
        }
    }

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

    /// A thread with no remote has its project for its repository, so that moves too.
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

    /// Readings can go backwards, so a request's level is the thread's highest reading so far.
    /// Returns the level for each of the readings.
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

    /// Returns the run to which a request of `call` belongs, and the request's level in each
    /// window.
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

    /// A request that comes with no reading counts against the last windows, unless they have
    /// reset.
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
