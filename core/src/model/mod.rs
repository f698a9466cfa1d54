//! The data that Rollcall reads from AWS, as plain serde types. This module depends on nothing
//! else in the crate.
//!
//! Every type here that derives `Serialize` is stored in the database as JSON. A new field must
//! therefore be optional or have `#[serde(default)]`, and no stored name may change.

mod detail;
mod drift;
mod enums;
mod facts;
mod hashing;
mod ids;
mod operation;
mod organization;
mod preferences;
mod read;
mod release;
mod release_history;
mod stack;
mod stackset;
mod text;
mod time;
mod unknown_status;
mod validation;
pub mod words;

pub use crate::own_enum;
pub use detail::*;
pub use drift::*;
pub use facts::*;
pub use hashing::*;
pub use ids::*;
pub use operation::*;
pub use organization::*;
pub use preferences::*;
pub use read::*;
pub use release::*;
pub use release_history::*;
pub use stack::*;
pub use stackset::*;
pub use text::*;
pub use time::*;
pub use unknown_status::UnknownStatus;
pub use validation::*;
