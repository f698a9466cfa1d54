//! Findings about what Rollcall itself cannot see.

use itertools::Itertools;

use super::Sheet;
use crate::assess::survey::Survey;
use crate::model::FindingKind::*;
use crate::model::words::count;
use crate::model::{AccountState, Fix, Read, ReadState, Subject};

pub(super) fn organization(sheet: &mut Sheet, survey: &Survey) {
    let read = &survey.organization;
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

pub(super) fn find(sheet: &mut Sheet, survey: &Survey) {
    let failed_lists = survey.set_lists.iter().filter(|(_, read)| read.state.is_fault());
    let failed_lists = failed_lists.into_group_map_by(|(route, _)| &route.account);
    for account in survey.directory.accounts() {
        let sites = survey.places.of_account(&account.id);
        let reads = sites.iter().map(|site| &site.observed.read);
        let lists = failed_lists.get(&account.id).map_or(&[][..], Vec::as_slice);
        let faults: Vec<&Read> = reads.clone().filter(|read| read.state.is_fault()).collect();
        let has_good_region = reads.clone().any(Read::is_ok);
        if faults.is_empty() && lists.is_empty() && (has_good_region || sites.is_empty()) {
            continue;
        }
        let subject = Subject::account(&account.id, &account.name);
        if faults.is_empty() && lists.is_empty() && reads.clone().any(|read| read.state == ReadState::Pending) {
            sheet.hold(AccountUnreadable, &subject);
        } else if survey.organization.state.is_fault() {
            // One finding, not one for each account, when it is Rollcall's own access that has gone.
            sheet.hold(AccountUnreadable, &subject);
        } else {
            let label = survey.directory.label(&account.id);
            let title = match faults.len() {
                _ if !has_good_region => format!("{label} cannot be read in any region"),
                0 => format!("The StackSets of {label} cannot be listed"),
                failed => format!("{label} cannot be read in {} of {}", failed, count(sites.len(), "region")),
            };
            let unread = if has_good_region { faults.clone() } else { reads.collect() };
            let errors =
                unread.into_iter().chain(lists.iter().map(|(_, read)| read)).filter_map(|read| read.error.clone());
            let fix = Fix::advice(
                "Run `rollcall doctor`. If the reader role is missing there, deploy it: `rollcall iam reader-role` \
                 prints the template.",
            );
            let draft =
                sheet.raise(AccountUnreadable, &subject, title).info_if(account.state == AccountState::PendingClosure);
            draft.evidence(errors.unique()).fix(fix);
        }
    }
}
