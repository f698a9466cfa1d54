//! One team: what is wrong in its accounts, and which commands to run there.

use askama::Template;
use axum::extract::Path;
use rollcall_core::assess::blind_spots::Topic;
use rollcall_core::assess::snapshot::account::AccountVerdict;
use rollcall_core::model::Account;
use rollcall_core::model::words::{count, number, singular_or_plural};

use super::context::PageContext;
use super::render::{PageResult, render};
use super::ui::{self, Notice, StatusStyle};
use super::widgets::{BlindSpotNotice, FindingList, LeftOutNotice, Pager};
use crate::fleet::AccountQuery;
use crate::service::{Error, PlaceQuery, lists};

#[derive(Template)]
#[template(path = "team.html")]
struct TeamPage<'a> {
    context: &'a PageContext,
    name: &'a str,
    verdict: Notice,
    blind_spots: BlindSpotNotice,
    left_out: LeftOutNotice,
    findings: FindingList<'a>,
    rows: &'a [AccountRow<'a>],
    pager: Pager,
}

struct AccountRow<'a> {
    account: &'a Account,
    verdict: AccountVerdict,
    /// How many sets have no instance in the account, and are of unknown coverage.
    sets_in_doubt: usize,
}

pub async fn show(mut context: PageContext, Path(name): Path<String>) -> PageResult {
    let query = PlaceQuery {
        team: Some(name),
        ..PlaceQuery::default()
    };
    let place_filter = match query.resolve(&context.viewer).await {
        // The name is part of the path, so an unknown team is a page that does not exist.
        Err(Error::BadRequest(message)) => return Err(Error::NotFound(message)),
        resolved => resolved?,
    };
    context.narrow_fleet_to(place_filter);

    let blind_spots = BlindSpotNotice::new(&context, Topic::Anything);
    let left_out = LeftOutNotice::new(&context);
    let rows = accounts_worst_first(&context);
    let alarms = context.fleet().alarms().count();
    let pager = Pager::new(&context.address, rows.len());
    render(&TeamPage {
        context: &context,
        name: context.place_filter.team.as_deref().unwrap_or_default(),
        verdict: summarize(&rows, alarms, &blind_spots, &left_out),
        blind_spots,
        left_out,
        findings: FindingList::new(&context),
        rows: pager.visible(&rows),
        pager,
    })
}

fn accounts_worst_first(context: &PageContext) -> Vec<AccountRow<'_>> {
    let fleet = context.fleet();
    let listed = lists::accounts(fleet, &context.place_filter, &AccountQuery::default());
    let mut rows = Vec::new();
    for &index in listed.rows.iter() {
        let account = &context.snapshot().directory.accounts()[index];
        let report = fleet.account_report(&account.id);
        rows.push(AccountRow {
            account,
            verdict: report.verdict(),
            sets_in_doubt: report.of_unknown_coverage.len(),
        });
    }
    rows.sort_by_key(|row| (row.verdict, &row.account.name));
    rows
}

/// Sums up the verdicts on a team's accounts. It gives the all-clear only if every account is
/// verified and nothing is unread or left out.
fn summarize(
    rows: &[AccountRow],
    alarms: usize,
    blind_spots: &BlindSpotNotice,
    left_out: &LeftOutNotice,
) -> Notice {
    let accounts = count(rows.len(), "account");
    let with_problems = count_with_verdict(rows, AccountVerdict::Problems);
    let unverified = count_with_verdict(rows, AccountVerdict::Unverified);
    if rows.is_empty() {
        let text = "No account is known to belong to this team.";
        Notice::new(StatusStyle::Idle, text)
    } else if with_problems == 1 && rows.len() == 1 {
        Notice::new(StatusStyle::Warn, "Its only account has problems.")
    } else if with_problems > 0 {
        let have = singular_or_plural(with_problems, "has", "have");
        let text = format!(
            "{} of its {accounts} {have} problems.",
            number(with_problems)
        );
        Notice::new(StatusStyle::Warn, text)
    } else if alarms > 0 {
        let need = singular_or_plural(alarms, "needs", "need");
        let text = format!("{} {need} attention.", count(alarms, "finding"));
        Notice::new(StatusStyle::Warn, text)
    } else if unverified > 0 || blind_spots.has_blind_spots() {
        let text = "Nothing is known to be wrong, but not everything could be verified.";
        Notice::new(StatusStyle::Unsure, text)
    } else if !left_out.is_empty() {
        let text =
            format!("Nothing is wrong in the regions that Rollcall can see of its {accounts}.");
        Notice::new(StatusStyle::Note, text)
    } else if rows.iter().any(|row| row.sets_in_doubt > 0) {
        let text = format!(
            "Nothing is known to be wrong in its {accounts}, but a set of unknown coverage may be \
             missing."
        );
        Notice::new(StatusStyle::Note, text)
    } else {
        let text = format!("Nothing is wrong in its {accounts}.");
        Notice::new(StatusStyle::Good, text)
    }
}

fn count_with_verdict(rows: &[AccountRow], verdict: AccountVerdict) -> usize {
    rows.iter().filter(|row| row.verdict == verdict).count()
}
