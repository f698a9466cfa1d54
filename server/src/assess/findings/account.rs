//! Findings about what Rollcall itself cannot see.

use itertools::Itertools;

use super::Sheet;
use crate::assess::snapshot::Snapshot;
use crate::model::words::count;
use crate::model::{Account, AccountState, MINUTE, Read, ReadState};
use crate::records::FindingKind::*;
use crate::records::{Fix, Subject};

pub(super) fn organization(sheet: &mut Sheet, snapshot: &Snapshot) {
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

pub(super) fn find(sheet: &mut Sheet, snapshot: &Snapshot) {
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
