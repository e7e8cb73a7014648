//! The records of what a request was billed, and of how much quota is left.

use jiff::{SignedDuration, Timestamp};

use super::Payload;
use super::decoder::decoder;
use crate::codex::counters::{Counters, Info};
use crate::json::{Result, Scanner, ShortText, each_member};
use crate::model::event::{Event, Quota};
use crate::model::{Counter, Name, Reading, Tokens, Usage, time};
use crate::redact::{self, Printable};

#[derive(Default)]
pub struct Count {
    info: Info,
    limits: Option<RateLimits>,
}

decoder! {
    Count usually [b"info", b"rate_limits"]: |count, json| {
        b"info" => count.info.read(json)?,
        b"rate_limits" => count.limits = RateLimits::read(json)?,
    }
    |_, _, _| Payload::TokenCount(count.info.checked()?.map(Box::new), count.limits.take())
}

/// The `rate_limits` of a `token_count`: the account's plan and up to two quota windows. Either of
/// `primary` and `secondary` can be the longer window, so their order is not relied on.
#[derive(Default)]
pub struct RateLimits {
    limit: Option<ShortText>,
    plan: Option<ShortText>,
    meters: [Option<Meter>; 2],
}

/// One quota window, such as five hours or a week, and how much of it has been used.
#[derive(Clone, Copy)]
struct Meter {
    used_percent: f64,
    minutes: u32,
    /// When the window resets: in seconds since 1970 or, if `is_relative` is set (older releases),
    /// in seconds after the record's timestamp.
    resets: u32,
    is_relative: bool,
}

impl RateLimits {
    /// Reads a `rate_limits` value. Returns `None` if it has neither a plan nor a complete window.
    fn read(json: &mut Scanner) -> Result<Option<RateLimits>> {
        let mut limits = RateLimits::default();
        each_member!(
            json,
            [b"limit_id", b"limit_name", b"primary", b"secondary", b"credits", b"plan_type"],
            |key| match key {
                b"limit_id" => json.short_text_into(&mut limits.limit)?,
                b"primary" => limits.meters[0] = Meter::read(json)?,
                b"secondary" => limits.meters[1] = Meter::read(json)?,
                b"plan_type" => json.short_text_into(&mut limits.plan)?,
                _ => json.skip()?,
            }
        );
        let says_something = limits.plan.is_some() || limits.meters.iter().any(Option::is_some);
        Ok(says_something.then_some(limits))
    }

    /// Returns whether both have the same limit id, plan and window lengths, ignoring how much is
    /// used.
    pub fn has_same_meters(&self, other: &RateLimits) -> bool {
        let minutes = |limits: &RateLimits| limits.meters.map(|meter| Some(meter?.minutes));
        self.limit == other.limit && self.plan == other.plan && minutes(self) == minutes(other)
    }

    pub fn plan(&self) -> Option<Printable> {
        self.plan.map(|plan| redact::name(&plan))
    }

    /// Converts the limits to a [`Quota`]. `written_at` is the record's timestamp, which is parsed
    /// only if `wants_time` is set or a reset time is relative to it.
    pub fn to_quota(&self, written_at: Option<ShortText>, wants_time: bool) -> Quota {
        let record_time = || time::parse(&written_at?);
        let plan = self.plan();
        // Releases that write no `limit_id` have a single limit, which later releases call `codex`.
        let limit = self.limit.map_or_else(|| Printable::trusted("codex"), |it| redact::name(&it));
        let reading = |meter: Meter| {
            let origin = if meter.is_relative { record_time()?.as_second() } else { 0 };
            let origin = Timestamp::from_second(origin).ok()?;
            Some(Reading {
                limit: limit.clone(),
                // Some releases write 299 minutes for five hours and 10079 for a week, so round
                // those up.
                window_minutes: u64::from(meter.minutes) + u64::from(meter.minutes % 60 == 59),
                used_percent: meter.used_percent,
                resets_at: origin
                    .checked_add(SignedDuration::from_secs(meter.resets.into()))
                    .ok()?,
                plan: plan.clone(),
            })
        };
        let readings = self.meters.into_iter().flatten().filter_map(reading).collect();
        Quota { readings, at: wants_time.then(record_time).flatten(), plan }
    }
}

impl Meter {
    fn read(json: &mut Scanner) -> Result<Option<Meter>> {
        let mut used = None;
        let mut minutes = None;
        let mut resets_at = None;
        let mut resets_in = None;
        each_member!(json, [b"used_percent", b"window_minutes", b"resets_at"], |key| match key {
            b"used_percent" => used = json.decimal()?.filter(|it| (0.0..=1000.0).contains(it)),
            b"window_minutes" => minutes = json.whole()?,
            b"resets_at" => resets_at = json.whole()?,
            b"resets_in_seconds" => resets_in = json.whole()?,
            _ => json.skip()?,
        });
        let (Some(used_percent), Some(minutes), Some(resets)) =
            (used, minutes, resets_at.or(resets_in))
        else {
            return Ok(None);
        };
        Ok(Some(Meter { used_percent, minutes, resets, is_relative: resets_at.is_none() }))
    }
}

/// A `token_usage_record`, of which there is one for each response.
pub struct UsageRecord {
    pub thread_id: Option<Name>,
    pub root_turn_id: Option<Name>,
    pub response_id: Option<Name>,
    pub model: Option<Name>,
    pub usage: Usage,
    /// The thread's input tokens so far.
    pub total_input: Option<Tokens>,
}

#[derive(Default)]
pub struct Record {
    response_id: Option<Name>,
    usage: Counters,
    total: Counters,
}

decoder! {
    Record usually [
        b"thread_id", b"turn_id", b"session_id", b"root_turn_id", b"response_id", b"model", b"usage",
        b"turn_token_usage", b"thread_token_usage"
    ]: |record, json| {
        b"response_id" => Name::read_into(&mut record.response_id, json)?,
        b"usage" => record.usage.read(json)?,
        b"thread_token_usage" => record.total.read(json)?,
    }
    |_, common, _| record.usage.of_request()?.map_or(Payload::Other, |usage| {
        Payload::UsageRecord(Box::new(UsageRecord {
            thread_id: common.thread_id.take(),
            root_turn_id: common.root_turn_id.take(),
            response_id: record.response_id.take(),
            model: common.model.take(),
            usage,
            total_input: record.total.checked().ok().flatten().map(|total| total[Counter::Input]),
        }))
    })
}

/// Decodes the usage of a request made by the approval reviewer, the model that decides whether to
/// allow an action. The reviewer's own rollout records the same request.
#[derive(Default)]
pub struct ApprovalReview {
    usage: Counters,
    /// `None` if the response is not the reviewer's. If it is, holds the reviewer's model, where
    /// known.
    reviewer: Option<Option<Name>>,
}

decoder! {
    ApprovalReview: |review, json| {
        b"token_usage" => review.usage.read(json)?,
        b"guardian" => {
            let is_present = json.peek()? == b'{';
            review.reviewer = is_present.then_some(json.member(b"model", Name::read)?)
        },
    }
    |_, _, _| match (review.reviewer.take(), review.usage.of_request()) {
        (Some(model), Ok(Some(usage))) => {
            Payload::Plain(Event::ApprovalReview { model, usage: Box::new(usage) })
        }
        _ => Payload::Other,
    }
}
