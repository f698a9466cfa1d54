//! Verdicts on one StackSet.
//!
//! [`AssessedSet`] is the entry point. It joins a [`Verdict`], which needs only the set's own
//! document and the tree, with `members`, which compares the set with the member accounts.

mod assessed;
mod assessed_operations;
mod assessed_targets;
pub mod attribution;
pub mod condition;
pub mod coverage;
pub mod declarations;
mod drift;
pub mod earlier_failures;
pub mod expected;
pub mod gate;
pub mod holds;
pub mod judged_deployment;
pub mod masking;
pub mod members;
mod narrowing;
pub mod needed_change;
pub mod outcome;
pub mod owner;
pub mod planner;
pub mod progress;
pub mod reach;
pub mod releases;
pub mod retention;
pub mod revisions;
pub mod rollout;
pub mod shorthand;
pub mod stage_progress;
pub mod target;
pub mod tolerance;
mod verdict;

pub use assessed::AssessedSet;
pub use assessed_targets::ParameterDifference;
pub use verdict::Verdict;
