//! Tests of the rules about a rollout that has ended.

use super::support::*;
use crate::assess::fixture::*;
use crate::records::FindingKind;
use crate::records::FindingKind::{FailuresMasked, RolloutFailed, RolloutPartial};

/// Builds a rollout in which one of two instances failed, within the tolerance.
fn masked() -> World {
    let operation = update_operation(
        "SUCCEEDED",
        preferences("1", ""),
        result_counts().succeeded(1).failed(1),
    );
    World::from_instances(&[CURRENT, FAILED]).after_operation(operation)
}

/// Builds a rollout that halted at the first of its two instances.
fn failed() -> World {
    let operation = update_operation(
        "FAILED",
        preferences("0", ""),
        result_counts().failed(1).cancelled(1),
    );
    World::from_instances(&[FAILED, CANCELLED]).after_operation(operation)
}

#[track_caller]
fn assert_holds_until_retry_has_worked(world: &World, kind: FindingKind) {
    let retrying = world
        .clone()
        .with_instances(&[CURRENT, RUNNING])
        .after_operation(operation("UPDATE", "RUNNING"));
    let repaired = world.clone().with_instances(&[CURRENT, CURRENT]);

    assert_holds(world, &retrying, kind);
    assert_holds(world, &with_unreadable_set(&repaired), kind);
    assert_resolves(world, &repaired, kind);
}

#[test]
fn a_healthy_or_empty_set_raises_nothing() {
    assert_no_findings(&World::from_instances(&[CURRENT, CURRENT]));
    assert_no_findings(&World::from_instances(&[]));
}

#[test]
fn a_rollout_that_reached_nothing_has_failed() {
    assert_only_finding(
        &failed(),
        "critical rollout_failed: Both instances of baseline lack the present release \
         (1 failed, 1 cancelled)",
    );
    let finding = raised(&failed(), RolloutFailed);
    assert_eq!(
        finding.evidence[1],
        "AWS stopped the rollout after 1 failure in us-east-1, where the tolerance was 0"
    );
    assert_eq!(finding.affected_count, 2);
    assert_eq!(finding.accounts, [account_id(1), account_id(2)]);
    assert_eq!(
        fix_subcommands(&failed(), RolloutFailed),
        ["update-stack-instances"]
    );
}

#[test]
fn a_canary_only_informs() {
    assert_only_finding(
        &World::from_instances(&[CURRENT, PENDING]),
        "info rollout_partial: 1 of 2 instances of baseline is waiting for the present release",
    );
    assert_not_raised(&World::from_instances(&[PENDING, PENDING]), RolloutFailed);
}

#[test]
fn a_failure_under_succeeded_is_masked() {
    let expected = [
        "critical failures_masked: AWS says SUCCEEDED, but 1 instance of baseline failed",
        "warning rollout_partial: 1 of 2 instances of baseline lacks the present release \
             (1 failed)",
    ];
    assert_findings(&masked(), &expected);

    let finding = raised(&masked(), FailuresMasked);
    let settings_line = &finding.evidence[1];
    assert!(settings_line.contains("allowed up to 1 failure. It ran with tolerance 1,"));
    assert_eq!(finding.accounts, [account_id(2)]);
}

#[test]
fn a_failure_that_aws_admits_is_not_masked() {
    let admitted = masked().with_change(|world| world.set.operations[0].status = "FAILED".into());
    assert_not_raised(&admitted, FailuresMasked);
}

#[test]
fn the_findings_hold_while_a_retry_runs_and_resolve_when_it_works() {
    assert_holds_until_retry_has_worked(&masked(), FailuresMasked);
    assert_holds_until_retry_has_worked(&masked(), RolloutPartial);
    assert_holds_until_retry_has_worked(&failed(), RolloutFailed);
}

#[test]
fn control_towers_sets_get_no_commands() {
    let mut world = masked();
    world.summary.name = "AWSControlTowerBP-BASELINE-ROLES".into();
    for kind in [FailuresMasked, RolloutPartial] {
        assert_eq!(fix_subcommands(&world, kind), NO_COMMANDS);
        assert!(fix_summary(&world, kind).contains("Control Tower"));
    }
}

#[test]
fn a_failure_that_has_been_repaired_does_not_explain_the_sets_state() {
    let mut world = masked();
    let later_failure_elsewhere = operation("UPDATE", "FAILED");
    world.set.operations.insert(0, later_failure_elsewhere);

    let snapshot = world.snapshot();
    let explaining = snapshot.sets[0].explaining_operation().unwrap();
    assert_eq!(explaining.id.as_str(), "UPDATE-SUCCEEDED");
}
