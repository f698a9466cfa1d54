//! The inventories of all places that Rollcall reads. They are kept in one list, so that other
//! structures can refer to a place, a stack or an export cheaply by index.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use crate::model::{
    AccountId, Export, Inventory, Observed, Place, Stack, StackId, Time, is_same_document,
};

/// The inventory of every place that Rollcall reads.
#[derive(Debug, Default)]
pub struct Inventories {
    /// The inventories, sorted by place. An "inventory index" is an index into this list.
    pub all: Vec<PlaceInventory>,
    index_by_place: HashMap<Place, usize>,
}

impl Inventories {
    pub fn new(observed_by_place: &BTreeMap<Place, Observed<Inventory>>) -> Self {
        let mut all = Vec::with_capacity(observed_by_place.len());
        let mut index_by_place = HashMap::with_capacity(observed_by_place.len());
        for (index, (place, observed)) in observed_by_place.iter().enumerate() {
            all.push(PlaceInventory {
                place: place.clone(),
                observed: observed.clone(),
            });
            index_by_place.insert(place.clone(), index);
        }
        Self {
            all,
            index_by_place,
        }
    }

    /// Says how `observed_by_place` differs from these inventories. Documents are compared by
    /// address.
    pub fn compare_with(
        &self,
        observed_by_place: &BTreeMap<Place, Observed<Inventory>>,
    ) -> InventoriesChange {
        if self.all.len() != observed_by_place.len() {
            return InventoriesChange::Contents;
        }
        let mut change = InventoriesChange::Nothing;
        for (inventory, (place, observed)) in self.all.iter().zip(observed_by_place) {
            change = change.max(inventory.compare_with(place, observed));
        }
        change
    }

    /// Returns the inventory index of `place`, or `None` if Rollcall does not read that place.
    pub fn index_of(&self, place: &Place) -> Option<usize> {
        self.index_by_place.get(place).copied()
    }

    /// Returns the inventory of `place`, or `None` if Rollcall does not read that place.
    pub fn get(&self, place: &Place) -> Option<&PlaceInventory> {
        self.index_of(place).map(|index| &self.all[index])
    }

    /// Returns the inventory indexes of all regions of one account.
    pub fn indexes_of_account(&self, account: &AccountId) -> Range<usize> {
        let start = self
            .all
            .partition_point(|inventory| inventory.place.account < *account);
        let end = self
            .all
            .partition_point(|inventory| inventory.place.account <= *account);
        start..end
    }

    /// Returns the inventories of all regions of one account.
    pub fn in_account(&self, account: &AccountId) -> &[PlaceInventory] {
        &self.all[self.indexes_of_account(account)]
    }

    /// Finds a stack by its place and its name.
    pub fn find_stack(&self, place: &Place, name: &str) -> Option<StackRef> {
        self.stack_named(self.index_of(place)?, name)
    }

    /// Finds a stack in one inventory by its name.
    pub fn stack_named(&self, inventory_index: usize, name: &str) -> Option<StackRef> {
        let index = self.all[inventory_index].data()?.index_of_name(name)?;
        Some(StackRef {
            inventory_index,
            stack_index: index,
        })
    }

    /// Finds a stack in one inventory by its ARN.
    pub fn stack_with_id(&self, inventory_index: usize, id: &StackId) -> Option<StackRef> {
        let index = self.all[inventory_index].data()?.index_of_id(id)?;
        Some(StackRef {
            inventory_index,
            stack_index: index,
        })
    }

    /// Returns the stack that `stack_ref` points to, with the inventory that it is in.
    pub fn stack(&self, stack_ref: StackRef) -> (&PlaceInventory, &Stack) {
        let inventory = &self.all[stack_ref.inventory_index];
        (inventory, &inventory.stacks()[stack_ref.stack_index])
    }

    /// Returns the stack that `stack_ref` points to, without its inventory.
    pub fn stack_at(&self, stack_ref: StackRef) -> &Stack {
        let (_, stack) = self.stack(stack_ref);
        stack
    }

    /// Returns the export that `export_ref` points to, with the inventory that it is in.
    pub fn export(&self, export_ref: ExportRef) -> (&PlaceInventory, &Export) {
        let inventory = &self.all[export_ref.inventory_index];
        (inventory, &inventory.exports()[export_ref.export_index])
    }
}

/// A place that Rollcall reads, with the stacks and exports that it last saw there.
#[derive(Debug)]
pub struct PlaceInventory {
    pub place: Place,
    pub observed: Observed<Inventory>,
}

impl PlaceInventory {
    /// Returns the last document that was read here, or `None` if no read has ever succeeded.
    pub fn data(&self) -> Option<&Inventory> {
        self.observed.data.as_deref()
    }

    /// Returns the stacks that were last seen here. An empty list may mean "never read".
    pub fn stacks(&self) -> &[Stack] {
        self.data().map_or(&[], |data| &data.stacks)
    }

    /// Returns the exports that were last seen here. An empty list may mean "never read".
    pub fn exports(&self) -> &[Export] {
        self.data().map_or(&[], |data| &data.exports)
    }

    fn compare_with(&self, place: &Place, observed: &Observed<Inventory>) -> InventoriesChange {
        let old_read = &self.observed.read;
        let new_read = &observed.read;
        if self.place != *place
            || !is_same_document(&self.observed.data, &observed.data)
            || old_read.state != new_read.state
        {
            return InventoriesChange::Contents;
        }
        if old_read == new_read {
            return InventoriesChange::Nothing;
        }
        match (old_read.last_success_at, new_read.last_success_at) {
            (old, new) if old == new => InventoriesChange::ReadTimes {
                since: Reverse(END_OF_TIME),
            },
            // The clock may have been set back, so either time may be the earlier one.
            (Some(old), Some(new)) => InventoriesChange::ReadTimes {
                since: Reverse(old.min(new)),
            },
            _ => InventoriesChange::Contents,
        }
    }
}

const END_OF_TIME: Time = Time::from_millis(i64::MAX);

/// How the inventories have changed. A greater value stands for a greater change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum InventoriesChange {
    Nothing,
    /// Some places were read again, with the same outcome. Each of the successful reads, the old
    /// ones included, began at `since` or later.
    ReadTimes {
        since: Reverse<Time>,
    },
    Contents,
}

impl InventoriesChange {
    /// Whether the change could alter what the stacks say about a set. `last_deployment_end` is the
    /// set's. A read counts only if it is later than a deployment, so its time matters until then.
    pub fn may_affect_set(self, last_deployment_end: Option<Time>) -> bool {
        match self {
            Self::Nothing => false,
            Self::ReadTimes {
                since: Reverse(since),
            } => last_deployment_end.is_some_and(|end| since < end),
            Self::Contents => true,
        }
    }
}

/// Points to a stack. It is valid only for the [`Inventories`] that it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct StackRef {
    pub inventory_index: usize,
    /// The index among the stacks of that inventory.
    pub stack_index: usize,
}

/// Points to an export. It is valid only for the [`Inventories`] that it came from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ExportRef {
    pub inventory_index: usize,
    /// The index among the exports of that inventory.
    pub export_index: usize,
}
