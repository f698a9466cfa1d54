//! `rollcall preflight` predicts what a deployment would change, and where it would fail.
//!
//! `command` handles one set. `terraform` and `manifest` turn a repository's files into the
//! requests for several, which `review` makes and sums up.

mod check_flags;
mod command;
mod manifest;
mod markdown;
mod nested_files;
mod parameters;
mod planned;
mod preferences;
mod report;
mod review;
mod shorthand;
mod terminal;
mod terraform;
mod wording;

pub use check_flags::CheckFlags;
pub use command::{Arguments, run};
pub use parameters::parse_parameters;
pub use terminal::{print_limits, print_prediction};
