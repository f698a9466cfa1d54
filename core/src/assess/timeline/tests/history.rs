//! Tests of the history that follows from two snapshots.

use crate::assess::fixture::*;
use crate::assess::timeline::{Baseline, HistoryDelta};
use crate::model::{DAY, Inventory, Operation};
use crate::records::RolloutSample;

const NO_EVENTS: [&str; 0] = [];

fn delta_between(before: &World, after: &World) -> HistoryDelta {
    let horizon = NOW - DAY;
    HistoryDelta::between(
        &before.snapshot(),
        &after.snapshot(),
        NOW,
        horizon,
        Baseline::Pending,
    )
}

fn summaries_between(before: &World, after: &World) -> Vec<String> {
    let events = delta_between(before, after).events;
    events.into_iter().map(|event| event.summary).collect()
}

/// Builds a running rollout to 100 instances, of which `current` have been reached.
fn rollout_at(current: usize) -> World {
    let statuses = [vec![CURRENT; current], vec![PENDING; 100 - current]].concat();
    World::from_instances(&statuses).after_operation(operation("UPDATE", "RUNNING"))
}

/// Builds two accounts that both export `vpc`. `None` means that its importers are unknown.
fn export_imported_by(importers: Option<&[&str]>) -> World {
    let mut world = World::from_instances(&[CURRENT, CURRENT]);
    for account_number in [1, 2] {
        let inventory = Inventory {
            stacks: vec![stack("member", "CREATE_COMPLETE")].into(),
            exports: vec![export("vpc", "member", importers)],
            ..Inventory::default()
        };
        world.set_inventory(account_number, inventory);
    }
    world
}

#[test]
fn a_deployments_start_and_end_are_each_recorded_once() {
    let idle = World::from_instances(&[CURRENT, CURRENT]);
    let running =
        World::from_instances(&[CURRENT, RUNNING]).after_operation(operation("UPDATE", "RUNNING"));
    let ended_operation = Operation {
        id: running.set.operations[0].id.clone(),
        ..update_operation(
            "SUCCEEDED",
            preferences("1", ""),
            result_counts().succeeded(1).failed(1),
        )
    };
    let ended = World::from_instances(&[CURRENT, FAILED]).after_operation(ended_operation);

    assert_eq!(
        summaries_between(&idle, &running),
        ["UPDATE of baseline started"]
    );
    assert_eq!(summaries_between(&running, &running), NO_EVENTS);

    let expected = [
        "UPDATE of baseline in 2 accounts ended SUCCEEDED, with 1 failed instance",
        "baseline is partial: 1 of 2 current (1 failed)",
    ];
    assert_eq!(summaries_between(&running, &ended), expected);
    let end_event = &delta_between(&running, &ended).events[0];
    assert_eq!(end_event.accounts, [account_id(1), account_id(2)]);
    assert_eq!(summaries_between(&ended, &ended), NO_EVENTS);

    // A deployment that was never seen running still gets all three events.
    assert_eq!(summaries_between(&idle, &ended).len(), 3);
}

#[test]
fn drift_checks_and_deployments_past_the_horizon_are_not_recorded() {
    let idle = World::from_instances(&[CURRENT]);
    let old_deployment = Operation {
        created_at: NOW - DAY * 3,
        ended_at: Some(NOW - DAY * 2),
        ..operation("UPDATE", "SUCCEEDED")
    };
    let later = idle
        .clone()
        .after_operation(old_deployment)
        .after_operation(operation("DETECT_DRIFT", "SUCCEEDED"));

    assert_eq!(summaries_between(&idle, &later), NO_EVENTS);
}

#[test]
fn a_running_rollout_is_sampled_at_every_twentieth_of_its_way() {
    assert_eq!(delta_between(&rollout_at(5), &rollout_at(9)).samples, []);

    let expected = RolloutSample {
        stackset: "baseline:1".into(),
        at: NOW,
        current: 10,
        total: 100,
    };
    assert_eq!(
        delta_between(&rollout_at(9), &rollout_at(10)).samples,
        [expected]
    );
}

#[test]
fn a_pin_is_recorded_once_for_all_accounts() {
    let unpinned = export_imported_by(Some(&[]));
    let pinned = export_imported_by(Some(&["app"]));

    assert_eq!(
        summaries_between(&unpinned, &pinned),
        ["Export vpc is pinned in 2 account-regions"]
    );
    assert_eq!(
        summaries_between(&pinned, &unpinned),
        ["Export vpc is no longer pinned in 2 account-regions"]
    );
}

#[test]
fn no_change_of_a_pin_is_recorded_while_the_importers_are_unknown() {
    let unpinned = export_imported_by(Some(&[]));
    let pinned = export_imported_by(Some(&["app"]));
    let unknown = export_imported_by(None);

    assert_eq!(summaries_between(&pinned, &unknown), NO_EVENTS);
    assert_eq!(summaries_between(&unknown, &unpinned), NO_EVENTS);
}
