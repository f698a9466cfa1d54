//! Selects the instances of a deployment that also adds or removes some, as deploy tools make.

use std::collections::{BTreeMap, BTreeSet};

use super::candidates::{
    Candidate, Overrides, Step, existing_candidate, is_reached_by_updates, new_candidate,
};
use crate::assess::snapshot::Snapshot;
use crate::assess::stackset::AssessedSet;
use crate::assess::stackset::rollout::InstanceState;
use crate::model::words::{count, list};
use crate::model::{AccountId, Place, Region, own_enum};

own_enum!(
    /// What becomes of some instances. `add` creates those that do not exist, or that are removed
    /// first. `update` gives existing ones other overrides. `only` says that the set is to have
    /// these and no others, so it adds those that are missing and removes the rest.
    InstanceAction { Add, Remove, Update, Only }
);

/// One call that changes the instances in each of some regions of each of some accounts.
pub struct InstanceChange {
    pub action: InstanceAction,
    pub accounts: BTreeSet<AccountId>,
    pub regions: BTreeSet<Region>,
    /// The overrides that the instances get. It is `None` if existing ones keep theirs.
    pub overrides: Option<Overrides>,
    /// Whether a removal leaves the stacks in place.
    pub retains_stacks: bool,
}

impl InstanceChange {
    fn includes(&self, place: &Place) -> bool {
        self.accounts.contains(&place.account) && self.regions.contains(&place.region)
    }
}

/// Selects the instances that `changes` touch. If `updates_set`, every other one is updated.
/// `set` is `None` if it does not exist yet.
pub fn select_changed_instances(
    set: Option<&AssessedSet>,
    updates_set: bool,
    changes: &[InstanceChange],
    snapshot: &Snapshot,
) -> Vec<Candidate> {
    let mut to_create = find_places_to_create(changes, snapshot);
    let mut candidates = Vec::new();
    if let Some(set) = set {
        // An instance that AWS skips is in a closed account, where nothing can be foreseen.
        for index in set.indexes_where(|state| state != InstanceState::Skipped) {
            let place = &set.instances()[index].place;
            let Some(step) = find_removal(place, changes) else {
                to_create.remove(place);
                continue;
            };
            let removed = Candidate {
                step,
                new_overrides: Some(Overrides::default()),
                ..existing_candidate(set, index, snapshot)
            };
            if let (Step::Delete, Some(stack)) = (step, removed.stack)
                && let Some(successor) = to_create.get_mut(place)
            {
                successor.step = Step::CreateAfterDeleting(stack);
            }
            candidates.push(removed);
        }
        for index in set.indexes_where(is_reached_by_updates) {
            let place = &set.instances()[index].place;
            let new_overrides = find_new_overrides(place, changes);
            if find_removal(place, changes).is_none() && (updates_set || new_overrides.is_some()) {
                candidates.push(Candidate {
                    new_overrides,
                    ..existing_candidate(set, index, snapshot)
                });
            }
        }
    }
    candidates.extend(to_create.into_values());
    candidates.sort_by(|first, second| first.place.cmp(&second.place));
    candidates
}

/// Describes a new instance for each place that should have one, whether or not it has one today.
fn find_places_to_create(
    changes: &[InstanceChange],
    snapshot: &Snapshot,
) -> BTreeMap<Place, Candidate> {
    let mut candidates = BTreeMap::new();
    for change in changes {
        if !matches!(change.action, InstanceAction::Add | InstanceAction::Only) {
            continue;
        }
        for id in &change.accounts {
            // A self-managed set can reach an account outside the organization.
            let account = snapshot.directory.account(id);
            if account.is_some_and(|account| !account.is_usable()) {
                continue;
            }
            for region in &change.regions {
                let place = Place::new(id, region);
                let candidate = Candidate {
                    new_overrides: Some(change.overrides.clone().unwrap_or_default()),
                    ..new_candidate(place.clone())
                };
                candidates.insert(place, candidate);
            }
        }
    }
    candidates
}

/// Returns how the instance in `place` is removed, or `None` if it stays.
fn find_removal(place: &Place, changes: &[InstanceChange]) -> Option<Step> {
    let mut removals: Vec<&InstanceChange> = with_action(InstanceAction::Remove, changes)
        .filter(|change| change.includes(place))
        .collect();
    if !with_action(InstanceAction::Only, changes).any(|change| change.includes(place)) {
        removals.extend(with_action(InstanceAction::Only, changes));
    }
    if removals.is_empty() {
        None
    } else if removals.iter().all(|change| change.retains_stacks) {
        Some(Step::Retain)
    } else {
        Some(Step::Delete)
    }
}

fn with_action(
    action: InstanceAction,
    changes: &[InstanceChange],
) -> impl Iterator<Item = &InstanceChange> {
    changes.iter().filter(move |change| change.action == action)
}

/// Returns the overrides that the last of `changes` to give any gives the instance in `place`.
fn find_new_overrides(place: &Place, changes: &[InstanceChange]) -> Option<Overrides> {
    let last_first = changes.iter().rev();
    last_first
        .filter(|change| change.action != InstanceAction::Remove && change.includes(place))
        .find_map(|change| change.overrides.clone())
}

/// How many instances a deployment treats in each way.
#[derive(Clone, Copy, Debug, Default)]
pub struct StepCounts {
    pub created: usize,
    pub updated: usize,
    pub deleted: usize,
    pub retained: usize,
}

impl StepCounts {
    pub fn new(candidates: &[Candidate]) -> Self {
        let mut counts = Self::default();
        for candidate in candidates {
            match candidate.step {
                Step::Update => counts.updated += 1,
                Step::Create | Step::CreateAfterDeleting(_) => counts.created += 1,
                Step::Delete => counts.deleted += 1,
                Step::Retain => counts.retained += 1,
            }
        }
        counts
    }

    /// Says what happens to the instances, unless all of them are just updated.
    pub fn describe(self) -> Option<String> {
        if self.created + self.deleted + self.retained == 0 {
            return None;
        }
        let mut clauses = Vec::new();
        for (verb, instances, ending) in [
            ("creates", self.created, ""),
            ("updates", self.updated, ""),
            ("removes", self.deleted, " and deletes their stacks"),
            ("removes", self.retained, " but keeps their stacks"),
        ] {
            if instances > 0 {
                clauses.push(format!("{verb} {}{ending}", count(instances, "instance")));
            }
        }
        Some(format!("It {}.", list(clauses)))
    }
}
