//! The API's types, shared by the server, the command line and webhooks. Knows no HTTP.
//!
//! Programs rely on these: a field may be added, and never removed or renamed. None of them is stored.

mod accounts;
mod blind_spots;
mod exports;
mod findings;
mod gate;
mod history;
mod instances;
mod list;
mod operations;
mod plan;
mod preferences;
mod problem;
mod read;
mod revisions;
mod stacks;
mod stacksets;
mod status;
mod targets;
mod teams;

pub use accounts::*;
pub use blind_spots::*;
pub use exports::*;
pub use findings::*;
pub use gate::*;
pub use history::*;
pub use instances::*;
pub use list::*;
pub use operations::*;
pub use plan::*;
pub use problem::*;
pub use revisions::*;
pub use stacks::*;
pub use stacksets::*;
pub use status::*;
pub use targets::*;
pub use teams::*;
