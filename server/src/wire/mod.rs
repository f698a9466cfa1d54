//! The types of the API, shared by the server, the command line and webhooks. This module knows
//! nothing about HTTP, and none of its types is stored.
//!
//! Other programs rely on these types, so a field may be added but never removed or renamed. Their
//! doc comments become the descriptions in the OpenAPI document.
//!
//! The command line may talk to a server of another release, so the types that it reads are
//! lenient in two ways:
//!
//! - An enum is held in an [`OpenEnum`], which keeps a value that a later release has added.
//! - A field that the command line can do without has `#[serde(default)]`, and its default never
//!   reads as good news. Where the server always sends such a field, `#[schema(required = true)]`
//!   keeps it required in the OpenAPI document.

mod accounts;
mod blind_spots;
mod change_sets;
mod changes;
mod check;
mod counts;
mod drift;
mod exceptions;
mod exports;
mod findings;
mod fixes;
mod gate;
mod history;
mod instances;
mod list;
mod moves;
mod open_enum;
mod operations;
mod plan;
mod prediction;
mod preferences;
mod preflight_request;
mod problem;
mod read;
mod releases;
mod revisions;
mod stacks;
mod stackset_details;
mod stacksets;
mod stages;
mod status;
mod targets;
mod teams;
#[cfg(test)]
mod tests;

pub use accounts::*;
pub use blind_spots::*;
pub use change_sets::*;
pub use changes::*;
pub use check::*;
pub use drift::*;
pub use exceptions::*;
pub use exports::*;
pub use findings::*;
pub use fixes::*;
pub use gate::*;
pub use history::*;
pub use instances::*;
pub use list::*;
pub use moves::*;
pub use open_enum::*;
pub use operations::*;
pub use plan::*;
pub use prediction::*;
pub use preferences::*;
pub use preflight_request::*;
pub use problem::*;
pub use releases::*;
pub use revisions::*;
pub use stacks::*;
pub use stackset_details::*;
pub use stacksets::*;
pub use stages::*;
pub use status::*;
pub use targets::*;
pub use teams::*;
