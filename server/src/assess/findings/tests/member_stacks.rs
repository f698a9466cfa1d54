use crate::assess::findings::check::*;
use crate::model::{MINUTE, Operation, Read, ReadState, Stack};

fn with_member(status: &str) -> World {
    World::of(&[CURRENT, CURRENT]).but(|world| world.stacks(2, vec![stack("member", status)]))
}

fn healthy() -> World {
    with_member("CREATE_COMPLETE")
}

fn without_member() -> World {
    healthy().but(|world| world.stacks(2, Vec::new()))
}

fn unreadable(world: &World) -> World {
    world.but(|world| *world.read_of(2) = failing(ReadState::Denied))
}

fn with_orphan() -> World {
    let orphan = stack(&format!("StackSet-baseline-{UUID}"), "CREATE_COMPLETE");
    healthy().but(|world| world.stacks(2, vec![orphan, stack("member", "CREATE_COMPLETE")]))
}

/// The first account's stack has `odd` for a parameter, where the others have `small`.
fn with_sizes(accounts: usize, odd: &str) -> World {
    World::of(&vec![CURRENT; accounts]).but(|world| {
        for n in 1..=accounts {
            let parameters = vec![("Size".into(), if n == 1 { odd } else { "small" }.into())];
            world.stacks(n, vec![Stack { parameters, ..stack("member", "CREATE_COMPLETE") }]);
        }
    })
}

#[test]
fn a_current_instance_whose_stack_is_gone_is_created_again() {
    let title = "AWS calls 1 instance of baseline current, but its stack is gone";
    opens(&without_member(), &[&format!("critical instance_stack_missing: {title}")]);
    assert_eq!(commands(&without_member(), InstanceStackMissing), ["delete-stack-instances", "create-stack-instances"]);
    resolves(&without_member(), &healthy(), InstanceStackMissing);
}

#[test]
fn a_stack_is_not_called_missing_on_reads_that_a_deployment_could_explain() {
    let ended_since = Operation { ended_at: Some(NOW + MINUTE), ..operation("CREATE", "SUCCEEDED") };
    opens(&without_member().after(ended_since), &[]);
    let set_read_first = without_member().but(|world| world.set_read = Read::succeeded(NOW - MINUTE));
    holds(&without_member(), &set_read_first, InstanceStackMissing);
    holds(&without_member(), &without_member().after(operation("UPDATE", "RUNNING")), InstanceStackMissing);
    holds(&without_member(), &unreadable(&without_member()), InstanceStackMissing);
}

#[test]
fn another_accounts_fault_does_not_hold_a_finding_open() {
    let elsewhere = healthy().but(|world| *world.read_of(1) = failing(ReadState::Denied));
    resolves(&without_member(), &elsewhere, InstanceStackMissing);
}

#[test]
fn a_current_instance_whose_stack_is_broken_is_unhealthy_until_it_is_repaired() {
    let stuck = with_member("UPDATE_ROLLBACK_FAILED");
    let title = "AWS calls 1 instance of baseline current, but its stack is broken";
    opens(&stuck, &[&format!("warning instance_stack_unhealthy: {title}")]);
    assert_eq!(commands(&stuck, InstanceStackUnhealthy), ["continue-update-rollback"]);
    holds(&stuck, &with_member("UPDATE_ROLLBACK_IN_PROGRESS"), InstanceStackUnhealthy);
    holds(&stuck, &unreadable(&healthy()), InstanceStackUnhealthy);
    resolves(&stuck, &healthy(), InstanceStackUnhealthy);
}

#[test]
fn a_failed_instances_broken_stack_is_no_second_finding() {
    let world = with_member("UPDATE_ROLLBACK_COMPLETE")
        .but(|world| *world.instance(2) = instance(2, REGION, "OUTDATED", "FAILED"));
    opens(&world, &["warning rollout_partial: baseline reached 1 of 2 instances: 1 failed"]);
}

#[test]
fn a_stack_named_after_the_set_that_no_instance_owns_is_an_orphan() {
    opens(&with_orphan(), &["info orphaned_stack: 1 stack left by baseline no longer gets its updates"]);
    assert_eq!(commands(&with_orphan(), OrphanedStack), ["delete-stack"]);
    holds(&with_orphan(), &with_orphan().after(operation("CREATE", "RUNNING")), OrphanedStack);
    holds(
        &with_orphan(),
        &healthy().but(|world| drop(world.inventories.insert(place(2), Default::default()))),
        OrphanedStack,
    );
    resolves(&with_orphan(), &healthy(), OrphanedStack);
}

#[test]
fn a_stack_that_the_set_may_yet_own_is_no_orphan() {
    stays_shut(&with_orphan().but(|world| world.instance(2).stack_id = None), OrphanedStack);
    stays_shut(
        &with_orphan().but(|world| world.set_read = Read::succeeded(NOW - crate::model::DAY * 2)),
        OrphanedStack,
    );
    let twin = crate::model::SetSummary { id: "baseline:2".into(), ..summary("baseline") };
    stays_shut(&with_orphan().but(|world| world.other_sets.push((twin, None))), OrphanedStack);
}

#[test]
fn a_value_is_an_outlier_where_nine_in_ten_share_another() {
    let odd = with_sizes(10, "huge");
    opens(&odd, &["info parameter_outlier: 1 instance of baseline differs from the rest in Size"]);
    assert_eq!(commands(&odd, ParameterOutlier), ["describe-stack-instance"]);
    let alike = with_sizes(10, "small");
    holds(&odd, &alike.but(|world| *world.read_of(1) = failing(ReadState::Error)), ParameterOutlier);
    resolves(&odd, &alike, ParameterOutlier);
    opens(&with_sizes(9, "huge"), &[]);
    opens(&with_sizes(10, "****"), &[]);
    opens(&odd.but(|world| world.summary.name = "AWSControlTowerBP".into()), &[]);
}
