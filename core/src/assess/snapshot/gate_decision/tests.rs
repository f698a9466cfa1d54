//! Tests how requirements change the gate's result.

use super::Requirement::{Coverage, Stacks};
use super::{GateDecision, Requirement};
use crate::assess::fixture::*;
use crate::assess::stackset::rollout::RolloutState::{Complete, Empty, Failed, Partial, Unknown};
use crate::model::{DriftStatus, PermissionModel, ReadState};

fn decide(world: &World, required: &[Requirement]) -> GateDecision {
    let snapshot = world.snapshot();
    let set = &snapshot.sets[0];
    GateDecision::new(set.verdict.state, &snapshot, set, required, None)
}

fn healthy_world() -> World {
    World::from_instances(&[CURRENT, CURRENT])
}

#[test]
fn a_healthy_set_meets_every_requirement() {
    let decision = decide(&healthy_world(), &[Coverage, Stacks]);
    assert_eq!(decision.result, Complete);
    assert_eq!(decision.reason, None);
    assert!(decision.notes.is_empty(), "{:?}", decision.notes);
}

#[test]
fn a_missing_instance_counts_only_if_coverage_is_required() {
    let mut world = healthy_world();
    world.accounts.push(account(3));
    assert_eq!(decide(&world, &[]).result, Complete);
    assert_eq!(decide(&world, &[Coverage]).result, Partial);
    assert_eq!(decide(&world, &[Stacks]).result, Complete);
}

#[test]
fn a_deleted_stack_counts_only_if_stacks_are_required() {
    let mut world = healthy_world();
    world.set_stacks(1, Vec::new());
    assert_eq!(decide(&world, &[]).result, Complete);
    assert_eq!(decide(&world, &[Coverage]).result, Complete);
    assert_eq!(decide(&world, &[Stacks]).result, Partial);
}

#[test]
fn a_stuck_nested_stack_counts_if_stacks_are_required_and_is_a_note_otherwise() {
    let root = stack("member", "UPDATE_COMPLETE");
    let mut nested = stack("member-Cdn", "UPDATE_ROLLBACK_FAILED");
    nested.root_id = Some(root.id.clone());
    let mut world = healthy_world();
    world.set_stacks(1, vec![root, nested]);

    assert_eq!(decide(&world, &[Stacks]).result, Partial);
    assert_eq!(decide(&world, &[]).notes.len(), 1);
}

#[test]
fn a_set_with_targets_and_no_instances_fails_the_coverage_requirement() {
    let world = World::new(1);
    assert_eq!(decide(&world, &[]).result, Empty);
    assert_eq!(decide(&world, &[Coverage]).result, Partial);
    assert_eq!(decide(&world, &[Stacks]).result, Empty);
}

#[test]
fn no_requirement_changes_a_failed_result() {
    let world = World::new(2).with_instances(&[FAILED]);
    assert_eq!(decide(&world, &[]).result, Failed);
    assert_eq!(decide(&world, &[Coverage]).result, Failed);
    assert_eq!(decide(&world, &[Stacks]).result, Failed);
}

#[test]
fn required_coverage_that_cannot_be_verified_gives_no_verdict() {
    let unread_targets =
        healthy_world().with_change(|world| world.set.targets_error = partial_failure());
    let mut self_managed = healthy_world();
    self_managed.summary.permission_model = PermissionModel::SelfManaged;
    for world in [unread_targets, self_managed] {
        assert_eq!(decide(&world, &[]).result, Complete);
        assert_eq!(decide(&world, &[Coverage]).result, Unknown);
        assert_eq!(decide(&world, &[Stacks]).result, Complete);
    }
}

#[test]
fn required_stacks_that_cannot_be_read_give_no_verdict() {
    let mut world = healthy_world();
    *world.inventory_read_mut(2) = failed_read(ReadState::Denied);
    assert_eq!(decide(&world, &[]).result, Complete);
    assert_eq!(decide(&world, &[Coverage]).result, Complete);

    let decision = decide(&world, &[Stacks]);
    assert_eq!(decision.result, Unknown);
    assert_eq!(
        decision.reason.unwrap(),
        "The stacks of team-2 (000000000002) in us-east-1: down"
    );
}

#[test]
fn a_known_violation_is_reported_despite_a_blind_spot() {
    let mut world = healthy_world();
    *world.inventory_read_mut(2) = failed_read(ReadState::Denied);
    world.set_stacks(1, Vec::new());
    assert_eq!(decide(&world, &[]).result, Complete);
    assert_eq!(decide(&world, &[Coverage]).result, Complete);
    assert_eq!(decide(&world, &[Stacks]).result, Partial);
}

#[test]
fn what_is_wrong_and_was_not_required_is_mentioned() {
    let mut world = World::new(2).with_instances(&[CURRENT]);
    world.instance_mut(1).drift.status = DriftStatus::Drifted;
    let expected = [
        "The instance is missing in 1 account-region, in team-2 (000000000002); \
         `--require coverage` would judge that.",
        "The last drift check found drift in 1 account-region, in team-1 (000000000001).",
    ];
    assert_eq!(decide(&world, &[]).notes, expected);
}
