//! Tests that a fleet reuses the verdicts and indexes of the one before, and only where they hold.

use std::sync::Arc;

use proptest::prelude::*;
use rollcall_core::assess::fixture::{
    CURRENT, FAILED, NOW, REGION, RUNNING, UUID, World, account, export, instance, operation,
    stack, summary,
};
use rollcall_core::model::{
    AccountState, Facts, HOUR, Inventory, Moment, Observed, PermissionModel, ReadFailure,
    ReadState, Time,
};
use strum::VariantArray;

use super::fixture::{build_fleet, everywhere, mixed_world, query};
use crate::fleet::{Fleet, select};

#[test]
fn what_has_not_changed_is_not_judged_again() {
    let facts = mixed_world().facts();
    let first = build_fleet(&facts, None);
    let second = build_fleet(&facts, Some(&first));

    let first_verdict = &first.snapshot.sets[0].verdict;
    let second_verdict = &second.snapshot.sets[0].verdict;
    assert!(Arc::ptr_eq(first_verdict, second_verdict));
    assert!(Arc::ptr_eq(&first.index, &second.index));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: proptest::test_runner::RngSeed::Fixed(2026),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn reusing_verdicts_gives_the_same_as_judging_from_scratch(
        edits in prop::collection::vec(
            (prop::sample::select(WorldEdit::VARIANTS), 1..=3usize),
            1..12,
        ),
    ) {
        let mut world = World::from_instances(&[CURRENT; 3]);
        let mut facts = world.facts();
        let mut fleet = build_fleet(&facts, None);
        for (step, (edit, account_number)) in (1..).zip(edits) {
            apply_edit(&mut world, edit, account_number);
            record_facts(&mut facts, world.facts(), NOW + HOUR * step);
            fleet = build_fleet(&facts, Some(&fleet));
            let from_scratch = build_fleet(&facts, None);
            prop_assert_eq!(describe_fleet(&fleet), describe_fleet(&from_scratch));
        }
    }
}

/// One thing that may happen to the organization between two reads.
#[derive(Clone, Copy, Debug, VariantArray)]
enum WorldEdit {
    ChangeInstance,
    AddOperation,
    ClearOperations,
    DeleteStacks,
    BreakStacks,
    AddPinnedExport,
    FailInventoryRead,
    CloseAccount,
    MoveAccountToRoot,
    AddAccount,
    AddOtherSet,
    RemoveOtherSets,
    ChangeSetRead,
    ChangePermissionModel,
    Nothing,
}

/// Applies `edit` to the account with this number. The number also picks the variation.
fn apply_edit(world: &mut World, edit: WorldEdit, number: usize) {
    match edit {
        WorldEdit::ChangeInstance => {
            let variation = (number + world.set.operations.len()) % 3;
            let (status, detailed_status) = [CURRENT, FAILED, RUNNING][variation];
            *world.instance_mut(number) = instance(number, REGION, status, detailed_status);
        }
        WorldEdit::AddOperation => {
            let status = ["SUCCEEDED", "FAILED", "RUNNING"][number % 3];
            world.set.operations.insert(0, operation("UPDATE", status));
        }
        WorldEdit::ClearOperations => world.set.operations.clear(),
        WorldEdit::DeleteStacks => world.set_stacks(number, Vec::new()),
        WorldEdit::BreakStacks => {
            let member = stack("member", "ROLLBACK_COMPLETE");
            let of_other_set = stack(&format!("StackSet-other-{UUID}"), "DELETE_FAILED");
            world.set_stacks(number, vec![member, of_other_set]);
        }
        WorldEdit::AddPinnedExport => {
            let inventory = Inventory {
                stacks: vec![stack("member", "CREATE_COMPLETE")].into(),
                exports: vec![export("vpc", "member", Some(&["app"]))],
                ..Inventory::default()
            };
            world.set_inventory(number, inventory);
        }
        WorldEdit::FailInventoryRead => world.inventory_read_mut(number).state = ReadState::Error,
        WorldEdit::CloseAccount => world.accounts[number].state = AccountState::Closed,
        WorldEdit::MoveAccountToRoot => world.accounts[number].parent = "r-root".into(),
        WorldEdit::AddAccount => world.accounts.push(account(world.accounts.len())),
        WorldEdit::AddOtherSet => {
            let has_been_read = number > 1;
            let data = if has_been_read {
                Some(Default::default())
            } else {
                None
            };
            world.other_sets = vec![(summary("other"), data)];
        }
        WorldEdit::RemoveOtherSets => world.other_sets.clear(),
        WorldEdit::ChangeSetRead => {
            world.set_read.state = [ReadState::Ok, ReadState::Error][number % 2];
        }
        WorldEdit::ChangePermissionModel => {
            let models = [
                PermissionModel::SelfManaged,
                PermissionModel::ServiceManaged,
            ];
            world.summary.permission_model = models[number % 2].clone();
        }
        WorldEdit::Nothing => {}
    }
}

/// Takes `fresh` into `facts` as the collector does. A document that has not changed keeps its
/// `Arc`, which is what lets its verdicts be reused.
fn record_facts(facts: &mut Facts, fresh: Facts, now: Time) {
    record_if_changed(&mut facts.organization, fresh.organization, now);
    facts
        .stacksets
        .retain(|id, _| fresh.stacksets.contains_key(id));
    for (admin_place, list) in fresh.set_lists {
        record_if_changed(facts.set_lists.entry(admin_place).or_default(), list, now);
    }
    for (id, set) in fresh.stacksets {
        record_if_changed(facts.stacksets.entry(id).or_default(), set, now);
    }
    for (place, inventory) in fresh.inventories {
        record_if_changed(facts.inventories.entry(place).or_default(), inventory, now);
    }
}

fn record_if_changed<T: PartialEq>(known: &mut Observed<T>, fresh: Observed<T>, now: Time) {
    if fresh.read.state == known.read.state && fresh.data == known.data {
        return;
    }
    let outcome = match fresh.data {
        Some(document) if fresh.read.is_ok() => Ok(document),
        _ => Err(ReadFailure::error("down")),
    };
    let began = Moment {
        time: now,
        ..Moment::now()
    };
    known.record(began, outcome);
}

/// Writes out every verdict and index, so that two fleets can be compared.
fn describe_fleet(fleet: &Fleet) -> String {
    let grids: Vec<_> = (0..fleet.snapshot.sets.len())
        .map(|set_index| fleet.grid(set_index))
        .collect();
    let instances = select::instances(fleet, None, &everywhere(), &query("behind=true"));
    let stacks = select::stacks(fleet, &everywhere(), &query("sort=health"));
    let parts: [&dyn std::fmt::Debug; 9] = [
        &fleet.snapshot.sets,
        &fleet.snapshot.links,
        &fleet.findings,
        &grids,
        &instances,
        &stacks,
        &fleet.account_summaries(),
        fleet.export_names(),
        fleet.unread(),
    ];
    format!("{parts:#?}")
}
