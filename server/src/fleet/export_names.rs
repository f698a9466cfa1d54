//! Groups the organization's exports by name, and selects among those names.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use rollcall_core::assess::organization::PlaceFilter;
use rollcall_core::assess::snapshot::Snapshot;
use rollcall_core::assess::stack::exports::is_generated_by_cdk;
use rollcall_core::assess::stack::health::ExportState;
use rollcall_core::model::{Export, Text};

use super::pattern::SearchPattern;
use super::places::inventories_in;
use super::query::{ExportQuery, filter_allows};
use super::sort::ExportColumn;

/// One export name, totalled over the places that export it.
#[derive(Debug, Default)]
pub struct ExportName {
    pub name: Text,
    /// In how many places it is exported.
    pub total: usize,
    /// In how many of those places a stack imports it.
    pub pinned: usize,
    /// In how many of those places its importers are not known.
    pub unknown: usize,
    pub exporters: BTreeSet<SetOrStack>,
    /// Its importers, each with the number of places in which it imports the name.
    pub importers: BTreeMap<SetOrStack, usize>,
}

impl ExportName {
    /// Adds one place's export of this name to the totals.
    fn add(&mut self, snapshot: &Snapshot, inventory_index: usize, export: &Export) {
        let inventory = &snapshot.inventories.all[inventory_index];
        self.total += 1;
        match snapshot.export_state(inventory, export) {
            ExportState::Pinned => self.pinned += 1,
            ExportState::Unknown => self.unknown += 1,
            ExportState::Unpinned => {}
        }
        let exporter = SetOrStack::new(snapshot, inventory_index, &export.stack_name);
        self.exporters.insert(exporter);

        // A set counts once in each place, even if several of its stacks import the name there.
        let importing_stacks = export.importers.iter().flatten();
        let importers: BTreeSet<SetOrStack> = importing_stacks
            .map(|stack_name| SetOrStack::new(snapshot, inventory_index, stack_name))
            .collect();
        for importer in importers {
            *self.importers.entry(importer).or_default() += 1;
        }
    }

    fn has_importer(&self, name: &str, snapshot: &Snapshot) -> bool {
        let mut importers = self.importers.keys();
        importers.any(|importer| importer.name(snapshot) == name)
    }

    /// Whether the export is in `state` in at least one place.
    fn is_anywhere_in(&self, state: ExportState) -> bool {
        match state {
            ExportState::Pinned => self.pinned > 0,
            ExportState::Unknown => self.unknown > 0,
            ExportState::Unpinned => self.pinned + self.unknown < self.total,
        }
    }
}

/// Corresponding stacks in many accounts, taken together.
#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum SetOrStack {
    /// The stacks of the set at this index.
    Set(usize),
    /// The stacks with this name that no set owns.
    Stack(Text),
}

impl SetOrStack {
    /// Returns the group that the stack with this name, in one inventory, belongs to.
    pub(super) fn new(snapshot: &Snapshot, inventory_index: usize, stack_name: &Text) -> Self {
        match snapshot.owner_index(inventory_index, stack_name) {
            Some(set_index) => Self::Set(set_index),
            None => Self::Stack(stack_name.clone()),
        }
    }

    pub fn name<'a>(&'a self, snapshot: &'a Snapshot) -> &'a str {
        match self {
            Self::Set(set_index) => &snapshot.sets[*set_index].summary.name,
            Self::Stack(name) => name,
        }
    }

    pub fn is_set(&self) -> bool {
        matches!(self, Self::Set(_))
    }
}

/// Whether an export in one inventory is imported by the [`SetOrStack`] with this name.
pub(super) fn is_imported_by(
    name: &str,
    snapshot: &Snapshot,
    inventory_index: usize,
    export: &Export,
) -> bool {
    let mut importing_stacks = export.importers.iter().flatten();
    importing_stacks.any(|stack_name| {
        let importer = SetOrStack::new(snapshot, inventory_index, stack_name);
        importer.name(snapshot) == name
    })
}

/// Totals the exports in the places that `filter` selects, most pinned first and then by name.
pub(super) fn gather_export_names(snapshot: &Snapshot, filter: &PlaceFilter) -> Vec<ExportName> {
    let mut by_name: HashMap<&Text, ExportName> = HashMap::new();
    for (inventory_index, inventory) in inventories_in(snapshot, filter) {
        for export in inventory.exports() {
            let totals = by_name.entry(&export.name).or_insert_with(|| ExportName {
                name: export.name.clone(),
                ..ExportName::default()
            });
            totals.add(snapshot, inventory_index, export);
        }
    }
    let mut names: Vec<ExportName> = by_name.into_values().collect();
    names.sort_by(|a, b| b.pinned.cmp(&a.pinned).then_with(|| a.name.cmp(&b.name)));
    names
}

/// Whether a list includes the export names that the CDK generates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GeneratedNames {
    Shown,
    Hidden,
}

/// The export names that a query selects.
pub struct ExportNameRows {
    all: Arc<[ExportName]>,
    /// Indexes into `all`, in the query's order.
    selected: Vec<usize>,
    /// How many more names match the query, and are left out because the CDK generated them.
    pub hidden_generated: usize,
}

impl ExportNameRows {
    pub(super) fn select(
        all: Arc<[ExportName]>,
        snapshot: &Snapshot,
        query: &ExportQuery,
        generated: GeneratedNames,
    ) -> Self {
        let pattern = SearchPattern::new(query.q.as_deref());
        let mut selected = Vec::new();
        let mut hidden_generated = 0;
        for (index, export) in all.iter().enumerate() {
            let matches_query = pattern.matches(&export.name)
                && query
                    .importer
                    .as_deref()
                    .is_none_or(|name| export.has_importer(name, snapshot))
                && query.state.is_none_or(|state| export.is_anywhere_in(state))
                && filter_allows(query.name.as_deref(), export.name.as_str());
            if !matches_query {
                continue;
            }
            if generated == GeneratedNames::Hidden && is_generated_by_cdk(&export.name) {
                hidden_generated += 1;
            } else {
                selected.push(index);
            }
        }
        if let Some(sort) = query.sort {
            // A name has no single account, region or state, so those columns all sort by the
            // number of places in which it is pinned.
            if sort.column == ExportColumn::Name {
                sort.apply(&mut selected, |&index| all[index].name.to_lowercase());
            } else {
                sort.apply(&mut selected, |&index| Reverse(all[index].pinned));
            }
        }
        Self {
            all,
            selected,
            hidden_generated,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &ExportName> {
        self.selected.iter().map(|&index| &self.all[index])
    }
}
