//! One StackSet with its verdicts, and the operations that explain them.

use std::sync::Arc;

use super::members::{Members, StackCheck};
use super::rollout::{InstanceState, last_rollout};
use super::standing::Standing;
use super::verdict::Verdict;
use crate::model::{
    AccountId, AutoDeployment, Instance, ListedSet, Observed, Operation, OperationStatus, Place, Route, SetSummary,
    Stack, StackSet,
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

    pub fn standing(&self, position: usize) -> Standing {
        match self.members.checks[position] {
            Some(check @ (StackCheck::Missing | StackCheck::Unhealthy)) => Standing::BrokenStack(check),
            _ => Standing::Instance(self.verdict.states[position]),
        }
    }

    /// Every place that has or should have an instance, in one account or in all: the instances, then the gaps.
    pub fn standings(&self, account: Option<&AccountId>) -> impl Iterator<Item = (&Place, Standing)> + use<'_> {
        let coverage = &self.verdict.coverage;
        let positions = account.map_or(0..self.instances().len(), |account| self.range_of(account));
        let gaps = account.map_or(&coverage.gaps[..], |account| coverage.gaps_of(account));
        let instances = positions.map(|at| (&self.instances()[at].place, self.standing(at)));
        instances.chain(gaps.iter().map(|gap| (&gap.place, Standing::Gap(gap.state()))))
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

    /// Whether the set was seen whole and at rest after the stack was made, and so would own it if it were its.
    pub fn disowns(&self, place: &Place, stack: &Stack) -> bool {
        let Some(data) = self.data() else { return false };
        let has_nameless_instance = data.position(place).is_some_and(|at| data.instances[at].stack_id.is_none());
        let was_read_since = self.observed.read.last_success_at >= Some(stack.created_at);
        data.active_deployment().is_none() && !has_nameless_instance && was_read_since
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
