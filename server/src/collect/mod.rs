//! Keeps the fleet and the database current.
//!
//! Three parts work together. `schedule` decides when to read, from the clock and from events.
//! `read` takes what is due from AWS
//! into the fact store. `publish` judges the facts, commits the result to the database, and then
//! makes it the published fleet, which is what requests read.

mod collector;
mod event_log;
mod fact_store;
mod publish;
mod published_fleet;
pub mod read;
mod refreshes;
mod schedule;
mod scope_key;
mod settings;
mod unmatched;

pub use collector::Collector;
pub use published_fleet::{CollectorStatus, PublishedFleet};
pub use refreshes::RefreshKind;
pub use settings::{Administrator, Administrators, CollectSettings};
