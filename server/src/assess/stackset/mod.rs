//! Verdicts on one StackSet.

mod assessed;
pub mod coverage;
pub mod gate;
pub mod masking;
pub mod members;
pub mod outcome;
pub mod placement;
pub mod planner;
pub mod progress;
pub mod rollout;
pub mod shorthand;
pub mod standing;
pub mod tolerance;
mod verdict;

pub use assessed::AssessedSet;
pub use verdict::Verdict;
