//! Decides when to read: passes one after another, and polls and events in between. All of that
//! happens only while this process holds the lease.

mod cues;
mod listener;
mod places;
mod poll;
mod poll_intervals;
mod scheduler;

pub use scheduler::Scheduler;
