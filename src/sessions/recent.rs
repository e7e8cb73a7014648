//! The few folders that a call which has just ended can have written to, among years of sessions.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::model::time;
use crate::redact::Printable;

/// A file's time may trail the clock by this much.
const FILE_TIME_SLACK: Duration = Duration::from_secs(2);
/// Codex names a day's folder in its own time zone, which is at most this far behind UTC.
const ZONE_SLACK: SignedDuration = SignedDuration::from_hours(12);

/// The earliest time that a file can show if it was written `since`.
pub fn file_time(since: Timestamp) -> Option<SystemTime> {
    SystemTime::try_from(since).ok()?.checked_sub(FILE_TIME_SLACK)
}

/// Of `roots`, a folder of sessions and its archive: the `YEAR/MONTH/DAY` folders from the thread's
/// first day on, and the archive if it has changed `since`. `None` if the id tells no time.
pub fn folders(roots: &[PathBuf], thread: &Printable, since: Timestamp) -> Option<Vec<PathBuf>> {
    let (sessions, archives) = roots.split_first()?;
    let digits = str::from_utf8(time::of_uuid(thread.as_bytes())?).ok()?.replace('-', "");
    let birth = Timestamp::from_millisecond(i64::from_str_radix(&digits, 16).ok()?).ok()?;
    let day = birth.checked_sub(ZONE_SLACK).ok()?.to_zoned_datetime(TimeZone::UTC).date();
    let mut folders = Vec::new();
    from_date(sessions, &[day.year(), day.month().into(), day.day().into()], &mut folders);
    let has_changed =
        |it: &&PathBuf| it.metadata().and_then(|it| it.modified()).ok() >= file_time(since);
    folders.extend(archives.iter().filter(has_changed).cloned());
    Some(folders)
}

/// Adds all that is in `folder`, but for what is numbered before `date`.
fn from_date(folder: &Path, date: &[i16], found: &mut Vec<PathBuf>) {
    let Some((first, rest)) = date.split_first() else { return found.push(folder.to_owned()) };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.file_name().to_str().and_then(|name| name.parse::<i16>().ok()) {
            Some(number) if number < *first => {}
            Some(number) if number == *first => from_date(&entry.path(), rest, found),
            _ => found.push(entry.path()),
        }
    }
}
