//! The scope that a thread's requests are made in, and the runs that they fall into.

use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;

use crate::account::Settings;
use crate::json::ShortText;
use crate::model::{Labels, Name, RequestRun, Scope, Usage, time};
use crate::redact::Printable;

pub struct RequestRuns {
    scope: Scope,
    /// `None` once the scope has changed.
    current: Option<Current>,
}

struct Current {
    run: Arc<RequestRun>,
    times: Option<Range<Timestamp>>,
    /// Its requests report all that a price depends on.
    has_counters: bool,
}

impl RequestRuns {
    pub fn new(scope: Scope) -> RequestRuns {
        RequestRuns { scope, current: None }
    }

    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    pub fn set_labels(&mut self, labels: &Labels) {
        if !Arc::ptr_eq(labels, &self.scope.labels) {
            (self.scope.labels, self.current) = (labels.clone(), None);
        }
    }

    /// A record that names no model leaves it as it was.
    pub fn switch_model(&mut self, model: Option<Name>) {
        if model.is_some() {
            self.set(|scope| &mut scope.model, model);
        }
    }

    pub fn set(&mut self, field: fn(&mut Scope) -> &mut Option<Printable>, name: Option<Name>) {
        let field = field(&mut self.scope);
        if field.as_ref().map(Printable::as_bytes) != name.as_deref() {
            (*field, self.current) = (name.map(|name| name.redacted()), None);
        }
    }

    /// The period of a request of `call`.
    pub fn of(
        &mut self,
        usage: &Usage,
        at: Option<ShortText>,
        call: u64,
        settings: &Settings,
    ) -> &Arc<RequestRun> {
        let at = settings.calendar.as_ref().and_then(|_| time::parse(&at?));
        let has_counters = usage.can_be_priced();
        let goes_on = |current: &Current| {
            let is_in_time = match (&current.times, at) {
                (Some(times), Some(at)) => times.contains(&at),
                (times, at) => times.is_none() && at.is_none(),
            };
            is_in_time
                && current.has_counters == has_counters
                && (current.run.call == call || !settings.has_period_per_call)
        };
        self.current.take_if(|current| !goes_on(current));
        let begin = || {
            let tariff = settings.prices.tariff(&self.scope).filter(|_| has_counters);
            let run = Arc::new(RequestRun { scope: self.scope.clone(), at, call, tariff });
            let times =
                settings.calendar.as_ref().zip(at).map(|(calendar, at)| calendar.period(at));
            Current { run, times, has_counters }
        };
        &self.current.get_or_insert_with(begin).run
    }
}
