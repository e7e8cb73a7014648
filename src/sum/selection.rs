//! The value that a request has for a key, and whether it is among those asked for.

use jiff::Timestamp;

use super::family::Family;
use crate::model::time::Calendar;
use crate::model::{Key, Named, Scope};
use crate::redact::Printable;

#[derive(Clone)]
pub struct Selection {
    pub calendar: Calendar,
    /// A request must have one of the values that are given for each key.
    pub conditions: Vec<(Key, Option<Printable>)>,
}

/// Whose tokens they are, and when they were spent.
#[derive(Clone, Copy)]
pub struct ScopeAndTime<'a> {
    pub scope: &'a Scope,
    pub at: Option<Timestamp>,
}

impl Selection {
    pub fn selects(&self, whose: ScopeAndTime, family: &Family) -> bool {
        self.calendar.selects(whose.at) && self.meets_conditions(whose, family)
    }

    pub fn meets_conditions(&self, whose: ScopeAndTime, family: &Family) -> bool {
        let is_met = |(key, _): &(Key, _)| {
            let value = self.value(key, whose, family);
            self.conditions.iter().any(|other| other.0 == *key && other.1 == value)
        };
        self.conditions.iter().all(is_met)
    }

    pub fn value(
        &self,
        key: &Key,
        ScopeAndTime { scope, at }: ScopeAndTime,
        family: &Family,
    ) -> Option<Printable> {
        let date = |len: usize| {
            let date = self.calendar.zone.to_datetime(at?).date().to_string();
            Some(Printable::trusted(date.get(..len)?))
        };
        match key {
            Key::Day => date("2026-01-31".len()),
            Key::Month => date("2026-01".len()),
            Key::Model => scope.model.clone(),
            Key::Effort => scope.effort.clone(),
            Key::ServiceTier => scope.service_tier.clone(),
            Key::Project => scope.project.clone(),
            Key::Role => scope.role.map(|role| Printable::trusted(role.name())),
            Key::Thread => scope.thread_id.clone(),
            Key::Task => family.task_of(scope).cloned(),
            Key::Label(label) => scope.labels.get(label).cloned(),
            Key::Category | Key::Origin | Key::Path => None,
        }
    }
}
