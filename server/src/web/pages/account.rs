//! One account: whether it has every set that it should.

use askama::Template;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect, Response};
use itertools::Itertools;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rollcall_core::assess::blind_spots::Topic;
use rollcall_core::assess::organization::{PlaceFilter, PlaceInventory};
use rollcall_core::assess::snapshot::account::{
    AccountReport, AccountVerdict, awaited_sets, describe_awaited_sets, describe_unknown_coverage,
    has_drifted_at,
};
use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::assess::stackset::condition::TargetCondition;
use rollcall_core::model::words::{count, list};
use rollcall_core::model::{Account, AccountId, Region, Stack, Time};

use super::context::PageContext;
use super::render::{PageResult, render};
use super::ui::{self, Notice, StatusStyle};
use super::widgets::{BlindSpotNotice, Dropdown, FindingList, LeftOutNotice, Pager};
use crate::service::{Result, find_account};

const MAX_STUCK_STACKS: usize = 20;

#[derive(Template)]
#[template(path = "account.html")]
struct AccountPage<'a> {
    context: &'a PageContext,
    account: &'a Account,
    verdict: Notice,
    blind_spots: BlindSpotNotice,
    /// What the verdict leaves out, such as the regions that a policy closes.
    unseen: LeftOutNotice,
    /// Names the sets that the account may lack, although the verdict does not say so.
    coverage_doubt: Option<String>,
    /// Names the sets that AWS may still deploy, if the account has only just joined.
    awaited: Option<String>,
    stuck_stacks: Vec<StuckStackRow<'a>>,
    /// The name of each set that leaves the account out, with the reason.
    left_out: Vec<(&'a str, &'a str)>,
    findings: FindingList<'a>,
    /// The columns of the table of sets.
    regions: Vec<&'a Region>,
    set_rows: &'a [SetRow<'a>],
    pager: Pager,
    inventories: &'a [PlaceInventory],
    move_destinations: Dropdown<'a>,
}

impl AccountPage<'_> {
    /// A region that is disabled or denied is usually no blind spot, so the page points out one
    /// that is.
    fn is_closed_blind_spot(&self, inventory: &PlaceInventory) -> bool {
        inventory.observed.read.state.is_closed_region()
            && !self
                .context
                .snapshot()
                .inventory_completeness(inventory)
                .is_complete()
    }
}

/// A stuck stack that is nested or belongs to a set.
struct StuckStackRow<'a> {
    inventory: &'a PlaceInventory,
    stack: &'a Stack,
    owner: Option<&'a AssessedSet>,
}

/// How the account stands with one set.
struct SetRow<'a> {
    set: &'a AssessedSet,
    /// One cell for each region where the account has or should have an instance.
    cells: Vec<Cell<'a>>,
}

struct Cell<'a> {
    region: &'a Region,
    condition: TargetCondition,
    has_drifted: bool,
    href: String,
}

impl Cell<'_> {
    /// A green badge must not stand beside the one for drift.
    fn shows_condition(&self) -> bool {
        !self.has_drifted || ui::style_of(self.condition) != StatusStyle::Good
    }
}

impl SetRow<'_> {
    fn is_behind(&self) -> bool {
        self.cells.iter().any(|cell| cell.condition.is_behind())
    }

    fn cell(&self, region: &Region) -> Option<&Cell<'_>> {
        self.cells.iter().find(|cell| cell.region == region)
    }
}

pub async fn show(context: PageContext, Path(typed_id): Path<AccountId>) -> Result<Response> {
    // People have saved links to this page that ask for a move preview.
    if let Some(destination) = context.address.get("to")
        && let Ok(id) = AccountId::parse(&typed_id)
    {
        let destination = utf8_percent_encode(destination, NON_ALPHANUMERIC);
        let preview_path = format!("/accounts/{id}/move?to={destination}");
        return Ok(Redirect::to(&preview_path).into_response());
    }
    Ok(render_account(context, typed_id)?.into_response())
}

fn render_account(mut context: PageContext, typed_id: AccountId) -> PageResult {
    // An id that cannot be parsed is looked up as it was typed, and is then not found.
    let id = AccountId::parse(&typed_id).unwrap_or(typed_id);
    context.narrow_fleet_to(PlaceFilter {
        account: Some(id.clone()),
        ..PlaceFilter::default()
    });
    let account = find_account(context.fleet(), &id)?;
    let report = context.fleet().account_report(&id);

    let set_rows = set_rows(&context, &id);
    let all_cells = set_rows.iter().flat_map(|row| &row.cells);
    let regions = all_cells
        .map(|cell| cell.region)
        .unique()
        .sorted()
        .collect();
    let pager = Pager::new(&context.address, set_rows.len());
    let unseen = LeftOutNotice::new(&context);

    render(&AccountPage {
        context: &context,
        account,
        verdict: describe_verdict(&report, account, &unseen),
        blind_spots: BlindSpotNotice::new(&context, Topic::Account(&id)),
        unseen,
        coverage_doubt: describe_unknown_coverage(&report.of_unknown_coverage),
        awaited: describe_awaited_sets(&awaited_sets(&id, context.snapshot(), Time::now())),
        stuck_stacks: stuck_stack_rows(&context, &report),
        left_out: report.left_out,
        findings: FindingList::new(&context),
        regions,
        set_rows: pager.visible(&set_rows),
        pager,
        inventories: context.snapshot().inventories.in_account(&id),
        move_destinations: Dropdown::move_destinations(&context),
    })
}

fn stuck_stack_rows<'a>(
    context: &'a PageContext,
    report: &AccountReport,
) -> Vec<StuckStackRow<'a>> {
    let snapshot = context.snapshot();
    let mut rows = Vec::new();
    for &stack_ref in &report.stuck_stacks {
        let (inventory, stack) = snapshot.inventories.stack(stack_ref);
        rows.push(StuckStackRow {
            inventory,
            stack,
            owner: snapshot.owner(stack_ref),
        });
    }
    rows
}

/// Returns a row for each set that has a target in the account. The sets that are behind come
/// first.
fn set_rows<'a>(context: &'a PageContext, account: &AccountId) -> Vec<SetRow<'a>> {
    let mut rows = Vec::new();
    let snapshot = context.snapshot();
    for (set_index, set) in snapshot.sets.iter().enumerate() {
        let mut cells = Vec::new();
        for target in set.targets_in(account) {
            cells.push(Cell {
                region: &target.place.region,
                condition: target.condition,
                has_drifted: has_drifted_at(target.place, set_index, snapshot),
                href: context.links().target_href(set, &target),
            });
        }
        if !cells.is_empty() {
            rows.push(SetRow { set, cells });
        }
    }
    rows.sort_by_key(|row| !row.is_behind());
    rows
}

/// Puts the verdict on an account into a sentence.
fn describe_verdict(report: &AccountReport, account: &Account, unseen: &LeftOutNotice) -> Notice {
    let verdict = report.verdict();
    if verdict != AccountVerdict::Problems && !account.is_usable() {
        let text = format!("This account is {}, so rollouts skip it.", account.state);
        return Notice::new(StatusStyle::Idle, text);
    }
    match verdict {
        AccountVerdict::Problems => describe_problems(report),
        AccountVerdict::Unverified => describe_unverified(report),
        AccountVerdict::Ok if !unseen.is_empty() => describe_ok_in_open_regions(report),
        AccountVerdict::Ok => describe_ok(report),
    }
}

fn describe_problems(report: &AccountReport) -> Notice {
    let mut opening = "It has problems";
    let mut problems = Vec::new();
    if !report.behind.is_empty() {
        opening = "It does not have everything";
        problems.push(describe_sets(&report.behind, "missing, behind or broken"));
    }
    if !report.drifted.is_empty() {
        problems.push(describe_sets(&report.drifted, "drifted"));
    }
    if !report.stuck_stacks.is_empty() {
        problems.push(count(report.stuck_stacks.len(), "stuck stack"));
    }
    if report.stack_findings > 0 {
        let findings = count(report.stack_findings, "finding");
        problems.push(format!("{findings} about its stacks"));
    }
    let text = format!("{opening}: {}.", problems.join("; "));
    Notice::new(StatusStyle::Warn, text)
}

fn describe_unverified(report: &AccountReport) -> Notice {
    let reason = if report.blind_spot.is_some() {
        "not everything could be read".to_owned()
    } else if !report.deploying.is_empty() {
        describe_sets(&report.deploying, "still deploying")
    } else if !report.has_readable_region {
        "Rollcall does not enter it".to_owned()
    } else if !report.unverified.is_empty() {
        let condition = "whose stack has not been seen at rest since it was deployed";
        describe_sets(&report.unverified, condition)
    } else if !report.awaiting_drift_check.is_empty() {
        let condition = "not checked again since drift was found";
        describe_sets(&report.awaiting_drift_check, condition)
    } else {
        String::new()
    };
    let text = format!("Nothing is known to be wrong, but it is unverified: {reason}.");
    Notice::new(StatusStyle::Unsure, text)
}

/// Describes an account that is in order as far as can be seen, and has closed regions.
fn describe_ok_in_open_regions(report: &AccountReport) -> Notice {
    let current = count(report.current, "StackSet");
    let text = format!("Nothing is wrong in the regions that Rollcall can see: {current} current.");
    Notice::new(StatusStyle::Note, text)
}

fn describe_ok(report: &AccountReport) -> Notice {
    let current = count(report.current, "StackSet");
    if report.current == 0 {
        let text = "Nothing is wrong in it, and it has no instance of any StackSet.";
        Notice::new(StatusStyle::Idle, text)
    } else if !report.left_out.is_empty() {
        let left_out = count(report.left_out.len(), "StackSet");
        let text = format!("Nothing is wrong in it: {current} current, and {left_out} left out.");
        Notice::new(StatusStyle::Note, text)
    } else if !report.of_unknown_coverage.is_empty() {
        let text = format!("Nothing is wrong in what it has: {current}, all current.");
        Notice::new(StatusStyle::Note, text)
    } else {
        let text = format!("It has everything: {current}, all current.");
        Notice::new(StatusStyle::Good, text)
    }
}

/// Returns a phrase that counts sets, says what their `condition` is, and names them.
fn describe_sets(names: &[&str], condition: &str) -> String {
    let sets = count(names.len(), "StackSet");
    format!("{sets} {condition} ({})", list(names))
}
