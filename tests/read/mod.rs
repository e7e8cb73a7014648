//! Files, folders and streams.

mod damage;
mod encodings;
mod home;
mod many_inputs;
