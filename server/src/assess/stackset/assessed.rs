//! One StackSet with its verdicts, and the operations that explain them.

use std::sync::Arc;

use super::members::Members;
use super::rollout::{InstanceState, last_rollout};
use super::verdict::Verdict;
use crate::model::{
    AccountId, AutoDeployment, Instance, ListedSet, Observed, Operation, OperationStatus, Route, SetSummary, StackSet,
};

#[derive(Clone, Debug)]
pub struct AssessedSet {
    pub summary: SetSummary,
    pub route: Route,
    pub administrator: AccountId,
    pub observed: Observed<StackSet>,
    pub verdict: Arc<Verdict>,
    pub members: Arc<Members>,
}

impl AssessedSet {
    /// What it takes to read the set again.
    pub fn listed(&self) -> ListedSet {
        ListedSet { summary: self.summary.clone(), route: self.route.clone() }
    }

    pub fn data(&self) -> Option<&StackSet> {
        self.observed.data.as_deref()
    }

    pub fn instances(&self) -> &[Instance] {
        self.data().map_or(&[], |set| &set.instances)
    }

    pub fn operations(&self) -> &[Operation] {
        self.data().map_or(&[], |set| &set.operations)
    }

    pub fn range_of(&self, account: &AccountId) -> std::ops::Range<usize> {
        let instances = self.instances();
        instances.partition_point(|instance| instance.place.account < *account)
            ..instances.partition_point(|instance| instance.place.account <= *account)
    }

    pub fn positions_in(&self, wanted: impl Fn(InstanceState) -> bool) -> Vec<usize> {
        (0..self.verdict.states.len()).filter(|&position| wanted(self.verdict.states[position])).collect()
    }

    pub fn last_operation(&self) -> Option<&Operation> {
        self.data()?.deployments().next()
    }

    pub fn last_rollout(&self) -> Option<&Operation> {
        last_rollout(self.data()?)
    }

    pub fn active_deployment(&self) -> Option<&Operation> {
        self.data()?.active_deployment()
    }

    /// The deployment that explains the set's state. An automatic one that came later does not hide a halted rollout.
    pub fn telling_operation(&self) -> Option<&Operation> {
        let went_wrong = |it: &&Operation| it.failures() > 0 || it.status != OperationStatus::Succeeded;
        let setback = self.data()?.deployments().find(went_wrong).filter(|_| self.verdict.counts.broken() > 0);
        self.active_deployment().or(setback).or(self.last_operation())
    }

    /// The deployment whose SUCCEEDED hides instances that are still failed.
    pub fn masking_operation(&self) -> Option<&Operation> {
        let newest_with_failures = self.data()?.deployments().find(|operation| operation.failures() > 0)?;
        Some(newest_with_failures)
            .filter(|operation| operation.status == OperationStatus::Succeeded && self.verdict.counts.failed > 0)
    }

    /// The list is read more often, but only DescribeStackSet is sure to carry DependsOn.
    pub fn auto_deployment(&self) -> Option<AutoDeployment> {
        let described = self.data().and_then(|set| set.definition.auto_deployment.as_ref());
        let mut auto = self.summary.auto_deployment.as_ref().or(described)?.clone();
        if auto.depends_on.is_empty() {
            auto.depends_on = described.map(|described| described.depends_on.clone()).unwrap_or_default();
        }
        Some(auto)
    }
}
