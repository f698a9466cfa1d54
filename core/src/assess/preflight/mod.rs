//! Predicts what an update of a StackSet would change and where it would fail, from what is known
//! about its accounts.
//!
//! `candidates` selects the instances that the update reaches, `instance` examines each of them,
//! `name_claims` compares the fixed names that they need, and `verdict` works out what AWS would make
//! of the whole rollout. [`predict`] puts it together.

mod candidates;
mod checklist;
mod examination;
mod exports;
mod inputs;
mod instance;
mod instance_changes;
mod name_claims;
mod name_holders;
mod nested;
mod omitted;
mod override_lookups;
mod overrides;
mod predict;
mod prediction;
mod problems;
mod proposal;
mod refusal;
mod removal;
mod request_checks;
mod signals;
#[cfg(test)]
mod tests;
mod unknown_values;
mod validity;
mod verdict;
mod warnings;

pub use self::candidates::{Candidate, Overrides, RunningTemplate, UpdateTargets};
pub use self::instance_changes::{
    InstanceAction, InstanceChange, StepCounts, select_changed_instances,
};
pub use self::nested::{MAX_NESTED_STACKS, WantedChildren};
pub use self::predict::{PredictionRun, predict};
pub use self::prediction::{
    Affected, Obstacle, PredictedCause, Prediction, PreflightVerdict, RegionOutlook, Warning,
    WarningKind,
};
pub use self::proposal::{
    Alongside, DeployedChild, HolderTemplate, Omitted, PresentSet, Proposal, ProposedUpdate,
    UnknownValues,
};
