//! Matches up the different records of one call, so that each call is complete and is counted once.
//!
//! The same call can turn up at three levels of detail. Its *rollout* has every request and item. A
//! *stored line* has its sums and a few items. An *SDK call* has only its thread's running total.
//! This stage gives each call the fullest detail that can be found, and gives a sum every token
//! once.
//!
//! # An example
//!
//! A thread makes two calls, of 100 and 200 input tokens. The second starts a subagent, which uses
//! 50. A user sums an exec log of the second call, labelled `step=fix`, and a copy of the thread's
//! rollout that was made after the first call.
//!
//! 1. The exec call reports the running total, 300. The [`Matcher`] looks in the Codex home, in the
//!    folder of the day that the thread's id gives, and finds the recorded call that ended on that
//!    total. The exec call takes its usage, 200, and gains the subagent's 50 as delegated work. For
//!    the filter, that is all.
//! 2. For a sum, [`SumJoin`] notes that those two recorded calls are wanted, with the label
//!    `step=fix`, and sets the exec call aside.
//! 3. The rollouts among the inputs are read. The copy gives the requests of the first call, 100.
//! 4. The rollouts in the home are read for the wanted calls, and give 200 and 50 under the label.
//!    The first call is there too, but it is not wanted, and has been counted already.
//! 5. The calls that were set aside are settled. The exec call's requests have been counted, so it
//!    adds only to the number of calls. Had its rollout not been found, its usage would now have
//!    been sent as a `Lump`, with a `Gap` that says what is not known of it.
//!
//! The sum is 350, in whichever order the inputs were named.

mod delegated;
mod index;
mod likeness;
mod lumps;
mod matcher;
mod recorded;
mod search;
mod sums;

pub use index::Index;
pub use matcher::{Match, Matcher};
pub use sums::SumJoin;
