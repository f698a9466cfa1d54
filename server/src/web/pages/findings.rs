//! The list of findings, with those about one subject told together.

use std::collections::HashSet;

use askama::Template;
use rollcall_core::model::FindingId;
use rollcall_core::model::words::{count, singular_or_plural};
use rollcall_core::records::{FindingKind, OpenFinding, Severity, SubjectType};

use super::context::PageContext;
use super::render::{PageResult, render};
use super::ui;
use super::widgets::{BlindSpotNotice, Dropdown, FilterForm, LeftOutNotice, Pager};
use crate::fleet::{FindingQuery, Fleet, SubjectFindings, group_by_subject};
use crate::service::lists;

#[derive(Template)]
#[template(path = "findings.html")]
struct FindingsPage<'a> {
    context: &'a PageContext,
    filters: FilterForm<'a>,
    tally: String,
    subjects: &'a [SubjectFindings<'a>],
    pager: Pager,
    blind_spots: BlindSpotNotice,
    left_out: LeftOutNotice,
}

pub async fn list(mut context: PageContext) -> PageResult {
    context.accept_place_filter();
    context.narrow_fleet();
    let query: FindingQuery = context.address.parse_filters(&[])?;
    let fleet = context.fleet();
    let listed = lists::findings(fleet, &context.place_filter, &query);
    let findings = choose_findings(fleet, &listed.rows, &query);
    let tally = describe_tally(fleet, &findings);
    let subjects = group_by_subject(findings);
    let pager = Pager::new(&context.address, subjects.len());

    let dropdowns = vec![
        Dropdown::for_enum::<Severity>(&context, "severity", "Severity"),
        Dropdown::for_enum::<FindingKind>(&context, "kind", "Kind"),
        Dropdown::yes_or_no(&context, "muted", "Muted"),
        Dropdown::teams(&context),
        Dropdown::ous(&context),
        Dropdown::regions(&context),
    ];
    render(&FindingsPage {
        context: &context,
        filters: FilterForm::new(&context, "/findings", dropdowns).with_search_box("Title"),
        tally,
        subjects: pager.visible(&subjects),
        pager,
        blind_spots: BlindSpotNotice::for_list(&context, &listed.unread),
        left_out: LeftOutNotice::new(&context),
    })
}

/// Returns the findings at `indexes`, without those that only repeat another of them. The facts
/// about sets are left out too, unless the query could be looking for one.
fn choose_findings<'a>(
    fleet: &'a Fleet,
    indexes: &[usize],
    query: &FindingQuery,
) -> Vec<&'a OpenFinding> {
    let mut findings: Vec<&OpenFinding> = indexes
        .iter()
        .map(|&index| fleet.findings[index].as_ref())
        .collect();

    let ids: HashSet<&FindingId> = findings.iter().map(|open| &open.finding.id).collect();
    findings.retain(|open| match fleet.original_of(open) {
        Some(original) => !ids.contains(&original.finding.id),
        None => true,
    });

    let may_want_facts = query.kind.is_some()
        || query.subject.is_some()
        || query.q.is_some()
        || query.muted == Some(true);
    if !may_want_facts {
        findings.retain(|open| !open.finding.kind.is_fact_about_set());
    }
    findings
}

/// Says how many findings need attention, as the navigation does, and how many do not.
fn describe_tally(fleet: &Fleet, findings: &[&OpenFinding]) -> String {
    let alarms = findings.iter().filter(|open| fleet.is_alarm(open)).count();
    let others = findings.len() - alarms;
    let mut sentences = Vec::new();
    if alarms > 0 {
        let need = singular_or_plural(alarms, "needs", "need");
        sentences.push(format!("{} {need} attention.", count(alarms, "finding")));
    }
    if others > 0 {
        let noun = if alarms > 0 { "other" } else { "finding" };
        let are = singular_or_plural(others, "is", "are");
        let counted = count(others, noun);
        sentences.push(format!("{counted} {are} muted or only for information."));
    }
    sentences.join(" ")
}
