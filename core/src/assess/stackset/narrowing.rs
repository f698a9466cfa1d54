//! Narrows one set to some accounts, so that it looks as if it had instances only there.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::assessed::AssessedSet;
use super::coverage::{Coverage, CoverageState, Gap};
use super::masking::Masking;
use super::members::Members;
use super::rollout::{Counts, RolloutState};
use super::verdict::Verdict;
use crate::assess::reasons::causes::Cause;
use crate::model::{AccountId, DriftStatus, Observed, Place, StackSet};

impl AssessedSet {
    /// Returns a copy of the set that is narrowed to `accounts`, which must be sorted.
    pub fn narrow_to(&self, accounts: &[AccountId]) -> Self {
        let Some(whole_set) = self.data() else {
            return self.clone();
        };
        let narrower = SetNarrower::new(self, accounts);
        let narrowed_set = narrower.narrow_document(whole_set);
        let verdict = narrower.narrow_verdict(&self.verdict, &narrowed_set);

        let mut summary = self.summary.clone();
        let has_drift_elsewhere_only =
            summary.drift.status == DriftStatus::Drifted && verdict.drifted_indexes.is_empty();
        if has_drift_elsewhere_only {
            summary.drift.status = DriftStatus::Unknown;
        }
        Self {
            summary,
            observed: Observed {
                data: Some(Arc::new(narrowed_set)),
                read: self.observed.read.clone(),
            },
            verdict: Arc::new(verdict),
            members: Arc::new(narrower.narrow_members(&self.members)),
            ..self.clone()
        }
    }

    /// Whether the set has or should have an instance somewhere. A set that has not been read
    /// might, so it counts too.
    pub fn may_have_targets(&self) -> bool {
        self.data().is_none()
            || !self.instances().is_empty()
            || !self.verdict.coverage.gaps.is_empty()
    }
}

/// Narrows each part of one set to the same instances.
struct SetNarrower<'a> {
    /// The accounts to keep, sorted.
    accounts: &'a [AccountId],
    /// The indexes that the kept instances have in the whole set, sorted.
    kept_indexes: Vec<usize>,
}

impl<'a> SetNarrower<'a> {
    fn new(set: &AssessedSet, accounts: &'a [AccountId]) -> Self {
        let kept_indexes = accounts
            .iter()
            .flat_map(|account| set.indexes_of_account(account))
            .collect();
        Self {
            accounts,
            kept_indexes,
        }
    }

    fn narrow_document(&self, whole_set: &StackSet) -> StackSet {
        let mut set = whole_set.clone();
        set.instances = Arc::new(self.select(&whole_set.instances));
        for operation in &mut set.operations {
            if let Some(outcome) = &mut operation.outcome {
                outcome.removed.retain(|place| self.keeps(place));
            }
        }
        set
    }

    fn narrow_verdict(&self, whole: &Verdict, narrowed_set: &StackSet) -> Verdict {
        let instance_states = self.select(&whole.instance_states);
        let counts: Counts = instance_states.iter().copied().collect();
        // A rollout that is unknown or in progress is so for every account.
        let state = if whole.state.is_settled() {
            RolloutState::from_settled_counts(&counts)
        } else {
            whole.state
        };
        let masking = Masking::new(narrowed_set, &instance_states);
        let has_dropped_failures = whole.counts.failed > counts.failed;
        Verdict {
            state,
            instance_states,
            counts,
            coverage: self.narrow_coverage(&whole.coverage),
            causes: self.narrow_causes(&whole.causes),
            masking,
            has_failed_elsewhere: whole.has_failed_elsewhere || has_dropped_failures,
            needed_change: whole.needed_change.clone(),
            holds: whole.holds,
            earlier_failures: self.renumber_all(&whole.earlier_failures),
            not_yet_outdated: self.renumber_all(&whole.not_yet_outdated),
            first_delivery_at: whole.first_delivery_at,
            release_max_age: whole.release_max_age,
            drifted_indexes: self.renumber_all(&whole.drifted_indexes),
            accounts_without_drift_result: whole.accounts_without_drift_result.clone(),
            drift_max_age: whole.drift_max_age,
            owner: whole.owner.clone(),
            runbook: whole.runbook.clone(),
        }
    }

    /// Returns the causes that affect a kept instance, the most common first.
    fn narrow_causes(&self, causes: &[Cause]) -> Vec<Cause> {
        let mut narrowed = Vec::new();
        for cause in causes {
            let instance_indexes = self.renumber_all(&cause.member_indexes);
            if !instance_indexes.is_empty() {
                narrowed.push(Cause {
                    catalogue_entry: cause.catalogue_entry,
                    message: cause.message.clone(),
                    member_indexes: instance_indexes,
                });
            }
        }
        narrowed.sort_by_key(|cause| Reverse(cause.member_indexes.len()));
        narrowed
    }

    fn narrow_coverage(&self, whole: &Coverage) -> Coverage {
        let mut gaps: Vec<Gap> = Vec::new();
        for account in self.accounts {
            gaps.extend_from_slice(whole.gaps_of(account));
        }
        let missing = gaps.iter().filter(|gap| gap.is_missing()).count();
        let state = if whole.state == CoverageState::Gaps && missing == 0 {
            CoverageState::Full
        } else {
            whole.state
        };
        Coverage {
            state,
            gaps,
            missing,
            targets: whole.targets.clone(),
            why_unknown: whole.why_unknown.clone(),
            obstacle: whole.obstacle.clone(),
        }
    }

    fn narrow_members(&self, whole: &Members) -> Members {
        let mut indexes_by_check = BTreeMap::new();
        for (&check, indexes) in &whole.indexes_by_check {
            indexes_by_check.insert(check, self.renumber_all(indexes));
        }
        let mut last_seen_broken = BTreeMap::new();
        for (&index, &check) in &whole.last_seen_broken {
            if let Some(new_index) = self.renumber(index) {
                last_seen_broken.insert(new_index, check);
            }
        }
        let outliers = whole.outliers.iter();
        let kept_outliers = outliers.filter(|outlier| self.keeps(&outlier.place));
        Members {
            stacks: self.select(&whole.stacks),
            checks: self.select(&whole.checks),
            revisions: self.select(&whole.revisions),
            indexes_by_check,
            last_seen_broken,
            outliers: kept_outliers.cloned().collect(),
            overrides: whole.overrides.clone(),
            ..Members::default()
        }
    }

    fn keeps(&self, place: &Place) -> bool {
        self.accounts.binary_search(&place.account).is_ok()
    }

    /// Selects the kept instances' items from a list with one item for each instance of the set.
    fn select<T: Clone>(&self, items: &[T]) -> Vec<T> {
        self.kept_indexes
            .iter()
            .map(|&index| items[index].clone())
            .collect()
    }

    /// Converts an instance's index in the whole set to its index in the narrowed set. Returns
    /// `None` if the instance is not kept.
    fn renumber(&self, index: usize) -> Option<usize> {
        self.kept_indexes.binary_search(&index).ok()
    }

    fn renumber_all(&self, indexes: &[usize]) -> Vec<usize> {
        indexes
            .iter()
            .filter_map(|&index| self.renumber(index))
            .collect()
    }
}
