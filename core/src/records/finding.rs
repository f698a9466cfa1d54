//! Findings: the problems that Rollcall stores, shows and announces.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::affected_area::AffectedArea;
use super::extent::Extent;
use super::fix::RenderedFix;
use super::severity::Severity;
use super::subject::{Subject, SubjectType};
use crate::model::{AccountId, FindingId, Place, digest, hash_of, own_enum};

/// One kind of problem with one subject, together with its evidence and a suggested fix.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// Derived from the kind and the subject by [`Finding::id_for`].
    pub id: FindingId,
    pub kind: FindingKind,
    pub severity: Severity,
    pub subject: Subject,
    pub title: String,
    /// A few lines that support the title.
    pub evidence: Vec<String>,
    pub fix: Option<RenderedFix>,
    /// How many instances, or other things, are affected.
    #[serde(rename = "extent")]
    pub affected_count: usize,
    /// The affected accounts, sorted.
    pub accounts: Vec<AccountId>,
    /// The affected places, sorted. A finding that was stored before this field existed has only
    /// `accounts`.
    #[serde(default)]
    pub places: Vec<Place>,
    /// The places where an instance has failed, as a sorted subset of `places`. Only a finding
    /// that can also cover cancelled or outdated instances fills this in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed: Vec<Place>,
}

impl Finding {
    /// Returns the id of the finding of this kind about this subject. The id never varies, which
    /// is how a finding is recognized from one snapshot to the next.
    pub fn id_for(kind: FindingKind, subject: &Subject) -> FindingId {
        format!("{kind}-{}", digest(&[&subject.id])).into()
    }

    /// Returns the affected places. If the finding names none, it affects its accounts as a whole.
    pub fn affected_areas(&self) -> Vec<AffectedArea> {
        if !self.places.is_empty() {
            return self.places.iter().map(AffectedArea::from).collect();
        }
        self.accounts
            .iter()
            .map(AffectedArea::whole_account)
            .collect()
    }

    /// Returns the finding's severity and places, for comparing with those of another moment.
    pub fn extent(&self) -> Extent {
        let places = self.affected_areas();
        // The first release stored only the accounts of a set's finding. Any of their instances may
        // have failed, so finding out which did is no news.
        let failed = if self.places.is_empty() && self.subject.kind == SubjectType::Stackset {
            places.clone()
        } else {
            self.failed.iter().map(AffectedArea::from).collect()
        };
        Extent {
            severity: self.severity,
            places,
            failed,
        }
    }

    /// Returns whether `extent`, which is the finding's or a part of it, has a problem in a place
    /// where `earlier` had none.
    pub fn has_spread(&self, extent: &Extent, earlier: &Extent) -> bool {
        if extent.has_new_failure_since(earlier) {
            return true;
        }
        !self.kind.covers_waiting_instances() && extent.spreads_beyond(earlier)
    }

    /// Returns a short text that changes whenever the finding's severity or its places do.
    pub fn fingerprint(&self) -> String {
        let extent = (self.severity, &self.accounts, &self.places, &self.failed);
        format!("{:x}", hash_of(&extent))
    }

    /// Returns whether `account` is one of the affected accounts.
    pub fn affects_account(&self, account: &AccountId) -> bool {
        self.accounts.binary_search(account).is_ok()
    }

    /// Adds the places and accounts of `other` to this finding's own.
    pub fn add_places_of(&mut self, other: &Self) {
        self.places = sorted_union(&self.places, &other.places);
        self.accounts = sorted_union(&self.accounts, &other.accounts);
    }

    /// Returns the part of the finding that lies in `sorted_accounts`.
    ///
    /// The result has no title, evidence or fix, because those could mention other accounts. It is
    /// only info if its instances are merely waiting.
    pub fn restricted_to(&self, sorted_accounts: &[AccountId]) -> Self {
        let accounts: Vec<AccountId> = self
            .accounts
            .iter()
            .filter(|account| sorted_accounts.binary_search(account).is_ok())
            .cloned()
            .collect();
        let places = places_in(&self.places, sorted_accounts);
        let mut failed_areas = self.extent().failed.into_iter();
        let has_failure = failed_areas.any(|area| accounts.binary_search(&area.account).is_ok());
        let severity = if self.kind.covers_waiting_instances() && !has_failure {
            Severity::Info
        } else {
            self.severity
        };

        Self {
            id: self.id.clone(),
            kind: self.kind,
            severity,
            subject: self.subject.clone(),
            title: String::new(),
            evidence: Vec::new(),
            fix: None,
            affected_count: places.len().max(accounts.len()),
            accounts,
            places,
            failed: places_in(&self.failed, sorted_accounts),
        }
    }

    /// Removes the destructive steps from the fix. See [`RenderedFix::withhold_destructive_steps`].
    pub fn withhold_destructive_steps(&mut self) {
        if let Some(fix) = &mut self.fix {
            fix.withhold_destructive_steps();
        }
    }
}

own_enum!(
    /// The kind of problem that a finding reports.
    FindingKind {
        CollectorFailing,
        FailuresMasked,
        RolloutFailed,
        InstanceStackMissing,
        StackStuck,
        ToleranceSpent,
        RolloutPartial,
        RolloutStalled,
        CoverageGap,
        InstanceInoperable,
        InstanceStackUnhealthy,
        InstancesRemoved,
        ExportBlocking,
        AccountUnreadable,
        StackDead,
        StackHanging,
        Drifted,
        DependsOnMissing,
        ToleranceUnlimited,
        StacksetPinned,
        ConcurrencyClamped,
        ClosedAccountInstances,
        OrphanedStack,
        ParameterOutlier,
        StackRolledBack,
        ResourcesLeftBehind,
        InstanceStackModified,
        DriftUnchecked,
        ReleaseOverdue,
    }
);

impl FindingKind {
    /// Whether a finding of this kind covers instances that are only waiting for a release, beside
    /// those that have failed. Waiting is no fault, so only its failed places are news.
    pub fn covers_waiting_instances(self) -> bool {
        matches!(self, Self::RolloutFailed | Self::RolloutPartial)
    }

    /// Whether a finding of this kind only describes a set, and asks for nothing to be done.
    pub fn is_fact_about_set(self) -> bool {
        matches!(self, Self::StacksetPinned | Self::ConcurrencyClamped)
    }
}

/// Merges two sorted lists into one sorted list without duplicates.
fn sorted_union<T: Clone + Ord>(left: &[T], right: &[T]) -> Vec<T> {
    left.iter().merge(right).dedup().cloned().collect()
}

/// Returns those of `places` that are in one of `sorted_accounts`.
fn places_in(places: &[Place], sorted_accounts: &[AccountId]) -> Vec<Place> {
    places
        .iter()
        .filter(|place| sorted_accounts.binary_search(&place.account).is_ok())
        .cloned()
        .collect()
}
