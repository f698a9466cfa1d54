use crate::assess::findings::check::*;
use crate::model::{AccountState, DAY, DriftStatus, Operation, OperationRequest, Outcome, PermissionModel, ReadState};

fn unreadable(world: &World) -> World {
    world.but(|world| world.set_read = failing(ReadState::Error))
}

fn with_second_account(state: AccountState) -> World {
    World::of(&[CURRENT, FAILED]).but(|world| world.accounts[2].state = state)
}

fn with_gap() -> World {
    World::new(2).with_instances(&[CURRENT])
}

fn removed() -> World {
    let outcome = Outcome { removed: vec![place(2)], ..Outcome::default() };
    let request = Some(OperationRequest::default());
    with_gap().after(Operation { request, outcome: Some(outcome), ..operation("DELETE", "SUCCEEDED") })
}

#[test]
fn an_inoperable_instance_is_taken_out_of_the_set() {
    let (world, mended) = (World::of(&[CURRENT, INOPERABLE]), World::of(&[CURRENT, CURRENT]));
    let expected = [
        "warning instance_inoperable: 1 instance of baseline is inoperable, and skipped by every update",
        "warning rollout_partial: baseline reached 1 of 2 instances: 1 inoperable",
    ];
    opens(&world, &expected);
    assert_eq!(finding(&world, InstanceInoperable).accounts, [id(2)]);
    assert_eq!(commands(&world, InstanceInoperable), ["delete-stack-instances"]);
    holds(&world, &unreadable(&mended), InstanceInoperable);
    resolves(&world, &mended, InstanceInoperable);
    stays_shut(&world.but(|world| world.accounts[2].state = AccountState::Closed), InstanceInoperable);
}

#[test]
fn only_a_closed_accounts_instance_is_offered_for_removal() {
    let (closed, suspended) = (with_second_account(AccountState::Closed), with_second_account(AccountState::Suspended));
    opens(&closed, &["info closed_account_instances: baseline keeps 1 instance in closed or suspended accounts"]);
    assert_eq!(commands(&closed, ClosedAccountInstances), ["delete-stack-instances"]);
    assert_eq!(commands(&suspended, ClosedAccountInstances), [""; 0]);
    stays_shut(&with_second_account(AccountState::PendingClosure), ClosedAccountInstances);

    let reinstated = with_second_account(AccountState::Active);
    holds(&suspended, &unreadable(&reinstated), ClosedAccountInstances);
    resolves(&suspended, &reinstated, ClosedAccountInstances);
}

#[test]
fn an_account_without_an_instance_is_a_gap() {
    opens(&with_gap(), &["warning coverage_gap: baseline is missing 1 instance in 1 account"]);
    assert_eq!(finding(&with_gap(), CoverageGap).accounts, [id(2)]);
    assert_eq!(commands(&with_gap(), CoverageGap), ["create-stack-instances"]);
    resolves(&with_gap(), &World::of(&[CURRENT, CURRENT]), CoverageGap);
}

#[test]
fn an_account_that_cannot_or_need_not_receive_the_set_is_no_gap() {
    stays_shut(&with_gap().but(|world| world.accounts[2].state = AccountState::Suspended), CoverageGap);
    stays_shut(&with_gap().but(|world| world.accounts[2].parent = "r-root".into()), CoverageGap);
    let self_managed = with_gap().but(|world| world.summary.permission_model = PermissionModel::SelfManaged);
    resolves(&with_gap(), &self_managed, CoverageGap);
}

#[test]
fn a_gap_holds_while_it_is_being_filled_or_the_targets_are_unread() {
    let filling = World::of(&[CURRENT, RUNNING]).after(operation("CREATE", "RUNNING"));
    holds(&with_gap(), &filling, CoverageGap);
    holds(&with_gap(), &with_gap().but(|world| world.set.targets = None), CoverageGap);
    finding(&with_gap().after(operation("UPDATE", "RUNNING")), CoverageGap);
}

#[test]
fn destroyed_stacks_are_told_for_a_week() {
    opens(&removed(), &["warning instances_removed: 1 stack of baseline was destroyed in the past 7 days"]);
    let ended = |days| removed().but(|world| world.set.operations[0].ended_at = Some(NOW - DAY * days));
    resolves(&ended(6), &ended(7), InstancesRemoved);
    let unread = removed().but(|world| {
        world.set.operations[0].outcome = None;
        world.set.details_error = Some("down".to_owned());
    });
    holds(&removed(), &unread, InstancesRemoved);
}

#[test]
fn a_removal_that_retained_its_stacks_destroyed_nothing() {
    let retaining = Some(OperationRequest { retain_stacks: Some(true), ..OperationRequest::default() });
    opens(&removed().but(|world| world.set.operations[0].request = retaining), &[]);
}

#[test]
fn drift_is_told_by_instance_or_else_by_set() {
    let healthy = World::of(&[CURRENT, CURRENT]);
    let drifted = healthy.but(|world| world.instance(2).drift.status = DriftStatus::Drifted);
    opens(&drifted, &["warning drifted: 1 instance of baseline had drifted at the last check"]);
    let as_a_whole = healthy.but(|world| world.summary.drift.status = DriftStatus::Drifted);
    opens(&as_a_whole, &["warning drifted: baseline had drifted at its last check"]);
    holds(&drifted, &unreadable(&healthy), Drifted);
    resolves(&drifted, &healthy, Drifted);
    stays_shut(&drifted.but(|world| world.accounts[2].state = AccountState::Closed), Drifted);
}
