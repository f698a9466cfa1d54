//! The snapshot itself, and the ways to look things up in it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::links::Links;
use super::refs::TargetRef;
use crate::assess::blind_spots::{BlindSpot, BlindSpots, Completeness, Topic};
use crate::assess::organization::{
    Directory, Inventories, PlaceFilter, PlaceInventory, StackEnvironment, StackRef,
};
use crate::assess::stack::health::ExportState;
use crate::assess::stackset::AssessedSet;
use crate::assess::stackset::target::SetTarget;
use crate::model::{
    AccountId, AdminPlace, Export, LatestRead, Observed, Place, Region, SetId, Stack,
};
use crate::records::Subject;

/// The facts at one moment, with every verdict on them. The parts that are behind an `Arc` are
/// shared with the previous snapshot if they have not changed.
#[derive(Debug)]
pub struct Snapshot {
    /// The latest read of the tree of OUs and accounts.
    pub organization_read: LatestRead,
    pub directory: Arc<Directory>,
    pub inventories: Arc<Inventories>,
    /// The listed sets, sorted by id. A "set index" is an index into this list.
    pub sets: Vec<AssessedSet>,
    pub links: Arc<Links>,
    pub blind_spots: BlindSpots,
    /// The sets that have a stored document but appear in no stored list, and so are not judged.
    pub unlisted_sets: BTreeSet<SetId>,
    /// The places in which Rollcall lists sets.
    pub admin_places: BTreeSet<AdminPlace>,
    /// The regions that are enabled in each account. They are not listed if the settings name the
    /// regions to read.
    pub enabled_regions: Arc<BTreeMap<AccountId, Observed<Vec<Region>>>>,
}

impl Snapshot {
    /// Returns what a template can refer to when it is deployed to `place`, as an update of
    /// `stack` if one is given.
    pub fn stack_environment<'a>(
        &'a self,
        place: &'a Place,
        stack: Option<StackRef>,
    ) -> StackEnvironment<'a> {
        StackEnvironment {
            partition: &self.directory.organization.partition,
            inventory: self.inventories.get(place).and_then(PlaceInventory::data),
            stack: stack.map(|stack_ref| self.inventories.stack_at(stack_ref)),
            place,
        }
    }

    /// Returns whether the stacks of one place are free of blind spots.
    pub fn inventory_completeness(&self, inventory: &PlaceInventory) -> Completeness {
        let topic = Topic::PlaceInventory(&inventory.place);
        self.blind_spots.completeness(topic)
    }

    /// Judges an export of `inventory`, taking that place's blind spots into account.
    pub fn export_state(&self, inventory: &PlaceInventory, export: &Export) -> ExportState {
        ExportState::from_export(export, self.inventory_completeness(inventory))
    }

    /// Returns the blind spots that could hide something about `topic` in the places that
    /// `filter` matches.
    pub fn blind_spots_in<'a>(
        &'a self,
        topic: Topic<'a>,
        filter: &'a PlaceFilter,
    ) -> impl Iterator<Item = &'a BlindSpot> + Clone {
        // A filter by team or by stage depends on who is in it, whatever the topic is. `Anything`
        // includes those blind spots already.
        let mut topics_of_filter = Vec::new();
        if !matches!(topic, Topic::Anything) {
            if filter.team.is_some() {
                topics_of_filter.push(Topic::Teams);
            }
            if filter.stage.is_some() {
                topics_of_filter.push(Topic::Stages);
            }
        }
        let spots_of_filter = topics_of_filter
            .into_iter()
            .flat_map(|topic| self.blind_spots.affecting(topic));
        self.blind_spots
            .affecting(topic)
            .chain(spots_of_filter)
            .filter(|spot| spot.may_concern(filter, &self.directory))
    }

    /// Returns the index of the set with this id.
    pub fn set_index(&self, id: &str) -> Option<usize> {
        self.sets
            .binary_search_by(|set| str::cmp(&set.summary.id, id))
            .ok()
    }

    /// Returns the set with this id.
    pub fn set(&self, id: &str) -> Option<&AssessedSet> {
        self.set_index(id).map(|index| &self.sets[index])
    }

    pub fn target(&self, target_ref: TargetRef) -> SetTarget<'_> {
        self.sets[target_ref.set_index].target(target_ref.in_set)
    }

    /// Finds the stack that a finding is about. Returns `None` if the subject is not a stack, or if
    /// the stack is not in its place's inventory.
    pub fn stack_of(&self, subject: &Subject) -> Option<StackRef> {
        let inventory_index = self.inventories.index_of(&subject.place()?)?;
        self.inventories
            .stack_with_id(inventory_index, &subject.id.as_str().into())
    }

    /// Returns whether some set of this name has not been read well enough to disown the stack.
    pub fn may_be_owned_by_set_named(&self, set_name: &str, place: &Place, stack: &Stack) -> bool {
        self.sets
            .iter()
            .filter(|set| set.summary.name == set_name)
            .any(|set| !set.certainly_does_not_own(place, stack))
    }

    /// Returns the set that owns a stack. A nested stack belongs to the set that owns its root.
    pub fn owner(&self, stack_ref: StackRef) -> Option<&AssessedSet> {
        self.links.owner(stack_ref).map(|index| &self.sets[index])
    }

    /// Returns the set that owns the stack with this name in one inventory.
    pub fn owner_of_stack_named(
        &self,
        inventory_index: usize,
        stack_name: &str,
    ) -> Option<&AssessedSet> {
        let set_index = self.owner_index(inventory_index, stack_name)?;
        Some(&self.sets[set_index])
    }

    /// Returns the index of the set that owns the stack with this name in one inventory.
    pub fn owner_index(&self, inventory_index: usize, stack_name: &str) -> Option<usize> {
        let stack_ref = self.inventories.stack_named(inventory_index, stack_name)?;
        self.links.owner(stack_ref)
    }
}
