//! Finds the deployment that a gate's verdict on a whole set is about.

use std::collections::HashSet;

use super::attribution::{FailureAttribution, known_failures};
use super::gate::AccountFilter;
use super::reach::ActiveDeployments;
use crate::assess::organization::Directory;
use crate::model::words::count;
use crate::model::{
    AccountId, Action, DetailedStatus, Instance, InstanceStatus, Operation, OperationId,
    OperationStatus, StackSet, Time,
};

/// The part of one set that a gate judges.
pub struct JudgedPart<'a> {
    pub set: &'a StackSet,
    pub directory: &'a Directory,
    pub filter: &'a AccountFilter,
}

impl<'a> JudgedPart<'a> {
    pub fn instances(&self) -> impl Iterator<Item = &'a Instance> + Clone {
        let instances = self.set.instances.iter();
        instances.filter(|instance| {
            self.filter
                .includes(&instance.place.account, self.directory)
        })
    }

    /// Returns the deployments that are known to have reached a judged account, or to be on their
    /// way to one, newest first. Every deployment counts unless an OU or a stage is judged.
    pub fn deployments(&self) -> Vec<&'a Operation> {
        if !self.filter.selects_part() {
            return self.set.deployments().collect();
        }

        let active = ActiveDeployments::new(self.set, self.directory);
        let mut reaching_ids: HashSet<&OperationId> = HashSet::new();
        for instance in self.set.instances.iter() {
            let account = &instance.place.account;
            if !self.certainly_includes(account) {
                continue;
            }
            // An instance that a deployment has left out may name it all the same.
            if instance.detailed_status != Some(DetailedStatus::Pending) {
                reaching_ids.extend(&instance.last_operation);
            }
            if let Some(deployment) = active.aimed_at(account, Some(instance)) {
                reaching_ids.insert(&deployment.id);
            }
        }

        let deployments = self.set.deployments();
        deployments
            .filter(|deployment| {
                reaching_ids.contains(&deployment.id) || self.is_in_outcome_of(deployment)
            })
            .collect()
    }

    /// Whether the account is judged, and not merely because it is too new to be in the tree.
    pub fn certainly_includes(&self, account: &AccountId) -> bool {
        self.directory.account(account).is_some() && self.filter.includes(account, self.directory)
    }

    /// Whether a drift check has hidden which deployment last reached some judged instance.
    pub fn has_hidden_deployment(&self) -> bool {
        self.instances().any(|instance| {
            let id = instance.last_operation.as_ref();
            let operation = id.and_then(|id| self.set.operation(id));
            operation.is_none_or(|operation| !operation.is_deployment())
        })
    }

    /// Whether the judged instances are all current, and no active deployment may be aimed at one.
    pub fn is_untouched_by_active_deployments(&self) -> bool {
        let active = ActiveDeployments::new(self.set, self.directory);
        let mut instances = self.instances().peekable();
        instances.peek().is_some()
            && active.are_all_targets_known()
            && instances.all(|instance| {
                let account = &instance.place.account;
                let known_account = self.directory.account(account);
                let is_closed = known_account.is_some_and(|known| !known.is_usable());
                let is_current = instance.status == InstanceStatus::Current;
                is_closed || (is_current && active.aimed_at(account, Some(instance)).is_none())
            })
    }

    /// Returns a note if some judged instances were last deployed no later than `time`.
    pub fn describe_instances_deployed_before(&self, time: Time) -> Option<String> {
        let attribution = FailureAttribution::new(self.set);
        let older_count = self
            .instances()
            .filter_map(|instance| attribution.deployment_named_by(instance))
            .filter(|deployment| deployment.created_at <= time)
            .count();
        if older_count == 0 {
            return None;
        }
        Some(format!(
            "No deployment since that time has reached {} among those judged.",
            count(older_count, "instance")
        ))
    }

    /// Counts the failures of `deployment` in accounts that are not judged.
    pub fn count_failures_elsewhere(&self, deployment: &Operation) -> usize {
        if let Some(places) = known_failures(deployment) {
            let accounts = places.iter().map(|place| &place.account);
            return accounts
                .filter(|account| !self.filter.includes(account, self.directory))
                .count();
        }

        let instances = self.set.instances.iter();
        instances
            .filter(|instance| instance.detailed_status == Some(DetailedStatus::Failed))
            .filter(|instance| instance.last_operation.as_ref() == Some(&deployment.id))
            .filter(|instance| {
                !self
                    .filter
                    .includes(&instance.place.account, self.directory)
            })
            .count()
    }

    fn is_in_outcome_of(&self, deployment: &Operation) -> bool {
        let Some(outcome) = &deployment.outcome else {
            return false;
        };
        let mut places = outcome.failed.iter().chain(&outcome.removed);
        places.any(|place| self.certainly_includes(&place.account))
    }
}

/// Chooses the one to name among some deployments, which are given newest first.
///
/// That is an active one if there is any. Otherwise it is the newest, except that an automatic
/// deployment must not hide that the update before it failed or was stopped.
pub fn choose_deployment<'a>(newest_first: &[&'a Operation]) -> Option<&'a Operation> {
    let mut deployments = newest_first.iter().copied();
    let active = deployments
        .clone()
        .rfind(|deployment| deployment.is_active());
    let unfinished_update = deployments
        .clone()
        .find(|deployment| deployment.action == Action::Update)
        .filter(|update| has_failed_or_was_stopped(update));
    active.or(unfinished_update).or(deployments.next())
}

pub fn has_failed_or_was_stopped(deployment: &Operation) -> bool {
    matches!(
        deployment.status,
        OperationStatus::Failed | OperationStatus::Stopped
    )
}
