//! The list of accounts, and whether one of them has everything.

use askama::Template;
use axum::extract::Path;
use itertools::Itertools;

use super::table::Pager;
use super::{Page, Ui, render, widgets as w};
use crate::assess::fixes::set::SetFixes;
use crate::assess::organization::Site;
use crate::assess::stackset::AssessedSet;
use crate::assess::stackset::coverage::{CoverageState, GapState};
use crate::fleet::{AccountQuery, AccountSummary};
use crate::model::words::{count, list};
use crate::model::{Account, AccountId, Region};
use crate::records::{Fix, OpenFinding, SubjectType};
use crate::web::actions::find_account;

#[derive(Template)]
#[template(path = "accounts.html")]
struct AccountsPage<'a> {
    ui: &'a Ui,
    rows: Vec<(&'a Account, &'a AccountSummary)>,
    pager: Pager,
}

pub async fn list_accounts(ui: Ui) -> Page {
    let mut query: AccountQuery = ui.filters(&[])?;
    query.sort.get_or_insert(crate::fleet::Sort { key: crate::fleet::AccountColumn::Name, is_reversed: false });
    let rows = ui.select_accounts(&query);
    let pager = ui.pager(rows.len());
    let rows = pager.cut(&rows).iter().map(|&at| (&ui.directory.accounts()[at], &ui.account_summaries()[at])).collect();
    render(&AccountsPage { ui: &ui, rows, pager })
}

#[derive(Template)]
#[template(path = "account.html")]
struct AccountPage<'a> {
    ui: &'a Ui,
    account: &'a Account,
    verdict: (&'static str, String),
    /// For each set that is missing here.
    fixes: Vec<Fix>,
    findings: Vec<&'a OpenFinding>,
    regions: Vec<&'a Region>,
    rows: Vec<SetRow<'a>>,
    sites: &'a [Site],
    pager: Pager,
}

struct SetRow<'a> {
    set: &'a AssessedSet,
    cells: Vec<Cell<'a>>,
}

struct Cell<'a> {
    region: &'a Region,
    badge: w::Badge,
    href: String,
}

impl SetRow<'_> {
    fn has(&self, tones: &[&str]) -> bool {
        self.cells.iter().any(|cell| tones.contains(&cell.badge.tone))
    }

    fn cell(&self, region: &Region) -> Option<&Cell<'_>> {
        self.cells.iter().find(|cell| cell.region == region)
    }
}

const WANTING: [&str; 3] = ["bad", "warn", "old"];

pub async fn show(ui: Ui, Path(id): Path<AccountId>) -> Page {
    let account = find_account(&ui, &id)?;
    let mut rows: Vec<SetRow> = ui
        .sets
        .iter()
        .map(|set| SetRow { set, cells: cells(&ui, set, &id) })
        .filter(|row| !row.cells.is_empty())
        .collect();
    rows.sort_by_key(|row| !row.has(&WANTING));
    let regions = rows.iter().flat_map(|row| &row.cells).map(|cell| cell.region).unique().sorted().collect();
    let fix = |row: &SetRow| {
        let missing = row.set.verdict.coverage.gaps_of(&id).iter().filter(|gap| gap.state() == GapState::Missing);
        let fixes = SetFixes { set: row.set, directory: &ui.directory };
        missing.clone().next().map(|_| {
            fixes.fix(format!("{} is missing here.", row.set.summary.name), || {
                fixes.create(missing.map(|gap| (&gap.place, &gap.ou)))
            })
        })
    };
    let own = ui.findings.iter().filter(|open| {
        open.finding.subject.kind != SubjectType::Stackset && open.finding.subject.account_id.as_ref() == Some(&id)
    });
    let pager = ui.pager(rows.len());
    render(&AccountPage {
        ui: &ui,
        account,
        verdict: verdict(&ui, account, &rows),
        fixes: rows.iter().filter_map(fix).take(10).collect(),
        findings: own.take(20).collect(),
        regions,
        rows: rows.drain(pager.rows.clone()).collect(),
        sites: ui.sites.of_account(&id),
        pager,
    })
}

fn cells<'a>(ui: &Ui, set: &'a AssessedSet, id: &AccountId) -> Vec<Cell<'a>> {
    let instances = set.range_of(id).map(|at| {
        let place = &set.instances()[at].place;
        let badge = w::broken_stack(set, at).unwrap_or_else(|| w::badge(set.verdict.states[at]));
        Cell { region: &place.region, badge, href: ui.instance_path(set, place) }
    });
    let gaps = set.verdict.coverage.gaps_of(id).iter();
    instances
        .chain(gaps.map(|gap| Cell {
            region: &gap.place.region,
            badge: w::badge(gap.state()),
            href: format!("{}/coverage", ui.set_path(set)),
        }))
        .collect()
}

fn verdict(ui: &Ui, account: &Account, rows: &[SetRow]) -> (&'static str, String) {
    let names =
        |tones: &[&str]| rows.iter().filter(|row| row.has(tones)).map(|row| &row.set.summary.name).collect::<Vec<_>>();
    let (wanting, moving) = (names(&WANTING), names(&["busy", "wait"]));
    let unjudged = ui
        .sets
        .iter()
        .filter(|set| set.summary.is_service_managed() && set.verdict.coverage.state == CoverageState::Unknown)
        .count();
    match (wanting.len(), moving.len()) {
        _ if !account.is_usable() => ("idle", format!("This account is {}, so rollouts skip it.", account.state)),
        (1.., _) => (
            "warn",
            format!(
                "It does not have everything: {} of {} missing, behind or broken ({}).",
                wanting.len(),
                count(rows.len(), "StackSet"),
                list(wanting)
            ),
        ),
        _ if unjudged > 0 => (
            "unsure",
            format!(
                "Nothing is known to be missing, but the targets of {} could not be worked out.",
                count(unjudged, "StackSet")
            ),
        ),
        (_, 1..) => ("busy", format!("Nothing is missing. Still deploying: {}.", list(moving))),
        _ if rows.is_empty() => ("idle", "No StackSet targets this account.".to_owned()),
        _ => ("good", format!("It has everything: {}, all current.", count(rows.len(), "StackSet"))),
    }
}
