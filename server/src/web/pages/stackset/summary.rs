//! A set's summary: the verdict on its rollout, why it failed, and where it is behind.

use askama::Template;
use axum::extract::Path;
use rollcall_core::assess::fixes::Fix;
use rollcall_core::assess::organization::PlaceFilter;
use rollcall_core::assess::reasons::causes::Cause;
use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::assess::stackset::members::StackCheck;
use rollcall_core::model::Operation;
use rollcall_core::records::Severity;

use crate::fleet::{Sort, TargetColumn, TargetQuery};
use crate::service::{find_set, lists, set_overview};
use crate::web::links::link;
use crate::web::pages::context::PageContext;
use crate::web::pages::render::{PageResult, render};
use crate::web::pages::ui;
use crate::web::pages::widgets::{
    FindingCard, FixBlock, GridTable, ProgressCard, RevisionList, StageStrip, TargetTable,
    ToleranceTable, first_items, unfold_first_alarm,
};

const MAX_TARGETS_BEHIND: usize = 10;

#[derive(Template)]
#[template(path = "stackset/summary.html")]
struct SummaryPage<'a> {
    context: &'a PageContext,
    set: &'a AssessedSet,
    stages: StageStrip<'a>,
    unverified_stacks: usize,
    /// Whether the grid stands above the findings and causes, and not below them.
    is_grid_first: bool,
    grid: GridTable<'a>,
    findings: Vec<FindingCard<'a>>,
    /// The findings that only describe the set.
    facts: Vec<FindingCard<'a>>,
    causes: Vec<(&'a Cause, Fix)>,
    /// A page about some accounts has none, because going back concerns the whole set.
    revisions: Option<RevisionList<'a>>,
    /// The ended operation whose preferences explain the set's present state.
    tolerance_operation: Option<&'a Operation>,
    planner_href: String,
    /// The worst few of the targets that are behind.
    behind_table: TargetTable<'a>,
    total_behind: usize,
}

pub async fn show(mut context: PageContext, Path(set_key): Path<String>) -> PageResult {
    context.narrow_to_accounts();
    let (set_index, set) = find_set(context.fleet(), &set_key)?;
    let behind_worst_first = TargetQuery {
        behind: Some(true),
        sort: Some(Sort::by(TargetColumn::State)),
        ..TargetQuery::default()
    };
    let everywhere = PlaceFilter::default();
    let behind = lists::targets(context.fleet(), set_index, &everywhere, &behind_worst_first).rows;
    let overview = set_overview(&context.viewer, set).await;

    let revisions = if context.fleet().is_narrowed {
        None
    } else {
        Some(RevisionList::relevant(&context, set, &overview))
    };

    let cards = FindingCard::for_subject(&context, &set.summary.id);
    let (facts, mut findings): (Vec<FindingCard>, Vec<FindingCard>) =
        cards.into_iter().partition(FindingCard::is_fact_about_set);
    // The causes further down explain failed instances, but not cancelled ones.
    let do_causes_explain_all = !set.verdict.causes.is_empty() && set.verdict.counts.cancelled == 0;
    if !do_causes_explain_all {
        unfold_first_alarm(&mut findings);
    }

    render(&SummaryPage {
        context: &context,
        set,
        stages: StageStrip::with_stages(&context, set, overview.stages.clone()),
        unverified_stacks: set.members.indexes_with_check(StackCheck::Unverified).len(),
        is_grid_first: is_grid_first(&context, set),
        grid: GridTable::new(&context, set_index),
        findings,
        facts,
        causes: set
            .verdict
            .causes
            .iter()
            .zip(overview.fixes.clone())
            .collect(),
        revisions,
        tolerance_operation: tolerance_operation(set),
        planner_href: link("/plan", &[("set", &set.summary.id)]),
        behind_table: TargetTable::new(&context, set, first_items(&behind, MAX_TARGETS_BEHIND)),
        total_behind: behind.len(),
    })
}

/// The grid comes first while the set is deploying or has nothing wrong. A page that is updating
/// itself keeps the arrangement that it started with, because sections come and go during a
/// rollout and must not move the grid that the reader is watching.
fn is_grid_first(context: &PageContext, set: &AssessedSet) -> bool {
    if let Some(view) = &context.live_view {
        return view == "grid";
    }
    let mut findings = context.fleet().findings_on(&set.summary.id);
    let has_problem = findings.any(|open| open.finding.severity != Severity::Info);
    set.active_deployment().is_some() || !has_problem
}

/// Returns the operation that masked failures, if its results are known, and otherwise the main
/// rollout. Returns `None` while that operation is still active.
fn tolerance_operation(set: &AssessedSet) -> Option<&Operation> {
    let operation = match set.masking_operation() {
        Some(masking) if masking.outcome.is_some() => masking,
        _ => set.main_rollout()?,
    };
    if operation.is_active() {
        return None;
    }
    Some(operation)
}
