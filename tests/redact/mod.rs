//! What may never reach the output.

mod privacy;
