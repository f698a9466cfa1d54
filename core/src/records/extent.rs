//! The extent of a finding: how severe it is and which places it affects.
//!
//! Comparing a finding's present extent with an earlier one decides whether a route gets another
//! alert, and whether a mute still applies.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::affected_area::AffectedArea;
use super::severity::Severity;
use crate::model::AccountId;

/// How severe a finding is and which places it affects, at one moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    pub severity: Severity,
    /// The affected places and whole accounts, sorted.
    pub places: Vec<AffectedArea>,
    /// The places where an instance has failed, and was not merely cancelled or left out. They are
    /// a sorted subset of `places`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed: Vec<AffectedArea>,
}

impl Extent {
    /// Returns whether the severity is higher than that of `earlier`.
    pub fn is_worse_than(&self, earlier: &Self) -> bool {
        self.severity.is_worse_than(earlier.severity)
    }

    /// Returns whether some place is affected that was not affected in `earlier`.
    pub fn spreads_beyond(&self, earlier: &Self) -> bool {
        self.places
            .iter()
            .any(|place| !includes(&earlier.places, place))
    }

    /// Returns whether an instance has failed in a place where none had failed in `earlier`.
    pub fn has_new_failure_since(&self, earlier: &Self) -> bool {
        self.failed
            .iter()
            .any(|place| !includes(&earlier.failed, place))
    }

    /// Returns the accounts with a failure or a place that `earlier` did not have. Those with a new
    /// failure come first.
    pub fn accounts_new_since(&self, earlier: &Self) -> Vec<AccountId> {
        let failed = self.failed.iter();
        let new_failures = failed.filter(|place| !includes(&earlier.failed, place));
        let places = self.places.iter();
        let new_places = places.filter(|place| !includes(&earlier.places, place));
        new_failures
            .chain(new_places)
            .map(|place| place.account.clone())
            .unique()
            .collect()
    }

    /// Returns whether this extent is more severe than `earlier`, or affects a new place.
    pub fn exceeds(&self, earlier: &Self) -> bool {
        self.is_worse_than(earlier) || self.spreads_beyond(earlier)
    }

    /// Returns the part of this extent that still applies in `later`: the milder severity, and the
    /// places that both have.
    ///
    /// Forgetting what has been repaired means that a problem which returns counts as new.
    pub fn shrunk_to(&self, later: &Self) -> Self {
        Self {
            severity: self.severity.milder_of(later.severity),
            places: common_places(&self.places, &later.places),
            failed: common_places(&self.failed, &later.failed),
        }
    }
}

/// Returns the places of `later` that `earlier` includes.
fn common_places(earlier: &[AffectedArea], later: &[AffectedArea]) -> Vec<AffectedArea> {
    later
        .iter()
        .filter(|place| includes(earlier, place))
        .cloned()
        .collect()
}

/// Returns whether `sorted_places` contains `place` itself, or the whole of its account.
fn includes(sorted_places: &[AffectedArea], place: &AffectedArea) -> bool {
    if sorted_places.binary_search(place).is_ok() {
        return true;
    }
    let whole_account = AffectedArea::whole_account(&place.account);
    sorted_places.binary_search(&whole_account).is_ok()
}
