//! Explains a finding that has ended although nothing was repaired.
//!
//! Such a finding is reported as *closed*, with a reason, so that its end is not mistaken for an
//! all-clear. Any other finding that ends is *resolved*.

use crate::assess::snapshot::Snapshot;
use crate::assess::stack::nested::stuck_stack_under;
use crate::assess::stackset::AssessedSet;
use crate::assess::stackset::members::find_minority;
use crate::assess::stackset::rollout::InstanceState;
use crate::model::{OperationStatus, Place};
use crate::records::{Finding, FindingKind, SubjectType};

const INSTANCE_REMOVED: &str = "an instance was removed from the set";

/// Returns why `finding` has ended in `places`, or `None` if it was really resolved there.
pub fn closure_reason(
    snapshot: &Snapshot,
    finding: &Finding,
    places: &[Place],
) -> Option<&'static str> {
    match finding.subject.kind {
        SubjectType::Organization => None,
        SubjectType::Stackset => match snapshot.set(&finding.subject.id) {
            Some(set) => reason_in_set(snapshot, set, finding.kind, places),
            None => Some("the StackSet is gone"),
        },
        SubjectType::Account => reason_in_account(snapshot, finding, places),
        SubjectType::Stack => reason_in_account(snapshot, finding, places)
            .or_else(|| reason_in_stack(snapshot, finding)),
    }
}

fn reason_in_account(
    snapshot: &Snapshot,
    finding: &Finding,
    places: &[Place],
) -> Option<&'static str> {
    let account = finding.subject.account_id.as_ref()?;
    if snapshot.inventories.in_account(account).is_empty() {
        return Some("its account is no longer read");
    }
    reason_in_unread_place(snapshot, places)
}

fn reason_in_unread_place(snapshot: &Snapshot, places: &[Place]) -> Option<&'static str> {
    let is_any_unread = places
        .iter()
        .any(|place| snapshot.inventories.get(place).is_none());
    if is_any_unread {
        Some("an account-region is no longer read")
    } else {
        None
    }
}

/// Returns the reason for a finding about a stack whose place is still read.
fn reason_in_stack(snapshot: &Snapshot, finding: &Finding) -> Option<&'static str> {
    let stack_ref = snapshot.stack_of(&finding.subject)?;
    let (inventory, stack) = snapshot.inventories.stack(stack_ref);
    if finding.kind == FindingKind::StackStuck && stuck_stack_under(inventory, stack).is_some() {
        return Some("the stack has recovered, though one that is nested in it is still stuck");
    }
    if stack.root_id.is_none() && snapshot.owner(stack_ref).is_some() {
        return Some("the stack belongs to a StackSet, and is judged with that");
    }
    None
}

/// Returns the reason for a finding about a set that still exists.
fn reason_in_set(
    snapshot: &Snapshot,
    set: &AssessedSet,
    kind: FindingKind,
    places: &[Place],
) -> Option<&'static str> {
    use FindingKind::*;
    match kind {
        InstancesRemoved => Some("it is seven days old, and nothing was restored"),
        ReleaseOverdue if set.verdict.release_max_age.is_none() => {
            Some("`--release-max-age` is no longer set")
        }
        FailuresMasked
        | ReleaseOverdue
        | RolloutFailed
        | RolloutPartial
        | InstanceStackMissing
        | InstanceStackUnhealthy
        | InstanceStackModified => reason_in_instances(set, places, Some(INSTANCE_REMOVED)),
        RolloutStalled | ToleranceSpent => reason_in_instances(set, places, Some(INSTANCE_REMOVED))
            .or_else(|| reason_in_last_deployment(set)),
        Drifted => reason_in_unjudged_instances(set, places),
        ParameterOutlier => reason_in_unjudged_instances(set, places)
            .or_else(|| reason_in_parameters(snapshot, set, places)),
        // Removing the instances is the repair.
        InstanceInoperable => reason_in_instances(set, places, None),
        CoverageGap if set.verdict.coverage.has_no_targets() => {
            Some("the settings no longer declare the set's targets")
        }
        CoverageGap => {
            let without_instance = "an account is no longer expected to have the set";
            reason_in_instances(set, places, Some(without_instance))
        }
        DriftUnchecked if set.verdict.drift_max_age.is_none() => {
            Some("`--drift-max-age` is no longer set")
        }
        OrphanedStack | StacksetPinned | DependsOnMissing => {
            reason_in_unread_place(snapshot, places)
        }
        DriftUnchecked | ClosedAccountInstances | ToleranceUnlimited | ConcurrencyClamped => None,
        // These kinds are never about a set.
        StackStuck | StackDead | StackHanging | StackRolledBack | ResourcesLeftBehind
        | ExportBlocking | AccountUnreadable | CollectorFailing => None,
    }
}

/// Returns the reason if not every one of `places` now has a current instance. `if_removed` is the
/// reason to give for a place that has no instance.
///
/// A failed instance also stops counting as failed when a later canary leaves it out, or when its
/// account is suspended.
fn reason_in_instances(
    set: &AssessedSet,
    places: &[Place],
    if_removed: Option<&'static str>,
) -> Option<&'static str> {
    let states = instance_states_at(set, places);
    if states.iter().flatten().any(|state| state.is_behind()) {
        Some("it no longer applies, though instances are still behind")
    } else if states.contains(&Some(InstanceState::Skipped)) {
        Some("an account was suspended or closed")
    } else if states.contains(&None) {
        if_removed
    } else {
        None
    }
}

/// Returns the reason if one of `places` has no instance that the rules would still judge.
fn reason_in_unjudged_instances(set: &AssessedSet, places: &[Place]) -> Option<&'static str> {
    let states = instance_states_at(set, places);
    if states.contains(&Some(InstanceState::Skipped)) {
        Some("an account was suspended or closed")
    } else if states.contains(&None) {
        Some(INSTANCE_REMOVED)
    } else {
        None
    }
}

/// Returns the reason if the deployment that a finding warned of has not run to its end.
fn reason_in_last_deployment(set: &AssessedSet) -> Option<&'static str> {
    match set.last_deployment()?.status {
        OperationStatus::Failed => Some("the rollout has failed"),
        OperationStatus::Stopped => Some("the rollout was stopped"),
        _ => None,
    }
}

/// Returns the reason if a stack in one of `places` still has a value that most others lack. It
/// ceases to be an outlier when its peers become fewer, or when more stacks differ.
fn reason_in_parameters(
    snapshot: &Snapshot,
    set: &AssessedSet,
    places: &[Place],
) -> Option<&'static str> {
    let stacks = set.members.stacks.iter().flatten().copied();
    let minority = find_minority(stacks, &snapshot.inventories, &snapshot.directory);
    if minority.iter().any(|stack| places.contains(&stack.place)) {
        Some("a stack still differs from most, though no longer from nine in ten")
    } else {
        None
    }
}

/// Returns the state of the instance in each place, or `None` for a place that has no instance.
fn instance_states_at(set: &AssessedSet, places: &[Place]) -> Vec<Option<InstanceState>> {
    let mut states = Vec::new();
    for place in places {
        let index = set
            .data()
            .and_then(|document| document.instance_index(place));
        states.push(index.map(|index| set.verdict.instance_states[index]));
    }
    states
}
