//! Where turns begin and end, and the settings that they run under.

use super::decoder::decoder;
use crate::model::event::{Event, TurnContext, TurnKind, TurnStart};
use crate::model::{Name, Status};

#[derive(Default)]
pub struct Start {
    root_turn_id: Option<Name>,
    started_at: Option<i64>,
    window_tokens: Option<u64>,
}

decoder! {
    Start usually [b"turn_id", b"model_context_window"]: |start, json| {
        b"turn_attribution" => start.root_turn_id = json.member(b"root_turn_id", Name::read)?,
        b"started_at" => start.started_at = json.number()?.whole(),
        b"model_context_window" => start.window_tokens = json.number()?.whole(),
    }
    |_, common, _| Event::TurnStarted(TurnStart {
        kind: match common.turn_id.as_deref() {
            Some(id) if id.starts_with(b"rollout-") => TurnKind::MarkedAfterwards,
            Some(id) if id.starts_with(b"external-import-turn-") => TurnKind::Imported,
            _ => TurnKind::Ordinary,
        },
        turn_id: common.turn_id.take(),
        root_turn_id: start.root_turn_id.take().or(common.root_turn_id.take()),
        started_at: start.started_at,
        window_tokens: start.window_tokens,
    })
}

#[derive(Default)]
pub struct End {
    has_error: bool,
}

decoder! {
    End usually [b"turn_id", b"last_agent_message"]: |end, json| {
        b"error" => end.has_error = json.size_unless_null()?.is_some(),
    }
    |kind, common, _| Event::TurnEnded {
        turn_id: common.turn_id.take(),
        status: match kind {
            b"turn_aborted" => Status::Aborted,
            _ if end.has_error => Status::Failed,
            _ => Status::Completed,
        },
    }
}

#[derive(Default)]
pub struct Rollback {
    turns: Option<u64>,
}

decoder! {
    Rollback: |rollback, json| {
        b"num_turns" => rollback.turns = json.number()?.whole(),
    }
    |_, _, _| Event::RolledBack { turns: rollback.turns.unwrap_or(0) }
}

#[derive(Default)]
pub struct Context {
    effort: Option<Name>,
    schema_bytes: Option<u64>,
    has_truncation_policy: bool,
}

decoder! {
    Context: |context, json| {
        b"effort" => Name::read_into(&mut context.effort, json)?,
        b"final_output_json_schema" => context.schema_bytes = json.size_unless_null()?,
        b"truncation_policy" => context.has_truncation_policy = json.size_unless_null()?.is_some(),
    }
    |_, common, _| Event::TurnContext(TurnContext {
        turn_id: common.turn_id.take(),
        model: common.model.take(),
        effort: context.effort.take(),
        folder: common.folder.take(),
        schema_bytes: context.schema_bytes,
        // The releases that write the policy are those that apply it loosely to every tool.
        outputs_have_slack: context.has_truncation_policy,
    })
}

#[derive(Default)]
pub struct SettingsApplied {
    model: Option<Name>,
    service_tier: Option<Name>,
}

decoder! {
    SettingsApplied: |settings, json| {
        b"thread_settings" => _ = json.fields((), |(), key, json| match key {
            b"model" => Name::read_into(&mut settings.model, json),
            b"service_tier" => Name::read_into(&mut settings.service_tier, json),
            _ => json.skip(),
        })?,
    }
    |_, common, _| Event::SettingsApplied {
        thread_id: common.thread_id.take(),
        model: settings.model.take(),
        service_tier: settings.service_tier.take(),
    }
}
