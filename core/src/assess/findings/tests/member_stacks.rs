//! Tests of the rules that compare a set's instances with their stacks.

use super::support::*;
use crate::assess::fixes::Fix;
use crate::assess::fixes::stack::StackFixes;
use crate::assess::fixture::*;
use crate::model::{LatestRead, MINUTE, Operation, ReadState, Stack};
use crate::records::FindingKind::{InstanceStackMissing, InstanceStackUnhealthy, ParameterOutlier};

/// Builds two current instances. The stack of the second has `status`.
fn with_member_stack(status: &str) -> World {
    World::from_instances(&[CURRENT, CURRENT])
        .with_change(|world| world.set_stacks(2, vec![stack("member", status)]))
}

fn healthy() -> World {
    with_member_stack("CREATE_COMPLETE")
}

fn with_missing_stack() -> World {
    healthy().with_change(|world| world.set_stacks(2, Vec::new()))
}

/// Builds stacks with a parameter `Size`. It is `first_size` in the first account, and `small` in
/// all the others.
fn with_sizes(account_count: usize, first_size: &str) -> World {
    let mut world = World::from_instances(&vec![CURRENT; account_count]);
    for account_number in 1..=account_count {
        let size = if account_number == 1 {
            first_size
        } else {
            "small"
        };
        let member = Stack {
            parameters: vec![("Size".into(), size.into())].into(),
            ..stack("member", "CREATE_COMPLETE")
        };
        world.set_stacks(account_number, vec![member]);
    }
    world
}

/// Returns the fix for a stuck stack that belongs to a set with this name.
fn fix_for_stuck_member_of(set_name: &str) -> Fix {
    let mut world = World::from_instances(&[CURRENT]);
    world.summary = summary(set_name);
    world.set_stacks(1, vec![stack("member", "UPDATE_ROLLBACK_FAILED")]);

    let snapshot = world.snapshot();
    let inventory = &snapshot.inventories.all[0];
    let fixes = StackFixes::new(&snapshot, inventory, &inventory.stacks()[0]);
    fixes.for_status().unwrap()
}

#[test]
fn a_current_instance_whose_stack_is_gone_is_created_again() {
    let missing = with_missing_stack();
    assert_only_finding(
        &missing,
        "critical instance_stack_missing: AWS calls 1 instance of baseline current, but its stack \
         is gone",
    );
    assert_eq!(
        fix_subcommands(&missing, InstanceStackMissing),
        ["delete-stack-instances", "create-stack-instances"]
    );
    assert_resolves(&missing, &healthy(), InstanceStackMissing);
}

#[test]
fn a_stack_that_is_gone_is_not_created_from_a_stopped_release_without_a_warning() {
    let mut stopped = with_missing_stack();
    stopped
        .set
        .operations
        .insert(0, operation("UPDATE", "STOPPED"));
    assert!(fix_summary(&stopped, InstanceStackMissing).starts_with("Somebody stopped"));
}

#[test]
fn a_stack_is_not_called_missing_if_a_deployment_ended_after_its_account_was_read() {
    let later_deployment = Operation {
        ended_at: Some(NOW + MINUTE),
        ..operation("CREATE", "SUCCEEDED")
    };
    assert_no_findings(&with_missing_stack().after_operation(later_deployment));
}

#[test]
fn a_missing_stack_is_held_while_the_reads_cannot_confirm_it() {
    let missing = with_missing_stack();

    let set_read_first =
        missing.with_change(|world| world.set_read = LatestRead::succeeded(NOW - MINUTE));
    assert_holds(&missing, &set_read_first, InstanceStackMissing);

    let deploying = missing
        .clone()
        .after_operation(operation("UPDATE", "RUNNING"));
    assert_holds(&missing, &deploying, InstanceStackMissing);

    let unreadable = with_unreadable_account(&missing, 2, ReadState::Denied);
    assert_holds(&missing, &unreadable, InstanceStackMissing);
}

#[test]
fn another_accounts_fault_does_not_hold_a_finding_open() {
    let unreadable_elsewhere = with_unreadable_account(&healthy(), 1, ReadState::Denied);
    assert_resolves(
        &with_missing_stack(),
        &unreadable_elsewhere,
        InstanceStackMissing,
    );
}

#[test]
fn a_current_instance_whose_stack_is_broken_is_unhealthy_until_it_is_repaired() {
    let stuck = with_member_stack("UPDATE_ROLLBACK_FAILED");
    assert_only_finding(
        &stuck,
        "warning instance_stack_unhealthy: AWS calls 1 instance of baseline current, but its stack \
         is broken",
    );
    assert_eq!(
        fix_subcommands(&stuck, InstanceStackUnhealthy),
        ["continue-update-rollback"]
    );

    let being_repaired = with_member_stack("UPDATE_ROLLBACK_IN_PROGRESS");
    assert_holds(&stuck, &being_repaired, InstanceStackUnhealthy);

    let unreadable = with_unreadable_account(&healthy(), 2, ReadState::Denied);
    assert_holds(&stuck, &unreadable, InstanceStackUnhealthy);

    assert_resolves(&stuck, &healthy(), InstanceStackUnhealthy);
}

#[test]
fn a_failed_instances_broken_stack_is_not_a_second_finding() {
    let mut world = with_member_stack("UPDATE_ROLLBACK_COMPLETE");
    *world.instance_mut(2) = instance(2, REGION, "OUTDATED", "FAILED");
    assert_only_finding(
        &world,
        "warning rollout_partial: 1 of 2 instances of baseline lacks the present release \
             (1 failed)",
    );
}

#[test]
fn a_value_is_an_outlier_where_nine_in_ten_share_another() {
    let with_outlier = with_sizes(10, "huge");
    assert_only_finding(
        &with_outlier,
        "info parameter_outlier: 1 instance of baseline differs from the rest in Size",
    );
    assert_eq!(
        fix_subcommands(&with_outlier, ParameterOutlier),
        ["describe-stack-instance"]
    );

    let all_alike = with_sizes(10, "small");
    let unreadable = with_unreadable_account(&all_alike, 1, ReadState::Error);
    assert_holds(&with_outlier, &unreadable, ParameterOutlier);
    assert_resolves(&with_outlier, &all_alike, ParameterOutlier);
}

#[test]
fn there_is_no_outlier_in_a_small_set_or_a_masked_value_or_control_towers_set() {
    assert_no_findings(&with_sizes(9, "huge"));
    assert_no_findings(&with_sizes(10, "****"));

    let mut control_towers = with_sizes(10, "huge");
    control_towers.summary.name = "AWSControlTowerBP".into();
    assert_no_findings(&control_towers);
}

#[test]
fn a_member_stack_is_repaired_on_the_terms_of_its_sets_owner() {
    let without_owner = fix_for_stuck_member_of("baseline");
    assert_eq!(without_owner.steps.len(), 1);
    assert!(!without_owner.summary.contains("may undo"));

    let under_service_catalog = fix_for_stuck_member_of("SC-product");
    assert_eq!(under_service_catalog.steps.len(), 1);
    assert!(under_service_catalog.summary.contains("may undo"));

    let under_control_tower = fix_for_stuck_member_of("AWSControlTowerBP");
    assert_eq!(under_control_tower.steps.len(), 0);
    assert!(!under_control_tower.summary.contains("may undo"));
}
