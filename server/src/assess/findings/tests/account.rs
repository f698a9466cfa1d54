use crate::assess::findings::check::*;
use crate::model::{AccountState, MINUTE, Observed, Place, Read, ReadState};

/// One account with no instance, whose first region is `first` and whose second is `second`.
fn with_regions(first: Read, second: Read) -> World {
    World::new(1).but(|world| {
        world.accounts[1].parent = "r-root".into();
        *world.read_of(1) = first;
        let other = Place { region: "us-west-2".into(), ..place(1) };
        world.inventories.insert(other, Observed { data: None, read: second });
    })
}

fn ok() -> Read {
    Read::succeeded(NOW)
}

#[test]
fn the_collector_fails_while_the_organization_cannot_be_read() {
    let healthy = World::of(&[CURRENT]);
    let down = healthy.but(|world| world.organization_read = failing(ReadState::Error));
    let title = "The organization cannot be read, so what Rollcall shows may be out of date";
    opens(&down, &[&format!("critical collector_failing: {title}")]);
    holds(&down, &healthy.but(|world| world.organization_read = Read::PENDING), CollectorFailing);
    resolves(&down, &healthy, CollectorFailing);
}

#[test]
fn an_account_is_unreadable_with_one_failing_region_or_no_readable_one() {
    let partly = with_regions(ok(), failing(ReadState::Denied));
    opens(&partly, &["warning account_unreadable: team-1 (000000000001) cannot be read in 1 of 2 regions"]);
    assert_eq!(finding(&partly, AccountUnreadable).evidence, ["down"]);
    let closed = with_regions(failing(ReadState::RegionDenied), failing(ReadState::RegionDisabled));
    opens(&closed, &["warning account_unreadable: team-1 (000000000001) cannot be read in any region"]);
    resolves(&partly, &with_regions(ok(), ok()), AccountUnreadable);
}

#[test]
fn a_region_closed_on_purpose_is_no_fault_and_a_closing_account_only_informs() {
    opens(&with_regions(ok(), failing(ReadState::RegionDenied)), &[]);
    let closing = with_regions(ok(), failing(ReadState::Error))
        .but(|world| world.accounts[1].state = AccountState::PendingClosure);
    opens(&closing, &["info account_unreadable: team-1 (000000000001) cannot be read in 1 of 2 regions"]);
}

#[test]
fn an_unreadable_account_holds_until_it_has_been_tried_again() {
    let partly = with_regions(ok(), failing(ReadState::Denied));
    holds(&partly, &with_regions(Read::PENDING, Read::PENDING), AccountUnreadable);
    holds(&partly, &partly.but(|world| world.organization_read = failing(ReadState::Error)), AccountUnreadable);
}

#[test]
fn a_set_or_list_that_cannot_be_read_is_a_finding_only_once_that_has_lasted() {
    let since = |minutes| Read { failing_since: Some(NOW - MINUTE * minutes), ..failing(ReadState::Error) };
    let healthy = World::of(&[CURRENT]);
    opens(&healthy.but(|world| (world.set_read, world.list_read) = (since(4), since(4))), &[]);
    let expected = ["warning account_unreadable: StackSets that team-0 (000000000000) administers cannot be read"];
    opens(&healthy.but(|world| world.set_read = since(5)), &expected);
    opens(&healthy.but(|world| world.list_read = since(5)), &expected);
    opens(&healthy.but(|world| world.list_read = Read { last_success_at: None, ..since(0) }), &expected);
}
