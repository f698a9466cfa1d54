//! The operations that explain the verdicts on an [`AssessedSet`].

use super::assessed::AssessedSet;
use super::attribution::FailureAttribution;
use super::rollout::{InstanceState, account_count, is_main_rollout, last_rollout};
use crate::model::{Action, InstanceStatus, Operation, OperationStatus};

impl AssessedSet {
    /// Returns the newest deployment. Drift checks do not count.
    pub fn last_deployment(&self) -> Option<&Operation> {
        self.data()?.deployments().next()
    }

    /// Returns the newest rollout that was aimed at more than one account. Returns `None` while
    /// the results of a newer one are unread.
    pub fn last_rollout(&self) -> Option<&Operation> {
        last_rollout(self.data()?)
    }

    /// Returns the deployment that is under way, or else the oldest one that is queued.
    pub fn active_deployment(&self) -> Option<&Operation> {
        self.data()?.active_deployment()
    }

    /// Returns the deployment that best explains the set's state.
    ///
    /// While instances are broken, that is the newest deployment that left one of them so.
    /// Otherwise a later automatic deployment to one account would hide a halted rollout. A
    /// deployment that was stopped before it changed anything gives way to one that has failures.
    pub fn explaining_operation(&self) -> Option<&Operation> {
        let set = self.data()?;
        if let Some(active) = set.active_deployment() {
            return Some(active);
        }
        // Most sets have no failure, and a list of sets must not walk through all their instances.
        if self.verdict.counts.broken() == 0 && self.verdict.earlier_failures.is_empty() {
            return self.last_deployment();
        }
        let attribution = FailureAttribution::new(set);
        let newest_at_fault = self
            .indexes_where(InstanceState::is_broken)
            .into_iter()
            .filter_map(|index| attribution.deployment_of(&set.instances[index]))
            .max_by_key(|operation| operation.created_at);
        let newest = newest_at_fault.or_else(|| self.last_deployment())?;
        if !self.was_stopped_before_any_instance(newest) {
            return Some(newest);
        }

        let mut failed = self.indexes_where(|state| state == InstanceState::Failed);
        failed.extend(&self.verdict.earlier_failures);
        let newest_with_failures = failed
            .into_iter()
            .filter_map(|index| attribution.deployment_of_failure(&set.instances[index]))
            .max_by_key(|operation| operation.created_at);
        Some(newest_with_failures.unwrap_or(newest))
    }

    /// Whether somebody stopped the newest update of the set.
    pub fn was_last_update_stopped(&self) -> bool {
        let mut newest_first = self.operations().iter();
        let last_update = newest_first.find(|operation| operation.action == Action::Update);
        last_update.is_some_and(|update| update.status == OperationStatus::Stopped)
    }

    fn was_stopped_before_any_instance(&self, operation: &Operation) -> bool {
        if operation.status != OperationStatus::Stopped || operation.failure_count() > 0 {
            return false;
        }
        let has_updated_an_instance = self.instances().iter().any(|instance| {
            instance.status == InstanceStatus::Current
                && instance.last_operation.as_ref() == Some(&operation.id)
        });
        !has_updated_an_instance
    }

    /// Of the deployments that AWS reports as SUCCEEDED, returns the one with the most instances
    /// that are still failed.
    pub fn masking_operation(&self) -> Option<&Operation> {
        let id = self.verdict.masking.operation.as_ref()?;
        self.data()?.operation(id)
    }

    /// Returns the rollout whose preferences the set really runs with. That is the newest one
    /// that reached most accounts, so that a retry in a few accounts does not replace it.
    pub fn main_rollout(&self) -> Option<&Operation> {
        let set = self.data()?;
        let accounts = account_count(set);
        let wide_rollout = set
            .deployments()
            .find(|operation| is_main_rollout(operation, accounts));
        wide_rollout.or_else(|| self.last_rollout())
    }
}
