//! Tests of the rules about instances that every update skips.

use super::support::*;
use crate::assess::fixture::*;
use crate::model::AccountState;
use crate::records::FindingKind::{ClosedAccountInstances, InstanceInoperable};

fn with_inoperable_instance() -> World {
    World::from_instances(&[CURRENT, INOPERABLE])
}

fn with_second_account(state: AccountState) -> World {
    World::from_instances(&[CURRENT, FAILED]).with_change(|world| world.accounts[2].state = state)
}

#[test]
fn an_inoperable_instance_is_taken_out_of_the_set() {
    let world = with_inoperable_instance();
    let expected = [
        "warning instance_inoperable: 1 instance of baseline is inoperable, and skipped by every \
         update",
        "warning rollout_partial: 1 of 2 instances of baseline lacks the present release \
             (1 inoperable)",
    ];
    assert_findings(&world, &expected);
    assert_eq!(raised(&world, InstanceInoperable).accounts, [account_id(2)]);
    assert_eq!(
        fix_subcommands(&world, InstanceInoperable),
        ["delete-stack-instances"]
    );
}

#[test]
fn an_inoperable_instance_is_reported_until_it_is_seen_to_be_repaired() {
    let world = with_inoperable_instance();
    let repaired = World::from_instances(&[CURRENT, CURRENT]);
    assert_holds(&world, &with_unreadable_set(&repaired), InstanceInoperable);
    assert_resolves(&world, &repaired, InstanceInoperable);
}

#[test]
fn an_instance_in_a_closed_account_is_not_reported_as_inoperable() {
    let mut world = with_inoperable_instance();
    world.accounts[2].state = AccountState::Closed;
    assert_not_raised(&world, InstanceInoperable);
}

#[test]
fn only_a_closed_accounts_instance_is_offered_for_removal() {
    let closed = with_second_account(AccountState::Closed);
    assert_only_finding(
        &closed,
        "info closed_account_instances: baseline keeps 1 instance in closed or suspended accounts",
    );
    assert_eq!(
        fix_subcommands(&closed, ClosedAccountInstances),
        ["delete-stack-instances"]
    );

    let suspended = with_second_account(AccountState::Suspended);
    assert_eq!(
        fix_subcommands(&suspended, ClosedAccountInstances),
        NO_COMMANDS
    );

    let closing = with_second_account(AccountState::PendingClosure);
    assert_not_raised(&closing, ClosedAccountInstances);
}

#[test]
fn a_suspended_accounts_instance_is_reported_until_the_account_is_reinstated() {
    let suspended = with_second_account(AccountState::Suspended);
    let reinstated = with_second_account(AccountState::Active);
    assert_holds(
        &suspended,
        &with_unreadable_set(&reinstated),
        ClosedAccountInstances,
    );
    assert_resolves(&suspended, &reinstated, ClosedAccountInstances);
}
