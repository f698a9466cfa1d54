//! Turns facts into verdicts. Does no I/O and never reads the clock.

pub mod catalogue;
pub mod causes;
pub mod change_set;
pub mod changes;
pub mod coverage;
pub mod directory;
pub mod exports;
pub mod findings;
pub mod fixes;
#[cfg(test)]
pub mod fixture;
pub mod gate;
pub mod health;
pub mod links;
pub mod members;
pub mod outcome;
pub mod places;
pub mod planner;
pub mod preflight;
pub mod progress;
pub mod review;
pub mod rollout;
pub mod root_cause;
pub mod survey;
pub mod tolerance;
