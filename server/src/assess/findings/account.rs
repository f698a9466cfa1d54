//! Findings about what Rollcall itself cannot see.

use itertools::Itertools;

use super::Sheet;
use crate::assess::fixes::Fix;
use crate::assess::snapshot::Snapshot;
use crate::model::words::count;
use crate::model::{Account, AccountState, MINUTE, Read, ReadState};
use crate::records::FindingKind::*;
use crate::records::Subject;

pub fn organization(sheet: &mut Sheet, snapshot: &Snapshot) {
    let read = &snapshot.organization;
    match read.state {
        ReadState::Ok => {}
        ReadState::Pending => sheet.hold(CollectorFailing, &Subject::organization()),
        _ => {
            let title = "The organization cannot be read, so what Rollcall shows may be out of date".to_owned();
            let fix = Fix::advice("Run `rollcall doctor` with the same settings and credentials as the server.");
            sheet.raise(CollectorFailing, &Subject::organization(), title).evidence(read.error.clone()).fix(fix);
        }
    }
}

pub fn find(sheet: &mut Sheet, snapshot: &Snapshot) {
    // When it is Rollcall's own access that has gone, that is one finding and not one for each account.
    if !snapshot.organization.is_ok() {
        return;
    }
    // Sets are polled so often that a passing fault would otherwise raise an alert.
    let has_lasted = |read: &Read| read.failing_for() >= MINUTE * 5;
    let lists = snapshot.set_lists.iter().map(|(route, read)| (&route.account, read));
    let lists = lists.filter(|(_, read)| read.last_success_at.is_none() || has_lasted(read));
    let sets =
        snapshot.sets.iter().map(|set| (&set.route.account, &set.observed.read)).filter(|(_, it)| has_lasted(it));
    let administered = lists.chain(sets).filter(|(_, read)| read.state.is_fault()).into_group_map();
    for account in snapshot.directory.accounts() {
        examine(sheet, snapshot, account, administered.get(&account.id).map_or(&[], Vec::as_slice));
    }
}

/// `unread_sets` are the failing reads of StackSets that the account administers.
fn examine(sheet: &mut Sheet, snapshot: &Snapshot, account: &Account, unread_sets: &[&Read]) {
    let reads = snapshot.sites.of_account(&account.id).iter().map(|site| &site.observed.read);
    let faults = reads.clone().filter(|read| read.state.is_fault()).count();
    let is_blind = reads.len() > 0 && !reads.clone().any(Read::is_ok);
    if faults == 0 && unread_sets.is_empty() && !is_blind {
        return;
    }
    let (subject, label) = (Subject::account(&account.id, &account.name), snapshot.directory.label(&account.id));
    let title = match (faults, reads.clone().any(|read| read.state == ReadState::Pending)) {
        (0, true) if unread_sets.is_empty() => return sheet.hold(AccountUnreadable, &subject),
        (_, false) if is_blind => format!("{label} cannot be read in any region"),
        (0, _) => format!("StackSets that {label} administers cannot be read"),
        _ => format!("{label} cannot be read in {faults} of {}", count(reads.len(), "region")),
    };
    let unread = reads.filter(|read| is_blind || read.state.is_fault()).chain(unread_sets.iter().copied());
    let fix =
        Fix::advice("Run `rollcall doctor`. If the reader role is missing, `rollcall iam reader-role` prints it.");
    let draft = sheet.raise(AccountUnreadable, &subject, title).info_if(account.state == AccountState::PendingClosure);
    draft.evidence(unread.filter_map(|read| read.error.clone()).unique()).fix(fix);
}

#[cfg(test)]
mod tests {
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
}
