//! Finds the stacks that stand in the way of changing one export, wherever it is pinned.
//!
//! CloudFormation refuses to change an export while a stack imports it. An export's chain is the
//! stacks that import it, directly or not, in the order in which they can be removed.

use std::cmp::Reverse;

use indexmap::IndexMap;
use rollcall_core::assess::organization::PlaceFilter;
use rollcall_core::assess::stack::exports::{RemovalStep, export_removal_order};
use rollcall_core::assess::stack::health::ExportState;

use super::export_names::SetOrStack;
use super::indexed_snapshot::Fleet;
use super::query::ExportQuery;
use super::select;

/// A chain that has the same sets and stacks in one or more places.
pub struct Chain<'a> {
    /// The steps as they are in the first of those places.
    pub steps: Vec<RemovalStep<'a>>,
    /// The places, as indexes into the snapshot's inventories.
    pub inventory_indexes: Vec<usize>,
}

/// An export's chain in one place.
pub struct PlaceChain<'a> {
    pub inventory_index: usize,
    pub steps: Vec<RemovalStep<'a>>,
}

/// What must be equal in the steps of two places for their chains to count as the same.
#[derive(PartialEq, Eq, Hash)]
struct StepShape {
    stacks: SetOrStack,
    is_uncertain: bool,
    is_in_cycle: bool,
}

/// Returns the export's distinct chains: the most widespread first, and then the longest.
pub fn chains<'a>(fleet: &'a Fleet, export_name: &str, filter: &PlaceFilter) -> Vec<Chain<'a>> {
    let mut by_shape: IndexMap<Vec<StepShape>, Chain> = IndexMap::new();
    for place_chain in chains_by_place(fleet, export_name, filter) {
        let shape = shape_of_chain(fleet, &place_chain);
        let chain = by_shape.entry(shape).or_insert(Chain {
            steps: place_chain.steps,
            inventory_indexes: Vec::new(),
        });
        chain.inventory_indexes.push(place_chain.inventory_index);
    }
    let mut distinct: Vec<Chain> = by_shape.into_values().collect();
    distinct.sort_by_key(|chain| Reverse((chain.inventory_indexes.len(), chain.steps.len())));
    distinct
}

/// Returns the export's chain in each place where it is pinned.
pub fn chains_by_place<'a>(
    fleet: &'a Fleet,
    export_name: &str,
    filter: &PlaceFilter,
) -> Vec<PlaceChain<'a>> {
    let pinned = ExportQuery {
        name: Some(export_name.to_owned()),
        state: Some(ExportState::Pinned),
        ..ExportQuery::default()
    };
    let mut place_chains = Vec::new();
    for &export_ref in select::exports(fleet, filter, &pinned).iter() {
        let (inventory, export) = fleet.snapshot.inventories.export(export_ref);
        let Some(contents) = inventory.data() else {
            continue;
        };
        let completeness = fleet.snapshot.inventory_completeness(inventory);
        place_chains.push(PlaceChain {
            inventory_index: export_ref.inventory_index,
            steps: export_removal_order(contents, export, completeness),
        });
    }
    place_chains
}

fn shape_of_chain(fleet: &Fleet, chain: &PlaceChain) -> Vec<StepShape> {
    let mut shape = Vec::new();
    for step in &chain.steps {
        shape.push(StepShape {
            stacks: SetOrStack::new(&fleet.snapshot, chain.inventory_index, &step.name.into()),
            is_uncertain: step.is_uncertain,
            is_in_cycle: step.is_in_cycle,
        });
    }
    shape
}
