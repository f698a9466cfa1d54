//! The list of accounts, and whether one of them has everything.

use askama::Template;
use axum::extract::Path;
use itertools::Itertools;

use super::render::{Page, render};
use super::table::Pager;
use super::tone::Tone;
use super::ui::Ui;
use super::widgets as w;
use crate::assess::fixes::Fix;
use crate::assess::fixes::set::SetFixes;
use crate::assess::organization::Site;
use crate::assess::snapshot::account::AccountVerdict;
use crate::assess::stackset::AssessedSet;
use crate::assess::stackset::coverage::GapState;
use crate::assess::stackset::standing::Standing;
use crate::fleet::{AccountQuery, AccountSummary};
use crate::model::words::{count, list};
use crate::model::{Account, AccountId, Place, Region};
use crate::records::{OpenFinding, SubjectType};
use crate::service::find_account;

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
    let rows = ui.fleet().select_accounts(&query);
    let pager = ui.pager(rows.len());
    let rows = pager
        .cut(&rows)
        .iter()
        .map(|&at| (&ui.snapshot().directory.accounts()[at], &ui.fleet().account_summaries()[at]))
        .collect();
    render(&AccountsPage { ui: &ui, rows, pager })
}

#[derive(Template)]
#[template(path = "account.html")]
struct AccountPage<'a> {
    ui: &'a Ui,
    account: &'a Account,
    tone: Tone,
    verdict: String,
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
    standing: Standing,
    href: String,
}

impl SetRow<'_> {
    fn is_wanting(&self) -> bool {
        self.cells.iter().any(|cell| cell.standing.is_wanting())
    }

    fn cell(&self, region: &Region) -> Option<&Cell<'_>> {
        self.cells.iter().find(|cell| cell.region == region)
    }
}

pub async fn show(ui: Ui, Path(id): Path<AccountId>) -> Page {
    let account = find_account(ui.fleet(), &id)?;
    let mut rows: Vec<SetRow> = ui
        .snapshot()
        .sets
        .iter()
        .map(|set| SetRow { set, cells: cells(&ui, set, &id) })
        .filter(|row| !row.cells.is_empty())
        .collect();
    rows.sort_by_key(|row| !row.is_wanting());
    let regions = rows.iter().flat_map(|row| &row.cells).map(|cell| cell.region).unique().sorted().collect();
    let fix = |row: &SetRow| {
        let missing = row.set.verdict.coverage.gaps_of(&id).iter().filter(|gap| gap.state() == GapState::Missing);
        let fixes = SetFixes { set: row.set, directory: &ui.snapshot().directory };
        missing.clone().next().map(|_| {
            fixes.fix(format!("{} is missing here.", row.set.summary.name), || {
                fixes.create(missing.map(|gap| (&gap.place, &gap.ou)))
            })
        })
    };
    let own = ui.fleet().open_findings().filter(|open| {
        open.finding.subject.kind != SubjectType::Stackset && open.finding.subject.account_id.as_ref() == Some(&id)
    });
    let pager = ui.pager(rows.len());
    let (tone, verdict) = describe(AccountVerdict::of(account, &ui.snapshot().sets), account, rows.len());
    render(&AccountPage {
        ui: &ui,
        account,
        tone,
        verdict,
        fixes: rows.iter().filter_map(fix).take(10).collect(),
        findings: own.take(20).collect(),
        regions,
        rows: rows.drain(pager.rows.clone()).collect(),
        sites: ui.snapshot().sites.of_account(&id),
        pager,
    })
}

fn cells<'a>(ui: &Ui, set: &'a AssessedSet, id: &AccountId) -> Vec<Cell<'a>> {
    let cell = |(place, standing): (&'a Place, Standing)| {
        let href = match standing {
            Standing::Gap(_) => format!("{}/coverage", ui.set_path(set)),
            _ => ui.instance_path(set, place),
        };
        Cell { region: &place.region, standing, href }
    };
    set.standings(Some(id)).map(cell).collect()
}

fn describe(verdict: AccountVerdict, account: &Account, sets: usize) -> (Tone, String) {
    let sets = count(sets, "StackSet");
    match verdict {
        AccountVerdict::Skipped => (Tone::Idle, format!("This account is {}, so rollouts skip it.", account.state)),
        AccountVerdict::Wanting(names) => {
            let some = format!("{} of {sets} missing, behind or broken", names.len());
            (Tone::Warn, format!("It does not have everything: {some} ({}).", list(names)))
        }
        AccountVerdict::Unjudged(unjudged) => {
            let sets = count(unjudged, "StackSet");
            (
                Tone::Unsure,
                format!("Nothing is known to be missing, but the targets of {sets} could not be worked out."),
            )
        }
        AccountVerdict::Deploying(names) => {
            (Tone::Busy, format!("Nothing is missing. Still deploying: {}.", list(names)))
        }
        AccountVerdict::Untargeted => (Tone::Idle, "No StackSet targets this account.".to_owned()),
        AccountVerdict::Complete => (Tone::Good, format!("It has everything: {sets}, all current.")),
    }
}
