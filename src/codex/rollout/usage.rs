//! The records of what a request was billed.

use super::decoder::decoder;
use crate::codex::counters::{Counters, Info};
use crate::model::event::{Event, UsageRecord};
use crate::model::{Counter, Name};

#[derive(Default)]
pub struct Count(Info);

decoder! {
    Count usually [b"info", b"rate_limits"]: |count, json| {
        b"info" => count.0.read(json)?,
    }
    |_, _, _| Event::TokenCount(count.0.checked()?)
}

#[derive(Default)]
pub struct Record {
    response_id: Option<Name>,
    usage: Counters,
    total: Counters,
}

decoder! {
    Record: |record, json| {
        b"response_id" => Name::read_into(&mut record.response_id, json)?,
        b"usage" => record.usage.read(json)?,
        b"thread_token_usage" => record.total.read(json)?,
    }
    |_, common, _| record.usage.of_request()?.map_or(Event::Other, |usage| {
        Event::UsageRecord(Box::new(UsageRecord {
            thread_id: common.thread_id.take(),
            root_turn_id: common.root_turn_id.take(),
            response_id: record.response_id.take(),
            model: common.model.take(),
            usage,
            total_input: record.total.checked().ok().flatten().map(|total| total[Counter::Input]),
        }))
    })
}

#[derive(Default)]
pub struct ApprovalReview {
    usage: Counters,
    /// The reviewer's model, if this is a response of the reviewer at all.
    reviewer: Option<Option<Name>>,
}

decoder! {
    ApprovalReview: |review, json| {
        b"token_usage" => review.usage.read(json)?,
        b"guardian" => review.reviewer = json.fields(None, |model, key, json| match key {
            b"model" => Name::read_into(model, json),
            _ => json.skip(),
        })?,
    }
    |_, _, _| match (review.reviewer.take(), review.usage.of_request()) {
        (Some(model), Ok(Some(usage))) => Event::ApprovalReview { model, usage },
        _ => Event::Other,
    }
}
