//! The data that Rollcall produces and stores itself: findings, mutes, alerts, history, template
//! revisions, past states and access tokens. What AWS reported is in `model`.
//!
//! These types are stored formats. A new field needs `#[serde(default)]`, and the stored name of a
//! field or variant must never change. The API has its own types, in `wire`.

mod access;
mod affected_area;
mod alert;
mod events;
mod extent;
mod finding;
mod fix;
mod history;
mod mute;
mod open_finding;
mod past;
mod past_set;
mod progress;
mod release;
mod revision;
mod route;
mod severity;
mod subject;

pub use access::*;
pub use affected_area::*;
pub use alert::*;
pub use events::*;
pub use extent::*;
pub use finding::*;
pub use fix::*;
pub use history::*;
pub use mute::*;
pub use open_finding::*;
pub use past::*;
pub use past_set::*;
pub use progress::*;
pub use release::*;
pub use revision::*;
pub use route::*;
pub use severity::*;
pub use subject::*;
