//! One StackSet with the verdicts on it as a whole. `assessed_targets` and `assessed_operations`
//! have its other methods.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::condition::describe_gaps_and_broken_stacks;
use super::coverage::CoverageState;
use super::members::{Members, StackCheck};
use super::rollout::RolloutState;
use super::verdict::Verdict;
use crate::assess::blind_spots::Completeness;
use crate::assess::organization::Directory;
use crate::model::{
    AccountId, AdminPlace, AutoDeployment, Instance, ListedSet, MINUTE, Observed, Operation, Place,
    RevisionId, SetSummary, Stack, StackSet, Text, Time,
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
    pub fn count_broken_stacks(&self) -> usize {
        let mut count = self.members.last_seen_broken.len();
        for check in StackCheck::BROKEN {
            count += self.members.indexes_with_check(check).len();
        }
        count
    }

    /// Counts the places where an instance is behind or missing, or has a broken stack. Instances
    /// that are running or pending do not count.
    pub fn count_places_behind(&self) -> usize {
        self.verdict.counts.behind() + self.verdict.coverage.missing + self.count_broken_stacks()
    }

    /// Whether some instance is behind or missing, or has a broken stack.
    pub fn is_behind_anywhere(&self) -> bool {
        self.count_places_behind() > 0
    }

    /// Says what is wrong with a set whose instances are all current. Returns `None` for any other
    /// set, and if nothing is wrong.
    pub fn describe_faults_despite_completion(&self) -> Option<String> {
        if self.verdict.state != RolloutState::Complete {
            return None;
        }
        describe_gaps_and_broken_stacks(self.verdict.coverage.missing, self.count_broken_stacks())
    }

    /// Whether AWS may still be about to deploy this set to the account by itself, because the
    /// account has only just joined the organization.
    pub fn awaits_automatic_deployment(
        &self,
        account: &AccountId,
        directory: &Directory,
        now: Time,
    ) -> bool {
        let Some(joined_at) = directory.account(account).and_then(|known| known.joined_at) else {
            return false;
        };
        // A time far in the future comes from a wrong clock, and excuses nothing.
        let distance = now.since(joined_at).max(joined_at.since(now));
        distance < TIME_FOR_AUTOMATIC_DEPLOYMENTS
            && self.auto_deployment().is_some_and(|auto| auto.enabled)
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
    /// This requires that the set was read after the stack was created, that it has no active
    /// deployment, and that its instance in this place, if any, has a stack id.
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
