//! Turns a snapshot into findings. There is at most one finding for each kind and subject.
//!
//! Each kind of finding has a rule, and every rule returns an `Answer`: the problem is present, it
//! is absent, or the rule cannot tell. An open finding ends if it is absent, or if its subject is
//! gone. A finding that stays open because nobody can tell is *held*.
//!
//! When a whole subject cannot be read, `all_rules` puts every answer about it in doubt, so no
//! single rule has to.

mod account;
mod all_rules;
mod answer;
mod builder;
mod coverage;
mod draft;
mod evidence;
mod exports;
mod instances;
mod member_stacks;
mod narrowing;
mod orphans;
mod outliers;
mod overdue_release;
mod preferences;
mod rollout;
mod running_rollout;
mod set_context;
mod set_drift;
mod severity;
mod stack;
#[cfg(test)]
mod tests;

pub use account::CLOSED_REGION_ADVICE;
pub use all_rules::find;
pub use builder::Findings;
pub use coverage::is_recent_delete;
pub use evidence::{describe_failures, is_description_of_failures};
pub use narrowing::{Narrower, generic_title};
