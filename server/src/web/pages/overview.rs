//! The overview, which puts what needs attention first.

use std::cmp::Reverse;

use askama::Template;
use itertools::Itertools;
use rollcall_core::assess::stack::exports::is_generated_by_cdk;
use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::model::words::{count, number, singular_or_plural};
use rollcall_core::model::{Account, DAY, Operation, StackSet, Time};
use rollcall_core::records::FindingKind;

use super::context::PageContext;
use super::render::{PageResult, render};
use super::ui;
use super::widgets::{Dropdown, LeftOutNotice, ProgressCard, SetTable, StageStrip};
use crate::fleet::{AccountSummary, ExportName, SetQuery, SubjectFindings, group_by_subject};
use crate::service::lists;
use crate::service::verdicts::{
    Completion, OrganizationVerdict, RolloutTotals, judge_organization, total_rollouts,
};
use crate::web::params::NoFilter;

const MAX_SUBJECTS: usize = 10;
const MAX_SETS: usize = 20;
const MAX_RELEASES: usize = 5;
const MAX_SETTINGS_FAULTS: usize = 4;
/// The length of each list in the side column.
const MAX_SIDE_ROWS: usize = 4;
const NEW_ACCOUNT_DAYS: u32 = 7;

#[derive(Template)]
#[template(path = "overview.html")]
struct OverviewPage<'a> {
    context: &'a PageContext,
    headline: String,
    left_out: LeftOutNotice,
    totals: RolloutTotals,
    needing_attention: Vec<SubjectFindings<'a>>,
    running_deployments: Vec<(&'a AssessedSet, &'a Operation)>,
    /// The sets with instances that are waiting for their release, the newest release first.
    releases_under_way: Vec<&'a AssessedSet>,
    pinned_exports: Vec<&'a ExportName>,
    new_accounts: Vec<(&'a Account, &'a AccountSummary)>,
    set_table: SetTable<'a>,
}

pub async fn show(mut context: PageContext) -> PageResult {
    context.narrow_fleet();
    // A region alone does not narrow the fleet, and is then ignored with a notice.
    if context.fleet().is_narrowed {
        context.accept_place_filter();
        let NoFilter {} = context.address.parse_filters_refusing_region()?;
    }
    let fleet = context.fleet();
    let place_filter = &context.place_filter;
    let listed = lists::sets(fleet, place_filter, &SetQuery::default());
    let mut sets = Vec::new();
    for &index in &listed.rows {
        sets.push(&context.snapshot().sets[index]);
    }
    let export_names = context.whole_fleet.export_names_in(place_filter);

    render(&OverviewPage {
        context: &context,
        headline: headline(judge_organization(fleet, place_filter)),
        left_out: LeftOutNotice::new(&context),
        totals: total_rollouts(fleet, place_filter),
        needing_attention: alarms_by_subject(&context),
        running_deployments: newest_running_deployments(&sets),
        releases_under_way: releases_under_way(&sets),
        pinned_exports: first_pinned_exports(&export_names),
        new_accounts: new_accounts(&context),
        set_table: SetTable::new(&context, worst_sets(sets), &listed.unread),
    })
}

fn headline(verdict: OrganizationVerdict) -> String {
    match verdict {
        OrganizationVerdict::Unreadable => "The organization cannot be read".to_owned(),
        OrganizationVerdict::StillReading => "Reading the organization…".to_owned(),
        OrganizationVerdict::Behind { sets_behind, sets } => format!(
            "{} of {} {} not reached every account",
            number(sets_behind),
            count(sets, "rollout"),
            singular_or_plural(sets_behind, "has", "have")
        ),
        OrganizationVerdict::NotFullyRead => {
            "No rollout is known to be behind, but not everything has been read".to_owned()
        }
        OrganizationVerdict::NoSets => "No StackSets were found".to_owned(),
        OrganizationVerdict::InProgress { running } => {
            let rollouts = count(running, "rollout");
            format!("{rollouts} in progress, and none is behind")
        }
        OrganizationVerdict::NeedsAttention { completion, alarms } => format!(
            "{}, but {} {} attention",
            describe_completion(completion),
            count(alarms, "finding"),
            singular_or_plural(alarms, "needs", "need")
        ),
        OrganizationVerdict::AllClear { completion } => describe_completion(completion),
    }
}

fn describe_completion(completion: Completion) -> String {
    match completion {
        Completion::EverySet => "Every rollout is complete".to_owned(),
        Completion::NoSetHasInstances => "No StackSet has any instance".to_owned(),
        Completion::ApartFromEmptySets(empty_sets) => {
            let sets = count(empty_sets, "StackSet");
            format!("Every rollout is complete apart from {sets} with no instance")
        }
    }
}

/// Groups the alarms of the worst few subjects. The fleet lists its findings worst first.
fn alarms_by_subject(context: &PageContext) -> Vec<SubjectFindings<'_>> {
    // When most accounts refuse the reader role, the layout says so once, and the findings about
    // each of them would only fill the list.
    let lacks_reader_role = context.fleet().unread().lacks_reader_role;
    let alarms = context.fleet().alarms().filter(move |open| {
        !(lacks_reader_role && open.finding.kind == FindingKind::AccountUnreadable)
    });
    let mut subjects = group_by_subject(alarms);
    subjects.truncate(MAX_SUBJECTS);
    subjects
}

fn newest_running_deployments<'a>(
    sets: &[&'a AssessedSet],
) -> Vec<(&'a AssessedSet, &'a Operation)> {
    let mut deployments = Vec::new();
    for &set in sets {
        if let Some(operation) = set.active_deployment() {
            deployments.push((set, operation));
        }
    }
    deployments.sort_by_key(|(_, operation)| Reverse(operation.created_at));
    deployments.truncate(MAX_SIDE_ROWS);
    deployments
}

fn releases_under_way<'a>(sets: &[&'a AssessedSet]) -> Vec<&'a AssessedSet> {
    let under_way = sets
        .iter()
        .copied()
        .filter(|set| set.is_release_under_way());
    under_way
        .sorted_by_key(|set| Reverse(set.data().and_then(StackSet::released_at)))
        .collect()
}

fn first_pinned_exports(export_names: &[ExportName]) -> Vec<&ExportName> {
    export_names
        .iter()
        .filter(|export| export.pinned > 0 && !is_generated_by_cdk(&export.name))
        .take(MAX_SIDE_ROWS)
        .collect()
}

/// Returns a few accounts that joined lately. Those that lack something come first.
fn new_accounts(context: &PageContext) -> Vec<(&Account, &AccountSummary)> {
    let directory = &context.snapshot().directory;
    let cutoff = Time::now() - DAY * NEW_ACCOUNT_DAYS;
    let summaries = context.whole_fleet.account_summaries();
    let mut accounts = Vec::new();
    for (account, summary) in directory.accounts().iter().zip(summaries) {
        let is_new = account
            .joined_at
            .is_some_and(|joined_at| joined_at > cutoff);
        if is_new && context.place_filter.matches_account(&account.id, directory) {
            accounts.push((account, summary));
        }
    }
    accounts.sort_by_key(|(_, summary)| summary.missing + summary.counts.behind() == 0);
    accounts.truncate(MAX_SIDE_ROWS);
    accounts
}

/// Keeps the sets with the worst rollout states. Within one state, the sets that have not reached
/// every account come first, and then those with broken instances.
fn worst_sets(mut sets: Vec<&AssessedSet>) -> Vec<&AssessedSet> {
    sets.sort_by_key(|set| {
        let has_broken_instances = set.verdict.counts.broken() > 0;
        (
            set.rollout().state(),
            !set.is_behind_anywhere(),
            !has_broken_instances,
        )
    });
    sets.truncate(MAX_SETS);
    sets
}
