//! Chooses the instances whose parameter overrides are worth a call to AWS.

use std::collections::BTreeSet;

use super::candidates::Candidate;
use super::examination::Examination;
use super::proposal::{PresentSet, ProposedUpdate};
use crate::assess::snapshot::Snapshot;
use crate::model::Place;
use crate::model::words::count;

/// Where no override could make the update worse, only this many instances are asked about. Each
/// takes a call, and an administrator account may make only a few calls a second.
const MAX_OPTIONAL_OVERRIDE_READS: usize = 24;

/// Up to this many instances that are behind are asked about as well.
const MAX_READS_FOR_INSTANCES_BEHIND: usize = 100;

/// Collects the instances of one prediction whose real overrides could change it.
pub struct OverrideLookups<'a> {
    snapshot: &'a Snapshot,
    present: &'a PresentSet,
    may_change_a_parameter: bool,
    /// The instances that are behind, and whose overrides have not been read.
    behind: Vec<OverrideLookup<'a>>,
    others: Vec<OverrideLookup<'a>>,
}

impl<'a> OverrideLookups<'a> {
    pub fn new(snapshot: &'a Snapshot, update: ProposedUpdate<'a>) -> Self {
        Self {
            snapshot,
            present: update.present,
            may_change_a_parameter: update.may_change_a_parameter(),
            behind: Vec::new(),
            others: Vec::new(),
        }
    }

    /// Adds the instance if an override could matter there.
    pub fn consider(&mut self, candidate: &'a Candidate, examination: &Examination) {
        if candidate.new_overrides.is_some() {
            return;
        }
        let differs_from_set = has_parameters_unlike_set(self.snapshot, candidate, self.present);
        let lookups = if may_have_unapplied_override(candidate, self.present) {
            &mut self.behind
        } else if differs_from_set || self.may_change_a_parameter {
            // An override that equals the set's value cannot be seen in the stack. It matters only
            // if the set's value changes.
            &mut self.others
        } else {
            return;
        };
        lookups.push(OverrideLookup::new(
            candidate,
            examination,
            differs_from_set,
        ));
    }

    /// Returns a notice if the overrides of any instance that is behind have not been read.
    pub fn describe_unread_instances(&self) -> Option<String> {
        if self.behind.is_empty() {
            return None;
        }
        Some(format!(
            "The overrides were not read for {} behind. One that never reached its stack would \
             take effect now, and is not foreseen.",
            count(self.behind.len(), "instance")
        ))
    }

    /// Returns the places to ask about, in order. All the `doubtful` ones come first.
    pub fn into_places(self, doubtful: BTreeSet<Place>) -> Vec<Place> {
        let behind = most_important(self.behind, &doubtful, MAX_READS_FOR_INSTANCES_BEHIND);
        let others = most_important(self.others, &doubtful, MAX_OPTIONAL_OVERRIDE_READS);
        doubtful.into_iter().chain(behind).chain(others).collect()
    }
}

/// Returns the places of up to `limit` lookups, leaving out those that are asked about anyway.
fn most_important(
    mut lookups: Vec<OverrideLookup>,
    asked_anyway: &BTreeSet<Place>,
    limit: usize,
) -> Vec<Place> {
    lookups.retain(|lookup| !asked_anyway.contains(lookup.place));
    lookups.sort();
    lookups.truncate(limit);
    lookups.iter().map(|lookup| lookup.place.clone()).collect()
}

/// Returns whether the instance may have an override of which its stack shows nothing, because the
/// operation that set it failed or was cancelled there.
fn may_have_unapplied_override(candidate: &Candidate, present: &PresentSet) -> bool {
    !candidate.is_current
        && !present.parameters.is_empty()
        && !present.overrides.contains_key(&candidate.place)
}

/// Returns whether a parameter of the candidate's stack differs from the set's. That may be an
/// override, a value from an older deployment, or a direct edit that the update will undo.
fn has_parameters_unlike_set(
    snapshot: &Snapshot,
    candidate: &Candidate,
    present: &PresentSet,
) -> bool {
    let Some(stack_ref) = candidate.stack else {
        return false;
    };
    let (_, stack) = snapshot.inventories.stack(stack_ref);
    for (name, stack_value) in stack.parameters.iter() {
        if let Some(set_value) = present.parameters.get(name)
            && set_value != stack_value
        {
            return true;
        }
    }
    false
}

/// An instance whose overrides are worth reading from AWS.
///
/// The derived order puts the most important first, so the order of the fields matters.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct OverrideLookup<'a> {
    /// False if the instance is behind and its stack differs from the set. Each value that differs
    /// may then be an override or just old.
    can_infer_overrides: bool,
    /// Whether the instance has no problem and loses no data.
    looks_harmless: bool,
    place: &'a Place,
}

impl<'a> OverrideLookup<'a> {
    fn new(candidate: &'a Candidate, examination: &Examination, differs_from_set: bool) -> Self {
        Self {
            can_infer_overrides: !differs_from_set || candidate.is_current,
            looks_harmless: examination.problem.is_none()
                && examination.resources_losing_data().is_empty(),
            place: &candidate.place,
        }
    }
}
