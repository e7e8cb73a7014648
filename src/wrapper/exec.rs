//! The wrapper in front of a command that prints the events of `codex exec --json`.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::Path;

use jiff::{SignedDuration, Timestamp};

use super::child::{Child, Stdin};
use super::{CANNOT_START, Recorder};
use crate::account::{Accounts, Settings};
use crate::codex::Records;
use crate::codex::arguments::{CodexFlags, Prompt};
use crate::model::event::{Record, StreamEvent};
use crate::model::{Call, Snapshot, Status, Summary, time};
use crate::read::measure;

pub fn run(
    command: &[OsString],
    mut flags: CodexFlags,
    workspace: &Path,
    mut settings: Settings,
    recorder: &mut Recorder,
) -> io::Result<u8> {
    let snapshot = &mut settings.snapshot;
    snapshot.workspace = Some(measure::workspace(workspace, settings.top).into());
    // Measure the schema only if it is a regular file. A pipe can be read only once, and the
    // command needs it.
    if let Some(schema) =
        flags.schema.take().filter(|path| path.is_file() && snapshot.output_schema_bytes.is_none())
    {
        match measure::schema_bytes(&schema) {
            Ok(bytes) => snapshot.output_schema_bytes = Some(bytes),
            Err(error) => (recorder.warn)(format!("cannot measure {}: {error}", schema.display())),
        }
    }
    if snapshot.input_text_bytes.is_some() {
        flags.prompt = Prompt::Elsewhere;
    }
    let stdin = if flags.prompt.may_be_on_stdin() { Stdin::Counted } else { Stdin::Inherited };
    let mut run = Run { flags: &flags, settings: &settings, workspace, since: time::now() };
    let exit_status = super::relay(command, stdin, recorder, |output, child, recorder| {
        run.follow(output, Some(child), recorder)
    })?;
    Ok(exit_status.unwrap_or_else(|| run.follow(io::empty(), None, recorder)))
}

struct Run<'a> {
    flags: &'a CodexFlags,
    settings: &'a Settings,
    workspace: &'a Path,
    /// The next call cannot have begun before this time.
    since: Timestamp,
}

impl Run<'_> {
    /// Records the calls among `events`, and returns the exit status of the command that wrote
    /// them.
    fn follow(&mut self, events: impl Read, child: Option<&Child>, recorder: &mut Recorder) -> u8 {
        let Run { flags, settings, .. } = *self;
        let mut take = |summary| {
            // A line that is not an event gets no warning, and is only counted in `skipped_lines`.
            if let Summary::Call(call) = summary {
                self.record(call, child, recorder);
            }
        };
        let mut accounts = Accounts::new(settings, None, None, &mut take);
        accounts.announce_call(Snapshot::default());
        let mut add = |mut record| {
            // Exec events name no model. Take the settings from the command's flags, so that a call
            // can be priced even if its rollout is not found.
            if let Record::Stream(_, StreamEvent::Started(start)) = &mut record {
                start.settings = start.settings.clone().or(flags.settings.clone());
            }
            accounts.add(record);
        };
        let mut records = Records::new(events, &mut add);
        while records.next() {}
        // Wait for the exit before finishing, so that a call that is still open is completed from a
        // rollout that Codex has finished writing.
        let exit_status = child.map_or(CANNOT_START, Child::wait);
        let read = records.close();
        accounts.finish();
        recorder.finish(read);
        exit_status
    }

    fn record(&mut self, mut call: Box<Call>, child: Option<&Child>, recorder: &mut Recorder) {
        let has_no_end = call.status == Status::Open || call.scope.source.is_none();
        if has_no_end {
            let is_interrupted = child.is_some_and(Child::is_interrupted);
            call.status = if is_interrupted { Status::Aborted } else { Status::Failed };
        }
        let recorded = recorder.complete(&mut call, self.since, !has_no_end);
        let began = time::instant(&call.started_at);
        let just_after = began.and_then(|at| at.checked_add(SignedDuration::from_millis(1)).ok());
        self.since = just_after.unwrap_or_else(time::now);

        // Write no line if the command succeeded without making a call, as `codex --version` and
        // `codex exec fork` do.
        let shows_no_work =
            call.started_at.is_none() && call.tally.counts.is_empty() && call.pending.is_empty();
        if has_no_end && shows_no_work && child.is_some_and(Child::has_succeeded) {
            if call.scope.source.is_none() && !self.flags.has_json {
                (recorder.warn)("the command printed no Codex events: is --json missing?".into());
            }
            return;
        }
        if let Some(child) = child.filter(|_| call.number == 1) {
            call.input_text_bytes =
                self.flags.prompt.bytes(child.stdin_bytes(), call.input_text_bytes);
        }
        recorder.append(&call, recorded, self.workspace);
    }
}
