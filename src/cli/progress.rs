//! The progress of a long read, as one line on a terminal.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

const QUIET_START: Duration = Duration::from_secs(1);
const REDRAW: Duration = Duration::from_millis(200);
/// No progress is shown for a stream until it has given this many bytes. A slower stream is
/// probably waiting for Codex, and not being read at length.
const MIN_STREAM_BYTES: u64 = 1_000_000;

/// This sequence moves the cursor to the start of the line, and clears the line.
pub const ERASE: &str = "\r\x1b[K";

pub struct Meter {
    started: Instant,
    next_draw: Duration,
    read: u64,
    total: Option<u64>,
}

impl Meter {
    /// Returns `None` unless standard error is a terminal that can erase a line.
    pub fn on_terminal(total_bytes: impl FnOnce() -> Option<u64>) -> Option<Meter> {
        let is_capable = io::stderr().is_terminal()
            && std::env::var_os("TERM").is_none_or(|name| name != "dumb");
        is_capable.then(|| Meter::new(total_bytes()))
    }

    fn new(total: Option<u64>) -> Meter {
        Meter { started: Instant::now(), next_draw: QUIET_START, read: 0, total }
    }

    /// Returns the line to show, if it is time for one.
    pub fn advance(&mut self, bytes: u64) -> Option<String> {
        self.advance_at(bytes, self.started.elapsed())
    }

    fn advance_at(&mut self, bytes: u64, elapsed: Duration) -> Option<String> {
        self.read += bytes;
        if elapsed < self.next_draw || (self.total.is_none() && self.read < MIN_STREAM_BYTES) {
            return None;
        }
        self.next_draw = elapsed + REDRAW;
        let megabytes = |bytes: u64| bytes as f64 / 1e6;
        let (read, rate) = (megabytes(self.read), megabytes(self.read) / elapsed.as_secs_f64());
        Some(match self.total.map(|total| megabytes(total.max(self.read).max(1))) {
            Some(total) => {
                format!("ctxtrace: {:.0}% of {total:.0} MB, {rate:.0} MB/s", 100.0 * read / total)
            }
            None => format!("ctxtrace: {read:.0} MB, {rate:.0} MB/s"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_shows_after_a_second_with_the_share_if_the_size_is_known() {
        let mut file = Meter::new(Some(800_000_000));
        assert_eq!(file.advance_at(100_000_000, Duration::from_millis(999)), None);
        let line = file.advance_at(100_000_000, Duration::from_secs(2));
        assert_eq!(line.as_deref(), Some("ctxtrace: 25% of 800 MB, 100 MB/s"));
        assert_eq!(file.advance_at(1, Duration::from_millis(2_100)), None);

        let mut pipe = Meter::new(None);
        assert_eq!(pipe.advance_at(900, Duration::from_secs(5)), None);
        let line = pipe.advance_at(60_000_000, Duration::from_secs(6));
        assert_eq!(line.as_deref(), Some("ctxtrace: 60 MB, 10 MB/s"));
    }
}
