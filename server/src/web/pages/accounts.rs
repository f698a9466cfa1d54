//! The list of accounts, and whether one of them has everything.

use askama::Template;
use axum::extract::Path;
use itertools::Itertools;

use super::blind::BlindNotice;
use super::render::{Page, render};
use super::table::Pager;
use super::tone::Tone;
use super::ui::Ui;
use super::widgets as w;
use crate::assess::blind_spots::Question;
use crate::assess::fixes::Fix;
use crate::assess::fixes::set::SetFixes;
use crate::assess::organization::{Area, Site};
use crate::assess::snapshot::account::{AccountReport, AccountVerdict};
use crate::assess::stackset::AssessedSet;
use crate::assess::stackset::coverage::GapState;
use crate::assess::stackset::placement::Placement;
use crate::assess::stackset::standing::Standing;
use crate::fleet::{AccountColumn, AccountQuery, AccountSummary, FindingQuery, Sort};
use crate::model::words::{count, list};
use crate::model::{Account, AccountId, Region};
use crate::records::{OpenFinding, SubjectType};
use crate::service::find_account;

const FIXES_SHOWN: usize = 10;
const FINDINGS_SHOWN: usize = 20;
const TITLES_SHOWN: usize = 200;

#[derive(Template)]
#[template(path = "accounts.html")]
struct AccountsPage<'a> {
    ui: &'a Ui,
    rows: Vec<(&'a Account, &'a AccountSummary)>,
    pager: Pager,
}

pub async fn list_accounts(ui: Ui) -> Page {
    let mut query: AccountQuery = ui.filters_in_area(&[])?;
    query.sort.get_or_insert(Sort::by(AccountColumn::Name));
    let rows = ui.fleet().select_accounts(&ui.area, &query);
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
    more_fixes: usize,
    /// About the account and its stacks, shown whole.
    findings: Vec<&'a OpenFinding>,
    /// The rest of those, and those about sets that touch it, shown by title.
    other_findings: Vec<&'a OpenFinding>,
    all_findings: usize,
    left_out: Vec<(&'a str, &'a str)>,
    blind: BlindNotice,
    regions: Vec<&'a Region>,
    rows: &'a [SetRow<'a>],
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
    let id = AccountId::parse(&id).unwrap_or(id);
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
        let fixes = SetFixes { set: row.set, snapshot: ui.snapshot() };
        missing.clone().next().map(|_| {
            fixes.fix(format!("{} is missing here.", row.set.summary.name), || {
                fixes.create(missing.map(|gap| (&gap.place, &gap.ou)))
            })
        })
    };
    let mut fixes = rows.iter().filter_map(fix);
    let touching =
        ui.fleet().select_findings(&Area { account: Some(id.clone()), ..Area::default() }, &FindingQuery::default());
    let (about_sets, own): (Vec<_>, Vec<_>) = touching
        .iter()
        .map(|&at| &*ui.fleet().findings[at])
        .partition(|open| open.finding.subject.kind == SubjectType::Stackset);
    let (pager, report) = (ui.pager(rows.len()), ui.fleet().account_report(&id));
    let (tone, verdict) = describe(&report, account);
    render(&AccountPage {
        ui: &ui,
        account,
        tone,
        verdict,
        fixes: fixes.by_ref().take(FIXES_SHOWN).collect(),
        more_fixes: fixes.count(),
        other_findings: about_sets
            .into_iter()
            .chain(own.iter().copied().skip(FINDINGS_SHOWN))
            .take(TITLES_SHOWN)
            .collect(),
        findings: own.into_iter().take(FINDINGS_SHOWN).collect(),
        all_findings: touching.len(),
        blind: ui.blind_to(Question::Account(&id)),
        left_out: report.left_out,
        regions,
        rows: pager.cut(&rows),
        sites: ui.snapshot().sites.of_account(&id),
        pager,
    })
}

fn cells<'a>(ui: &Ui, set: &'a AssessedSet, id: &AccountId) -> Vec<Cell<'a>> {
    let cell = |target: Placement<'a>| Cell {
        region: &target.place.region,
        standing: target.standing,
        href: ui.target_path(set, &target),
    };
    set.placements(Some(id)).map(cell).collect()
}

fn describe(report: &AccountReport, account: &Account) -> (Tone, String) {
    let sets = |names: &[&str], what: &str| {
        (!names.is_empty()).then(|| format!("{} {what} ({})", count(names.len(), "StackSet"), list(names)))
    };
    match report.verdict() {
        AccountVerdict::Problems => {
            let alarms = (report.stack_findings > 0)
                .then(|| format!("{} about its stacks", count(report.stack_findings, "finding")));
            let problems =
                [sets(&report.wanting, "missing, behind or broken"), sets(&report.drifted, "drifted"), alarms];
            let opening = if report.wanting.is_empty() { "It has problems" } else { "It does not have everything" };
            (Tone::Warn, format!("{opening}: {}.", problems.into_iter().flatten().join("; ")))
        }
        _ if !account.is_usable() => (Tone::Idle, format!("This account is {}, so rollouts skip it.", account.state)),
        AccountVerdict::Unverified => {
            let why = match sets(&report.deploying, "still deploying") {
                _ if report.blind_spot.is_some() => "not everything could be read".to_owned(),
                Some(deploying) => deploying,
                None if !report.is_entered => "Rollcall does not enter it".to_owned(),
                None => sets(&report.unverified, "whose stack has not been seen at rest since it was deployed")
                    .unwrap_or_default(),
            };
            (Tone::Unsure, format!("Nothing is known to be wrong, but it is unverified: {why}."))
        }
        AccountVerdict::Ok if report.current == 0 => {
            (Tone::Idle, "Nothing is wrong in it, and it has no instance of any StackSet.".to_owned())
        }
        AccountVerdict::Ok if !report.left_out.is_empty() => {
            let (current, left_out) = (count(report.current, "StackSet"), count(report.left_out.len(), "StackSet"));
            (Tone::Note, format!("Nothing is wrong in it: {current} current, and {left_out} left out."))
        }
        AccountVerdict::Ok => {
            (Tone::Good, format!("It has everything: {}, all current.", count(report.current, "StackSet")))
        }
    }
}
