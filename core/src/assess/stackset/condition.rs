//! The overall condition of one set in one place, whether or not it has an instance there.

use std::fmt;

use super::coverage::GapState;
use super::members::StackCheck;
use super::rollout::InstanceState;
use crate::model::words::count;

/// An instance's state, the check of its stack and the set's coverage, combined into one value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TargetCondition {
    /// There is an instance, and nothing is known that would contradict its state.
    Instance(InstanceState),
    /// AWS calls the instance current, but its stack is missing, unhealthy or modified.
    BrokenStack(StackCheck),
    /// The instance was current at the last read, but it or its stack cannot be verified now.
    Unverified,
    /// The place is among the set's targets, and has no instance.
    Gap(GapState),
}

/// How much attention a condition needs. The variants are listed, and sort, most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    Failed,
    Absent,
    Cancelled,
    Outdated,
    Running,
    Waiting,
    None,
}

impl TargetCondition {
    pub fn urgency(self) -> Urgency {
        match self {
            Self::Instance(InstanceState::Failed) | Self::BrokenStack(_) => Urgency::Failed,
            Self::Instance(InstanceState::Inoperable) | Self::Gap(GapState::Missing) => {
                Urgency::Absent
            }
            Self::Instance(InstanceState::Cancelled) => Urgency::Cancelled,
            Self::Instance(InstanceState::Outdated) => Urgency::Outdated,
            Self::Instance(InstanceState::Running) => Urgency::Running,
            Self::Instance(InstanceState::Pending) => Urgency::Waiting,
            Self::Instance(InstanceState::Current | InstanceState::Skipped)
            | Self::Gap(GapState::Excluded)
            | Self::Unverified => Urgency::None,
        }
    }

    /// Whether the place lacks a sound, current stack, and no active deployment will change that.
    pub fn is_behind(self) -> bool {
        self.urgency() <= Urgency::Outdated
    }

    /// Whether the place lacks a sound, current stack, even if a deployment is on its way to it.
    pub fn lacks_release(self) -> bool {
        self.urgency() != Urgency::None
    }

    /// Whether an active deployment is working on the place, or has yet to reach it.
    pub fn is_deploying(self) -> bool {
        matches!(self.urgency(), Urgency::Running | Urgency::Waiting)
    }
}

impl fmt::Display for TargetCondition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Instance(state) => write!(f, "{state}"),
            Self::BrokenStack(check) => write!(f, "stack {check}"),
            Self::Unverified => write!(f, "unverified"),
            Self::Gap(state) => write!(f, "{state}"),
        }
    }
}

/// Returns a phrase such as `lacks 2 instances and has 1 broken stack`, whose subject is a set.
/// Returns `None` if both counts are zero.
pub fn describe_gaps_and_broken_stacks(missing: usize, broken_stacks: usize) -> Option<String> {
    let mut faults = Vec::new();
    if missing > 0 {
        faults.push(format!("lacks {}", count(missing, "instance")));
    }
    if broken_stacks > 0 {
        faults.push(format!("has {}", count(broken_stacks, "broken stack")));
    }
    if faults.is_empty() {
        None
    } else {
        Some(faults.join(" and "))
    }
}
