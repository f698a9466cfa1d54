//! Decides whether all is well in the organization.
//!
//! The overview page and `rollcall scan` only put these verdicts into words. Bad news counts
//! however little has been read, while an all-clear needs complete reads.

use rollcall_core::assess::blind_spots::{BlindSpot, Topic};
use rollcall_core::assess::organization::PlaceFilter;
use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::assess::stackset::rollout::RolloutState;
use rollcall_core::records::Severity;

use crate::fleet::{Fleet, SetQuery, count_blind_spots, select};

/// How the organization's rollouts stand. The first variant that applies is the verdict.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OrganizationVerdict {
    /// The organization has never been read, and the latest attempt failed.
    Unreadable,
    /// The first read of the organization is still under way.
    StillReading,
    /// Some of the sets have not reached every account.
    Behind { sets_behind: usize, sets: usize },
    /// No set is known to be behind, but there is a blind spot.
    NotFullyRead,
    /// Everything was read, and there is no set.
    NoSets,
    /// No set is behind, and some rollouts are still running.
    InProgress { running: usize },
    /// The rollouts are done, but there are critical or warning findings that are not muted.
    NeedsAttention {
        completion: Completion,
        alarms: usize,
    },
    /// The rollouts are done, and no finding needs attention.
    AllClear { completion: Completion },
}

/// How many of the finished rollouts really deployed something. A set without instances is not
/// called complete.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Completion {
    /// Every set has instances.
    EverySet,
    NoSetHasInstances,
    /// This many sets have no instance, and the others are complete.
    ApartFromEmptySets(usize),
}

/// Judges the rollouts within `filter`. The fleet must already be narrowed to that filter.
pub fn judge_organization(fleet: &Fleet, filter: &PlaceFilter) -> OrganizationVerdict {
    let snapshot = &fleet.snapshot;
    if !snapshot.directory.is_known() {
        return match snapshot.organization_read.error {
            Some(_) => OrganizationVerdict::Unreadable,
            None => OrganizationVerdict::StillReading,
        };
    }

    let sets = listed_sets(fleet);
    let sets_behind = sets.iter().filter(|set| set.is_behind_anywhere()).count();
    if sets_behind > 0 {
        return OrganizationVerdict::Behind {
            sets_behind,
            sets: sets.len(),
        };
    }
    // Every verdict below reassures, so each needs everything to have been read.
    if count_blind_spots(fleet, Topic::Anything, filter) > 0 {
        return OrganizationVerdict::NotFullyRead;
    }
    if sets.is_empty() {
        return OrganizationVerdict::NoSets;
    }
    let running = count_in_state(&sets, RolloutState::InProgress);
    if running > 0 {
        return OrganizationVerdict::InProgress { running };
    }

    let completion = match count_in_state(&sets, RolloutState::Empty) {
        0 => Completion::EverySet,
        empty if empty == sets.len() => Completion::NoSetHasInstances,
        empty => Completion::ApartFromEmptySets(empty),
    };
    match fleet.alarms().count() {
        0 => OrganizationVerdict::AllClear { completion },
        alarms => OrganizationVerdict::NeedsAttention { completion, alarms },
    }
}

/// The figures behind an [`OrganizationVerdict`].
#[derive(Debug, Default)]
pub struct RolloutTotals {
    pub sets: usize,
    /// How many sets have a complete rollout, no missing instance and no broken stack.
    pub complete_sets: usize,
    /// How many instances lack their release, are missing, or have a broken stack.
    pub instances_behind: usize,
    /// How many instances would be current if every rollout were complete.
    pub expected_instances: usize,
    /// How many instances failed in operations that AWS reported as SUCCEEDED.
    pub hidden_failures: usize,
    pub blind_spots: usize,
}

/// Totals the rollouts within `filter`. The fleet must already be narrowed to that filter.
pub fn total_rollouts(fleet: &Fleet, filter: &PlaceFilter) -> RolloutTotals {
    let mut totals = RolloutTotals {
        blind_spots: count_blind_spots(fleet, Topic::Anything, filter),
        ..RolloutTotals::default()
    };
    for set in listed_sets(fleet) {
        let verdict = &set.verdict;
        totals.sets += 1;
        if set.rollout().state() == RolloutState::Complete && !set.is_behind_anywhere() {
            totals.complete_sets += 1;
        }
        totals.instances_behind +=
            set.count_places_behind() + verdict.counts.pending + verdict.counts.running;
        totals.expected_instances += verdict.counts.reachable() + verdict.coverage.missing;
        totals.hidden_failures += verdict.masking.instance_indexes.len();
    }
    totals
}

/// The outcome of the check that `rollcall scan --fail-on` makes.
#[derive(Debug)]
pub enum ScanVerdict<'a> {
    /// No finding is severe enough to fail the scan, and enough was read to be sure of that.
    Clear,
    /// A finding that is not muted is severe enough to fail the scan.
    Failed,
    /// No such finding is known, but this blind spot could hide one.
    Incomplete(&'a BlindSpot),
}

/// Checks whether any finding that is not muted is as severe as `fail_on`, or worse.
pub fn judge_scan(fleet: &Fleet, fail_on: Severity) -> ScanVerdict<'_> {
    let has_failing_finding = fleet
        .open_findings()
        .any(|open| open.finding.severity.is_at_least(fail_on) && fleet.mute_of(open).is_none());
    if has_failing_finding {
        return ScanVerdict::Failed;
    }

    let blind_spots = &fleet.snapshot.blind_spots;
    if let Some(spot) = blind_spots.affecting(Topic::Sets).next() {
        return ScanVerdict::Incomplete(spot);
    }
    // An account that cannot be read is only a warning, so `--fail-on critical` tolerates it.
    if fail_on != Severity::Critical
        && let Some(spot) = blind_spots.affecting(Topic::Stacks).next()
    {
        return ScanVerdict::Incomplete(spot);
    }
    ScanVerdict::Clear
}

/// Returns the sets that the unfiltered list of sets shows for this fleet.
fn listed_sets(fleet: &Fleet) -> Vec<&AssessedSet> {
    let set_indexes = select::sets(fleet, &SetQuery::default());
    set_indexes
        .into_iter()
        .map(|index| &fleet.snapshot.sets[index])
        .collect()
}

fn count_in_state(sets: &[&AssessedSet], state: RolloutState) -> usize {
    let in_state = sets.iter().filter(|set| set.rollout().state() == state);
    in_state.count()
}
