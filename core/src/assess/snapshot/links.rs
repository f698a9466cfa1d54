//! Links stacks to the sets that own them, and sets to each other through exports.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use nonmax::NonMaxU32;
use uuid::Uuid;
use uuid::fmt::Hyphenated;

use crate::assess::organization::{ExportRef, Inventories, PlaceInventory, StackRef};
use crate::assess::stack::health::Health;
use crate::assess::stackset::AssessedSet;
use crate::model::{DriftStatus, Stack, StackId, Text, own_enum};

/// The links between all sets and all stacks of one snapshot.
#[derive(Debug, Default)]
pub struct Links {
    pub(super) owners: Arc<StackOwners>,
    /// The links of each set, by set index.
    pub by_set: Vec<SetLinks>,
    /// The stacks that may have a finding of their own. These are the root stacks that no set owns
    /// and that show any sign of trouble, and all nested stacks that are stuck.
    pub troubled_stacks: Vec<StackRef>,
}

impl Links {
    pub fn new(sets: &[AssessedSet], inventories: &Inventories) -> Self {
        let mut builder = LinksBuilder::new(sets, inventories);
        for (inventory_index, inventory) in inventories.all.iter().enumerate() {
            // The stacks come first, because the imports need the owners of nested stacks.
            builder.add_stacks(inventory_index, inventory);
            builder.add_imports(inventory_index, inventory);
        }
        Self {
            owners: Arc::new(builder.owners),
            by_set: builder.by_set,
            troubled_stacks: builder.troubled_stacks,
        }
    }

    /// Returns the index of the set that owns the stack, or that owns the root it is nested in.
    pub fn owner(&self, stack_ref: StackRef) -> Option<usize> {
        self.owners.get(stack_ref)
    }
}

/// The links of one set.
#[derive(Debug, Default)]
pub struct SetLinks {
    /// The set's dependencies, by their direction and the index of the other set. An index of
    /// `None` stands for all the stacks that no set owns.
    pub dependencies: BTreeMap<(Relation, Option<usize>), Dependency>,
    /// The set's exports that a stack outside the set imports.
    pub pinned_exports: Vec<ExportRef>,
    /// The unowned stacks that are named the way this set names its own.
    pub same_named_stacks: Vec<StackRef>,
    /// The set's stacks, nested ones included, whose own last check found drift, in order of
    /// inventory. AWS does not report such drift on the instance.
    pub drifted_stacks: Vec<StackRef>,
}

impl SetLinks {
    /// Whether one of the set's stacks in these inventories has drifted.
    pub fn has_drift_in(&self, inventory_indexes: Range<usize>) -> bool {
        let first_candidate = self
            .drifted_stacks
            .partition_point(|stack| stack.inventory_index < inventory_indexes.start);
        self.drifted_stacks
            .get(first_candidate)
            .is_some_and(|stack| stack.inventory_index < inventory_indexes.end)
    }

    /// Returns the dependencies in one direction, each with the index of the other set.
    pub fn dependencies_with(
        &self,
        wanted: Relation,
    ) -> impl Iterator<Item = (Option<usize>, &Dependency)> {
        self.dependencies
            .iter()
            .filter(move |((relation, _), _)| *relation == wanted)
            .map(|(&(_, other_set), dependency)| (other_set, dependency))
    }
}

own_enum!(
    /// The direction of a dependency: the other side imports this set's exports (`pinned_by`), or
    /// this set imports the other side's (`imports_from`).
    Relation { PinnedBy, ImportsFrom }
);

/// Where, and through which exports, a set is tied to another set or to unowned stacks.
#[derive(Debug, Default)]
pub struct Dependency {
    pub inventory_indexes: BTreeSet<usize>,
    /// The names of the exports.
    pub exports: BTreeSet<Text>,
}

/// The index of the set that owns each stack.
#[derive(Debug, Default)]
pub(super) struct StackOwners {
    /// There is an entry for every stack in the organization, so it is kept small, at four bytes.
    by_inventory_and_stack: Vec<Vec<Option<NonMaxU32>>>,
}

impl StackOwners {
    /// Returns a table in which no stack has an owner yet.
    fn new(inventories: &Inventories) -> Self {
        let rows = inventories
            .all
            .iter()
            .map(|inventory| vec![None; inventory.stacks().len()]);
        Self {
            by_inventory_and_stack: rows.collect(),
        }
    }

    fn get(&self, stack_ref: StackRef) -> Option<usize> {
        let owner = self.by_inventory_and_stack[stack_ref.inventory_index][stack_ref.stack_index];
        owner.map(|set_index| set_index.get() as usize)
    }

    fn set(&mut self, stack_ref: StackRef, set_index: Option<usize>) {
        let owner = set_index.and_then(|set_index| NonMaxU32::new(set_index as u32));
        self.by_inventory_and_stack[stack_ref.inventory_index][stack_ref.stack_index] = owner;
    }
}

/// Collects the fields of [`Links`], one inventory at a time.
struct LinksBuilder<'a> {
    inventories: &'a Inventories,
    /// Sets of different administrators or regions may share a name.
    set_indexes_by_name: HashMap<&'a str, Vec<usize>>,
    owners: StackOwners,
    by_set: Vec<SetLinks>,
    troubled_stacks: Vec<StackRef>,
}

impl<'a> LinksBuilder<'a> {
    /// Starts with each set as the owner of the stacks that its instances name.
    fn new(sets: &'a [AssessedSet], inventories: &'a Inventories) -> Self {
        let mut set_indexes_by_name: HashMap<&str, Vec<usize>> = HashMap::new();
        let mut owners = StackOwners::new(inventories);
        for (set_index, set) in sets.iter().enumerate() {
            let same_named_sets = set_indexes_by_name.entry(&set.summary.name).or_default();
            same_named_sets.push(set_index);
            for &stack_ref in set.members.stacks.iter().flatten() {
                owners.set(stack_ref, Some(set_index));
            }
        }
        Self {
            inventories,
            set_indexes_by_name,
            owners,
            by_set: sets.iter().map(|_| SetLinks::default()).collect(),
            troubled_stacks: Vec::new(),
        }
    }

    /// Gives each nested stack the owner of its root, and records unowned and drifted stacks.
    fn add_stacks(&mut self, inventory_index: usize, inventory: &PlaceInventory) {
        let drifted_root_ids = roots_of_drifted_stacks(inventory);
        for (index, stack) in inventory.stacks().iter().enumerate() {
            let stack_ref = StackRef {
                inventory_index,
                stack_index: index,
            };
            if let Some(root_id) = &stack.root_id {
                let root = self.inventories.stack_with_id(inventory_index, root_id);
                let root_owner = root.and_then(|root| self.owners.get(root));
                self.owners.set(stack_ref, root_owner);
                if Health::from_status(&stack.status) == Health::Stuck {
                    self.troubled_stacks.push(stack_ref);
                }
            } else if self.owners.get(stack_ref).is_none() {
                self.add_unowned_stack(stack_ref, stack, &drifted_root_ids);
            }

            if stack.drift.status == DriftStatus::Drifted
                && let Some(set_index) = self.owners.get(stack_ref)
            {
                self.by_set[set_index].drifted_stacks.push(stack_ref);
            }
        }
    }

    fn add_unowned_stack(
        &mut self,
        stack_ref: StackRef,
        stack: &Stack,
        drifted_root_ids: &[&StackId],
    ) {
        if let Some(set_name) = set_name_in(&stack.name)
            && let Some(set_indexes) = self.set_indexes_by_name.get(set_name)
        {
            for &set_index in set_indexes {
                self.by_set[set_index].same_named_stacks.push(stack_ref);
            }
        }

        let is_healthy = Health::from_status(&stack.status) == Health::Healthy;
        let has_drifted = drifted_root_ids.contains(&&stack.id);
        // A healthy stack's reason may say that its update left resources behind.
        if !is_healthy || stack.reason.is_some() || has_drifted {
            self.troubled_stacks.push(stack_ref);
        }
    }

    /// Records each import whose two stacks have different owners. An owner of `None` stands for
    /// all the stacks that no set owns.
    fn add_imports(&mut self, inventory_index: usize, inventory: &PlaceInventory) {
        for (index, export) in inventory.exports().iter().enumerate() {
            let export_ref = ExportRef {
                inventory_index,
                export_index: index,
            };
            let exporter = self.owner_of_stack_named(inventory_index, &export.stack_name);
            let importer_names = export.importers.iter().flatten();
            let importers: BTreeSet<Option<usize>> = importer_names
                .map(|name| self.owner_of_stack_named(inventory_index, name))
                .filter(|importer| *importer != exporter)
                .collect();

            if let Some(exporting_set) = exporter
                && !importers.is_empty()
            {
                self.by_set[exporting_set].pinned_exports.push(export_ref);
            }
            for importer in importers {
                if let Some(exporting_set) = exporter {
                    self.add_dependency(exporting_set, Relation::PinnedBy, importer, export_ref);
                }
                if let Some(importing_set) = importer {
                    self.add_dependency(importing_set, Relation::ImportsFrom, exporter, export_ref);
                }
            }
        }
    }

    fn add_dependency(
        &mut self,
        set_index: usize,
        relation: Relation,
        other_set: Option<usize>,
        export_ref: ExportRef,
    ) {
        let (_, export) = self.inventories.export(export_ref);
        let dependencies = &mut self.by_set[set_index].dependencies;
        let dependency = dependencies.entry((relation, other_set)).or_default();
        dependency
            .inventory_indexes
            .insert(export_ref.inventory_index);
        dependency.exports.insert(export.name.clone());
    }

    fn owner_of_stack_named(&self, inventory_index: usize, name: &str) -> Option<usize> {
        let stack_ref = self.inventories.stack_named(inventory_index, name)?;
        self.owners.get(stack_ref)
    }
}

/// Returns the ARNs of the top-level stacks that have drifted, or that contain a stack that has.
fn roots_of_drifted_stacks(inventory: &PlaceInventory) -> Vec<&StackId> {
    inventory
        .stacks()
        .iter()
        .filter(|stack| stack.drift.status == DriftStatus::Drifted)
        .map(|stack| stack.root_id.as_ref().unwrap_or(&stack.id))
        .collect()
}

/// Returns the set's name in a stack name of the form `StackSet-<set>-<uuid>`.
pub fn set_name_in(stack_name: &str) -> Option<&str> {
    // A set's name may contain hyphens, so the UUID is split off by its length.
    let name_and_uuid = stack_name.strip_prefix("StackSet-")?;
    let uuid_start = name_and_uuid.len().checked_sub(Hyphenated::LENGTH)?;
    let (name_and_hyphen, uuid) = name_and_uuid.split_at_checked(uuid_start)?;
    if Uuid::try_parse(uuid).is_err() {
        return None;
    }
    name_and_hyphen.strip_suffix('-')
}

#[cfg(test)]
mod tests {
    use super::set_name_in;

    #[test]
    fn a_set_is_not_taken_for_one_whose_name_begins_the_same() {
        let stack_name = "StackSet-logs-eu-0b9e3c1a-7c5d-4e8f-9a21-3f6d5c4b2a10";
        assert_eq!(set_name_in(stack_name), Some("logs-eu"));
    }

    #[test]
    fn a_stack_name_without_a_uuid_names_no_set() {
        assert_eq!(set_name_in("StackSet-logs"), None);
        let long_name = "StackSet-logs-this-is-long-enough-but-is-no-uuid-at-all";
        assert_eq!(set_name_in(long_name), None);
    }
}
