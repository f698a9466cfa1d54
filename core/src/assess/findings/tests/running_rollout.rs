//! Tests of the rules about a rollout that is still running.

use super::support::*;
use crate::assess::fixture::*;
use crate::assess::timeline::closure::closure_reason;
use crate::model::{HOUR, MINUTE, Operation};
use crate::records::FindingKind::{RolloutStalled, ToleranceSpent};

/// Builds a running update of three accounts.
fn running_update(tolerated_failures: &str, results: ResultCounts) -> World {
    let operation = update_operation("RUNNING", preferences(tolerated_failures, ""), results);
    World::from_instances(&[FAILED, RUNNING, PENDING]).after_operation(operation)
}

/// Builds a running update that has had the one failure which it tolerates.
fn spent() -> World {
    running_update("1", result_counts().failed(1).running(1).pending(1))
}

/// Builds a running update that began an hour ago, and has settled nothing since.
fn stalled() -> World {
    World::from_instances(&[CURRENT, RUNNING]).after_operation(Operation {
        created_at: NOW - HOUR,
        ..operation("UPDATE", "RUNNING")
    })
}

#[test]
fn the_tolerance_is_spent_when_one_more_failure_would_stop_the_rollout() {
    assert_only_finding(
        &spent(),
        "warning tolerance_spent: One more failure in us-east-1 stops the rollout of baseline",
    );
    assert_eq!(raised(&spent(), ToleranceSpent).accounts, [account_id(1)]);
    assert_eq!(
        fix_subcommands(&spent(), ToleranceSpent),
        ["stop-stack-set-operation"]
    );
}

#[test]
fn the_tolerance_is_not_spent_with_room_left_or_without_failures_or_remaining_work() {
    let with_room_left = running_update("2", result_counts().failed(1).running(1).pending(1));
    assert_not_raised(&with_room_left, ToleranceSpent);

    let without_failures = running_update("0", result_counts().succeeded(1).running(1).pending(1));
    assert_not_raised(&without_failures, ToleranceSpent);

    let without_remaining_work = running_update("1", result_counts().succeeded(2).failed(1));
    assert_not_raised(&without_remaining_work, ToleranceSpent);
}

#[test]
fn a_warning_about_a_rollout_that_then_fails_is_closed_even_if_it_covers_no_place() {
    let finding = raised(&spent(), ToleranceSpent);
    let reason_after = |status: &str| {
        let ended = spent().with_change(|world| world.set.operations[0].status = status.into());
        closure_reason(&ended.snapshot(), &finding, &[])
    };

    assert!(reason_after("FAILED").is_some());
    assert!(reason_after("STOPPED").is_some());
    assert_eq!(reason_after("SUCCEEDED"), None);
}

#[test]
fn a_spent_tolerance_holds_without_results_and_ends_with_its_rollout() {
    let mut without_results = spent();
    without_results.set.operations[0].outcome = None;
    without_results.set.details_error = partial_failure();
    assert_holds(&spent(), &without_results, ToleranceSpent);

    let ended = spent().with_change(|world| world.set.operations[0].status = "FAILED".into());
    assert_resolves(&spent(), &ended, ToleranceSpent);
}

#[test]
fn a_rollout_has_stalled_after_an_hour_without_progress() {
    assert_only_finding(
        &stalled(),
        "warning rollout_stalled: The rollout of baseline has made no progress since \
         2027-01-15 07:00:00 UTC",
    );
    assert_eq!(
        raised(&stalled(), RolloutStalled).evidence,
        ["Waiting on team-2 (000000000002) in us-east-1"]
    );
}

#[test]
fn a_queued_rollout_has_not_stalled() {
    let queued = stalled().with_change(|world| world.set.operations[0].status = "QUEUED".into());
    assert_not_raised(&queued, RolloutStalled);
}

#[test]
fn a_stall_holds_while_the_set_cannot_be_read_and_ends_with_progress() {
    assert_holds(&stalled(), &with_unreadable_set(&stalled()), RolloutStalled);

    let progressed =
        stalled().with_change(|world| world.set.progressed_at = Some(NOW - MINUTE * 59));
    assert_resolves(&stalled(), &progressed, RolloutStalled);
}
