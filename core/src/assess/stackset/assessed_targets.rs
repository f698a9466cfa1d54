//! What an [`AssessedSet`] says about its single instances and targets.

use itertools::Itertools;

use super::assessed::AssessedSet;
use super::condition::TargetCondition;
use super::members::{RevisionUsage, StackCheck};
use super::rollout::{InstanceState, RolloutState};
use super::target::{SetTarget, TargetInSet};
use crate::assess::organization::Inventories;
use crate::assess::template::damage::is_reported_form_of;
use crate::model::{AccountId, EarlierFailure, Place, is_masked};

impl AssessedSet {
    /// Returns the indexes of the instances whose state satisfies `is_wanted`.
    pub fn indexes_where(&self, is_wanted: impl Fn(InstanceState) -> bool) -> Vec<usize> {
        let states = self.verdict.instance_states.iter().copied();
        states.positions(is_wanted).collect()
    }

    /// Returns a reference to every place that has or should have an instance, in order of place.
    /// If `account` is given, only that account's places are returned.
    pub fn target_refs(
        &self,
        account: Option<&AccountId>,
    ) -> impl Iterator<Item = TargetInSet> + use<'_> {
        let coverage = &self.verdict.coverage;
        let instance_indexes = match account {
            Some(account) => self.indexes_of_account(account),
            None => 0..self.instances().len(),
        };
        let gap_indexes = match account {
            Some(account) => coverage.indexes_of_account(account),
            None => 0..coverage.gaps.len(),
        };
        // Both lists are sorted by place, so merging them keeps that order.
        let instances = instance_indexes.map(TargetInSet::Instance);
        let gaps = gap_indexes.map(TargetInSet::Gap);
        instances.merge_by(gaps, |&a, &b| self.place_of(a) <= self.place_of(b))
    }

    /// Returns every place that has or should have an instance, in order of place.
    pub fn targets(&self) -> impl Iterator<Item = SetTarget<'_>> + use<'_> {
        let any_account = None;
        self.target_refs(any_account)
            .map(|target| self.target(target))
    }

    /// Returns the targets in one account, in order of place.
    pub fn targets_in(&self, account: &AccountId) -> impl Iterator<Item = SetTarget<'_>> + use<'_> {
        self.target_refs(Some(account))
            .map(|target| self.target(target))
    }

    pub fn target(&self, target: TargetInSet) -> SetTarget<'_> {
        match target {
            TargetInSet::Instance(index) => self.instance_target(index),
            TargetInSet::Gap(index) => SetTarget::from_gap(&self.verdict.coverage.gaps[index]),
        }
    }

    fn place_of(&self, target: TargetInSet) -> &Place {
        match target {
            TargetInSet::Instance(index) => &self.instances()[index].place,
            TargetInSet::Gap(index) => &self.verdict.coverage.gaps[index].place,
        }
    }

    fn instance_target(&self, index: usize) -> SetTarget<'_> {
        let instance = &self.instances()[index];
        let reason = match self.earlier_failure_at(index) {
            Some(failure) => failure.reason.as_deref(),
            None => instance.reason.as_deref(),
        };
        SetTarget {
            place: &instance.place,
            state: self.verdict.instance_states[index].into(),
            condition: self.instance_condition(index),
            check: self.members.checks[index],
            revision: self.members.revisions[index].as_deref(),
            reason,
        }
    }

    /// Whether a stack is missing from a place that was read after the set was. A DELETE may have
    /// begun between the two reads, so the set must be read again before that is reported.
    pub fn has_unconfirmed_missing_stack(&self, inventories: &Inventories) -> bool {
        let set_read_at = self.observed.read.last_success_at;
        let missing = self.members.indexes_with_check(StackCheck::Missing).iter();
        missing
            .filter_map(|&index| inventories.get(&self.instances()[index].place))
            .any(|inventory| inventory.observed.read.last_success_at > set_read_at)
    }

    /// Returns how many instances and accounts run each revision.
    pub fn revision_usage(&self) -> &RevisionUsage {
        let members = &self.members;
        members.revision_usage.get_or_init(|| {
            RevisionUsage::new(
                self.instances(),
                &self.verdict.instance_states,
                &members.revisions,
            )
        })
    }

    /// Returns an earlier failure of the instance, if AWS no longer reports that failure.
    pub fn earlier_failure_at(&self, index: usize) -> Option<&EarlierFailure> {
        self.verdict.earlier_failures.binary_search(&index).ok()?;
        self.data()?.earlier_failure(&self.instances()[index].place)
    }

    /// Combines an instance's state with the check of its stack, which only a current one has.
    pub(super) fn instance_condition(&self, index: usize) -> TargetCondition {
        let state = self.verdict.instance_states[index];
        let last_seen_problem = self.members.last_seen_broken.get(&index).copied();
        let Some(check) = last_seen_problem.or(self.members.checks[index]) else {
            return TargetCondition::Instance(state);
        };
        if StackCheck::BROKEN.contains(&check) {
            return TargetCondition::BrokenStack(check);
        }
        // The stacks that a running deployment has just reached are checked when it ends. Until
        // then they are shown as current.
        let is_deploying = self.verdict.state == RolloutState::InProgress;
        let is_stack_unverified = check == StackCheck::Unverified && !is_deploying;
        if is_stack_unverified || !self.rollout_completeness.is_complete() {
            return TargetCondition::Unverified;
        }
        TargetCondition::Instance(state)
    }

    /// Returns the parameters for which an instance's stack has another value than the set.
    /// Masked values cannot be compared, and are left out.
    pub fn differing_parameters<'a>(
        &'a self,
        instance_index: usize,
        inventories: &'a Inventories,
    ) -> Vec<ParameterDifference<'a>> {
        let Some(stack_ref) = self.members.stacks[instance_index] else {
            return Vec::new();
        };
        let Some(set) = self.data() else {
            return Vec::new();
        };
        let mut differences = Vec::new();
        for (name, value) in inventories.stack_at(stack_ref).parameters.iter() {
            let Some(set_value) = set.definition.parameters.get(name) else {
                continue;
            };
            if !is_reported_form_of(value, set_value) && !is_masked(value) && !is_masked(set_value)
            {
                differences.push(ParameterDifference {
                    name,
                    value,
                    set_value,
                });
            }
        }
        differences
    }
}

/// A parameter for which one stack has another value than its set.
pub struct ParameterDifference<'a> {
    pub name: &'a str,
    /// The stack's value.
    pub value: &'a str,
    pub set_value: &'a str,
}
