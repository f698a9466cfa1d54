//! Tests the comparison of instances with their stacks.

use std::sync::Arc;

use super::{Outlier, StackCheck};
use crate::assess::fixture::*;
use crate::assess::snapshot::Snapshot;
use crate::assess::stackset::declarations::Declarations;
use crate::model::{HOUR, Instance, LatestRead, MINUTE, Operation, ReadState, Stack, Time};

/// Returns the check of the first instance.
fn check(world: &World) -> Option<StackCheck> {
    world.snapshot().sets[0].members.checks[0]
}

/// Returns a world with one current instance, deployed a minute ago, whose account has `stacks`.
fn deployed_world(stacks: Vec<Stack>) -> World {
    let mut world =
        World::from_instances(&[CURRENT]).after_operation(operation("CREATE", "SUCCEEDED"));
    world.set_stacks(1, stacks);
    world
}

fn healthy_stack() -> Stack {
    stack("member", "CREATE_COMPLETE")
}

fn stack_rolled_back_at(time: Time) -> Stack {
    Stack {
        updated_at: Some(time),
        ..stack("member", "UPDATE_ROLLBACK_COMPLETE")
    }
}

#[test]
fn only_a_current_instance_is_checked() {
    assert_eq!(check(&World::from_instances(&[FAILED])), None);
}

#[test]
fn a_stack_that_is_being_updated_is_ok() {
    let world = deployed_world(vec![stack("member", "UPDATE_IN_PROGRESS")]);
    assert_eq!(check(&world), Some(StackCheck::Ok));
}

#[test]
fn a_rollback_counts_only_if_it_came_after_the_deployment_began() {
    let rolled_back_since = deployed_world(vec![stack_rolled_back_at(NOW)]);
    assert_eq!(check(&rolled_back_since), Some(StackCheck::Unhealthy));

    let rolled_back_before = deployed_world(vec![stack_rolled_back_at(NOW - HOUR)]);
    assert_eq!(check(&rolled_back_before), Some(StackCheck::Ok));
}

#[test]
fn a_stack_with_the_same_name_and_another_id_is_not_the_instances_stack() {
    let same_named_stack = Stack {
        id: "arn:stack/member/2".into(),
        ..healthy_stack()
    };
    let world = deployed_world(vec![same_named_stack]);
    assert_eq!(check(&world), Some(StackCheck::Missing));
}

#[test]
fn only_a_successful_read_since_the_deployment_verifies_anything() {
    for stacks in [vec![healthy_stack()], Vec::new()] {
        let deployed = deployed_world(stacks);

        let early_read = LatestRead::succeeded(NOW - MINUTE * 2);
        let read_too_early =
            deployed.with_change(|world| *world.inventory_read_mut(1) = early_read);
        assert_eq!(check(&read_too_early), Some(StackCheck::Unverified));

        let unreadable =
            deployed.with_change(|world| world.inventory_read_mut(1).state = ReadState::Error);
        assert_eq!(check(&unreadable), Some(StackCheck::Unverified));

        let never_read = deployed.with_change(|world| world.inventories.clear());
        assert_eq!(check(&never_read), Some(StackCheck::Unverified));
    }
}

#[test]
fn an_instance_without_a_stack_id_is_unverified() {
    for stacks in [vec![healthy_stack()], Vec::new()] {
        let mut world = deployed_world(stacks);
        world.instance_mut(1).stack_id = None;
        assert_eq!(check(&world), Some(StackCheck::Unverified));
    }
}

#[test]
fn a_deployment_elsewhere_leaves_a_found_stack_ok_and_an_absent_one_unverified() {
    let running = operation("UPDATE", "RUNNING");
    let ended_after_the_read = Operation {
        ended_at: Some(NOW + MINUTE),
        ..operation("UPDATE", "SUCCEEDED")
    };
    for deployment in [running, ended_after_the_read] {
        let mut world = deployed_world(vec![healthy_stack()]);
        world.set.operations.insert(0, deployment);
        assert_eq!(check(&world), Some(StackCheck::Ok));

        world.set_stacks(1, Vec::new());
        assert_eq!(check(&world), Some(StackCheck::Unverified));
    }
}

#[test]
fn an_instance_is_unverified_while_its_own_deployment_runs() {
    let world = World::from_instances(&[CURRENT]).after_operation(operation("UPDATE", "RUNNING"));
    assert_eq!(check(&world), Some(StackCheck::Unverified));
}

#[test]
fn a_value_that_is_common_elsewhere_can_still_stand_out_in_its_ou() {
    // Accounts 1 to 10 are in one OU, where only account 10 has "dev". All others have "dev" too.
    let mut world = World::from_instances(&[CURRENT; 20]);
    for number in 1..=20 {
        let stage = if number < 10 { "prod" } else { "dev" };
        let mut member_stack = healthy_stack();
        member_stack.parameters = vec![("Stage".into(), stage.into())].into();
        world.set_stacks(number, vec![member_stack]);

        let parent = if number <= 10 { "ou-work" } else { "r-root" };
        world.accounts[number].parent = parent.into();
    }
    let expected = Outlier {
        place: place(10),
        parameter: "Stage".into(),
        value: "dev".into(),
        usual: "prod".into(),
    };
    assert_eq!(world.snapshot().sets[0].members.outliers, [expected]);
}

#[test]
fn another_read_of_the_same_stacks_is_judged_again_only_if_its_time_could_matter() {
    let mut facts = deployed_world(vec![healthy_stack()]).facts();
    let mut judge_read_at = |time: Time, previous: Option<&Snapshot>| {
        facts.inventories.get_mut(&place(1)).unwrap().read = LatestRead::succeeded(time);
        Snapshot::new(&facts, &Declarations::default(), previous)
    };

    let before_deployment = judge_read_at(NOW - HOUR, None);
    assert_eq!(
        before_deployment.sets[0].members.checks,
        [Some(StackCheck::Unverified)]
    );

    let after_deployment = judge_read_at(NOW, Some(&before_deployment));
    let members = &after_deployment.sets[0].members;
    assert_eq!(members.checks, [Some(StackCheck::Ok)]);

    let later = judge_read_at(NOW + HOUR, Some(&after_deployment));
    assert!(Arc::ptr_eq(&later.sets[0].members, members));
    assert!(Arc::ptr_eq(&later.links, &after_deployment.links));

    let with_clock_set_back = judge_read_at(NOW - HOUR, Some(&later));
    assert_eq!(
        with_clock_set_back.sets[0].members.checks,
        [Some(StackCheck::Unverified)]
    );
}

/// A large organization has a million of each, so every byte here is a megabyte there.
#[test]
fn instances_and_stacks_stay_small() {
    assert!(size_of::<Instance>() <= 72, "{}", size_of::<Instance>());
    assert!(size_of::<Stack>() <= 128, "{}", size_of::<Stack>());
}
