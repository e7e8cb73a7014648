//! The records that start and end turns, give their settings, and replace their context.

use std::mem;

use super::Payload;
use super::decoder::{Common, Decoder, Place, decoder};
use super::message::Message;
use crate::codex::content::Failure;
use crate::json::{Result, Scanner, each_member};
use crate::model::event::{AgentSettings, Event, Input};
use crate::model::{Name, Status};

/// How many of the items that survive a compaction are tracked individually. The tokens of any
/// further items are attributed to the compaction itself.
const MAX_KEPT: usize = 1024;

#[derive(Default)]
pub struct TurnStart {
    pub turn_id: Option<Name>,
    pub root_turn_id: Option<Name>,
    pub kind: TurnKind,
    /// When the turn started, in seconds since 1970. This value survives being copied into a fork,
    /// whereas the record's timestamp is rewritten.
    pub started_at: Option<i64>,
    pub window_tokens: Option<u64>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum TurnKind {
    #[default]
    Ordinary,
    /// The turn was recorded without start and end markers. Codex inserted them later, when it
    /// converted the rollout to the current format.
    MarkedAfterwards,
    /// The turn comes from another agent's session, and Codex made no request for it.
    Imported,
}

decoder! {
    TurnStart usually [b"turn_id", b"model_context_window"]: |start, json| {
        b"turn_attribution" => start.root_turn_id = json.member(b"root_turn_id", Name::read)?,
        b"started_at" => start.started_at = json.whole()?,
        b"model_context_window" => start.window_tokens = json.whole()?,
    }
    |_, common, _| Payload::TurnStarted(TurnStart {
        kind: match common.turn_id.as_deref() {
            Some(id) if id.starts_with(b"rollout-") => TurnKind::MarkedAfterwards,
            Some(id) if id.starts_with(b"external-import-turn-") => TurnKind::Imported,
            _ => TurnKind::Ordinary,
        },
        turn_id: common.turn_id.take(),
        root_turn_id: start.root_turn_id.take().or(common.root_turn_id.take()),
        ..*start
    })
}

#[derive(Default)]
pub struct TurnEnd {
    pub turn_id: Option<Name>,
    pub status: Status,
    pub failure: Option<Failure>,
}

decoder! {
    TurnEnd usually [b"turn_id", b"last_agent_message"]: |end, json| {
        b"error" => end.failure = Failure::read(json)?,
    }
    |kind, common, _| Payload::TurnEnded(TurnEnd {
        turn_id: common.turn_id.take(),
        status: match kind {
            b"turn_aborted" => Status::Aborted,
            _ if end.failure.is_some() => Status::Failed,
            _ => Status::Completed,
        },
        failure: end.failure.take(),
    })
}

#[derive(Default)]
pub struct Rollback {
    turns: Option<u64>,
}

decoder! {
    Rollback: |rollback, json| {
        b"num_turns" => rollback.turns = json.whole()?,
    }
    |_, _, _| Payload::Plain(Event::RolledBack { calls: rollback.turns.unwrap_or(0) })
}

#[derive(Default)]
pub struct TurnContext {
    pub turn_id: Option<Name>,
    pub settings: AgentSettings,
    pub schema_bytes: Option<u64>,
    /// Whether Codex lets every tool's output exceed the token limit by a fifth before truncating
    /// it. If false, only a script's output gets that allowance.
    pub outputs_have_slack: bool,
}

decoder! {
    TurnContext usually [b"turn_id", b"cwd", b"approval_policy", b"model"]: |context, json| {
        b"effort" => Name::read_into(&mut context.settings.effort, json)?,
        b"final_output_json_schema" => context.schema_bytes = json.size_unless_null()?,
        // The releases that write this key are the ones that give every tool the extra fifth.
        b"truncation_policy" => context.outputs_have_slack = json.size_unless_null()?.is_some(),
    }
    |_, common, _| {
        context.turn_id = common.turn_id.take();
        context.settings.folder = common.folder.take();
        context.settings.model = common.model.take();
        Payload::TurnContext(mem::take(context))
    }
}

#[derive(Default)]
pub struct SettingsApplied {
    model: Option<Name>,
    service_tier: Option<Name>,
}

decoder! {
    SettingsApplied: |settings, json| {
        b"thread_settings" => each_member!(json, |key| match key {
            b"model" => Name::read_into(&mut settings.model, json)?,
            b"service_tier" => Name::read_into(&mut settings.service_tier, json)?,
            _ => json.skip()?,
        }),
    }
    |_, common, _| Payload::SettingsApplied {
        thread_id: common.thread_id.take(),
        model: settings.model.take(),
        service_tier: settings.service_tier.take(),
    }
}

#[derive(Default)]
pub struct Compacted {
    kept: Vec<Input>,
}

decoder! {
    Compacted: |compacted, json| {
        b"replacement_history" => compacted.kept = read_history(json)?,
    }
    |_, common, place| {
        for input in &mut compacted.kept {
            input.item.line = place.line;
        }
        let has_summary = common.message_bytes > Some(0);
        Payload::Compacted { has_summary, kept: mem::take(&mut compacted.kept) }
    }
}

/// Reads the items that a compaction keeps in the context. The summary is left out: the accounting
/// works out its size from the next request, as the input tokens that these items do not explain.
fn read_history(json: &mut Scanner) -> Result<Vec<Input>> {
    let mut kept = Vec::new();
    let mut items = json.array();
    while items.next(json)? {
        let mut message = Message::default();
        let mut common = Common::default();
        message.read_rest(json.object(), &mut common, json)?;
        let kind = common.kind;
        let place = Place { line: 0, bytes: 0 };
        if let Some(kind @ (b"message" | b"agent_message" | b"additional_tools")) = kind.as_deref()
            && !message.is_summary()
            && let Payload::Inputs { inputs, .. } = message.payload(kind, &mut common, place)
        {
            kept.extend(inputs.into_iter().take(MAX_KEPT - kept.len()));
        }
    }
    Ok(kept)
}
