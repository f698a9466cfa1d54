//! One StackSet with its verdicts, and the operations that explain them.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;

use super::attribution::FailureAttribution;
use super::condition::TargetCondition;
use super::condition::describe_gaps_and_broken_stacks;
use super::coverage::CoverageState;
use super::members::{Members, RevisionUsage, StackCheck};
use super::rollout::{InstanceState, RolloutState, account_count, is_main_rollout, last_rollout};
use super::target::{SetTarget, TargetInSet};
use super::verdict::Verdict;
use crate::assess::blind_spots::Completeness;
use crate::assess::organization::{Directory, Inventories};
use crate::assess::template::damage::is_reported_form_of;
use crate::model::{
    AccountId, AdminPlace, AutoDeployment, EarlierFailure, Instance, InstanceStatus, ListedSet,
    MINUTE, Observed, Operation, OperationStatus, Place, RevisionId, SetSummary, Stack, StackSet,
    Text, Time, is_masked,
};

/// How long AWS is given to deploy the automatic sets to an account that has joined.
const TIME_FOR_AUTOMATIC_DEPLOYMENTS: Duration = MINUTE.saturating_mul(30);

/// A listed set with everything that a snapshot has concluded about it.
#[derive(Clone, Debug)]
pub struct AssessedSet {
    pub summary: SetSummary,
    /// The place through which Rollcall reads the set.
    pub admin_place: AdminPlace,
    /// The account that the set lives in. For a service-managed set that is the management
    /// account, even if the set is read through a delegate.
    pub administrator: AccountId,
    pub observed: Observed<StackSet>,
    /// What follows from the set's own document.
    pub verdict: Arc<Verdict>,
    /// What the member accounts show about the set's stacks.
    pub members: Arc<Members>,
    pub(in crate::assess) rollout_completeness: Completeness,
    pub(in crate::assess) coverage_completeness: Completeness,
}

// The set's own data.
impl AssessedSet {
    /// Returns what the collector needs in order to read the set again.
    pub fn to_listed_set(&self) -> ListedSet {
        ListedSet {
            summary: self.summary.clone(),
            admin_place: self.admin_place.clone(),
        }
    }

    /// Returns the set's last good document, or `None` if it has never been read.
    pub fn data(&self) -> Option<&StackSet> {
        self.observed.data.as_deref()
    }

    /// Returns the instances, sorted by place. An empty list may mean "never read".
    pub fn instances(&self) -> &[Instance] {
        self.data().map_or(&[], |set| &set.instances)
    }

    /// Returns the operations, newest first. An empty list may mean "never read".
    pub fn operations(&self) -> &[Operation] {
        self.data().map_or(&[], |set| &set.operations)
    }

    /// Returns the revision of the set's own template, or `None` while that is unread.
    pub fn present_revision(&self) -> Option<&RevisionId> {
        self.data()?.definition.revision.as_ref()
    }

    /// Returns the logical ids of the resources that have a fixed name and outlive their stack. It
    /// returns `None` if the set's template is not known to have any.
    pub fn retained_named_resources(&self) -> Option<&[Text]> {
        let template = self.data()?.definition.template_summary.as_ref()?;
        if template.retained_named_resources.is_empty() {
            return None;
        }
        Some(&template.retained_named_resources)
    }

    /// Returns the indexes of the instances in one account.
    pub fn indexes_of_account(&self, account: &AccountId) -> Range<usize> {
        let instances = self.instances();
        let start = instances.partition_point(|instance| instance.place.account < *account);
        let end = instances.partition_point(|instance| instance.place.account <= *account);
        start..end
    }

    /// Returns the settings for automatic deployment. The summary is preferred because it is read
    /// more often, but only DescribeStackSet is sure to include DependsOn.
    pub fn auto_deployment(&self) -> Option<AutoDeployment> {
        let listed = self.summary.auto_deployment.as_ref();
        let described = self
            .data()
            .and_then(|set| set.definition.auto_deployment.as_ref());
        let mut settings = listed.or(described)?.clone();
        if settings.depends_on.is_empty()
            && let Some(described) = described
        {
            settings.depends_on = described.depends_on.clone();
        }
        Some(settings)
    }
}

// Verdicts on the whole set.
impl AssessedSet {
    /// Returns the state of the rollout, together with whether that state is confirmed.
    pub fn rollout(&self) -> SeenRollout {
        SeenRollout {
            last_read: self.verdict.state,
            completeness: self.rollout_completeness,
        }
    }

    /// Returns the state of the coverage. It is `Full` only if no blind spot could hide a gap.
    pub fn coverage(&self) -> CoverageState {
        let last_read = self.verdict.coverage.state;
        if last_read == CoverageState::Full && !self.is_coverage_confirmed() {
            return CoverageState::Unknown;
        }
        last_read
    }

    /// Whether the coverage is free of blind spots.
    pub fn is_coverage_confirmed(&self) -> bool {
        self.coverage_completeness.is_complete()
    }

    /// Returns why the coverage is unknown, or `None` if it is known.
    pub fn why_coverage_is_unknown(&self) -> Option<&str> {
        if let Some(reason) = &self.verdict.coverage.why_unknown {
            return Some(reason);
        }
        if self.coverage() == CoverageState::Unknown {
            return Some(
                "Nothing was missing at the last read, but the set, its targets or the \
                 organization cannot be read now.",
            );
        }
        None
    }

    /// Counts the current instances whose stack is gone or broken, or was so when last seen.
    pub fn broken_stacks(&self) -> usize {
        let mut count = self.members.last_seen_broken.len();
        for check in StackCheck::BROKEN {
            count += self.members.indexes_with_check(check).len();
        }
        count
    }

    /// Counts the places where an instance is behind or missing, or has a broken stack. Instances
    /// that are running or pending do not count.
    pub fn places_behind(&self) -> usize {
        self.verdict.counts.behind() + self.verdict.coverage.missing + self.broken_stacks()
    }

    /// Whether some instance is behind or missing, or has a broken stack.
    pub fn is_behind_anywhere(&self) -> bool {
        self.places_behind() > 0
    }

    /// Says what is wrong with a set whose instances are all current. Returns `None` for any other
    /// set, and if nothing is wrong.
    pub fn describe_faults_despite_completion(&self) -> Option<String> {
        if self.verdict.state != RolloutState::Complete {
            return None;
        }
        describe_gaps_and_broken_stacks(self.verdict.coverage.missing, self.broken_stacks())
    }

    /// Whether AWS may still be about to deploy this set to the account by itself, because the
    /// account has only just joined the organization.
    pub fn awaits_automatic_deployment(
        &self,
        account: &AccountId,
        directory: &Directory,
        now: Time,
    ) -> bool {
        let deploys_automatically = self.auto_deployment().is_some_and(|auto| auto.enabled);
        let Some(joined_at) = directory.account(account).and_then(|known| known.joined_at) else {
            return false;
        };
        // A time far in the future comes from a wrong clock, and excuses nothing.
        let distance = now.since(joined_at).max(joined_at.since(now));
        deploys_automatically && distance < TIME_FOR_AUTOMATIC_DEPLOYMENTS
    }

    /// Whether the set has gone without a conclusive drift check for longer than the settings
    /// allow. A set with nothing to check is never overdue, nor is one that Control Tower owns.
    pub fn is_drift_check_overdue(&self, now: Time) -> bool {
        let Some(max_age) = self.verdict.drift_max_age else {
            return false;
        };
        if self.verdict.counts.reachable() == 0 || self.summary.is_owned_by_control_tower() {
            return false;
        }
        let drift = &self.summary.drift;
        match drift.checked_at {
            Some(checked_at) if drift.has_result() => now.since(checked_at) > max_age,
            _ => true,
        }
    }

    /// Whether a stack that no instance names is certainly not this set's.
    ///
    /// That takes a read of the set, at rest, from after the stack was created. The stack could
    /// also belong to an instance in the same place that has no stack id.
    pub fn certainly_does_not_own(&self, place: &Place, stack: &Stack) -> bool {
        let Some(set) = self.data() else {
            return false;
        };
        let instance = set.instance_index(place).map(|index| &set.instances[index]);
        let has_instance_without_stack_id =
            instance.is_some_and(|instance| instance.stack_id.is_none());
        let is_at_rest = set.active_deployment().is_none();
        let was_read_since = self.observed.read.has_succeeded_since(stack.created_at);
        is_at_rest && was_read_since && !has_instance_without_stack_id
    }
}

// Verdicts on single instances and targets.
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

    /// Whether a stack seems to be gone from a place that was read more recently than the set was.
    /// A DELETE that began in between would explain that, so it takes another read of the set.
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

    /// Returns the failure of the instance that AWS no longer shows, if there is one.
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

// The operations that explain the verdicts.
impl AssessedSet {
    /// Returns the newest deployment. Drift checks do not count.
    pub fn last_operation(&self) -> Option<&Operation> {
        self.data()?.deployments().next()
    }

    /// Returns the newest rollout that was aimed at more than one account.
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
        let attribution = FailureAttribution::new(set);
        let newest_at_fault = self
            .indexes_where(InstanceState::is_broken)
            .into_iter()
            .filter_map(|index| attribution.deployment_of(&set.instances[index]))
            .max_by_key(|operation| operation.created_at);
        let newest = newest_at_fault.or_else(|| self.last_operation())?;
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

    /// Returns the deployment whose SUCCEEDED hides the most instances that are still failed.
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

/// A parameter for which one stack has another value than its set.
pub struct ParameterDifference<'a> {
    pub name: &'a str,
    /// The stack's value.
    pub value: &'a str,
    pub set_value: &'a str,
}

/// A rollout's state as it was last read, and whether it is known to be so still.
#[derive(Clone, Copy, Debug)]
pub struct SeenRollout {
    pub last_read: RolloutState,
    completeness: Completeness,
}

impl SeenRollout {
    /// Whether the rollout is free of blind spots.
    pub fn is_confirmed(self) -> bool {
        self.completeness.is_complete()
    }

    /// Returns the state to report. A problem is reported however old the read is, but an
    /// all-clear only if it is confirmed.
    pub fn state(self) -> RolloutState {
        let is_all_clear = matches!(self.last_read, RolloutState::Complete | RolloutState::Empty);
        if is_all_clear && !self.is_confirmed() {
            RolloutState::Unknown
        } else {
            self.last_read
        }
    }
}
