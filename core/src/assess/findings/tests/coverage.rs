//! Tests of the rules about instances that a set lacks.

use super::support::*;
use crate::assess::fixture::*;
use crate::model::{
    AccountState, AutoDeployment, DAY, MINUTE, Operation, OperationOutcome, OperationRequest,
    PermissionModel, Time,
};
use crate::records::FindingKind::{CoverageGap, InstancesRemoved};

/// Builds two targeted accounts, of which the second has no instance.
fn with_gap() -> World {
    World::new(2).with_instances(&[CURRENT])
}

/// Builds a set whose instance in the second account has just been deleted, with its stack.
fn after_removal() -> World {
    let outcome = OperationOutcome {
        removed: vec![place(2)],
        ..OperationOutcome::default()
    };
    with_gap().after_operation(Operation {
        request: Some(OperationRequest::default()),
        outcome: Some(outcome),
        ..operation("DELETE", "SUCCEEDED")
    })
}

fn days_after_removal(days: u32) -> World {
    after_removal().with_change(|world| world.set.operations[0].ended_at = Some(NOW - DAY * days))
}

/// Builds a set that deploys automatically, and lacks an account that joined at this time.
fn with_gap_in_account_that_joined(joined_at: Time) -> World {
    with_gap().with_change(|world| {
        world.accounts.last_mut().unwrap().joined_at = Some(joined_at);
        world.summary.auto_deployment = Some(AutoDeployment {
            enabled: true,
            retain_stacks_on_removal: false,
            depends_on: Vec::new(),
        });
    })
}

#[test]
fn an_account_that_has_just_joined_is_a_gap_only_once_its_time_is_over() {
    let just_joined = with_gap_in_account_that_joined(NOW - MINUTE * 29);
    assert_not_raised(&just_joined, CoverageGap);
    assert_holds(&with_gap(), &just_joined, CoverageGap);

    for joined_at in [NOW - MINUTE * 31, NOW + DAY] {
        assert_raised(&with_gap_in_account_that_joined(joined_at), CoverageGap);
    }
    let not_automatic = just_joined.with_change(|world| world.summary.auto_deployment = None);
    assert_raised(&not_automatic, CoverageGap);
}

#[test]
fn an_account_without_an_instance_is_a_gap() {
    assert_only_finding(
        &with_gap(),
        "warning coverage_gap: baseline is missing 1 instance in 1 account",
    );
    assert_eq!(raised(&with_gap(), CoverageGap).accounts, [account_id(2)]);
    assert_eq!(
        fix_subcommands(&with_gap(), CoverageGap),
        ["create-stack-instances"]
    );
    assert_resolves(
        &with_gap(),
        &World::from_instances(&[CURRENT, CURRENT]),
        CoverageGap,
    );
}

#[test]
fn an_account_that_cannot_or_need_not_receive_the_set_is_not_a_gap() {
    let suspended =
        with_gap().with_change(|world| world.accounts[2].state = AccountState::Suspended);
    assert_not_raised(&suspended, CoverageGap);

    let outside_the_target =
        with_gap().with_change(|world| world.accounts[2].parent = "r-root".into());
    assert_not_raised(&outside_the_target, CoverageGap);

    let mut self_managed = with_gap();
    self_managed.summary.permission_model = PermissionModel::SelfManaged;
    assert_resolves(&with_gap(), &self_managed, CoverageGap);
}

#[test]
fn a_gap_holds_while_it_is_being_filled_or_the_targets_are_unread() {
    let being_filled =
        World::from_instances(&[CURRENT, RUNNING]).after_operation(operation("CREATE", "RUNNING"));
    assert_holds(&with_gap(), &being_filled, CoverageGap);

    let targets_never_read = with_gap().with_change(|world| world.set.targets = None);
    assert_holds(&with_gap(), &targets_never_read, CoverageGap);

    let mut targets_out_of_date = World::from_instances(&[CURRENT, CURRENT]);
    targets_out_of_date.set.targets_error = partial_failure();
    assert_holds(&with_gap(), &targets_out_of_date, CoverageGap);
}

#[test]
fn a_gap_is_raised_during_an_update() {
    let updating = with_gap().after_operation(operation("UPDATE", "RUNNING"));
    assert_raised(&updating, CoverageGap);
}

#[test]
fn destroyed_stacks_are_reported_for_a_week() {
    assert_only_finding(
        &after_removal(),
        "warning instances_removed: 1 stack of baseline was destroyed in the past 7 days",
    );
    assert_resolves(
        &days_after_removal(6),
        &days_after_removal(7),
        InstancesRemoved,
    );
}

#[test]
fn destroyed_stacks_are_held_while_the_removals_results_cannot_be_read() {
    let mut without_results = after_removal();
    without_results.set.operations[0].outcome = None;
    without_results.set.details_error = partial_failure();
    assert_holds(&after_removal(), &without_results, InstancesRemoved);
}

#[test]
fn a_removal_that_retained_its_stacks_destroyed_nothing() {
    let mut world = after_removal();
    world.set.operations[0].request = Some(OperationRequest {
        retain_stacks: Some(true),
        ..OperationRequest::default()
    });
    assert_no_findings(&world);
}
