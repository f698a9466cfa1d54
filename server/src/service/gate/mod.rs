//! The pipeline gate, which answers whether a rollout has landed.
//!
//! A pipeline asks right after it has deployed, when everything that Rollcall has stored may still
//! describe the deployment before. The gate therefore answers only from a read of AWS that began
//! after it was asked. Callers that wait at the same time share those reads.
//!
//! `answering` decides which read an answer may come from, and how long to wait. `judging` makes
//! one read and judges it, and `requirements` checks what else the caller requires. `release`
//! checks that the set has the template that the caller is waiting for.

mod answering;
mod claim;
mod evidence;
mod failed_stacks;
mod judging;
mod operations;
mod read;
mod release;
mod request;
mod requirements;
mod shared_reads;
mod shortfall;

pub use answering::GateService;
pub use release::WantedRelease;
pub use request::{GateCriteria, GateRequest};
