//! Works out what an operator must know before deploying to instances that are behind.
//!
//! A retry is not always right: the instances may be behind because somebody was removing them, or
//! stopped a bad rollout on purpose.

use itertools::Itertools;

use crate::assess::organization::Directory;
use crate::assess::stackset::AssessedSet;
use crate::assess::stackset::attribution::FailureAttribution;
use crate::assess::stackset::rollout::InstanceState;
use crate::model::words::list;
use crate::model::{Action, DetailedStatus, Instance, Operation, OperationStatus};

/// How many of a set's newest deployments count as recent.
const RECENT_DEPLOYMENTS: usize = 2;

/// Why some instances are behind, where that affects what to do about them.
pub enum RetryCaution {
    /// A removal did not finish, and it is not known whether it was to keep the stacks.
    RemovalHiddenByDriftCheck,
    RemovalStopped,
    RemovalUnfinished,
    /// A recent removal of the set was stopped, although not in these instances.
    RemovalRecentlyStopped,
    /// The rollout was stopped, and a later update succeeded in other instances.
    RolloutStoppedThenUpdated,
    RolloutStopped,
    /// The rollout failed in accounts that have since been closed or suspended.
    FailedInClosedAccounts {
        account_labels: Vec<String>,
    },
    /// The last update left the instances out, and it has failed in accounts that are not shown.
    LeftOutAndFailedElsewhere,
    /// The last update left the instances out, as a canary would.
    LeftOut,
    /// The operation halted before it reached the instances.
    NotTried,
}

impl RetryCaution {
    /// Returns the caution as it appears in a fix's summary.
    pub fn sentence(self) -> String {
        match self {
            Self::RemovalHiddenByDriftCheck => String::from(
                "A removal did not finish, and a drift check has since hidden whether the stacks \
                 were to be kept. If these accounts are still to lose the set, repeat the \
                 delete-stack-instances call that was made.",
            ),
            Self::RemovalStopped => String::from(
                "Somebody stopped this removal. Find out why, and go on with it only if these \
                 accounts are still to lose the set.",
            ),
            Self::RemovalUnfinished => String::from(
                "A removal did not finish. Go on with it only if these accounts are still to lose \
                 the set.",
            ),
            Self::RemovalRecentlyStopped => String::from(
                "Somebody lately stopped a removal of this set. Check that these accounts are to \
                 keep it before you deploy.",
            ),
            Self::RolloutStoppedThenUpdated => String::from(
                "An earlier rollout was stopped, and a later update went well elsewhere. If that \
                 one mended the template, roll it out further.",
            ),
            Self::RolloutStopped => String::from(
                "Somebody stopped this rollout, perhaps because its template is bad. Find out why \
                 before you deploy it to the rest.",
            ),
            Self::FailedInClosedAccounts { account_labels } => format!(
                "The rollout failed in {}, which is closed or suspended now. That does not hold a \
                 retry up, which leaves it out.",
                list(account_labels)
            ),
            Self::LeftOutAndFailedElsewhere => String::from(
                "This set has failed in other accounts. Find out why before you roll it out to \
                 these.",
            ),
            Self::LeftOut => {
                String::from("If the last update was a canary and went well, roll it out further.")
            }
            Self::NotTried => String::from(
                "These instances were not tried, because the operation halted elsewhere. Deploy to \
                 them once what failed there is cleared.",
            ),
        }
    }
}

/// Returns the most important caution for the instances with these indexes. Returns `None` if the
/// set's known causes of failure are all that there is to say.
pub fn caution_before_retry(
    set: &AssessedSet,
    directory: &Directory,
    indexes: &[usize],
) -> Option<RetryCaution> {
    let data = set.data()?;
    let attribution = FailureAttribution::new(data);
    let instances = indexes.iter().map(|&index| &data.instances[index]);
    let deployments: Vec<&Operation> = instances
        .clone()
        .filter_map(|instance| attribution.deployment_of(instance))
        .unique_by(|operation| &operation.id)
        .collect();

    // 1. Somebody may want these instances gone.
    for instance in instances {
        // After a drift check, an instance names that check and no longer the removal.
        if attribution.is_being_removed(instance)
            && attribution.deployment_named_by(instance).is_none()
        {
            return Some(RetryCaution::RemovalHiddenByDriftCheck);
        }
    }
    if deployments.iter().copied().any(is_stopped_removal) {
        return Some(RetryCaution::RemovalStopped);
    }
    if deployments
        .iter()
        .any(|operation| operation.action == Action::Delete)
    {
        return Some(RetryCaution::RemovalUnfinished);
    }
    if recent_deployments(set).any(is_stopped_removal) {
        return Some(RetryCaution::RemovalRecentlyStopped);
    }

    // 2. Somebody may have stopped the rollout on purpose.
    if set.was_last_update_stopped() {
        return Some(RetryCaution::RolloutStopped);
    }
    if let Some(caution) = caution_about_stopping(set, &deployments) {
        return Some(caution);
    }

    // 3. The failure that halted the rollout may be in an account that no longer counts.
    let are_all_left_out = indexes
        .iter()
        .all(|&index| set.verdict.instance_states[index] == InstanceState::Outdated);
    if !are_all_left_out {
        let account_labels = closed_accounts_that_failed(set, directory, &attribution);
        if !account_labels.is_empty() {
            return Some(RetryCaution::FailedInClosedAccounts { account_labels });
        }
    }

    // 4. Without a cause of failure, explain why the instances are behind all the same.
    if !set.verdict.causes.is_empty() {
        None
    } else if !are_all_left_out {
        Some(RetryCaution::NotTried)
    } else if set.verdict.has_failed_elsewhere {
        Some(RetryCaution::LeftOutAndFailedElsewhere)
    } else {
        Some(RetryCaution::LeftOut)
    }
}

/// Returns a caution if any of `deployments` was stopped.
fn caution_about_stopping(set: &AssessedSet, deployments: &[&Operation]) -> Option<RetryCaution> {
    let last_stopped_began_at = deployments
        .iter()
        .filter(|operation| operation.status == OperationStatus::Stopped)
        .map(|operation| operation.created_at)
        .max()?;
    let was_updated_since = recent_deployments(set)
        .filter(|operation| is_successful_update(operation))
        .any(|update| update.created_at > last_stopped_began_at);
    if was_updated_since {
        Some(RetryCaution::RolloutStoppedThenUpdated)
    } else {
        Some(RetryCaution::RolloutStopped)
    }
}

fn recent_deployments(set: &AssessedSet) -> impl Iterator<Item = &Operation> {
    set.operations()
        .iter()
        .filter(|operation| operation.is_deployment())
        .take(RECENT_DEPLOYMENTS)
}

fn is_stopped_removal(operation: &Operation) -> bool {
    operation.action == Action::Delete && operation.status == OperationStatus::Stopped
}

fn is_successful_update(operation: &Operation) -> bool {
    operation.action == Action::Update && operation.status == OperationStatus::Succeeded
}

/// Returns the labels of the closed or suspended accounts in which a failed deployment failed.
/// Their instances count as skipped, so none of the set's causes of failure mentions them.
fn closed_accounts_that_failed(
    set: &AssessedSet,
    directory: &Directory,
    attribution: &FailureAttribution,
) -> Vec<String> {
    let mut labels = Vec::new();
    for index in set.indexes_where(|state| state == InstanceState::Skipped) {
        let instance = &set.instances()[index];
        if failed_in_failed_deployment(instance, attribution) {
            labels.push(directory.label(&instance.place.account));
        }
    }
    labels.dedup();
    labels
}

fn failed_in_failed_deployment(instance: &Instance, attribution: &FailureAttribution) -> bool {
    instance.detailed_status == Some(DetailedStatus::Failed)
        && attribution
            .deployment_of(instance)
            .is_some_and(|deployment| deployment.status == OperationStatus::Failed)
}
