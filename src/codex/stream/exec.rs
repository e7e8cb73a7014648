//! Translates the events of `codex exec --json`, and whole SDK Turns, into plain events.

use crate::codex::content::Failure;
use crate::codex::counters::TokenCount;
use crate::codex::requests::Requests;
use crate::codex::rollout::Output;
use crate::model::event::{AgentSettings, CallEnd, CallId, CallStart, Item, StreamEvent};
use crate::model::{ItemType, Name, Source, Status, Usage};

/// The call ids for exec events (`EXEC_CALL`) and for SDK Turns (`TURN`). Fixed ids are enough,
/// because an input has at most one call of each kind open at a time.
const EXEC_CALL: CallId = 0;
pub const TURN: CallId = 1;

pub enum ExecEvent {
    ThreadStarted(Option<Name>),
    TurnStarted,
    ItemStarted(Item),
    ItemCompleted(Item),
    /// The turn has ended. The usage is the thread's running total, not that of this turn alone.
    TurnEnded(Status, Option<Box<Usage>>, Option<Failure>),

    // The next five variants come only from releases up to 0.42, which may not mark a turn's end.
    UnmarkedRun {
        thread_id: Option<Name>,
        model: Option<Name>,
    },
    Prompt {
        text_bytes: u64,
    },
    Request(Box<Usage>),
    TokenCount(Option<Box<TokenCount>>),
    FatalError,

    Turn(Box<CallStart>, Box<CallEnd>),
    Other,
}

#[derive(Default)]
pub struct Exec {
    /// The id of the thread that the stream most recently started.
    thread_id: Option<Name>,
    call: Option<Box<OpenCall>>,
}

/// The state of the call in progress. `is_unmarked` is set for old releases that may write no end
/// marker. Their call counts as completed if `ends_on_reply` is set: no tool ran after the last
/// reply.
#[derive(Default)]
struct OpenCall {
    end: CallEnd,
    has_turn_started: bool,
    is_unmarked: bool,
    has_failed: bool,
    ends_on_reply: bool,
    requests: Requests,
}

impl Exec {
    pub fn add(&mut self, event: ExecEvent, out: &mut Output) {
        match event {
            ExecEvent::ThreadStarted(thread_id) => _ = self.begin_stream(thread_id, None, out),
            ExecEvent::UnmarkedRun { thread_id, model } => {
                self.begin_stream(thread_id, model, out).is_unmarked = true;
            }
            ExecEvent::TurnStarted => {
                if self.call.as_ref().is_some_and(|call| call.has_turn_started) {
                    self.end_call(Status::Incomplete, out);
                }
                self.open_call(None, out).has_turn_started = true;
            }
            ExecEvent::ItemStarted(item) => {
                self.open_call(None, out).ends_on_reply &= !item.kind.awaits_result();
                out.stream(EXEC_CALL, StreamEvent::ItemStarted(item));
            }
            ExecEvent::ItemCompleted(item) => {
                let call = self.open_call(None, out);
                call.ends_on_reply &= !item.kind.awaits_result();
                call.ends_on_reply |= item.kind == ItemType::AgentMessage;
                out.stream(EXEC_CALL, StreamEvent::ItemCompleted(item));
            }
            ExecEvent::TurnEnded(status, total, failure) => {
                let end = &mut self.open_call(None, out).end;
                end.links.running_total = total.map(|total| *total);
                if let Some(failure) = failure {
                    failure.note_in(end);
                }
                self.end_call(status, out);
            }
            ExecEvent::Prompt { text_bytes } => {
                self.open_call(None, out).end.prompt_bytes = Some(text_bytes);
            }
            ExecEvent::Request(usage) => {
                self.open_call(None, out);
                out.stream(EXEC_CALL, StreamEvent::Request(usage));
            }
            ExecEvent::TokenCount(count) => {
                let requests = &mut self.open_call(None, out).requests;
                if let Some(usage) = requests.token_count(count.as_deref(), true).request {
                    out.stream(EXEC_CALL, StreamEvent::Request(Box::new(usage)));
                }
            }
            ExecEvent::FatalError => self.open_call(None, out).has_failed = true,
            ExecEvent::Turn(start, end) => {
                self.end_stream(Status::Incomplete, out);
                out.stream(TURN, StreamEvent::Started(start));
                out.stream(TURN, StreamEvent::Ended(end));
            }
            ExecEvent::Other => {}
        }
    }

    /// Ends the stream. A call that is still open gets the status passed in `unended`.
    pub fn end_stream(&mut self, unended: Status, out: &mut Output) {
        self.end_call(unended, out);
        self.thread_id = None;
    }

    fn begin_stream(
        &mut self,
        thread: Option<Name>,
        model: Option<Name>,
        out: &mut Output,
    ) -> &mut OpenCall {
        self.end_call(Status::Incomplete, out);
        self.thread_id = thread;
        self.open_call(model, out)
    }

    /// Returns the open call, starting one if there is none. Any event can start a call, because
    /// the input may begin in the middle of a stream.
    fn open_call(&mut self, model: Option<Name>, out: &mut Output) -> &mut OpenCall {
        self.call.get_or_insert_with(|| {
            let start = CallStart {
                source: Some(Source::Exec),
                thread_id: self.thread_id.clone(),
                settings: AgentSettings { model, ..AgentSettings::default() },
                ..CallStart::default()
            };
            out.stream(EXEC_CALL, StreamEvent::Started(Box::new(start)));
            Box::default()
        })
    }

    /// Ends the open call. `status` comes from its end marker, or else from how the stream stopped.
    fn end_call(&mut self, status: Status, out: &mut Output) {
        let Some(call) = self.call.take() else { return };
        let has_no_end = matches!(status, Status::Open | Status::Incomplete);
        let status = if call.has_failed {
            Status::Failed
        } else if has_no_end && call.is_unmarked && call.ends_on_reply {
            Status::Completed
        } else {
            status
        };
        out.stream(EXEC_CALL, StreamEvent::Ended(Box::new(CallEnd { status, ..call.end })));
    }
}
