//! Selects the rows that a list's filters let through, and puts them in order.
//!
//! The lists that can be long are cached in the fleet's index. Each of those has a public function
//! that asks the cache, and a private `find_` function that computes the rows.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use rollcall_core::assess::organization::{Directory, ExportRef, PlaceFilter, StackRef};
use rollcall_core::assess::snapshot::{InstanceRef, OperationRef, TargetRef};
use rollcall_core::assess::stack::health::Health;
use rollcall_core::model::Place;
use rollcall_core::records::Finding;

use super::columns::sort_rows;
use super::export_names::{ExportNameRows, GeneratedNames, is_imported_by};
use super::indexed_snapshot::Fleet;
use super::pattern::SearchPattern;
use super::places::inventories_in;
use super::query::{
    AccountQuery, AccountRegionQuery, ExportQuery, FindingQuery, InstanceQuery, OperationQuery,
    SetQuery, StackQuery, TargetQuery, filter_allows, filter_allows_optional,
};
use super::selections::SelectionKey;

/// Selects sets, as indexes into the snapshot's sets. A narrowed fleet leaves out the sets that
/// have no target in its accounts.
pub fn sets(fleet: &Fleet, query: &SetQuery) -> Vec<usize> {
    let pattern = SearchPattern::new(query.q.as_deref());
    let typed = query.q.as_deref().unwrap_or_default().trim();
    let mut rows = Vec::new();
    for (set_index, set) in fleet.snapshot.sets.iter().enumerate() {
        let is_named = pattern.matches(&set.summary.name) || set.summary.id.is_given_by(typed);
        let is_selected = (!fleet.is_narrowed || set.may_have_targets())
            && filter_allows(query.state, set.rollout().state())
            && filter_allows(query.coverage, set.coverage())
            && is_named;
        if is_selected {
            rows.push(set_index);
        }
    }
    sort_rows(fleet, query.sort, &mut rows);
    rows
}

/// Selects the instances of the set at the index `only_set`, or else of every set.
pub fn instances(
    fleet: &Fleet,
    only_set: Option<usize>,
    filter: &PlaceFilter,
    query: &InstanceQuery,
) -> Arc<[InstanceRef]> {
    let key = SelectionKey::Instances {
        only_set,
        filter: filter.into(),
        query: query.clone(),
    };
    let cache = &fleet.index.instances;
    cache.get_or_compute(key, || find_instances(fleet, only_set, filter, query))
}

fn find_instances(
    fleet: &Fleet,
    only_set: Option<usize>,
    filter: &PlaceFilter,
    query: &InstanceQuery,
) -> Vec<InstanceRef> {
    let directory = &fleet.snapshot.directory;
    let pattern = SearchPattern::new(query.q.as_deref());
    let mut rows = Vec::new();
    for set_index in set_indexes(fleet, only_set) {
        let set = &fleet.snapshot.sets[set_index];
        let candidates = match &filter.account {
            Some(account) => set.indexes_of_account(account),
            None => 0..set.instances().len(),
        };
        for index in candidates {
            let instance = &set.instances()[index];
            let state = set.verdict.instance_states[index];
            let revision = set.members.revisions[index].as_deref();
            let reason = instance.reason.as_deref();
            let is_selected = filter_allows(query.state, state)
                && filter_allows(query.behind, state.lacks_release())
                && filter_allows_optional(query.stack_check, set.members.checks[index])
                && filter_allows_optional(query.revision.as_deref(), revision)
                && filter.matches(&instance.place, directory)
                && pattern.matches_target(directory, &instance.place.account, reason);
            if is_selected {
                rows.push(InstanceRef {
                    set_index,
                    instance_index: index,
                });
            }
        }
    }
    sort_rows(fleet, query.sort, &mut rows);
    rows
}

/// Selects the places that have or should have an instance of one set.
pub fn targets(
    fleet: &Fleet,
    set_index: usize,
    filter: &PlaceFilter,
    query: &TargetQuery,
) -> Arc<[TargetRef]> {
    let key = SelectionKey::Targets {
        set_index,
        filter: filter.into(),
        query: query.clone(),
    };
    let cache = &fleet.index.targets;
    cache.get_or_compute(key, || find_targets(fleet, set_index, filter, query))
}

fn find_targets(
    fleet: &Fleet,
    set_index: usize,
    filter: &PlaceFilter,
    query: &TargetQuery,
) -> Vec<TargetRef> {
    let directory = &fleet.snapshot.directory;
    let set = &fleet.snapshot.sets[set_index];
    let pattern = SearchPattern::new(query.q.as_deref());
    let mut rows = Vec::new();
    for target_in_set in set.target_refs(filter.account.as_ref()) {
        let row = TargetRef {
            set_index,
            in_set: target_in_set,
        };
        let target = fleet.snapshot.target(row);
        let is_selected = filter_allows(query.state, target.state)
            && filter_allows(query.behind, target.condition.lacks_release())
            && filter_allows_optional(query.stack_check, target.check)
            && filter_allows_optional(query.revision.as_deref(), target.revision)
            && filter.matches(target.place, directory)
            && pattern.matches_target(directory, &target.place.account, target.reason);
        if is_selected {
            rows.push(row);
        }
    }
    sort_rows(fleet, query.sort, &mut rows);
    rows
}

/// Selects the operations of the set at the index `only_set`, or else of every set, newest first.
pub fn operations(
    fleet: &Fleet,
    only_set: Option<usize>,
    query: &OperationQuery,
) -> Arc<[OperationRef]> {
    let key = SelectionKey::Operations {
        only_set,
        query: query.clone(),
    };
    let cache = &fleet.index.operations;
    cache.get_or_compute(key, || find_operations(fleet, only_set, query))
}

fn find_operations(
    fleet: &Fleet,
    only_set: Option<usize>,
    query: &OperationQuery,
) -> Vec<OperationRef> {
    let mut rows = Vec::new();
    for set_index in set_indexes(fleet, only_set) {
        let set = &fleet.snapshot.sets[set_index];
        for (index, operation) in set.operations().iter().enumerate() {
            if filter_allows(query.active, operation.is_active()) {
                rows.push(OperationRef {
                    set_index,
                    operation_index: index,
                });
            }
        }
    }
    rows.sort_by_key(|&row| {
        let (_, operation) = fleet.operation(row);
        Reverse(operation.created_at)
    });
    rows
}

/// Selects stacks.
pub fn stacks(fleet: &Fleet, filter: &PlaceFilter, query: &StackQuery) -> Arc<[StackRef]> {
    let key = SelectionKey::Stacks(filter.into(), query.clone());
    let cache = &fleet.index.stacks;
    cache.get_or_compute(key, || find_stacks(fleet, filter, query))
}

fn find_stacks(fleet: &Fleet, filter: &PlaceFilter, query: &StackQuery) -> Vec<StackRef> {
    let pattern = SearchPattern::new(query.q.as_deref());
    let typed = query.q.as_deref().unwrap_or_default().trim();
    let mut rows = Vec::new();
    for (inventory_index, inventory) in inventories_in(&fleet.snapshot, filter) {
        for (index, stack) in inventory.stacks().iter().enumerate() {
            let is_selected = filter_allows(query.health, Health::from_status(&stack.status))
                && filter_allows(query.name.as_deref(), stack.name.as_str())
                && (pattern.matches(&stack.name) || stack.id.as_str() == typed);
            if is_selected {
                rows.push(StackRef {
                    inventory_index,
                    stack_index: index,
                });
            }
        }
    }
    sort_rows(fleet, query.sort, &mut rows);
    rows
}

/// Selects exports, with one row for each place that has the export.
pub fn exports(fleet: &Fleet, filter: &PlaceFilter, query: &ExportQuery) -> Arc<[ExportRef]> {
    let key = SelectionKey::Exports(filter.into(), query.clone());
    let cache = &fleet.index.exports;
    cache.get_or_compute(key, || find_exports(fleet, filter, query))
}

fn find_exports(fleet: &Fleet, filter: &PlaceFilter, query: &ExportQuery) -> Vec<ExportRef> {
    let snapshot = &fleet.snapshot;
    let pattern = SearchPattern::new(query.q.as_deref());
    let mut rows = Vec::new();
    for (inventory_index, inventory) in inventories_in(snapshot, filter) {
        for (index, export) in inventory.exports().iter().enumerate() {
            // The state takes a search among the blind spots, so it is computed only if needed.
            let is_selected = filter_allows(query.name.as_deref(), export.name.as_str())
                && pattern.matches(&export.name)
                && query
                    .importer
                    .as_deref()
                    .is_none_or(|name| is_imported_by(name, snapshot, inventory_index, export))
                && query
                    .state
                    .is_none_or(|state| snapshot.export_state(inventory, export) == state);
            if is_selected {
                rows.push(ExportRef {
                    inventory_index,
                    export_index: index,
                });
            }
        }
    }
    sort_rows(fleet, query.sort, &mut rows);
    rows
}

/// Selects export names, with one row for each name however many places have it.
pub fn export_names(
    fleet: &Fleet,
    filter: &PlaceFilter,
    query: &ExportQuery,
    generated: GeneratedNames,
) -> ExportNameRows {
    let all = fleet.export_names_in(filter);
    ExportNameRows::select(all, &fleet.snapshot, query, generated)
}

/// Selects accounts, as indexes into the directory's accounts. An account counts as being in a
/// region if Rollcall reads it there.
pub fn accounts(fleet: &Fleet, filter: &PlaceFilter, query: &AccountQuery) -> Arc<[usize]> {
    let key = SelectionKey::Accounts(filter.into(), query.clone());
    let cache = &fleet.index.accounts_and_places;
    cache.get_or_compute(key, || find_accounts(fleet, filter, query))
}

fn find_accounts(fleet: &Fleet, filter: &PlaceFilter, query: &AccountQuery) -> Vec<usize> {
    let directory = &fleet.snapshot.directory;
    let inventories = &fleet.snapshot.inventories;
    let pattern = SearchPattern::new(query.q.as_deref());
    let mut rows = Vec::new();
    for (index, account) in directory.accounts().iter().enumerate() {
        let is_in_region = match &filter.region {
            Some(region) => inventories.get(&Place::new(&account.id, region)).is_some(),
            None => true,
        };
        let is_selected = is_in_region
            && filter.matches_account(&account.id, directory)
            && pattern.matches_account(directory, &account.id);
        if is_selected {
            rows.push(index);
        }
    }
    sort_rows(fleet, query.sort, &mut rows);
    rows
}

/// Selects the places that Rollcall reads, as indexes into the snapshot's inventories.
pub fn account_regions(
    fleet: &Fleet,
    filter: &PlaceFilter,
    query: &AccountRegionQuery,
) -> Arc<[usize]> {
    let key = SelectionKey::AccountRegions(filter.into(), query.clone());
    let cache = &fleet.index.accounts_and_places;
    cache.get_or_compute(key, || find_account_regions(fleet, filter, query))
}

fn find_account_regions(
    fleet: &Fleet,
    filter: &PlaceFilter,
    query: &AccountRegionQuery,
) -> Vec<usize> {
    inventories_in(&fleet.snapshot, filter)
        .filter(|(_, inventory)| filter_allows(query.state, inventory.observed.read.state))
        .map(|(index, _)| index)
        .collect()
}

/// Selects findings, as indexes into the fleet's findings, worst first.
pub fn findings(fleet: &Fleet, filter: &PlaceFilter, query: &FindingQuery) -> Vec<usize> {
    let pattern = SearchPattern::new(query.q.as_deref());
    let mut rows = Vec::new();
    for (index, open) in fleet.open_findings().enumerate() {
        let finding = &open.finding;
        let is_selected = filter_allows(query.kind, finding.kind)
            && filter_allows(query.subject.as_ref(), &finding.subject.id)
            && filter_allows(query.severity, finding.severity)
            && query
                .muted
                .is_none_or(|muted| fleet.mute_of(open).is_some() == muted)
            && covers_any_place(finding, filter, &fleet.snapshot.directory)
            && pattern.matches(&finding.title);
        if is_selected {
            rows.push(index);
        }
    }
    rows
}

/// Whether `finding` covers any of the places that `filter` selects.
fn covers_any_place(finding: &Finding, filter: &PlaceFilter, directory: &Directory) -> bool {
    if filter.matches_everything() {
        return true;
    }
    if finding.places.is_empty() {
        // A finding without places is about its accounts as a whole.
        let mut accounts = finding.accounts.iter();
        return accounts.any(|account| filter.matches_account(account, directory));
    }
    let mut places = finding.places.iter();
    places.any(|place| filter.matches(place, directory))
}

/// Returns the index `only_set` alone, or else the indexes of all sets.
fn set_indexes(fleet: &Fleet, only_set: Option<usize>) -> Range<usize> {
    match only_set {
        Some(index) => index..index + 1,
        None => 0..fleet.snapshot.sets.len(),
    }
}
