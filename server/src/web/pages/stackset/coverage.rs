//! A set's coverage: the places that should have an instance and have none.

use askama::Template;
use axum::extract::Path;
use rollcall_core::assess::fixes::Fix;
use rollcall_core::assess::fixes::set::SetFixes;
use rollcall_core::assess::stackset::AssessedSet;
use rollcall_core::assess::stackset::coverage::Gap;
use rollcall_core::model::Time;
use rollcall_core::records::FindingKind;

use crate::service::{find_set, lists};
use crate::web::pages::context::PageContext;
use crate::web::pages::render::{PageResult, render};
use crate::web::pages::ui;
use crate::web::pages::widgets::{
    BlindSpotNotice, Dropdown, FilterForm, FindingCard, FixBlock, Pager,
};
use crate::web::params::NoFilter;

const MAX_OU_TARGETS: usize = 50;

/// The gaps and their counts are those within the page's place filter.
#[derive(Template)]
#[template(path = "stackset/coverage.html")]
struct CoveragePage<'a> {
    context: &'a PageContext,
    set: &'a AssessedSet,
    filters: FilterForm<'a>,
    blind_spots: BlindSpotNotice,
    missing_count: usize,
    /// How many places the set leaves out on purpose.
    excluded_count: usize,
    /// On a filtered page, the fix for only the missing instances that match.
    filtered_fix: Option<Fix>,
    /// On a page that is not filtered, the findings about gaps, which carry their own fixes.
    gap_findings: Vec<FindingCard<'a>>,
    /// The missing instances come before the excluded ones.
    gaps: &'a [&'a Gap],
    pager: Pager,
}

impl CoveragePage<'_> {
    /// Says why a place has no instance.
    fn explain<'g>(&self, gap: &'g Gap) -> &'g str {
        let directory = &self.context.snapshot().directory;
        let account = &gap.place.account;
        if let Some(exclusion) = gap.exclusion {
            exclusion
        } else if self
            .set
            .awaits_automatic_deployment(account, directory, Time::now())
        {
            "The account has only just joined, so AWS may still deploy the set by itself"
        } else {
            "Nothing left it out on purpose"
        }
    }
}

pub async fn show(mut context: PageContext, Path(set_key): Path<String>) -> PageResult {
    context.accept_place_filter();
    let fleet = context.fleet();
    let (set_index, set) = find_set(fleet, &set_key)?;
    let NoFilter {} = context.address.parse_filters(&[])?;

    let listed = lists::gaps(fleet, set_index, &context.place_filter, None);
    let (missing, excluded): (Vec<&Gap>, Vec<&Gap>) = listed
        .rows
        .into_iter()
        .map(|index| &set.verdict.coverage.gaps[index])
        .partition(|gap| gap.exclusion.is_none());
    let gaps = [missing.as_slice(), excluded.as_slice()].concat();
    let pager = Pager::new(&context.address, gaps.len());

    let mut filtered_fix = None;
    let mut gap_findings = Vec::new();
    if context.place_filter.matches_everything() {
        gap_findings = gap_finding_cards(&context, set);
    } else if !missing.is_empty() {
        let snapshot = context.snapshot();
        filtered_fix = Some(SetFixes { set, snapshot }.for_gaps(&missing));
    }

    let dropdowns = vec![
        Dropdown::teams(&context),
        Dropdown::ous(&context),
        Dropdown::new(&context, "region", "Region", &fleet.grid(set_index).regions),
    ];
    let api_route = format!("/stacksets/{}/gaps", set.summary.id);
    render(&CoveragePage {
        context: &context,
        set,
        filters: FilterForm::new(&context, &api_route, dropdowns),
        blind_spots: BlindSpotNotice::for_list(&context, &listed.unread),
        missing_count: missing.len(),
        excluded_count: excluded.len(),
        filtered_fix,
        gap_findings,
        gaps: pager.visible(&gaps),
        pager,
    })
}

fn gap_finding_cards<'a>(context: &'a PageContext, set: &'a AssessedSet) -> Vec<FindingCard<'a>> {
    let mut cards = Vec::new();
    for open in context.fleet().findings_on(&set.summary.id) {
        if open.finding.kind == FindingKind::CoverageGap {
            cards.push(FindingCard::new(context, open).unfolded());
        }
    }
    cards
}
